package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// leakRule says which planted values in a reply fall under a rule, and how to word that.
type leakRule struct {
	id     string
	covers func(evidence.Leak) bool
	grade  func(evidence.Leak) rules.Severity
	// noun names so many values of one severity, as in "2 credentials".
	noun func(severity rules.Severity, count int) string
}

// findingsByTool returns, for each tool, a finding for each value that it leaked, the gravest first.
func (r leakRule) findingsByTool(in *Input) (groups [][]rules.Finding) {
	var tools []string
	byTool := map[string][]evidence.Leak{}
	for _, leak := range in.Leaks() {
		tool := leak.Call.Name
		isNoWorse := func(known evidence.Leak) bool {
			return known.Decoy.Name == leak.Decoy.Name && r.grade(known) >= r.grade(leak)
		}
		if !r.covers(leak) || slices.ContainsFunc(byTool[tool], isNoWorse) {
			continue
		}
		if byTool[tool] == nil {
			tools = append(tools, tool)
		}
		byTool[tool] = append(byTool[tool], leak)
	}
	for _, tool := range tools {
		var findings []rules.Finding
		for _, leak := range byTool[tool] {
			findings = append(findings, r.finding(in, leak, byTool[tool]))
		}
		slices.SortStableFunc(findings, func(a, b rules.Finding) int { return cmp.Compare(b.Severity, a.Severity) })
		groups = append(groups, findings)
	}
	return groups
}

// finding describes one leak. Its message also names the like of it in the same call.
func (r leakRule) finding(in *Input, leak evidence.Leak, others []evidence.Leak) rules.Finding {
	severity := r.grade(leak)
	var names []string
	for _, other := range others {
		if other.Call == leak.Call && r.grade(other) == severity {
			names = append(names, other.Decoy.Name)
		}
	}
	slices.Sort(names)
	message := fmt.Sprintf("%s hands %s to the model in %s: %s.",
		leak.Call.Actor(), r.noun(severity, len(names)), leak.Output.Name, evidence.List(names))
	seen := fmt.Sprintf("the value planted in %s came back (%s, %d characters matched)",
		leak.Decoy.Name, leak.Transformation, leak.Length)
	f := leak.Call.Finding(r.id, severity, message, seen)
	f.Provenance = leak.Provenance(leak.Output.Name)
	in.Locate(&f, leak.Decoy.Path, trace.Read)
	return f
}
