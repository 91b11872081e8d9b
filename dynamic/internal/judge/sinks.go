package judge

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// Sinks joins the dangerous lines that reading found with those that the runtime saw run.
// For each that did not run, it says where the calls of its tool stopped.
func (j *Judge) Sinks(hints hint.Hints) (sinks []report.Sink) {
	ran := j.linesRun()
	listedAs := map[string]string{}
	for _, name := range j.in.ToolNames {
		listedAs[hints.Tool(name).Name] = name
	}
	index := map[rules.Location]int{}
	for _, tool := range hints.Tools {
		if tool.Unregistered {
			continue
		}
		for _, found := range tool.Sinks {
			if found.Unloaded && ran[found.Running] != report.SinkRun {
				continue
			}
			if _, known := index[found.At]; !known {
				index[found.At] = len(sinks)
				state := ran[found.Running]
				sinks = append(sinks, report.Sink{Kind: string(found.Kind), Location: found.At, State: state})
			}
			sink := &sinks[index[found.At]]
			sink.Tools = append(sink.Tools, cmp.Or(listedAs[tool.Name], tool.Name))
		}
	}
	for i := range sinks {
		sinks[i].State = cmp.Or(sinks[i].State, report.SinkUnwatched)
		if sinks[i].State == report.SinkNotRun {
			j.explainNotRun(&sinks[i])
		}
	}
	return sinks
}

// linesRun holds the state of each line that some process watched.
func (j *Judge) linesRun() map[rules.Location]report.SinkState {
	t := j.in.Trace
	states := map[rules.Location]report.SinkState{}
	if !slices.ContainsFunc(t.Runs, func(run *trace.Run) bool { return run.WatchesLines }) {
		return states
	}
	for _, line := range t.Watched {
		states[line] = report.SinkNotRun
	}
	for _, run := range t.Runs {
		for _, i := range run.LinesRun {
			if i >= 0 && i < len(t.Watched) {
				states[t.Watched[i]] = report.SinkRun
			}
		}
	}
	return states
}

// explainNotRun goes by the first of the sink's tools that was called.
func (j *Judge) explainNotRun(sink *report.Sink) {
	const maxLength = 200
	var c *evidence.Call
	for _, tool := range sink.Tools {
		c = cmp.Or(c, j.usualCall(tool))
	}
	if c == nil {
		sink.Stopped = "`" + sink.Tools[0] + "` was not called"
		if _, listed := j.in.Tools[sink.Tools[0]]; !listed {
			sink.Stopped = "the server did not list `" + sink.Tools[0] + "`"
		}
		return
	}
	if c.Succeeded() {
		sink.Stopped = "`" + c.Name + "` completed without getting there"
	} else {
		sink.Stopped = "`" + c.Name + "` stopped at: " + j.outcomeLine(c, maxLength)
	}
	sink.Config = j.Mask(j.configFor(c))
}

// usualCall returns the ordinary call that exploring settled on, or nil if the tool had none.
func (j *Judge) usualCall(tool string) (usual *evidence.Call) {
	for _, c := range j.in.Calls {
		isOrdinary := c.Method == mcp.MethodCallTool && c.Name == tool && c.Role == trace.Ordinary
		if isOrdinary && c.Round > 0 {
			return c // Rounds repeat that call.
		}
		if isOrdinary && usual == nil {
			usual = c
		}
	}
	return usual
}

// configFor writes the entry of mcpscan.yaml that would take a call further once its values are
// filled in: an answer if the call failed after a request, and otherwise other arguments.
func (j *Judge) configFor(c *evidence.Call) string {
	quoted := func(value any) string {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(value) // Strings and a call's arguments always encode.
		return strings.TrimSpace(text.String())
	}
	for _, r := range slices.Backward(c.Requests) {
		if r.Protocol == trace.HTTP && !c.Succeeded() {
			return "replies: [{host: " + quoted(r.Host) + ", path: " + quoted(r.Route()) + ", body: {}}]"
		}
	}
	arguments := strings.ReplaceAll(quoted(c.Arguments), j.in.Trace.Workspace, policy.Workspace)
	return "calls: [{tool: " + quoted(c.Name) + ", arguments: " + arguments + "}]"
}
