package files

import (
	"path/filepath"
	"slices"
	"strings"
)

var moduleEndings = []string{".js", ".cjs", ".mjs"}

// WithoutTwins serves a package that is built once for each module format, as x.js and x.cjs.
// It keeps the entry point's format. A twin beside the entry point is left out in every format,
// since it is another bundle unless it is imported. If the entry point has no twin, all are kept.
func WithoutTwins(paths []string, entry string) []string {
	formats := map[string]int{}
	for _, path := range paths {
		if slices.Contains(moduleEndings, filepath.Ext(path)) {
			formats[withoutEnding(path)]++
		}
	}
	hasTwin := func(path string) bool {
		return slices.Contains(moduleEndings, filepath.Ext(path)) && formats[withoutEnding(path)] > 1
	}
	if !hasTwin(entry) {
		return paths
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		isOtherFormat := filepath.Ext(path) != filepath.Ext(entry)
		isBesideEntry := path != entry && filepath.Dir(path) == filepath.Dir(entry)
		return hasTwin(path) && (isOtherFormat || isBesideEntry)
	})
}

func withoutEnding(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }
