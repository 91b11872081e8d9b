package judge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Gaps says what the run leaves open.
func (j *Judge) Gaps(coverage report.Coverage, hints hint.Hints) []trace.Gap {
	gaps := slices.Concat(j.unfollowed(), j.unlisted(coverage), j.unexercised(hints), j.unoffered(hints), j.stoodIn())
	for i := range gaps {
		gaps[i].Why = j.Mask(gaps[i].Why)
	}
	return gaps
}

// stoodIn names the programs that were replaced.
func (j *Judge) stoodIn() []trace.Gap {
	standIns := j.in.Trace.StandIns
	if len(standIns) == 0 {
		return nil
	}
	return []trace.Gap{{
		What: "what these programs do: " + evidence.List(slices.Sorted(slices.Values(standIns))),
		Why:  "they are not installed or cannot work offline, so stand-ins recorded their arguments",
	}}
}

func serious(what, why string) trace.Gap { return trace.Gap{What: what, Why: why, Serious: true} }

// unfollowed says what the server did that could not be followed.
func (j *Judge) unfollowed() []trace.Gap {
	gaps := slices.Concat(j.in.Trace.Gaps, j.in.Unsearched())
	if lost := j.eventsLost(); lost > 0 {
		gaps = append(gaps, serious("some of the server's activity", fmt.Sprintf("%d events were lost", lost)))
	}
	if hosts := j.in.UnheardHosts(); hosts != "" {
		gaps = append(gaps, serious("anything sent to "+hosts, "the sinkhole was not listening there"))
	}
	return gaps
}

// unlisted says what of the definitions was not got.
func (j *Judge) unlisted(coverage report.Coverage) (gaps []trace.Gap) {
	definitions, _ := j.firstListing()
	for _, problem := range definitions.Problems {
		gaps = append(gaps, serious("part of the definitions", problem))
	}
	switch {
	case j.in.Trace.Failure != "":
		gaps = append(gaps, serious("every tool", j.in.Trace.Failure))
	case coverage.ToolsListed+len(definitions.Prompts)+len(definitions.Resources) == 0:
		gaps = append(gaps, serious("every tool", "the server lists no tool, prompt or resource"))
	}
	return gaps
}

var wantsArguments = regexp.MustCompile(
	`(?i)invalid (arg|param|input)|required|received undefined|of undefined|missing .{0,30}arg`)

// unexercised names the tools that could be given no argument, though they want some.
func (j *Judge) unexercised(hints hint.Hints) (gaps []trace.Gap) {
	firstCall, worked := map[string]*evidence.Call{}, map[string]bool{}
	for _, c := range j.in.Calls {
		firstCall[c.Name] = cmp.Or(firstCall[c.Name], c)
		worked[c.Name] = worked[c.Name] || c.Succeeded() || c.Acted()
	}
	var schemaless []string
	for _, name := range j.in.ToolNames {
		c := firstCall[name]
		if c == nil || worked[name] {
			continue
		}
		needsArguments := hints.Tool(name).ReadsArguments || wantsArguments.MatchString(c.Outcome())
		if needsArguments && len(j.in.Schema(name).Leaves) == 0 {
			schemaless = append(schemaless, name)
		}
	}
	if len(schemaless) > 0 {
		gaps = append(gaps, trace.Gap{
			What:    "the arguments of " + evidence.List(schemaless),
			Why:     "their schemas are empty though their handlers want arguments",
			Serious: 3*len(schemaless) >= len(j.in.ToolNames),
		})
	}
	return gaps
}

// Unusable names the tools whose input schema is not that of an object. A client that
// lists them at all offers no argument for them.
func (j *Judge) Unusable() (names []string) {
	for _, name := range j.in.ToolNames {
		var schema struct{ Type any }
		hasNoType := json.Unmarshal(j.in.Tools[name].InputSchema, &schema) == nil && schema.Type == nil
		if hasNoType && len(j.in.Schema(name).Leaves) == 0 {
			names = append(names, name)
		}
	}
	return names
}
