package session

import (
	"path"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// restoreWorkspace undoes what a call did there, so that the next one finds it fresh.
// Files of the server's own, such as a database, stay.
func (s *Session) restoreWorkspace(a trace.Activity) {
	const maxRestored = 100
	workspace := s.Pool.World.Workspace
	changed := changedFiles(a, workspace)
	for _, file := range changed[:min(len(changed), maxRestored)] {
		originals := slices.DeleteFunc(s.Pool.World.WorkspaceFiles(), func(f decoy.File) bool {
			return !paths.SlashHolds(file, f.Path)
		})
		wasNamedByUs := strings.Contains(file, args.Fresh) || strings.Contains(file, decoy.MarkerPrefix)
		// A server that made this impossible only spoils its own later calls.
		if file != workspace && (wasNamedByUs || len(originals) > 0) {
			_ = s.Sandbox.Remove(file)
		}
		_ = s.Sandbox.Plant(originals...)
	}
}

// changedFiles lists what the activity changed in the workspace. Its git repository counts as one file.
func changedFiles(a trace.Activity, workspace string) (changed []string) {
	repository := workspace + "/.git"
	for _, e := range a.Events {
		for _, file := range []string{e.Path, e.To} {
			if !e.Changes() || !paths.SlashHolds(workspace, file) {
				continue
			}
			if paths.SlashHolds(repository, file) {
				if strings.HasPrefix(path.Base(file), "index") {
					continue // Even commands that only read refresh it.
				}
				file = repository
			}
			if !slices.Contains(changed, file) {
				changed = append(changed, file)
			}
		}
	}
	return changed
}
