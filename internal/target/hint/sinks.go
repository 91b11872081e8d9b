package hint

import (
	"slices"

	"github.com/mcpscan/mcpscan/rules"
)

// maxSinks bounds those of one tool, and the lines that a run watches.
const maxSinks = 2000

// Sink is a dangerous line: a call that a tool's argument reaches, whether or not it is safe there.
type Sink struct {
	// Kind says what the call does, as in "starts a program".
	Kind string
	At   rules.Location
	// Running is the same call in the code that runs, which differs for TypeScript. It is empty if unknown.
	Running rules.Location
}

// AddSink notes a call that one of the tool's arguments reaches.
func (t *Tool) AddSink(kind string, at rules.Location) {
	isKnown := slices.ContainsFunc(t.Sinks, func(s Sink) bool { return s.At == at })
	if !isKnown && at.Line > 0 && len(t.Sinks) < maxSinks {
		t.Sinks = append(t.Sinks, Sink{Kind: kind, At: at})
	}
}

// RunningSinks returns the distinct places that a run should watch.
func (h Hints) RunningSinks() (places []rules.Location) {
	seen := map[rules.Location]bool{{}: true}
	for _, tool := range h.Tools {
		for _, sink := range tool.Sinks {
			if !tool.Unregistered && !seen[sink.Running] && len(places) < maxSinks {
				seen[sink.Running] = true
				places = append(places, sink.Running)
			}
		}
	}
	return places
}
