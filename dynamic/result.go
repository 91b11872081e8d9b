package dynamic

import (
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/judge"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// Result is what a run showed. The zero value is that of no run.
type Result struct {
	Findings []rules.Finding
	Coverage report.Coverage
	Tools    []report.Tool
	Sinks    []report.Sink
	Gaps     []trace.Gap
	// Listings holds the definitions each time that they were listed.
	Listings []mcp.Definitions
	// Replies holds the texts of ordinary calls' replies, and of messages.
	Replies []judge.Reply
	// Defences are the places where probes were seen to be stopped, and Limits those of
	// them that a later scan must find there still.
	Defences, Limits []rules.Defence
	// TriedTransport is set when its HTTP endpoint was called as a stranger would.
	TriedTransport bool
	// LogsToStdout is set when it mixed other text with its messages on stdio.
	LogsToStdout bool
	// Modes names, for each tool that the usual launch does not offer, the first mode that does.
	Modes map[string]string
	// Unusable names the tools whose schemas let no client pass them an argument.
	Unusable []string
	// Proposed is the policy that the server needs, and Observed the same with what
	// findings are about. Both are nil for a server that listed nothing.
	Proposed, Observed *policy.Policy

	judge *judge.Judge
}

// Judge gives the verdicts on a recorded run. Of the options it uses the hints and the policy.
func Judge(recorded *trace.Trace, o Options) *Result {
	j := judge.New(recorded, o.Policy, time.Now())
	tools := j.Tools()
	coverage := j.Coverage(tools)
	defences, limits := j.Defences()
	return &Result{
		Findings:       j.Findings(),
		Coverage:       coverage,
		Tools:          tools,
		Sinks:          j.Sinks(o.Hints),
		Gaps:           j.Gaps(coverage, o.Hints),
		Listings:       j.Listings(),
		Replies:        j.Replies(),
		Defences:       defences,
		Limits:         limits,
		TriedTransport: j.TriedTransport(),
		LogsToStdout:   slices.ContainsFunc(recorded.Runs, func(r *trace.Run) bool { return r.LogsToStdout }),
		Modes:          j.Modes(),
		Unusable:       j.Unusable(),
		Proposed:       j.Proposed(tools),
		Observed:       j.Observed(tools),
		judge:          j,
	}
}

// Mask hides the run's secrets in a text.
func (r *Result) Mask(text string) string {
	if r.judge == nil {
		return text
	}
	return r.judge.Mask(text)
}

// Timelines shows the run's calls, among them all that the findings rest on, and counts
// those that it leaves out.
func (r *Result) Timelines(findings []rules.Finding) (timelines []report.Timeline, omitted int) {
	if r.judge == nil {
		return nil, 0
	}
	return r.judge.Timelines(findings)
}
