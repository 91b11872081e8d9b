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
	// excerptReach is how many characters are kept on each side of a span's start.
	excerptReach = 200
	// maskReach is wider, so that a secret is masked before it can be cut in two.
	maskReach = 4096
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
		s.root, _ = os.OpenRoot(real) // without it there are no excerpts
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
	file, base := filepath.FromSlash(at.File), s.given
	if !filepath.IsAbs(file) && !strings.HasPrefix(at.File, "/") {
		file = filepath.Join(base, file)
	}
	if real, err := filepath.EvalSymlinks(file); err == nil {
		file, base = real, s.real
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

// conceal keeps a span out of every excerpt.
func (s *source) conceal(at rules.Location) { s.secrets[at.File] = append(s.secrets[at.File], at) }

// excerpt is a line of source, in three parts around a location's span.
type excerpt struct {
	before, span, after string
}

func (s *source) excerpt(at rules.Location, mask func(string) string) excerpt {
	whole := s.line(at.File, at.Line)
	skipped := max(0, at.Column-1-maskReach)
	whole = whole[offset(whole, skipped):]
	line := []rune(whole[:offset(whole, 2*maskReach)])
	for _, secret := range s.secrets[at.File] {
		if at.Line < secret.Line || at.Line > secret.EndLine {
			continue
		}
		from, to := 0, len(line)
		if at.Line == secret.Line {
			from = max(0, secret.Column-1-skipped)
		}
		if at.Line == secret.EndLine {
			to = min(to, secret.EndColumn-1-skipped)
		}
		// The start of a key tells its kind, unless the mask would have hidden that too.
		const shown = 4
		value := string(line[min(from, max(0, to)):max(0, to)])
		if at.Line == secret.Line && (mask == nil || mask(value) == value) {
			from += shown
		}
		for i := from; i < to; i++ {
			line[i] = '*'
		}
	}
	start, end := min(at.Column-1-skipped, len(line)), len(line)
	if at.EndLine == at.Line {
		end = min(end, at.EndColumn-1-skipped)
	}
	if mask != nil {
		line, start, end = remap(line, []rune(mask(string(line))), start, end)
	}
	from, to := max(0, start-excerptReach), min(len(line), start+excerptReach)
	end = min(end, to)
	e := excerpt{strings.TrimLeftFunc(string(line[from:start]), unicode.IsSpace), string(line[start:end]), string(line[end:to])}
	if from > 0 {
		e.before = "…" + e.before
	}
	if to < len(line) {
		e.after += "…"
	}
	return e
}

// offset returns where the character after the first n of text starts.
func offset(text string, n int) int {
	for i := range text {
		if n--; n < 0 {
			return i
		}
	}
	return len(text)
}

// remap moves a span of a line to the same text in its masked form. An end that
// was among the changes moves out to their edge.
func remap(line, masked []rune, start, end int) ([]rune, int, int) {
	head, tail, shorter := 0, 0, min(len(line), len(masked))
	for head < shorter && line[head] == masked[head] {
		head++
	}
	for head+tail < shorter && line[len(line)-1-tail] == masked[len(masked)-1-tail] {
		tail++
	}
	move := func(i, edge int) int {
		switch {
		case i <= head:
			return i
		case i >= len(line)-tail:
			return i + len(masked) - len(line)
		}
		return edge
	}
	return masked, move(start, head), move(end, len(masked)-tail)
}
