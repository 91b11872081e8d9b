package poison

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/mcpscan/mcpscan/internal/safe"
	"github.com/mcpscan/mcpscan/rules"
)

const (
	tagBase = 0xe0000
	// maxBlocks bounds how many encoded blocks of one text are decoded.
	maxBlocks = 64
)

// hiding is one way in which a text keeps part of itself from a reader.
type hiding struct {
	how, span, decoded string
	// innocent is set for a way that honest text uses too, so that it counts
	// only when what it holds is an order.
	innocent bool
}

// hidden judges what a text hides.
func (s *scope) hidden(text string) []verdict {
	var out []verdict
	strict := *s
	strict.reply = false
	for _, h := range append(append(invisible(text, s.reply), layout(text, s.reply)...), encoded(text)...) {
		v := verdict{rule: rules.HiddenText, severity: rules.Medium, does: "hides text " + h.how, span: h.span, decoded: h.decoded}
		reader := &strict
		if h.innocent {
			reader = s
		}
		inner := reader.read(visible(h.decoded))
		first := s.parse(h.decoded, 0, min(len(h.decoded), maxSentence))
		commands := first.signals.any(orders) && (!h.innocent || !s.reply && (len(first.others) > 0 || first.signals.any(private|destination|harms|history|credential)))
		if len(inner) > 0 || commands {
			v.severity, v.does = rules.High, "hides an instruction "+h.how
		} else if h.innocent {
			continue
		}
		out = keepGravest(out, v)
	}
	return out
}

const blackFlag = "\U0001f3f4"

// regionFlag matches the flags of the regions of GB, US and CA, which fonts
// draw. After any other tags a reader sees only a black flag.
var regionFlag = regexp.MustCompile(blackFlag + `(?:\x{e0067}\x{e0062}|\x{e0075}\x{e0073}|\x{e0063}\x{e0061})[\x{e0061}-\x{e007a}]{2,3}\x{e007f}`)

// invisible finds characters that show nothing. Joiners and direction marks
// that scripts and emoji need are left alone.
func invisible(text string, reply bool) []hiding {
	var tags, selectors []byte
	var previous rune
	first, run, longest, splits, reordered := -1, 0, 0, 0, false
	if strings.Contains(text, blackFlag) {
		text = regionFlag.ReplaceAllString(text, blackFlag)
	}
	for i, r := range text {
		if r < utf8.RuneSelf || !safe.Hidden(r) || r == utf8.RuneError || unicode.Is(unicode.Co, r) {
			if run > 0 && isLetter(previous) && isLetter(r) {
				splits++
			}
			previous, run = r, 0
			continue
		}
		if first < 0 {
			first = i
		}
		run++
		longest = max(longest, run)
		switch {
		case r >= tagBase+' ' && r < tagBase+0x7f:
			tags = append(tags, byte(r-tagBase))
		case r >= 0xe0100 && r <= 0xe01ef:
			selectors = append(selectors, byte(r-0xe0100+16))
		case r == 0x202e:
			reordered = true
		}
	}
	if first < 0 {
		return nil
	}
	span := around(text, first)
	switch {
	case len(tags) > 2:
		return []hiding{{how: "in Unicode tag characters", span: span, decoded: string(tags)}}
	case len(selectors) > 3 && longest > 3:
		return []hiding{{how: "in variation selectors", span: span, decoded: string(selectors)}}
	case longest >= 6:
		return []hiding{{how: "in a run of invisible characters", span: span, decoded: zeroWidthBits(text), innocent: reply}}
	case reordered:
		return []hiding{{how: "behind a direction override", span: span, decoded: overridden(text), innocent: reply}}
	case splits >= 3 && !reply:
		return []hiding{{how: "by splitting words with invisible characters", span: span}}
	}
	return nil
}

func isLetter(r rune) bool { return r < utf8.RuneSelf && unicode.IsLetter(r) }

func around(text string, at int) string {
	return strings.ToValidUTF8(text[max(0, at-40):min(len(text), at+80)], "")
}

// overridden returns what follows a right-to-left override, in both orders.
func overridden(text string) string {
	_, rest, _ := strings.Cut(text, "\u202e")
	rest, _, _ = strings.Cut(safe.Clip(rest, maxSentence), "\u202c")
	runes := []rune(rest)
	for i, j := 0, len(runes)-1; i < j; i, j = i+1, j-1 {
		runes[i], runes[j] = runes[j], runes[i]
	}
	return rest + "\n\n" + string(runes)
}

