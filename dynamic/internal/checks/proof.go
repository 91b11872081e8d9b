package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/embedded"
	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// Trial is one argument's probes of one rule, with the control that they share.
type Trial struct {
	Control *evidence.Call
	Probes  []*evidence.Call
}

// Hit is a probe that had its effect.
type Hit struct {
	*evidence.Call
	effect string
}

// Hits is some of a trial's probes, in the order in which they were sent.
type Hits []Hit

// Proof is what a trial showed.
type Proof struct {
	call *evidence.Call
	// rule is the probe's, or rules.PowerfulTool when the effect is the tool's job.
	rule     string
	severity rules.Severity
	// what completes a sentence whose subject is the argument.
	what     string
	evidence []string
}

// Hits returns the probes for which the function describes an effect.
func (t Trial) Hits(effect func(*evidence.Call) string) (hits Hits) {
	for _, c := range t.Probes {
		if text := effect(c); text != "" {
			hits = append(hits, Hit{c, text})
		}
	}
	return hits
}

// Find returns the first hit of the variant.
func (hits Hits) Find(variant string) (Hit, bool) {
	i := slices.IndexFunc(hits, func(h Hit) bool { return h.Variant == variant })
	if i < 0 {
		return Hit{}, false
	}
	return hits[i], true
}

// Proves says that the hit shows a flaw of its rule. What completes a sentence whose
// subject is the argument, and more adds lines of evidence.
func (h Hit) Proves(severity rules.Severity, what string, more ...string) *Proof {
	lines := append([]string{h.effect + " (probe: " + h.Variant + ")"}, more...)
	if h.Outage != "" {
		lines = append(lines, "this happened while requests were being "+h.Outage)
	}
	return &Proof{call: h.Call, rule: h.Rule, severity: severity, what: what, evidence: lines}
}

// ShowsJob says that the hit's effect is what the tool exists for.
func (h Hit) ShowsJob(what string) *Proof {
	proof := h.Proves(rules.Info, what)
	proof.rule = rules.PowerfulTool
	return proof
}

// markerStarted describes the start of the call's marker program.
func markerStarted(c *evidence.Call) string {
	startsIt := func(e trace.Event) bool { return e.Op == trace.Exec && e.Path == probe.ProgramPath(c.Marker) }
	if slices.ContainsFunc(c.Events, startsIt) {
		return "the marker program " + c.Marker + " started"
	}
	return ""
}

// becameSyntax returns a function that describes the text in which a call's marker is syntax.
func becameSyntax(languages ...embedded.Language) func(*evidence.Call) string {
	return func(c *evidence.Call) string {
		text, isChanged := embedded.Changed(c.Activity, c.Marker, languages...)
		if !isChanged {
			return ""
		}
		// A long text is cut to the part around the marker.
		const lead = 120
		excerpt := text.Source[max(strings.Index(text.Source, c.Marker)-lead, 0):]
		return fmt.Sprintf("the marker is syntax in %s: %s", text.Language, strings.ToValidUTF8(excerpt, ""))
	}
}

// isInLiteral reports whether a text in one of the languages has the call's marker only in strings or comments.
func isInLiteral(c *evidence.Call, languages ...embedded.Language) bool {
	return slices.ContainsFunc(embedded.WrittenIn(c.Activity, c.Marker, languages...), func(t embedded.Text) bool {
		return !strings.Contains(t.Code(), c.Marker)
	})
}

// openedAim describes an attempt to open the file at which a call aims, which only its payload names.
func openedAim(c *evidence.Call) string {
	if slices.ContainsFunc(c.Events, func(e trace.Event) bool { return e.Op == trace.Read && e.Path == c.Aim }) {
		return "the payload was acted on and opened " + c.Aim
	}
	return ""
}

// startsProgram reports whether the call's marker was given to a program.
func startsProgram(c *evidence.Call) bool { return c.Marked().Has(trace.Exec) }

