package driver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcpscan/mcpscan/internal/trace"
)

// Timing is how long the parts of a run took.
type Timing struct {
	// Ready ends when the sandbox stands and is watched, and Start when the server
	// has then listed its definitions.
	Ready, Start time.Duration
	// Calls end when the reply and all the call's events have been collected.
	Calls []time.Duration
}

// TimeCalls opens a sandbox, starts the server and calls one of its tools n times.
func TimeCalls(ctx context.Context, o Options, tool string, n int) (t Timing, _ error) {
	began, d := time.Now(), newDriver(o)
	s, err := d.open(ctx)
	if err != nil {
		return t, err
	}
	defer s.close()
	if t.Ready = time.Since(began); !s.boot(ctx) {
		return t, errors.New(d.trace.Failure)
	}
	t.Start = time.Since(began) - t.Ready
	for _, u := range d.unitsOf(s.definitions) {
		for u.name == tool && len(t.Calls) < n {
			c, began := u.call(trace.Ordinary, []byte("{}")), time.Now()
			if a := s.call(ctx, u, c, time.Minute); !c.Completed() || a.Lost > 0 {
				return t, fmt.Errorf("%s lost %d events and gave: %s", tool, a.Lost, c.Outcome())
			}
			t.Calls, s.run.Activity = append(t.Calls, time.Since(began)), trace.Activity{}
		}
	}
	if len(t.Calls) < n {
		return t, fmt.Errorf("the server has no tool %s", tool)
	}
	return t, nil
}
