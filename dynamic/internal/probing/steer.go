package probing

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/explore"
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
	// isInvalid is set when the arguments were refused as such.
	isInvalid bool
	// requests holds the method and the route of each request that carried the marker.
	requests string
	// isLocal is set when the call started a program, or changed or named a file.
	isLocal bool
}

func outcomeOf(call *trace.Call, a trace.Activity) outcome {
	marked := a.Carrying(call.Marker)
	var requests []string
	for _, r := range marked.Requests {
		requests = append(requests, probe.WithoutMarkers(r.Method+" "+r.Host+r.Route()))
	}
	return outcome{
		isInvalid: explore.ScoreOf(call, a) == explore.Invalid,
		requests:  strings.Join(slices.Compact(requests), "\n"),
		isLocal:   isUsedHere(a, marked),
	}
}

// isLocal reports whether a program was started or a file changed.
func isLocal(a trace.Activity) bool {
	return a.Has(trace.Exec) || slices.ContainsFunc(a.Events, trace.Event.Changes)
}

// isUsedHere reports whether a call was local, or its marker showed in any event.
func isUsedHere(all, marked trace.Activity) bool { return isLocal(all) || len(marked.Events) > 0 }

// lessons holds what the probes of a unit's arguments have shown so far.
type lessons struct {
	// forwarded holds the arguments that only went to an API, each with the requests that took it.
	forwarded map[[2]string]bool
	// harmless counts, by the ends of their paths, the arguments that showed nowhere or were only
	// forwarded. Used holds the ends of the others.
	harmless map[string]int
	used     map[string]bool
}

func newLessons() lessons {
	return lessons{forwarded: map[[2]string]bool{}, harmless: map[string]int{}, used: map[string]bool{}}
}

// endOf returns an argument's name with that of what holds it.
func endOf(leaf *args.Node) string {
	names := strings.Split(leaf.Path, ".")
	return strings.Join(names[max(len(names)-2, 0):], ".")
}

// repeatsOthers reports whether an argument of a large schema has namesakes whose probes stand for its own.
func (p *Prober) repeatsOthers(leaf *args.Node) bool {
	isLarge, end := len(p.unit.Schema.Leaves) >= manyArguments, endOf(leaf)
	isNested := end != leaf.Path
	isKnownHarmless := p.lessons.harmless[end] >= samples && !p.lessons.used[end]
	return isLarge && isNested && isKnownHarmless
}

// depthOnline chooses the probes of a string argument, in a branch whose ordinary call did the given things.
func (p *Prober) depthOnline(a *argument, isMain bool, ordinary trace.Activity) depth {
	isForwarded := a.isForwarded()
	showsNowhere := a.reach.StaysInside() && !a.outcome.isLocal
	if isForwarded || showsNowhere {
		p.lessons.harmless[endOf(a.leaf)]++
	} else {
		p.lessons.used[endOf(a.leaf)] = true
	}
	// A list of programs may hold one that starts others.
	isListed := len(a.leaf.Enum) > 0 && a.leaf.Meaning != args.Command
	switch {
	case isForwarded:
		return p.depthOfForwarded(a)
	case showsNowhere && isListed && a.outcome.isInvalid:
		return controlOnly // The server holds it to its list of values.
	}
	return p.depthOfUsed(a, isMain, ordinary)
}

func (p *Prober) depthOfForwarded(a *argument) depth {
	way := [2]string{a.leaf.Path, a.outcome.requests}
	if p.lessons.forwarded[way] {
		return controlOnly // It has had its probes in another branch that made the same request.
	}
	p.lessons.forwarded[way] = true
	// Reading that has followed the tool's arguments knows of the sinks that the trace cannot show.
	if len(p.read.Sinks) > 0 || len(p.lessons.forwarded) > samples {
		return divertingOnly
	}
	return full
}

// afterGroup leaves out the probes that an argument has had in a group, if it behaves by itself as it did there.
func afterGroup(a *argument, alone depth) depth {
	if alone != controlOnly && a.isForwarded() {
		return furtherOnly
	}
	return alone
}

func (a *argument) isForwarded() bool { return a.reach.OnlyForwarded() && !a.outcome.isLocal }

func (p *Prober) depthOfUsed(a *argument, isMain bool, ordinary trace.Activity) depth {
	// In another branch that visibly acts, an argument that shows nowhere is unused.
	if isMain || a.reach.Any() || ordinary.Sinks() == "" {
		return full
	}
	return firstOnly
}

// fallsBack reports whether a call whose requests failed turned to something on the machine.
func fallsBack(a trace.Activity, workspace string) bool {
	return isLocal(a) || slices.ContainsFunc(a.Events, func(e trace.Event) bool {
		namesArgument := strings.HasPrefix(e.Path, workspace) || strings.Contains(e.Path, args.Plain)
		return e.Op == trace.Read && (e.Missing || namesArgument)
	})
}
