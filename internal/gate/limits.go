package gate

import (
	"slices"

	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/rules"
)

// raiseUnguarded makes a grave finding of each argument that the base held to a limit,
// and that a probe now gets past. Without the base it would only be open, or a tool's job.
func (g *Gate) raiseUnguarded(f rules.Finding) rules.Finding {
	rule := f.Rule
	if rule == rules.PowerfulTool {
		rule = f.Subject
	}
	parts, raised := f.Split(), false
	for i, p := range parts {
		isOpen := f.Confidence == rules.Confirmed && p.Severity < rules.High && !g.base.knows(f, p)
		if isOpen && g.hadLimit(rules.Defence{Rule: rule, Tool: f.Tool, Argument: p.Argument}) {
			parts[i].Severity, raised = rules.High, true
			parts[i].Message += " The base kept it within a limit, and that check is gone."
		}
	}
	if !raised {
		return f
	}
	if f.Rule == rules.PowerfulTool {
		f.Rule, f.Subject = rule, ""
	}
	return f.With(parts)
}

// hadLimit reports whether the base limited the argument, perhaps under another name: a
// limit has disappeared, from this tool or from one whose place it takes.
func (g *Gate) hadLimit(open rules.Defence) bool {
	lists := func(p *policy.Policy, tool string) bool { return p == nil || p.Allows(tool, g.Now) }
	return slices.ContainsFunc(g.base.Limits, func(d rules.Defence) bool {
		isLost := d.Rule == open.Rule && !slices.ContainsFunc(g.r.Limits, d.IsAt)
		isRenamed := !lists(g.r.Observed, d.Tool) && !lists(g.base.observed, open.Tool) && d.Argument == open.Argument
		return d.IsAt(open) || isLost && (d.Tool == open.Tool || isRenamed)
	})
}
