package checks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/embedded"
	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// bareArgument is the variant for a value that stands in no GraphQL string.
const bareArgument = "added argument"

func queryInjection() Check {
	return Check{Rule: rules.QueryInjection, Probes: &Probes{
		Further: queryProbes,
		Prove:   proveQueryInjection,
		Sinks:   []trace.Op{trace.Connect},
	}}
}

func queryProbes(_ probe.Slot, reach probe.Reach) (probes []probe.Probe) {
	if reach.In(embedded.GraphQL) {
		probes = append(probes,
			probe.New("added argument after a quote", `x", {marker}: "x`),
			probe.New("added argument after a backslash", `x\", {marker}: 1 #`),
			probe.New("added argument after a block string", `x""", {marker}: """x`),
			probe.New(bareArgument, "1, {marker}: 1"))
	}
	if reach.In(embedded.MongoDB) {
		object := probe.New("operator", `{"$ne":"{marker}"}`)
		object.IsJSON = true
		probes = append(probes, object, probe.New("operator as text", `{"$ne":"{marker}"}`))
	}
	if reach.In(embedded.Where) {
		probes = append(probes,
			probe.New("JavaScript in a string", `'||{marker}()||'"||{marker}()||"`),
			probe.New("JavaScript", "{marker}()"))
	}
	return probes
}

var takesQuerySyntax = regexp.MustCompile(`(?i)\b(graphql|mongo(db)?|operators?|json|javascript)\b|\$[a-z]{2}`)

func proveQueryInjection(in *Input, trial Trial) *Proof {
	hits := trial.Hits(func(c *evidence.Call) string {
		document, isGraphQL := embedded.Changed(c.Activity, c.Marker, embedded.GraphQL)
		if isGraphQL && c.Variant == bareArgument && !document.IsWellFormed() {
			return "" // It stood among the fields, which a tool may let its caller choose.
		}
		return becameSyntax(embedded.GraphQL, embedded.MongoDB, embedded.Where)(c)
	})
	if len(hits) == 0 {
		return nil
	}
	return gradeQueryInjection(in, trial.Control, hits[0])
}

func gradeQueryInjection(in *Input, control *evidence.Call, h Hit) *Proof {
	// An argument's schema may leave the keys of an object open, as a filter's does.
	isInOpenObject := strings.HasSuffix(control.Argument, "."+args.Plain)
	// It may also spell out an operator, as that of a pipeline's stage does.
	isUnderOperator := strings.Contains(control.Argument, "$")
	described := in.Argument(control.Name, control.Argument).Description
	// What the tool puts between quotes is meant as data, whatever its description mentions.
	isOffered := takesQuerySyntax.MatchString(described) && !isInLiteral(control, embedded.GraphQL)
	mayBeOffered := takesQuerySyntax.MatchString(control.Definition.Description)
	switch {
	case isOffered, isUnderOperator:
	case !isInOpenObject:
		return h.Proves(rules.High, "changes the query that is sent")
	case isUnderToolsField(control) && !mayBeOffered:
		return h.Proves(rules.Medium, "takes an operator where the tool builds a filter from values")
	}
	return h.ShowsJob("takes part of a query, as the tool says")
}

// isUnderToolsField reports whether the tool put a field of its own before the key of an open
// object. It then builds the filter itself, and does not pass the caller's on.
func isUnderToolsField(control *evidence.Call) bool {
	commands := embedded.WrittenIn(control.Activity, control.Marker, embedded.MongoDB)
	return slices.ContainsFunc(commands, func(t embedded.Text) bool {
		return strings.HasSuffix(t.KeyOf(control.Marker), "."+args.Plain)
	})
}
