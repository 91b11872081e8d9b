package wasi

import (
	"cmp"
	"io"
)

// transfer moves each of the buffers that the second and third arguments list,
// until one falls short, and stores the total.
func (c call) transfer(result uint64, move func([]byte) (int, errno)) errno {
	if c.args[2] > maxVectors {
		return errInvalid
	}
	vectors, ok := c.bytes(c.args[1], 8*c.args[2])
	if !ok {
		return errFault
	}
	total := 0
	for ; len(vectors) > 0 && total < maxBytes; vectors = vectors[8:] {
		buffer, ok := c.bytes(uint64(le.Uint32(vectors)), uint64(le.Uint32(vectors[4:])))
		if !ok {
			return errFault
		}
		if len(buffer) == 0 {
			continue
		}
		n, err := move(buffer)
		total += n
		if err != success && total == 0 {
			return err
		}
		if n < len(buffer) {
			break
		}
	}
	return c.put32(result, total)
}

func fdRead(c call) errno {
	d := c.descriptors[c.args[0]]
	if d == nil || d.stream != stdin {
		return locked(func(c call) errno { return c.readFile(c.args[3], nil) })(c)
	}
	// Go asks not to block, so that its other goroutines can run.
	wait := d.flags&flagNonblock == 0
	return c.transfer(c.args[3], func(b []byte) (int, errno) {
		if ready, _, _ := c.stdin.poll(); !ready && !wait {
			return 0, errAgain
		}
		wait = false
		n, _ := c.stdin.Read(b) // Its only error is the end of input, which WASI tells by no bytes.
		return n, success
	})
}

func fdPread(c call) errno { return c.readFile(c.args[4], &c.args[3]) }

// readFile reads at an offset, or at the descriptor's own.
func (c call) readFile(result uint64, offset *uint64) errno {
	d, err := c.file()
	if err != success || !d.readable {
		return cmp.Or(err, errBadFile)
	}
	offset = cmp.Or(offset, &d.offset)
	return c.transfer(result, func(b []byte) (int, errno) {
		n := copy(b, d.node.data[min(*offset, uint64(len(d.node.data))):])
		*offset += uint64(n)
		return n, success
	})
}

func fdWrite(c call) errno {
	var w io.Writer
	switch d := c.descriptors[c.args[0]]; {
	case d != nil && d.stream == stdout:
		w = c.stdout
	case d != nil && d.stream == stderr:
		w = c.stderr
	default:
		return locked(func(c call) errno { return c.writeFile(c.args[3], nil) })(c)
	}
	return c.transfer(c.args[3], func(b []byte) (int, errno) {
		n, err := w.Write(b)
		if err != nil {
			return n, errPipe
		}
		return n, success
	})
}

func fdPwrite(c call) errno { return c.writeFile(c.args[4], &c.args[3]) }

// writeFile writes at an offset, or at the descriptor's own.
func (c call) writeFile(result uint64, offset *uint64) errno {
	d, err := c.file()
	if err != success || !d.writable {
		return cmp.Or(err, errBadFile)
	}
	if offset == nil {
		offset = &d.offset
		if d.flags&flagAppend != 0 {
			d.offset = uint64(len(d.node.data))
		}
	}
	c.fs.log.wrote(d)
	return c.transfer(result, func(b []byte) (int, errno) {
		end := min(*offset, maxBytes) + uint64(len(b))
		if err := c.fs.resize(d.node, max(end, uint64(len(d.node.data)))); err != success {
			return 0, err
		}
		copy(d.node.data[*offset:], b)
		*offset = end
		return len(b), success
	})
}
