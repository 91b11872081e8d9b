// Package textfile reads text files that someone else made: they may be huge,
// in UTF-16, or no files at all.
package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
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

// Decode drops a byte order mark and turns UTF-16 into UTF-8. Without a mark,
// UTF-16 is known by starting with ASCII. Anything else is returned as it is.
func Decode(data []byte) []byte {
	var order unicode.Endianness
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return data[3:]
	case bytes.HasPrefix(data, []byte("\xff\xfe")), startsWithWideASCII(data, 0):
		order = unicode.LittleEndian
	case bytes.HasPrefix(data, []byte("\xfe\xff")), startsWithWideASCII(data, 1):
		order = unicode.BigEndian
	default:
		return data
	}
	text, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data)
	if err != nil {
		return data
	}
	return text
}

// startsWithWideASCII looks for printable ASCII in byte low of each pair, and
// zero in the other.
func startsWithWideASCII(data []byte, low int) bool {
	const sample = 16
	if len(data) < 4 || len(data)%2 != 0 {
		return false
	}
	for i := 0; i < min(len(data), sample); i += 2 {
		if c := data[i+low]; c < '\t' || c > '~' || data[i+1-low] != 0 {
			return false
		}
	}
	return true
}

// JSON decodes data into v, allowing comments and trailing commas. Errors name
// the line. As with json.Unmarshal, a value of the wrong type is an error that
// leaves the rest decoded.
func JSON(data []byte, v any) error {
	data = Decode(data)
	if !json.Valid(data) {
		if tooDeep(data) {
			return fmt.Errorf("nested more than %d deep", maxDepth)
		}
		// Standardize blanks out in place, so lines stay where they were. The
		// newline ends a last comment.
		var err error
		data, err = hujson.Standardize(append(bytes.Clone(data), '\n'))
		if err != nil {
			// The parser repeats a literal that it refuses, which may be a password.
			message, _, _ := strings.Cut(err.Error(), "literal: ")
			if message != err.Error() {
				message += "literal"
			}
			return errors.New(strings.TrimPrefix(message, "hujson: "))
		}
	}
	err := json.Unmarshal(data, v)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		line := 1 + bytes.Count(data[:min(int(mismatch.Offset), len(data))], []byte("\n"))
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}

const maxDepth = 1000

// tooDeep protects the stack of the parser, which recurses without a limit.
func tooDeep(data []byte) bool {
	depth := 0
	skipTo := func(i int, end string) int {
		if n := bytes.Index(data[i:], []byte(end)); n >= 0 {
			return i + n + len(end) - 1
		}
		return len(data)
	}
	for i := 0; i < len(data) && depth <= maxDepth; i++ {
		switch c := data[i]; {
		case c == '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case bytes.HasPrefix(data[i:], []byte("//")):
			i = skipTo(i+2, "\n")
		case bytes.HasPrefix(data[i:], []byte("/*")):
			i = skipTo(i+2, "*/")
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth > maxDepth
}
