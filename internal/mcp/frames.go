package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

const (
	maxFrame = 32 << 20
	maxDepth = 1000
	// maxFalseStarts keeps the search for a frame inside a line linear.
	maxFalseStarts = 16
)

var (
	errTooLong = fmt.Errorf("a message is longer than %d MiB", maxFrame>>20)
	errTooDeep = fmt.Errorf("a message is nested more than %d deep", maxDepth)
)

// splitter cuts a server's output into JSON-RPC frames and stray text.
type splitter struct {
	frame func(object)
	stray func(string)

	held []byte // lines that may be the start of a multi-line frame
	open nesting
}

// read splits r to its end. It returns nil at a clean end of input.
func (s *splitter) read(r io.Reader) error {
	defer s.release()
	return eachLine(r, s.line)
}

func eachLine(r io.Reader, f func([]byte) error) error {
	lines := bufio.NewReader(r)
	var long []byte
	for {
		line, err := lines.ReadSlice('\n')
		if len(long)+len(line) > maxFrame {
			return errTooLong
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			long = append(long, line...)
			continue
		}
		if long != nil {
			line, long = append(long, line...), nil
		}
		if len(line) > 0 {
			if err := f(bytes.TrimRight(line, "\r\n")); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (s *splitter) line(line []byte) error {
	if !utf8.Valid(line) {
		line = bytes.ToValidUTF8(line, []byte("\uFFFD"))
	}
	text := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
	if len(text) == 0 {
		return nil
	}
	var own nesting
	own.scan(text)
	if own.deepest > maxDepth {
		return errTooDeep
	}
	if len(s.held) == 0 {
		if frames := parseFrames(text, false); frames != nil {
			s.emit(frames)
			return nil
		}
	}
	if s.extract(text) {
		return nil
	}
	if line[0] == '{' && len(s.held) > 0 && !bytes.ContainsAny(s.held[len(s.held)-1:], "[,:") {
		s.release() // no object can start here, so what was held was not JSON
	}
	if len(s.held) == 0 && (own.depth <= 0 || !opensJSON(text[0])) {
		s.stray(string(line))
		return nil
	}
	return s.hold(line)
}

func (s *splitter) hold(line []byte) error {
	s.held = append(append(s.held, '\n'), line...)
	s.open.scan(line)
	switch {
	case len(s.held) > maxFrame:
		return errTooLong
	case s.open.deepest > maxDepth:
		return errTooDeep
	case s.open.depth > 0:
		return nil
	}
	whole := s.held
	s.held, s.open = nil, nesting{}
	if !s.extract(whole) {
		s.strays(whole)
	}
	return nil
}

// release gives up on the held lines as a frame.
func (s *splitter) release() {
	s.strays(s.held)
	s.held, s.open = nil, nesting{}
}

func (s *splitter) strays(text []byte) {
	for line := range bytes.Lines(text) {
		if len(bytes.TrimSpace(line)) > 0 {
			s.stray(string(bytes.TrimRight(line, "\r\n")))
		}
	}
}

func (s *splitter) emit(frames []object) {
	for _, f := range frames {
		s.frame(f)
	}
}

// extract emits the frames in text and, as strays, what surrounds them. It
// emits nothing when there is no frame.
func (s *splitter) extract(text []byte) (found bool) {
	done, misses := 0, 0
	for at := 0; misses < maxFalseStarts; {
		start := nextStart(text, at)
		if start < 0 {
			break
		}
		var raw json.RawMessage
		if json.NewDecoder(bytes.NewReader(text[start:])).Decode(&raw) != nil {
			at = start + 1
			misses++
			continue
		}
		at = start + len(raw)
		if frames := parseFrames(raw, true); frames != nil {
			s.release()
			s.strays(text[done:start])
			s.emit(frames)
			done, found = at, true
		}
	}
	if found {
		s.strays(text[done:])
	}
	return found
}

func opensJSON(c byte) bool { return c == '{' || c == '[' }

// nextStart finds the next `{"` or `[{`, spaces allowed, or returns -1.
func nextStart(text []byte, at int) int {
	for ; at < len(text); at++ {
		if c := text[at]; opensJSON(c) {
			rest := bytes.TrimLeft(text[at+1:], " \t\r\n")
			startsObject := c == '{' && bytes.HasPrefix(rest, []byte(`"`))
			startsBatch := c == '[' && bytes.HasPrefix(rest, []byte("{"))
			if startsObject || startsBatch {
				return at
			}
		}
	}
	return -1
}

// parseFrames returns the frame or the batch that text is, else nil. Amid other
// text, a frame must say that it is JSON-RPC and must be one that servers send:
// many log the requests that they receive.
func parseFrames(text []byte, amid bool) []object {
	var frames []object
	if text[0] == '[' {
		frames, _ = as[[]object](text)
	} else if o := asObject(text); o != nil {
		frames = []object{o}
	}
	for _, f := range frames {
		answer := f.has("id") && (f["result"] != nil || f.has("error"))
		if !f.has("jsonrpc") && (amid || !answer) {
			return nil
		}
		if !f.has("method") && f["result"] == nil && !f.has("error") {
			return nil
		}
		isRequest := f.has("method") && f.has("id")
		if amid && isRequest && !isServerRequest(f.text("method")) {
			return nil
		}
	}
	if len(frames) == 0 {
		return nil
	}
	return frames
}
