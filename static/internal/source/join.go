package source

import (
	"cmp"
	"slices"

	"github.com/mcpscan/mcpscan/rules"
)

// Join makes one finding of a tool's flows under one rule. The first of the gravest
// speaks for it, and each argument, credential and sink is a part of it.
func Join(flows []rules.Finding) rules.Finding {
	const maxSinksShown = 4
	flows = slices.Clone(flows)
	slices.SortStableFunc(flows, func(a, b rules.Finding) int { return cmp.Compare(b.Severity, a.Severity) })
	joined := flows[0]
	joined.Flow = slices.Clone(joined.Flow)
	var parts []rules.Part
	shown := []rules.Location{joined.Location}
	for _, flow := range flows {
		part := flow.Split()[0]
		same := func(have rules.Part) bool {
			return have.Argument == part.Argument && have.Cause == part.Cause && have.Location == part.Location
		}
		if flow.Rule != joined.Rule || slices.ContainsFunc(parts, same) {
			continue
		}
		parts = append(parts, part)
		sameValue := part.Argument == parts[0].Argument && part.Cause == parts[0].Cause
		isNewSink := !slices.Contains(shown, part.Location)
		if sameValue && isNewSink && part.Severity == joined.Severity && len(shown) < maxSinksShown {
			shown = append(shown, part.Location)
			step := rules.Step{Location: part.Location, Message: "It also reaches this call."}
			joined.Flow = slices.Insert(joined.Flow, len(joined.Flow)-1, step)
		}
	}
	return joined.With(parts)
}
