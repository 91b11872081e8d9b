// Package packages stands in for dependencies that were installed for another system. It finds
// those that cannot be loaded here, fetches the same versions for this one, and lays them over the
// rest. It runs no code of any package, and changes nothing in the project.
package packages

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Package is one version of a package in a registry.
type Package struct {
	Name, Version string
	// Python is the version of Python that a wheel is for, such as "3.13". It is empty for npm's packages.
	Python string
}

func (p Package) String() string { return p.Name + " " + p.Version }

// Linked is the result of laying packages over a project's.
type Linked struct {
	// Dirs are what the sandbox must show for that.
	Dirs []string
	// Lacking are the packages that are wanted and not in the store.
	Lacking []Package
	// Displaced are those that are wanted, and whose place another version of the same package has.
	Displaced []Package
}

// Store is a directory that keeps each fetched package in one of its own.
type Store string

func (s Store) dirOf(p Package) string {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s", p.Name, p.Version, p.Python, runtime.GOARCH))
	return filepath.Join(string(s), fmt.Sprintf("%x", key[:12]))
}

// take returns the directory of a package, and notes that it is used or that it is lacking.
func (s Store) take(p Package, linked *Linked) (dir string, found bool) {
	dir = s.dirOf(p)
	if !exists(dir) {
		linked.Lacking = append(linked.Lacking, p)
		return "", false
	}
	linked.Dirs = append(linked.Dirs, dir)
	return dir, true
}

// Fetch downloads a package. It appears in the store whole or not at all.
func (s Store) Fetch(ctx context.Context, p Package) error {
	dir, err := os.MkdirTemp(string(s), "partial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	fetch := fetchWheel
	if p.Python == "" {
		fetch = fetchFromNPM
	}
	if err := fetch(ctx, p, dir); err != nil {
		return err
	}
	if err := os.Chmod(dir, 0o755); err != nil {
		return err
	}
	// Another scan may have been faster.
	if err := os.Rename(dir, s.dirOf(p)); err != nil && !exists(s.dirOf(p)) {
		return err
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
