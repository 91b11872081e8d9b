// Package files chooses the source files of a target and reads them.
package files

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
	"github.com/mcpscan/mcpscan/rules"
)

// Language is the language of a source file.
type Language uint8

// The languages that are read.
const (
	None Language = iota
	JavaScript
	TypeScript
	TSX
	Python
	Go
)

const (
	maxFileSize  = 16 << 20
	maxTotalSize = 96 << 20
	maxYAMLSize  = 2 << 20 // its tokens take a hundred times that
	maxEntries   = 200_000
	maxDepth     = 40
)

// File is a source file and its text.
type File struct {
	Path     string
	Language Language
	Text     []byte
}

// LanguageOf judges by the file's name. Declaration files hold no code.
func LanguageOf(name string) Language {
	ext := filepath.Ext(name)
	switch ext {
	case ".js", ".mjs", ".cjs", ".jsx":
		return JavaScript
	case ".ts", ".mts", ".cts":
		if strings.HasSuffix(name, ".d"+ext) {
			return None
		}
		return TypeScript
	case ".tsx":
		return TSX
	case ".py":
		return Python
	case ".go":
		return Go
	}
	return None
}

// Reader reads source files below a root, within a limit on their total size.
type Reader struct {
	Root string
	// LeavesOut and ReadApart are the target's.
	LeavesOut func(pattern string, hides bool) bool
	ReadApart []string
	Skipped   []report.Skip
	// Documents are the JSON and YAML files that Select came across.
	Documents []string
	total     int
}

// Read returns a file, or records why it could not. A file without a known
// extension is judged by its "#!" line.
func (r *Reader) Read(path string) (File, bool) {
	if actual, err := filepath.EvalSymlinks(path); err != nil || !paths.Holds(r.Root, actual) {
		r.skip(path, "it does not lead to a file inside the target")
		return File{}, false
	}
	if r.total > maxTotalSize {
		const why = "files after the first %d MB of source were not read; scan a subdirectory"
		r.skip(r.Root, fmt.Sprintf(why, maxTotalSize>>20))
		return File{}, false
	}
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		r.skip(path, strings.Replace(err.Error(), " "+path, "", 1))
		return File{}, false
	}
	file := File{Path: path, Language: LanguageOf(path), Text: text}
	if file.Language == None {
		line, _, _ := strings.Cut(string(text[:min(len(text), 128)]), "\n")
		switch {
		case !strings.HasPrefix(line, "#!"):
			return File{}, false
		case strings.Contains(line, "python"):
			file.Language = Python
		case strings.Contains(line, "node"):
			file.Language = JavaScript
		default:
			return File{}, false
		}
	}
	r.total += len(text)
	return file, true
}

// ReadDocument returns the text of one of Documents, or nil past the limits on size.
func (r *Reader) ReadDocument(path string) []byte {
	limit := int64(maxFileSize)
	if filepath.Ext(path) != ".json" {
		limit = maxYAMLSize
	}
	if r.total > maxTotalSize {
		return nil
	}
	text, err := textfile.Read(path, limit)
	if err != nil {
		r.skip(path, strings.Replace(err.Error(), " "+path, "", 1))
	}
	r.total += len(text)
	return text
}

// Name is how a path is shown to the user.
func (r *Reader) Name(path string) string {
	if rel, err := filepath.Rel(r.Root, path); err == nil && rel != "." {
		return filepath.ToSlash(rel)
	}
	return filepath.Base(path)
}

func (r *Reader) skip(path, why string) {
	if skip := (report.Skip{What: r.Name(path), Why: why}); len(r.Skipped) == 0 || r.Skipped[len(r.Skipped)-1] != skip {
		r.Skipped = append(r.Skipped, skip)
	}
}

// Locate returns the place of some text, on one line, that starts at a byte offset.
func (f File) Locate(offset int, text string) rules.Location {
	before := f.Text[:offset]
	line := 1 + bytes.Count(before, []byte("\n"))
	column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	endColumn := column + utf8.RuneCountInString(text)
	return rules.Location{File: f.Path, Line: line, Column: column, EndLine: line, EndColumn: endColumn}
}
