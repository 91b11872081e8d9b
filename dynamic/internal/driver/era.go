package driver

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// callInOtherEra calls a server that took the handshake once more, as a client of the
// stateless revision would. A server that speaks both may show each a different face.
// It needs a fresh process, since most keep to the era of their first request.
func (d *driver) callInOtherEra(ctx context.Context, known []*unit) {
	if d.currentPlan().protocol == mcp.StatelessRevision {
		return // it refused the handshake, so it speaks no other
	}
	s, err := d.open(ctx)
	if err != nil {
		d.gap("the stateless revision", err.Error(), true)
		return
	}
	defer s.close()
	s.protocol, s.probing = mcp.StatelessRevision, true

	// An older server may ignore the request, or die of it.
	starting, cancel := context.WithTimeout(ctx, 5*d.startedIn+5*time.Second)
	err = s.start(starting)
	cancel()
	if err != nil {
		d.forget(s.run)
		return
	}
	s.finishWork(ctx, 0)
	for _, u := range d.withoutSkipped(d.unitsOf(s.definitions)) {
		i := slices.IndexFunc(known, func(k *unit) bool {
			return k.method == u.method && k.name == u.name && bytes.Equal(k.takes, u.takes)
		})
		if i < 0 {
			s.explore(ctx, u)
			s.newProber(u).probeAll(ctx)
		} else if known[i].score != unanswered {
			s.call(ctx, known[i], u.call(trace.Ordinary, known[i].recipe.JSON()), callTimeout)
		}
	}
	s.finishWork(ctx, briefly)
	s.list(ctx)
}

// forget takes a run out of the trace.
func (d *driver) forget(run *trace.Run) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.trace.Runs = slices.DeleteFunc(d.trace.Runs, func(r *trace.Run) bool { return r == run })
}
