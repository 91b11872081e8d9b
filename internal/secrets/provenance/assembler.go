package provenance

import (
	"bytes"
	"math"
)

const (
	// minFragment is the shortest word that is taken for a piece of a token.
	minFragment = 3
	// minAssembled is more than a masked key shows at both ends together.
	minAssembled = 12
	// assemblyMargin is the bits that must be left once the choice of words is paid for.
	assemblyMargin = 30
)

// Assembler finds tokens in a series of outputs, also when no one place holds
// enough of a token to be a leak. It is not safe for concurrent use.
type Assembler struct {
	matcher *Matcher
	// clock counts the words and pieces that have been seen.
	clock int
	// seen holds, for each character of a token, when it was last in a piece.
	seen map[int32][]int
}

// NewAssembler returns an Assembler that has seen nothing.
func (m *Matcher) NewAssembler() *Assembler {
	m.wordsOnce.Do(func() {
		m.words = map[[minFragment]byte][]ref{}
		for i, t := range m.tokens {
			chars := t.forms[0].chars
			if t.strength < minStrength || len(chars) < minAssembled {
				continue
			}
			for at := 0; at+minFragment <= len(chars); at++ {
				key := [minFragment]byte(chars[at:])
				m.words[key] = append(m.words[key], ref{token: int32(i), at: int32(at)})
			}
		}
	})
	return &Assembler{matcher: m, seen: map[int32][]int{}}
}

// Add is like Find. It also reports a token, as "fragments", when data brings
// the last of its pieces; the span is that piece's. Pieces may come in any
// order, and gaps of a character or two do not hide a token.
func (a *Assembler) Add(data []byte) []Match {
	matches, _ := a.Search(data)
	return matches
}

// Search is like Add, and also says at which limits it gave up on part of data.
func (a *Assembler) Search(data []byte) ([]Match, Limits) {
	s := a.matcher.newSearch(data)
	defer s.release()
	s.assembler = a
	s.run(data)
	return s.best(), s.limits()
}

// scanWords looks for words that are too short for scanGrams and are all piece.
func (s *search) scanWords(data []byte) {
	for start, end := range words(data) {
		if end-start < minFragment || end-start >= gramSize {
			continue
		}
		s.assembler.clock++
		word := data[start:end]
		for _, r := range s.words[[minFragment]byte(word)] {
			if bytes.HasPrefix(s.tokens[r.token].forms[0].chars[r.at:], word) {
				s.cover(r, piece{start, end, int(r.at), int(r.at) + len(word)})
			}
		}
	}
}

// cover notes a piece of a token, and reports the token if that completes it.
func (s *search) cover(r ref, p piece) {
	a, t := s.assembler, &s.tokens[r.token]
	size := len(t.weights)
	if p.to-p.from == size {
		return
	}
	if r.orientation&backwards != 0 {
		p.from, p.to = size-p.to, size-p.from
	}
	seen := a.seen[r.token]
	if seen == nil {
		seen = make([]int, size)
		a.seen[r.token] = seen
	}
	a.clock++
	for i := p.from; i < p.to; i++ {
		seen[i] = a.clock
	}
	var bits float64
	covered, pieces, gap, oldest := 0, 0, 0, a.clock
	for i, when := range seen {
		if when == 0 {
			gap++
			if gap >= minFragment {
				return
			}
			continue
		}
		if i == 0 || seen[i-1] != when {
			pieces++
		}
		gap, covered, oldest = 0, covered+1, min(oldest, when)
		bits += float64(t.weights[i])
	}
	// Enough words cover any token in the end, so each piece pays for the
	// number of words that it could have been.
	choice := float64(pieces) * math.Log2(float64(a.clock-oldest+1))
	isMostlyCovered := covered >= minAssembled && 4*covered >= 3*size
	if pieces < 2 || !isMostlyCovered || bits-choice < assemblyMargin {
		return
	}
	delete(a.seen, r.token)
	start, end, _ := s.trace(p.start, p.end, nil)
	s.keep(Match{int(r.token), fragments, len(t.value) - (size - covered), start, end})
}
