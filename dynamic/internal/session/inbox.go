package session

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/mcpscan/mcpscan/dynamic/internal/recorder"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const (
	maxMessageBytes = 32 << 20
	// perMessage is roughly what a message takes beside its text.
	perMessage = 100
	// maxOutputBytes is kept of each end of what a process prints.
	maxOutputBytes = 32 << 10
	// maxLogBytes is how much of all that they print is searched for secrets.
	maxLogBytes = 16 << 20
)

// inbox takes what a server says unasked, which may come at any time.
type inbox struct {
	run      *trace.Run
	recorder *recorder.Recorder

	mu     sync.Mutex
	output *output
	bytes  int
	closed bool
	// strayed is set once the current process has written something but messages to its standard output.
	strayed bool
	// logs holds what was printed since the last drain, and logBytes counts all so far.
	logs     []trace.Log
	logBytes int
}

// Write takes what a process writes to its standard error.
func (in *inbox) Write(p []byte) (int, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.log(p)
	return len(p), nil
}

func (in *inbox) log(text []byte) {
	in.output.add(text)
	in.logBytes += len(text) + perMessage
	if in.logBytes <= maxLogBytes {
		in.logs = append(in.logs, trace.Log{Time: trace.Now(), Data: slices.Clone(text)})
	} else if !in.closed {
		why := fmt.Sprintf("the server printed over %d MiB", maxLogBytes>>20)
		in.recorder.Skipped("secrets in the rest of its standard error", why)
	}
}

func (in *inbox) takeLogs() []trace.Log {
	in.mu.Lock()
	defer in.mu.Unlock()
	logs := in.logs
	in.logs = nil
	return logs
}

func (in *inbox) receive(m mcp.Message) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if m.Method == "" {
		in.strayed = true
		in.log([]byte(m.Stray + "\n"))
		return
	}
	if in.closed {
		return
	}
	in.run.Messages = append(in.run.Messages, trace.Message{Time: trace.Now(), Message: m})
	in.bytes += len(m.Params) + len(m.Method) + perMessage
	if in.bytes > maxMessageBytes {
		in.closed = true
		why := fmt.Sprintf("the server sent over %d MiB of them", maxMessageBytes>>20)
		in.recorder.Incomplete("later notifications", why)
	}
}

// close keeps later messages out of the run, which is then the judge's.
func (in *inbox) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.closed = true
}

// newOutput starts to keep what the next process prints.
func (in *inbox) newOutput() io.Writer {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.output, in.strayed = &output{}, false
	return in
}

func (in *inbox) sawStray() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.strayed
}

func (in *inbox) printed() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.output.String()
}

// output keeps the start and the end of what a server prints.
type output struct{ head, tail []byte }

func (o *output) add(p []byte) {
	n := min(len(p), maxOutputBytes-len(o.head))
	o.head = append(o.head, p[:n]...)
	o.tail = append(o.tail, p[n:]...)
	if len(o.tail) > 2*maxOutputBytes {
		o.tail = slices.Clone(o.tail[len(o.tail)-maxOutputBytes:])
	}
}

func (o *output) String() string { return strings.TrimSpace(string(o.head) + string(o.tail)) }
