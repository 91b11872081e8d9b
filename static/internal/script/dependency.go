package script

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// frameworks are known to the engine by their calls, and define no tools themselves.
var frameworks = []string{"@modelcontextprotocol/sdk", "@modelcontextprotocol/server", "fastmcp", "zod"}

// dependency lists where a launcher's import of an installed package may lead.
func (p *Project) dependency(dir, specifier string) []string {
	if !paths.Holds(p.Launcher, dir) || strings.Contains(strings.TrimPrefix(dir, p.Launcher), "node_modules") {
		return nil
	}
	name, rest, _ := strings.Cut(specifier, "/")
	if strings.HasPrefix(name, "@") {
		var second string
		second, rest, _ = strings.Cut(rest, "/")
		name += "/" + second
	}
	if slices.Contains(frameworks, name) {
		return nil
	}
	for _, root := range p.roots(dir) {
		home, err := filepath.EvalSymlinks(filepath.Join(root, "node_modules", name))
		if err != nil || !paths.Holds(p.Reader.Root, home) {
			continue
		}
		var manifest map[string]any // A struct would also match keys in another case, which Node ignores.
		path, err := filepath.EvalSymlinks(filepath.Join(home, "package.json"))
		if err == nil && paths.Holds(home, path) {
			text, _ := textfile.Read(path, 1<<20)
			_ = textfile.JSON(text, &manifest) // without a manifest, the plain path is tried
		}
		if main, _ := manifest["main"].(string); rest == "" {
			return []string{filepath.Join(home, exported(manifest["exports"], ".")), filepath.Join(home, main)}
		}
		return []string{filepath.Join(home, exported(manifest["exports"], "./"+rest)), filepath.Join(home, rest)}
	}
	return nil
}

// exported looks a subpath up in a manifest's "exports". It gives a name that no file has when there is none.
func exported(exports any, subpath string) string {
	switch exports := exports.(type) {
	case string:
		return exports
	case map[string]any:
		for _, key := range []string{subpath, "import", "node", "default", "require"} {
			if inner, ok := exports[key]; ok {
				return exported(inner, subpath)
			}
		}
	}
	return "\x00"
}