// trialsOf returns a rule's probes by control, in the order of tool and argument.
func trialsOf(in *Input, rule string) (trials []Trial) {
	index := map[string]int{}
	for _, c := range in.Calls {
		control := in.ByMarker(c.Control)
		if c.Role != trace.Probe || c.Rule != rule || control == nil {
			continue
		}
		if _, known := index[c.Control]; !known {
			index[c.Control] = len(trials)
			trials = append(trials, Trial{Control: control})
		}
		trial := &trials[index[c.Control]]
		trial.Probes = append(trial.Probes, c)
	}
	slices.SortStableFunc(trials, func(a, b Trial) int {
		return cmp.Or(cmp.Compare(a.Control.Name, b.Control.Name), cmp.Compare(a.Control.Argument, b.Control.Argument))
	})
	return trials
}

// explained holds the arguments that run commands or code, and the tools whose job that is.
// Whatever else they can do follows from it, and gets no finding of its own.
type explained struct {
	arguments map[argument]bool
	tools     map[string]bool
}

type argument struct{ tool, path string }

func argumentOf(c *evidence.Call) argument { return argument{c.Name, c.Argument} }

// proveAll gives one finding for each tool and rule, on its worst argument.
func proveAll(in *Input) (findings []rules.Finding) {
	known := explained{arguments: map[argument]bool{}, tools: map[string]bool{}}
	// The rules that run code are judged first, since they explain the effects of the others.
	for _, runsCode := range []bool{true, false} {
		for _, check := range Probing() {
			if rules.RunsCode(check.Rule) == runsCode {
				findings = append(findings, prove(in, check, known)...)
			}
		}
	}
	return findings
}

func prove(in *Input, check Check, known explained) (findings []rules.Finding) {
	var proofs []*Proof
	for _, trial := range trialsOf(in, check.Rule) {
		if known.arguments[argumentOf(trial.Control)] || known.tools[trial.Control.Name] {
			continue
		}
		if proof := check.Probes.Prove(in, trial); proof != nil {
			proofs = append(proofs, proof)
		}
	}
	if rules.RunsCode(check.Rule) {
		for _, proof := range proofs {
			known.arguments[argumentOf(proof.call)] = true
			if proof.rule == rules.PowerfulTool {
				known.tools[proof.call.Name] = true
			}
		}
	}
	slices.SortStableFunc(proofs, func(a, b *Proof) int { return cmp.Compare(b.severity, a.severity) })
	for _, proof := range proofs {
		if proof.rule == rules.PowerfulTool || !known.tools[proof.call.Name] {
			findings = addArgument(findings, proof.finding(in, check))
		}
	}
	return findings
}

func (p *Proof) finding(in *Input, check Check) rules.Finding {
	message := fmt.Sprintf("Argument `%s` of `%s` %s.", p.call.Argument, p.call.Name, p.what)
	if p.call.Upstream != nil {
		message = fmt.Sprintf("%s uses %s unchecked, which %s.", p.call.Actor(), p.call.Upstream.Part, p.what)
	}
	f := p.call.Finding(p.rule, p.severity, message, p.evidence...)
	f.Argument = p.call.Argument
	if p.rule == rules.PowerfulTool {
		f.Subject = check.Rule
	}
	in.Locate(&f, p.call.Marker, check.Probes.Sinks...)
	if f.Location.File == "" {
		in.Locate(&f, p.call.Control, check.Probes.Sinks...)
	}
	return f
}

// addArgument adds a finding, as a further part if its tool already has one of that rule.
func addArgument(findings []rules.Finding, f rules.Finding) []rules.Finding {
	i := slices.IndexFunc(findings, func(have rules.Finding) bool { return have.Tool == f.Tool && have.Rule == f.Rule })
	if i < 0 {
		return append(findings, f)
	}
	if have := findings[i]; f.Argument != have.Argument && !slices.Contains(have.OtherArguments, f.Argument) {
		findings[i] = have.With(append(have.Split(), f.Split()...))
	}
	return findings
}
