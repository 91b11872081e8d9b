package provenance

import "bytes"

// This file decodes runs of hex, base32 and base64.

// An alphabet maps a character to its value, or to one of these.
const (
	ignored = 0x80
	invalid = 0xff
	// onlyInvalid is a bit that no other value has.
	onlyInvalid = 0x40
)

func values(alphabets ...string) (table [256]byte) {
	for i := range table {
		table[i] = invalid
		if i < ' ' {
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
		isLineBreak := c == '\n' || c == '\r'
		if classes[c]&k != 0 || classes[c] == 0 && !isLineBreak {
			return invalid
		}
		return 0
	})
}

var inRun, noSymbol, noLower, noUpper = except(0), except(symbol64), except(lower), except(upper)

// trimRun drops from a stretch of base64's characters and line breaks the breaks at
// either end, and first lines that are too short to be wrapped text.
func trimRun(data []byte, start, end int) (int, int) {
	const minLine = 4
	for end > start && !isAlnum(data[end-1]) {
		end--
	}
	first, last := -1, 0 // These are the first letter or digit of the line, and its last so far.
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
	start, end = trimRun(data, start, end)
	if end-start < minEncoded || s.work < 0 {
		return
	}
	run := data[start:end]
	uppers, lowers, digits, hexes := census(run)
	longest := 0 // It is exact only between the lengths that matter below.
	for from, to := range stretches(run, &noSymbol, 13) {
		longest = max(longest, to-from)
		if longest > longToken+4 {
			break
		}
	}
	onlyHex := hexes == uppers+lowers+digits
	mixedCase := uppers > 0 && lowers > 0
	fits64 := uppers+digits >= 3 || longest >= longToken
	fits32 := digits > 0 || lowers == 0 || longest > longToken+4
	as64 := !onlyHex && mixedCase && fits64
	as32 := !onlyHex && longest >= 13 && fits32
	as16 := digits >= 4 && longest >= 2*gramSize
	mayBeEncoded := as64 || as32 || as16
	if !mayBeEncoded || 2*lowers > len(run) && isIdentifier(run) {
		return
	}
	for padded := end + 6; end < min(padded, len(data)) && data[end] == '='; {
		end++
	}
	as := readings{
		hex: as16, markedHex: as16 && len(run)-hexes >= gramSize, base64: as64,
		base32: as32, hex32: digits > 0, mixedCase: mixedCase,
	}
	// Silence and flat colour decode to more of their kind, until the work limit.
	// Only a compressed stream needs all of a repetition.
	if short := withoutRepeats(run); short != nil {
		streams := s.streams
		s.decodeEachWay(short, start, end, as)
		if s.streams == streams {
			return
		}
	}
	s.decodeEachWay(run, start, end, as)
}

// readings says what a run could be.
type readings struct {
	hex, markedHex, base64, base32, hex32, mixedCase bool
}

// withoutRepeats returns a run with each long repetition cut short, or nil if it has none.
func withoutRepeats(run []byte) (short []byte) {
	const block, kept = 48, 8
	if len(run) <= block*kept {
		return nil
	}
	for _, lineBreak := range []string{"\r", "\n"} {
		if bytes.Contains(run, []byte(lineBreak)) {
			run = bytes.ReplaceAll(run, []byte(lineBreak), nil)
		}
	}
	copied, repeats := 0, 0
	for i := block; i+block <= len(run); i += block {
		if !bytes.Equal(run[i-block:i], run[i:i+block]) {
			repeats = 0
			continue
		}
		repeats++
		if repeats >= kept {
			short, copied = append(short, run[copied:i]...), i+block
		}
	}
	if copied == 0 {
		return nil
	}
	return append(short, run[copied:]...)
}

// decodeEachWay enters a run, which stands for the span from start to end, in each orientation.
func (s *search) decodeEachWay(run []byte, start, end int, as readings) {
	// Base32 has one case. A longer run may have a word stuck to it.
	var oneCase [][]byte
	if as.base32 && !as.mixedCase {
		oneCase = [][]byte{run}
	} else if as.base32 {
		oneCase = oneCaseParts(run)
	}
	s.eachOrientation(len(run), func(s *search, o orientation) {
		text := s.scratch(1)
		*text = o.apply(*text, run)
		l := layer{orientation: o, start: start, end: end}
		if as.hex {
			s.decodeAs(&l, hexStep, *text, &hexValues, 4, 2*gramSize)
		}
		if as.markedHex {
			s.decodeAs(&l, hexStep, withoutHexMarks(*text), &hexValues, 4, 2*gramSize)
		}
		if as.base64 {
			s.decodeAs(&l, base64Step, *text, &base64Values, 6, minEncoded)
		}
		for _, part := range oneCase {
			*text = o.apply(*text, part)
			s.decodeAs(&l, base32Step, *text, &base32Values, 5, 13)
			if as.hex32 {
				s.decodeAs(&l, base32Step, *text, &hex32Values, 5, longToken)
			}
		}
	})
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
