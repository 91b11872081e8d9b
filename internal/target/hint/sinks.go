package hint

import (
	"slices"

	"github.com/mcpscan/mcpscan/rules"
)

// maxSinks bounds those of one tool, and the lines that a run watches.
const maxSinks = 2000

// SinkKind says what a dangerous line does.
type SinkKind string

// The kinds.
const (
	RunsCommand   SinkKind = "runs a command"
	StartsProgram SinkKind = "starts a program"
	EvaluatesCode SinkKind = "evaluates code"
	RunsSQL       SinkKind = "runs SQL"
	UsesFile      SinkKind = "uses a file"
	MakesRequest  SinkKind = "makes a request"

	BuildsQuery     SinkKind = "builds a query" // for GraphQL or MongoDB
	WritesHeader    SinkKind = "writes a header"
	CompilesPattern SinkKind = "compiles a pattern"
	LoadsObjects    SinkKind = "loads objects"
	ParsesXML       SinkKind = "parses XML"
	UnpacksArchive  SinkKind = "unpacks an archive"
)

// Sink is a dangerous line: a call that a tool's argument reaches, whether or not it is safe there.
type Sink struct {
	Kind SinkKind
	At   rules.Location
	// Running is the same call in the code that runs, which differs for TypeScript. It is empty if unknown.
	Running rules.Location
	// Unloaded is set when the entry point serves the tool without loading this line's file.
	Unloaded bool
}

// AddSink notes a call that one of the tool's arguments reaches.
func (t *Tool) AddSink(kind SinkKind, at rules.Location) {
	isKnown := slices.ContainsFunc(t.Sinks, func(s Sink) bool { return s.At == at })
	if !isKnown && at.Line > 0 && len(t.Sinks) < maxSinks {
		t.Sinks = append(t.Sinks, Sink{Kind: kind, At: at})
	}
}

// Reaches reports whether one of the tool's arguments reaches a line of that kind.
func (t Tool) Reaches(kind SinkKind) bool {
	return slices.ContainsFunc(t.Sinks, func(s Sink) bool { return s.Kind == kind })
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
