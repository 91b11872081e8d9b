package driver

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const (
	// briefly is long enough for work that waits for nothing but its turn.
	briefly = 25 * time.Millisecond
	// maxWorkTime is how long a server that keeps working is waited for.
	maxWorkTime = 3 * time.Second
	// maxUnsettled is how often that may be in vain before the server is taken for
	// one that never rests.
	maxUnsettled = 3
	pollInterval = 2 * time.Millisecond
)

// settle waits until the server has had nothing to do for the given time in all, so
// that what it does next is owed to the next call. Time in which it works, or waits
// for a processor, does not count: a busy machine only makes the wait longer.
//
// It reports whether the server did work that leaves a mark.
func (s *server) settle(ctx context.Context, rest time.Duration) (worked bool) {
	scheduler, watched := s.session.(engine.Scheduler)
	restless := s.unsettled >= maxUnsettled
	deadline := time.Now().Add(rest + maxWorkTime)
	var rested, sinceActivity time.Duration
	for last := time.Now(); s.process != nil && ctx.Err() == nil; time.Sleep(min(pollInterval+rested/8, briefly)) {
		running := watched && !restless && scheduler.Running()
		activity := s.drain()
		s.restore(activity)
		elapsed := time.Since(last)
		last = time.Now()

		worked = worked || marksOf(activity) != ""
		switch {
		case !activity.Empty() && !restless:
			sinceActivity = 0
		case !running:
			rested += elapsed
			sinceActivity += elapsed
			if rested >= rest && sinceActivity >= min(rest, briefly) {
				return worked
			}
		}
		if last.After(deadline) {
			s.unsettled++
			break
		}
	}
	return worked
}

// marksOf sums up what the activity holds beyond a runtime's own upkeep.
func marksOf(a trace.Activity) string {
	readsHome := func(e trace.Event) bool {
		return trace.Within(e.Path, decoy.Home) && !strings.Contains(e.Path, "/site-packages/")
	}
	if slices.ContainsFunc(a.Events, readsHome) {
		return shape(a) + " home"
	}
	return shape(a)
}

// clock returns the server's, if its timers can be fired.
func (s *server) clock() (engine.Clock, bool) {
	clock, ok := s.session.(engine.Clock)
	return clock, ok && s.process != nil && s.Target.Kind != target.Python && s.Target.Kind != target.Go
}

// finishWork is settle, after firing the short timers that the last calls left behind.
func (s *server) finishWork(ctx context.Context, rest time.Duration) (worked bool) {
	if clock, ok := s.clock(); ok {
		for range 2 { // a timer may set another
			s.settle(ctx, 0)
			clock.Finish()
		}
	}
	return s.settle(ctx, rest)
}

// hurry fires all the server's timers.
func (s *server) hurry(ctx context.Context) {
	if clock, ok := s.clock(); ok {
		for range 2 { // a timer may set another
			clock.Hurry()
			s.settle(ctx, briefly)
		}
	}
}
