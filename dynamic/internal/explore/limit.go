package explore

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/trace"
)

// maxWait bounds the wait for a limit that outlasts a restart.
const maxWait = 5 * time.Second

var (
	rateLimit = regexp.MustCompile(`(?i)rate[ _-]?limit(?:ed| (?:\w+ ){0,2}(?:exceeded|reached|hit))|` +
		`(?:exceeded|reached|hit) (?:\w+ ){0,2}rate[ _-]?limit|rate_limit|too many (?:requests|calls)|throttled`)
	statedWait = regexp.MustCompile(`(?i)(?:wait|after|in):? (\d{1,6}(?:\.\d+)?) ?(ms|millisecond|s\b|sec|min)`)
)

// wasLimited reports whether the server's own rate limit turned a call away before it did anything.
// A server may also name its limit among the causes of another failure, but then it has tried.
func wasLimited(call *trace.Call, activity trace.Activity) bool {
	const maxLength = 1000
	said := call.Outcome()
	if call.Reply == nil || len(said) > maxLength || activity.Sinks() != "" {
		return false
	}
	return !call.Succeeded() && rateLimit.MatchString(said)
}

// waitAskedFor returns how long a refusal says to wait, or a second if it does not say.
func waitAskedFor(said string) time.Duration {
	match := statedWait.FindStringSubmatch(said)
	if match == nil {
		return time.Second
	}
	unit := time.Second
	switch strings.ToLower(match[2]) {
	case "ms", "millisecond":
		unit = time.Millisecond
	case "min":
		unit = time.Minute
	}
	count, _ := strconv.ParseFloat(match[1], 64) // The pattern admits only numbers.
	return time.Duration(count * float64(unit))
}

// passLimit repeats a call that the server's rate limit refused: in a new process, since most
// limits are kept in memory, and then after a wait.
func (c *Caller) passLimit(ctx context.Context, u *Unit, call *trace.Call, again func() trace.Activity) trace.Activity {
	var activity trace.Activity
	for _, remedy := range []func() bool{
		func() bool { return c.restart(ctx) },
		func() bool { return wait(ctx, waitAskedFor(call.Outcome())) },
	} {
		if !remedy() {
			break
		}
		c.Session.SetAside(call)
		activity = again()
		if !wasLimited(call, activity) {
			return activity
		}
	}
	c.Memory.addLimited(u)
	c.Session.Pool.Recorder.Skipped("some calls of "+u.Name, "the server's rate limit outlasted a restart")
	return activity
}

func (c *Caller) restart(ctx context.Context) bool {
	c.Session.Log.Debug("restarting the server", "why", "its rate limit refused a call")
	c.Session.FinishWork(ctx, 0) // What earlier calls have put off would be lost with the process.
	c.Session.Kill()
	return c.Ready(ctx) == nil
}

func wait(ctx context.Context, d time.Duration) bool {
	if d > maxWait {
		return false
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
