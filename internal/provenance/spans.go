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

const invalid = 0xff

func values(alphabets ...string) (table [256]byte) {
	for i := range table {
		table[i] = invalid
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

// decodeSpans enters every span of data that looks encoded.
func (s *search) decodeSpans(data []byte) {
	var run, list struct{ start, end, count int }
	joined := 0
	for start, end := range words(data) {
		if run.end == 0 || !continuesRun(data, run.start, run.end, start) {
			if run.end-run.start >= minEncoded-2 {
				s.decodeRun(data, run.start, run.end)
			}
			run.start = start
		}
		run.end = end

		isNumber := end-start <= 3 && data[start] <= '9' && data[end-1] <= '9'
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

		if start >= joined {
			joined = s.joinChunks(data, joined, start, end)
		}
	}
	s.decodeRun(data, run.start, run.end)
	s.decodeList(data, list.start, list.end, list.count)
}

// continuesRun reports whether the gap between a run and the next word is made
// of base64's symbols and the line breaks that wrap it.
func continuesRun(data []byte, start, end, next int) bool {
	for _, c := range data[end:next] {
		if classes[c]&symbol64 == 0 && (c != '\n' && c != '\r' || end-start < 4) {
			return false
		}
	}
	return true
}

// decodeRun enters a run of base64's characters as each thing that it could be.
func (s *search) decodeRun(data []byte, start, end int) {
	for start > 0 && classes[data[start-1]]&symbol64 != 0 {
		start--
	}
	for end < len(data) && classes[data[end]]&symbol64 != 0 {
		end++
	}
	if end-start < minEncoded || s.work < 0 {
		return
	}
	run := data[start:end]
	var uppers, lowers, digits, hexes, word, longest, pairs, expected int
	for i, c := range run {
		k := classes[c]
		if k&lower != 0 && word > 0 {
			if pairs++; follows(run[i-1], c) {
				expected++
			}
		}
		lowers += int(k & lower)
		uppers += int(k & upper >> 1)
		digits += int(k & digit >> 2)
		hexes += int(k & hexDigit >> 3)
		if word++; k&symbol64 != 0 {
			word = 0
		}
		longest = max(longest, word)
	}
	// Words and identifiers have few capitals or digits, and letters in a usual order.
	if 2*expected > len(run) && 4*expected >= 3*pairs {
		return
	}
	onlyHex := hexes == uppers+lowers+digits
	as64 := !onlyHex && lowers > 0 && uppers > 0 && (uppers+digits >= 3 || longest >= longToken)
	as32 := !onlyHex && longest >= 13 && (digits > 0 || lowers == 0 || longest > longToken+4)
	as16 := digits >= 4 && longest >= 2*gramSize
	if !as64 && !as32 && !as16 {
		return
	}
	for padded := end + 6; end < min(padded, len(data)) && data[end] == '='; {
		end++
	}
	for o := range orientation(orientations) {
		text := s.scratch(1)
		*text = o.apply(*text, run)
		l := layer{orientation: o, start: start, end: end}
		if as16 {
			s.decodeAs(l, hexStep, *text, &hexValues, 4, 2*gramSize)
			if bare := withoutHexMarks(*text); bare != nil {
				s.decodeAs(l, hexStep, bare, &hexValues, 4, 2*gramSize)
			}
		}
		if as64 {
			s.decodeAs(l, base64Step, *text, &base64Values, 6, minEncoded)
		}
		// Base32 has one case. A longer run may have a word stuck to it.
		if as32 && (uppers == 0 || lowers == 0 || hasOneCaseStretch(*text)) {
			s.decodeAs(l, base32Step, *text, &base32Values, 5, 13)
			if digits > 0 {
				s.decodeAs(l, base32Step, *text, &hex32Values, 5, longToken)
			}
		}
	}
}

func hasOneCaseStretch(text []byte) bool {
	lastLower, lastUpper := -1, -1
	for i, c := range text {
		if classes[c]&lower != 0 {
			lastLower = i
		} else if classes[c]&upper != 0 {
			lastUpper = i
		}
		if i-min(lastLower, lastUpper) >= 24 {
			return true
		}
	}
	return false
}

// withoutHexMarks returns text without the 0x, x or u before each of its
// numbers, or nil if it is not such a list.
func withoutHexMarks(text []byte) []byte {
	marks := 0
	for _, c := range text {
		if folded[c] == 'x' || folded[c] == 'u' {
			marks++
		}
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
func (s *search) decodeAs(l layer, step string, text []byte, alphabet *[256]byte, width uint, least int) {
	l.step = step
	alignments := 8 / int(width&-width)
	for start := 0; start+least <= len(text); {
		end := start
		for end < len(text) && (alphabet[text[end]] != invalid || text[end] < ' ') {
			end++
		}
		for skip := 0; skip < alignments && end-start-skip >= least && s.work >= 0; skip++ {
			out := s.scratch(0)
			*out = appendDecoded(*out, text[start:end], alphabet, width, skip)
			l.data = *out
			s.enter(l)
		}
		start = end + 1
	}
}

func appendDecoded(out, text []byte, alphabet *[256]byte, width uint, skip int) []byte {
	var pending uint64
	var count uint
	for _, c := range text {
		v := alphabet[c]
		if v == invalid {
			continue
		}
		if skip > 0 {
			skip--
			continue
		}
		pending = pending<<(width&7) | uint64(v)
		if count += width; count >= 8 {
			count -= 8
			out = append(out, byte(pending>>(count&7)))
		}
	}
	return out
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

// joinChunks enters text that has one separator at even intervals, without the
// separators. It takes the word from start to end for a chunk, looks no further
// back than floor, and returns where the next look may start.
func (s *search) joinChunks(data []byte, floor, start, end int) int {
	next := end + 1
	for next < len(data) && next-end < maxSeparator && !isAlnum(data[next]) {
		next++
	}
	size, period := end-start, next-start
	if end+period >= len(data) || data[end+period] != data[end] {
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
