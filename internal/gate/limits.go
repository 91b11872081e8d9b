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
	parts := f.Split()
	raised := false
	for i, p := range parts {
		isOpen := f.Confidence == rules.Confirmed && p.Severity < rules.High && !g.base.knows(f, p)
		if isOpen && g.hadLimit(rules.Defence{Rule: rule, Tool: f.Tool, Argument: p.Argument}) {
			raised = true
			parts[i].Severity = rules.High
			parts[i].Message += " The base kept it within a limit, and that check is gone."
		}
	}
	if !raised {
		return f
	}
	if f.Rule == rules.PowerfulTool {
		f.Rule = rule
		f.Subject = ""
	}
	return f.With(parts)
}

// hadLimit reports whether the base limited the argument, perhaps under another name: a
// limit has disappeared, from this tool or from one whose place it takes.
func (g *Gate) hadLimit(open rules.Defence) bool {
	return slices.ContainsFunc(g.base.Limits, func(limit rules.Defence) bool {
		if limit.IsAt(open) {
			return true
		}
		isLost := limit.Rule == open.Rule && !slices.ContainsFunc(g.report.Limits, limit.IsAt)
		toolRenamed := limit.Argument == open.Argument && g.replaces(open.Tool, limit.Tool)
		return isLost && (limit.Tool == open.Tool || toolRenamed)
	})
}

// replaces reports whether one tool is new since the baseline, and the other is gone.
func (g *Gate) replaces(added, removed string) bool {
	lacks := func(listed *policy.Policy, tool string) bool { return listed != nil && !listed.Allows(tool, g.Now) }
	return lacks(g.base.observed, added) && lacks(g.report.Observed, removed)
}
