package frame

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// MaxLine is the length in bytes of the longest line that is read.
const MaxLine = 64 << 20

// ErrLong stands for a line over MaxLine, which has been passed over.
var ErrLong = errors.New("a line longer than 64 MiB")

// Lines splits a stream.
type Lines struct{ r *bufio.Reader }

// NewLines returns a reader of r's lines.
func NewLines(r io.Reader) Lines { return Lines{bufio.NewReaderSize(r, 64<<10)} }

// Next returns a line with its ending, valid until the next call. With ErrLong it
// returns the line's start, and reading may go on.
func (l Lines) Next() ([]byte, error) {
	line, err := l.r.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		// Growing one slice would copy a long line several times over.
		parts, size := [][]byte{bytes.Clone(line)}, len(line)
		for errors.Is(err, bufio.ErrBufferFull) {
			line, err = l.r.ReadSlice('\n')
			if size <= MaxLine {
				parts, size = append(parts, bytes.Clone(line)), size+len(line)
			}
		}
		line = bytes.Join(parts, nil)
		if len(line) > MaxLine {
			return line, ErrLong
		}
	}
	if len(line) > 0 {
		return line, nil
	}
	return nil, err
}
