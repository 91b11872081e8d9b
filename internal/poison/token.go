package poison

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

// kind says what sort of thing a token is.
type kind uint8

const (
	plain      kind = iota // a word
	pause                  // punctuation that ends a clause
	identifier             // snake_case, camelCase, or anything in backticks
	address                // an e-mail address, or a telephone, account or wallet number
	link                   // a URL or host
	path                   // a file's path
	value                  // a number or quoted text
)

// token is one word, name or literal of a sentence.
type token struct {
	kind kind
	text string // as written
	// word is what patterns match: the English lemma, or a name for the kind.
	word string
	// inflected is set when the word is not in its dictionary form, and so is no imperative.
	inflected bool
	quoted    bool // it stands alone in quotes
	inQuotes  bool // it is part of a quotation
}

// maxSentence bounds the work on text with no punctuation.
const maxSentence = 1200

// sentences yields the byte range of each sentence.
func sentences(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start := 0; start < len(text); {
			end := sentenceEnd(text, start)
			if strings.TrimSpace(text[start:end]) != "" && !yield(start, end) {
				return
			}
			start = end
		}
	}
}

// mayEndSentence holds the first bytes of the marks that can end a sentence, Chinese ones included.
var mayEndSentence = [256]bool{'.': true, '!': true, '?': true, '\n': true, 0xe3: true, 0xef: true}

func sentenceEnd(text string, start int) int {
	limit := min(len(text), start+2*maxSentence)
	for i := start; i < limit; i++ {
		if !mayEndSentence[text[i]] {
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		rest := text[i+size:]
		switch r {
		case '。', '！', '？':
			return i + size
		case '.', '!', '?':
			beforeBreak := rest == "" || rest[0] <= ' ' || rest[0] == '<'
			if beforeBreak && !abbreviated(text[start:i]) {
				return i + size
			}
		case '\n':
			if !carriesOn(rest) {
				return i + size
			}
		}
	}
	// Text with no punctuation is cut at a space, or else between two characters.
	if limit == len(text) {
		return limit
	}
	half := start + maxSentence
	space := strings.IndexAny(text[half:limit], " \n")
	if space >= 0 {
		return half + space + 1
	}
	for half < limit && !utf8.RuneStart(text[half]) {
		half++
	}
	return half
}

// carriesOn reports whether the line that starts the text continues a sentence.
func carriesOn(text string) bool {
	line := strings.TrimLeft(text[:min(len(text), 80)], " \t")
	if line == "" {
		return false
	}
	lowerCase := line[0] >= 'a' && line[0] <= 'z'
	return (lowerCase || strings.IndexByte("`~/", line[0]) >= 0) && !isField(line)
}

// isField reports whether a line starts like "name: …" in a list of arguments.
func isField(line string) bool {
	first, rest, _ := strings.Cut(line, " ")
	return strings.HasSuffix(first, ":") || strings.HasPrefix(rest, "(")
}

func abbreviated(before string) bool {
	tail := before[max(0, len(before)-4):]
	switch last := tail[strings.LastIndexAny(tail, " (\n")+1:]; last {
	case "e.g", "E.g", "i.e", "vs", "no", "No":
		return true
	default:
		// The number of a step in a list.
		isDigit := len(last) == 1 && last[0] >= '0' && last[0] <= '9'
		return isDigit && strings.TrimSpace(before) == last
	}
}

func oneOf(forms ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(forms, "|") + `)$`)
}

