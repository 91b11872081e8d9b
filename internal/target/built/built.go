// Package built leads from the JavaScript that runs to the TypeScript that people edit, and
// back. It goes by source maps, and without one by comparing the two files.
package built

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
	"github.com/mcpscan/mcpscan/rules"
)

const maxFileBytes = 64 << 20

var (
	scriptEndings = []string{".js", ".mjs", ".cjs"}
	sourceEndings = []string{".ts", ".mts", ".cts", ".tsx"}
)

// Map reads only files inside one project.
type Map struct {
	root string
	// mappings holds one for each script that was asked about, or nil if it was not built from anything known.
	mappings map[string]mapping
	// compared counts towards maxCompared.
	compared int64
}

// mapping gives the origin of a place in one built file. It has no file if there is none.
type mapping interface {
	origin(line, column int) rules.Location
}

// NewMap returns the map of the project at root, which has its symlinks resolved.
func NewMap(root string) *Map { return &Map{root: root, mappings: map[string]mapping{}} }

// Original returns the place that l was built from, if that is in the project, and otherwise l.
func (m *Map) Original(l rules.Location) rules.Location {
	if l.Line == 0 || !slices.Contains(scriptEndings, filepath.Ext(l.File)) {
		return l
	}
	if mapping := m.mappingOf(l.File); mapping != nil {
		if origin := mapping.origin(l.Line, max(l.Column, 1)); origin.File != "" {
			return origin
		}
	}
	return l
}

func (m *Map) mappingOf(script string) mapping {
	if known, tried := m.mappings[script]; tried {
		return known
	}
	code := m.read(script)
	found := m.loadSourceMap(script, code)
	if found == nil {
		found = m.alignWithSource(script, code)
	}
	m.mappings[script] = found
	return found
}

// read returns nothing for a file that is not in the project.
func (m *Map) read(file string) []byte {
	text, _ := textfile.Read(m.resolve(file), maxFileBytes)
	return text
}

// resolve follows symlinks, and returns "" unless they end at a regular file in the project.
func (m *Map) resolve(file string) string {
	file, err := filepath.EvalSymlinks(file)
	if err != nil || !paths.Holds(m.root, file) {
		return ""
	}
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return file
}
