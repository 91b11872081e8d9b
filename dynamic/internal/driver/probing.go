package driver

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// Limits on probing one unit.
const (
	probeBudget     = 45 * time.Second
	maxReplyBytes   = 128 << 20
	minProbeTimeout = 3 * time.Second
)

// prober probes one unit in one sandbox.
type prober struct {
	*server
	unit       *unit
	limit      time.Duration
	deadline   time.Time
	replyBytes int
	// sent is told of each probe, and may be nil.
	sent func(probe.Probe, *trace.Call)
}

func (s *server) probeUnit(ctx context.Context, u *unit) {
	if slowAndBare := len(u.schema.Leaves) == 0 && !u.networked && u.took > time.Second; !slowAndBare && ctx.Err() == nil {
		first := len(s.run.Events)
		s.probing = true
		s.newProber(u).probeAll(ctx)
		s.finishWork(ctx, 0)
		s.probing = false
		s.noteMissed(s.run.Events[first:], func(ctx context.Context, fresh *server) { fresh.probeUnit(ctx, u) })
	}
}

func (s *server) newProber(u *unit) *prober {
	p := &prober{server: s, unit: u, deadline: time.Now().Add(probeBudget), limit: min(max(5*u.took, minProbeTimeout), callTimeout)}
	if u.score == unanswered { // its effects show at once, and its reply never
		p.limit, p.deadline = time.Second, time.Now().Add(probeBudget/4)
	}
	return p
}

func (p *prober) spent(ctx context.Context) bool {
	if time.Now().After(p.deadline) || p.replyBytes > maxReplyBytes {
		p.addGap(trace.Gap{
			What:     "some probes of " + p.unit.name,
			Why:      "its calls are too slow or its replies too large to send them all",
			Unprobed: p.unit.name,
		})
		return true
	}
	return ctx.Err() != nil || p.failedStarts >= maxFailedStarts
}

func (p *prober) ordinary(ctx context.Context, r args.Recipe) trace.Activity {
	if p.spent(ctx) {
		return trace.Activity{}
	}
	return p.call(ctx, p.unit, p.unit.call(trace.Ordinary, r.JSON()), p.limit)
}

// mend makes sure that the tool gets as far as it did when it was explored,
// whatever earlier probes left behind: by the set-up calls, else by a restart.
func (p *prober) mend(ctx context.Context) {
	if p.unit.score < acted || p.unit.took > time.Second || p.unit.stores() || p.unit.rank == destroys {
		return // the last two kinds may fail only because they have run before
	}
	for _, remedy := range []func(){func() { p.prepared = false }, p.kill} {
		c := p.unit.call(trace.Ordinary, p.unit.recipe.JSON())
		if a := p.call(ctx, p.unit, c, p.limit); scoreOf(c, a) >= acted {
			return
		}
		remedy()
	}
}

func (p *prober) probeAll(ctx context.Context) {
	u := p.unit
	leaves := slices.SortedStableFunc(slices.Values(u.schema.Leaves), func(a, b *args.Node) int {
		return boolInt(u.recipe.Sends(b)) - boolInt(u.recipe.Sends(a))
	})
	p.mend(ctx)
	for i, r := range append([]args.Recipe{u.recipe}, u.branches...) {
		baseline := p.ordinary(ctx, r)
		p.lighten(baseline)
		for _, leaf := range leaves {
			switch {
			case i > 0 && r.Text(leaf) != u.recipe.Text(leaf) && len(leaf.Enum) > 0: // it selects this branch
			case leaf.Type == "string":
				// In a branch that visibly acts, an argument that shows nowhere is unused.
				p.probeLeaf(ctx, r, baseline, leaf, func(seen probe.Sighting) bool { return i == 0 || seen.Any() || shape(baseline) == "" })
			case leaf.Type != "boolean" && slices.ContainsFunc(baseline.Events, func(e trace.Event) bool { return e.ShellScript() != "" }):
				// Many servers never check that a number is one.
				p.probeLeaf(ctx, r, baseline, leaf, func(probe.Sighting) bool { return false })
			}
		}
	}
	if u.networked {
		p.probeErrorPaths(ctx, leaves)
	}
	if u.stores() {
		p.ordinary(ctx, u.recipe) // leaves the state that other tools expect
	}
}

// callShellUsers gives a stored probe its chance in the tools that start a shell.
func (p *prober) callShellUsers(ctx context.Context) {
	for _, u := range p.shellUsers {
		if u != p.unit && !p.spent(ctx) {
			p.call(ctx, u, u.call(trace.Ordinary, u.recipe.JSON()), callTimeout)
		}
	}
}

// probeErrorPaths repeats the probes while the network fails, where a tool may
// fall back to a program or a file, or say too much.
func (p *prober) probeErrorPaths(ctx context.Context, leaves []*args.Node) {
	defer p.setOutage(engine.Online)
	for _, outage := range []engine.Outage{engine.Rejected, engine.Dropped} {
		p.setOutage(outage)
		began := time.Now()
		baseline := p.ordinary(ctx, p.unit.recipe)
		if p.learn("", baseline, false) {
			baseline = p.ordinary(ctx, p.unit.recipe)
		}
		local := slices.ContainsFunc(baseline.Events, func(e trace.Event) bool { return e.Op == trace.Exec })
		if time.Since(began) > 500*time.Millisecond+3*p.unit.took && !local {
			p.gap("probes of "+p.unit.name+" with the network failing", "it waits between retries, and its ordinary call then started no program", false)
			continue
		}
		for _, leaf := range leaves {
			if leaf.Type == "string" {
				p.probeLeaf(ctx, p.unit.recipe, baseline, leaf, func(seen probe.Sighting) bool { return seen.Argv || seen.File })
			}
		}
	}
}

