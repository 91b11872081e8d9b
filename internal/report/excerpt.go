package report

import (
	"strings"
	"unicode"

	"github.com/mcpscan/mcpscan/rules"
)

const (
	// excerptReach is how many characters are kept on each side of a span's start.
	excerptReach = 200
	// maskReach is wider, so that a secret is masked before it can be cut in two.
	maskReach = 4096
)

// excerpt is a line of source, in three parts around a location's span.
type excerpt struct {
	before, span, after string
}

// conceal keeps a span out of every excerpt.
func (s *source) conceal(at rules.Location) { s.secrets[at.File] = append(s.secrets[at.File], at) }

// window is the part of a line around a location, since a line can be as long as its file.
type window struct {
	text []rune
	// line is the number of the line, and skipped counts its characters before the window.
	line, skipped int
}

// index returns where a column of the line is in the window. It may lie outside.
func (w window) index(column int) int { return column - 1 - w.skipped }

func (s *source) excerpt(at rules.Location, mask func(string) string) excerpt {
	w := window{line: at.Line, skipped: max(0, at.Column-1-maskReach)}
	line := s.line(at.File, at.Line)
	line = line[byteOffset(line, w.skipped):]
	w.text = []rune(line[:byteOffset(line, 2*maskReach)])
	for _, secret := range s.secrets[at.File] {
		w.hide(secret, mask)
	}

	start := min(w.index(at.Column), len(w.text))
	end := len(w.text)
	if at.EndLine == at.Line {
		end = min(end, w.index(at.EndColumn))
	}
	masked := []rune(mask(string(w.text)))
	start, end = remap(w.text, masked, start, end)
	return excerptAround(masked, start, end)
}

// hide puts stars in place of what the window has of a secret.
func (w window) hide(secret rules.Location, mask func(string) string) {
	if w.line < secret.Line || w.line > secret.EndLine {
		return
	}
	from, to := 0, len(w.text)
	if w.line == secret.EndLine {
		to = max(0, min(to, w.index(secret.EndColumn)))
	}
	if w.line == secret.Line {
		from = max(0, w.index(secret.Column))
		// The start of a key tells its kind, unless the mask would have hidden that too.
		const shown = 4
		value := string(w.text[min(from, to):to])
		if mask(value) == value {
			from += shown
		}
	}
	for i := from; i < to; i++ {
		w.text[i] = '*'
	}
}

// excerptAround cuts a line down to what is near the start of a span.
func excerptAround(line []rune, start, end int) excerpt {
	from := max(0, start-excerptReach)
	to := min(len(line), start+excerptReach)
	end = min(end, to)
	e := excerpt{
		before: strings.TrimLeftFunc(string(line[from:start]), unicode.IsSpace),
		span:   string(line[start:end]),
		after:  string(line[end:to]),
	}
	if from > 0 {
		e.before = "…" + e.before
	}
	if to < len(line) {
		e.after += "…"
	}
	return e
}

// byteOffset returns where the character after the first n of text starts.
func byteOffset(text string, n int) int {
	for i := range text {
		if n <= 0 {
			return i
		}
		n--
	}
	return len(text)
}

// remap moves a span of a line to the same text in its masked form. An end that
// was among the changes moves out to their edge.
func remap(line, masked []rune, start, end int) (newStart, newEnd int) {
	shorter := min(len(line), len(masked))
	var head, tail int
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
	return move(start, head), move(end, len(masked)-tail)
}
