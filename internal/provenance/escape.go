package provenance

import (
	"bytes"
	"html"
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
// undone. It reports whether there were any, and whether some could instead be
// numbers that were reversed or rotated. If l is not nil, it receives the origin
// of each byte.
func unescape(out *[]byte, data []byte, l *layer) (escaped, numeric bool) {
	if bytes.IndexByte(data, '\\') < 0 && bytes.IndexByte(data, '%') < 0 && bytes.IndexByte(data, '&') < 0 {
		return false, false
	}
	b, copied, doubtful := *out, 0, 0
	flush := func(end int) {
		b = append(b, data[copied:end]...)
		for i := copied; l != nil && i < end; i++ {
			l.offsets, l.escapes = append(l.offsets, int32(i)), append(l.escapes, 0)
		}
	}
	for i := 0; i < len(data); i++ {
		kind := startsEscape[data[i]]
		if kind == 0 {
			continue
		}
		r, size, isByte := readEscape(data[i:])
		if size == 0 {
			continue
		}
		if kind == urlEscape || r == '\b' || r == '\f' {
			doubtful++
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
		return false, false
	}
	flush(len(data))
	if l != nil {
		l.offsets = append(l.offsets, int32(len(data)))
	}
	*out = b
	return true, doubtful > 0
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
	if len(data) < 5*gramSize || bytes.IndexByte(data, '#') < 0 && bytes.IndexByte(data, '\\') < 0 {
		return
	}
	for o := backwards; o < orientations; o++ {
		for _, mark := range turnedMarks[o] {
			if bytes.Count(data, mark) < gramSize {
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
