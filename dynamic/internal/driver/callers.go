package driver

import (
	"context"
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/callers"
	"github.com/mcpscan/mcpscan/dynamic/internal/explore"
)

// callAsSeveral has several callers use an HTTP server, in a sandbox of their own.
func (s scan) callAsSeveral(ctx context.Context, units []*explore.Unit) {
	if !slices.ContainsFunc(units, func(u *explore.Unit) bool { return u.Score != explore.Unanswered }) {
		s.pool.Recorder.Skipped(callers.Subject, "none of its tools answered")
		return
	}
	opened, err := s.pool.Open(ctx)
	if err != nil {
		s.pool.Recorder.Incomplete(callers.Subject, err.Error())
		return
	}
	defer opened.Forget() // Its calls overlap, so they have a record of their own.
	defer opened.Close()
	callers.Visit(ctx, opened, units)
}
