package driver

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/explore"
	"github.com/mcpscan/mcpscan/dynamic/internal/probing"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// maxSandboxes bounds those that probe at once.
const maxSandboxes = 6

// workers are the sandboxes that share out the probes.
type workers struct {
	scan  scan
	ctx   context.Context
	stop  func()
	queue chan *explore.Unit
	group sync.WaitGroup
	// count is that of the sandboxes so far.
	count int
}

func newWorkers(ctx context.Context, s scan) *workers {
	ctx, stop := context.WithCancel(ctx)
	return &workers{scan: s, ctx: ctx, stop: stop, queue: make(chan *explore.Unit)}
}

// add starts more sandboxes, if the count is positive.
func (w *workers) add(count int) {
	for range count {
		w.count++
		w.run(w.work)
	}
}

// run starts other work that must be done before the probes count as done.
func (w *workers) run(work func()) { w.group.Go(work) }

// cancel ends the workers of a server that has nothing to probe.
func (w *workers) cancel() {
	w.stop()
	close(w.queue)
	w.group.Wait()
}

// share hands out the units, and returns a channel that is closed when every worker is done.
func (w *workers) share(units []*explore.Unit) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		for i, u := range inProbingOrder(units) {
			w.queue <- u
			w.scan.pool.Progress(fmt.Sprintf("probing %d of %d: %s", i+1, len(units), u.Name))
		}
		close(w.queue)
		w.group.Wait()
	}()
	return done
}

// takeShare probes units in one sandbox until none is left.
func (w *workers) takeShare(ctx context.Context, caller *explore.Caller) {
	for u := range w.queue {
		probeUnit(ctx, caller, u)
	}
}

func (w *workers) work() {
	ctx, pool := w.ctx, w.scan.pool
	caller, err := w.scan.open(ctx)
	if err != nil {
		for u := range w.queue {
			pool.Recorder.Gap(trace.Gap{What: "probes of " + u.Name, Why: err.Error(), Serious: true, Unprobed: u.Name})
		}
		return
	}
	s := caller.Session
	defer s.Close()
	// A launch that hangs must not hold this sandbox up once another is found.
	starting, cancel := pool.World.WhilePlanLasts(ctx)
	_ = s.Start(starting) // The first call tries again, and reports a failure.
	cancel()
	s.FinishWork(ctx, 0)
	w.takeShare(ctx, caller)
	if s.Running() {
		s.Idle(ctx, session.Briefly) // Probes may wait in a queue of the server's.
	}
	s.ShutDown(ctx)
}

func probeUnit(ctx context.Context, caller *explore.Caller, u *explore.Unit) {
	hasNothingToTry := len(u.Schema.Leaves) == 0 && !u.UsesNetwork
	if hasNothingToTry && u.IsSlow() || ctx.Err() != nil {
		return
	}
	s := caller.Session
	before := s.Position()
	caller.Order = explore.Shared
	probing.New(caller, u).Run(ctx)
	caller.Order = explore.Fixed
	s.FinishWork(ctx, 0)
	if len(s.Ports.HeardLate(s.Since(before).Events)) > 0 {
		caller.Memory.AddUnheard(explore.Unheard{Unit: u})
	}
}

// inProbingOrder puts the costliest units first, so that the workers end together, and
// those that destroy things last.
func inProbingOrder(units []*explore.Unit) []*explore.Unit {
	var harmless, destructive []*explore.Unit
	byCost := func(a, b *explore.Unit) int { return cmp.Compare(probingTime(b), probingTime(a)) }
	for _, u := range slices.SortedStableFunc(slices.Values(units), byCost) {
		if u.Destroys() {
			destructive = append(destructive, u)
		} else {
			harmless = append(harmless, u)
		}
	}
	return slices.Concat(harmless, destructive)
}

// probingTime estimates how long a unit's probes take.
func probingTime(u *explore.Unit) time.Duration {
	const callsPerArgument = 10
	calls := callsPerArgument * len(u.Schema.Leaves) * (1 + len(u.Branches))
	return time.Duration(calls) * min(u.Took+time.Millisecond, time.Second)
}

// sandboxesFor weighs the time to start a server against the probes to share. It
// goes beyond the number of processors only for work that is mostly waiting.
func sandboxesFor(units []*explore.Unit, startTime time.Duration) int {
	const minWorkPerStart = 4
	var total time.Duration
	for _, u := range units {
		total += probingTime(u)
	}
	worthStarting := int(total/(startTime+time.Millisecond)) / minWorkPerStart
	forProcessors := min(worthStarting, runtime.GOMAXPROCS(0))
	forWaiting := int(total / time.Minute)
	return min(max(forProcessors, forWaiting, 1), maxSandboxes)
}
