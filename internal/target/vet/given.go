package vet

import (
	"path/filepath"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
)

// AsEntry reads a command as a client's entry, if the server that it starts is not the one at path:
// it comes from a registry, or lies elsewhere. An empty path is the current directory, which then counts
// only for a script inside it.
func AsEntry(command []string, path string) (_ Server, isEntry bool) {
	dir, err := filepath.Abs(path)
	if err != nil || len(command) == 0 || isFile(dir) {
		return Server{}, false
	}
	s := localServer(command, place{dir, dir})
	if s.Package != "" {
		return s, !target.HasInstalled(dir, s.Package)
	}
	if s.Path == "" || paths.Holds(dir, s.Path) && !hasMoved(command, dir) {
		return s, s.UV != nil
	}
	if path == "" && !paths.Holds(dir, s.Path) {
		return s, true
	}
	t, err := target.Resolve(dir, nil)
	isProject := err == nil && t.Kind != target.Unknown
	if s.UV != nil || !isProject {
		return s, true
	}
	return s, hasMoved(command, dir) && !paths.Holds(t.Project, s.Path)
}

// hasMoved reports whether a command starts its server in another directory.
func hasMoved(command []string, dir string) bool {
	c := launcher.Unwrap(launcher.Command{Argv: command, Dir: dir, Symbolic: true})
	if uv, isUV := launcher.ParseUV(c); isUV {
		return uv.Dir != dir || uv.Project != "" && uv.Project != dir
	}
	return c.Dir != dir
}
