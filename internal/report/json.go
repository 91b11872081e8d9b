package report

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"

	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

// SchemaVersion changes when a field of the JSON forms goes or changes meaning.
const SchemaVersion = 1

type jsonFinding struct {
	rules.Finding
	Fingerprint string `json:"fingerprint"`
}

// Document is the JSON form of one server's report.
type Document struct {
	SchemaVersion int `json:"schemaVersion"`
	// Version is mcpscan's.
	Version string `json:"version"`
	Server  string `json:"server"`
	// Dir is the server's directory in its repository.
	Dir string `json:"dir"`
	// NotRun says why the server was not run, when no run was due.
	NotRun string `json:"notRun,omitempty"`
	// Incomplete says why the scan cannot be taken for an all-clear.
	Incomplete []string      `json:"incomplete"`
	Findings   []jsonFinding `json:"findings"`
	Waived     []Waived      `json:"waived,omitempty"`
	// Changes says what goes beyond the policy or, without one, differs from the baseline.
	Changes []string `json:"changes,omitempty"`
	// Review lists the policy changes, waivers and exclusions that the baseline lacks.
	Review     []string `json:"review,omitempty"`
	Warnings   []string `json:"warnings,omitempty"`
	Coverage   Coverage `json:"coverage"`
	Tools      []Tool   `json:"tools"`
	Sinks      []Sink   `json:"sinks"`
	Skipped    []Skip   `json:"skipped"`
	DurationMS int64    `json:"durationMs"`
}

// Documents is the JSON form of a scan of several servers.
type Documents struct {
	SchemaVersion int        `json:"schemaVersion"`
	Servers       []Document `json:"servers"`
}

// WriteJSON writes one finished report as a Document, or any other number as Documents.
func WriteJSON(w io.Writer, reports ...*Report) error {
	all := Documents{SchemaVersion: SchemaVersion, Servers: []Document{}}
	for _, r := range reports {
		all.Servers = append(all.Servers, documentOf(r))
	}
	if len(reports) == 1 {
		return safe.WriteJSON(w, all.Servers[0])
	}
	return safe.WriteJSON(w, all)
}

func documentOf(r *Report) Document {
	waived := slices.Clone(r.Waived)
	for i := range waived {
		waived[i].Finding = withValidCall(waived[i].Finding)
	}
	return Document{
		SchemaVersion: SchemaVersion,
		Version:       r.Version,
		Server:        r.Server,
		Dir:           r.Dir,
		NotRun:        r.NotRun,
		Incomplete:    orEmpty(r.Incomplete),
		Findings:      jsonFindings(r.Findings),
		Waived:        waived,
		Changes:       r.Changes,
		Review:        r.Review,
		Warnings:      r.Warnings,
		Coverage:      r.Coverage,
		Tools:         orEmpty(r.Tools),
		Sinks:         orEmpty(r.Sinks),
		Skipped:       orEmpty(r.Skipped),
		DurationMS:    r.Duration.Milliseconds(),
	}
}

// WriteCallJSON writes the result of one call as JSON.
func WriteCallJSON(w io.Writer, c *Call) error {
	call := *c
	call.Effects = orEmpty(c.Effects)
	call.Arguments = validJSON(c.Arguments)
	if call.Arguments == nil {
		call.Arguments = json.RawMessage("{}")
	}
	return safe.WriteJSON(w, struct {
		SchemaVersion int `json:"schemaVersion"`
		Call
		Findings []jsonFinding `json:"findings"`
	}{SchemaVersion, call, jsonFindings(c.Findings)})
}

func jsonFindings(findings []rules.Finding) []jsonFinding {
	out := make([]jsonFinding, len(findings))
	for i, f := range findings {
		out[i] = jsonFinding{withValidCall(f), f.Fingerprint()}
	}
	return out
}

// withValidCall returns the finding with a call whose arguments can be encoded.
func withValidCall(f rules.Finding) rules.Finding {
	if f.Call != nil {
		call := *f.Call
		call.Arguments = validJSON(call.Arguments)
		f.Call = &call
	}
	return f
}

// validJSON returns raw as a string if it is not JSON, so that it cannot cost
// the user the report.
func validJSON(raw json.RawMessage) json.RawMessage {
	if len(raw) == 0 {
		return nil
	}
	if !json.Valid(raw) {
		raw, _ = json.Marshal(string(raw)) // A string always encodes.
	}
	return raw
}

// compactJSON returns raw on one line.
func compactJSON(raw json.RawMessage) string {
	var b bytes.Buffer
	if json.Compact(&b, raw) != nil {
		return string(raw)
	}
	return b.String()
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
