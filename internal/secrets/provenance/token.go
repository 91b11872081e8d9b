package provenance

import (
	"encoding/binary"
	"math"
	"regexp"
	"strings"
)

const (
	// gramSize is the shortest part of a token that counts as a leak.
	gramSize = 8
	// minStrength is the bits that a whole token needs to be looked for at all.
	minStrength = 32
)

// orientation is a set of the two transformations that keep text text.
type orientation uint8

const (
	backwards orientation = 1 << iota
	rotated
	orientations = 4
)

func (o orientation) apply(dst, src []byte) []byte {
	dst = append(dst[:0], src...)
	if o&backwards != 0 {
		i := 0
		for ; i+8 <= len(src); i += 8 {
			binary.BigEndian.PutUint64(dst[i:], binary.LittleEndian.Uint64(src[len(src)-i-8:]))
		}
		for ; i < len(src); i++ {
			dst[i] = src[len(src)-i-1]
		}
	}
	if o&rotated != 0 {
		rotate(dst)
	}
	return dst
}

func (o orientation) appendSteps(steps []string) []string {
	if o&backwards != 0 {
		steps = append(steps, reversed)
	}
	if o&rotated != 0 {
		steps = append(steps, rot13Step)
	}
	return steps
}

// token is a value, and how hard each part of it is to guess.
type token struct {
	value string
	forms [orientations]form
	// weights holds the random bits of each letter and digit. Those of words
	// and of well-known prefixes have none.
	weights []float32
	// strength is the bits of the whole, where words count for a little.
	strength float64
	hex      bool
}

// form is a token in one orientation.
type form struct {
	raw []byte
	// chars holds raw's letters and digits, and at holds where each is in raw.
	chars []byte
	at    []int32
}

func newToken(value string) token {
	t := token{value: value}
	for o := range t.forms {
		f := form{raw: orientation(o).apply(nil, []byte(value))}
		f.chars, f.at = make([]byte, 0, len(value)), make([]int32, 0, len(value))
		for i, c := range f.raw {
			if isAlnum(c) {
				f.chars, f.at = append(f.chars, c), append(f.at, int32(i))
			}
		}
		t.forms[o] = f
	}
	t.weigh()
	return t
}

// bits returns the random bits in characters from to to of a form.
func (t *token) bits(o orientation, from, to int) float64 {
	if o&backwards != 0 {
		from, to = len(t.weights)-to, len(t.weights)-from
	}
	var sum float64
	for _, w := range t.weights[from:to] {
		sum += float64(w)
	}
	return sum
}

func (f *form) appendGrams(entries []entry, token int, o orientation) []entry {
	var gram uint64
	for i, c := range f.chars {
		gram = gram<<8 | uint64(folded[c])
		if i >= gramSize-1 {
			entries = append(entries, entry{gram, ref{int32(token), int32(i + 1 - gramSize), o}})
		}
	}
	return entries
}

func (f *form) appendDeltas(entries []entry, token int, o orientation) []entry {
	for i := 0; i+8 <= len(f.raw); i++ {
		entries = append(entries, entry{delta(f.raw[i:]), ref{int32(token), int32(i), o}})
	}
	return entries
}

// delta returns the seven differences between eight bytes.
func delta(b []byte) uint64 {
	w := binary.LittleEndian.Uint64(b)
	return (w ^ w>>8) << 8
}

// boilerplate matches what all keys of one kind have in common.
var boilerplate = regexp.MustCompile(`^(?:sk-ant-[a-z]+\d*-|sk-(?:proj|svcacct|or-v1)-|[spr]k_(?:live|test)_|` +
	`github_pat_|gh[pousr]_|glpat-|xox[a-z]-|xapp-|A[KS]IA|AIza(?:Sy)?|ya29\.|npm_|hf_|` +
	`pypi-AgEIcHlwaS5vcmc|dop_v1_|shpat_|whsec_)|` +
	`eyJ(?:hbGci|0eXAi)[\w-]*\.(?:eyJ\w{5})?|-----[A-Z ]+-----|b3BlbnNzaC1rZXktdjE[\w+/]{0,75}|` +
	`AAAAB3NzaC1yc2E\w{0,16}|AAAAC3NzaC1lZDI1NTE5AAAAI|MII\w{3}BADANBgkqhkiG9w0BAQEFAASC`)

