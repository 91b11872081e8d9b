package probing

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

const minGroupSize = 2

// group is arguments that are sent the same probe in one call. Such a call proves nothing. If it shows
// anything but the values being forwarded, each argument is probed by itself.
type group struct {
	prober *Prober
	recipe args.Recipe
	leaves []*args.Node
	// inAddress are those of the leaves that may rewrite the request's address. Only their own probes can tell.
	inAddress []*args.Node
	// hosts are those that its control contacted. InPath and inQuery are set if a value went into that part.
	hosts           []string
	inPath, inQuery bool
}

// clearTogether returns the group of arguments that a few calls show to be only forwarded to the tool's API.
func (p *Prober) clearTogether(ctx context.Context, recipe args.Recipe, ordinary trace.Activity) *group {
	g := &group{prober: p, recipe: recipe, leaves: p.candidates(ordinary)}
	if len(g.leaves) < minGroupSize || p.mustStop(ctx) {
		return &group{}
	}
	g.sendControl(ctx)
	if len(g.leaves) == 0 {
		return &group{}
	}
	for _, next := range g.probes(ordinary) {
		if p.mustStop(ctx) || !g.isForwarded(ctx, next) {
			return &group{}
		}
	}
	return g
}

// candidates lists the plain texts of a tool that, as far as is known, only makes requests.
func (p *Prober) candidates(ordinary trace.Activity) []*args.Node {
	mayStoreForShell := p.unit.Stores() && len(p.caller.Memory.ShellUsers()) > 0
	onlyRequests := ordinary.Answered() && !isLocal(ordinary)
	if p.doesMoreThanRequest() || mayStoreForShell || !onlyRequests {
		return nil
	}
	return slices.DeleteFunc(p.leaves(), func(leaf *args.Node) bool {
		isWord := leaf.Meaning == args.Text || leaf.Meaning == args.ID
		isPlainText := leaf.Type == "string" && len(leaf.Enum) == 0 && isWord
		return !isPlainText || leaf.HasFormat() || p.repeatsOthers(leaf)
	})
}

// doesMoreThanRequest reports whether reading found another kind of dangerous line in the tool.
func (p *Prober) doesMoreThanRequest() bool {
	return slices.ContainsFunc(p.read.Sinks, func(s hint.Sink) bool { return s.Kind != hint.MakesRequest })
}

// sendControl gives each argument a value of its own, and keeps those that show only in a request.
func (g *group) sendControl(ctx context.Context) {
	control := probe.New("", "{marker}")
	values := map[*args.Node]string{}
	for i, leaf := range g.leaves {
		values[leaf] = fmt.Sprintf("%s%dx", control.Marker, i)
	}
	reply, activity := g.send(ctx, control, "", func(leaf *args.Node) string { return values[leaf] })
	if wasRefused := len(activity.Requests) == 0; wasRefused && g.dropNamedIn(reply) {
		g.sendControl(ctx)
		return
	}
	for _, r := range activity.Requests {
		g.hosts = append(g.hosts, r.Host)
	}
	candidates := g.leaves
	g.leaves = nil
	if isUsedHere(activity, activity.Carrying(control.Marker)) {
		return
	}
	for _, leaf := range candidates {
		var reach probe.Reach
		reach.Add(probe.Probe{Marker: values[leaf]}, "", activity)
		if reach.OnlyForwarded() && len(reach.Embedded) == 0 {
			g.add(leaf, reach)
		}
	}
}

// dropNamedIn takes out the arguments that a refusal names, and reports whether a smaller group is left.
func (g *group) dropNamedIn(refusal string) bool {
	before, refusal := len(g.leaves), strings.ToLower(refusal)
	g.leaves = slices.DeleteFunc(g.leaves, func(leaf *args.Node) bool {
		return strings.Contains(refusal, strings.ToLower(leaf.Name))
	})
	return len(g.leaves) < before && len(g.leaves) >= minGroupSize
}

func (g *group) add(leaf *args.Node, reach probe.Reach) {
	g.leaves = append(g.leaves, leaf)
	g.inPath = g.inPath || reach.Path
	// What reading suspects of a query is lowered only by that argument's own probes.
	isSuspected := reach.Query && len(g.prober.read.Sinks) > 0
	if reach.Path || isSuspected {
		g.inAddress = append(g.inAddress, leaf)
	} else if reach.Query {
		g.inQuery = true
	}
}

// probes returns those that each of the arguments would get by itself.
func (g *group) probes(ordinary trace.Activity) []planned {
	a := g.prober.newArgument(g.recipe, g.leaves[0], ordinary)
	a.reach.Body, a.reach.Query = true, g.inQuery
	first := a.firstProbes()
	isUnread := len(g.prober.read.Sinks) == 0
	others := slices.DeleteFunc(slices.Clone(first[1:]), func(next planned) bool {
		mayGoUnseen := isUnread && next.check.Probes.Unseen != ""
		return !next.probe.MayDivert && !mayGoUnseen
	})
	return slices.Concat(first[:1], others, a.furtherProbes())
}

// isForwarded sends every argument the probe, and reports whether it went just where the control did.
func (g *group) isForwarded(ctx context.Context, next planned) bool {
	marker := next.probe.Marker
	_, activity := g.send(ctx, next.probe, next.check.Rule, func(leaf *args.Node) string {
		if next.check.Rule == rules.URLInjection && slices.Contains(g.inAddress, leaf) {
			return args.Plain
		}
		return next.probe.Value
	})
	marked := activity.Carrying(marker)
	differs := func(r trace.Request) bool {
		route, query, _ := strings.Cut(r.Target, "?")
		parameters, _ := url.ParseQuery(query) // What does not parse adds no parameter.
		isSyntax := strings.Contains(route, marker) && !g.inPath || parameters.Has(marker)
		return isSyntax || r.Protocol != trace.HTTP || !slices.Contains(g.hosts, r.Host)
	}
	return !isUsedHere(activity, marked) && len(marked.Requests) > 0 && !slices.ContainsFunc(marked.Requests, differs)
}

// send makes a control if no rule is given. A probe names no control, so it is part of no trial.
func (g *group) send(
	ctx context.Context, sent probe.Probe, rule string, valueOf func(*args.Node) string,
) (reply string, _ trace.Activity) {
	recipe := g.recipe
	for _, leaf := range g.leaves {
		recipe = recipe.With(leaf, valueOf(leaf))
	}
	call := g.prober.unit.NewCall(trace.Control, recipe.JSON())
	if rule != "" {
		call.Role, call.Rule = trace.Probe, rule
	}
	activity := g.prober.send(ctx, sent, call)
	return call.Outcome(), activity
}
