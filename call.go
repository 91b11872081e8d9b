package mcpscan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/mcpscan/mcpscan/dynamic"
	"github.com/mcpscan/mcpscan/internal/gate/merge"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static"
)

// Request is one call to make.
type Request = dynamic.Request

// Call makes one call in the sandbox and tells all that it did.
func Call(ctx context.Context, o Options, request Request) (*report.Call, error) {
	var object map[string]any
	if err := json.Unmarshal(request.Arguments, &object); err != nil || object == nil {
		return nil, fmt.Errorf(`the arguments %q are not a JSON object such as {"path":"notes.txt"}`, string(request.Arguments))
	}
	if request.Outage != "" && request.Outage != "rejected" && request.Outage != "dropped" {
		return nil, fmt.Errorf("unknown outage %q: use rejected or dropped", request.Outage)
	}
	if err := o.only(); err != nil {
		return nil, err
	}
	defer o.release()
	t, r, err := o.open(ctx)
	if err != nil {
		return nil, err
	}
	if o.Engine == noEngine {
		return nil, errors.New("a call needs an engine: leave out --engine none")
	}
	read, err := static.Analyze(ctx, t)
	if err != nil {
		return nil, err
	}
	made, err := dynamic.Call(ctx, t, o.dynamic(read, r), request)
	if err != nil {
		return nil, err
	}
	for _, f := range merge.Findings(merge.Input{Target: t, Static: read.Findings, Hints: read.Hints, Dynamic: made.Findings}) {
		if f.Confidence == rules.Confirmed {
			r.Findings = append(r.Findings, f)
		}
	}
	o.gate.Grade(r.Findings)
	r.Finish()
	made.Findings = r.Findings
	return made, nil
}

// reproduce writes the shell line that shows a confirmed finding again.
func (o *Options) reproduce(f rules.Finding) string {
	if f.Confidence != rules.Confirmed {
		return ""
	}
	line := []string{"scan", o.Target}
	if c := f.Call; c != nil && c.Method != trace.MethodRun {
		line = []string{"call", o.Target, toolOperand(c.Name), string(c.Arguments)}
		if c.Prepared {
			line = append(line, "--prepare")
		}
		if c.Outage != "" {
			line = append(line, "--outage", c.Outage)
		}
	}
	if o.Policy != "" && f.Rule == rules.CapabilityViolation {
		line = append(line, "--policy", o.Policy)
	}
	return o.shellLine(line...)
}

// toolOperand writes a name as a JSON string if it would pass for a flag, or not
// survive being printed.
func toolOperand(name string) string {
	if !strings.HasPrefix(name, "-") && !strings.HasPrefix(name, `"`) && safe.Line(name) == name {
		return name
	}
	var quoted strings.Builder
	_ = safe.WriteJSON(&quoted, name) // a string is always written
	return strings.TrimSpace(quoted.String())
}

// shellLine writes an mcpscan command that runs the server as this scan did.
func (o *Options) shellLine(words ...string) string {
	line := append([]string{"mcpscan"}, words...)
	if o.entry.Name != "" {
		line = append(line, "--server", o.entry.Name)
	}
	if o.Config != "" {
		line = append(line, "--config", o.Config)
	}
	if o.Engine != "auto" {
		line = append(line, "--engine", o.Engine)
	}
	for _, pair := range o.Env {
		// A decoy does as well as the user's own secret, which must not be printed.
		if name, value, _ := strings.Cut(pair, "="); decoy.IsSecret(name, value) {
			pair = name + "=" + decoy.Invented
		}
		line = append(line, "--env", pair)
	}
	if len(o.Command) > 0 {
		command, _ := decoy.Conceal(o.Command)
		line = append(append(line, "--"), command...)
	}
	for i, word := range line {
		if line[i] = shellquote.Join(word); line[i] != word { // backslashes before every brace are hard to read
			line[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(line, " ")
}
