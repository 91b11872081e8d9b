package report

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcpscan/mcpscan/rules"
)

const (
	// maxFile and maxSource bound what is read of one file, and of all.
	maxFile   = 32 << 20
	maxSource = 256 << 20
)

// source reads the regular files inside a report's root, and nothing else.
type source struct {
	// given and real are the root before and after its symlinks are resolved.
	given, real string
	root        *os.Root
	files       map[string][]string
	secrets     map[string][]rules.Location
	read        int
}

func openSource(dir string) *source {
	s := &source{given: dir, real: dir, files: map[string][]string{}, secrets: map[string][]rules.Location{}}
	if real, err := filepath.EvalSymlinks(dir); err == nil && dir != "" {
		s.real = real
		s.root, _ = os.OpenRoot(real) // Without it there are no excerpts, which is no reason to fail.
	}
	return s
}

func (s *source) close() {
	if s.root != nil {
		_ = s.root.Close()
	}
}

// relative returns a location relative to the root, or none if it is outside.
func (s *source) relative(at rules.Location) rules.Location {
	if at.File == "" {
		return rules.Location{}
	}
	base := s.given
	file := filepath.FromSlash(at.File)
	if !filepath.IsAbs(file) && !strings.HasPrefix(at.File, "/") {
		file = filepath.Join(base, file)
	}
	if real, err := filepath.EvalSymlinks(file); err == nil {
		base = s.real
		file = real
	}
	rel, err := filepath.Rel(base, file)
	if err != nil || !filepath.IsLocal(rel) || rel == "." {
		return rules.Location{}
	}
	at.File = filepath.ToSlash(rel)
	return at
}

func (s *source) lines(file string) []string {
	lines, ok := s.files[file]
	if !ok {
		if text := s.readText(filepath.FromSlash(file)); text != "" {
			lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
		}
		s.files[file] = lines
	}
	return lines
}

// readText returns nothing for what is not a regular file of text.
func (s *source) readText(name string) string {
	if s.root == nil || s.read > maxSource {
		return ""
	}
	// Opening a FIFO would block.
	if info, err := s.root.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return ""
	}
	f, err := s.root.Open(name)
	if err != nil {
		return ""
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, maxFile))
	s.read += len(data)
	text := string(data)
	if err != nil || strings.Contains(text[:min(len(text), 512)], "\x00") {
		return ""
	}
	return text
}

func (s *source) line(file string, n int) string {
	if lines := s.lines(file); n <= len(lines) {
		return strings.TrimRightFunc(lines[n-1], unicode.IsSpace)
	}
	return ""
}

// complete fills what a location lacks, so that it spans at least one character.
func (s *source) complete(at rules.Location) rules.Location {
	if at.File == "" {
		return at
	}
	if at.Line < 1 {
		at = rules.Location{File: at.File, Line: 1}
	}
	if at.Column < 1 {
		line := s.line(at.File, at.Line)
		at.Column = 1 + utf8.RuneCountInString(line) - utf8.RuneCountInString(strings.TrimSpace(line))
	}
	at.EndLine = max(at.EndLine, at.Line)
	least := 1
	if at.EndLine == at.Line {
		least = at.Column + 1
	}
	if at.EndColumn < least {
		at.EndColumn = max(least, 1+utf8.RuneCountInString(s.line(at.File, at.EndLine)))
	}
	return at
}
