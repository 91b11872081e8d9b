package provenance

import (
	"bytes"
	"encoding/binary"
	"sort"
)

// The bits that a part of a token needs, beyond those that the choice of tokens
// costs. A million outputs hold some 2^21 words that could pass for a part, and
// some 2^34 places where one could begin.
const (
	wordMargin     = 21
	placeMargin    = 34
	indirectMargin = 4
	// A short token needs this much when it does not stand alone as written.
	embeddedStrength = 44
	longToken        = 20
	// foldedShare is what is left of a letter's bits when its case is ignored.
	foldedShare = 0.86
)

const (
	// gramStride is the step between looks for grams. Every gram holds a whole look, its core.
	gramStride = 3
	coreSize   = gramSize - gramStride + 1
)

// core returns the first coreSize of eight characters.
func core(gram uint64) uint64 { return gram >> (8 * (gramSize - coreSize)) }

// scanGrams looks for tokens among the letters and digits of data.
func (s *search) scanGrams(data []byte) {
	text := resize(&s.squeezed, len(data))
	text = text[:squeeze(text, data)]
	// The first offset bytes of data hold the first passed characters of text.
	offset, passed := 0, 0
	for i := s.cores.nextCore(text, 0); i+coreSize <= len(text); i = s.cores.nextCore(text, i+gramStride) {
		for at := max(0, i-gramStride+1); at <= min(i, len(text)-gramSize); at++ {
			gram := binary.BigEndian.Uint64(text[at:])
			if !s.grams.filter.mayHold(gram) {
				continue
			}
			for _, r := range s.grams.refs[gram] {
				for ; passed < at+gramSize; offset++ {
					passed += int(alnumCount[data[offset]])
				}
				s.extend(data, offset-1, r)
			}
		}
	}
}

// nextCore returns the first look from i on that f may hold, or one past the last.
// Text needs spare capacity, as resize gives.
//
//go:noinline
func (f filter) nextCore(text []byte, i int) int {
	for i+coreSize <= len(text) && !f.mayHold(core(binary.BigEndian.Uint64(text[i:i+8]))) {
		i += gramStride
	}
	return i
}

// piece is a stretch of a layer that agrees with characters from to to of a form.
type piece struct {
	start, end, from, to int
}

// extend follows a gram that ends at data[last] for as long as it agrees with a token.
func (s *search) extend(data []byte, last int, r ref) {
	f := &s.tokens[r.token].forms[r.orientation]
	all := piece{start: last, from: int(r.at), to: int(r.at)}
	for range gramSize - 1 {
		all.start = previousAlnum(data, all.start)
	}
	if all.from > 0 {
		if i := previousAlnum(data, all.start); i >= 0 && folded[data[i]] == folded[f.chars[all.from-1]] {
			return // An earlier gram has covered this one.
		}
	}
	var exact, run piece
	var recased, separated, wide bool
	for i := all.start; i < len(data) && all.to < len(f.chars); i++ {
		c, n := data[i], all.to
		if !isAlnum(c) {
			continue
		}
		if folded[c] != folded[f.chars[n]] {
			break
		}
		joined := n == all.from || bytes.Equal(data[all.end:i], f.raw[f.at[n-1]+1:f.at[n]])
		if !joined {
			separated, wide = true, i == all.end+1 && data[all.end] == 0
		}
		all.end, all.to = i+1, n+1
		if c != f.chars[n] {
			recased = true
			continue
		}
		if !joined || run.to != n || run.end == 0 {
			run = piece{start: i, from: n}
		}
		run.end, run.to = i+1, n+1
		if run.to-run.from > exact.to-exact.from {
			exact = run
		}
	}
	if s.assembler != nil {
		s.cover(r, all)
	}
	// A neighbour or two can agree by chance, and must not disguise a plain part.
	nearlyAll := exact.to-exact.from >= all.to-all.from-2 && all.to-all.from < len(f.chars)
	if exact == all || nearlyAll {
		if s.judge(data, r, exact, nil) || exact == all {
			return
		}
	}
	steps := make([]string, 0, 8)
	if recased {
		steps = append(steps, caseStep)
	}
	if wide {
		steps = append(steps, utf16Step)
	} else if separated {
		steps = append(steps, separators)
	}
	if !s.judge(data, r, all, steps) && !nearlyAll {
		s.judge(data, r, exact, nil)
	}
}

func previousAlnum(data []byte, i int) int {
	for i--; i >= 0 && !isAlnum(data[i]); {
		i--
	}
	return i
}

