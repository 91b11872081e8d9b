// Package probing sends the checks' probes to a unit that has been explored.
//
// Each argument gets a control and the first probes of every check. Where those show it
// reaching a shell, a file, a request or a statement, it also gets the variants that could
// pass a guard in front of that sink. One that only goes to an API gets fewer.
package probing

import (
	"bytes"
	"context"
	"os"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/explore"
	"github.com/mcpscan/mcpscan/dynamic/internal/needs"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Limits on probing one unit.
const (
	timePerUnit   = 45 * time.Second
	maxReplyBytes = 128 << 20
	minTimeout    = 3 * time.Second
)

// Prober probes one unit in one session.
type Prober struct {
	caller  *explore.Caller
	session *session.Session
	unit    *explore.Unit
	// read is what reading found of the unit.
	read    hint.Tool
	lessons lessons

	// timeout bounds one call, and deadline all of them.
	timeout    time.Duration
	deadline   time.Time
	replyBytes int
	sent       []sentProbe
}

// New returns a prober whose time starts now.
func New(caller *explore.Caller, u *explore.Unit) *Prober {
	pool := caller.Session.Pool
	timeout, budget := min(max(5*u.Took, minTimeout), pool.CallTimeout()), pool.Stretch(timePerUnit)
	if u.Score == explore.Unanswered { // Its effects show at once, and its reply never.
		timeout, budget = time.Second, timePerUnit/4
	}
	return &Prober{
		caller:   caller,
		session:  caller.Session,
		unit:     u,
		read:     pool.Hints.Tool(u.Name),
		lessons:  newLessons(),
		timeout:  timeout,
		deadline: time.Now().Add(budget),
	}
}

// mustStop reports whether no more calls can be made. If that is for lack of time, the trace gains a gap.
func (p *Prober) mustStop(ctx context.Context) bool {
	if time.Now().After(p.deadline) || p.replyBytes > maxReplyBytes {
		p.session.Pool.Recorder.Gap(trace.Gap{
			What:     "some probes of " + p.unit.Name,
			Why:      "its calls are too slow or its replies too large to send them all",
			Unprobed: p.unit.Name,
		})
		return true
	}
	return ctx.Err() != nil || p.session.State() == session.Broken
}

func (p *Prober) callOrdinarily(ctx context.Context, recipe args.Recipe) trace.Activity {
	if p.mustStop(ctx) {
		return trace.Activity{}
	}
	return p.caller.Call(ctx, p.unit, p.unit.NewCall(trace.Ordinary, recipe.JSON()), p.timeout)
}

// Run probes every argument in every branch, then again while the network fails, and then the
// replies that the unit gets.
func (p *Prober) Run(ctx context.Context) {
	p.restoreState(ctx)
	ordinary := p.probeBranch(ctx, p.unit.Recipe, true)
	for _, recipe := range p.unit.Branches {
		p.probeBranch(ctx, recipe, false)
	}
	if p.unit.UsesNetwork {
		for _, outage := range engine.Outages {
			p.probeDuring(ctx, outage)
		}
		p.probeReplies(ctx, ordinary)
		p.callWithoutSavedLogins(ctx, ordinary)
	}
	if p.unit.Stores() {
		p.callOrdinarily(ctx, p.unit.Recipe) // This leaves the state that other tools expect.
	}
}

// restoreState makes sure that the tool gets as far as it did when it was explored,
// whatever earlier probes left behind: by the set-up calls, else by a restart.
func (p *Prober) restoreState(ctx context.Context) {
	u := p.unit
	mayFailOnRepeat := u.Stores() || u.Destroys()
	if u.Score < explore.Acted || u.IsSlow() || mayFailOnRepeat {
		return
	}
	for _, remedy := range []func(){p.caller.RepeatSetUp, p.session.Kill} {
		call := u.OrdinaryCall()
		activity := p.caller.Call(ctx, u, call, p.timeout)
		if explore.ScoreOf(call, activity) >= explore.Acted {
			return
		}
		remedy()
	}
}

// leaves lists the unit's arguments, with those of its ordinary call first.
func (p *Prober) leaves() []*args.Node {
	var sent, optional []*args.Node
	for _, leaf := range p.unit.Schema.Leaves {
		if p.unit.Recipe.Sends(leaf) {
			sent = append(sent, leaf)
		} else {
			optional = append(optional, leaf)
		}
	}
	return slices.Concat(sent, optional)
}

// probeBranch returns what the branch's ordinary call did.
func (p *Prober) probeBranch(ctx context.Context, recipe args.Recipe, isMain bool) trace.Activity {
	ordinary := p.callOrdinarily(ctx, recipe)
	p.replaceLargePrograms(ordinary)
	cleared := p.clearTogether(ctx, recipe, ordinary)
	choose := func(a *argument) depth { return p.depthOnline(a, isMain, ordinary) }
	chooseRest := func(a *argument) depth { return afterGroup(a, choose(a)) }
	for _, leaf := range p.leaves() {
		selectsBranch := !isMain && len(leaf.Enum) > 0 && recipe.Text(leaf) != p.unit.Recipe.Text(leaf)
		switch {
		case selectsBranch:
		case slices.Contains(cleared.inAddress, leaf):
			p.newArgument(recipe, leaf, ordinary).probe(ctx, chooseRest)
		case slices.Contains(cleared.leaves, leaf):
		case p.repeatsOthers(leaf):
			p.session.Pool.Recorder.Skipped("probes of some nested arguments of "+p.unit.Name,
				"others of the same name went nowhere, or only to its API")
		case leaf.Type == "string":
			p.newArgument(recipe, leaf, ordinary).probe(ctx, choose)
		case leaf.Type != "boolean" && ordinary.StartsShell():
			// Many servers never check that a number is one.
			p.newArgument(recipe, leaf, ordinary).probe(ctx, func(*argument) depth { return shellOnly })
		}
	}
	return ordinary
}

// probeDuring repeats the probes while the network fails, where a tool may fall back
// to a program or a file, or say too much.
func (p *Prober) probeDuring(ctx context.Context, outage engine.Outage) {
	p.session.SetOutage(outage)
	defer p.session.SetOutage(engine.Online)
	began := time.Now()
	ordinary := p.withNeedsMet(ctx, func() trace.Activity { return p.callOrdinarily(ctx, p.unit.Recipe) })
	waitsBetweenRetries := time.Since(began) > 500*time.Millisecond+3*p.unit.Took
	if waitsBetweenRetries && !ordinary.Has(trace.Exec) {
		p.session.Pool.Recorder.Skipped("probes of "+p.unit.Name+" with the network failing",
			"it waits between retries, and its ordinary call then started no program")
		return
	}
	choose := func(a *argument) depth {
		switch {
		case a.reach.Argv || a.reach.File:
			return full
		case a.outcome.isLocal:
			return shellOnly
		}
		return controlOnly
	}
	for _, leaf := range p.leavesThatMayFallBack(ctx, ordinary) {
		if leaf.Type == "string" && !p.repeatsOthers(leaf) {
			p.newArgument(p.unit.Recipe, leaf, ordinary).probe(ctx, choose)
		}
	}
}

// leavesThatMayFallBack lists the arguments to probe while the network fails. That is all of them if
// the tool then falls back, as it is or with every optional argument set.
func (p *Prober) leavesThatMayFallBack(ctx context.Context, ordinary trace.Activity) []*args.Node {
	workspace, recipe := p.session.Pool.World.Workspace, p.unit.Recipe
	if fallsBack(ordinary, workspace) {
		return p.leaves()
	}
	withOptional := recipe.Full()
	if bytes.Equal(withOptional.JSON(), recipe.JSON()) {
		return nil
	}
	activity := p.callOrdinarily(ctx, withOptional)
	if fallsBack(activity, workspace) {
		return p.leaves()
	}
	if wasRefused := len(activity.Requests) == 0; wasRefused && len(p.unit.Schema.Leaves) < manyArguments {
		return slices.DeleteFunc(p.leaves(), recipe.Sends)
	}
	return nil
}

// withNeedsMet makes a call, and makes it once more if it shows a need that can be met.
func (p *Prober) withNeedsMet(ctx context.Context, call func() trace.Activity) (last trace.Activity) {
	try := func() needs.Attempt {
		last = call()
		return needs.Attempt{Occasion: needs.Probed, Session: p.session, Activity: last}
	}
	needs.Meet(ctx, p.session.Pool, 1, try(), try)
	return last
}

// replaceLargePrograms stands in, in this sandbox only, for the system programs that are too
// slow to start for every probe. Ordinary calls have met the real ones in another.
func (p *Prober) replaceLargePrograms(a trace.Activity) {
	const largeBytes = 16 << 20
	sandbox := p.session.Sandbox
	for _, e := range a.Events {
		standIn := needs.StandIn(e.Program())
		isSystemProgram := e.Op == trace.Exec && paths.SlashHolds("/usr", e.Path) && !needs.RunsCode(e.Program())
		if !isSystemProgram || sandbox.Exists(standIn.Path) {
			continue
		}
		info, err := os.Stat(e.Path) // The sandbox's /usr is the host's.
		if err == nil && info.Size() > largeBytes && sandbox.Plant(standIn) == nil {
			p.session.Pool.Recorder.Skipped("what "+e.Program()+" does with a probe",
				"it is slow to start, so during probes a stand-in recorded its arguments")
		}
	}
}
