// Package dynamic runs a server in a sandbox among planted secrets, and judges what it did.
package dynamic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/driver"
	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/engine/native"
	"github.com/mcpscan/mcpscan/dynamic/internal/judge"
	"github.com/mcpscan/mcpscan/dynamic/internal/launch"
	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Options say how to run a server.
type Options struct {
	// Engine is "auto", "ebpf", "seccomp", "container" or "wasi".
	Engine string
	Image  Image
	// Env holds NAME=VALUE pairs for the server.
	Env   []string
	Hints hint.Hints
	// Idle is the least time for which the server is watched doing nothing. Zero
	// picks one that suits its runtime.
	Idle time.Duration
	// Settings are those of the server's config.
	Settings config.Settings
	// Policy, if set, makes a finding of all that goes beyond it.
	Policy *policy.Policy
	// Progress and Log, if set, are told what the run does, and what it tries and why.
	Progress func(status string)
	Log      *slog.Logger
}

func (o Options) request(t *target.Target) launch.Request {
	return launch.Request{
		Target:   t,
		Engine:   o.Engine,
		Env:      o.Env,
		Hints:    o.Hints,
		Settings: o.Settings,
		Idle:     o.Idle,
		Progress: o.Progress,
		Log:      o.Log,
	}
}

// ErrNoEngine means that this operating system has no engine for the target, so no run is due.
var ErrNoEngine = launch.ErrNoEngine

// Check reports why the named engine cannot work on this machine.
func Check(ctx context.Context, engine string) error { return launch.Check(ctx, engine) }

// Record exercises every tool, and returns the trace for Judge. An error means that the
// server could not be run at all.
func Record(ctx context.Context, t *target.Target, o Options) (*trace.Trace, error) {
	recorded, _, err := record(ctx, t, nil, o)
	return recorded, err
}

// recordHere is record in one of this machine's own sandboxes.
func recordHere(
	ctx context.Context, t *target.Target, single *driver.Single, o Options,
) (*trace.Trace, *trace.Call, error) {
	prepared, err := launch.Prepare(ctx, o.request(t))
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = prepared.Engine.Close() }() // The trace does not depend on it.
	if single != nil {
		return driver.RunSingle(ctx, prepared, *single)
	}
	recorded, err := driver.Run(ctx, prepared)
	if err != nil {
		return nil, nil, err
	}
	if lossy, ok := prepared.Engine.(engine.Lossy); ok && lossy.SkippedRuns() && o.Engine == launch.Auto {
		// Seccomp holds each call, so it cannot miss one in that way.
		prepared.Log.Debug("running again under seccomp", "why", "the kernel skipped an eBPF program")
		o.Engine = native.Seccomp
		return recordHere(ctx, t, nil, o)
	}
	return recorded, nil, nil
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

// Check says what is wrong with the request, if anything.
func (r Request) Check() error {
	_, err := r.single()
	return err
}

func (r Request) single() (driver.Single, error) {
	single := driver.Single{Name: r.Name, Arguments: r.Arguments, Prepare: r.Prepare}
	var object map[string]any
	if err := json.Unmarshal(r.Arguments, &object); err != nil || object == nil {
		const example = `{"path":"notes.txt"}`
		return single, fmt.Errorf("the arguments %q are not a JSON object such as %s", string(r.Arguments), example)
	}
	if r.Outage == "" {
		return single, nil
	}
	i := slices.IndexFunc(engine.Outages, func(outage engine.Outage) bool { return outage.String() == r.Outage })
	if i < 0 {
		return single, fmt.Errorf("unknown outage %q: use rejected or dropped", r.Outage)
	}
	single.Outage = engine.Outages[i]
	return single, nil
}

// Call makes one call and tells all that it did.
func Call(ctx context.Context, t *target.Target, o Options, request Request) (*report.Call, error) {
	single, err := request.single()
	if err != nil {
		return nil, err
	}
	recorded, made, err := record(ctx, t, &single, o)
	if err != nil {
		return nil, err
	}
	j := judge.New(recorded, o.Policy, time.Now())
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
