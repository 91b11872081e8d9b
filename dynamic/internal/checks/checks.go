// Package checks holds the rules that a run can prove, one file to a rule. Each file has
// the rule's probes, what proves it, and what shows a tool to be safe from it.
package checks

import (
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/ownership"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/dynamic/internal/usage"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// All lists the checks. Probes are sent in this order, except that those of a sink which the
// argument has reached go first. A slow tool may run out of time before the last ones.
func All() []Check {
	return []Check{
		commandInjection(),
		argumentInjection(),
		sqlInjection(),
		requestForgery(),
		codeInjection(),
		pathTraversal(),
		urlInjection(),
		queryInjection(),
		headerInjection(),
		regexInjection(),
		unsafeDeserialization(),
		xmlExternalEntity(),
		secretExposure(),
		untrustedContent(),
		secretExfiltration(),
		secretStorage(),
		capabilityViolation(),
		unlistedTool(),
		annotationMismatch(),
		rugPull(),
		exposedTransport(),
		callerConfusion(),
		unverifiedToken(),
	}
}

// Check is how a run tests one rule. It has Probes, Observe or both.
type Check struct {
	// Rule is an id in the catalogue of package rules.
	Rule string
	// Probes is for a flaw that special values in an argument bring out.
	Probes *Probes
	// Observe is for a flaw that shows in what the server does anyway.
	Observe func(*Input) Verdict
}

// Probes says what to send for a rule, and how to read what follows. Only Prove is required.
type Probes struct {
	// First returns the probes that every string argument gets. One that is only forwarded to
	// an API gets just those that may divert it.
	First func(probe.Slot) []probe.Probe
	// Unseen is set for a sink that the trace cannot show a control to reach. An argument gets all
	// the first probes if reading finds a line of this kind in its tool.
	Unseen hint.SinkKind
	// Further returns those that could pass a guard in front of a sink that the argument reached.
	Further func(probe.Slot, probe.Reach) []probe.Probe
	// Refit returns other ways to prepare the sandbox for a probe that got to its aim and did
	// nothing there. They are tried in turn, until one has Worked.
	Refit func(probe.Probe, trace.Activity) []probe.Probe
	// Worked reports whether a probe had its effect. After one that runs code has, its
	// argument gets no more probes.
	Worked func(probe.Probe, trace.Activity) bool
	// Settles reports whether a further probe has shown all that the rule's others could.
	Settles func(probe.Probe, probe.Reach, trace.Activity) bool
	// Replies lists the parts of a service's reply that get these probes too, if they reach the sink.
	Replies []trace.ReplyPart
	// MayWaitForShell is set when a tool may store the probe for another, which starts a shell.
	MayWaitForShell bool
	// ChoosesDestination is set when a probe decides where data goes, so that what is sent
	// there is no exfiltration by the server.
	ChoosesDestination bool

	// Prove returns what one argument's probes show, or nil.
	Prove func(*Input, Trial) *Proof
	// Sinks are the calls whose stack gives a finding its line.
	Sinks []trace.Op
	// Defence says what safety looks like. Without it, a run never lowers a suspected flaw.
	Defence *Defence
}

// Defence says what safety from one rule looks like in a trace.
type Defence struct {
	// Arrived reports whether the call's marker got to the rule's sink.
	Arrived func(*evidence.Call) bool
	// Harmless reports whether a probe that got there could do nothing. If nil, none is.
	Harmless func(*evidence.Call) bool
	// Expected reports whether arguments with this meaning are the ones to check for the rule.
	Expected func(args.Meaning) bool
	// IsLimit reports whether the defence of such an argument goes into the baseline, so that
	// removing it fails the gate. That matters where a tool with no defence is only `medium`.
	IsLimit func(args.Meaning) bool
}

// Input is what checks judge.
type Input struct {
	*evidence.Record
	Owner *ownership.Server
	Usage usage.Usage
	// Allowance is the policy that the server is held to, or nil.
	Allowance *usage.Allowance
}

// NewInput arranges a trace for the checks.
func NewInput(t *trace.Trace) *Input {
	record := evidence.New(t)
	owner := ownership.Of(record)
	return &Input{Record: record, Owner: owner, Usage: usage.Of(record, owner)}
}

// Verdict is what checks found.
type Verdict struct {
	Findings []rules.Finding
	// Misused names the files and hosts that the findings are about, and Leaked the
	// credentials. A proposed policy grants neither.
	Misused, Leaked []string
}

// Run applies every check. The findings are not yet masked.
func Run(in *Input) Verdict {
	all := Verdict{Findings: proveAll(in)}
	for _, check := range All() {
		if check.Observe == nil {
			continue
		}
		verdict := check.Observe(in)
		all.Findings = append(all.Findings, verdict.Findings...)
		all.Misused = append(all.Misused, verdict.Misused...)
		all.Leaked = append(all.Leaked, verdict.Leaked...)
	}
	return all
}

// Probing lists the checks that send probes.
func Probing() []Check {
	return slices.DeleteFunc(All(), func(check Check) bool { return check.Probes == nil })
}
