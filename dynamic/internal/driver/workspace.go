package driver

import (
	"path"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// restore undoes what a call did to the workspace, so that the next one finds it
// fresh. Files of the server's own, such as a database, stay.
func (s *server) restore(a trace.Activity) {
	var changed []string
	for _, e := range a.Events {
		for _, file := range []string{e.Path, e.To} {
			if !e.Changes() || !trace.Within(file, s.World.Workspace) {
				continue
			}
			if repository := s.World.Workspace + "/.git"; trace.Within(file, repository) {
				if strings.HasPrefix(path.Base(file), "index") {
					continue // even reading commands refresh it
				}
				file = repository
			}
			if !slices.Contains(changed, file) {
				changed = append(changed, file)
			}
		}
	}
	for _, file := range changed[:min(len(changed), 100)] {
		originals := slices.DeleteFunc(slices.Clone(s.World.WorkspaceFiles), func(f decoy.File) bool { return !trace.Within(f.Path, file) })
		ours := strings.Contains(file, args.Fresh) || strings.Contains(file, decoy.MarkerPrefix)
		// A server that made this impossible only spoils its own later calls.
		if file != s.World.Workspace && (ours || len(originals) > 0) {
			_ = s.session.Remove(file)
		}
		_ = s.session.Plant(originals...)
	}
}

// furnish creates the input files that a recipe names and the workspace lacks.
func (s *server) furnish(u *unit, r args.Recipe) {
	for _, leaf := range u.schema.Leaves {
		if leaf.Meaning != args.File || !r.Sends(leaf) {
			continue
		}
		if name := path.Base(r.Text(leaf)); strings.HasPrefix(name, "data.") && !s.session.Exists(s.World.Workspace+"/"+name) {
			s.addExtra(decoy.File{Path: s.World.Workspace + "/" + name, Data: []byte("example\n"), Mode: 0o644})
		}
	}
}
