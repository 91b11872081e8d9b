package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

// JSON decodes data into v, allowing comments and trailing commas. Errors name
// the line. As with json.Unmarshal, a value of the wrong type is an error that
// leaves the rest decoded.
func JSON(data []byte, v any) error {
	data = Decode(data)
	if !json.Valid(data) {
		if err := CheckNoNUL(data); err != nil {
			return err
		}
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
