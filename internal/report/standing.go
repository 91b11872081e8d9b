package report

import (
	"encoding/json"
	"fmt"

	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

// Waived is a finding that a maintainer has accepted.
type Waived struct {
	Finding rules.Finding `json:"finding"`
	Reason  string        `json:"reason"`
	// At is where the waiver stands.
	At rules.Location `json:"at"`
	// Keys are how a baseline remembers it: the finding, the waiver and each part.
	Keys []string `json:"-"`
}

// StandingVersion is the format of a Standing. Version 1 has no limits, and knows
// findings and waivers without their causes.
const StandingVersion = 2

// Standing is what a SARIF report keeps of a server beside its findings, so that
// it can serve as a baseline.
type Standing struct {
	Version    int    `json:"version"`
	Server     string `json:"server"`
	Dir        string `json:"dir"`
	Engine     string `json:"engine"`
	Incomplete bool   `json:"incomplete,omitempty"`
	// Policy is the one in force, and Observed what the server did, in the same form.
	Policy   json.RawMessage `json:"policy,omitempty"`
	Observed json.RawMessage `json:"observed,omitempty"`
	// Waived holds the keys of the waived findings.
	Waived     []string `json:"waived,omitempty"`
	Exclusions []string `json:"exclusions,omitempty"`
	// Limits are the checks that the run saw hold.
	Limits []rules.Defence `json:"limits,omitempty"`
}

// Part is what a baseline keeps of one part of a finding.
type Part struct {
	Argument string         `json:"argument,omitempty"`
	Cause    string         `json:"cause,omitempty"`
	Severity rules.Severity `json:"severity"`
}

// Stored returns the part as a baseline keeps it.
func Stored(p rules.Part) Part {
	const longest = 1000
	return Part{Argument: safe.Clip(p.Argument, longest), Cause: safe.Clip(p.Cause, longest), Severity: p.Severity}
}

// Standing returns the report's. The texts of pins are kept only within the budget,
// in bytes.
func (r *Report) Standing(budget int) Standing {
	s := Standing{Version: StandingVersion, Server: r.Server, Dir: r.Dir, Engine: r.Coverage.Engine, Incomplete: len(r.Incomplete) > 0, Exclusions: r.Exclusions}
	s.Policy, s.Observed = stored(r.Policy, budget/2), stored(r.Observed, budget/2)
	for _, w := range r.Waived {
		s.Waived = append(s.Waived, w.Keys...)
	}
	s.Limits = r.Limits
	return s
}

func stored(p *policy.Policy, budget int) json.RawMessage {
	if p == nil {
		return nil
	}
	text, _ := json.Marshal(p) // it holds only strings
	if len(text) <= budget {
		return text
	}
	bare := *p
	bare.Pins = map[string][]policy.Pin{}
	for key, pins := range p.Pins {
		for _, pin := range pins {
			bare.Pins[key] = append(bare.Pins[key], policy.Pin{Digest: pin.Digest, Variables: pin.Variables})
		}
	}
	text, _ = json.Marshal(bare)
	return text
}

// Fresh returns the findings that are not in the baseline.
func (r *Report) Fresh() (out []rules.Finding) {
	for _, f := range r.Findings {
		if !f.Known {
			out = append(out, f)
		}
	}
	return out
}

// section is a titled list for people.
type section struct {
	title  string
	items  []string
	urgent bool
}

// sections are the lists that come of a policy, a baseline and waivers.
func (r *Report) sections() []section {
	line := func(f rules.Finding) string {
		if name := who(f); name != "" {
			return fmt.Sprintf("%s %s in %s, %s", f.Severity, f.Rule, name, place(f.Location))
		}
		return fmt.Sprintf("%s %s, %s", f.Severity, f.Rule, place(f.Location))
	}
	var known, waived []string
	for _, f := range r.Findings {
		if f.Known && !isNote(f) {
			known = append(known, line(f))
		}
	}
	for _, w := range r.Waived {
		waived = append(waived, line(w.Finding)+": "+w.Reason)
	}
	changes := "Capability changes"
	if r.Policy != nil {
		changes += " beyond the policy"
	}
	return []section{{changes, r.Changes, true}, {"For review", r.Review, true}, {"Warnings", r.Warnings, true}, {"In the baseline", known, false}, {"Waived", waived, false}}
}
