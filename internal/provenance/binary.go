package provenance

import (
	"bufio"
	"bytes"
	"compress/flate"
	"io"
	"math/bits"
	"sync"
)

// inflateCost is the work charged for trying a stream, however little it gives.
const inflateCost = 512

var inflaters = sync.Pool{New: func() any { return flate.NewReader(bufio.NewReader(nil)) }}

// inflate enters each gzip and zlib stream in data, and one that fills it backwards.
func (s *search) inflate(data []byte) {
	for _, first := range [...]byte{0x1f, 0x78} {
		for at := 0; s.work >= 0; at++ {
			i := bytes.IndexByte(data[at:], first)
			if i < 0 {
				break
			}
			at += i
			if step, size := header(data[at:]); size > 0 {
				s.inflateStream(layer{step: step, start: at}, data[at+size:], at+size)
			}
		}
	}
	if n := len(data); n > gramSize && (data[n-1] == 0x1f || data[n-1] == 0x78) {
		text := s.scratch(1)
		*text = backwards.apply(*text, data)
		if step, size := header(*text); size > 0 {
			s.inflateStream(layer{step: step, orientation: backwards}, (*text)[size:], size)
		}
	}
}

// header returns the kind and size of the gzip or zlib header that b starts with.
func header(b []byte) (step string, size int) {
	if len(b) < 11 {
		return "", 0
	}
	if b[0] == 0x78 && (b[1] == 0x01 || b[1] == 0x5e || b[1] == 0x9c || b[1] == 0xda) {
		return zlibStep, 2
	}
	if b[0] != 0x1f || b[1] != 0x8b || b[2] != 8 {
		return "", 0
	}
	const hasCRC, hasExtra, hasName, hasComment = 2, 4, 8, 16
	flags, size := b[3], 10
	if flags&hasExtra != 0 && len(b) > 12 {
		size += 2 + int(b[10]) + int(b[11])<<8
	}
	for _, text := range [...]byte{hasName, hasComment} {
		if flags&text != 0 && size < len(b) {
			size += bytes.IndexByte(b[size:min(len(b), size+1024)], 0) + 1
		}
	}
	if size += int(flags & hasCRC); size >= len(b) {
		return "", 0
	}
	return gzipStep, size
}

func (s *search) inflateStream(l layer, stream []byte, offset int) {
	in := bytes.NewReader(stream)
	inflater := inflaters.Get().(io.ReadCloser)
	_ = inflater.(flate.Resetter).Reset(in, nil) // it cannot fail
	var out bytes.Buffer
	// One bomb gets half of what is left, so that it cannot hide the streams after it.
	// A stream that is cut short or damaged still gives what came before the fault.
	n, _ := out.ReadFrom(io.LimitReader(inflater, int64(s.inflatable/2)))
	inflaters.Put(inflater)
	used := len(stream) - in.Len()
	s.inflatable -= int(n)
	s.work += 2*int(n) - inflateCost - used
	l.data, l.end = out.Bytes(), offset+used
	if l.orientation != 0 {
		l.end = offset + len(stream)
	}
	s.large = s.large || n > maxPooled
	s.enter(l)
}

// keysToText holds, for each byte, the set of keys that XOR it into base64's alphabets.
var keysToText = func() (sets [256][4]uint64) {
	for b := range sets {
		for key := 1; key < 256; key++ {
			if c := b ^ key; base64Values[c] != invalid || c == '=' || c == '\n' {
				sets[b][key/64] |= 1 << (key % 64)
			}
		}
	}
	return sets
}()

// guessKey enters data under each key that turns all of it into encoded text or
// a compressed stream. An XORed token itself needs no guess: see scanDeltas.
func (s *search) guessKey(data []byte) {
	if len(data) < minJoined {
		return
	}
	keys := keysToText[data[0]]
	for _, c := range data[1:] {
		set := &keysToText[c]
		keys = [4]uint64{keys[0] & set[0], keys[1] & set[1], keys[2] & set[2], keys[3] & set[3]}
		if keys[0]|keys[1]|keys[2]|keys[3] == 0 {
			break
		}
	}
	if key := data[0] ^ 0x1f; key != 0 && data[1]^key == 0x8b && data[2]^key == 8 {
		keys[key/64] |= 1 << (key % 64)
	}
	if key := data[0] ^ 0x78; key != 0 && (data[1]^key == 0x9c || data[1]^key == 0xda) {
		keys[key/64] |= 1 << (key % 64)
	}
	if keys == [4]uint64{} {
		return
	}
	// Only a layer that was decoded as bytes, or the input, is worth the guesses.
	for i := range s.layers {
		if s.layers[i].step == xorStep {
			return
		}
	}
	if len(s.layers) > 3 || s.layers[len(s.layers)-1].step == separators {
		return
	}
	// Trying wrong keys must not use up the work that the rest of the input is due.
	before := s.work
	for word, set := range keys {
		for ; set != 0 && before-s.work < workFloor/4+8*len(data); set &= set - 1 {
			key := byte(word*64 + bits.TrailingZeros64(set))
			out := s.scratch(0)
			for _, c := range data {
				*out = append(*out, c^key)
			}
			s.enter(layer{data: *out, step: xorStep, end: len(data)})
		}
	}
}
