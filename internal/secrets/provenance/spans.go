package provenance

import (
	"bytes"
	"slices"
)

const (
	// minEncoded is the length of gramSize bytes in base64, the densest encoding.
	minEncoded = 11
	// minJoined is the fewest characters worth taking from between separators.
	minJoined    = 16
	maxSeparator = 4
	// maxListGap allows for a list that is indented, one number to a line.
	maxListGap = 32
)

// decodeSpans enters every span of data, from an offset on, that looks encoded.
func (s *search) decodeSpans(data []byte, from int) {
	for start, end := range stretches(data[from:], &inRun, minEncoded) {
		s.decodeRun(data, from+start, from+end)
	}
	var list struct{ start, end, count int }
	lastStart, lastEnd, joined := from, from, from
	for start, end := range words(data[from:]) {
		start, end = from+start, from+end
		if next := min(start, lastEnd+maxSeparator); mayBeChunk(data, lastStart, lastEnd, next) && lastStart >= joined {
			joined = s.joinChunks(data, joined, lastStart, lastEnd, next)
		}
		lastStart, lastEnd = start, end

		isNumber := data[start] <= '9' && end-start <= 3 && data[end-1] <= '9'
		if list.count > 0 && (!isNumber || start-list.end > maxListGap) {
			s.decodeList(data, list.start, list.end, list.count)
			list.count = 0
		}
		if isNumber {
			if list.count == 0 {
				list.start = start
			}
			list.end = end
			list.count++
		}
	}
	if next := lastEnd + maxSeparator; mayBeChunk(data, lastStart, lastEnd, next) && lastStart >= joined {
		s.joinChunks(data, joined, lastStart, lastEnd, next)
	}
	s.decodeList(data, list.start, list.end, list.count)
}

// decodeList enters a list of decimal numbers as bytes.
func (s *search) decodeList(data []byte, start, end, count int) {
	if count < gramSize {
		return
	}
	for _, o := range [...]orientation{0, backwards} {
		text, out := s.scratch(1), s.scratch(0)
		*text = o.apply(*text, data[start:end])
		for from, to := range words(*text) {
			n, _ := number((*text)[from:], to-from, 10)
			*out = append(*out, byte(n))
		}
		s.enter(layer{data: *out, step: decimal, orientation: o, start: start, end: end})
	}
}

// mayBeChunk is a quick test that the word from start to end, with a separator up
// to next, is among enough chunks for joinChunks.
func mayBeChunk(data []byte, start, end, next int) bool {
	period := next - start
	if end+period >= len(data) {
		return false
	}
	// Short chunks come at least three together, so a third separator is near.
	c := data[end]
	third := min(int(data[max(0, end-period)]^c), int(data[min(len(data)-1, end+2*period)]^c))
	if 3*(end-start) >= minJoined {
		third = 0
	}
	return int(data[end+period]^c)|third == 0
}

// joinChunks enters text that has one separator at even intervals, without the
// separators. It takes the word from start to end for a chunk, and what follows up
// to next for a separator. It looks no further back than floor, and returns where
// the next look may start.
func (s *search) joinChunks(data []byte, floor, start, end, next int) int {
	size, period := end-start, next-start
	if size == 0 {
		return floor
	}
	separator := data[end:next]
	// isChunk reports whether a chunk and then a separator start at i.
	isChunk := func(i int) bool {
		if i < floor || i+period > len(data) {
			return false
		}
		// Comparing one byte first spares most calls the slower comparison.
		if data[i+size] != separator[0] || !bytes.Equal(data[i+size:i+period], separator) {
			return false
		}
		return size == 1 || classes[separator[0]]&symbol64 != 0 || bytes.IndexByte(data[i:i+size], separator[0]) < 0
	}
	from, to := start, next
	for isChunk(to) {
		to += period
	}
	for isChunk(from - period) {
		from -= period
	}
	if chunks := (to - from) / period; chunks < 2 || (chunks+1)*size < minJoined {
		return floor
	}
	if size > 1 && isProse(data[from:to], (to-from)/period*size) {
		return to - period
	}
	out := s.scratch(0)
	// The chunk at either end may be short, and has a separator on one side only.
	first := from
	if head := from - len(separator); head > floor && bytes.Equal(data[head:from], separator) {
		first = head
		for first > max(floor, head-size) && data[first-1] != separator[0] {
			first--
		}
		*out = append(*out, data[first:head]...)
	}
	for chunk := range slices.Chunk(data[from:to], period) {
		*out = append(*out, chunk[:size]...)
	}
	last := to
	for last < min(len(data), to+size) && (data[last] != separator[0] || classes[data[last]]&symbol64 != 0) {
		last++
	}
	*out = append(*out, data[to:last]...)
	step := separators
	if separator[0] == 0 {
		step = utf16Step
	}
	s.enter(layer{data: *out, step: step, start: first, end: last})
	return to
}

// isProse reports whether text, which has that many characters between its
// separators, is words that happen to be equally long.
func isProse(text []byte, size int) bool {
	expected := 0
	for i := 1; i < len(text); i++ {
		if follows(text[i-1], text[i]) {
			expected++
		}
	}
	return 2*expected > size
}
