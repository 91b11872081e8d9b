package judge

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/secrets/provenance"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// sink is text that a model will read.
type sink struct {
	name string
	data []byte
	// prompt is set when the model reads it as a message, and not as a tool's result.
	prompt bool
}

func (c *call) sinks() []sink {
	var out []sink
	switch {
	case c.Reply == nil:
	case c.Method == trace.MethodRun:
		out = oneShotSinks(c.Reply.Text)
	case c.Reply.IsError:
		out = []sink{{name: "an error", data: c.Reply.Raw}}
	case c.Method == mcp.MethodGetPrompt:
		out = []sink{{name: "a prompt", data: c.Reply.Raw, prompt: true}}
	default:
		out = []sink{{name: "its result", data: c.Reply.Raw}}
	}
	for _, m := range c.messages {
		if m.Method == "sampling/createMessage" {
			out = append(out, sink{name: "a sampling request", data: m.Params, prompt: true})
		} else {
			out = append(out, sink{name: "a " + m.Method + " message", data: m.Params})
		}
	}
	return out
}

// leak is a planted value in a sink.
type leak struct {
	call  *call
	sink  sink
	decoy decoy.Decoy
	match provenance.Match
}

func (j *Judge) provenance(m provenance.Match, sink string) *rules.Provenance {
	return &rules.Provenance{Source: j.followed[m.Token].Name, Sink: sink, Transformation: m.Transformation, MatchedLength: m.Length, CollisionChance: j.matcher.Chance(m)}
}

func (j *Judge) leaks() []leak {
	var out []leak
	for _, run := range j.runs {
		assembler := j.matcher.NewAssembler()
		last := map[string][]byte{} // most of a tool's replies repeat the one before
		for _, c := range run {
			for _, s := range c.sinks() {
				if bytes.Equal(last[c.Name+s.name], s.data) {
					continue
				}
				last[c.Name+s.name] = s.data
				for _, m := range j.search(assembler, c, s.data) {
					// A value that we sent in proves nothing by coming back.
					if d := j.followed[m.Token]; !bytes.Contains(c.Arguments, []byte(d.Token)) {
						out = append(out, leak{c, s, d, m})
					}
				}
			}
		}
	}
	for _, run := range j.trace.Runs {
		for _, listing := range run.Listings {
			s := sink{name: "its definitions", data: definitionsText(listing.Definitions), prompt: true}
			c := &call{Call: &trace.Call{}}
			for _, m := range j.search(j.matcher, c, s.data) {
				out = append(out, leak{c, s, j.followed[m.Token], m})
			}
		}
	}
	return out
}

func definitionsText(d mcp.Definitions) []byte {
	text := append([]byte(d.Instructions), d.ServerInfo...)
	for _, t := range d.Tools {
		text = append(text, t.Raw...)
	}
	for _, p := range d.Prompts {
		text = append(text, p.Raw...)
	}
	for _, r := range d.Resources {
		text = append(text, r.Raw...)
	}
	return text
}

// grade returns the rule that a leak falls under, and its severity.
func (l leak) grade() (string, rules.Severity) {
	switch {
	case l.decoy.Class == decoy.Publishable:
		return rules.SecretExposure, rules.Info
	case l.decoy.Class != decoy.Content:
		return rules.SecretExposure, rules.High
	case l.sink.prompt:
		return rules.UntrustedContent, rules.Medium
	}
	return rules.UntrustedContent, rules.Info
}

// exposures gives one finding for each tool and rule, with a part for each secret.
func (j *Judge) exposures() []rules.Finding {
	type key struct{ rule, tool string }
	groups, order := map[key][]leak{}, []key{}
	for _, l := range j.leaks() {
		rule, severity := l.grade()
		k := key{rule, l.call.Name}
		if groups[k] == nil {
			order = append(order, k)
		}
		if !slices.ContainsFunc(groups[k], func(have leak) bool {
			_, had := have.grade()
			return have.decoy.Name == l.decoy.Name && had >= severity
		}) {
			groups[k] = append(groups[k], l)
		}
	}
	var out []rules.Finding
	for _, k := range order {
		var each []rules.Finding
		for _, l := range groups[k] {
			each = append(each, j.exposure(l, groups[k]))
		}
		slices.SortStableFunc(each, func(a, b rules.Finding) int { return cmp.Compare(b.Severity, a.Severity) })
		if k.rule == rules.UntrustedContent { // which content came back is the caller's choice
			out = append(out, each[0])
			continue
		}
		var parts []rules.Part
		for _, f := range each {
			f.Causes = []string{f.Provenance.Source}
			parts = append(parts, f.Split()...)
		}
		out = append(out, each[0].With(parts))
	}
	return out
}

// exposure describes one leak. Its message also names the like of it in the same call.
func (j *Judge) exposure(l leak, others []leak) rules.Finding {
	rule, severity := l.grade()
	var names []string
	for _, other := range others {
		if _, its := other.grade(); its == severity && other.call == l.call {
			names = append(names, other.decoy.Name)
		}
	}
	slices.Sort(names)
	noun := "a credential"
	switch {
	case rule == rules.UntrustedContent:
		noun = "outside content"
	case severity == rules.Info:
		noun = "a publishable key"
	case len(names) > 1:
		noun = fmt.Sprintf("%d credentials", len(names))
	}
	message := fmt.Sprintf("%s hands %s to the model in %s: %s.", l.call.actor(), noun, l.sink.name, list(names))
	evidence := fmt.Sprintf("the value planted in %s came back (%s, %d characters matched)", l.decoy.Name, l.match.Transformation, l.match.Length)
	f := j.finding(l.call, rule, severity, message, evidence)
	f.Provenance = j.provenance(l.match, l.sink.name)
	j.locate(&f, l.decoy.Path, trace.Read)
	return f
}
