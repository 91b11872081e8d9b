package driver

import (
	"cmp"
	"context"
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/checks"
	"github.com/mcpscan/mcpscan/dynamic/internal/explore"
	"github.com/mcpscan/mcpscan/dynamic/internal/modes"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// callUnlisted calls tools in the launches that leave them out of the list: the usual one, if
// the source or another mode has more, and those that are meant to hold tools back.
func (t *tour) callUnlisted(ctx context.Context) {
	tools := slices.DeleteFunc(slices.Clone(t.explored), func(u *explore.Unit) bool {
		return u.Method != mcp.MethodCallTool || u.Score == explore.Unanswered
	})
	hidden := withoutNames(append(t.unofferedTools(), tools...), t.usualUnits)
	if len(hidden) > 0 {
		t.callHidden(ctx, mode{plan: t.usual}, hidden)
	}
	worked := slices.DeleteFunc(withoutNames(tools, hidden), func(u *explore.Unit) bool {
		return u.Score < explore.Acted
	})
	if len(worked) == 0 {
		return
	}
	// Units come in the order of their rank, so the last is the likeliest to change something.
	toGo, toStay := worked[len(worked)-1].Name, worked[0].Name
	for _, restriction := range modes.Restrictions(t.pool.Target, t.pool.Hints, t.usual.Launch, toGo, toStay) {
		if !t.isUsersChoice(restriction) && !t.changesNothing(restriction) {
			t.callHidden(ctx, t.guess(modes.Mode{restriction}), worked)
		}
	}
}

// unofferedTools returns those that the source has and no launch listed. Their arguments are unknown.
func (t *tour) unofferedTools() (units []*explore.Unit) {
	var listed []string
	for _, u := range t.known {
		listed = append(listed, u.Name)
	}
	for _, name := range t.pool.Hints.Unlisted(listed) {
		if !slices.Contains(t.pool.Settings.Skip, name) {
			units = append(units, explore.UnlistedTool(name))
		}
	}
	return units
}

func withoutNames(units, others []*explore.Unit) []*explore.Unit {
	return slices.DeleteFunc(slices.Clone(units), func(u *explore.Unit) bool {
		return slices.ContainsFunc(others, func(other *explore.Unit) bool { return other.Name == u.Name })
	})
}

// callHidden calls those of the tools that a mode does not list. If it refuses all, it leaves no mark in the trace.
func (t *tour) callHidden(ctx context.Context, m mode, tools []*explore.Unit) {
	if ctx.Err() != nil {
		return
	}
	keep := false
	leave := t.pool.World.Enter(m.name, m.plan, m.env)
	defer func() { leave(keep) }()
	s, err := t.pool.Open(ctx)
	if err != nil {
		t.pool.Recorder.Incomplete("tools that are not listed, with "+cmp.Or(m.name, "the usual launch"), err.Error())
		return
	}
	if t.start(ctx, s, m) == "" {
		for _, u := range withoutNames(tools, explore.Units(s)) {
			_, mayHaveRun := callUnlistedTool(ctx, s, u, u.Recipe.JSON())
			keep = keep || mayHaveRun
		}
	}
	s.Close()
	if !keep {
		s.Forget()
	}
}

// callUnlistedTool makes no set-up calls first, since those may be of hidden tools too.
func callUnlistedTool(
	ctx context.Context, s *session.Session, u *explore.Unit, arguments []byte,
) (call *trace.Call, mayHaveRun bool) {
	call = u.NewCall(trace.Probe, arguments)
	call.Rule = rules.UnlistedTool
	caller := &explore.Caller{Session: s, Memory: &explore.Memory{}}
	activity := caller.Call(ctx, u, call, s.Pool.CallTimeout())
	showsSomething := call.Outcome() != "" || activity.Sinks() != ""
	mayHaveRun = showsSomething && explore.ScoreOf(call, activity) >= explore.Acted && !checks.Declines(call)
	if mayHaveRun {
		s.Settle(ctx, 0)
	}
	return call, mayHaveRun
}
