package mcpscan

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/text/document"
	"github.com/mcpscan/mcpscan/rules"
)

// NoFile, as Options.Policy or Options.Config, turns off the search for one.
const NoFile = "none"

// loadPolicy finds the policy that the scan is held to, if there is one.
func (o *Options) loadPolicy(t *target.Target, r *Report) (err error) {
	switch {
	case o.Policy == NoFile || o.Policy == "" && (t.Kind == target.Saved || o.foreign):
	case o.Policy == "":
		r.PolicyFile, err = document.Beside(t.Dir, policy.FileName)
	default:
		r.PolicyFile = o.Policy
	}
	if err == nil && r.PolicyFile != "" {
		r.Policy, err = policy.Load(r.PolicyFile)
	}
	return err
}

// savedPolicy pins saved definitions. What their tools do is unknown.
func savedPolicy(name string, defs mcp.Definitions) *policy.Policy {
	p := &policy.Policy{Version: policy.Version, Name: name, Tools: map[string]policy.Tool{}}
	for _, tool := range defs.Tools {
		p.Tools[tool.Name] = policy.Tool{Unreached: true}
	}
	p.Pin(defs, true, policy.Place{})
	return p
}

// checkPolicy compares the definitions and the variables with the policy. Files,
// hosts and programs are the run's to judge.
func (o *Options) checkPolicy(r *Report, hints hint.Hints, now time.Time) (out []rules.Finding) {
	if r.Policy == nil {
		return nil
	} else if r.Observed == nil {
		r.Skipped = append(r.Skipped, report.Skip{What: "the policy", Why: "the server's definitions were not listed"})
		return nil
	}
	r.Proposed.InheritFrom(r.Policy, false)
	accept, compare := o.shellLine("policy", "init", o.Target), o.shellLine("policy", "diff", o.Target)
	if o.Policy != "" {
		accept, compare = o.shellLine("policy", "init", o.Target, "--output", o.Policy), o.shellLine("policy", "diff", o.Target, "--policy", o.Policy)
	}
	changed := rules.Finding{Rule: rules.RugPull, Severity: rules.High, Confidence: rules.Confirmed, Reproduce: compare}
	var keys, digests []string
	for _, change := range policy.Diff(r.Policy, r.Observed, now) {
		if len(change.Digests) > 0 {
			keys, digests, changed.Evidence = append(keys, change.Key), append(digests, change.Digests...), append(changed.Evidence, change.Text)
		}
		if !change.Narrows {
			r.Changes = append(r.Changes, change.Text)
		}
		for _, name := range change.Gained.Env {
			f := rules.Finding{Rule: rules.CapabilityViolation, Severity: rules.Low, Confidence: rules.Likely, Subject: "is given " + name}
			f.Message = fmt.Sprintf("The server reads the variable `%s`, which the policy does not grant.", name)
			if decoy.Classify(name) == decoy.Secret {
				f.Severity = rules.High
			}
			if hints.Mention != nil {
				f.Location = hints.Mention(name)
			}
			out = append(out, f)
		}
	}
	if len(keys) == 0 {
		return out
	}
	changed.Message = fmt.Sprintf("Definitions differ from the pinned ones: %s.", report.Some(keys, 5))
	changed.Evidence = append([]string{"if that is meant, run: " + accept}, changed.Evidence...)
	changed.Subject = fmt.Sprintf("pins %.8x", sha256.Sum256([]byte(strings.Join(slices.Concat(keys, digests), "\n"))))
	if changed.Location = hints.Definition(keys[0]); len(keys) == 1 && r.Observed.Allows(keys[0], now) {
		changed.Tool = keys[0]
	}
	return append(out, changed)
}
