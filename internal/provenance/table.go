package provenance

import (
	"bytes"
	"iter"
	"math/bits"
)

// ref is a place in one form of one token.
type ref struct {
	token, at   int32
	orientation orientation
}

type entry struct {
	key uint64
	ref ref
}

// table maps keys to places in tokens, behind a Bloom filter that is small
// enough to stay in the processor's cache.
type table struct {
	filter []uint64
	refs   map[uint64][]ref
}

func newTable(entries []entry) table {
	t := table{
		filter: make([]uint64, 1<<bits.Len(uint(len(entries)/3+64))),
		refs:   make(map[uint64][]ref, len(entries)),
	}
	single := make([]ref, len(entries))
	for i, e := range entries {
		word, mask := probe(e.key)
		t.filter[word&uint64(len(t.filter)-1)] |= mask
		refs := t.refs[e.key]
		if len(refs) == 0 {
			single[i] = e.ref
			t.refs[e.key] = single[i : i+1 : i+1]
			continue
		}
		// Keeping only the first place in a form bounds the work on a repetitive one.
		if last := refs[len(refs)-1]; last.token != e.ref.token || last.orientation != e.ref.orientation {
			t.refs[e.key] = append(refs, e.ref)
		}
	}
	return t
}

func probe(key uint64) (word, mask uint64) {
	h := key * 0x9e3779b97f4a7c15
	return h >> 44, 1<<(h>>38&63) | 1<<(h>>32&63)
}

func mayHold(filter []uint64, key uint64) bool {
	word, mask := probe(key)
	return filter[word&uint64(len(filter)-1)]&mask == mask
}

// class is a set of kinds of character.
type class uint8

const (
	lower class = 1 << iota
	upper
	digit
	hexDigit
	symbol64 // one of the four symbols in the base64 alphabets
	alnum    = lower | upper | digit
)

func tabulate[T any](f func(c byte) T) (table [256]T) {
	for i := range table {
		table[i] = f(byte(i))
	}
	return table
}

var classes = tabulate(func(c byte) (k class) {
	if '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'f' {
		k = hexDigit
	}
	switch {
	case 'a' <= c && c <= 'z':
		k |= lower
	case 'A' <= c && c <= 'Z':
		k |= upper
	case '0' <= c && c <= '9':
		k |= digit
	case c == '+' || c == '/' || c == '-' || c == '_':
		k = symbol64
	}
	return k
})

// folded holds a letter or digit in lower case, and 0 for any other byte.
var folded = tabulate(func(c byte) byte {
	if isAlnum(c) {
		return c | 0x20
	}
	return 0
})

// stride is 8 for a letter or digit, and 0 for any other byte.
var stride = tabulate(func(c byte) uint8 { return 8 * min(folded[c], 1) })

var rot13 = tabulate(func(c byte) byte {
	switch {
	case folded[c] > 'm':
		return c - 13
	case folded[c] >= 'a':
		return c + 13
	}
	return c
})

func isAlnum(c byte) bool { return classes[c]&alnum != 0 }

// words yields the span of each run of letters and digits.
func words(data []byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i := 0; i < len(data); i++ {
			start := i
			for i < len(data) && isAlnum(data[i]) {
				i++
			}
			if i > start && !yield(start, i) {
				return
			}
		}
	}
}

// occurrences yields the offset of each occurrence of a text that is not empty.
func occurrences(data, text []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at += len(text) {
			i := bytes.Index(data[at:], text)
			if at += i; i < 0 || !yield(at) {
				return
			}
		}
	}
}
