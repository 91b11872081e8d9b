package mcpscan

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/text/document"
	"github.com/mcpscan/mcpscan/rules"
)

// loadPolicy finds the policy that the scan is held to, if there is one.
func (s *server) loadPolicy() (err error) {
	r := s.report
	hasNoOwnPolicy := s.isForeign || s.target.Kind == target.Saved
	switch {
	case s.Policy == NoFile, s.Policy == "" && hasNoOwnPolicy:
	case s.Policy == "":
		r.PolicyFile, err = document.Beside(s.target.Dir, policy.FileName)
	default:
		r.PolicyFile = s.Policy
	}
	if err == nil && r.PolicyFile != "" {
		r.Policy, err = policy.Load(r.PolicyFile)
	}
	return err
}

// checkPolicy compares the definitions and the variables with the policy. Files,
// hosts and programs are the run's to judge.
func (s *server) checkPolicy(now time.Time) (findings []rules.Finding) {
	r := s.report
	if r.Policy == nil {
		return nil
	}
	if r.Observed == nil {
		s.skip("the policy", "the server's definitions were not listed")
		return nil
	}
	r.Proposed.InheritFrom(r.Policy, false)
	var changedDefinitions []policy.Change
	for _, change := range policy.Diff(r.Policy, r.Observed, now) {
		if len(change.Digests) > 0 {
			changedDefinitions = append(changedDefinitions, change)
		}
		if !change.Narrows {
			r.Changes = append(r.Changes, change.Text)
		}
		for _, name := range change.Gained.Env {
			findings = append(findings, s.ungrantedVariable(name))
		}
	}
	if len(changedDefinitions) > 0 {
		findings = append(findings, s.brokenPins(changedDefinitions, now))
	}
	return findings
}

func (s *server) ungrantedVariable(name string) rules.Finding {
	severity := rules.Low
	if decoy.Classify(name) == decoy.Secret {
		severity = rules.High
	}
	return rules.Finding{
		Rule:       rules.CapabilityViolation,
		Severity:   severity,
		Confidence: rules.Likely,
		Subject:    "is given " + name,
		Message:    fmt.Sprintf("The server reads the variable `%s`, which the policy does not grant.", name),
		Location:   s.read.Hints.Mention(name),
	}
}

// brokenPins makes one finding of all the definitions that differ from the pinned ones.
func (s *server) brokenPins(changes []policy.Change, now time.Time) rules.Finding {
	accept, compare := []string{"policy", "init", s.Target}, []string{"policy", "diff", s.Target}
	if s.Policy != "" {
		accept = append(accept, "--output", s.Policy)
		compare = append(compare, "--policy", s.Policy)
	}
	evidence := []string{"if that is meant, run: " + s.shellLine(accept...)}
	var keys, digests []string
	for _, change := range changes {
		keys = append(keys, change.Key)
		digests = append(digests, change.Digests...)
		evidence = append(evidence, change.Text)
	}
	f := rules.Finding{
		Rule:       rules.RugPull,
		Severity:   rules.High,
		Confidence: rules.Confirmed,
		Subject:    fmt.Sprintf("pins %.8x", sha256.Sum256([]byte(strings.Join(slices.Concat(keys, digests), "\n")))),
		Message:    fmt.Sprintf("Definitions differ from the pinned ones: %s.", report.Some(keys, 5)),
		Location:   s.read.Hints.Definition(keys[0]),
		Evidence:   evidence,
		Reproduce:  s.shellLine(compare...),
	}
	if isUsual := func(key string) bool { return s.ran.Modes[key] == "" }; !slices.ContainsFunc(keys, isUsual) {
		f.Mode = s.ran.Modes[keys[0]]
	}
	if isOneTool := len(keys) == 1 && s.report.Observed.Allows(keys[0], now); isOneTool {
		f.Tool = keys[0]
	}
	return f
}