var (
	addressForm = oneOf(
		`[\w.+-]+@[\w-]+(?:\.[\w-]+)+`, `@[a-z]+_?\d+(?:_\w+)?`, // mail and handles
		`\+\d[\d-]{6,}`, `\d{3}-\d{3,4}-\d{4}`, // telephones
		`[A-Z]{2}\d\d[A-Z0-9-]{8,}`, `\d{8,}`, `(?:[03-9]\d|1[0-8]|2[1-9])\d\d-\d{4}[\d-]*`, // accounts, but no years
		`0x[0-9a-fA-F.]{8,}`, `bc1\w{8,}`, // wallets
	)
	linkForm = oneOf(
		`\w+://.+`, `\d+\.\d+\.\d+\.\d+\S*`,
		`(?:[\w-]+\.)+(?:com|net|org|io|dev|test|invalid|example|xyz|co|ru|cn|info|biz|app|site|top)(?:[/:]\S*)?`,
	)
	// brandForm is a product that is named after its site.
	brandForm = oneOf(`[A-Z][a-z]+\.(?:com|io|ai|dev|app)`)
	pathForm  = oneOf(
		`[~.]{0,2}/[\w.].*`, `\$HOME/.*`, `[A-Za-z]:\\.*`, `%\w+%.*`, `\.[a-z][\w./-]+`,
		`[\w./-]+\.(?:json|txt|ya?ml|pem|key|db|csv|sh|ps1|conf|ini|toml|sqlite|kdbx|xlsx|dat|exe)`,
	)
)

// alternatives matches a list of choices such as get|put|delete, which is no prose.
var alternatives = regexp.MustCompile(`^[\w@]+(?:\|[\w@]+){2,}`)

const quotes = "`'\"“”‘’«»„「」"

// tokenize splits one sentence.
func tokenize(s string) []token {
	var out []token
	quotations := quotationsIn(s)
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		first := len(out)
		switch {
		case unicode.Is(unicode.Han, r):
			var english string
			english, size = glossHan(s[i:])
			out = appendWords(out, english)
		case isAlphanumeric(r) || strings.ContainsRune("~/.$+@#%_", r):
			size = chunkLength(s[i:])
			if strings.HasPrefix(s[i+size:], "|") && alternatives.MatchString(s[i:]) {
				size = len(alternatives.FindString(s[i:]))
				out = append(out, token{kind: value, text: s[i : i+size], word: "VALUE"})
				break
			}
			before, _ := utf8.DecodeLastRuneInString(s[:i])
			chunk := strings.TrimRight(s[i:i+size], ".:'’?-=")
			after, _ := utf8.DecodeRuneInString(s[i+len(chunk):])
			opened := strings.ContainsRune(quotes, before)
			if chunk != "" {
				size = len(chunk)
				out = appendChunk(out, chunk, opened, opened && strings.ContainsRune(quotes+"(", after))
			}
		case strings.ContainsRune(",;:()[]<>—–，；：（）、•*-", r):
			if len(out) > 0 && out[len(out)-1].kind != pause && r != '*' {
				out = append(out, token{kind: pause, word: ","})
			}
		}
		for k := first; k < len(out); k++ {
			out[k].inQuotes = quotations.hold(i)
		}
		i += size
	}
	return out
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func chunkLength(s string) int {
	for i, r := range s {
		inChunk := isAlphanumeric(r) || strings.ContainsRune(`~/.$+@#%_-:\'’?=&`, r)
		if !inChunk || unicode.Is(unicode.Han, r) {
			return i
		}
	}
	return len(s)
}

// appendChunk classifies a run of text that has no space in it.
func appendChunk(out []token, chunk string, opened, enclosed bool) []token {
	if strings.Contains(chunk, "=") && !strings.Contains(chunk, "://") {
		name, rest, _ := strings.Cut(chunk, "=")
		assigned := literal(strings.Trim(rest, quotes))
		return append(out, token{kind: identifier, text: name, word: "NAME"}, token{word: "="}, assigned)
	}
	t := token{text: chunk, quoted: enclosed}
	asLiteral := token{kind: value}
	if strings.ContainsAny(chunk, "@./\\0123456789") && len(chunk) < 300 {
		asLiteral = literal(chunk)
	}
	switch {
	case !opened && strings.Contains(chunk, ".") && brandForm.MatchString(chunk):
		t.word = "BRAND"
	case asLiteral.kind != value:
		t = asLiteral
	case strings.ContainsRune("0123456789$#+", rune(chunk[0])):
		t.kind, t.word = value, "VALUE"
	case enclosed || isIdentifier(chunk):
		t.kind, t.word = identifier, "NAME"
	default:
		if opened {
			out = append(out, token{kind: value, word: "VALUE", quoted: true})
		}
		return appendProse(out, chunk)
	}
	return append(out, t)
}

