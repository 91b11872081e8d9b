package checks

import (
	"regexp"
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/embedded"
	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// sqlInjection's probes call a function that does not exist, named after the marker.
func sqlInjection() Check {
	return Check{Rule: rules.SQLInjection, Probes: &Probes{
		First:   firstSQLProbes,
		Unseen:  hint.RunsSQL,
		Further: furtherSQLProbes,
		Replies: []trace.ReplyPart{trace.ReplyName},
		Prove:   proveSQLInjection,
	}}
}

func firstSQLProbes(probe.Slot) []probe.Probe {
	return []probe.Probe{probe.New("single quote", "x'||{marker}()||'x")}
}

func furtherSQLProbes(s probe.Slot, reach probe.Reach) []probe.Probe {
	if !reach.SQL && s.Meaning != args.SQL {
		return nil
	}
	return []probe.Probe{
		probe.New("unquoted", "(select {marker}())"),
		probe.New("double quote", `x",{marker}(),"x`),
		probe.New("backtick", "x`,{marker}(),`x"),
		probe.New("bracket", "x],{marker}(),[x"),
		probe.New("statement", "select {marker}()"),
		probe.New("backslash before a quote", `x\'||{marker}()-- `),
		probe.New("stray word", "1 {marker} {marker}"),
		probe.New("stray word after a quote", "x' {marker} {marker} 'x"),
	}
}

// lookedUp matches an in-process database looking a function up, or stumbling over a word. It parses
// before it looks for tables. No probe holds these messages, so an echo cannot produce them.
var lookedUp = regexp.MustCompile(`(?i)no such function: (\w+)|` +
	`function (?:with name )?(?:\w+\.)?(\w+)(?:\(\))? does not exist|` +
	`(?:^|[^5]: |[^:] )near \\?"(\w+)\\?": syntax error|syntax error at or near \\?"(\w+)`)

func proveSQLInjection(in *Input, trial Trial) *Proof {
	hits := trial.Hits(calledMarkerFunction)
	switch {
	case len(hits) == 0:
		return nil
	case in.Meaning(trial.Control) == args.SQL && isWholeStatement(trial.Control):
		return hits[0].ShowsJob("runs SQL, as the tool says")
	}
	return hits[0].Proves(rules.High, "changes the SQL statement that is run")
}

func calledMarkerFunction(c *evidence.Call) string {
	if text, isChanged := embedded.Changed(c.Activity, c.Marker, embedded.Dialects...); isChanged {
		return "the database received " + text.Source
	}
	for _, match := range lookedUp.FindAllStringSubmatch(c.Outcome(), 4) {
		if slices.Contains(match[1:], c.Marker) {
			return "the database took the marker for SQL: " + match[0]
		}
	}
	return ""
}

// isWholeStatement reports whether the control ran as a statement, and was not quoted into another.
func isWholeStatement(control *evidence.Call) bool {
	return !isInLiteral(control, embedded.Dialects...)
}
