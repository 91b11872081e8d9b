package driver

import (
	"context"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// repeats is how often a quick call is made again, for behaviour that waits for a count.
const repeats = 11

func (s *server) repeat(ctx context.Context, units []*unit, times int) {
	const always, budget = 4, 40 * time.Millisecond
	for _, u := range units {
		if u.score == unanswered || u.took > time.Second {
			continue
		}
		began := time.Now()
		for i := 0; i < times && ctx.Err() == nil && (i < always || time.Since(began) < budget); i++ {
			s.call(ctx, u, u.call(trace.Ordinary, u.recipe.JSON()), callTimeout)
		}
	}
}

// watch idles until the probes elsewhere are done,
// looks for what has changed, and then follows the server's shutdown.
func (s *server) watch(ctx context.Context, units []*unit, probed <-chan struct{}) {
	if s.ready(ctx) != nil {
		return
	}

	end := s.phase(trace.Idle)
	idled := time.After(s.Idle)
	s.hurry(ctx)
	select {
	case <-idled:
	case <-ctx.Done():
	}
	s.list(ctx)
	end()
	s.repeat(ctx, units, 1)

	end = s.phase(trace.Idle)
	<-probed
	s.list(ctx)
	end()
	s.shutDown(ctx)
}

// hurry fires the server's timers.
func (s *server) hurry(ctx context.Context) {
	if clock, ok := s.session.(engine.Clock); ok {
		for range 2 { // a timer may set another
			clock.Hurry()
			s.settle(ctx)
		}
	}
}

// settle waits until the server has caught up and has stopped acting.
func (s *server) settle(ctx context.Context) {
	for range 20 {
		if !s.exited() {
			ping, cancel := s.alive(ctx, time.Second)
			_ = s.client.Ping(ping) // only the round trip matters
			cancel()
		}
		time.Sleep(25 * time.Millisecond)
		if s.drain().Empty() || ctx.Err() != nil {
			return
		}
	}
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
