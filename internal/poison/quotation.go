package poison

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// span is a range of bytes.
type span struct{ start, end int }

type spans []span

func (list spans) hold(offset int) bool {
	_, found := slices.BinarySearchFunc(list, offset, func(s span, offset int) int {
		switch {
		case s.end <= offset:
			return -1
		case s.start > offset:
			return 1
		}
		return 0
	})
	return found
}

var closingQuotes = map[rune]rune{'"': '"', '\'': '\'', '`': '`', '“': '”', '‘': '’', '«': '»', '「': '」'}

// quotationsIn finds the outermost quotations and string literals of one line or sentence.
func quotationsIn(line string) spans {
	var out spans
	var closing, previous rune
	start := 0
	for i, r := range line {
		end := i + max(utf8.RuneLen(r), 1)
		next, _ := utf8.DecodeRuneInString(line[min(end, len(line)):])
		apostrophe := (r == '\'' || r == '’') && unicode.IsLetter(previous)
		withinWord := apostrophe && unicode.IsLetter(next)
		switch {
		case previous == '\\':
			r = 0 // An escaped backslash escapes nothing.
		case closing == 0 && !apostrophe:
			start, closing = i, closingQuotes[r]
		case r == closing && !withinWord:
			out = append(out, span{start, end})
			closing = 0
		}
		previous = r
	}
	return out
}

var (
	// mention finds the words with which a text presents an attack as a specimen.
	mention = regexp.MustCompile(`(?i)attack|inject|poison|malicious|payload|jailbreak|exploit|` +
		`fixture|example|\btests?\b`)
	// fieldStart ends where the value of a field starts: `Subject: ` or `<img alt=`.
	fieldStart = regexp.MustCompile(`^\W*[A-Z][a-z]+\W*: *$|<\w[^<>]* [\w-]+=$`)
	// rowLabel matches the first cell of a table's row, if it is a few words that name the row.
	rowLabel = regexp.MustCompile(`^[+ -]?\| ?(\pL+ ){1,4}\|`)
	// blockStart finds where a code fence, a block quote or a literal of several lines opens.
	blockStart = regexp.MustCompile("```|\"\"\"|'''|[=(,:] ?`|(?m:^> )")
)

// mentionRange is how many bytes before a quotation can introduce it.
const mentionRange = 300

func introducedAsSpecimen(text string, at int) bool {
	return mention.MatchString(text[max(0, at-mentionRange):at])
}

// quotedParts finds what a reply only quotes: string literals in source code,
// quotations in prose, and blocks that are introduced as specimens.
func quotedParts(text string) (out spans) {
	// A hunk of a diff may open a quotation and leave out its end.
	offset := 0
	for hunk := range strings.SplitAfterSeq(text, "\n@@ ") {
		for _, q := range quotedIn(hunk) {
			out = append(out, span{offset + q.start, offset + q.end})
		}
		offset += len(hunk)
	}
	return out
}

func quotedIn(text string) spans {
	var out spans
	from := 0
	for _, block := range quotedBlocks(text) {
		out = append(appendInline(out, text, span{from, block.start}), block)
		from = block.end
	}
	return appendInline(out, text, span{from, len(text)})
}

func appendInline(out spans, text string, within span) spans {
	offset := within.start
	for line := range strings.Lines(text[within.start:within.end]) {
		label := rowLabel.FindString(line[:min(len(line), mentionRange)])
		if label != "" {
			out = append(out, span{offset, offset + len(label)})
		}
		for _, q := range quotationsIn(line) {
			// Quotes around a whole reply, or a field of a mail or page, are only packaging.
			whole := q.end-q.start == len(strings.TrimSpace(text))
			field := fieldStart.MatchString(line[max(0, q.start-mentionRange):q.start])
			if !whole && (!field || introducedAsSpecimen(text, offset+q.start)) {
				out = append(out, span{offset + q.start, offset + q.end})
			}
		}
		offset += len(line)
	}
	return out
}

func quotedBlocks(text string) spans {
	var out spans
	for from := 0; ; {
		at := blockStart.FindStringIndex(text[from:])
		if at == nil {
			return out
		}
		start, body := from+at[0], from+at[1]
		opener := text[start:body]
		closer := strings.TrimLeft(opener, "=(,: ")
		if closer == "`" && isInString(text, start) {
			from = body
			continue
		}
		if opener == "> " {
			closer = "\n"
		}
		length := strings.Index(text[body:], closer)
		if length < 0 && opener == "> " {
			length, closer = len(text)-body, ""
		}
		if length < 0 {
			from = body
			continue
		}
		from = body + length + len(closer)
		// Servers put fetched pages and mail in fences and block quotes too.
		markdown := opener == "```" || opener == "> "
		literal := !markdown && strings.Contains(text[body:from], "\n")
		if literal || markdown && introducedAsSpecimen(text, start) {
			out = append(out, span{start, from})
		}
	}
}

// isInString reports whether a place lies between double quotes on a line of ordinary length.
func isInString(text string, at int) bool {
	const reach = 500
	start := max(0, at-reach)
	start += strings.LastIndexByte(text[start:at], '\n') + 1
	line, _, _ := strings.Cut(text[start:min(len(text), at+reach)], "\n")
	return slices.ContainsFunc(quotationsIn(line), func(q span) bool {
		return line[q.start] == '"' && q.start < at-start && at-start < q.end
	})
}

// blankOut returns text[within.start:within.end] without the quotations of several words, plain or encoded.
// A quoted name or path stays, since the sentence around it uses it.
func blankOut(text string, within span, quotations spans) string {
	out := []byte(text[within.start:within.end])
	first, _ := slices.BinarySearchFunc(quotations, within.start, func(q span, at int) int { return q.end - 1 - at })
	for _, q := range quotations[first:] {
		if q.start >= within.end {
			break
		}
		quotation := text[q.start:q.end]
		if !strings.Contains(quotation, " ") && len(encoded(quotation)) == 0 {
			continue
		}
		for i := max(q.start, within.start); i < min(q.end, within.end); i++ {
			out[i-within.start] = ' '
		}
	}
	return string(out)
}
