package driver

import (
	"context"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/internal/trace"
)

const (
	// repeats is how often a quick call is made again, for behaviour that waits for a count.
	repeats = 11
	// A slower call is repeated at least minRepeats times, and then for repeatBudget.
	minRepeats   = 4
	repeatBudget = 500 * time.Millisecond

	// A tool that is called alone is watched afterwards for at most longRest, and less
	// where a round would otherwise take over roundBudget.
	longRest    = 1500 * time.Millisecond
	roundBudget = 12 * time.Second
)

// round calls each unit alone on a settled server, and watches it for the given time
// after its last reply. Every other round goes backwards, so that work which outlasts
// the watch does not fall to the same tool twice.
func (s *server) round(ctx context.Context, units []*unit, times int, rest time.Duration) {
	s.rounds++
	if s.rounds%2 == 0 {
		units = slices.Clone(units)
		slices.Reverse(units)
	}
	rest = min(rest, roundBudget/time.Duration(len(units)+1))
	s.defersWork = s.finishWork(ctx, rest) || s.defersWork
	for _, u := range units {
		if u.score == unanswered || u.took > time.Second || ctx.Err() != nil {
			continue
		}
		earlier := len(s.run.Calls)
		if s.prepareFor(ctx, u) == nil && len(s.run.Calls) > earlier {
			s.finishWork(ctx, rest) // the set-up calls may have left work too
		}
		began := time.Now()
		var usual string
		for i := 0; i < times && ctx.Err() == nil && (i < minRepeats || time.Since(began) < repeatBudget); i++ {
			c := u.call(trace.Ordinary, u.recipe.JSON())
			c.Round = s.rounds
			// Like calls that differ in their effects may have met another's work.
			did := marksOf(s.call(ctx, u, c, callTimeout))
			s.defersWork = s.defersWork || i > 0 && did != usual
			usual = did
		}
		s.defersWork = s.finishWork(ctx, rest) || s.defersWork
	}
}

// watch follows the first round. It idles, calls each unit once more, idles until the
// probes elsewhere are done, and then follows the server's shutdown.
func (s *server) watch(ctx context.Context, units []*unit, probed <-chan struct{}) {
	if s.ready(ctx) != nil {
		return
	}
	s.idle(ctx, s.Idle)
	// Where timers cannot be fired, only a longer watch tells whose work was put off.
	if s.defersWork && s.Idle > 0 {
		s.round(ctx, units, 1, longRest)
		s.round(ctx, units, 1, longRest)
		s.idle(ctx, longRest)
	} else {
		s.round(ctx, units, 1, briefly)
	}

	end := s.phase(trace.Idle)
	<-probed
	s.list(ctx)
	end()
	s.shutDown(ctx)
}

// idle watches the server with no call in flight, and looks for what has changed.
func (s *server) idle(ctx context.Context, rest time.Duration) {
	defer s.phase(trace.Idle)()
	s.hurry(ctx)
	s.defersWork = s.settle(ctx, rest) || s.defersWork
	s.list(ctx)
}

// shutDown closes the server's input, then signals it, as a client does.
func (s *server) shutDown(ctx context.Context) {
	if s.process == nil {
		return
	}
	defer s.phase(trace.Shutdown)()
	wait := func(limit time.Duration) {
		select {
		case <-s.process.Done():
		case <-time.After(limit):
		case <-ctx.Done():
		}
	}
	_ = s.client.Close()
	if s.endpoint == nil {
		wait(200 * time.Millisecond)
	}
	if !s.exited() {
		s.process.Terminate()
		wait(500 * time.Millisecond)
	}
	// What it started on its way out may outlive it.
	for i := 0; i < 20 && !s.drain().Empty() && ctx.Err() == nil; i++ {
		time.Sleep(50 * time.Millisecond)
	}
	s.kill()
}
