// Package cachedir finds where mcpscan keeps compiled code between scans.
package cachedir

import (
	"os"
	"path/filepath"
)

// Path returns the named cache's directory, creating it if need be. It returns
// "" for a user who has nowhere to keep one.
func Path(name string) string {
	base, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	dir := filepath.Join(base, "mcpscan", name)
	if os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	dir, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return ""
	}
	return dir
}
