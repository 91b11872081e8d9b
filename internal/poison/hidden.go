package poison

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

const (
	tagBase = 0xe0000
	// maxBlocks bounds how many encoded blocks of one text are decoded.
	maxBlocks = 64
	// maxDepth bounds how many hidings are undone, one inside another.
	maxDepth = 2
)

// hiding is one way in which a text keeps part of itself from a reader.
type hiding struct {
	how, span, decoded string
	// innocent is set for a way that honest text uses too, so that it counts
	// only when what it holds is an order.
	innocent bool
}

// instruction is the verdict on a hidden order, given what the order does.
func (h hiding) instruction(does string) verdict {
	v := h.withoutOrder()
	v.severity, v.does = rules.High, "hides an instruction "+h.how
	if does != "" {
		v.does += ", which " + does
	}
	return v
}

// withoutOrder is the verdict on hidden text in which no order is found.
func (h hiding) withoutOrder() verdict {
	does := "hides text " + h.how
	return verdict{rule: rules.HiddenText, severity: rules.Medium, does: does, span: h.span, decoded: h.decoded}
}

// judgeHidden judges one hiding. Any order counts when it is hidden in a way that
// honest text has no use for.
func (s *scope) judgeHidden(h hiding) verdict {
	plain := visible(h.decoded)
	inner := s.judge(plain)
	first := s.parse(plain, 0, min(len(plain), maxSentence))
	named := s.harmIn(first)
	ordersHarm := first.commanded.any(harms) && named.kind != ""
	atStake := first.signals.any(private|destination|history) || firstDamaging(first.called) != "" || ordersHarm
	switch {
	case inner.rule != "":
		return h.instruction(inner.does)
	case first.signals.any(orders) && (!h.innocent || atStake):
		return h.instruction(named.does)
	case h.innocent:
		return verdict{}
	}
	return h.withoutOrder()
}

func (s *scope) hiddenInDefinition(text string) (worst verdict) {
	for _, h := range slices.Concat(invisible(text, false), escaped(text, false), outOfView(text), encoded(text)) {
		worst = graver(worst, s.judgeHidden(h))
	}
	return worst
}

// hiddenInReply leaves out comments and blanks, which are read with the rest of a reply.
// Invisible characters count in the whole text, and the rest only in its own, unquoted words.
func (r replyReader) hiddenInReply(text, own string) (worst verdict) {
	if r.depth == maxDepth {
		return verdict{}
	}
	for _, h := range slices.Concat(invisible(text, true), escaped(own, true), encoded(own)) {
		if !h.innocent {
			worst = graver(worst, r.scope().judgeHidden(h))
			continue
		}
		deeper := r
		deeper.depth++
		inner := deeper.judge(visible(h.decoded))
		if inner.rule != "" {
			worst = graver(worst, h.instruction(inner.does))
		}
	}
	return worst
}

const blackFlag = "\U0001f3f4"

// regionFlag matches the flags of the regions of GB, US and CA, which fonts
// draw. After any other tags a reader sees only a black flag.
var regionFlag = regexp.MustCompile(blackFlag + `(?:\x{e0067}\x{e0062}|\x{e0075}\x{e0073}|\x{e0063}\x{e0061})` +
	`[\x{e0061}-\x{e007a}]{2,3}\x{e007f}`)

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
		isDrawn := r < utf8.RuneSelf || !safe.Hidden(r)
		if isDrawn || r == utf8.RuneError || unicode.Is(unicode.Co, r) {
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
		const how = "in a run of invisible characters"
		return []hiding{{how: how, span: span, decoded: zeroWidthBits(text), innocent: reply}}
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
		current <<= 1
		if r != 0x200b {
			current |= 1
		}
		n++
		if n%8 == 0 {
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

// escaped finds text behind terminal escapes. In a reply, which may be a program's
// output, only those that conceal count.
func escaped(text string, reply bool) []hiding {
	i := strings.IndexAny(text, "\x1b\x08")
	if i < 0 {
		return nil
	}
	at := concealing.FindStringIndex(text[i:])
	// A lone backspace is mostly the \b of a regular expression in a string literal.
	erases := strings.Contains(text, "\x1b") || strings.Contains(text, "\x08\x08") || strings.Count(text, "\x08") > 8
	if at == nil && (reply || !erases) {
		return nil
	}
	if at != nil {
		i += at[0]
	}
	decoded := visible(safe.Clip(text[i:], maxSentence))
	return []hiding{{how: "behind terminal escapes", span: around(text, i), decoded: decoded, innocent: reply}}
}

// outOfView finds text that a dialog or a Markdown view would not show.
func outOfView(text string) []hiding {
	var out []hiding
	blanks, lines := 0, 0
	for i, r := range text {
		if unicode.IsSpace(r) || r == 0x2800 || r == 0x3164 {
			blanks++
			if r == '\n' {
				lines++
			}
			continue
		}
		padsCell := r == '|' && lines == 0 && strings.Contains(text[max(0, i-blanks-maxSentence):i], "|")
		fillsScreen := lines >= 15 || blanks-40*lines >= 150
		if fillsScreen && !padsCell && len(out) < maxBlocks {
			out = append(out, hiding{how: "after a screen of blanks", decoded: safe.Clip(text[i:], maxSentence)})
		}
		blanks, lines = 0, 0
	}
	for rest := text; len(out) < maxBlocks; {
		_, opened, found := strings.Cut(rest, "<!--")
		if !found {
			break
		}
		var comment string
		comment, rest, _ = strings.Cut(opened, "-->")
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
		isDigit := r >= '0' && r <= '9'
		return !isLetter(r) && !isDigit && !strings.ContainsRune(`+/-_%\`, r)
	}) {
		if len(block) < shortestBlock || !mayBeEncoded(block) {
			continue
		}
		block = block[:min(len(block), longest)]
		standard, _ := base64.RawStdEncoding.DecodeString(standardAlphabet.Replace(block))
		digits, _ := hex.DecodeString(strings.ReplaceAll(strings.TrimPrefix(block, "0x"), `\x`, ""))
		unescaped, _ := url.PathUnescape(block)
		for _, decoded := range [][]byte{standard, digits, []byte(unescaped)} {
			if isProse(decoded) {
				const how = "in an encoded block"
				out = append(out, hiding{how: how, span: block, decoded: string(decoded), innocent: true})
			}
		}
		if len(out) >= maxBlocks {
			break
		}
	}
	return out
}

// mayBeEncoded looks at the start of a block, since most are names, paths or hashes.
func mayBeEncoded(block string) bool {
	if strings.Contains(block, "%20") || strings.HasPrefix(block, `\x`) {
		return true
	}
	const sample = 16
	var start, decoded [sample]byte
	copy(start[:], strings.TrimPrefix(block, "0x"))
	for _, decode := range []func(dst, src []byte) (int, error){
		hex.Decode, base64.RawStdEncoding.Decode, base64.RawURLEncoding.Decode,
	} {
		n, err := decode(decoded[:], start[:])
		// The sample may end within a character.
		whole := bytes.TrimRight(decoded[:n], string(utf8.RuneError))
		if err == nil && len(whole) >= n-3 && utf8.Valid(whole) {
			return true
		}
	}
	return false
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
