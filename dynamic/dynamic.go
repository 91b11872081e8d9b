// Package dynamic runs a server in a sandbox among planted secrets, and judges
// what it did.
package dynamic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/driver"
	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/judge"
	"github.com/mcpscan/mcpscan/dynamic/internal/native"
	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// Options say how to run a server.
type Options struct {
	// Engine is "auto", "ebpf", "seccomp" or "wasi".
	Engine string
	// Env holds NAME=VALUE pairs for the server.
	Env   []string
	Hints hint.Hints
	// Idle is the least time for which the server is watched doing nothing. Zero
	// picks one that suits its runtime.
	Idle     time.Duration
	Progress func(status string)
	// Settings are those of the server's config.
	Settings config.Settings
	// Policy, if set, makes a finding of all that goes beyond it.
	Policy *policy.Policy
	// SaveTrace, if set, is the file that takes the record of the run.
	SaveTrace string
}

// Result is what a run showed.
type Result struct {
	Findings []rules.Finding
	Coverage report.Coverage
	Tools    []report.Tool
	Gaps     []trace.Gap
	// Listings holds the definitions each time that they were listed.
	Listings []mcp.Definitions
	// Replies holds the texts of ordinary calls' replies, and of messages.
	Replies []judge.Reply
	// Defences are the places where probes were seen to be stopped, and Limits those of
	// them that a later scan must find there still.
	Defences, Limits []rules.Defence
	// TriedTransport is set when its HTTP endpoint was called as a stranger would.
	TriedTransport bool
	// Unusable names the tools whose schemas let no client pass them an argument.
	Unusable []string
	// Mask hides the run's secrets in a text.
	Mask func(string) string
	// Timelines tells the calls, among them all that the findings rest on.
	Timelines func([]rules.Finding) (told []report.Timeline, left int)
	// Proposed is the policy that the server needs, and Observed the same with what
	// findings are about. Both are nil for a server that listed nothing.
	Proposed, Observed *policy.Policy
}

// ErrNoEngine means that this operating system has no engine for the target, so
// no run is due.
var ErrNoEngine = errors.New("this operating system has no sandbox for it")

// Run exercises every tool. An error means that the server could not be run at all.
func Run(ctx context.Context, t *target.Target, o Options) (*Result, error) {
	stage, err := prepare(ctx, t, o)
	if err != nil {
		return nil, err
	}
	defer stage.close()
	recorded, err := driver.Run(ctx, stage.Options)
	if err != nil {
		return nil, err
	}
	if lossy, ok := stage.Engine.(engine.Lossy); ok && lossy.SkippedRuns() && o.Engine == auto {
		o.Engine = native.Seccomp // it holds each call, so it cannot miss one in that way
		return Run(ctx, t, o)
	}
	recorded.Engine = stage.engine
	if stage.WASI {
		recorded.Gaps = append(recorded.Gaps, trace.Gap{
			What: "command-injection, argument-injection, request-forgery, url-injection, exposed-transport and secrets sent over the network",
			Why:  "WASI has no processes or sockets",
		})
	}
	if o.SaveTrace != "" {
		if err := recorded.Save(o.SaveTrace); err != nil {
			return nil, fmt.Errorf("save the trace: %w", err)
		}
	}
	return Judge(recorded, o), nil
}

// Judge gives the verdicts on a recorded run.
func Judge(recorded *trace.Trace, o Options) *Result {
	j := judge.New(recorded)
	j.Hold(o.Policy, time.Now())
	r := &Result{Findings: j.Findings(), Tools: j.Tools(), Replies: j.Replies(), Mask: j.Mask, Timelines: j.Timelines}
	r.Coverage, r.Defences = j.Coverage(r.Tools), j.Defences()
	r.Limits, r.TriedTransport, r.Unusable = j.Limits(r.Defences), j.TriedTransport(), j.Unusable()
	r.Proposed, r.Observed = j.Policy(r.Tools, false), j.Policy(r.Tools, true)
	r.Gaps = j.Gaps(r.Coverage, o.Hints)
	for _, run := range recorded.Runs {
		for _, listing := range run.Listings {
			r.Listings = append(r.Listings, listing.Definitions)
		}
	}
	return r
}

// Request is one call to make.
type Request struct {
	// Name is a tool's or a prompt's, or a resource's URI.
	Name      string
	Arguments json.RawMessage
	// Prepare makes a scan's ordinary calls first.
	Prepare bool
	// Outage is "", "rejected" or "dropped".
	Outage string
}

// Call makes one call and tells all that it did.
func Call(ctx context.Context, t *target.Target, o Options, request Request) (*report.Call, error) {
	stage, err := prepare(ctx, t, o)
	if err != nil {
		return nil, err
	}
	defer stage.close()
	recorded, made, err := driver.RunSingle(ctx, stage.Options, driver.Single(request))
	if err != nil {
		return nil, err
	}
	recorded.Engine = stage.engine
	j := judge.New(recorded)
	j.Hold(o.Policy, time.Now())
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case made == nil:
		return nil, errors.New(j.Mask(recorded.Failure))
	case made.Start == 0:
		return nil, errors.New(j.Mask(made.Failure))
	}
	return j.Describe(made), nil
}

// TimeStart measures how long a native server takes to start and list its
// definitions in a sandbox where nothing watches it.
func TimeStart(ctx context.Context, t *target.Target, o Options) (time.Duration, error) {
	stage, err := prepare(ctx, t, o)
	if err != nil {
		return 0, err
	}
	defer stage.close()
	bare, err := native.New(native.Options{Witness: native.Unobserved, Target: t, World: stage.World})
	if err != nil {
		return 0, err
	}
	defer func() { _ = bare.Close() }()
	return driver.TimeStart(ctx, stage.Options, bare)
}
