package provenance

import (
	"math/bits"
	"strings"
	"unicode/utf8"
)

// This file finds encoded text under XOR. An XORed token itself needs no guess
// at the key: see scanDeltas.

const (
	// keySample is how many bytes from the middle of a span a key must explain.
	keySample = 48
	// binaryGap is how many printable bytes in a row may be part of binary data.
	binaryGap = 16
	// trialSize is how much of a long stream is inflated to test a key.
	trialSize = 2048
)

// keySet is a set of one-byte keys.
type keySet [4]uint64

func (k *keySet) add(key byte) { k[key/64] |= 1 << (key % 64) }

// keysToText holds, for each byte, the keys that turn it into one that encodings use.
var keysToText = func() (sets [256]keySet) {
	for b := range sets {
		for key := 1; key < 256; key++ {
			if c := byte(b ^ key); base64Values[c] < ignored || strings.IndexByte("=\n\x00 .,:%\\&#;", c) >= 0 {
				sets[b].add(byte(key))
			}
		}
	}
	return sets
}()

var binaryBytes = tabulate(func(c byte) bool {
	switch c {
	case '\n', '\t', '\r', 0:
		return false
	default:
		return c > '~' || c < ' '
	}
})

func isBinary(c byte) bool { return binaryBytes[c] }

// guessKeys tries keys on a layer that is all data, or on the binary spans of
// one that is text.
func (s *search) guessKeys(data []byte) {
	for i := range s.layers {
		if s.layers[i].step == xorStep {
			return
		}
	}
	switch s.layers[len(s.layers)-1].step {
	case base64Step, base32Step, hexStep, decimal, gzipStep, zlibStep:
		s.guessKey(data, 0, len(data), 0)
		return
	}
	for i := nextBinary(data, 0); i < len(data); i = nextBinary(data, i+1) {
		start, end, controls := i, i, false
		for ; i < len(data) && i-end <= binaryGap; i++ {
			if isBinary(data[i]) {
				end, controls = i+1, controls || data[i] < ' '
			}
		}
		if controls || !utf8.Valid(data[start:end]) {
			s.guessKey(data, start, end, binaryGap)
		}
	}
}

// guessKey enters a span, and a margin around it, under each key that makes it
// encoded text or a compressed stream.
func (s *search) guessKey(data []byte, start, end, margin int) {
	if end-start < minJoined-4 {
		return
	}
	skip := min(max(2, (end-start-keySample)/2), (end-start-minJoined+4)/2)
	keys := keysToText[data[start+skip]]
	for _, c := range data[start+skip : end-skip] {
		set := &keysToText[c]
		keys = keySet{keys[0] & set[0], keys[1] & set[1], keys[2] & set[2], keys[3] & set[3]}
		if keys == (keySet{}) {
			break
		}
	}
	for i := max(0, start-3); i <= start+3; i++ {
		switch a, b, c := data[i], data[i+1], data[i+2]; {
		case a != 0x1f && a^b == 0x1f^0x8b && a^c == 0x1f^8:
			keys.add(a ^ 0x1f)
		case a != 0x78 && (a^b == 0x78^0x9c || a^b == 0x78^0xda):
			// This header is so short that noise often has one, and a long layer is costly to try.
			if keys == (keySet{}) && end-i > 2*trialSize && isCorrupt(data[i+2:i+2+trialSize], a^0x78) {
				end = i + 2 + trialSize
			}
			keys.add(a ^ 0x78)
		}
	}
	start, end = max(0, start-margin), min(len(data), end+margin)
	// Wrong keys draw on an allowance of their own, so that they cannot use up
	// the work that the rest of the input is due.
	s.work, s.guesswork = s.guesswork, s.work
	for word, set := range keys {
		for ; set != 0 && s.work >= 0; set &= set - 1 {
			key := byte(word*64 + bits.TrailingZeros64(set))
			out := s.scratch(0)
			for _, c := range data[start:end] {
				*out = append(*out, c^key)
			}
			s.enter(layer{data: *out, step: xorStep, start: start, end: end})
		}
	}
	s.work, s.guesswork = s.guesswork, s.work
}
