package script

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/static/internal/files"
	"github.com/mcpscan/mcpscan/static/internal/flow"
	"github.com/mcpscan/mcpscan/static/internal/syntax"
)

func (p *Project) resolve(from *flow.Source, specifier string) *flow.Source {
	key := [2]string{from.Path, specifier}
	found, known := p.resolved[key]
	if known {
		return found
	}
	candidates := p.nodeCandidates
	if from.Language == files.Python {
		candidates = p.pythonCandidates
	}
	for _, path := range candidates(filepath.Dir(from.Path), specifier) {
		found = p.source(path)
		if found != nil {
			break
		}
	}
	if found == from && !strings.HasPrefix(specifier, ".") {
		found = nil // a file named like the library that it imports
	}
	p.resolved[key] = found
	return found
}

func (p *Project) source(path string) *flow.Source {
	s, known := p.sources[path]
	if known || !p.FollowImports {
		return s
	}
	if files.LanguageOf(path) == files.None || !paths.Holds(p.Reader.Root, path) {
		return nil
	}
	if _, err := os.Stat(path); err != nil {
		return nil
	}
	p.sources[path] = nil
	file, ok := p.Reader.Read(path)
	if !ok {
		return nil
	}
	p.Files = append(p.Files, file)
	tree, err := syntax.Parse(p.ctx, file)
	return p.add(file, tree, err)
}

// roots lists dir and its parents inside the project.
func (p *Project) roots(dir string) (out []string) {
	for ; paths.Holds(p.Reader.Root, dir); dir = filepath.Dir(dir) {
		out = append(out, dir)
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return out
}

func (p *Project) nodeCandidates(dir, specifier string) (out []string) {
	var bases []string
	first, rest, _ := strings.Cut(specifier, "/")
	if first != "." && first != ".." && !strings.HasPrefix(first, "node:") {
		bases = p.aliased(dir, specifier)
	}
	switch {
	case first == "." || first == "..":
		bases = []string{filepath.Join(dir, specifier)}
	case slices.Contains([]string{"@", "~", "#", "src"}, first): // the usual names for the source root
		for _, root := range p.roots(dir) {
			bases = append(bases, filepath.Join(root, "src", rest))
		}
		bases = append(bases, filepath.Join(p.Reader.Root, rest))
	case p.Launcher != "":
		bases = append(bases, p.dependency(dir, specifier)...)
	}
	for _, base := range bases {
		if stem, ok := strings.CutSuffix(base, "js"); ok {
			out = append(out, stem+"ts", stem+"tsx")
		}
		for _, ending := range []string{"", ".ts", ".js", ".tsx", ".mjs", ".cjs", "/index.ts", "/index.js"} {
			out = append(out, base+filepath.FromSlash(ending))
		}
	}
	return out
}

func (p *Project) pythonCandidates(dir, specifier string) (out []string) {
	name := strings.TrimLeft(specifier, ".")
	roots := append(p.roots(dir), filepath.Join(p.Reader.Root, "src"))
	if dots := len(specifier) - len(name); dots > 0 {
		roots = []string{filepath.Join(dir, strings.Repeat("../", dots-1))}
	}
	for _, root := range roots {
		// Inside a package, "import os" means the library even if there is an os.py.
		_, inPackage := p.sources[filepath.Join(root, "__init__.py")]
		if inPackage && name == specifier && root != p.Reader.Root {
			continue
		}
		base := filepath.Join(root, strings.ReplaceAll(name, ".", "/"))
		out = append(out, filepath.Join(base, "__init__.py"), base+".py")
	}
	return out
}
