package mcpscan

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/decoy"
	"github.com/mcpscan/mcpscan/internal/hint"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/rules"
)

// NoFile, as Options.Policy, turns off the search for one.
const NoFile = "none"

// ownFile returns the file that an option names, or else the one of that name in
// the server's directory. A link there is refused: the server's author could aim
// it at any file of this machine.
func ownFile(named string, t *target.Target, name string) (string, error) {
	if named == NoFile || named == "" && t.Kind == target.Saved {
		return "", nil
	} else if named != "" {
		return named, nil
	}
	file := filepath.Join(t.Dir, name)
	switch info, err := os.Lstat(file); {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err == nil && !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file: name it with a flag if it is meant", file)
	default:
		return file, err
	}
}

// loadPolicy finds the policy that the scan is held to, if there is one.
func (o *Options) loadPolicy(t *target.Target, r *Report) (err error) {
	if r.PolicyFile, err = ownFile(o.Policy, t, policy.FileName); err == nil && r.PolicyFile != "" {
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
	accept := o.shellLine("policy", "init", o.Target, "--output", r.PolicyFile)
	changed := rules.Finding{Rule: rules.RugPull, Severity: rules.High, Confidence: rules.Confirmed, Reproduce: o.shellLine("policy", "diff", o.Target, "--policy", r.PolicyFile)}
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
