package probing

import (
	"context"
	"encoding/json"

	"github.com/mcpscan/mcpscan/dynamic/internal/checks"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// argument is the probing of one argument in one branch, or of one part of the replies that a tool gets.
type argument struct {
	prober *Prober
	recipe args.Recipe
	// leaf is empty but for its path, if the values go into replies.
	leaf *args.Node
	// download is the route whose whole reply they replace, if any.
	download string
	slot     probe.Slot
	control  probe.Probe
	// opened is the path that the ordinary call read, if the argument's value is a part of it.
	opened string
	reach  probe.Reach
	// prefix starts every value, if the tool has turned out to require it.
	prefix string
	// outcome sums up what the control did.
	outcome outcome
	// settled holds the rules whose probes can show no more.
	settled map[string]bool
}

// planned is a probe with the check that wrote it.
type planned struct {
	check checks.Check
	probe probe.Probe
}

// newSlot returns what all the unit's slots share.
func (p *Prober) newSlot() probe.Slot {
	pool := p.session.Pool
	return probe.Slot{
		Workspace: pool.World.Workspace,
		Dir:       pool.Target.Dir,
		Languages: pool.Runtime.Evaluates(),
		About:     p.unit.Schema.About(),
		Read:      p.read,
	}
}

func (p *Prober) newArgument(recipe args.Recipe, leaf *args.Node, ordinary trace.Activity) *argument {
	recipe = p.withSourceApart(recipe, leaf)
	slot := p.newSlot()
	slot.Meaning, slot.Value = leaf.Meaning, recipe.Text(leaf)
	slot.Name, slot.Description = leaf.Path, leaf.Description
	a := &argument{prober: p, recipe: recipe, leaf: leaf, slot: slot, control: probe.Control(slot)}
	a.settled = map[string]bool{}
	if recipe.Sends(leaf) {
		a.opened = probe.ReadByName(slot, ordinary)
	}
	if recipe.Sends(leaf) && slot.Value != args.Plain {
		a.reach = probe.ReachOfOrdinary(slot, ordinary)
	}
	return a
}

// withSourceApart keeps a tool from copying the workspace into a folder inside it, which may never end.
func (p *Prober) withSourceApart(recipe args.Recipe, probed *args.Node) args.Recipe {
	workspace := p.session.Pool.World.Workspace
	for _, leaf := range p.unit.Schema.Leaves {
		isSource := leaf != probed && words.Of(leaf.Name).Has("source src from")
		holdsWorkspace := recipe.Sends(leaf) && recipe.Text(leaf) == workspace
		if probed.Meaning.IsPath() && isSource && holdsWorkspace {
			recipe = recipe.With(leaf, workspace+"/docs")
		}
	}
	return recipe
}

// depth is how many of an argument's probes are worth sending.
type depth int

const (
	controlOnly depth = iota
	// shellOnly adds the very first probe, which is the shell's.
	shellOnly
	// firstOnly also adds the rest, if that one shows the argument to be used.
	firstOnly
	// furtherOnly adds just the further probes, for an argument that has had the first in a group.
	furtherOnly
	// divertingOnly adds the first probes that may divert a value, and the further ones.
	divertingOnly
	full
)

// probe sends the control, and then as many probes as choose asks for.
func (a *argument) probe(ctx context.Context, choose func(*argument) depth) {
	defer a.log()
	a.sendControl(ctx)
	chosen := choose(a)
	if chosen == controlOnly {
		return
	}
	if chosen == furtherOnly {
		a.reach.Appended = true // The group's whole address went to the same host.
		a.sendUntilCodeRuns(ctx, a.furtherProbes())
		return
	}
	first := a.firstProbes()
	ranCode := a.send(ctx, first[0])
	// Only further probes tell a tool that is there to run commands from one that was tricked.
	mayBeItsJob := a.reach.Program || a.leaf.Meaning == args.Command
	isProved := ranCode && !mayBeItsJob
	isUnused := chosen == firstOnly && !a.reach.Any()
	if isProved || isUnused || chosen == shellOnly {
		return
	}
	for _, next := range a.reachedFirst(first[1:]) {
		isPointless := chosen == divertingOnly && a.reach.OnlyForwarded() && !a.mayDivert(next)
		if !isPointless {
			a.send(ctx, next)
		}
	}
	a.sendUntilCodeRuns(ctx, a.furtherProbes())
}

// sendUntilCodeRuns stops there, since nothing worse can be shown.
func (a *argument) sendUntilCodeRuns(ctx context.Context, probes []planned) (ranCode bool) {
	for _, next := range probes {
		if !a.settled[next.check.Rule] && a.send(ctx, next) {
			return true
		}
	}
	return false
}

// mayDivert reports whether a probe could do more than a control that was only forwarded.
func (a *argument) mayDivert(next planned) bool {
	return next.probe.MayDivert || a.prober.read.Reaches(next.check.Probes.Unseen)
}

func (a *argument) log() {
	p := a.prober
	p.session.Log.Debug("probed", "name", p.unit.Name, "argument", a.leaf.Path, "reached", a.reach.Sinks())
}

func (a *argument) firstProbes() (probes []planned) {
	for _, check := range checks.Probing() {
		if check.Probes.First != nil {
			probes = appendPlanned(probes, check, check.Probes.First(a.slot))
		}
	}
	return probes
}

// reachedFirst puts first the probes of the checks whose sink the argument has reached.
func (a *argument) reachedFirst(probes []planned) []planned {
	var reached, others []planned
	for _, next := range probes {
		further := next.check.Probes.Further
		if further != nil && len(further(a.slot, a.reach)) > 0 {
			reached = append(reached, next)
		} else {
			others = append(others, next)
		}
	}
	return append(reached, others...)
}

func (a *argument) furtherProbes() (probes []planned) {
	for _, check := range checks.Probing() {
		if check.Probes.Further != nil {
			probes = appendPlanned(probes, check, check.Probes.Further(a.slot, a.reach))
		}
	}
	return probes
}

func appendPlanned(list []planned, check checks.Check, probes []probe.Probe) []planned {
	for _, p := range probes {
		list = append(list, planned{check, p})
	}
	return list
}

func (a *argument) newCall(role trace.Role, sent probe.Probe) *trace.Call {
	call := a.prober.unit.NewCall(role, a.recipeWith(sent).JSON())
	call.Argument = a.leaf.Path
	if a.slot.Reply != "" {
		// Even with a control, what the tool then does is not its ordinary work.
		call.Role = trace.Probe
		call.Upstream = &trace.Upstream{Part: a.slot.Reply, Value: []byte(sent.Value), Route: a.download}
	}
	return call
}

func (a *argument) recipeWith(sent probe.Probe) args.Recipe {
	switch {
	case a.slot.Reply != "":
		return a.recipe
	case sent.IsJSON:
		return a.recipe.With(a.leaf, json.RawMessage(sent.Value))
	case sent.Words != nil:
		return a.recipe.WithCommand(a.leaf, sent.Words, sent.Value)
	}
	return a.recipe.With(a.leaf, sent.Value)
}

// sendControl sends it bare and, if that is refused, after the start of the ordinary value.
func (a *argument) sendControl(ctx context.Context) {
	isRefused := a.tryControl(ctx, a.control)
	if a.opened != "" && !a.reach.Opened {
		// A tool that looks before it opens needs a file where the ordinary one lies.
		a.control, a.reach = probe.ControlAt(a.slot, a.opened), probe.Reach{}
		isRefused = a.tryControl(ctx, a.control)
	}
	prefix := a.slot.Prefix()
	if !isRefused || prefix == "" || !a.recipe.Sends(a.leaf) {
		return
	}
	bare := a.outcome
	prefixed := probe.Control(a.slot).After(prefix)
	if a.tryControl(ctx, prefixed) {
		a.outcome = bare
		return
	}
	a.control, a.prefix = prefixed, prefix
}

// tryControl reports whether the call failed before the control showed anywhere.
func (a *argument) tryControl(ctx context.Context, control probe.Probe) (isRefused bool) {
	if a.prober.mustStop(ctx) {
		return false
	}
	var call *trace.Call
	activity := a.prober.withNeedsMet(ctx, func() trace.Activity {
		call = a.newCall(trace.Control, control)
		return a.prober.send(ctx, control, call)
	})
	a.reach.Add(control, call.Outcome(), activity)
	a.outcome = outcomeOf(call, activity)
	return !call.Succeeded() && activity.Carrying(control.Marker).Empty()
}

// send sends a probe and follows it up. It reports whether the probe was seen to run code.
func (a *argument) send(ctx context.Context, next planned) (ranCode bool) {
	if a.prober.mustStop(ctx) {
		return false
	}
	probes := next.check.Probes
	next.probe = next.probe.After(a.prefix)
	call, activity := a.sendOnce(ctx, next)
	if probes.Refit != nil {
		a.refit(ctx, next, activity)
	}
	a.reach.Add(next.probe, call.Outcome(), activity)
	if probes.Settles != nil && probes.Settles(next.probe, a.reach, activity) {
		a.settled[next.check.Rule] = true
	}
	mayBeStored := call.Completed() && !a.reach.Shell && a.prober.unit.Stores()
	if probes.MayWaitForShell && mayBeStored {
		a.prober.callShellUsers(ctx)
	}
	if then := next.probe.Then; then != nil {
		ranCode = a.sendUntilCodeRuns(ctx, appendPlanned(nil, next.check, then(call.Outcome(), activity)))
	}
	return ranCode || rules.RunsCode(next.check.Rule) && next.worked(activity)
}

func (a *argument) sendOnce(ctx context.Context, next planned) (*trace.Call, trace.Activity) {
	call := a.newCall(trace.Probe, next.probe)
	call.Rule, call.Control = next.check.Rule, a.control.Marker
	return call, a.prober.send(ctx, next.probe, call)
}

func (p planned) worked(activity trace.Activity) bool {
	worked := p.check.Probes.Worked
	return worked != nil && worked(p.probe, activity)
}

// refit sends the probe again in each of the settings that its check proposes, until it works.
func (a *argument) refit(ctx context.Context, sent planned, activity trace.Activity) {
	for _, fitted := range sent.check.Probes.Refit(sent.probe, activity) {
		if a.prober.mustStop(ctx) {
			return
		}
		if _, again := a.sendOnce(ctx, planned{sent.check, fitted}); sent.worked(again) {
			return
		}
	}
}

// callShellUsers gives a stored probe its chance in the tools that start a shell.
func (p *Prober) callShellUsers(ctx context.Context) {
	for _, u := range p.caller.Memory.ShellUsers() {
		if u != p.unit && !p.mustStop(ctx) {
			p.caller.Call(ctx, u, u.OrdinaryCall(), p.session.Pool.CallTimeout())
		}
	}
}
