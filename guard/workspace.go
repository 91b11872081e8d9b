package guard

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/guard/internal/launch"
	"github.com/mcpscan/mcpscan/guard/internal/screen"
	"github.com/mcpscan/mcpscan/internal/launcher"
	"github.com/mcpscan/mcpscan/internal/paths"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/target"
)

// This file decides what ${WORKSPACE} stands for.

func mentionsWorkspace(texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, policy.Workspace) })
}

func (s *session) errNoWorkspace() error {
	return fmt.Errorf("%s needs a value, and the current directory %s holds too much to be the default: "+
		"pass --workspace DIR", policy.Workspace, s.dir)
}

// chooseWorkspace takes the flag's directory, or else the current one.
func (s *session) chooseWorkspace() (err error) {
	switch {
	case s.Workspace != "":
		s.place.Workspace, err = s.directory("workspace", s.Workspace)
	case !launch.Broad(s.dir, s.place.Home):
		s.place.Workspace = s.dir
	case mentionsWorkspace(s.Command):
		err = s.errNoWorkspace()
	}
	return err
}

// addNamedWorkspaces has ${WORKSPACE} also stand for the folders in the server's arguments, as it
// did when `policy init` ran that command.
func (s *session) addNamedWorkspaces() error {
	grants := s.policy.Union(time.Now())
	isNeeded := mentionsWorkspace(slices.Concat(grants.Read, grants.Write, grants.Programs))
	if !isNeeded || s.Workspace != "" || mentionsWorkspace(s.Command) {
		return nil
	}
	current, access := s.place.Workspace, s.policy.Access(grants, s.place)
	for _, word := range launcher.Unwrap(s.command).Argv[1:] {
		file, dir := s.namedPath(word)
		isCode := slices.ContainsFunc(s.code.Read, func(code string) bool { return paths.Holds(code, file) })
		isGranted := access.Reads(filepath.ToSlash(file)) || paths.Holds(current, file)
		isTooWide := launch.Broad(dir, s.place.Home) || paths.Holds(dir, current) ||
			policy.Guarded(s.place.Portable(dir))
		if file != "" && !isCode && !isGranted && !isTooWide && !slices.Contains(s.named, dir) {
			s.named = append(s.named, dir)
		}
	}
	all := slices.Clone(s.named)
	if current != "" {
		all = append(all, current)
	}
	if len(all) == 0 {
		return s.errNoWorkspace()
	}
	s.place.Workspace, s.place.MoreWorkspaces = all[0], all[1:]
	return nil
}

// namedPath returns the path that an argument is written as, if any, and the workspace that it implies.
func (s *session) namedPath(word string) (file, dir string) {
	if _, value, joined := strings.Cut(word, "="); joined && strings.HasPrefix(word, "-") {
		word = value
	}
	moved, isPath := target.InWorkspace(word)
	if !isPath {
		return "", ""
	}
	file = screen.Resolve(s.command.Absolute(s.expandHome(word)))
	info, err := os.Stat(file)
	switch {
	case err == nil && info.IsDir():
		return file, file
	case moved == target.WorkspaceVar || err == nil && !info.Mode().IsRegular():
		return "", ""
	case launch.Broad(filepath.Dir(file), s.place.Home):
		return file, file
	}
	return file, filepath.Dir(file)
}
