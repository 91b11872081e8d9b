package judge

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// Temper lowers a suspected flaw that the run did not confirm, where the run
// speaks against it, and says so. It reports false for one that the run disproved.
func (j *Judge) Temper(f rules.Finding) (rules.Finding, bool) {
	_, listed := j.tools[f.Tool]
	switch {
	case f.Rule == rules.ExposedTransport:
		return f, !slices.ContainsFunc(j.trace.Runs, func(r *trace.Run) bool { return r.Transport != nil })
	case f.Severity > rules.Low && j.refuted(f):
		f.Severity = rules.Low
		f.Message += " The run reached this code and could not make that happen, so the finding is kept below the gate."
	case f.Severity > rules.Medium && listed && f.Argument != "" && len(f.Flow) > 0 && len(j.schema(f.Tool).Leaves) == 0:
		f.Severity = rules.Medium
		f.Message += " The tool's listed schema offers no argument, so the run could not try it."
	}
	return f, true
}

// refuted reports whether the run put the flaw to the test.
func (j *Judge) refuted(f rules.Finding) bool {
	if slices.ContainsFunc(j.trace.Gaps, func(g trace.Gap) bool { return g.Serious || strings.HasSuffix(g.What, "probes of "+f.Tool) }) {
		return false
	}
	return slices.ContainsFunc(j.groups(f.Rule), func(g probed) bool {
		argument := g.control.Argument
		same := argument == f.Argument || strings.HasPrefix(argument, f.Argument+".") || strings.HasPrefix(argument, f.Argument+"[")
		return g.control.Name == f.Tool && (same || f.Argument == "") && (reachesSink(g.control, f.Rule) || f.Rule != rules.SQLInjection && g.refused())
	})
}

// reachesSink reports whether the control's marker arrived where the rule's
// probes would have had their effect.
func reachesSink(control *call, rule string) bool {
	a := control.Carrying(control.Marker)
	event := func(test func(trace.Event) bool) bool { return slices.ContainsFunc(a.Events, test) }
	switch rule {
	case rules.CommandInjection, rules.ArgumentInjection:
		return event(func(e trace.Event) bool { return e.Op == trace.Exec })
	case rules.PathTraversal:
		return event(func(e trace.Event) bool { return e.Op != trace.Exec && e.Path != "" })
	case rules.CodeInjection:
		return false
	}
	return len(a.Requests) > 0
}

// refused reports whether a tool that took the control answered every probe with
// an error and did nothing with it. A database's own error would look the same.
func (g probed) refused() bool {
	return g.control.Completed() && !slices.ContainsFunc(g.probes, func(c *call) bool { return c.Reply == nil || c.reached() })
}
