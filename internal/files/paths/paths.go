// Package paths says whether one path lies under another. It goes by spelling alone,
// so a caller who cares about symbolic links resolves them first. A directory holds
// itself, and an empty one holds nothing.
package paths

import (
	"path/filepath"
	"runtime"
	"strings"
)

// Holds reports whether file is dir or lies under it. Both are paths of this machine,
// and need not be clean.
func Holds(dir, file string) bool {
	if dir == "" || file == "" {
		return false
	}
	rel, err := filepath.Rel(dir, file)
	return err == nil && filepath.IsLocal(rel)
}

// SlashHolds is Holds for clean paths with forward slashes, as those of a sandbox or
// a policy are on every system. The directory may end in a slash.
func SlashHolds(dir, file string) bool {
	if dir == "" {
		return false
	}
	return file == dir || strings.HasPrefix(file, strings.TrimSuffix(dir, "/")+"/")
}

// HoldsOnDisk is SlashHolds as this system's usual file systems see it: Windows also
// takes backslashes, and it and macOS ignore case.
func HoldsOnDisk(dir, file string) bool {
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		dir, file = strings.ToLower(dir), strings.ToLower(file)
	}
	return SlashHolds(filepath.ToSlash(dir), filepath.ToSlash(file))
}
