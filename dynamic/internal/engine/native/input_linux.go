package native

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/shape"
	"github.com/mcpscan/mcpscan/internal/text/programs"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// reader is a stand-in that keeps its standard input. It may outlive many calls.
type reader struct {
	pid  int
	argv []string
	// file is where it keeps it, once it has opened that, and read is how much of it has been recorded.
	file     string
	read     int64
	hasEnded bool
}

// noteReaders returns the events without those by which stand-ins keep their input, which is none of
// the server's work.
func (s *session) noteReaders(events []trace.Event) []trace.Event {
	const maxReaders = 64
	keepsInput := func(e trace.Event) bool { return e.Op == trace.Write && path.Dir(e.Path) == shape.InputDir }
	for _, e := range events {
		isStandIn := e.Op == trace.Exec && !e.Missing && path.Dir(e.Path) == engine.Bin
		if isStandIn && programs.InputOf(e.Args) != programs.None {
			s.readers = append(s.readers, &reader{pid: e.PID, argv: e.Args})
		}
		for _, r := range s.readers {
			if r.pid == e.PID && r.file == "" && keepsInput(e) {
				r.file = e.Path
			}
		}
	}
	s.readers = s.readers[max(len(s.readers)-maxReaders, 0):]
	return slices.DeleteFunc(events, keepsInput)
}

// awaitReaders gives the stand-ins a moment to take in what they were sent. A server may reply without
// waiting for one that it keeps running.
func (s *session) awaitReaders() {
	const longest = 50 * time.Millisecond
	for began := time.Now(); len(s.readers) > 0 && time.Since(began) < longest && s.box.Running(); {
		time.Sleep(time.Millisecond)
	}
}

// readInputs returns an event for each stand-in that has got more input, while there is room.
func (s *session) readInputs() (events []trace.Event) {
	for _, r := range s.readers {
		if r.file == "" || s.bytes >= maxEventBytes {
			continue
		}
		data, err := s.readFrom(r.file, r.read)
		if err != nil {
			continue
		}
		r.read += int64(len(data))
		var text string
		text, r.hasEnded = strings.CutSuffix(string(data), shape.EndOfInput)
		if text != "" {
			events = append(events, trace.Event{Time: trace.Now(), Op: trace.Feed, Args: r.argv, Input: text})
		}
	}
	s.readers = slices.DeleteFunc(s.readers, func(r *reader) bool { return r.hasEnded })
	return events
}
