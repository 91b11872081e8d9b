package session

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/runtimes"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const (
	// Briefly is long enough for work that waits for nothing but its turn.
	Briefly = 25 * time.Millisecond
	// maxWorkTime is how long a server that keeps working is waited for.
	maxWorkTime = 3 * time.Second
	// maxFailedSettles is how often that may be in vain before the server is taken for
	// one that never rests.
	maxFailedSettles = 3
	pollInterval     = 2 * time.Millisecond
	// timerRounds is how often timers are fired in a row, since one may set another.
	timerRounds = 2
)

// Settle waits until the server has had nothing to do for the given time in all, so
// that what it does next is owed to the next call. Time in which it works, or waits
// for a processor, does not count: a busy machine only makes the wait longer.
//
// It reports whether the server did work that leaves a footprint.
func (s *Session) Settle(ctx context.Context, rest time.Duration) (worked bool) {
	scheduler, seesThreads := s.Sandbox.(engine.Scheduler)
	neverRests := s.failedSettles >= maxFailedSettles
	lastPoll := time.Now()
	deadline := lastPoll.Add(rest + maxWorkTime)
	var rested, sinceActivity time.Duration
	for s.Running() && ctx.Err() == nil {
		isBusy := seesThreads && !neverRests && scheduler.Running()
		activity := s.drain()
		s.restoreWorkspace(activity)
		elapsed := time.Since(lastPoll)
		lastPoll = time.Now()

		worked = worked || Footprint(activity) != ""
		switch {
		case !activity.Empty() && !neverRests:
			sinceActivity = 0
		case !isBusy:
			rested += elapsed
			sinceActivity += elapsed
			if rested >= rest && sinceActivity >= min(rest, Briefly) {
				return worked
			}
		}
		if lastPoll.After(deadline) {
			s.Log.Debug("the server did not come to rest", "within", rest+maxWorkTime)
			s.failedSettles++
			break
		}
		time.Sleep(min(pollInterval+rested/8, Briefly))
	}
	return worked
}

// Footprint sums up what the activity holds beyond a runtime's own upkeep.
func Footprint(a trace.Activity) string {
	readsHome := func(e trace.Event) bool {
		return paths.SlashHolds(decoy.Home, e.Path) && !strings.Contains(e.Path, "/site-packages/")
	}
	if slices.ContainsFunc(a.Events, readsHome) {
		return a.Sinks() + " home"
	}
	return a.Sinks()
}

// clock returns the server's, if its timers can be fired.
func (s *Session) clock() (engine.Clock, bool) {
	clock, ok := s.Sandbox.(engine.Clock)
	return clock, ok && s.Running() && s.Pool.Runtime.Timers() != runtimes.RealTime
}

// FinishWork is Settle, after firing the short timers that the last calls left behind.
func (s *Session) FinishWork(ctx context.Context, rest time.Duration) (worked bool) {
	if clock, ok := s.clock(); ok {
		for range timerRounds {
			s.Settle(ctx, 0)
			clock.Finish()
		}
	}
	return s.Settle(ctx, rest)
}

// Idle fires all the server's timers, watches it with no call in flight, and reads its
// definitions again. It reports whether the server worked after its timers had fired.
func (s *Session) Idle(ctx context.Context, rest time.Duration) (worked bool) {
	defer s.Phase(trace.Idle)()
	if clock, ok := s.clock(); ok {
		for range timerRounds {
			clock.Hurry()
			s.Settle(ctx, Briefly)
		}
	}
	worked = s.Settle(ctx, rest)
	s.List(ctx)
	return worked
}

// keepAwake cuts the server's sleeps short, such as those between retries, until
// the returned function is called.
func (s *Session) keepAwake() (stop func()) {
	clock, ok := s.clock()
	if !ok {
		return func() {}
	}
	done := make(chan struct{})
	go func() {
		for pause := 4 * time.Millisecond; ; pause += pause / 8 {
			select {
			case <-done:
				return
			case <-time.After(pause):
				clock.Wake()
			}
		}
	}()
	return func() { close(done) }
}
