package trace

import "golang.org/x/sys/unix"

// Now reads the clock.
func Now() Time {
	var ts unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &ts) // fails only for an unknown clock
	return Time(ts.Nano())
}
