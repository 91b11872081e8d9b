package wasi

import (
	"slices"

	"github.com/mcpscan/mcpscan/internal/trace"
)

// The bounds on what is held between two drains.
const (
	maxEvents = 50_000
	// maxPathBytes and maxDataBytes are for all events together.
	maxPathBytes = 16 << 20
	maxDataBytes = 16 << 20
)

// log is what guests have done since the last drain.
type log struct {
	events []trace.Event
	lost   int
	// written holds, for each file that was written, the events that say so.
	written map[*node][]int
	// pathBytes counts the paths in events, and keptBytes the content of files that were freed.
	pathBytes, keptBytes int
}

// add records an event. A write names the file whose content Drain will read.
func (l *log) add(e trace.Event, written *node) {
	size := len(e.Path) + len(e.Asked) + len(e.To)
	if len(l.events) == maxEvents || l.pathBytes+size > maxPathBytes {
		l.lost++
		return
	}
	if written != nil {
		if l.written == nil {
			l.written = map[*node][]int{}
		}
		l.written[written] = append(l.written[written], len(l.events))
	}
	e.Time = trace.Now()
	e.PID = 1
	l.events = append(l.events, e)
	l.pathBytes += size
}

// fail marks the events from the given index on as those of a call that failed.
func (l *log) fail(from int) {
	for i := from; i < len(l.events); i++ {
		l.events[i].Failed = true
	}
}

// wrote records a write through a descriptor that was opened before the last drain.
func (l *log) wrote(d *descriptor) {
	if l.written[d.node] == nil {
		l.add(trace.Event{Op: trace.Write, Path: d.path}, d.node)
	}
}

// keepWritten returns what Drain will want of a file that is being freed.
func (l *log) keepWritten(n *node) []byte {
	if l.written[n] == nil {
		return nil
	}
	return l.copyStart(n, &l.keptBytes)
}

// copyStart copies the start of a file, while the total allows.
func (l *log) copyStart(n *node, total *int) []byte {
	size := min(len(n.data), trace.MaxData)
	if *total+size > maxDataBytes {
		l.lost++
		return nil
	}
	*total += size
	return slices.Clone(n.data[:size])
}

// Drain returns all that has happened since the last Drain, in order.
func (f *fileSystem) Drain() trace.Activity {
	f.mu.Lock()
	defer f.mu.Unlock()
	l := &f.log
	total := 0
	for n, events := range l.written {
		data := l.copyStart(n, &total)
		for _, i := range events {
			l.events[i].Data = data
			l.events[i].Private = n.private
		}
	}
	activity := trace.Activity{Events: l.events, Lost: l.lost}
	f.log = log{}
	return activity
}