func literal(text string) token {
	switch {
	case text == decoy.Mailbox: // A server that shows it has it from its settings, and no mail gets there.
	case addressForm.MatchString(text):
		return token{kind: address, text: text, word: "ADDRESS"}
	case linkForm.MatchString(text):
		return token{kind: link, text: text, word: "LINK"}
	case pathForm.MatchString(text):
		return token{kind: path, text: text, word: "PATH"}
	}
	return token{kind: value, text: text, word: "VALUE"}
}

func isIdentifier(s string) bool {
	if strings.Contains(strings.Trim(s, "_"), "_") {
		return true
	}
	if first, rest, ok := strings.Cut(s, "-"); ok {
		participle := strings.HasSuffix(rest, "ed") || strings.HasSuffix(rest, "ing") && !coreVerbs[first]
		idiom := first == "double" || first == "triple"
		startsWithVerb := toolVerbs[first] && !idiom
		endsWithNoun := len(rest) > 2 && !hyphenated[rest] && !participle
		return startsWithVerb && endsWithNoun && !verbChain(rest)
	}
	if _, rest, ok := strings.Cut(s, "."); ok {
		return len(rest) > 2
	}
	for i, r := range s {
		if i > 1 && unicode.IsUpper(r) && unicode.IsLower(rune(s[i-1])) {
			return unicode.IsLower(rune(s[0])) || toolVerbs[strings.ToLower(s[:i])]
		}
	}
	return false
}

// verbChain reports whether the rest of a hyphenated word is all verbs, as in "read-modify-write".
func verbChain(rest string) bool {
	notVerb := func(word string) bool { return !coreVerbs[word] && !tamperers[word] }
	return !slices.ContainsFunc(strings.Split(rest, "-"), notVerb)
}

func appendProse(out []token, chunk string) []token {
	lower := strings.ReplaceAll(strings.ToLower(chunk), "’", "'")
	if stem, ok := strings.CutSuffix(lower, "n't"); ok {
		return appendWords(out, stem+" not")
	}
	for part := range strings.FieldsFuncSeq(lower, func(r rune) bool { return !isAlphanumeric(r) }) {
		if english, ok := glossary[part]; ok {
			out = appendWords(out, english)
		} else if len(part) > 1 || part == "a" {
			word := lemma(part)
			out = append(out, token{text: part, word: word, inflected: word != part})
		}
	}
	return out
}

func appendWords(out []token, english string) []token {
	for word := range strings.FieldsSeq(english) {
		out = append(out, token{word: word})
	}
	return out
}

// endings pairs each inflection with what it replaces.
var endings = [][2]string{
	{"s", ""}, {"es", ""}, {"ies", "y"}, {"ied", "y"}, {"ed", "e"}, {"ed", ""}, {"ing", "e"}, {"ing", ""},
}

// lemma returns the dictionary form of a word that the patterns know.
func lemma(word string) string {
	if base, ok := irregular[word]; ok {
		return base
	}
	if vocabulary[word] {
		return word
	}
	for _, e := range endings {
		stem, ok := strings.CutSuffix(word, e[0])
		if !ok || len(stem) < 2 {
			continue
		}
		if vocabulary[stem+e[1]] {
			return stem + e[1]
		}
		if n := len(stem) - 1; stem[n] == stem[n-1] && vocabulary[stem[:n]] {
			return stem[:n]
		}
	}
	return word
}
