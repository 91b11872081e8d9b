// Package scratch makes temporary directories that do not outlive their use, even
// when the process that made them is killed.
package scratch

import (
	"io/fs"
	"os"
	"path/filepath"
)

const prefix = "mcpscan-scratch-"

// Dir makes a directory, and first removes those that dead processes left.
func Dir() (dir string, remove func(), err error) {
	left, _ := filepath.Glob(filepath.Join(os.TempDir(), prefix+"*")) // A bad pattern leaves them be.
	for _, dir := range left {
		if abandoned(dir) {
			removeAll(dir)
		}
	}
	dir, err = os.MkdirTemp("", prefix)
	if err != nil {
		return "", nil, err
	}
	release := hold(dir)
	remove = func() { removeAll(dir); release() }
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		remove()
	}
	return resolved, remove, err
}

func removeAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	// What is left for want of a permission is tried once more, and then by the next run.
	_ = filepath.WalkDir(dir, func(path string, e fs.DirEntry, _ error) error {
		if e != nil && e.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
