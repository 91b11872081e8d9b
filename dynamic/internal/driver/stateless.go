package driver

import (
	"context"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/explore"
	"github.com/mcpscan/mcpscan/dynamic/internal/probing"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/mcp"
)

// callStatelessly calls a server that took the handshake once more, as a client of the
// stateless revision would. A server that speaks both may show each different tools.
// It needs a fresh process, since most keep to the revision of their first request.
func (s scan) callStatelessly(ctx context.Context, known []*explore.Unit, startTime time.Duration) {
	if s.pool.World.Plan().Revision == mcp.StatelessRevision {
		return // It refused the handshake, so it speaks no other.
	}
	caller, err := s.open(ctx)
	if err != nil {
		s.pool.Recorder.Incomplete("the stateless revision", err.Error())
		return
	}
	stateless := caller.Session
	defer stateless.Close()
	stateless.Revision, caller.Order = mcp.StatelessRevision, explore.Shared

	// An older server may ignore the request, or die of it.
	starting, cancel := context.WithTimeout(ctx, 5*startTime+5*time.Second)
	err = stateless.Start(starting)
	cancel()
	stateless.Log.Debug("start without a handshake", "worked", err == nil)
	if err != nil {
		stateless.Forget()
		return
	}
	stateless.FinishWork(ctx, 0)
	explorer := explore.NewExplorer(caller)
	for _, u := range explore.UnitsToScan(stateless) {
		if i := slices.IndexFunc(known, u.IsSame); i < 0 {
			explorer.Explore(ctx, u)
			probing.New(caller, u).Run(ctx)
		} else if known[i].Score != explore.Unanswered {
			caller.Call(ctx, known[i], known[i].OrdinaryCall(), s.pool.CallTimeout())
		}
	}
	stateless.FinishWork(ctx, session.Briefly)
	stateless.List(ctx)
}
