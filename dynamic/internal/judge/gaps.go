package judge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/secrets/provenance"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
)

var wantsArguments = regexp.MustCompile(`(?i)invalid (arg|param|input)|required|received undefined|of undefined|missing .{0,30}arg`)

// searcher is a provenance matcher or assembler.
type searcher interface {
	Search(data []byte) ([]provenance.Match, provenance.Limits)
}

// search finds planted values in a call's output. Where the matcher gives up on
// part of it, the trace gains a gap.
func (j *Judge) search(s searcher, c *call, data []byte) []provenance.Match {
	matches, limits := s.Search(data)
	if limits != 0 {
		j.unsearched(c, limits.String())
	}
	return matches
}

func (j *Judge) unsearched(c *call, why string) {
	actor := c.actor()
	gap := trace.Gap{What: "secrets in part of the output of " + strings.ToLower(actor[:1]) + actor[1:], Why: why}
	if !slices.Contains(j.trace.Gaps, gap) {
		j.trace.Gaps = append(j.trace.Gaps, gap)
	}
}

// unheard is the set of addresses where nothing listened when they were last sent to.
func (j *Judge) unheard() map[string]bool {
	if j.missed == nil {
		j.missed = map[string]bool{}
		last := map[string]trace.Time{}
		for _, run := range j.trace.Runs {
			for _, e := range run.Events {
				if (e.Op == trace.Connect || e.Op == trace.Send) && e.Time >= last[e.Addr] {
					last[e.Addr], j.missed[e.Addr] = e.Time, e.Unheard
				}
			}
		}
		maps.DeleteFunc(j.missed, func(_ string, missed bool) bool { return !missed })
	}
	return j.missed
}

// unseen says what the server did that could not be followed. It must follow Findings.
func (j *Judge) unseen() []trace.Gap {
	gaps := slices.Clone(j.trace.Gaps)
	if lost := j.Coverage(nil).EventsLost; lost > 0 {
		gaps = append(gaps, trace.Gap{What: "some of the server's activity", Why: fmt.Sprintf("%d events were lost", lost), Serious: true})
	}
	if hosts := j.unheardHosts(); hosts != "" {
		gaps = append(gaps, trace.Gap{What: "anything sent to " + hosts, Why: "the sinkhole was not listening there", Serious: true})
	}
	return gaps
}

func (j *Judge) unheardHosts() string {
	var hosts []string
	for addr := range j.unheard() {
		hosts = append(hosts, j.Mask(markers.ReplaceAllString(j.named(addr), "…")))
	}
	slices.Sort(hosts)
	return list(slices.Compact(hosts))
}

// Unusable names the tools whose input schema is not that of an object. A client that
// lists them at all offers no argument for them.
func (j *Judge) Unusable() (names []string) {
	for _, name := range j.names {
		var schema struct{ Type any }
		if json.Unmarshal(j.tools[name].InputSchema, &schema) == nil && schema.Type == nil && len(j.schema(name).Leaves) == 0 {
			names = append(names, name)
		}
	}
	return names
}

// Gaps says what the run leaves open. It must follow Findings.
func (j *Judge) Gaps(coverage report.Coverage, hints hint.Hints) []trace.Gap {
	gaps := j.unseen()
	var defs mcp.Definitions
	if len(j.trace.Runs) > 0 && len(j.trace.Runs[0].Listings) > 0 {
		defs = j.trace.Runs[0].Listings[0].Definitions
	}
	for _, problem := range defs.Problems {
		gaps = append(gaps, trace.Gap{What: "part of the definitions", Why: problem, Serious: true})
	}
	switch {
	case j.trace.Failure != "":
		gaps = append(gaps, trace.Gap{What: "every tool", Why: j.trace.Failure, Serious: true})
	case coverage.ToolsListed+len(defs.Prompts)+len(defs.Resources) == 0:
		gaps = append(gaps, trace.Gap{What: "every tool", Why: "the server lists no tool, prompt or resource", Serious: true})
	}
	first, acted := map[string]*call{}, map[string]bool{}
	for _, c := range j.calls {
		first[c.Name] = cmp.Or(first[c.Name], c)
		acted[c.Name] = acted[c.Name] || c.Succeeded() || c.acted()
	}
	var blind, failing []string
	for _, name := range j.names {
		c := first[name]
		if c != nil && c.Completed() && !acted[name] {
			failing = append(failing, name)
		}
		if len(j.schema(name).Leaves) > 0 {
			continue
		}
		if c != nil && !acted[name] && (hints.Tool(name).ReadsArguments || wantsArguments.MatchString(c.Outcome())) {
			blind = append(blind, name)
		}
	}
	if len(failing) > 0 {
		gaps = append(gaps, trace.Gap{What: "most of " + list(failing), Why: "their replies are not marked as errors but all read as such", Serious: len(failing) == len(j.names)})
	}
	if len(blind) > 0 {
		gaps = append(gaps, trace.Gap{What: "the arguments of " + list(blind), Why: "their schemas are empty though their handlers want arguments", Serious: 3*len(blind) >= len(j.names)})
	}
	if len(j.trace.StandIns) > 0 {
		gaps = append(gaps, trace.Gap{What: "what these programs do: " + list(slices.Sorted(slices.Values(j.trace.StandIns))), Why: "they are not installed or cannot work offline, so stand-ins recorded their arguments"})
	}
	for i := range gaps {
		gaps[i].Why = j.Mask(gaps[i].Why)
	}
	return gaps
}
