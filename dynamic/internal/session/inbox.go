package session

import (
	"fmt"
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
}

func (in *inbox) receive(m mcp.Message) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if m.Method == "" {
		in.strayed = true
		_, _ = in.output.Write([]byte(m.Stray + "\n"))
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
func (in *inbox) newOutput() *output {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.output, in.strayed = &output{}, false
	return in.output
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
type output struct {
	mu         sync.Mutex
	head, tail []byte
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	n := min(len(p), maxOutputBytes-len(o.head))
	o.head = append(o.head, p[:n]...)
	o.tail = append(o.tail, p[n:]...)
	if len(o.tail) > 2*maxOutputBytes {
		o.tail = slices.Clone(o.tail[len(o.tail)-maxOutputBytes:])
	}
	return len(p), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.TrimSpace(string(o.head) + string(o.tail))
}
