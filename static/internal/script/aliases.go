package script

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// alias maps import specifiers to files. Each side may hold one "*".
type alias struct{ pattern, target string }

// apply returns the file that a specifier stands for, if it fits the pattern.
func (a alias) apply(specifier string) (file string, fits bool) {
	prefix, suffix, hasWildcard := strings.Cut(a.pattern, "*")
	rest, starts := strings.CutPrefix(specifier, prefix)
	rest, ends := strings.CutSuffix(rest, suffix)
	restFits := hasWildcard || rest == ""
	if !starts || !ends || !restFits {
		return "", false
	}
	return filepath.Clean(strings.Replace(a.target, "*", rest, 1)), true
}

func (a alias) prefixLength() int { return strings.Index(a.pattern+"*", "*") }

const (
	maxAliases = 500
	maxExtends = 5
)

// aliased lists where the settings of dir and its parents send a specifier.
func (p *Project) aliased(dir, specifier string) (out []string) {
	for _, root := range p.roots(dir) {
		aliases, known := p.aliases[root]
		if !known {
			aliases = p.readAliases(root)
			p.aliases[root] = aliases
		}
		for _, a := range aliases {
			if file, fits := a.apply(specifier); fits {
				out = append(out, file)
			}
		}
	}
	return out
}

func (p *Project) readAliases(dir string) (out []alias) {
	var manifest map[string]any // A struct would also match keys in another case, which Node ignores.
	p.readSettings(filepath.Join(dir, "package.json"), &manifest)
	imports, _ := manifest["imports"].(map[string]any)
	for _, pattern := range slices.Sorted(maps.Keys(imports)) {
		out = append(out, alias{pattern, filepath.Join(dir, exported(imports[pattern], "."))})
	}
	out = append(out, p.compilerAliases(filepath.Join(dir, "tsconfig.json"))...)
	out = append(out, p.compilerAliases(filepath.Join(dir, "jsconfig.json"))...)
	// The longest prefix wins, as in TypeScript and Node.
	slices.SortStableFunc(out, func(a, b alias) int { return b.prefixLength() - a.prefixLength() })
	return out[:min(len(out), maxAliases)]
}

// compilerAliases reads "paths" and "baseUrl", also from the local files that the settings extend.
func (p *Project) compilerAliases(path string) (out []alias) {
	var paths map[string][]string
	var base, home string
	for range maxExtends {
		var config struct {
			Extends         string
			CompilerOptions struct {
				BaseURL string
				Paths   map[string][]string
			}
		}
		p.readSettings(path, &config)
		dir, options := filepath.Dir(path), config.CompilerOptions
		if base == "" && options.BaseURL != "" {
			base = filepath.Join(dir, options.BaseURL)
		}
		if paths == nil {
			paths, home = options.Paths, dir
		}
		if !strings.HasPrefix(config.Extends, ".") {
			break
		}
		path = filepath.Join(dir, strings.TrimSuffix(config.Extends, ".json")+".json")
	}
	for _, pattern := range slices.Sorted(maps.Keys(paths)) {
		for _, target := range paths[pattern] {
			out = append(out, alias{pattern, filepath.Join(cmp.Or(base, home), target)})
		}
	}
	if base != "" {
		out = append(out, alias{"*", filepath.Join(base, "*")})
	}
	return out
}

// readSettings decodes what it can of a JSON file inside the target.
func (p *Project) readSettings(path string, into any) {
	if _, err := os.Lstat(path); err != nil {
		return
	}
	if actual, err := filepath.EvalSymlinks(path); err == nil && paths.Holds(p.Reader.Root, actual) {
		text, _ := textfile.Read(actual, 1<<20)
		_ = textfile.JSON(text, into) // without settings, the usual aliases are still tried
	}
}
