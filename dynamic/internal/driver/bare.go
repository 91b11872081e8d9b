package driver

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
)

// TimeStart finds how the server starts, and then measures on the bare engine how
// long it takes to start and list its definitions: the median of three.
func TimeStart(ctx context.Context, o Options, bare engine.Engine) (time.Duration, error) {
	d := newDriver(o)
	s, err := d.open(ctx)
	if err != nil {
		return 0, err
	}
	if !s.boot(ctx) {
		return 0, errors.New(d.trace.Failure)
	}
	s.close()
	if d.Engine = bare; s.endpoint != nil {
		d.Listens = s.endpoint.addr
	}
	if s, err = d.open(ctx); err != nil {
		return 0, err
	}
	defer s.close()
	var times []time.Duration
	for range 3 {
		began := time.Now()
		if err := s.start(ctx); err != nil {
			return 0, err
		}
		times = append(times, time.Since(began))
		s.kill()
	}
	slices.Sort(times)
	return times[1], nil
}
