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
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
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

// addNamedWorkspaces has ${WORKSPACE} also stand for the paths in the server's arguments, as it
// did when `policy init` ran that command.
func (s *session) addNamedWorkspaces() error {
	grants := s.policy.Union(time.Now())
	isNeeded := mentionsWorkspace(slices.Concat(grants.Read, grants.Write, grants.Programs))
	if !isNeeded || s.Workspace != "" || mentionsWorkspace(s.Command) {
		return nil
	}
	current, access := s.place.Workspace, s.policy.Access(grants, s.place)
	for _, word := range launcher.Unwrap(s.command).Argv[1:] {
		written, isDir := s.namedPath(word)
		if written == "" {
			continue
		}
		file := screen.Resolve(written)
		isCode := slices.ContainsFunc(s.code.Read, func(code string) bool { return paths.Holds(code, file) })
		isGranted := access.Reads(filepath.ToSlash(file)) || paths.Holds(current, file)
		isTooWide := launch.Broad(file, s.place.Home) || paths.Holds(file, current) ||
			policy.Guarded(s.place.Portable(file))
		named := policy.Named{Path: file, ReadOnly: s.affectsPrograms(written) || s.affectsPrograms(file)}
		switch {
		case isCode, isGranted, isTooWide, slices.Contains(s.named, file), slices.Contains(s.place.Named, named):
		case isDir && !named.ReadOnly:
			s.named = append(s.named, file)
		default:
			s.place.Named = append(s.place.Named, named)
		}
	}
	all := slices.Clone(s.named)
	if current != "" {
		all = append(all, current)
	}
	if len(all) > 0 {
		s.place.Workspace, s.place.MoreWorkspaces = all[0], all[1:]
	} else if len(s.place.Named) == 0 {
		return s.errNoWorkspace()
	}
	return nil
}

// namedPath returns the file or folder that an argument is written as, if any.
func (s *session) namedPath(word string) (file string, isDir bool) {
	if _, value, joined := strings.Cut(word, "="); joined && strings.HasPrefix(word, "-") {
		word = value
	}
	moved, isPath := target.InWorkspace(word)
	if !isPath {
		return "", false
	}
	file = s.command.Absolute(s.expandHome(word))
	info, err := os.Stat(file)
	switch {
	case err == nil && info.IsDir():
		return file, true
	case moved == target.WorkspaceVar || err == nil && !info.Mode().IsRegular():
		return "", false
	}
	return file, false
}

// namedPaths describes what counts as the workspace because the command names it.
func (s *session) namedPaths() []string {
	described := slices.Clone(s.named)
	for _, named := range s.place.Named {
		if named.ReadOnly {
			named.Path += " (read-only)"
		}
		described = append(described, named.Path)
	}
	return described
}
