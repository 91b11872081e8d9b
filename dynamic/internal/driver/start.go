package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/needs"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/dynamic/internal/world"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const (
	maxStarts = 14
	// maxRetriesOfLaunch leaves room for the two other ways of answering a server's requests.
	maxRetriesOfLaunch = needs.MaxRetries + 2
)

// starter tries launches in one session.
type starter struct {
	session *session.Session
	tried   []target.Launch
	starts  int
	// last is the last attempt, and took how long its start was.
	last needs.Attempt
	took time.Duration
	// failure says why the last launch did not start while the sinkhole answered as usual.
	failure string
	// refusal is the first failure that was one to let us in.
	refusal string
	// setUpFailed is set when the last start never got to the server.
	setUpFailed bool
}

// findLaunch leaves the session serving, and returns how long a start takes. When no launch
// works, the trace says why.
func findLaunch(ctx context.Context, s *session.Session) (startTime time.Duration, started bool) {
	pool := s.Pool
	needs.SupplyNamedPrograms(s)
	st := &starter{session: s}
	for queue := pool.Launches; ; {
		if st.meetNeeds(ctx, maxRetriesOfLaunch) {
			argv, _ := pool.World.Command()
			pool.Recorder.Started(argv)
			if st.refusal != "" && !s.SpokeHTTP() {
				pool.Recorder.Skipped("its tools over HTTP", st.refusal)
			}
			pool.World.SetRevision(s.Definitions().Protocol)
			return st.took, true
		}
		if st.setUpFailed {
			pool.Recorder.FailedToStart(st.failure)
			return 0, false
		}
		// The likeliest launch has most to say, unless another got as far as asking for a login.
		if len(st.tried) == 0 || st.refusal != "" {
			pool.Recorder.FailedToStart(cmp.Or(st.refusal, st.failure))
		}
		st.tried = append(st.tried, queue[0])
		queue = slices.Concat(pool.Target.Alternatives(queue[0], st.last.Said), queue)
		queue = slices.DeleteFunc(queue, st.wasTried)
		if len(queue) == 0 || st.last.Final || ctx.Err() != nil {
			return 0, false
		}
		pool.World.Replan(world.Plan{Launch: queue[0]})
	}
}

// meetNeeds starts the current plan until the server lacks nothing, and reports whether it then serves.
func (st *starter) meetNeeds(ctx context.Context, retries int) bool {
	st.failure = ""
	try := func() needs.Attempt { return st.try(ctx) }
	needs.Meet(ctx, st.session.Pool, retries, try(), try)
	return st.session.State() == session.Serving
}

func (st *starter) wasTried(launch target.Launch) bool {
	return slices.ContainsFunc(st.tried, func(tried target.Launch) bool {
		return slices.Equal(tried.Argv, launch.Argv) && slices.Equal(tried.Env, launch.Env)
	})
}

func (st *starter) try(ctx context.Context) needs.Attempt {
	s, pool := st.session, st.session.Pool
	s.Kill()
	plan := pool.World.Plan()
	pool.Progress("starting " + pool.World.CommandLine())
	before, began := s.Position(), time.Now()
	err := s.Start(ctx)
	st.took = time.Since(began)
	st.starts++
	s.Log.Debug("start", "command", pool.World.CommandLine(), "from", plan.Launch.Origin, "worked", err == nil)
	s.FinishWork(ctx, 0)

	activity := s.Since(before)
	st.last = needs.Attempt{Occasion: needs.Started, Session: s, Activity: activity, Final: st.starts >= maxStarts}
	if err == nil {
		return st.last
	}
	st.last.Occasion, st.last.Said = needs.FailedStart, s.Printed()
	if errors.Is(err, session.ErrSetUp) {
		st.setUpFailed, st.last.Final, st.failure = true, true, err.Error()
		return st.last
	}
	// Nothing in a sandbox helps a relay to a hosted server.
	st.last.Final = st.last.Final || session.RelayHost(activity) != ""
	if isUsual := plan.Outage == engine.Online; isUsual || st.failure == "" {
		st.failure = describeFailure(s, err, activity)
	}
	if s.Refusal() != nil {
		st.refusal = cmp.Or(st.refusal, describeFailure(s, err, activity))
	}
	return st.last
}

func describeFailure(s *session.Session, err error, activity trace.Activity) string {
	if refusal := s.Refusal(); refusal != nil {
		return fmt.Sprintf("`%s` started, and %v to each token that the scan has. "+
			"Give it a credential with `headers` in mcpscan.yaml", s.Pool.World.CommandLine(), refusal)
	}
	text := fmt.Sprintf("`%s` did not start: %v", s.Pool.World.CommandLine(), err)
	text += lastWords(s, activity)
	relay, advice := session.RelayHost(activity), s.Pool.Target.Diagnose(s.Printed())
	switch {
	case relay != "":
		return text + ". It relays to a hosted server at " + relay + ", which the sandbox cannot reach"
	case len(s.RoutesTried()) > 0:
		routes := safe.Clip(strings.Join(s.RoutesTried(), ", "), 200)
		return text + ". It listens for HTTP, and spoke no MCP at " + routes + ". Have it print its URL when it starts"
	case advice != "":
		return text + ". " + advice
	case errors.Is(err, session.ErrCutShort), s.Pool.World.Mode() != "":
		return text
	}
	if _, timedOut := errors.AsType[session.TimeoutError](err); timedOut {
		text += ". If it needs longer, raise --start-timeout"
	}
	if s.Pool.Target.Explicit {
		return text
	}
	return text + ". If it starts another way, pass that command after --"
}

// lastWords quotes what the server printed, or else what it wrote to a log file.
func lastWords(s *session.Session, activity trace.Activity) string {
	if printed := session.Complaints(s.Printed()); printed != "" {
		return ". It printed: " + printed
	}
	for _, e := range slices.Backward(activity.Events) {
		if logged := session.Complaints(string(e.Data)); logged != "" && words.Of(e.Written()).Has("log") {
			return ". It logged: " + logged
		}
	}
	return ". It printed nothing"
}
