package driver

import (
	"context"
	"errors"

	"github.com/mcpscan/mcpscan/dynamic/internal/explore"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
)

// Open makes a sandbox in which the server is not yet started, for a caller that drives it by itself.
func Open(ctx context.Context, o session.Options) (*explore.Caller, error) {
	ctx, s := newScan(ctx, o)
	return s.open(ctx)
}

// Start finds a launch that works in that sandbox, or says why there is none.
func Start(ctx context.Context, s *session.Session) error {
	if _, started := findLaunch(ctx, s); !started {
		return errors.New(s.Pool.Finish(ctx).Failure)
	}
	return nil
}
