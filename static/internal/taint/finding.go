package taint

import (
	"cmp"
	"slices"

	"github.com/mcpscan/mcpscan/rules"
)

// Flaw is a graded arrival of a followed value at a sink. Severity Info means that it is the tool's stated job.
type Flaw struct {
	Rule     string
	Severity rules.Severity
	Message  string
	// ClearedByLookup is set when it does not count if the tool also checks resolved addresses.
	ClearedByLookup bool

	argument string
	causes   []string
	lastStep string
	unjudged bool
	// runsUnchecked is set for a command line that is run just as the caller gave it.
	runsUnchecked bool
}

// WithoutCredential regrades the flaw for a request that carries no credential to misuse.
func (f Flaw) WithoutCredential() Flaw {
	if f.Rule == rules.URLInjection {
		f.Severity = min(f.Severity, rules.Low)
		f.Message += " No credential was seen to go with it."
	}
	return f
}

// Flow is a flaw with its place, and the steps by which the value got there.
type Flow struct {
	Flaw
	Location rules.Location
	Steps    []rules.Step
}

// Findings makes one finding of the tool's flows under each rule. Those of a definition
// that is never registered are notes.
func (t Tool) Findings(flows []Flow, registered bool) []rules.Finding {
	flows = withoutIdleChecks(flows)
	slices.SortStableFunc(flows, func(a, b Flow) int {
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(b.Severity, a.Severity))
	})
	var findings []rules.Finding
	for len(flows) > 0 {
		var sameRule []rules.Finding
		for rule := flows[0].Rule; len(flows) > 0 && flows[0].Rule == rule; flows = flows[1:] {
			sameRule = append(sameRule, flows[0].finding(t))
		}
		f := join(sameRule)
		if !registered {
			f.Regrade(rules.Info)
			f.Message += " No code registers or lists this definition, so no client can call it."
		}
		findings = append(findings, f)
	}
	return findings
}

// withoutIdleChecks drops the injections of a command that the tool also runs unchecked,
// as its job. A test of that command elsewhere is then no guard that could be bypassed.
func withoutIdleChecks(flows []Flow) []Flow {
	offered := map[string]bool{}
	for _, f := range flows {
		if f.Rule == rules.CommandInjection && f.Severity == rules.Info && f.runsUnchecked {
			offered[f.argument] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(flows), func(f Flow) bool {
		return f.Rule == rules.CommandInjection && f.Severity > rules.Info && offered[f.argument]
	})
}

func (f Flow) finding(t Tool) rules.Finding {
	out := rules.Finding{
		Rule:       f.Rule,
		Severity:   f.Severity,
		Confidence: rules.Likely,
		Tool:       t.Name,
		Argument:   f.argument,
		Causes:     f.causes,
		Message:    f.Message,
		Location:   f.Location,
		Unjudged:   f.unjudged,
		Flow:       append(slices.Clone(f.Steps), rules.Step{Location: f.Location, Message: f.lastStep}),
	}
	if f.Severity == rules.Info {
		out.Rule, out.Subject = rules.PowerfulTool, f.Rule
	}
	return out
}

// join makes one finding of several, the gravest first. That one speaks for them all,
// and each argument, credential and sink is a part of it.
func join(flows []rules.Finding) rules.Finding {
	const maxSinksShown = 4
	joined := flows[0]
	var parts []rules.Part
	shown := []rules.Location{joined.Location}
	for _, flow := range flows {
		part := flow.Split()[0]
		sameValue := func(other rules.Part) bool { return other.Argument == part.Argument && other.Cause == part.Cause }
		samePart := func(other rules.Part) bool { return sameValue(other) && other.Location == part.Location }
		if flow.Rule != joined.Rule || slices.ContainsFunc(parts, samePart) {
			continue
		}
		parts = append(parts, part)
		isSameFlaw := sameValue(parts[0]) && part.Severity == joined.Severity
		if isSameFlaw && !slices.Contains(shown, part.Location) && len(shown) < maxSinksShown {
			shown = append(shown, part.Location)
			step := rules.Step{Location: part.Location, Message: "It also reaches this call."}
			joined.Flow = slices.Insert(joined.Flow, len(joined.Flow)-1, step)
		}
	}
	return joined.With(parts)
}
