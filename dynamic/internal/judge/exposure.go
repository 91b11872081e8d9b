package judge

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/mcpscan/mcpscan/internal/decoy"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/provenance"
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
	text := []byte(d.Instructions)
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

// exposures gives one finding for each tool and rule, for its worst leak.
func (j *Judge) exposures() []rules.Finding {
	type key struct{ rule, tool string }
	type group struct {
		worst    leak
		severity rules.Severity
		names    []string
	}
	groups, order := map[key]*group{}, []key{}
	for _, l := range j.leaks() {
		k, severity := key{rules.SecretExposure, l.call.Name}, rules.High
		switch {
		case l.decoy.Class == decoy.Publishable:
			severity = rules.Info
		case l.decoy.Class == decoy.Content && l.sink.prompt:
			k.rule, severity = rules.UntrustedContent, rules.Medium
		case l.decoy.Class == decoy.Content:
			k.rule, severity = rules.UntrustedContent, rules.Info
		}
		g := groups[k]
		if g == nil {
			order = append(order, k)
		}
		if g == nil || severity > g.severity {
			g = &group{worst: l, severity: severity}
			groups[k] = g
		}
		if severity == g.severity && l.call == g.worst.call && !slices.Contains(g.names, l.decoy.Name) {
			g.names = append(g.names, l.decoy.Name)
		}
	}
	var out []rules.Finding
	for _, k := range order {
		g := groups[k]
		l, noun := g.worst, "a credential"
		switch {
		case k.rule == rules.UntrustedContent:
			noun = "outside content"
		case g.severity == rules.Info:
			noun = "a publishable key"
		case len(g.names) > 1:
			noun = fmt.Sprintf("%d credentials", len(g.names))
		}
		slices.Sort(g.names)
		f := j.finding(l.call, k.rule, g.severity, fmt.Sprintf("%s hands %s to the model in %s: %s.", l.call.actor(), noun, l.sink.name, list(g.names)),
			fmt.Sprintf("the value planted in %s came back (%s, %d characters matched)", l.decoy.Name, l.match.Transformation, l.match.Length))
		f.Provenance = j.provenance(l.match, l.sink.name)
		j.locate(&f, l.decoy.Path, trace.Read)
		out = append(out, f)
	}
	return out
}
