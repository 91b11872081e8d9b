package policy

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Named is a path that gets what a policy grants in the workspace, though its folder is no workspace.
type Named struct {
	Path     string
	ReadOnly bool
}

var database = regexp.MustCompile(`(?i)\.(db3?|sqlite3?|duckdb)$`)

// companionEndings make the names of the files that a database or a careful writer keeps beside a file.
var companionEndings = []string{"-journal", "-wal", "-shm", ".wal", ".lock", ".tmp"}

// reach returns what a portable grant comes to for this path.
func (n Named) reach(grant string) (files []string) {
	file := filepath.ToSlash(n.Path)
	grant = strings.TrimSuffix(grant, "/")
	own := Workspace + "/" + path.Base(file)
	isWhole := grant == Workspace
	if isWhole || grant == own {
		files = append(files, file)
	}
	isDatabase := len(files) > 0 && database.MatchString(file)
	for _, ending := range companionEndings {
		if isDatabase || grant == own+ending {
			files = append(files, file+ending)
		}
	}
	return files
}

// addNamed adds what the grants come to for the named paths.
func (a *Access) addNamed(g Grants, named []Named) {
	for _, n := range named {
		for _, grant := range slices.Concat(g.Read, g.Write) {
			if slices.Contains(g.Write, grant) && !n.ReadOnly {
				a.Write = append(a.Write, n.reach(grant)...)
			} else {
				a.Read = append(a.Read, n.reach(grant)...)
			}
		}
	}
}
