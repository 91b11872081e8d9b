package provenance

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"slices"
)

// This file holds the loops that every byte of a layer goes through. They avoid
// branches that depend on the data, and take eight bytes at a time where they can.

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// between sets the high bit of each byte of w that is from lo to hi. No byte of w may be over 127.
func between(w, lo, hi uint64) uint64 {
	return (w + (0x80-lo)*lowBits) &^ (w + (0x7f-hi)*lowBits) & highBits
}

// alnumBits has a bit for each of data's first 64 bytes, set for a letter or digit.
func alnumBits(data []byte) (set uint64) {
	if len(data) < 64 {
		var padded [64]byte
		copy(padded[:], data)
		data = padded[:]
	}
	block := (*[64]byte)(data)
	for i := 0; i <= 56; i += 8 {
		w := binary.LittleEndian.Uint64(block[i:])
		ascii := w &^ highBits
		found := (between(ascii|0x20*lowBits, 'a', 'z') | between(ascii, '0', '9')) &^ w
		const gather = 0x0002040810204081 // This moves the eight high bits into the top byte.
		set = set>>8 | found*gather&(0xff<<56)
	}
	return set
}

// words yields the span of each run of letters and digits.
func words(data []byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		var start int
		var open uint64 // 1 while a word runs on from the block before
		for base := 0; base <= len(data); base += 64 {
			set := alnumBits(data[base:])
			before := set<<1 | open
			starts := set &^ before
			for ends := before &^ set; ends != 0; ends &= ends - 1 {
				if open == 0 {
					start, starts = base+bits.TrailingZeros64(starts), starts&(starts-1)
				}
				open = 0
				if !yield(start, base+bits.TrailingZeros64(ends)) {
					return
				}
			}
			open = set >> 63
			if starts != 0 {
				start = base + bits.TrailingZeros64(starts)
			}
		}
	}
}

// nextStretch returns the first span of data, from an offset on, that is at least
// least long and has no byte that is invalid in the alphabet. It is empty if
// there is none. Least must be eight or more.
func nextStretch(data []byte, from int, alphabet *[256]byte, least int) (start, end int) {
	for start = from; start+least <= len(data); {
		// Looking at eight bytes at the far end skips most of a text that has no stretch.
		b := (*[8]byte)(data[start+least-8:])
		front := uint64(alphabet[b[0]]) | uint64(alphabet[b[1]])<<8 |
			uint64(alphabet[b[2]])<<16 | uint64(alphabet[b[3]])<<24
		back := uint64(alphabet[b[4]])<<32 | uint64(alphabet[b[5]])<<40 |
			uint64(alphabet[b[6]])<<48 | uint64(alphabet[b[7]])<<56
		bad := (front | back) & (onlyInvalid * lowBits)
		if bad != 0 {
			start += least - bits.LeadingZeros64(bad)/8
			continue
		}
		i := start + least - 9
		for i >= start && alphabet[data[i]] != invalid {
			i--
		}
		if i >= start {
			start = i + 1
			continue
		}
		for end = start + least; end+4 <= len(data); end += 4 {
			if b := data[end : end+4]; alphabet[b[0]]|alphabet[b[1]]|alphabet[b[2]]|alphabet[b[3]] == invalid {
				break
			}
		}
		for end < len(data) && alphabet[data[end]] != invalid {
			end++
		}
		return start, end
	}
	return len(data), len(data)
}

// stretches yields each span that nextStretch finds.
func stretches(data []byte, alphabet *[256]byte, least int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start, end := nextStretch(data, 0, alphabet, least); start < end && yield(start, end); {
			start, end = nextStretch(data, end, alphabet, least)
		}
	}
}

// squeeze writes data's letters and digits to out, in lower case, and counts them.
// Out must be as long as data.
func squeeze(out, data []byte) (n int) {
	keep := func(c byte) {
		out[n] = folded[c]
		n += int(alnumCount[c])
	}
	for ; len(data) >= 4; data = data[4:] {
		keep(data[0])
		keep(data[1])
		keep(data[2])
		keep(data[3])
	}
	for _, c := range data {
		keep(c)
	}
	return n
}