// judge reports a piece if chance cannot explain it. Changes lists how it differs
// from the token's form.
func (s *search) judge(data []byte, r ref, p piece, changes []string) bool {
	if p.to-p.from < gramSize {
		return false
	}
	t := &s.tokens[r.token]
	f := &t.forms[r.orientation]
	alone := len(changes) == 0 && t.standsAlone(data, p.start, p.end)
	first, last := p.from == 0, p.to == len(f.chars)
	if first && last {
		if !alone && t.strength < embeddedStrength && len(f.chars) < longToken {
			return false
		}
	} else {
		bits, need := t.bits(r.orientation, p.from, p.to), s.anyPiece
		if first || last {
			need = s.endPiece
		}
		if alone {
			need += wordMargin
		} else {
			need += placeMargin
		}
		if len(changes) > 0 || r.orientation != 0 {
			need += indirectMargin
		}
		if len(changes) > 0 && changes[0] == caseStep {
			bits *= foldedShare
		}
		if bits < need {
			return false
		}
	}
	// Symbols at the token's ends belong to the match.
	from, to := int(f.at[p.from]), int(f.at[p.to-1])+1
	if first {
		if bytes.HasSuffix(data[:p.start], f.raw[:from]) {
			p.start -= from
		}
		from = 0
	}
	if last {
		if bytes.HasPrefix(data[p.end:], f.raw[to:]) {
			p.end += len(f.raw) - to
		}
		to = len(f.raw)
	}
	s.report(int(r.token), to-from, p.start, p.end, append(r.orientation.appendSteps(nil), changes...))
	return true
}

// standsAlone reports whether a span is not just a slice of some longer value,
// such as a digest or a UUID.
func (t *token) standsAlone(data []byte, start, end int) bool {
	kind := alnum
	if t.hex {
		kind = hexDigit
	}
	is := func(i int) bool { return i >= 0 && i < len(data) && classes[data[i]]&kind != 0 }
	if is(start-1) || is(end) {
		return false
	}
	continuesAfterDash := is(end+1) && data[end] == '-' && is(end+2)
	return !t.hex || !continuesAfterDash
}

// deltaStride is the step between looks for XORed tokens. Any eleven bytes of
// one hold a whole look.
const deltaStride = 4

// scanDeltas looks for tokens that were XORed with one byte.
func (s *search) scanDeltas(data []byte) {
	for i := s.deltas.nextDelta(data, 0); i+8 <= len(data); i = s.deltas.nextDelta(data, i+deltaStride) {
		for _, r := range s.deltas.refs[delta(data[i:])] {
			s.extendXOR(data, i, r)
		}
	}
}

// nextDelta returns the first look from i on that t may hold, or one past the last.
func (t *table) nextDelta(data []byte, i int) int {
	filter, unused := t.filter, ^t.used
	for ; i+8 <= len(data); i += deltaStride {
		// The bytes of an ASCII token agree in their high bit, which those of noise seldom do.
		if key := delta(data[i : i+8]); key&unused == 0 && filter.mayHold(key) {
			break
		}
	}
	return i
}

func (s *search) extendXOR(data []byte, i int, r ref) {
	t := &s.tokens[r.token]
	f := &t.forms[r.orientation]
	from, to := int(r.at), int(r.at)
	key, shift := data[i]^f.raw[from], i-from
	if key == 0 {
		return
	}
	for from > 0 && from+shift > 0 && data[from+shift-1]^key == f.raw[from-1] {
		from--
		if int(r.at)-from >= deltaStride {
			return // An earlier look has covered this one.
		}
	}
	for to < len(f.raw) && to+shift < len(data) && data[to+shift]^key == f.raw[to] {
		to++
	}
	char := func(at int) int { return sort.Search(len(f.at), func(i int) bool { return int(f.at[i]) >= at }) }
	const keyBits = 8
	whole := to-from == len(f.raw) && t.strength >= embeddedStrength
	if whole || t.bits(r.orientation, char(from), char(to)) >= s.anyPiece+placeMargin+keyBits {
		s.report(int(r.token), to-from, from+shift, to+shift, append(r.orientation.appendSteps(nil), xorStep))
	}
}

// scanLiterals looks for the tokens that are mostly symbols, as they are written.
func (s *search) scanLiterals(data []byte) {
	for _, i := range s.literals {
		raw := s.tokens[i].forms[0].raw
		for at := range occurrences(data, raw) {
			s.report(i, len(raw), at, at+len(raw), nil)
		}
	}
}
