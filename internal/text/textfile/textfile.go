// Package textfile reads text files that someone else made: they may be huge,
// in UTF-16, or no files at all.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The reasons that Read refuses a path, for errors.Is.
var (
	ErrNotRegular = errors.New("not a regular file")
	ErrTooLarge   = errors.New("file is too large")
)

// Read returns a regular file's text as UTF-8. A file of more than limit bytes
// is an error. Read follows symlinks: where they may lead is the caller's affair.
func Read(path string, limit int64) ([]byte, error) {
	data, err := ReadBytes(path, limit)
	return Decode(data), err
}

// ReadBytes is Read for a file that is not text.
func ReadBytes(path string, limit int64) ([]byte, error) {
	check := func(info fs.FileInfo, err error) error {
		if err == nil && !info.Mode().IsRegular() {
			return &fs.PathError{Op: "read", Path: path, Err: ErrNotRegular}
		}
		return err
	}
	// Opening a device can have effects, so look first. The flag and the second
	// look cover a file that is swapped for a FIFO in between.
	if err := check(os.Stat(path)); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err := check(info, err); err != nil {
		return nil, err
	}
	var data bytes.Buffer
	if info.Size() <= limit {
		data.Grow(int(info.Size()) + bytes.MinRead)
		if _, err := data.ReadFrom(io.LimitReader(f, max(limit, limit+1))); err != nil {
			return nil, err
		}
	}
	if max(info.Size(), int64(data.Len())) > limit {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("%w (over %d bytes)", ErrTooLarge, limit)}
	}
	return data.Bytes(), nil
}

// Decode returns text as UTF-8, without its byte order mark. Text with no mark is returned as it is.
func Decode(data []byte) []byte {
	// The decoders replace what is malformed, so they return no error.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text
}

// CheckNoNUL refuses decoded text with a NUL byte, which no format that mcpscan reads allows.
// A parser's own error would not name the cause.
func CheckNoNUL(text []byte) error {
	before, _, found := bytes.Cut(text, []byte{0})
	if !found {
		return nil
	}
	return fmt.Errorf("line %d: it has a NUL byte, so it is binary or UTF-16 with no byte order mark: "+
		"save it as UTF-8", 1+bytes.Count(before, []byte("\n")))
}
