package provenance

import (
	"bufio"
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"sync"
)

// inflateCost is the work charged for trying a stream, however little it gives.
const inflateCost = 512

// minStream is more bytes than noise is usually read for after a false header.
const minStream = 48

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
			switch step, size := header(data[at:]); {
			case size == 0:
			case step == zlibStep && !s.inImage && bytes.HasSuffix(data[:at], []byte("IDAT")):
				s.inflatePixels(layer{step: step, start: at}, data[at+size:], at+size)
			default:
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

// zlibLevels are the second bytes of a zlib header, one for each level of compression.
var zlibLevels = []byte{0x01, 0x5e, 0x9c, 0xda}

// header returns the kind and size of the gzip or zlib header that b starts with.
func header(b []byte) (step string, size int) {
	if len(b) < 11 {
		return "", 0
	}
	if b[0] == 0x78 && bytes.IndexByte(zlibLevels, b[1]) >= 0 {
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
	size += int(flags & hasCRC)
	if size >= len(b) {
		return "", 0
	}
	return gzipStep, size
}

// isCorrupt reports whether the start of a stream, under an XOR key, soon has a fault.
func isCorrupt(start []byte, key byte) bool {
	head := make([]byte, len(start))
	for i, c := range start {
		head[i] = c ^ key
	}
	inflater := inflaters.Get().(io.ReadCloser)
	defer inflaters.Put(inflater)
	_ = inflater.(flate.Resetter).Reset(bytes.NewReader(head), nil) // It cannot fail.
	_, err := io.CopyN(io.Discard, inflater, int64(len(head)))
	return errors.As(err, new(flate.CorruptInputError))
}

// inflatePixels enters a PNG image's pixels. Those of any screenshot pass the
// limits, so they have an allowance of their own and leave the rest its share.
func (s *search) inflatePixels(l layer, stream []byte, offset int) {
	if s.pixels.work < 0 {
		return
	}
	s.allowance, s.pixels, s.inImage = s.pixels, s.allowance, true
	s.inflateStream(l, stream, offset)
	s.allowance, s.pixels, s.inImage = s.pixels, s.allowance, false
}

func (s *search) inflateStream(l layer, stream []byte, offset int) {
	in := bytes.NewReader(stream)
	inflater := inflaters.Get().(io.ReadCloser)
	_ = inflater.(flate.Resetter).Reset(in, nil) // It cannot fail.
	var out bytes.Buffer
	// One bomb gets half of what is left, so that it cannot hide the streams after it.
	// A stream that is cut short or damaged still gives what came before the fault.
	n, _ := out.ReadFrom(io.LimitReader(inflater, int64(s.inflatable/2)))
	if int(n) == s.inflatable/2 {
		more, _ := io.CopyN(io.Discard, inflater, 1)
		s.cut = s.cut || more > 0
	}
	inflaters.Put(inflater)
	used := len(stream) - in.Len()
	if used >= minStream {
		s.streams++
	}
	s.inflatable -= int(n)
	s.work += 2*int(n) - inflateCost - used
	l.data, l.end = out.Bytes(), offset+used
	if l.orientation != 0 {
		l.end = offset + len(stream)
	}
	s.large = s.large || n > maxPooled
	s.enter(l)
}
