package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpscan/mcpscan/internal/secrets"
)

const (
	maxSurveyedDirs = 50_000
	maxStateBytes   = 1 << 20
	maxStateFiles   = 64
)

// Survey decides how to present the project at root, whose server lives in dir.
func Survey(root, dir string) (Project, error) {
	s := survey{Project: Project{Root: root}, seen: map[string]bool{}}
	// The server's own directory may lie among dependencies, which are skipped.
	for _, start := range []string{dir, root} {
		if err := filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
			return s.visit(path, entry, err, path == start)
		}); err != nil {
			return Project{}, err
		}
	}
	return s.Project, nil
}

type survey struct {
	Project
	seen       map[string]bool
	stateFiles int
}

func (s *survey) visit(path string, entry fs.DirEntry, err error, start bool) error {
	if err != nil {
		if start {
			return err
		}
		return nil // What we cannot list, the server cannot list either.
	}
	rel, err := filepath.Rel(s.Root, path)
	if err != nil {
		return err
	}
	info, err := entry.Info()
	if err != nil {
		return nil // It was deleted since it was listed.
	}
	name := entry.Name()
	isInnerDir := entry.IsDir() && !start
	isCredentialDir := isInnerDir && secrets.IsStore(name) && !isEnvironment(path)
	leadsToProcess := info.Mode()&(fs.ModeSocket|fs.ModeNamedPipe) != 0
	switch {
	case name == ".git", isCredentialDir, leadsToProcess:
		s.Hidden = append(s.Hidden, rel)
		if entry.IsDir() {
			return fs.SkipDir
		}
	case entry.IsDir():
		dependencies := name == "node_modules" || name == "site-packages"
		needsNoSurvey := dependencies && !start && !closedToServer(info)
		if s.seen[rel] || needsNoSurvey {
			return fs.SkipDir
		}
		s.seen[rel] = true
		s.Dirs = append(s.Dirs, rel)
		if len(s.Dirs) > maxSurveyedDirs {
			return fmt.Errorf("%s holds over %d directories besides its dependencies: scan a smaller project",
				s.Root, maxSurveyedDirs)
		}
	case secrets.IsStore(name):
		s.Credentials = append(s.Credentials, rel)
		s.hideLinkTarget(path, entry)
	case !entry.Type().IsRegular():
	case closedToServer(info):
		s.Copies = append(s.Copies, rel)
	case isState(name) && info.Size() <= maxStateBytes && s.stateFiles < maxStateFiles:
		s.stateFiles++
		s.Copies = append(s.Copies, rel)
	}
	return nil
}

// isEnvironment reports whether a directory is a Python environment, which is often named .env.
func isEnvironment(dir string) bool {
	programs, _ := filepath.Glob(filepath.Join(dir, "bin", "python*"))
	return len(programs) > 0
}

// hideLinkTarget covers a .env that is a symlink to a file of another name.
func (s *survey) hideLinkTarget(path string, entry fs.DirEntry) {
	if entry.Type()&fs.ModeSymlink == 0 {
		return
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return
	}
	if rel, err := filepath.Rel(s.Root, target); err == nil && filepath.IsLocal(rel) && rel != "." {
		s.Hidden = append(s.Hidden, rel)
	}
}

// closedToServer reports whether we can read the file and the server could not.
// That happens only under root, where the server is another user.
func closedToServer(info fs.FileInfo) bool {
	perm := info.Mode().Perm()
	return os.Geteuid() == 0 && (perm&0o004 == 0 || perm&0o101 == 0o100)
}

// isState reports whether servers commonly rewrite files of this kind.
func isState(name string) bool {
	extensions := []string{".db", ".sqlite", ".sqlite3", ".json", ".jsonl", ".log", ".csv", ".txt"}
	return slices.Contains(extensions, filepath.Ext(name))
}
