// Package watch tells which files below some directories have been written. It has no goroutine of
// its own, so whatever was written before a call of Changed is in that call's answer.
package watch

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	maxDirs = 20_000
	// pollShare is the time between two walks, in multiples of what one takes.
	pollShare = 10
)

// Tree is some directories and all below them, but for dependencies. It is not safe for concurrent use.
type Tree struct {
	roots  []string
	wanted func(name string) bool
	// events is nil where the system has none to give, and the tree is then walked again from time to time.
	events   *events
	nextWalk time.Time
	// seen holds the wanted files as the last walk found them.
	seen    map[string]fs.FileInfo
	dirs    int
	partial bool
}

// New starts to watch for the files with wanted names. The first call of Changed gives them all.
func New(roots []string, wanted func(name string) bool) *Tree {
	return &Tree{roots: roots, wanted: wanted, events: openEvents(), seen: map[string]fs.FileInfo{}}
}

// IsPartial reports whether the deepest directories were too many to list.
func (t *Tree) IsPartial() bool { return t.partial }

// Close stops watching.
func (t *Tree) Close() {
	if t.events != nil {
		t.events.close()
		t.events = nil
	}
}

// Changed returns the wanted files that are new or have been written.
func (t *Tree) Changed() (files []string) {
	began := time.Now()
	isDue := t.nextWalk.IsZero() || t.events == nil && began.After(t.nextWalk)
	var dirs []string
	if t.events != nil {
		isComplete := t.events.drain(func(path string, isDir bool) {
			if name := filepath.Base(path); isDir && !isDependencies(name) {
				dirs = append(dirs, path)
			} else if !isDir && t.wanted(name) && !slices.Contains(files, path) {
				files = append(files, path)
			}
		})
		hasJustOverflowed := t.dirs >= maxDirs && !t.partial
		isDue = isDue || !isComplete || hasJustOverflowed
	}
	if !isDue {
		return append(files, t.walk(dirs)...)
	}
	t.dirs = 0
	files = append(files, t.walk(t.roots)...)
	t.partial = t.dirs >= maxDirs
	t.nextWalk = time.Now().Add(pollShare * time.Since(began))
	return files
}

func isDependencies(name string) bool {
	return slices.Contains([]string{"node_modules", "site-packages", ".git", "__pycache__"}, name)
}

// walk lists the nearest directories first, so that the limit falls on the deepest.
func (t *Tree) walk(queue []string) (files []string) {
	if len(queue) == 0 {
		return nil
	}
	listed := map[string]bool{}
	queue = slices.Clone(queue)
	for i := 0; i < len(queue) && len(listed) < maxDirs; i++ {
		dir := queue[i]
		if listed[dir] {
			continue
		}
		listed[dir] = true
		t.dirs++
		if t.events != nil && !t.events.add(dir) {
			t.Close()
		}
		entries, _ := os.ReadDir(dir) // It may be a file, or gone.
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if entry.IsDir() && !isDependencies(entry.Name()) {
				queue = append(queue, path)
			} else if !entry.IsDir() && t.wanted(entry.Name()) && t.differs(path) {
				files = append(files, path)
			}
		}
	}
	return files
}

// differs reports whether a file is not as the last walk found it.
func (t *Tree) differs(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	last := t.seen[path]
	t.seen[path] = info
	// Two writes may fall within one tick of the file system's clock.
	isRecent := time.Since(info.ModTime()).Abs() < 2*time.Second
	isUnchanged := last != nil && info.ModTime().Equal(last.ModTime()) && info.Size() == last.Size()
	return isRecent || !isUnchanged
}
