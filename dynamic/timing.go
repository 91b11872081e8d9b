package dynamic

import (
	"context"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/driver"
	"github.com/mcpscan/mcpscan/internal/target"
)

// TimeCalls is for benchmarks. It prepares an engine, which may also be "unobserved",
// starts the server and calls one of its tools n times.
func TimeCalls(ctx context.Context, t *target.Target, o Options, tool string, n int) (driver.Timing, error) {
	began := time.Now()
	stage, err := prepare(ctx, t, o)
	if err != nil {
		return driver.Timing{}, err
	}
	defer stage.close()
	prepared := time.Since(began)
	timing, err := driver.TimeCalls(ctx, stage.Options, tool, n)
	timing.Ready += prepared
	return timing, err
}
