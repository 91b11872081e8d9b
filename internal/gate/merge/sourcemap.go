package merge

import (
	"bytes"
	"encoding/base64"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-sourcemap/sourcemap"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
	"github.com/mcpscan/mcpscan/rules"
)

const maxMapBytes = 64 << 20

// sourceMaps leads from built JavaScript back to the source in the project.
type sourceMaps struct {
	root   string
	loaded map[string]*loadedMap
}

type loadedMap struct {
	*sourcemap.Consumer
	dir string
}

// original returns the place that l was built from, if that file is in the
// project, and otherwise l.
func (m *sourceMaps) original(l rules.Location) rules.Location {
	if l.Line == 0 || !slices.Contains([]string{".js", ".mjs", ".cjs"}, filepath.Ext(l.File)) {
		return l
	}
	if _, tried := m.loaded[l.File]; !tried {
		if m.loaded == nil {
			m.loaded = map[string]*loadedMap{}
		}
		m.loaded[l.File] = m.load(l.File)
	}
	loaded := m.loaded[l.File]
	if loaded == nil {
		return l
	}
	source, line, column := loaded.lookUp(l)
	file := m.inside(filepath.Join(loaded.dir, filepath.FromSlash(source)))
	if line == 0 || file == "" || strings.Contains(source, "node_modules/") {
		return l
	}
	return rules.Location{File: file, Line: line, Column: column + 1}
}

// lookUp survives a map whose indexes point nowhere, which the library does not check.
func (m *loadedMap) lookUp(l rules.Location) (source string, line, column int) {
	defer func() { _ = recover() }()
	source, _, line, column, _ = m.Source(l.Line, max(l.Column-1, 0))
	return source, line, column
}

// inside resolves a file, and returns "" unless it is in the project.
func (m *sourceMaps) inside(file string) string {
	file, err := filepath.EvalSymlinks(file)
	if err != nil || !paths.Holds(m.root, file) {
		return ""
	}
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return file
}

func (m *sourceMaps) load(file string) *loadedMap {
	code, _ := textfile.Read(m.inside(file), maxMapBytes)
	const comment = "//# sourceMappingURL="
	at := bytes.LastIndex(code, []byte(comment))
	if at < 0 {
		return nil
	}
	reference, _, _ := strings.Cut(string(code[at+len(comment):]), "\n")
	reference = strings.TrimSpace(reference)
	var data []byte
	if _, inline, ok := strings.Cut(reference, ";base64,"); ok {
		data, _ = base64.StdEncoding.DecodeString(inline)
	} else if name, err := url.PathUnescape(reference); err == nil {
		file = filepath.Join(filepath.Dir(file), filepath.FromSlash(name))
		data, _ = textfile.Read(m.inside(file), maxMapBytes)
	}
	consumer := parseMap(data)
	if consumer == nil {
		return nil // The built file is still a true place.
	}
	return &loadedMap{consumer, filepath.Dir(file)}
}

// parseMap returns nil for a bad map, also for those on which the library panics.
func parseMap(data []byte) *sourcemap.Consumer {
	defer func() { _ = recover() }()
	consumer, _ := sourcemap.Parse("", data)
	return consumer
}
