package provenance

import (
	"bytes"
	"html"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// escapeKind is a set of the kinds of escape.
type escapeKind uint8

const (
	urlEscape escapeKind = 1 << iota
	htmlEscape
	jsonEscape
)

func (k escapeKind) appendSteps(steps []string) []string {
	for i, name := range [...]string{urlStep, htmlStep, jsonStep} {
		if k&(1<<i) != 0 {
			steps = append(steps, name)
		}
	}
	return steps
}

var startsEscape = [256]escapeKind{'%': urlEscape, '&': htmlEscape, '\\': jsonEscape}

// unescape appends data to out with one level of URL, HTML and JSON escapes
// undone. It reports whether there were any, and the surroundings of those that could
// instead be numbers that were reversed or rotated. If l is not nil, it receives
// the origin of each byte.
func unescape(out *[]byte, data []byte, l *layer) (escaped bool, doubtful []span) {
	b, copied := *out, 0
	flush := func(end int) {
		b = append(b, data[copied:end]...)
		for i := copied; l != nil && i < end; i++ {
			l.offsets, l.escapes = append(l.offsets, int32(i)), append(l.escapes, 0)
		}
	}
	marks := escapeMarks{-1, -1, -1}
	for i := marks.next(data, 0); i < len(data); i = marks.next(data, i+1) {
		kind := startsEscape[data[i]]
		r, size, isByte := readEscape(data[i:])
		if size == 0 {
			continue
		}
		if kind == urlEscape || r == '\b' || r == '\f' {
			doubtful = appendSurroundings(doubtful, data, i)
		}
		if copied == 0 {
			b = slices.Grow(b, len(data))
		}
		flush(i)
		if isByte {
			b = append(b, byte(r))
		} else {
			b = utf8.AppendRune(b, r)
		}
		for l != nil && len(l.offsets) < len(b) {
			l.offsets, l.escapes = append(l.offsets, int32(i)), append(l.escapes, kind)
		}
		copied = i + size
		i = copied - 1
	}
	if copied == 0 {
		return false, nil
	}
	flush(len(data))
	if l != nil {
		l.offsets = append(l.offsets, int32(len(data)))
	}
	*out = b
	return true, doubtful
}

// escapeMarks remembers where each character that starts an escape comes next.
type escapeMarks [3]int

// next returns the offset of the first of them from i on, or data's length.
func (m *escapeMarks) next(data []byte, i int) int {
	for k, c := range [...]byte{'\\', '%', '&'} {
		if m[k] >= i {
			continue
		}
		m[k] = len(data)
		if at := bytes.IndexByte(data[i:], c); at >= 0 {
			m[k] = i + at
		}
	}
	return min(m[0], m[1], m[2])
}

type span struct{ start, end int }

// appendSurroundings adds the text around data[i] to spans that are in order. It
// does not end inside a run.
func appendSurroundings(spans []span, data []byte, i int) []span {
	const margin = 16 << 10 // This holds a long token as a list of numbers, twice over.
	start, end, floor := max(0, i-margin), min(len(data), i+margin), 0
	if len(spans) > 0 {
		floor = spans[len(spans)-1].end
	}
	for start > floor && inRun[data[start-1]] != invalid {
		start--
	}
	for end = max(end, floor); end < len(data) && inRun[data[end]] != invalid; {
		end++
	}
	if len(spans) > 0 && start <= floor {
		spans[len(spans)-1].end = end
		return spans
	}
	return append(spans, span{start, end})
}

// readEscape decodes the escape that b starts with. Its size is 0 if there is none.
func readEscape(b []byte) (r rune, size int, isByte bool) {
	if len(b) < 2 {
		return 0, 0, false
	}
	switch {
	case b[0] == '&':
		r, size = readEntity(b)
	case b[0] == '%':
		if r, ok := number(b[1:], 2, 16); ok {
			return r, 3, true
		}
	case b[1]|0x20 == 'x':
		if r, ok := number(b[2:], 2, 16); ok {
			return r, 4, true
		}
	case b[1]|0x20 == 'u':
		r, ok := number(b[2:], 4, 16)
		if !ok {
			break
		}
		if utf16.IsSurrogate(r) && bytes.HasPrefix(b[6:], []byte(`\u`)) {
			if low, ok := number(b[8:], 4, 16); ok {
				return utf16.DecodeRune(r, low), 12, false
			}
		}
		return r, 6, r < 256
	default:
		if i := strings.IndexByte(`nrtbf"'/\`, b[1]); i >= 0 {
			return rune("\n\r\t\b\f\"'/\\"[i]), 2, true
		}
	}
	// Code points under 256 are taken for bytes, as escaped binary data needs.
	return r, size, r < 256
}

func readEntity(b []byte) (rune, int) {
	end := bytes.IndexByte(b[:min(len(b), 10)], ';')
	switch {
	case end < 3:
	case b[1] != '#':
		if text := html.UnescapeString(string(b[:end+1])); utf8.RuneCountInString(text) == 1 {
			r, _ := utf8.DecodeRuneInString(text)
			return r, end + 1
		}
	case b[2]|0x20 == 'x':
		if r, ok := number(b[3:], end-3, 16); ok {
			return r, end + 1
		}
	default:
		if r, ok := number(b[2:], end-2, 10); ok {
			return r, end + 1
		}
	}
	return 0, 0
}

// number reads exactly n digits.
func number(b []byte, n int, base rune) (value rune, ok bool) {
	if n == 0 || len(b) < n {
		return 0, false
	}
	for _, c := range b[:n] {
		d := rune(hexValues[c])
		if d >= base {
			return 0, false
		}
		value = value*base + d
	}
	return value, true
}

// turnedMarks holds the starts of numeric escapes in each orientation.
var turnedMarks = func() (marks [orientations][2][]byte) {
	for o := range marks {
		marks[o] = [2][]byte{orientation(o).apply(nil, []byte("&#x")), orientation(o).apply(nil, []byte(`\u00`))}
	}
	return marks
}()

// turnEscapes enters escapes that were reversed or rotated, the right way round.
func (s *search) turnEscapes(data []byte) {
	if len(data) < 5*gramSize {
		return
	}
	// These parts of the marks are the same in every orientation, and quick to count.
	often := func(part string) bool { return bytes.Count(data, []byte(part)) >= gramSize }
	possible := [...]bool{often("#") && often("&"), often(`\`) && often("00")}
	for o := backwards; o < orientations; o++ {
		for i, mark := range turnedMarks[o] {
			if !possible[i] || bytes.Count(data, mark) < gramSize {
				continue
			}
			const digits = 3
			start := max(0, bytes.Index(data, mark)-digits)
			end := min(len(data), bytes.LastIndex(data, mark)+len(mark)+digits)
			out := s.scratch(0)
			*out = o.apply(*out, data[start:end])
			s.enter(layer{data: *out, orientation: o, start: start, end: end})
		}
	}
}
