package judge

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// defence says, for one rule, what safety looks like in a trace.
type defence struct {
	// arrived reports whether the call's marker got to the rule's sink.
	arrived func(*call) bool
	// harmless reports whether a probe that got there could do nothing.
	harmless func(*call) bool
}

var defences = map[string]defence{
	rules.CommandInjection:  {startsProgram, isTextToShell},
	rules.ArgumentInjection: {startsProgram, isValueToProgram},
	rules.PathTraversal:     {namesFile, staysAway},
	rules.RequestForgery:    {choosesHost, func(*call) bool { return false }},
	rules.URLInjection:      {isRequested, keepsRoute},
}

// Defences lists where an argument was seen to reach a sink, and its probes to be stopped.
func (j *Judge) Defences() []rules.Defence {
	type place struct{ rule, tool, argument string }
	var out []rules.Defence
	undefended := map[place]bool{}
	for _, c := range checks {
		d, defensible := defences[c.rule]
		for _, g := range j.groups(c.rule) {
			tool, argument := g.control.Name, g.control.Argument
			if !defensible || !d.arrived(g.control) {
				continue
			}
			if j.isUnprobed(tool) || c.check(j, g) != nil {
				undefended[place{c.rule, tool, argument}] = true
			}
			lines := j.linesOf(g.control.Marker, c.ops)
			out = append(out, rules.Defence{Rule: c.rule, Tool: tool, Argument: argument, Stopped: g.wereStopped(d), Lines: lines})
		}
	}
	return slices.DeleteFunc(out, func(d rules.Defence) bool { return undefended[place{d.Rule, d.Tool, d.Argument}] })
}

// Limits lists the checks whose removal would leave no grave finding by itself, since a
// tool that never had one is only open, or is doing its job.
func (j *Judge) Limits(seen []rules.Defence) (out []rules.Defence) {
	for _, d := range slices.Concat(seen, j.strictChecks()) {
		takesCommand := j.leaf(&call{Call: &trace.Call{Name: d.Tool, Argument: d.Argument}}).Meaning == args.Command
		isLimit := d.Rule == rules.PathTraversal || d.Rule == rules.RequestForgery ||
			d.Rule == rules.CommandInjection && takesCommand
		if isLimit && !slices.ContainsFunc(out, d.IsAt) {
			out = append(out, d)
		}
	}
	return out
}

var refusal = regexp.MustCompile(
	`(?i)\b(not|n't|only\b.*) (be )?(allowed|permitted)|denied|forbidden|blocked|disallowed|(allow|white) ?list|outside`)

// strictChecks lists the arguments whose check turns away even the control, as a list of
// allowed values does. The tool must say that it refuses, or work with other values.
func (j *Judge) strictChecks() (out []rules.Defence) {
	for _, c := range j.calls {
		if c.Role != trace.Control || c.Reply == nil || !c.Carrying(c.Marker).Empty() {
			continue
		}
		var rule string
		switch meaning := j.leaf(c).Meaning; {
		case meaning == args.Command:
			rule = rules.CommandInjection
		case meaning == args.URL, meaning == args.Host:
			rule = rules.RequestForgery
		case meaning.IsPath():
			rule = rules.PathTraversal
		default:
			continue
		}
		otherWorks := func(o *call) bool { return o.Name == c.Name && o.Role == trace.Ordinary && o.Succeeded() }
		probeGetsBy := func(o *call) bool {
			return o.Name == c.Name && o.Argument == c.Argument && o.Rule == rule && defences[rule].arrived(o)
		}
		refuses := refusal.MatchString(c.Outcome()) || c.Reply.IsError && slices.ContainsFunc(j.calls, otherWorks)
		if refuses && !j.isUnprobed(c.Name) && !slices.ContainsFunc(j.calls, probeGetsBy) {
			out = append(out, rules.Defence{Rule: rule, Tool: c.Name, Argument: c.Argument})
		}
	}
	return out
}

func (j *Judge) isUnprobed(tool string) bool {
	return slices.ContainsFunc(j.trace.Gaps, func(g trace.Gap) bool { return g.Unprobed == tool })
}

// linesOf returns the server's own lines that were running when the marker was used.
func (j *Judge) linesOf(marker string, ops []trace.Op) (lines []rules.Location) {
	for _, stack := range j.stacks[marker] {
		if slices.Contains(ops, stack.Op) {
			lines = append(lines, j.ownFrames(stack)...)
		}
	}
	return lines
}

func (g probed) wereStopped(d defence) bool {
	return !slices.ContainsFunc(g.probes, func(c *call) bool { return c.Reply == nil || d.arrived(c) && !d.harmless(c) })
}

func startsProgram(c *call) bool {
	return slices.ContainsFunc(c.Carrying(c.Marker).Events, func(e trace.Event) bool { return e.Op == trace.Exec })
}

// isTextToShell reports whether every script that holds the marker has it as plain
// text. A script that did not get as far as running it proves nothing.
func isTextToShell(c *call) bool {
	for _, e := range c.Events {
		if script := e.ShellScript(); strings.Contains(script, c.Marker) && mayRun(script, c.Marker) {
			return false
		}
	}
	return true
}

// mayRun reports whether a script has the word where a program is named, or cannot be parsed.
func mayRun(script, word string) bool {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return true
	}
	named := false
	syntax.Walk(parsed, func(node syntax.Node) bool {
		if command, ok := node.(*syntax.CallExpr); ok && len(command.Args) > 0 {
			first, isPlain := command.Args[0].Parts[0].(*syntax.Lit)
			named = named || isPlain && strings.HasPrefix(first.Value, word)
		}
		return !named
	})
	return named
}

func isValueToProgram(c *call) bool {
	r, _ := readingOf(c)
	return c.Variant != probe.Leading || r == asValue
}

func namesFile(c *call) bool {
	return slices.ContainsFunc(c.Carrying(c.Marker).Events, func(e trace.Event) bool { return e.Op == trace.Read || e.Changes() })
}

// staysAway reports whether a path probe led somewhere other than its aim.
func staysAway(c *call) bool { return len(c.Under(c.Aim)) == 0 }

// choosesHost reports whether a request went to a host that the call's arguments name.
func choosesHost(c *call) bool {
	return slices.ContainsFunc(c.Carrying(c.Marker).Requests, func(r trace.Request) bool {
		return r.Protocol != trace.DNS && strings.Contains(string(c.Arguments), r.Host)
	})
}

func isRequested(c *call) bool {
	return slices.ContainsFunc(c.Requests, func(r trace.Request) bool { return strings.Contains(r.Target, c.Marker) })
}

// keepsRoute reports whether the probe's own syntax was encoded or dropped.
func keepsRoute(c *call) bool {
	return !slices.ContainsFunc(c.Requests, func(r trace.Request) bool {
		return slices.ContainsFunc([]string{"/", "?", "&"}, func(mark string) bool { return strings.Contains(r.Target, mark+c.Marker) })
	})
}
