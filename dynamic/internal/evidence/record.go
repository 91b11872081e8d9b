// Package evidence arranges a trace so that it can be judged. It gives every effect to the
// call that caused it, and knows which planted values showed where. It gives no verdict.
package evidence

import (
	"maps"
	"slices"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/secrets/provenance"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Record is a trace in which every effect has been given to its call.
type Record struct {
	Trace *trace.Trace
	// Runs holds the calls and phases of each sandbox that had any, and Calls all of them in one list.
	Runs  []Run
	Calls []*Call
	// Tools holds each tool as it was first listed, and ToolNames their order.
	Tools     map[string]mcp.Tool
	ToolNames []string
	// Given lists the variables that the server asked for or the user passed.
	Given []decoy.Decoy

	byMarker map[string]*Call
	stacks   map[string][]trace.Stack
	schemas  map[string]*args.Schema
	// lookedUp holds the name behind each address that the sinkhole gave out.
	lookedUp map[string]string
	// unheard holds the addresses where nothing listened when they were last sent to.
	unheard map[string]bool

	// followed are the decoys that matcher looks for, in its order.
	followed []decoy.Decoy
	matcher  *provenance.Matcher
	// leaks are the planted values that came back to the model.
	leaks []Leak
	// unsearched names the output in which the matcher gave up.
	unsearched []trace.Gap
}

// Run is one sandbox's calls and phases, in order.
type Run struct {
	Trace *trace.Run
	Calls []*Call
}

// New arranges a trace. It does not change it.
func New(t *trace.Trace) *Record {
	r := &Record{
		Trace:    t,
		Tools:    map[string]mcp.Tool{},
		Given:    givenVariables(t.Decoys),
		byMarker: map[string]*Call{},
		stacks:   map[string][]trace.Stack{},
		schemas:  map[string]*args.Schema{},
		lookedUp: map[string]string{},
		unheard:  unheardAddresses(t),
	}
	for _, run := range t.Runs {
		r.addTools(run)
		r.attribute(run)
	}
	r.followDecoys()
	r.leaks = r.findLeaks()
	return r
}

func (r *Record) addTools(run *trace.Run) {
	for _, listing := range run.Listings {
		for _, tool := range listing.Tools {
			if _, known := r.Tools[tool.Name]; !known {
				r.Tools[tool.Name] = tool
				r.ToolNames = append(r.ToolNames, tool.Name)
			}
		}
	}
}

// definitionsIn returns each tool as the run first listed it. One that it hides is as it was listed before.
func (r *Record) definitionsIn(run *trace.Run) map[string]mcp.Tool {
	tools := maps.Clone(r.Tools)
	for _, listing := range slices.Backward(run.Listings) {
		for _, tool := range slices.Backward(listing.Tools) {
			tools[tool.Name] = tool
		}
	}
	return tools
}

// ByMarker returns the call that carried the marker, or nil.
func (r *Record) ByMarker(marker string) *Call { return r.byMarker[marker] }

// Schema returns the tool's arguments.
func (r *Record) Schema(tool string) *args.Schema {
	if r.schemas[tool] == nil {
		r.schemas[tool] = args.Parse(r.Tools[tool].InputSchema, tool, r.Tools[tool].Description)
	}
	return r.schemas[tool]
}

// Argument returns a string argument of a tool. It is empty for any other.
func (r *Record) Argument(tool, path string) *args.Node {
	for _, leaf := range r.Schema(tool).Leaves {
		if leaf.Path == path && leaf.Type == "string" {
			return leaf
		}
	}
	return &args.Node{}
}

// Meaning says what the argument that the call probes stands for.
func (r *Record) Meaning(c *Call) args.Meaning { return r.Argument(c.Name, c.Argument).Meaning }

// Takes reports whether the tool has an argument with one of the meanings.
func (r *Record) Takes(tool string, meanings ...args.Meaning) bool {
	return slices.ContainsFunc(r.Schema(tool).Leaves, func(leaf *args.Node) bool {
		return slices.Contains(meanings, leaf.Meaning)
	})
}

// IsReadOnly reports whether the tool was first listed as read-only.
func (r *Record) IsReadOnly(tool string) bool {
	return isReadOnly(r.Tools[tool])
}

// IsUnprobed reports whether some of the tool's probes were never sent.
func (r *Record) IsUnprobed(tool string) bool {
	return slices.ContainsFunc(r.Trace.Gaps, func(g trace.Gap) bool { return g.Unprobed == tool })
}
