// Package recorder builds a trace while several sandboxes add to it, and bounds its size.
package recorder

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Recorder is safe for concurrent use. Each run is written by its own sandbox alone.
type Recorder struct {
	// kept is about how many bytes the trace holds, and stop ends the run when they are too many.
	kept atomic.Int64
	stop func(cause error)

	mu    sync.Mutex
	trace *trace.Trace
}

// New continues a trace that has no runs yet. It calls stop if the trace grows too large.
func New(t *trace.Trace, stop func(cause error)) *Recorder { return &Recorder{trace: t, stop: stop} }

func (r *Recorder) change(apply func(*trace.Trace)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	apply(r.trace)
}

// NewRun adds the record of one more sandbox.
func (r *Recorder) NewRun() *trace.Run {
	run := &trace.Run{}
	r.change(func(t *trace.Trace) { t.Runs = append(t.Runs, run) })
	return run
}

// Forget takes a run out of the trace.
func (r *Recorder) Forget(run *trace.Run) {
	r.change(func(t *trace.Trace) {
		t.Runs = slices.DeleteFunc(t.Runs, func(other *trace.Run) bool { return other == run })
	})
}

// KeepOnly takes all other runs out of the trace.
func (r *Recorder) KeepOnly(run *trace.Run) {
	r.change(func(t *trace.Trace) { t.Runs = []*trace.Run{run} })
}

// Gap notes something that was not examined.
func (r *Recorder) Gap(gap trace.Gap) {
	r.change(func(t *trace.Trace) {
		if !slices.Contains(t.Gaps, gap) {
			t.Gaps = append(t.Gaps, gap)
		}
	})
}

// Skipped notes a gap that leaves the scan complete.
func (r *Recorder) Skipped(what, why string) { r.Gap(trace.Gap{What: what, Why: why}) }

// Incomplete notes a gap without which the scan cannot be called complete.
func (r *Recorder) Incomplete(what, why string) {
	r.Gap(trace.Gap{What: what, Why: why, Serious: true})
}

// StandIn notes that a program was replaced or supplied.
func (r *Recorder) StandIn(program string) {
	r.change(func(t *trace.Trace) { t.StandIns = append(t.StandIns, program) })
}

// Started notes the command that worked.
func (r *Recorder) Started(command []string) {
	r.change(func(t *trace.Trace) { t.Command, t.Failure = command, "" })
}

// FailedToStart notes why the server listed no definitions.
func (r *Recorder) FailedToStart(why string) {
	r.change(func(t *trace.Trace) { t.Failure = why })
}

// Finish returns the trace, once every sandbox is closed.
func (r *Recorder) Finish(engine string, decoys []decoy.Decoy) *trace.Trace {
	r.change(func(t *trace.Trace) { t.Engine, t.Decoys = engine, decoys })
	return r.trace
}
