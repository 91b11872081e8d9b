package session

import (
	"cmp"
	"time"
)

const defaultCallTimeout = 10 * time.Second

// CallTimeout is how long an ordinary call may take.
func (o Options) CallTimeout() time.Duration {
	return cmp.Or(time.Duration(o.Settings.CallTimeout), defaultCallTimeout)
}

// StartTimeout is how long the server may take to list its definitions.
func (o Options) StartTimeout() time.Duration {
	return cmp.Or(time.Duration(o.Settings.StartTimeout), o.Engine.Capabilities().StartTimeout)
}

// Stretch lengthens a budget for several calls by as much as the user lengthened the time for one.
func (o Options) Stretch(budget time.Duration) time.Duration {
	return time.Duration(float64(budget) * max(1, float64(o.CallTimeout())/float64(defaultCallTimeout)))
}

// TimeoutError is for a server that gave no answer in time.
type TimeoutError struct{ Limit time.Duration }

func (e TimeoutError) Error() string {
	return "no answer within " + e.Limit.Round(min(e.Limit, time.Second)).String()
}