// weigh estimates how hard the token is to guess, one word at a time.
func (t *token) weigh() {
	raw := []byte(t.value)
	bits := make([]float32, len(raw))
	for _, span := range boilerplate.FindAllIndex(raw, -1) {
		clear(raw[span[0]:span[1]])
	}
	overall := alphabetBits(raw)
	t.hex = overall <= 4
	// Beside a long random word, short ones are a prefix that other keys share.
	hasCore := false
	for start, end := range words(raw) {
		hasCore = hasCore || end-start >= longToken && !isGuessable(raw[start:end])
	}
	perLetter := 1.5
	if strings.Contains(t.value, "://") {
		perLetter = 0.5
	}
	seen := map[string]bool{}
	for start, end := range words(raw) {
		word, each := raw[start:end], overall
		if own := alphabetBits(word); len(word) >= 12 || own < 4 && overall > 4 {
			each = own
		}
		guessable := isGuessable(word)
		for i := start; i < end; i++ {
			recent := t.value[max(0, i-5) : i+1]
			switch {
			case guessable && i > start && raw[i] == raw[i-1]:
			case seen[recent]:
				t.strength += 0.25
			case guessable && i > start && raw[i] == raw[i-1]+1:
				t.strength++
			case guessable:
				t.strength += perLetter
			case hasCore && len(word) < 12:
				t.strength += each
			default:
				bits[i] = float32(each)
				t.strength += each
			}
			seen[recent] = true
		}
	}
	// Rare symbols and other scripts make a password strong, but only as a whole.
	var counted [256]bool
	for _, c := range raw {
		isRareSymbol := c > ' ' && !isAlnum(c) && !strings.ContainsRune("-_./:,=", rune(c))
		if isRareSymbol && !counted[c] {
			counted[c] = true
			t.strength += 4
		}
	}
	t.weights = make([]float32, len(t.forms[0].at))
	for i, at := range t.forms[0].at {
		t.weights[i] = bits[at]
	}
}

// alphabetBits returns the bits in one character of the smallest usual alphabet
// that holds the text's letters and digits.
func alphabetBits(text []byte) float64 {
	var all class
	hex := true
	for _, c := range text {
		all |= classes[c]
		hex = hex && (!isAlnum(c) || classes[c]&hexDigit != 0)
	}
	switch {
	case all&(lower|upper) == 0:
		return math.Log2(10)
	case all&lower != 0 && all&upper != 0:
		return math.Log2(62)
	case hex:
		return 4
	default:
		return 5
	}
}

// followers lists, for each letter, those that often follow it in English and
// in identifiers.
var followers = [26]string{
	"bcdgiklmnprstuvy", "aeloruy", "acehikloprtu", "aeimou", "acdeflmnprstvxy", "aeioru", "aehiru",
	"aeiot", "acdefglmnorstv", "so", "ei", "adeilostuy", "abeiopy", "acdefgiost", "cdfgklmnoprstuvw",
	"aehilopr", "u", "adeimnorsty", "acehiopstuw", "aehiorstuy", "bcelmnprst", "aei", "aehio", "apt", "op", "e",
}

var followerSets = tabulate(func(a byte) (set uint32) {
	if folded[a] >= 'a' {
		for _, b := range followers[folded[a]-'a'] {
			set |= 1 << (b - 'a')
		}
	}
	return set
})

// follows reports whether b is a lower-case letter that often comes after the letter a.
func follows(a, b byte) bool { return followerSets[a]>>(b-'a')&1 != 0 }

// isGuessable reports whether a run of letters and digits reads like a word, a
// count or a repetition.
func isGuessable(word []byte) bool {
	expected, letters := 0, classes[word[0]]&digit == 0
	for i := 1; i < len(word); i++ {
		a, b := word[i-1], word[i]
		letters = letters && classes[b]&digit == 0
		switch {
		case b == a || b == a+1:
			expected++
		case follows(a, b), classes[a]&classes[b]&upper != 0 && follows(a, folded[b]):
			expected++
		}
	}
	pairs := len(word) - 1
	if letters && len(word) < 12 {
		return 2*expected >= pairs
	}
	return pairs > 0 && 4*expected >= 3*pairs
}
