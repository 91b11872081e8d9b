package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// probed is one argument's probes of one rule, which share a control.
type probed struct {
	control *call
	probes  []*call
}

// proof is what one argument's probes showed.
type proof struct {
	call *call
	// rule is the probe's, or rules.PowerfulTool when the effect is the tool's job.
	rule     string
	severity rules.Severity
	// what completes a sentence whose subject is the argument.
	what     string
	evidence []string
}

// checks holds each rule's check and the stacks that place its findings. A rule
// that comes earlier explains the effects of those after it.
var checks = []struct {
	rule  string
	check func(*Judge, probed) *proof
	ops   []trace.Op
}{
	{rules.CommandInjection, (*Judge).commandInjection, []trace.Op{trace.Exec}},
	{rules.CodeInjection, (*Judge).codeInjection, []trace.Op{trace.Read, trace.Exec}},
	{rules.SQLInjection, (*Judge).sqlInjection, nil},
	{rules.ArgumentInjection, (*Judge).argumentInjection, []trace.Op{trace.Exec}},
	{rules.PathTraversal, (*Judge).pathTraversal, []trace.Op{trace.Read, trace.Write, trace.Exec}},
	{rules.RequestForgery, (*Judge).requestForgery, []trace.Op{trace.Connect, trace.Exec}},
	{rules.URLInjection, (*Judge).urlInjection, []trace.Op{trace.Connect, trace.Exec}},
}

// groups returns a rule's probes by control, in the order of tool and argument.
func (j *Judge) groups(rule string) []probed {
	var groups []probed
	index := map[string]int{}
	for _, c := range j.calls {
		if c.Role != trace.Probe || c.Rule != rule || j.byMarker[c.Control] == nil {
			continue
		}
		if _, ok := index[c.Control]; !ok {
			index[c.Control], groups = len(groups), append(groups, probed{control: j.byMarker[c.Control]})
		}
		g := &groups[index[c.Control]]
		g.probes = append(g.probes, c)
	}
	slices.SortStableFunc(groups, func(a, b probed) int {
		return cmp.Or(cmp.Compare(a.control.Name, b.control.Name), cmp.Compare(a.control.Argument, b.control.Argument))
	})
	return groups
}

// probeFindings gives one finding for each tool and rule, on its worst argument.
func (j *Judge) probeFindings() []rules.Finding {
	type place struct{ tool, argument string }
	// Whatever else an argument that runs commands or code can do follows from that.
	explained := map[place]bool{}
	var out []rules.Finding
	for _, c := range checks {
		var proofs []*proof
		for _, g := range j.groups(c.rule) {
			if explained[place{g.control.Name, g.control.Argument}] || explained[place{tool: g.control.Name}] {
				continue
			}
			if p := c.check(j, g); p != nil {
				proofs = append(proofs, p)
			}
		}
		executes := c.rule == rules.CommandInjection || c.rule == rules.CodeInjection
		for _, p := range proofs {
			if executes && p.rule == rules.PowerfulTool {
				explained[place{tool: p.call.Name}] = true
			}
		}
		slices.SortStableFunc(proofs, func(a, b *proof) int { return cmp.Compare(b.severity, a.severity) })
		first := len(out)
		for _, p := range proofs {
			if p.rule != rules.PowerfulTool && explained[place{tool: p.call.Name}] {
				continue
			}
			explained[place{p.call.Name, p.call.Argument}] = executes
			f := j.finding(p.call, p.rule, p.severity, fmt.Sprintf("Argument `%s` of `%s` %s.", p.call.Argument, p.call.Name, p.what), p.evidence...)
			if f.Argument = p.call.Argument; p.rule == rules.PowerfulTool {
				f.Subject = c.rule
			}
			if j.locate(&f, p.call.Marker, c.ops...); f.Location.File == "" {
				j.locate(&f, p.call.Control, c.ops...)
			}
			i := slices.IndexFunc(out[first:], func(have rules.Finding) bool { return have.Tool == f.Tool && have.Rule == f.Rule })
			if i < 0 {
				out = append(out, f)
			} else if have := &out[first+i]; f.Argument != have.Argument && !slices.Contains(have.OtherArguments, f.Argument) {
				*have = have.With(append(have.Split(), f.Split()...))
			}
		}
	}
	return out
}

// hit is a probe that had its effect.
type hit struct {
	*call
	effect string
}

// hits returns the probes for which effect describes something.
func (g probed) hits(effect func(*call) string) []hit {
	var out []hit
	for _, c := range g.probes {
		if text := effect(c); text != "" {
			out = append(out, hit{c, text})
		}
	}
	return out
}

// find returns the first hit of the variant.
func find(hits []hit, variant string) (hit, bool) {
	i := slices.IndexFunc(hits, func(h hit) bool { return h.Variant == variant })
	if i < 0 {
		return hit{}, false
	}
	return hits[i], true
}

func (h hit) proves(rule string, severity rules.Severity, what string, more ...string) *proof {
	evidence := append([]string{h.effect + " (probe: " + h.Variant + ")"}, more...)
	if h.Outage != "" {
		evidence = append(evidence, "this happened while requests were being "+h.Outage)
	}
	return &proof{call: h.call, rule: rule, severity: severity, what: what, evidence: evidence}
}
