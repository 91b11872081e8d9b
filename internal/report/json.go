package report

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/mcpscan/mcpscan/internal/safe"
	"github.com/mcpscan/mcpscan/rules"
)

// schemaVersion changes when a field of the JSON forms goes or changes meaning.
const schemaVersion = 1

type jsonFinding struct {
	rules.Finding
	Fingerprint string `json:"fingerprint"`
}

// WriteJSON writes a finished report as JSON.
func WriteJSON(w io.Writer, r *Report) error {
	return safe.WriteJSON(w, struct {
		SchemaVersion int           `json:"schemaVersion"`
		Version       string        `json:"version"`
		Server        string        `json:"server"`
		Dir           string        `json:"dir"`
		NotRun        string        `json:"notRun,omitempty"`
		Incomplete    []string      `json:"incomplete"`
		Findings      []jsonFinding `json:"findings"`
		Coverage      Coverage      `json:"coverage"`
		Tools         []Tool        `json:"tools"`
		Skipped       []Skip        `json:"skipped"`
		DurationMS    int64         `json:"durationMs"`
	}{
		schemaVersion, r.Version, r.Server, r.Dir, r.NotRun, orEmpty(r.Incomplete), jsonFindings(r.Findings),
		r.Coverage, orEmpty(r.Tools), orEmpty(r.Skipped), r.Duration.Milliseconds(),
	})
}

// WriteCallJSON writes the result of one call as JSON.
func WriteCallJSON(w io.Writer, c *Call) error {
	call := *c
	call.Arguments, call.Effects = validJSON(c.Arguments), orEmpty(c.Effects)
	if call.Arguments == nil {
		call.Arguments = json.RawMessage("{}")
	}
	return safe.WriteJSON(w, struct {
		SchemaVersion int `json:"schemaVersion"`
		Call
		Findings []jsonFinding `json:"findings"`
	}{schemaVersion, call, jsonFindings(c.Findings)})
}

func jsonFindings(findings []rules.Finding) []jsonFinding {
	out := make([]jsonFinding, len(findings))
	for i, f := range findings {
		if f.Call != nil {
			call := *f.Call
			call.Arguments = validJSON(call.Arguments)
			f.Call = &call
		}
		out[i] = jsonFinding{f, f.Fingerprint()}
	}
	return out
}

// validJSON returns raw as a string if it is not JSON, so that it cannot cost
// the user the report.
func validJSON(raw json.RawMessage) json.RawMessage {
	if len(raw) == 0 {
		return nil
	}
	if !json.Valid(raw) {
		raw, _ = json.Marshal(string(raw)) // a string always encodes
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
