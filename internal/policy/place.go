package policy

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
)

// The variables that every place has.
const (
	Workspace = "${WORKSPACE}"
	Home      = "${HOME}"
	Project   = "${PROJECT}"
)

// Place gives a policy's variables their values on one machine.
type Place struct {
	// Workspace is the user's files, and Project the server's own directory.
	Workspace, Home, Project string
	// MoreWorkspaces get the same grants as Workspace.
	MoreWorkspaces []string
	// Named get those grants each for itself alone.
	Named []Named
	// Getenv looks up any other variable. It may be nil.
	Getenv func(name string) string
	// Resolve, if set, follows the symlinks in a path that may not exist.
	Resolve func(path string) string
}

var variable = regexp.MustCompile(`\$\{[A-Za-z_]\w*\}`)

func (at Place) value(name string) string {
	switch name {
	case "WORKSPACE":
		return filepath.ToSlash(at.Workspace)
	case "HOME":
		return filepath.ToSlash(at.Home)
	case "PROJECT":
		return filepath.ToSlash(at.Project)
	}
	if at.Getenv == nil {
		return ""
	}
	return at.Getenv(name)
}

// expand fills in the variables. It fails when one has no value: a grant must not
// turn into a wider one.
func (at Place) expand(text string) (_ string, ok bool) {
	ok = true
	return variable.ReplaceAllStringFunc(text, func(reference string) string {
		value := os.Expand(reference, at.value)
		ok = ok && value != ""
		return value
	}), ok
}

// path makes a portable path a clean and absolute one with forward slashes.
func (at Place) path(portable string) (string, bool) {
	file, ok := at.expand(portable)
	if !ok || !path.IsAbs(file) && !filepath.IsAbs(file) {
		return "", false
	}
	if at.Resolve != nil {
		file = at.Resolve(file)
	}
	return path.Clean(filepath.ToSlash(file)), true
}

// paths is path for each workspace.
func (at Place) paths(portable string) (files []string) {
	for _, at.Workspace = range append([]string{at.Workspace}, at.MoreWorkspaces...) {
		if file, ok := at.path(portable); ok {
			files = append(files, file)
		}
	}
	return files
}

// Portable writes an absolute path by the nearest of the place's directories.
func (at Place) Portable(file string) string {
	file = filepath.ToSlash(file)
	best, longest := file, 1
	for _, name := range []string{Workspace, Project, Home} {
		for _, dir := range at.paths(name) {
			if len(dir) > longest && paths.HoldsOnDisk(dir, file) {
				best, longest = name+file[len(dir):], len(dir)
			}
		}
	}
	return best
}

// DisplayPath writes a portable path as people do.
func DisplayPath(portable string) string {
	portable = strings.TrimSuffix(portable, "/")
	if paths.HoldsOnDisk(Home, portable) {
		return "~" + portable[len(Home):]
	}
	return portable
}
