// Package judge turns a trace into findings, coverage and a policy. It runs nothing and
// reads no file, so a verdict is the same whichever engine recorded the trace.
package judge

import (
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/checks"
	"github.com/mcpscan/mcpscan/dynamic/internal/usage"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// Judge holds the verdict on one trace.
type Judge struct {
	in      *checks.Input
	verdict checks.Verdict
	now     time.Time
}

// New applies every check to a trace. With a policy, the findings include all that goes
// beyond it at the given time.
func New(t *trace.Trace, held *policy.Policy, now time.Time) *Judge {
	in := checks.NewInput(t)
	if held != nil {
		in.Allowance = usage.NewAllowance(held, now, in.Place())
	}
	return &Judge{in: in, verdict: checks.Run(in), now: now}
}

// Findings returns every flaw that the trace proves, with secrets masked.
func (j *Judge) Findings() (findings []rules.Finding) {
	for _, f := range j.verdict.Findings {
		f.Server, f.Confidence = j.in.Trace.Server, rules.Confirmed
		parts := f.Split()
		for i := range parts {
			j.maskPart(&parts[i])
		}
		findings = append(findings, f.With(parts))
	}
	j.markModes(findings)
	return findings
}

func (j *Judge) maskPart(p *rules.Part) {
	const maxEvidenceLength = 400
	p.Message, p.Cause = j.Mask(p.Message), j.Mask(p.Cause)
	p.Evidence = slices.Clone(p.Evidence)
	for i, line := range p.Evidence {
		p.Evidence[i] = safe.Clip(j.Mask(line), maxEvidenceLength)
	}
}

// Mask replaces every secret of the run in the text, encoded ones too, with its name.
func (j *Judge) Mask(text string) string { return j.in.Mask(text) }

// Defences lists where probes were seen to be stopped, and the limits that a later scan must find there still.
func (j *Judge) Defences() (defences, limits []rules.Defence) { return checks.Defences(j.in) }

// TriedTransport reports whether the server's HTTP endpoint was called as a stranger would.
func (j *Judge) TriedTransport() bool {
	return slices.ContainsFunc(j.in.Trace.Runs, func(r *trace.Run) bool { return r.Transport != nil })
}

// Listings returns the definitions each time that they were listed.
func (j *Judge) Listings() (listings []mcp.Definitions) {
	for _, run := range j.in.Trace.Runs {
		for _, listing := range run.Listings {
			listings = append(listings, listing.Definitions)
		}
	}
	return listings
}

// firstListing returns the definitions that the first sandbox got first.
func (j *Judge) firstListing() (_ mcp.Definitions, listed bool) {
	runs := j.in.Trace.Runs
	if len(runs) == 0 || len(runs[0].Listings) == 0 {
		return mcp.Definitions{}, false
	}
	return runs[0].Listings[0].Definitions, true
}
