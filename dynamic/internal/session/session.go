package session

import (
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// State is where a session stands. It goes from Stopped through Starting to Serving, and
// back to Stopped whenever the process ends or must be replaced.
type State int

// The states of a session.
const (
	Stopped  State = iota // no process runs, and Ready starts one
	Starting              // a process runs, and has not yet listed its definitions
	Serving               // the process takes calls
	Broken                // the server failed to start again so often that it is left alone
	Closed                // the sandbox is gone
)

// Session is one sandbox, and the server in it. One goroutine uses it at a time.
type Session struct {
	Pool    *Pool
	Sandbox engine.Sandbox
	Ports   *Ports
	Log     *slog.Logger
	// Revision, if set before the first start, is the only one that this session's client speaks.
	Revision string
	// StartLimit, if set, replaces the pool's time for a start.
	StartLimit time.Duration

	state State
	// process is set while the state is Starting or Serving.
	process *process
	// starts counts the processes so far, and failedStarts those of the last ones that never served.
	starts, failedStarts int
	definitions          mcp.Definitions
	// routesTried lists the URLs at which a server that listens spoke no MCP.
	routesTried []string
	refusal     *Refusal
	// greeted is where the server last shook hands over HTTP, even if it failed afterwards.
	greeted *endpoint
	// keyHeaders are those in which callers may send a key. It is nil until they are needed.
	keyHeaders []string

	run   *trace.Run
	inbox *inbox
	// setUpFilter, if set, hides what the config's set-up command does.
	setUpFilter *setUpFilter
	outage      engine.Outage
	shaping     shaping
	// plantedFiles counts the world's added files that are here.
	plantedFiles int
	// failedSettles counts the times that the server did not come to rest.
	failedSettles int
}

// State returns where the session stands.
func (s *Session) State() State { return s.state }

// Running reports whether the server has a process.
func (s *Session) Running() bool { return s.state == Starting || s.state == Serving }

// Starts counts the processes so far, so that a caller can tell a fresh one.
func (s *Session) Starts() int { return s.starts }

// Definitions returns what the server last listed.
func (s *Session) Definitions() mcp.Definitions { return s.definitions }

// Printed returns the start and the end of what the last process printed.
func (s *Session) Printed() string { return s.inbox.printed() }

// RoutesTried lists the URLs at which the last process listened and spoke no MCP.
func (s *Session) RoutesTried() []string { return s.routesTried }

// Close ends the server and frees the sandbox.
func (s *Session) Close() {
	if s.state == Closed {
		return
	}
	s.Kill()
	s.state = Closed
	if limited, ok := s.Sandbox.(engine.Limited); ok {
		for _, gap := range limited.Breaches() {
			s.Pool.Recorder.Gap(gap)
		}
	}
	s.inbox.close()
	_ = s.Sandbox.Close() // Nothing that it could report changes the trace.
}

// Forget takes all that the session recorded out of the trace.
func (s *Session) Forget() { s.Pool.Recorder.Forget(s.run) }

// Sync brings into this sandbox what has been added to the world in any.
func (s *Session) Sync() {
	added := s.Pool.World.AddedFiles()
	for _, f := range added[s.plantedFiles:] {
		if s.Running() && !strings.HasPrefix(f.Path, engine.Bin) && s.Sandbox.Exists(f.Path) {
			s.process.lostFile = true
		}
		_ = s.Sandbox.Plant(f) // A read-only place only means that the next call fails as the last did.
	}
	s.plantedFiles = len(added)
	s.Ports.sync()
}

// SetOutage makes the network fail in the given way, if there is one.
func (s *Session) SetOutage(outage engine.Outage) {
	if network, ok := s.Sandbox.(engine.Network); ok {
		s.outage = outage
		network.SetOutage(outage)
	}
}

// Position is a point in a session's record.
type Position struct{ calls, events, requests, lines int }

// Position returns the present point.
func (s *Session) Position() Position {
	return Position{len(s.run.Calls), len(s.run.Events), len(s.run.Requests), len(s.run.LinesRun)}
}

// Since returns what has been recorded after a point.
func (s *Session) Since(p Position) trace.Activity {
	return trace.Activity{
		Events:   s.run.Events[p.events:],
		Requests: s.run.Requests[p.requests:],
		LinesRun: s.run.LinesRun[p.lines:],
	}
}

// Awaits reports whether the server watches a line, and has not run it in this session.
func (s *Session) Awaits(line rules.Location) bool {
	index := slices.Index(s.Pool.watched, line)
	return s.run.WatchesLines && index >= 0 && !slices.Contains(s.run.LinesRun, index)
}

// CalledSince reports whether a call or a phase has opened after a point.
func (s *Session) CalledSince(p Position) bool { return len(s.run.Calls) > p.calls }

// DiscardActivity drops the events and requests recorded so far, and returns how many were lost.
func (s *Session) DiscardActivity() (lost int) {
	lost = s.run.Lost
	s.run.Activity = trace.Activity{}
	return lost
}

// Phase opens a phase, and returns the function that closes it.
func (s *Session) Phase(role trace.Role) (end func()) {
	phase := &trace.Call{Role: role, Start: trace.Now()}
	s.run.Calls = append(s.run.Calls, phase)
	return func() {
		s.drain()
		phase.End = trace.Now()
	}
}

// drain records what has happened since the last drain, and returns it.
func (s *Session) drain() trace.Activity {
	activity := s.Sandbox.Drain()
	activity.Logs = append(activity.Logs, s.inbox.takeLogs()...)
	s.Ports.yieldBound(activity.Events)
	if s.setUpFilter != nil {
		activity = s.setUpFilter.filter(activity)
	}
	s.Ports.markUnheard(activity.Events)
	s.run.Add(activity)
	for _, index := range activity.LinesRun {
		if index < len(s.Pool.watched) && index >= 0 {
			s.Pool.linesRun.Store(index, true)
		}
	}
	s.Pool.Recorder.CountActivity(activity)
	return activity
}
