package driver

import (
	"context"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/explore"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const (
	// maxRepeats is how often a quick call is made again, for behaviour that waits for a count.
	maxRepeats = 11
	// A slower call is repeated at least minRepeats times, and then for repeatTime.
	minRepeats = 4
	repeatTime = 500 * time.Millisecond

	// A tool that is called alone is watched afterwards for at most longRest, and less
	// where a round would otherwise take over roundTime.
	longRest  = 1500 * time.Millisecond
	roundTime = 12 * time.Second
)

// watcher calls each unit alone on a settled server, in rounds, so that the judge can
// tell whose an effect is.
type watcher struct {
	caller *explore.Caller
	units  []*explore.Unit
	rounds int
	// sawDeferredWork is set once the server has acted by itself after a pause.
	sawDeferredWork bool
}

func (w *watcher) note(worked bool) { w.sawDeferredWork = w.sawDeferredWork || worked }

// repeatCalls makes the first round.
func (w *watcher) repeatCalls(ctx context.Context) { w.round(ctx, maxRepeats, session.Briefly) }

// watchToEnd follows the first round. It idles, calls each unit once more, idles until the
// probes elsewhere are done, and then follows the server's shutdown.
func (w *watcher) watchToEnd(ctx context.Context, probed <-chan struct{}) {
	s := w.caller.Session
	if w.caller.Ready(ctx) != nil {
		return
	}
	w.note(s.Idle(ctx, s.Pool.Idle))
	// Where timers cannot be fired, only a longer watch tells whose work was put off.
	if w.sawDeferredWork && s.Pool.Idle > 0 {
		s.Log.Debug("watching each tool for longer", "why", "the server works after a pause")
		w.round(ctx, 1, longRest)
		w.round(ctx, 1, longRest)
		s.Idle(ctx, longRest)
	} else {
		w.round(ctx, 1, session.Briefly)
	}

	end := s.Phase(trace.Idle)
	<-probed
	s.List(ctx)
	end()
	s.ShutDown(ctx)
}

// round calls each unit up to the given number of times, and watches it for the given time
// after its last reply. Every other round goes backwards, so that work which outlasts
// the watch does not fall to the same tool twice.
func (w *watcher) round(ctx context.Context, times int, rest time.Duration) {
	s := w.caller.Session
	w.rounds++
	units := slices.Clone(w.units)
	if w.rounds%2 == 0 {
		slices.Reverse(units)
	}
	rest = min(rest, roundTime/time.Duration(len(units)+1))
	w.note(s.FinishWork(ctx, rest))
	for _, u := range units {
		if u.Score == explore.Unanswered || u.IsSlow() || ctx.Err() != nil {
			continue
		}
		before := s.Position()
		if w.caller.Prepare(ctx, u) == nil && s.CalledSince(before) {
			s.FinishWork(ctx, rest) // The set-up calls may have left work too.
		}
		w.callAlone(ctx, u, times)
		w.note(s.FinishWork(ctx, rest))
	}
}

func (w *watcher) callAlone(ctx context.Context, u *explore.Unit, times int) {
	began := time.Now()
	var previous string
	for i := range times {
		isOutOfTime := i >= minRepeats && time.Since(began) >= repeatTime
		if isOutOfTime || ctx.Err() != nil {
			return
		}
		call := u.OrdinaryCall()
		call.Round = w.rounds
		footprint := session.Footprint(w.caller.Call(ctx, u, call, w.caller.Session.Pool.CallTimeout()))
		// Like calls that differ in their effects may have met another's work.
		w.note(i > 0 && footprint != previous)
		previous = footprint
	}
}
