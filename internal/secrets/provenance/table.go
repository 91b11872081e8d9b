package provenance

import (
	"bytes"
	"iter"
	"math/bits"
	"math/rand/v2"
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
	filter filter
	refs   map[uint64][]ref
	// used has each bit that some key has.
	used uint64
}

func newTable(entries []entry) table {
	t := table{
		filter: newFilter(len(entries)),
		refs:   make(map[uint64][]ref, len(entries)),
	}
	single := make([]ref, len(entries))
	for i, e := range entries {
		t.filter.add(e.key)
		t.used |= e.key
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

// filter is a Bloom filter that keeps each key in one word.
type filter []uint64

func newFilter(keys int) filter { return make(filter, 1<<bits.Len(uint(keys/6+64))) }

func (f filter) probe(key uint64) (word *uint64, mask uint64) {
	h := key * 0x9e3779b97f4a7c15
	return &f[h>>44&uint64(len(f)-1)], masks[h>>34%uint64(len(masks))]
}

func (f filter) add(key uint64) {
	word, mask := f.probe(key)
	*word |= mask
}

func (f filter) mayHold(key uint64) bool {
	word, mask := f.probe(key)
	return *word&mask == mask
}

// masks holds patterns of four bits, as looking one up is quicker than making it.
var masks = func() (masks [1024]uint64) {
	random := rand.NewPCG(1, 1)
	for i := range masks {
		for bits.OnesCount64(masks[i]) < 4 {
			masks[i] |= 1 << (random.Uint64() % 64)
		}
	}
	return masks
}()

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
	isHexLetter := 'a' <= c|0x20 && c|0x20 <= 'f'
	if '0' <= c && c <= '9' || isHexLetter {
		k = hexDigit
	}
	switch {
	case 'a' <= c && c <= 'z':
		k |= lower
	case 'A' <= c && c <= 'Z':
		k |= upper
	case '0' <= c && c <= '9':
		k |= digit
	case c == '+', c == '/', c == '-', c == '_':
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

// alnumCount is 1 for a letter or digit, and 0 for any other byte.
var alnumCount = tabulate(func(c byte) uint8 { return min(folded[c], 1) })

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

// occurrences yields the offset of each occurrence of a text that is not empty.
func occurrences(data, text []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at += len(text) {
			i := bytes.Index(data[at:], text)
			at += i
			if i < 0 || !yield(at) {
				return
			}
		}
	}
}