// probeLeaf always sends a control and the shell probe. It sends the rest if
// used, which is told where those two showed, says so.
func (p *prober) probeLeaf(ctx context.Context, r args.Recipe, baseline trace.Activity, leaf *args.Node, used func(probe.Sighting) bool) {
	kind := p.Target.Kind
	slot := probe.Slot{
		Meaning: leaf.Meaning, Value: r.Text(leaf), Workspace: p.World.Workspace, Dir: p.Target.Dir,
		JavaScript: kind == target.Node || kind == target.Unknown, Python: kind == target.Python || kind == target.Unknown,
	}
	var seen probe.Sighting
	if r.Sends(leaf) && r.Text(leaf) != args.Plain {
		seen = probe.Baseline(slot, baseline)
	}
	control := probe.Control(slot)
	// send reports whether the marker program started, after which nothing worse can be shown.
	send := func(pr probe.Probe) bool {
		if p.spent(ctx) {
			return false
		}
		c := p.unit.call(trace.Control, r.With(leaf, pr.Value).JSON())
		if c.Argument = leaf.Path; pr.Rule != "" {
			c.Role, c.Control = trace.Probe, control.Marker
		}
		a := p.send(ctx, pr, c)
		if c.Role == trace.Control && p.learn("", a, false) {
			a = p.send(ctx, pr, again(c))
		}
		if pr.Rule == rules.PathTraversal {
			p.meetAtAim(ctx, pr, c, a)
		}
		seen.Add(pr, c.Outcome(), a)
		if pr.Rule == rules.CommandInjection && c.Completed() && !seen.Shell && p.unit.stores() {
			p.callShellUsers(ctx)
		}
		return pr.Rule == rules.CommandInjection && slices.ContainsFunc(a.Events, func(e trace.Event) bool { return e.Program() == pr.Marker })
	}

	send(control)
	first := probe.First(slot)
	if send(first[0]) && !seen.Program && leaf.Meaning != args.Command || !used(seen) {
		return
	}
	for _, pr := range first[1:] {
		send(pr)
	}
	for _, pr := range probe.Further(slot, seen) {
		if send(pr) {
			return
		}
	}
}

// again returns a call like one that was made.
func again(c *trace.Call) *trace.Call {
	return &trace.Call{
		Role: c.Role, Method: c.Method, Name: c.Name, Arguments: c.Arguments, Argument: c.Argument, Control: c.Control,
	}
}

// meetAtAim follows up a path probe that got to its aim and did nothing there. The
// tool may add to the name, or want a directory, or want no file to be there yet. Each
// of these is put in its way in turn, since only an effect is proof.
func (p *prober) meetAtAim(ctx context.Context, pr probe.Probe, c *trace.Call, a trace.Activity) {
	attempts := a.Under(pr.Aim)
	if len(attempts) == 0 || slices.ContainsFunc(attempts, trace.Event.Effective) {
		return
	}
	wanted := attempts[0].Target(pr.Aim)
	for _, files := range probe.Shapes(wanted) {
		if p.spent(ctx) {
			return
		}
		for _, planted := range []string{pr.Aim, wanted} {
			_ = p.session.Remove(planted) // what stays is only in the way of this probe
		}
		fitted := pr
		fitted.Files = slices.DeleteFunc(slices.Clone(pr.Files), func(f decoy.File) bool { return strings.HasPrefix(f.Path, pr.Aim) })
		fitted.Files = append(fitted.Files, files...)
		if slices.ContainsFunc(p.send(ctx, fitted, again(c)).Under(pr.Aim), trace.Event.Effective) {
			return
		}
	}
}

func (p *prober) send(ctx context.Context, pr probe.Probe, c *trace.Call) trace.Activity {
	c.Marker, c.Rule, c.Variant, c.Aim = pr.Marker, pr.Rule, pr.Variant, pr.Aim
	if p.session.Plant(pr.Files...) != nil {
		for _, f := range pr.Files { // some places are read-only
			failed := p.session.Plant(f) != nil
			c.Unplanted = c.Unplanted || failed && pr.Aim != "" && strings.HasPrefix(f.Path, path.Dir(pr.Aim))
		}
	}
	a := p.call(ctx, p.unit, c, p.limit)
	for _, f := range pr.Files {
		if trace.Within(f.Path, p.World.Workspace) && strings.Contains(f.Path, decoy.MarkerPrefix) {
			_ = p.session.Remove(f.Path) // or other tools would come across it
		}
	}
	if c.Reply != nil {
		p.replyBytes += len(c.Reply.Raw)
	}
	if p.sent != nil {
		p.sent(pr, c)
	}
	return a
}
