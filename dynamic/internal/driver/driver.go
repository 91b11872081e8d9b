// Package driver runs a scan from start to end. It starts a server, has it explored and
// probed in as many sandboxes as repay the effort, and returns the trace. It gives no verdict.
package driver

import (
	"context"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/explore"
	"github.com/mcpscan/mcpscan/dynamic/internal/needs"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/dynamic/internal/world"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// maxExtraLives bounds how often a server's life is repeated to hear what it sends.
const maxExtraLives = 2

// scan is one run of a server, in any number of sandboxes.
type scan struct {
	pool   *session.Pool
	memory *explore.Memory
	// earlier holds the units that other modes have explored.
	earlier []*explore.Unit
}

func newScan(ctx context.Context, o session.Options) (context.Context, scan) {
	ctx, pool := session.NewPool(ctx, o)
	needs.SupplyDeclaredVariables(pool)
	return ctx, scan{pool: pool, memory: &explore.Memory{}}
}

// open makes a sandbox, and returns the caller for it.
func (s scan) open(ctx context.Context) (*explore.Caller, error) {
	opened, err := s.pool.Open(ctx)
	if err != nil {
		return nil, err
	}
	return &explore.Caller{Session: opened, Memory: s.memory}, nil
}

// Run exercises the server. An error means that no sandbox could be made: all
// that the server does wrong is in the trace.
func Run(ctx context.Context, o session.Options) (*trace.Trace, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ctx, s := newScan(ctx, o)
	main, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	// A second sandbox starts at once, in the hope that the first launch works.
	workers := newWorkers(ctx, s)
	workers.add(1)
	if startTime, started := findLaunch(ctx, main.Session); started {
		tour := newTour(s, main.Session, startTime)
		tour.explored = s.exercise(ctx, main, workers, startTime)
		tour.known = append(tour.known, tour.explored...)
		tour.work = tour.exerciseFresh
		tour.run(ctx)
		tour.callUnlisted(ctx)
	} else {
		workers.cancel()
		main.Session.Close()
		_, err = s.runOnce(ctx)
	}
	return s.pool.Finish(ctx), err
}

// exercise explores and watches the server in the main sandbox, while the others probe it.
// It returns the units that it found.
func (s scan) exercise(
	ctx context.Context, main *explore.Caller, workers *workers, startTime time.Duration,
) []*explore.Unit {
	defer main.Session.Close()
	main.Session.CallAsStranger(ctx)
	units := explore.NewExplorer(main).ExploreAll(ctx, explore.UnitsToScan(main.Session))

	// A server that must be watched in real time idles undisturbed while the
	// others probe. Otherwise the main sandbox takes its share first.
	mainProbes := s.pool.Idle == 0
	sandboxes := sandboxesFor(units, startTime)
	if mainProbes {
		sandboxes--
	}
	workers.add(sandboxes - workers.count)
	if s.pool.World.Mode() == "" {
		workers.run(func() { s.callStatelessly(ctx, units, startTime) })
	}
	if main.Session.SpokeHTTP() {
		workers.run(func() { s.callAsSeveral(ctx, append(missingFrom(units, s.earlier), units...)) })
	}
	probed := workers.share(units)

	watcher := watcher{caller: main, units: units}
	watcher.repeatCalls(ctx)
	main.Session.List(ctx)
	if mainProbes {
		workers.takeShare(ctx, main)
	}
	watcher.watchToEnd(ctx, probed)
	<-probed

	again := func() needs.Attempt { return s.liveAgain(ctx, units) }
	needs.Meet(ctx, s.pool, maxExtraLives, s.ended(), again)
	return units
}

// ended describes the server's life so far.
func (s scan) ended() needs.Attempt {
	return needs.Attempt{Occasion: needs.Ended, HeardLate: s.pool.World.Ports.TakeHeardLate()}
}

// liveAgain repeats the server's life in a fresh sandbox, with the calls that went unheard.
// A server may send only once, or from a timer, or as it ends.
func (s scan) liveAgain(ctx context.Context, units []*explore.Unit) needs.Attempt {
	caller, err := s.open(ctx)
	if err != nil {
		s.pool.Recorder.Incomplete("what was first sent to unusual ports", err.Error())
		return needs.Attempt{Final: true}
	}
	for _, work := range s.memory.TakeUnheard() {
		if work.Recipe != nil {
			caller.CallWith(ctx, work.Unit, *work.Recipe)
		} else {
			probeUnit(ctx, caller, work.Unit)
		}
	}
	noOthers := make(chan struct{})
	close(noOthers)
	watcher := watcher{caller: caller, units: units}
	watcher.repeatCalls(ctx)
	watcher.watchToEnd(ctx, noOthers)
	caller.Session.Close()
	return s.ended()
}

// runOnce runs a target that speaks no MCP as a tool that prints and exits, where the engine has such.
func (s scan) runOnce(ctx context.Context) (*trace.Call, error) {
	if !s.pool.Engine.Capabilities().OneShot || ctx.Err() != nil {
		return nil, nil
	}
	s.pool.Log.Debug("running it as a tool that prints and exits")
	s.pool.World.Replan(world.Plan{Launch: s.pool.Launches[0]})
	opened, err := s.pool.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return opened.RunOnce(ctx)
}
