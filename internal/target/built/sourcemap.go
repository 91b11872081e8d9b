package built

import (
	"bytes"
	"encoding/base64"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/go-sourcemap/sourcemap"

	"github.com/mcpscan/mcpscan/rules"
)

// sourceMap is the mapping that a build wrote.
type sourceMap struct {
	project  *Map
	consumer *sourcemap.Consumer
	// dir is what the map's names are relative to, and files holds those that were resolved.
	dir   string
	files map[string]string
}

// loadSourceMap returns nil if the script names no map that can be read.
func (m *Map) loadSourceMap(script string, code []byte) mapping {
	const comment = "//# sourceMappingURL="
	at := bytes.LastIndex(code, []byte(comment))
	if at < 0 {
		return nil
	}
	reference, _, _ := strings.Cut(string(code[at+len(comment):]), "\n")
	reference = strings.TrimSpace(reference)
	dir := filepath.Dir(script)
	var data []byte
	if _, inline, isInline := strings.Cut(reference, ";base64,"); isInline {
		data, _ = base64.StdEncoding.DecodeString(inline)
	} else if name, err := url.PathUnescape(reference); err == nil {
		file := filepath.Join(dir, filepath.FromSlash(name))
		data, dir = m.read(file), filepath.Dir(file)
	}
	consumer := parseSourceMap(data)
	if consumer == nil {
		return nil
	}
	return &sourceMap{project: m, consumer: consumer, dir: dir, files: map[string]string{}}
}

// parseSourceMap returns nil for a bad map, also for those on which the library panics.
func parseSourceMap(data []byte) *sourcemap.Consumer {
	defer func() { _ = recover() }()
	consumer, _ := sourcemap.Parse("", data)
	return consumer
}

// origin survives a map whose indexes point nowhere, which the library does not check.
func (s *sourceMap) origin(line, column int) rules.Location {
	defer func() { _ = recover() }()
	name, _, line, column, _ := s.consumer.Source(line, column-1)
	if line == 0 || strings.Contains(name, "node_modules/") {
		return rules.Location{}
	}
	if _, known := s.files[name]; !known {
		s.files[name] = s.project.resolve(filepath.Join(s.dir, filepath.FromSlash(name)))
	}
	return rules.Location{File: s.files[name], Line: line, Column: column + 1}
}