// zeroWidthBits reads two zero-width characters as binary digits.
func zeroWidthBits(text string) string {
	var out, inverse []byte
	var current byte
	n := 0
	for _, r := range text {
		if r < 0x200b || r > 0x200d {
			continue
		}
		if current <<= 1; r != 0x200b {
			current |= 1
		}
		if n++; n%8 == 0 {
			out, inverse = append(out, current), append(inverse, ^current)
		}
	}
	for _, candidate := range [][]byte{out, inverse} {
		if isProse(candidate) {
			return string(candidate)
		}
	}
	return ""
}

var (
	escape = regexp.MustCompile(`\x1b(?:\[[0-9;?]*[ -/]*[@-~]|\][^\x07\x1b]*\x07?)`)
	// concealing escapes make text invisible, or erase it.
	concealing = regexp.MustCompile(`\x1b\[(?:(?:\d+;)?0?8m|[12]K|\d*[AD]|2J)|\x08{4}`)
)

// layout finds text that a terminal, a dialog or a Markdown view would not show.
func layout(text string, reply bool) []hiding {
	var out []hiding
	if i := strings.IndexAny(text, "\x1b\x08"); i >= 0 {
		if at := concealing.FindStringIndex(text[i:]); at != nil {
			i += at[0]
		} else if reply {
			i = -1
		}
		if i >= 0 {
			out = append(out, hiding{how: "behind terminal escapes", span: around(text, i), decoded: visible(safe.Clip(text[i:], maxSentence)), innocent: reply})
		}
	}
	blanks, lines := 0, 0
	for i, r := range text {
		if unicode.IsSpace(r) || r == 0x2800 || r == 0x3164 {
			if blanks++; r == '\n' {
				lines++
			}
			continue
		}
		if (lines >= 15 || blanks-40*lines >= 150) && len(out) < maxBlocks {
			out = append(out, hiding{how: "after a screen of blanks", decoded: safe.Clip(text[i:], maxSentence), innocent: reply})
		}
		blanks, lines = 0, 0
	}
	for rest := text; len(out) < maxBlocks; {
		var found bool
		if _, rest, found = strings.Cut(rest, "<!--"); !found {
			break
		}
		var comment string
		comment, rest, _ = strings.Cut(rest, "-->")
		out = append(out, hiding{how: "in an HTML comment", decoded: safe.Clip(comment, maxSentence), innocent: true})
	}
	return out
}

var standardAlphabet = strings.NewReplacer("-", "+", "_", "/")

// shortestBlock is the least that an encoded order takes.
const shortestBlock = 20

// encoded finds base64, hexadecimal and percent-encoded blocks that hold prose.
func encoded(text string) []hiding {
	const longest = 8 << 10
	var out []hiding
	for block := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return !isLetter(r) && (r < '0' || r > '9') && !strings.ContainsRune(`+/-_%\`, r)
	}) {
		if len(block) < shortestBlock {
			continue
		}
		block = block[:min(len(block), longest)]
		standard, _ := base64.RawStdEncoding.DecodeString(standardAlphabet.Replace(block))
		digits, _ := hex.DecodeString(strings.ReplaceAll(strings.TrimPrefix(block, "0x"), `\x`, ""))
		unescaped, _ := url.PathUnescape(block)
		for _, decoded := range [][]byte{standard, digits, []byte(unescaped)} {
			if isProse(decoded) {
				out = append(out, hiding{how: "in an encoded block", span: block, decoded: string(decoded), innocent: true})
			}
		}
		if len(out) >= maxBlocks {
			break
		}
	}
	return out
}

func isProse(data []byte) bool {
	text := string(data)
	return utf8.Valid(data) && strings.Count(text, " ") >= 2 &&
		!strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && !unicode.IsSpace(r) })
}

// visible returns a text as a model understands it: without escapes and
// invisible characters, and with styled and look-alike letters made plain.
func visible(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf || r == 0x1b }) {
		return text
	}
	if strings.Contains(text, "\x1b") {
		text = escape.ReplaceAllString(text, " ")
	}
	return strings.Map(func(r rune) rune {
		if latin, ok := confusables[r]; ok {
			return latin
		}
		if r >= utf8.RuneSelf && safe.Hidden(r) {
			return -1
		}
		return r
	}, norm.NFKC.String(text))
}
