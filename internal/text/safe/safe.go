// Package safe makes text that a scanned server chose harmless to show.
package safe

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxMarks is how many combining marks may pile up on one character.
const maxMarks = 4

// Line returns s as one line that a terminal and a CI log show as it is.
// Controls, invisible and direction-changing characters and invalid UTF-8 become
// escapes such as \x1b and \u202e, and so does one character of each marker that
// the GitHub Actions runner takes for a command. Line(Line(s)) equals Line(s).
func Line(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	marks, blank := 0, true
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		marks++
		if r < utf8.RuneSelf || !unicode.In(r, unicode.Mn, unicode.Me) {
			marks = 0
		}
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[i])
		case r == ':' && blank && strings.HasPrefix(s[i:], "::"),
			r == '[' && strings.HasSuffix(s[:i], "##"):
			fmt.Fprintf(&b, `\u%04x`, r) // Inside a JSON string this still means the same.
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		case !Hidden(r) && marks <= maxMarks:
			b.WriteString(s[i : i+size])
		case r < utf8.RuneSelf:
			fmt.Fprintf(&b, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			fmt.Fprintf(&b, `\U%08x`, r)
		}
		blank = blank && unicode.IsSpace(r)
		i += size
	}
	return b.String()
}

// Hidden reports whether a character shows nothing, or acts on the text around it.
func Hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	const brailleBlank = 0x2800
	return !unicode.IsGraphic(r) || r == brailleBlank ||
		unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Clip returns s cut to at most that many characters, the last of which is an
// ellipsis if any were dropped.
func Clip(s string, runes int) string {
	if runes <= 0 {
		return ""
	}
	count, cut := 0, 0
	for i := range s {
		count++
		if count == runes {
			cut = i
		} else if count > runes {
			return s[:cut] + "…"
		}
	}
	return s
}

// Markdown returns s as one line of literal text for a paragraph, a list item or
// a table cell. It makes no link, image, markup or mention.
func Markdown(s string) string {
	s = strings.TrimSpace(Line(s))
	var b strings.Builder
	for i, r := range s {
		before := s[:i]
		switch {
		case r == '<':
			b.WriteString("&lt;")
		case r == '>':
			b.WriteString("&gt;")
		case r == '&':
			b.WriteString("&amp;")
		case r == '@', r == '#',
			r == ':' && strings.HasPrefix(s[i:], "://"),
			r == '.' && i >= 3 && strings.EqualFold(s[i-3:i], "www"):
			// GitHub finds mentions and links after it has undone escapes, so
			// only an element between the characters stops it.
			b.WriteString(`\` + string(r) + "<!-- -->")
		case strings.ContainsRune("\\`*_[]|~$", r),
			i == 0 && strings.ContainsRune("-+=", r),
			(r == '.' || r == ')') && isListNumber(before):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// isListNumber reports whether a text could number an item of a Markdown list.
func isListNumber(text string) bool {
	return len(text) > 0 && len(text) < 10 && strings.Trim(text, "0123456789") == ""
}
