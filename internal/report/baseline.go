package report

import (
	"encoding/json"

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

// RecordVersion is the format of a ServerRecord. Version 1 has no limits, and knows
// findings and waivers without their causes.
const RecordVersion = 2

// ServerRecord is what a SARIF report keeps of a server beside its findings, so that
// it can serve as a baseline.
type ServerRecord struct {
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

// Record returns what a baseline keeps of the report's server. The texts of pins are
// kept only within the budget, in bytes.
func (r *Report) Record(budget int) ServerRecord {
	record := ServerRecord{
		Version:    RecordVersion,
		Server:     r.Server,
		Dir:        r.Dir,
		Engine:     r.Coverage.Engine,
		Incomplete: len(r.Incomplete) > 0,
		Policy:     storedPolicy(r.Policy, budget/2),
		Observed:   storedPolicy(r.Observed, budget/2),
		Exclusions: r.Exclusions,
		Limits:     r.Limits,
	}
	for _, w := range r.Waived {
		record.Waived = append(record.Waived, w.Keys...)
	}
	return record
}

func storedPolicy(p *policy.Policy, budget int) json.RawMessage {
	if p == nil {
		return nil
	}
	text, _ := json.Marshal(p) // It holds only strings, which always encode.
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