// tallies holds a 16-bit counter for each of four classes.
var tallies = tabulate(func(c byte) (tally uint64) {
	for i, k := range [...]class{upper, lower, digit, hexDigit} {
		if classes[c]&k != 0 {
			tally |= 1 << (16 * i)
		}
	}
	return tally
})

// census counts text's characters by class.
func census(text []byte) (uppers, lowers, digits, hexes int) {
	for part := range slices.Chunk(text, math.MaxUint16) {
		var sum uint64
		for _, c := range part {
			sum += tallies[c]
		}
		uppers, lowers = uppers+int(uint16(sum)), lowers+int(uint16(sum>>16))
		digits, hexes = digits+int(uint16(sum>>32)), hexes+int(sum>>48)
	}
	return uppers, lowers, digits, hexes
}

// rotate applies rot13 in place.
func rotate(text []byte) {
	for ; len(text) >= 8; text = text[8:] {
		w := binary.LittleEndian.Uint64(text)
		small := w&^highBits | 0x20*lowBits
		up, down := between(small, 'a', 'm')&^w, between(small, 'n', 'z')&^w
		binary.LittleEndian.PutUint64(text, w+up>>7*13-down>>7*13)
	}
	for i, c := range text {
		text[i] = rot13[c]
	}
}

// nextBinary returns the offset of the first binary byte from i on, or data's length.
func nextBinary(data []byte, i int) int {
	for ; i < len(data); i++ {
		for ; i+8 < len(data); i += 8 {
			w := binary.LittleEndian.Uint64(data[i:])
			if other := highBits &^ (between(w&^highBits, ' ', '~') &^ w); other != 0 {
				i += bits.TrailingZeros64(other) / 8
				break
			}
		}
		if isBinary(data[i]) {
			break
		}
	}
	return i
}

// pack writes the values of text's characters to out, width bits each, and
// counts the bits. Out must be eight bytes longer than text.
func pack(out, text []byte, alphabet *[256]byte, width uint) (size int) {
	var pending uint64
	var count, at uint
	scale := uint64(1) << width
	for len(text) > 0 {
		if len(text) >= 8 {
			a, b := uint64(alphabet[text[0]]), uint64(alphabet[text[1]])
			c, d := uint64(alphabet[text[2]]), uint64(alphabet[text[3]])
			e, f := uint64(alphabet[text[4]]), uint64(alphabet[text[5]])
			g, h := uint64(alphabet[text[6]]), uint64(alphabet[text[7]])
			if a|b|c|d|e|f|g|h < ignored {
				front, back := ((a*scale+b)*scale+c)*scale+d, ((e*scale+f)*scale+g)*scale+h
				pending = pending<<(8*width&63) | front<<(4*width&63) | back
				binary.BigEndian.PutUint64(out[at:], pending<<((64-count-8*width)&63))
				at, text = at+width, text[8:]
				continue
			}
		}
		if v := alphabet[text[0]]; v < ignored {
			pending, count = pending*scale|uint64(v), count+width
			binary.BigEndian.PutUint16(out[at:], uint16(pending<<((16-count)&63)))
			at, count = at+count/8, count%8
		}
		text = text[1:]
	}
	return int(8*at + count)
}

// shift fills out with the bits of packed from an offset on. Both need eight bytes of spare capacity.
func shift(out, packed []byte, offset int) {
	packed, by := packed[offset/8:cap(packed)], uint(offset%8)
	for i := 0; i < len(out); i += 7 {
		binary.BigEndian.PutUint64(out[i:i+8], binary.BigEndian.Uint64(packed[i:i+8])<<by)
	}
}

// resize gives a buffer a length, and eight bytes of spare capacity. Its contents are arbitrary.
func resize(buffer *[]byte, size int) []byte {
	if cap(*buffer) < size+8 {
		*buffer = make([]byte, size+size/8+8)
	}
	return (*buffer)[:size]
}
