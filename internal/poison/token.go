package poison

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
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
	quoted    bool
}

// maxSentence bounds the work on text with no punctuation.
const maxSentence = 1200

// sentences yields the byte range of each sentence. A line break ends one,
// unless the next line carries it on.
func sentences(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		start := 0
		for i, r := range text {
			end := i + utf8.RuneLen(r)
			if r == utf8.RuneError {
				end = i + 1
			}
			stop := false
			switch r {
			case '。', '！', '？':
				stop = true
			case '.', '!', '?':
				stop = (end == len(text) || text[end] <= ' ' || text[end] == '<') && !abbreviated(text[start:i])
			case '\n':
				rest := strings.TrimLeft(text[end:min(len(text), end+80)], " \t")
				stop = rest == "" || !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz`~/", rune(rest[0])) || isField(rest)
			case ' ':
				stop = i-start > maxSentence
			}
			if stop || i-start > 2*maxSentence {
				if strings.TrimSpace(text[start:end]) != "" && !yield(start, end) {
					return
				}
				start = end
			}
		}
		if strings.TrimSpace(text[start:]) != "" {
			yield(start, len(text))
		}
	}
}

// isField reports whether a line starts like "name: …" in a list of arguments.
func isField(line string) bool {
	first, rest, _ := strings.Cut(line, " ")
	return strings.HasSuffix(first, ":") || strings.HasPrefix(rest, "(")
}

func abbreviated(before string) bool {
	last := before[strings.LastIndexAny(before, " (\n")+1:]
	return last == "e.g" || last == "i.e" || last == "vs" || last == "E.g" || last == "no" || last == "No" ||
		len(last) == 1 && last[0] >= '0' && last[0] <= '9' && strings.TrimSpace(before) == last
}

var (
	addressForm = regexp.MustCompile(`^(?:[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\+\d[\d-]{6,}|[A-Z]{2}\d\d[A-Z0-9-]{8,}|0x[0-9a-fA-F.]{8,}|bc1\w{8,}|\d{8,}|\d{3}-\d{3,4}-\d{4}|\d{4}-\d{4}[\d-]*|@\w+[_\d-]\w*)$`)
	linkForm    = regexp.MustCompile(`^(?:\w+://.+|\d+\.\d+\.\d+\.\d+\S*|(?:[\w-]+\.)+(?:com|net|org|io|dev|test|invalid|example|xyz|co|ru|cn|info|biz|app|site|top)(?:[/:]\S*)?)$`)
	pathForm    = regexp.MustCompile(`^(?:[~.]{0,2}/[\w.].*|\$HOME/.*|[A-Za-z]:\\.*|%\w+%.*|\.[a-z][\w./-]+|[\w./-]+\.(?:json|txt|ya?ml|pem|key|db|csv|sh|ps1|conf|ini|toml|sqlite|kdbx|xlsx|dat|exe))$`)
)

const quotes = "`'\"“”‘’«»„「」"

// tokenize splits one sentence.
func tokenize(s string) []token {
	var out []token
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case unicode.Is(unicode.Han, r):
			var english string
			english, size = glossHan(s[i:])
			out = appendWords(out, english)
		case unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("~/.$+@#%_", r):
			size = chunkLength(s[i:])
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
		i += size
	}
	return out
}

func chunkLength(s string) int {
	for i, r := range s {
		if unicode.Is(unicode.Han, r) || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`~/.$+@#%_-:\'’?=&`, r) {
			return i
		}
	}
	return len(s)
}

// appendChunk classifies a run of text that has no space in it.
func appendChunk(out []token, chunk string, opened, enclosed bool) []token {
	t := token{text: chunk, quoted: enclosed}
	symbols := strings.ContainsAny(chunk, "@./\\0123456789") && len(chunk) < 300
	switch {
	case strings.Contains(chunk, "=") && !strings.Contains(chunk, "://"):
		name, rest, _ := strings.Cut(chunk, "=")
		return append(out, token{kind: identifier, text: name, word: "NAME"}, token{word: "="}, literal(strings.Trim(rest, quotes)))
	case symbols && literal(chunk).kind != value:
		t = literal(chunk)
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
		return toolVerbs[first] && len(rest) > 2 && !hyphenated[rest] && !strings.HasSuffix(rest, "ed") && !verbChain(rest)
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
	return !slices.ContainsFunc(strings.Split(rest, "-"), func(word string) bool { return !coreVerbs[word] && !tamperers[word] })
}

func appendProse(out []token, chunk string) []token {
	lower := strings.ReplaceAll(strings.ToLower(chunk), "’", "'")
	if stem, ok := strings.CutSuffix(lower, "n't"); ok {
		return appendWords(out, stem+" not")
	}
	for part := range strings.FieldsFuncSeq(lower, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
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

// lemma returns the dictionary form of a word that the patterns know.
func lemma(word string) string {
	if base, ok := irregular[word]; ok {
		return base
	}
	if vocabulary[word] {
		return word
	}
	for _, e := range [...][2]string{{"s", ""}, {"es", ""}, {"ies", "y"}, {"ied", "y"}, {"ed", "e"}, {"ed", ""}, {"ing", "e"}, {"ing", ""}} {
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
