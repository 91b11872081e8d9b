package probing

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// This file decides where more calls would teach nothing new.

const (
	// samples is how many arguments of one sort get all their probes, where reading cannot say more.
	samples = 2
	// manyArguments is the size from which a schema repeats its parts, as a tree of widgets does.
	manyArguments = 40
)

// outcome is what a control did, without its marker.
type outcome struct {
	succeeded bool
	// requests holds the method and the route of each request that carried the marker.
	requests string
	// isLocal is set when the call started a program, or changed or named a file.
	isLocal bool
}

func outcomeOf(call *trace.Call, a trace.Activity) outcome {
	marked := a.Carrying(call.Marker)
	var requests []string
	for _, r := range marked.Requests {
		route, _, _ := strings.Cut(r.Target, "?")
		requests = append(requests, probe.WithoutMarkers(r.Method+" "+r.Host+route))
	}
	return outcome{
		succeeded: call.Succeeded(),
		requests:  strings.Join(slices.Compact(requests), "\n"),
		isLocal:   a.Has(trace.Exec) || slices.ContainsFunc(a.Events, trace.Event.Changes) || len(marked.Events) > 0,
	}
}

// sort is arguments whose probes can be expected to fare alike.
type sort struct {
	name    string
	meaning args.Meaning
	outcome outcome
}

// lessons counts the arguments of a unit that have been probed.
type lessons struct {
	// byPath is keyed by an argument's whole path, and byName by its last element.
	byPath, byName map[sort]int
	forwarded      int
}

// depthOnline chooses the probes of a string argument, in a branch whose ordinary call did the given things.
func (p *Prober) depthOnline(a *argument, isMain bool, ordinary trace.Activity) depth {
	isForwarded := a.reach.OnlyForwarded() && !a.outcome.isLocal
	showsNowhere := !a.reach.Any() && !a.reach.Body
	mayBeStored := p.unit.Stores() && !p.unit.UsesNetwork
	isIdle := showsNowhere && !a.outcome.isLocal && !mayBeStored
	if !isForwarded && !isIdle {
		return p.depthOfUsed(a, isMain, ordinary)
	}
	if p.lessons.isRepeat(a, isForwarded, len(p.unit.Schema.Leaves) >= manyArguments) {
		return controlOnly
	}
	if isIdle {
		return p.depthOfUsed(a, isMain, ordinary)
	}
	p.lessons.forwarded++
	// Reading that has followed the tool's arguments knows of the sinks that the trace cannot show.
	if len(p.read.Sinks) > 0 || p.lessons.forwarded > samples {
		return divertingOnly
	}
	return full
}

func (p *Prober) depthOfUsed(a *argument, isMain bool, ordinary trace.Activity) depth {
	// In another branch that visibly acts, an argument that shows nowhere is unused.
	if isMain || a.reach.Any() || ordinary.Sinks() == "" {
		return full
	}
	return firstOnly
}

// isRepeat notes the argument, and reports whether the probes of others stand for its own: those of the
// same argument in a branch that made the same request, or of its namesakes in a large schema.
func (l *lessons) isRepeat(a *argument, isForwarded, isLargeSchema bool) bool {
	if l.byPath == nil {
		l.byPath, l.byName = map[sort]int{}, map[sort]int{}
	}
	same := sort{a.leaf.Path, a.leaf.Meaning, a.outcome}
	namesake := sort{a.leaf.Name, a.leaf.Meaning, a.outcome}
	l.byPath[same]++
	l.byName[namesake]++
	isNested := a.leaf.Path != a.leaf.Name
	return isForwarded && l.byPath[same] > 1 || isLargeSchema && isNested && l.byName[namesake] > samples
}

// fallsBack reports whether a call whose requests failed turned to something on the machine.
func fallsBack(a trace.Activity, workspace string) bool {
	return slices.ContainsFunc(a.Events, func(e trace.Event) bool {
		namesArgument := strings.HasPrefix(e.Path, workspace) || strings.Contains(e.Path, args.Plain)
		return e.Op == trace.Exec || e.Changes() || e.Op == trace.Read && (e.Missing || namesArgument)
	})
}
