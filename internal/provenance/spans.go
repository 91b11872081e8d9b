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

// An alphabet maps a character to its value, or to one of these.
const (
	ignored = 0x80
	invalid = 0xff
	// onlyInvalid is a bit that no other value has.
	onlyInvalid = 0x40
)

func values(alphabets ...string) (table [256]byte) {
	for i := range table {
		if table[i] = invalid; i < ' ' {
			table[i] = ignored
		}
	}
	for _, alphabet := range alphabets {
		for i := range len(alphabet) {
			table[alphabet[i]] = byte(i)
		}
	}
	return table
}

const letters64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

var (
	hexValues    = values("0123456789abcdef", "0123456789ABCDEF")
	base64Values = values(letters64+"+/", letters64+"-_")
	base32Values = values("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", "abcdefghijklmnopqrstuvwxyz234567")
	hex32Values  = values("0123456789ABCDEFGHIJKLMNOPQRSTUV", "0123456789abcdefghijklmnopqrstuv")
)

// except returns an alphabet of the characters that a run may have, less those of some classes.
func except(k class) [256]byte {
	return tabulate(func(c byte) byte {
		if classes[c]&k != 0 || classes[c] == 0 && c != '\n' && c != '\r' {
			return invalid
		}
		return 0
	})
}

var inRun, noSymbol, noLower, noUpper = except(0), except(symbol64), except(lower), except(upper)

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

// trimRun drops from a stretch of base64's characters and line breaks the breaks at
// either end, and first lines that are too short to be wrapped text.
func trimRun(data []byte, start, end int) (int, int) {
	const minLine = 4
	for end > start && !isAlnum(data[end-1]) {
		end--
	}
	first, last := -1, 0 // the first letter or digit of the line, and its last so far
	for i := start; i < end && (first < 0 || last-first+1 < minLine); i++ {
		switch {
		case classes[data[i]] == 0:
			start, first = i+1, -1
		case !isAlnum(data[i]):
		case first < 0:
			first, last = i, i
		default:
			last = i
		}
	}
	for end < len(data) && classes[data[end]]&symbol64 != 0 {
		end++
	}
	return start, end
}

// decodeRun enters a run of base64's characters as each thing that it could be.
func (s *search) decodeRun(data []byte, start, end int) {
	if start, end = trimRun(data, start, end); end-start < minEncoded || s.work < 0 {
		return
	}
	run := data[start:end]
	uppers, lowers, digits, hexes := census(run)
	longest := 0 // exact only between the lengths that matter below
	for from, to := range stretches(run, &noSymbol, 13) {
		if longest = max(longest, to-from); longest > longToken+4 {
			break
		}
	}
	onlyHex := hexes == uppers+lowers+digits
	as64 := !onlyHex && lowers > 0 && uppers > 0 && (uppers+digits >= 3 || longest >= longToken)
	as32 := !onlyHex && longest >= 13 && (digits > 0 || lowers == 0 || longest > longToken+4)
	as16 := digits >= 4 && longest >= 2*gramSize
	if !as64 && !as32 && !as16 || 2*lowers > len(run) && isIdentifier(run) {
		return
	}
	for padded := end + 6; end < min(padded, len(data)) && data[end] == '='; {
		end++
	}
	// Base32 has one case. A longer run may have a word stuck to it.
	var oneCase [][]byte
	if as32 && (uppers == 0 || lowers == 0) {
		oneCase = [][]byte{run}
	} else if as32 {
		oneCase = oneCaseParts(run)
	}
	for o := range orientation(orientations) {
		text := s.scratch(1)
		*text = o.apply(*text, run)
		l := layer{orientation: o, start: start, end: end}
		if as16 {
			s.decodeAs(&l, hexStep, *text, &hexValues, 4, 2*gramSize)
		}
		if as16 && len(run)-hexes >= gramSize {
			s.decodeAs(&l, hexStep, withoutHexMarks(*text), &hexValues, 4, 2*gramSize)
		}
		if as64 {
			s.decodeAs(&l, base64Step, *text, &base64Values, 6, minEncoded)
		}
		for _, part := range oneCase {
			*text = o.apply(*text, part)
			s.decodeAs(&l, base32Step, *text, &base32Values, 5, 13)
			if digits > 0 {
				s.decodeAs(&l, base32Step, *text, &hex32Values, 5, longToken)
			}
		}
	}
}

// isIdentifier reports whether a run has few capitals or digits, and letters in a usual order.
func isIdentifier(run []byte) bool {
	pairs, expected := 0, 0
	for i := 1; i < len(run); i++ {
		if a, b := run[i-1], run[i]; classes[b]&lower != 0 && classes[a]&symbol64 == 0 {
			pairs++
			expected += int(followerSets[a] >> (b - 'a') & 1)
		}
	}
	return 2*expected > len(run) && 4*expected >= 3*pairs
}

// oneCaseParts returns the long stretches of a run that have letters of one case
// only, each with some of what surrounds it.
func oneCaseParts(run []byte) (parts [][]byte) {
	const least, margin = 24, 64
	for _, alphabet := range [...]*[256]byte{&noLower, &noUpper} {
		for from := 0; from < len(run); {
			start, end := nextStretch(run, from, alphabet, least)
			if start == end {
				break
			}
			if len(run) <= 4*margin {
				return [][]byte{run}
			}
			parts, from = append(parts, run[max(from, start-margin):min(len(run), end+margin)]), end
		}
	}
	return parts
}

// withoutHexMarks returns text without the 0x, x or u before each of its
// numbers, or nil if it is not such a list.
func withoutHexMarks(text []byte) []byte {
	marks := 0
	for _, mark := range []byte("xXuU") {
		marks += bytes.Count(text, []byte{mark})
	}
	if marks < gramSize || marks*6 < len(text) {
		return nil
	}
	bare, since := make([]byte, 0, len(text)), 0
	for _, c := range text {
		if folded[c] != 'x' && folded[c] != 'u' {
			bare, since = append(bare, c), since+1
			continue
		}
		if since%2 == 1 && bare[len(bare)-1] == '0' {
			bare = bare[:len(bare)-1]
		}
		since = 0
	}
	return bare
}

// decodeAs enters each long enough stretch of text that is in an alphabet, at
// every alignment, because the run may start with something else.
func (s *search) decodeAs(l *layer, step string, text []byte, alphabet *[256]byte, width, least int) {
	l.step = step
	alignments := 8 / (width & -width)
	for start, end := range stretches(text, alphabet, least) {
		packed := resize(s.scratch(2), end-start+8)
		size := pack(packed, text[start:end], alphabet, uint(width))
		for skip := 0; skip < alignments && end-start-skip >= least && s.work >= 0; skip++ {
			l.data = resize(s.scratch(0), max(0, size-skip*width)/8)
			shift(l.data, packed, skip*width)
			s.enter(*l)
		}
	}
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
		return i >= floor && i+period <= len(data) && data[i+size] == separator[0] &&
			bytes.Equal(data[i+size:i+period], separator) &&
			(size == 1 || classes[separator[0]]&symbol64 != 0 || bytes.IndexByte(data[i:i+size], separator[0]) < 0)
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
