// Package atomicfile replaces a file whole or not at all.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Write puts data at path. A device or a pipe there is simply written to. A symlink,
// which a scanned repository may have put there, is replaced and not followed.
func Write(path string, data []byte) error {
	if err := write(path, data); err != nil {
		if cause := (*fs.PathError)(nil); errors.As(err, &cause) {
			err = cause.Err // Its path may be the temporary file's.
		}
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func write(path string, data []byte) error {
	mode := fs.FileMode(0o644)
	info, err := os.Lstat(path)
	switch {
	case err != nil:
	case info.Mode().IsRegular():
		mode = info.Mode().Perm()
	case info.Mode()&fs.ModeSymlink == 0, isStream(path):
		return os.WriteFile(path, data, mode)
	}
	dir, prefix := filepath.Dir(path), "."+filepath.Base(path)+".mcpscan-"
	removeStale(dir, prefix)
	f, err := os.CreateTemp(dir, prefix)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(f.Name()) }() // After the rename it is gone already.
	_, err = f.Write(data)
	if err := errors.Join(err, f.Chmod(mode), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// isStream reports whether a path is one of the system's links, such as /dev/stdout.
func isStream(path string) bool {
	dir := filepath.Dir(path)
	isProcessDescriptor := strings.HasPrefix(dir, "/proc/") && filepath.Base(dir) == "fd"
	return dir == "/dev" || dir == "/dev/fd" || isProcessDescriptor
}

// removeStale removes what a writer that was killed has left.
func removeStale(dir, prefix string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), prefix) {
			continue
		}
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > time.Minute {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
}
