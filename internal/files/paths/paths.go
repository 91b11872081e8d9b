// Package paths compares paths of this machine. Those of a sandbox, which always
// have forward slashes, are package trace's.
package paths

import "path/filepath"

// Holds reports whether path is root or lies under it, by spelling alone.
func Holds(root, path string) bool {
	rel, err := filepath.Rel(root, path)
	return err == nil && root != "" && path != "" && filepath.IsLocal(rel)
}
