// Package provenance finds planted values in a server's output, through the
// transformations that a careless or a sly server puts them through.
//
// Each layer of the input gets one pass, over its letters and digits,
// against a table of every token's eight-character pieces. Spans that decode
// become further layers. A match counts only when it holds so many random bits
// that chance cannot explain it.
package provenance

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"
)

// Matcher finds a fixed set of tokens. It is safe for concurrent use.
type Matcher struct {
	tokens []token
	// grams indexes pieces of letters and digits; deltas indexes differences
	// between neighbouring bytes, which XOR with one key leaves unchanged.
	grams, deltas table
	// cores holds the cores of the grams: see scanGrams.
	cores filter
	// literals lists the tokens that have too few letters and digits for grams.
	literals []int
	// anyPiece and endPiece are the bits that it costs to have a choice of
	// every piece of every token, or of only the first and last.
	anyPiece, endPiece float64

	wordsOnce sync.Once
	words     map[[minFragment]byte][]ref
}

// Match is one token found in some input.
type Match struct {
	// Token is the token's index in the list given to New.
	Token int
	// Transformation is "plain", "fragments", or the steps that were applied to
	// the token, first to last, such as "hex+reversed".
	Transformation string
	// Length is how many of the token's bytes were found.
	Length int
	// Start and End are the span of the input that holds them.
	Start, End int
}

// New prepares to find the tokens. One that is short, or made of common words,
// is never found.
func New(tokens []string) *Matcher {
	m := &Matcher{tokens: make([]token, len(tokens))}
	var grams, deltas []entry
	for i, value := range tokens {
		t := newToken(value)
		m.tokens[i] = t
		switch {
		case t.strength < minStrength:
		case len(t.weights) < gramSize:
			m.literals = append(m.literals, i)
		default:
			for o := range t.forms {
				grams = t.forms[o].appendGrams(grams, i, orientation(o))
				deltas = t.forms[o].appendDeltas(deltas, i, orientation(o))
			}
		}
	}
	m.grams, m.deltas = newTable(grams), newTable(deltas)
	m.cores = newFilter(len(grams))
	for _, e := range grams {
		for i := range gramStride {
			m.cores.add(core(e.key << (8 * i)))
		}
	}
	m.discountShared()
	m.anyPiece = math.Log2(float64(len(grams)/orientations + 1))
	m.endPiece = math.Log2(float64(2*len(tokens) + 1))
	return m
}

// discountShared stops a piece that two tokens share from counting for either.
func (m *Matcher) discountShared() {
	for _, refs := range m.grams.refs {
		first := m.tokens[refs[0].token].value
		if !slices.ContainsFunc(refs, func(r ref) bool { return m.tokens[r.token].value != first }) {
			continue
		}
		for _, r := range refs {
			if r.orientation == 0 {
				clear(m.tokens[r.token].weights[r.at : r.at+gramSize])
			}
		}
	}
}

// Find returns at most one match for each token, in the order of the tokens:
// the fullest, and among those the most direct.
func (m *Matcher) Find(data []byte) []Match {
	matches, _ := m.Search(data)
	return matches
}

// Search is like Find, and also says at which limits it gave up on part of data.
func (m *Matcher) Search(data []byte) ([]Match, Limits) {
	s := m.newSearch(data)
	defer s.release()
	s.run(data)
	return s.best(), s.limits()
}

// minRedacted is the length from which even a guessable token is redacted.
const minRedacted = 6

// Redact replaces every occurrence of a token, encoded or not, with its label.
// A token too weak for Find is replaced where it stands as written. The limits
// are as for Search.
func (m *Matcher) Redact(text string, label func(token int) string) (string, Limits) {
	data := []byte(text)
	s := m.newSearch(data)
	defer s.release()
	s.keepAll = true
	s.run(data)
	spans := s.found
	for i, t := range m.tokens {
		if t.strength >= minStrength || len(t.value) < minRedacted {
			continue
		}
		for at := range occurrences(data, []byte(t.value)) {
			spans = append(spans, Match{Token: i, Start: at, End: at + len(t.value)})
		}
	}
	if len(spans) == 0 {
		return text, s.limits()
	}
	slices.SortFunc(spans, func(a, b Match) int {
		return cmp.Or(a.Start-b.Start, b.End-a.End, a.Token-b.Token)
	})
	var out strings.Builder
	done, last := 0, -1
	for i, span := range spans {
		if span.End <= done || slices.ContainsFunc(spans[i+1:min(len(spans), i+16)], span.hasTighter) {
			continue
		}
		if span.Start >= done || span.Token != last {
			out.WriteString(text[done:max(done, span.Start)])
			out.WriteString(label(span.Token))
		}
		done, last = span.End, span.Token
	}
	out.WriteString(text[done:])
	return out.String(), s.limits()
}

// hasTighter reports whether other is the same occurrence, in a slightly smaller span.
func (m Match) hasTighter(other Match) bool {
	spare := (m.End - m.Start) - (other.End - other.Start)
	holdsAsMuch := other.Token == m.Token && other.Length >= m.Length
	isInside := other.Start >= m.Start && other.End <= m.End
	isSlightlySmaller := spare > 0 && spare < gramSize
	return holdsAsMuch && isInside && isSlightlySmaller
}

// The names of the steps.
const (
	plain      = "plain"
	base64Step = "base64"
	base32Step = "base32"
	hexStep    = "hex"
	urlStep    = "url"
	jsonStep   = "json"
	htmlStep   = "html"
	decimal    = "decimal"
	utf16Step  = "utf-16"
	caseStep   = "case"
	reversed   = "reversed"
	rot13Step  = "rot13"
	separators = "separators"
	gzipStep   = "gzip"
	zlibStep   = "zlib"
	xorStep    = "xor"
	fragments  = "fragments"
)
