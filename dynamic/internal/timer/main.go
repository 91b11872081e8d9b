// Command timer measures a server's start and calls for the benchmarks, with parts of the
// driver that the product does not export. It reads a bench.TimingRequest as JSON, and
// writes a bench.Timing.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/driver"
	"github.com/mcpscan/mcpscan/dynamic/internal/engine/native"
	"github.com/mcpscan/mcpscan/dynamic/internal/explore"
	"github.com/mcpscan/mcpscan/dynamic/internal/launch"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/bench"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/trace"
)

func main() {
	var request bench.TimingRequest
	var timing bench.Timing
	err := json.NewDecoder(os.Stdin).Decode(&request)
	if err == nil {
		timing, err = measure(context.Background(), request)
	}
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(timing)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func measure(ctx context.Context, r bench.TimingRequest) (timing bench.Timing, _ error) {
	t, err := target.Resolve(r.Target, r.Command)
	if err != nil {
		return timing, err
	}
	began := time.Now()
	options, err := launch.Prepare(ctx, launch.Request{Target: t, Engine: r.Engine, Env: r.Env, Hints: r.Hints})
	if err != nil {
		return timing, err
	}
	defer func() { _ = options.Engine.Close() }()
	caller, err := driver.Open(ctx, options)
	if err != nil {
		return timing, err
	}
	defer caller.Session.Close()
	timing.Ready = time.Since(began)
	if err := driver.Start(ctx, caller.Session); err != nil {
		return timing, err
	}
	timing.Start = time.Since(began) - timing.Ready
	timing.Calls, err = timeCalls(ctx, caller, r.Tool, r.Calls)
	if err == nil && r.BareStarts > 0 {
		timing.BareStarts, err = timeBareStarts(ctx, caller.Session, r.BareStarts)
	}
	return timing, err
}

func timeCalls(ctx context.Context, caller *explore.Caller, tool string, count int) (times []time.Duration, _ error) {
	units := explore.Units(caller.Session)
	i := slices.IndexFunc(units, func(u *explore.Unit) bool { return u.Name == tool })
	for range count {
		if i < 0 {
			return nil, fmt.Errorf("the server has no tool %s", tool)
		}
		call, began := units[i].NewCall(trace.Ordinary, []byte("{}")), time.Now()
		caller.Call(ctx, units[i], call, time.Minute)
		times = append(times, time.Since(began))
		// The events of so many calls would not fit in one trace.
		if lost := caller.Session.DiscardActivity(); !call.Completed() || lost > 0 {
			return nil, fmt.Errorf("%s lost %d events and gave: %s", tool, lost, call.Outcome())
		}
	}
	return times, nil
}

// timeBareStarts starts the server as it started in the watched session, in a sandbox where nothing watches it.
func timeBareStarts(ctx context.Context, watched *session.Session, count int) (times []time.Duration, _ error) {
	pool := watched.Pool
	pool.Listens = watched.Listens()
	watched.Close()
	bare, err := native.New(native.Options{Witness: native.Unobserved, Target: pool.Target, World: pool.Decoys})
	if err != nil {
		return nil, err
	}
	defer func() { _ = bare.Close() }()
	pool.Engine = bare
	s, err := pool.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	for range count {
		began := time.Now()
		if err := s.Start(ctx); err != nil {
			return nil, err
		}
		times = append(times, time.Since(began))
		s.Kill()
	}
	return times, nil
}
