package provenance

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	// maxDepth leaves room for a stack of three inside JSON inside JSON.
	maxDepth = 6
	// maxPooled is the largest input whose buffers are kept for the next search.
	maxPooled = 1 << 20
)

// layer is a text that was decoded from a span of the layer before it.
type layer struct {
	data []byte
	step string
	// orientation is what was undone before the span was decoded.
	orientation orientation
	start, end  int
	// escaped is set when data is all of the layer before with escapes undone.
	// offsets then maps one to the other, once a match has needed it.
	escaped bool
	offsets []int32
	escapes []escapeKind
	// traced remembers the last span traced, as every match in a decoded span shares it.
	traced struct {
		start, end int
		kinds      escapeKind
	}
}

// search is the state of one look at one input.
type search struct {
	*Matcher
	layers []layer
	// buffers holds three scratch buffers for each depth, and squeezed is that of scanGrams.
	buffers  [maxDepth + 2][3][]byte
	squeezed []byte
	allowance
	// pixels takes the allowance's place while inImage is set.
	pixels  allowance
	inImage bool
	// streams counts the compressed streams that were too long to be chance.
	streams int

	found []Match
	// index finds a token's entry in found, unless keepAll is set.
	index     map[int]int
	keepAll   bool
	assembler *Assembler
	large     bool
	// forked is set for a search that does part of another's work.
	forked bool
}

var searches = sync.Pool{New: func() any { return &search{index: map[int]int{}} }}

func (m *Matcher) newSearch(data []byte) *search {
	s := searches.Get().(*search)
	s.Matcher, s.large = m, len(data) > maxPooled
	s.allowance, s.pixels = newAllowance(len(data)), newAllowance(len(data))
	return s
}

func (s *search) release() {
	if s.large {
		return
	}
	clear(s.index)
	clear(s.layers[:cap(s.layers)])
	s.Matcher, s.assembler, s.found, s.keepAll = nil, nil, nil, false
	searches.Put(s)
}

func (s *search) run(data []byte) {
	if len(s.grams.refs) > 0 || len(s.literals) > 0 {
		s.enter(layer{data: data})
	}
}

// scratch returns an empty buffer that the current layer owns.
func (s *search) scratch(i int) *[]byte {
	b := &s.buffers[len(s.layers)][i]
	*b = (*b)[:0]
	return b
}

// enter searches a layer, and then all that can be decoded from it.
func (s *search) enter(l layer) {
	// The input with its escapes undone is searched whatever has been spent.
	due := len(s.layers) == 0 || l.escaped && s.onlyEscaped()
	if !due && (len(l.data) < gramSize || s.work < 0) {
		return
	}
	s.work -= len(l.data)
	s.layers = append(s.layers, l)
	s.scanGrams(l.data)
	s.scanDeltas(l.data)
	s.scanLiterals(l.data)
	if len(s.layers) <= maxDepth {
		s.inflate(l.data)
		s.guessKeys(l.data)
	}
	mayBeNoise := l.step != "" && l.step != xorStep
	if len(s.layers) <= maxDepth && (!mayBeNoise || !isNoise(l.data)) {
		s.turnEscapes(l.data)
		out := s.scratch(0)
		escaped, doubtful := unescape(out, l.data, nil)
		if escaped {
			s.enter(layer{data: *out, escaped: true})
		}
		// Undoing the escapes of ordinary JSON leaves other encodings whole, so
		// the next layer has shown them all, except around the doubtful ones.
		if !escaped {
			s.decodeSpans(l.data, 0)
		}
		for _, span := range doubtful {
			s.decodeSpans(l.data[:span.end], span.start)
		}
		if !escaped && s.assembler != nil && s.onlyEscaped() {
			s.scanWords(l.data)
		}
	}
	s.layers = s.layers[:len(s.layers)-1]
}

// isNoise reports whether data looks like random bytes, as most wrong guesses
// at an encoding do. It then holds no encoded text.
func isNoise(data []byte) bool {
	const samples = 32
	binary, step := 0, len(data)/samples+1
	for i := 0; i < len(data); i += step {
		if isBinary(data[i]) {
			binary += step
		}
	}
	return 5*binary > 2*len(data) && !utf8.Valid(data)
}

func (s *search) onlyEscaped() bool {
	for i := range s.layers[1:] {
		if !s.layers[i+1].escaped {
			return false
		}
	}
	return true
}

// trace follows a span of the current layer out to the input, and adds the
// steps on the way to those given.
func (s *search) trace(start, end int, steps []string) (int, int, []string) {
	for i := len(s.layers) - 1; i > 0; i-- {
		l := &s.layers[i]
		if !l.escaped {
			start, end = l.start, l.end
			if l.step != "" {
				steps = append(steps, l.step)
			}
			steps = l.orientation.appendSteps(steps)
			continue
		}
		if l.offsets == nil {
			l.offsets, l.escapes = make([]int32, 0, len(l.data)+1), make([]escapeKind, 0, len(l.data))
			unescape(new([]byte), s.layers[i-1].data, l)
		}
		if t := &l.traced; t.start != start || t.end != end {
			t.start, t.end, t.kinds = start, end, 0
			for _, kind := range l.escapes[start:end] {
				t.kinds |= kind
			}
		}
		steps = l.traced.kinds.appendSteps(steps)
		start, end = int(l.offsets[start]), int(l.offsets[end])
	}
	return start, end, steps
}

// report records that a span of the current layer holds length bytes of a token.
func (s *search) report(token, length, start, end int, steps []string) {
	match := Match{Token: token, Length: length, Transformation: plain}
	// Tracing is costly, and nothing as long betters a plain match.
	if i, ok := s.index[token]; ok {
		best := &s.found[i]
		if best.Length > length || best.Length == length && best.Transformation == plain {
			return
		}
	}
	match.Start, match.End, steps = s.trace(start, end, steps)
	if len(steps) > 0 {
		match.Transformation = strings.Join(steps, "+")
	}
	s.keep(match)
}

func (s *search) keep(match Match) {
	i, ok := s.index[match.Token]
	switch {
	case s.keepAll:
		s.found = append(s.found, match)
	case !ok:
		s.index[match.Token] = len(s.found)
		s.found = append(s.found, match)
	case match.Length > s.found[i].Length,
		match.Length == s.found[i].Length && match.indirection() < s.found[i].indirection():
		s.found[i] = match
	}
}

func (m Match) indirection() int {
	switch m.Transformation {
	case plain:
		return 0
	case fragments:
		return 4 * maxDepth
	}
	return 1 + strings.Count(m.Transformation, "+")
}

func (s *search) best() []Match {
	slices.SortFunc(s.found, func(a, b Match) int { return a.Token - b.Token })
	return s.found
}
