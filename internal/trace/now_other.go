//go:build !linux

package trace

import "time"

var epoch = time.Now()

// Now reads the clock.
func Now() Time { return Time(time.Since(epoch)) }
