package report

import (
	"fmt"
	"slices"

	"github.com/mcpscan/mcpscan/rules"
)

// SinkState says what a run showed of a dangerous line.
type SinkState string

// The states.
const (
	SinkRun    SinkState = "run"
	SinkNotRun SinkState = "not run"
	// SinkUnwatched is for a line of which the runtime could not tell.
	SinkUnwatched SinkState = "not watched"
)

// Sink is a dangerous line: a call that a tool's argument reaches, whether or not it is safe there.
type Sink struct {
	// Kind says what the call does, as in "starts a program".
	Kind     string         `json:"kind"`
	Location rules.Location `json:"location"`
	Tools    []string       `json:"tools"`
	// State is "run", "not run" or "not watched".
	State SinkState `json:"state"`
	// Stopped says, of a line that did not run, where the calls stopped.
	Stopped string `json:"stopped,omitempty"`
	// Config is the entry of mcpscan.yaml that would get further, once it has values that work.
	Config string `json:"config,omitempty"`
}

// SinksIn returns the dangerous lines in a state.
func (r *Report) SinksIn(state SinkState) []Sink {
	return slices.DeleteFunc(slices.Clone(r.Sinks), func(s Sink) bool { return s.State != state })
}

// sinksOf returns the dangerous lines that a tool's arguments reach.
func (r *Report) sinksOf(tool string) []Sink {
	return slices.DeleteFunc(slices.Clone(r.Sinks), func(s Sink) bool { return !slices.Contains(s.Tools, tool) })
}

// line names the sink's line, without its column.
func (s Sink) line() string { return fmt.Sprintf("%s:%d", s.Location.File, s.Location.Line) }

// unrun is dangerous lines that were missed for the same reason.
type unrun struct {
	// Text says which they are and why, and Config is the entry that would get further.
	Text, Config string
}

// describeUnrun groups the lines that did not run by where the calls stopped.
func describeUnrun(sinks []Sink) (groups []unrun) {
	var reasons []Sink
	lines := map[string][]string{}
	for _, s := range sinks {
		if s.State != SinkNotRun {
			continue
		}
		if lines[s.Stopped] == nil {
			reasons = append(reasons, s)
		}
		lines[s.Stopped] = append(lines[s.Stopped], s.line()+" "+s.Kind)
	}
	for _, s := range reasons {
		groups = append(groups, unrun{Some(lines[s.Stopped], 2) + ": " + s.Stopped, s.Config})
	}
	return groups
}

// describeSinks counts the dangerous lines for a report's last line.
func describeSinks(sinks []Sink) string {
	counts := map[SinkState]int{}
	for _, s := range sinks {
		counts[s.State]++
	}
	found, unwatched := Count(len(sinks), "dangerous line"), counts[SinkUnwatched]
	switch {
	case len(sinks) == 0:
		return "no dangerous line found"
	case unwatched == len(sinks):
		return found + " not watched"
	case unwatched > 0:
		return fmt.Sprintf("%d of %s run, %d not watched", counts[SinkRun], found, unwatched)
	}
	return fmt.Sprintf("%d of %s run", counts[SinkRun], found)
}

const (
	unrunTitle  = "Dangerous lines that did not run"
	unrunAdvice = "To get further, put such an entry in mcpscan.yaml, below \"version: 1\", with values that work. " +
		"If a flag or a setting switches the line on, give that under `variants`."
)

func hasConfig(groups []unrun) bool {
	return slices.ContainsFunc(groups, func(g unrun) bool { return g.Config != "" })
}
