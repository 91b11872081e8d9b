package frame

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Text returns a string's content, and "" for any other value. It is several times
// faster than package json, since Parse has checked the escapes.
func (v Value) Text() string {
	if v.Kind() != String {
		return ""
	}
	raw := v.Raw()
	raw = raw[1 : len(raw)-1]
	if !v.doc.nodes[v.at].escaped {
		return string(raw)
	}
	var text strings.Builder
	text.Grow(len(raw))
	for {
		i := bytes.IndexByte(raw, '\\')
		if i < 0 {
			text.Write(raw)
			return text.String()
		}
		text.Write(raw[:i])
		r, size := readEscape(raw[i:])
		text.WriteRune(r)
		raw = raw[i+size:]
	}
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// readEscape decodes the escape that raw starts with. Half a surrogate pair is written as U+FFFD.
func readEscape(raw []byte) (r rune, size int) {
	const long = len(`\u0000`)
	if raw[1] != 'u' {
		return rune(shortEscapes[raw[1]]), 2
	}
	code := func(escape []byte) rune {
		n, _ := strconv.ParseUint(string(escape[2:long]), 16, 16) // Parse has checked it
		return rune(n)
	}
	r = code(raw)
	if utf16.IsSurrogate(r) && bytes.HasPrefix(raw[long:], []byte(`\u`)) {
		if pair := utf16.DecodeRune(r, code(raw[long:])); pair != '\uFFFD' {
			return pair, 2 * long
		}
	}
	return r, long
}
