package wasi

import (
	"cmp"
	"math"
	"time"
)

// The layout of poll_oneoff's subscriptions.
const (
	subscriptionSize = 48
	onClock          = 0
	onRead           = 1
	onWrite          = 2
	absoluteTime     = 1
	realtimeClock    = 0
)

// pollOneoff waits for standard input or a clock. All else is always ready.
func pollOneoff(c call) errno {
	if c.args[2] == 0 || c.args[2] > 4*maxDescriptors {
		return errInvalid
	}
	subscriptions, ok := c.bytes(c.args[0], subscriptionSize*c.args[2])
	if !ok {
		return errFault
	}
	began := time.Now()
	for {
		readable, size, changed := c.stdin.poll()
		var events []byte
		count := 0
		wait := time.Duration(math.MaxInt64)
		for s := subscriptions; len(s) > 0; s = s[subscriptionSize:] {
			kind := s[8]
			err := success
			switch d := c.descriptors[uint64(le.Uint32(s[16:]))]; {
			case kind == onClock:
				if left := timeout(s, began) - time.Since(began); left > 0 {
					wait = min(wait, left)
					continue
				}
			case kind != onRead && kind != onWrite:
				return errInvalid
			case d == nil:
				err = errBadFile
			case kind == onRead && d.stream == stdin && !readable:
				continue
			}
			events = append(events, record(le.Uint64(s), uint64(err)|uint64(kind)<<16, uint64(size), 0)...)
			count++
		}
		if count > 0 {
			return cmp.Or(c.put(c.args[1], events), c.put32(c.args[3], count))
		}
		select {
		case <-changed:
		case <-time.After(wait):
		case <-c.killed:
			return errAgain
		}
	}
}

// timeout returns how long after began a clock subscription is due.
func timeout(subscription []byte, began time.Time) time.Duration {
	due := time.Duration(min(le.Uint64(subscription[24:]), math.MaxInt64))
	switch {
	case le.Uint16(subscription[40:])&absoluteTime == 0:
		return due
	case le.Uint32(subscription[16:]) == realtimeClock:
		return due - time.Duration(began.UnixNano())
	}
	return due - began.Sub(epoch)
}

// epoch is when the guests' monotonic clock read zero.
var epoch = time.Now()

func monotonic() int64 { return int64(time.Since(epoch)) }
