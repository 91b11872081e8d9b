package checks

import (
	"regexp"
	"slices"
	"strings"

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
		probe.New("statement", "select {marker}()"),
	}
}

var (
	// sqlText matches the parts of a statement in which a name is only text.
	sqlText = regexp.MustCompile(
		`(?s)\b[eE]'(?:[^'\\]|\\.|'')*'|'(?:[^']|'')*'?|"(?:[^"]|"")*"?|\$\w*\$.*?\$\w*\$|--[^\n]*|/\*.*?\*/`)
	// mysqlText does the same where a backslash escapes a quote, and backticks hold a name.
	mysqlText = regexp.MustCompile(
		`(?s)'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?|\x60[^\x60]*\x60?|(?:#|--\s)[^\n]*|/\*.*?\*/`)
	// unknownFunction matches an in-process database looking a function up. No
	// probe holds these words, so an echo cannot produce them.
	unknownFunction = regexp.MustCompile(
		`(?i)no such function: (\w+)|function (?:with name )?(?:\w+\.)?(\w+)(?:\(\))? does not exist`)
)

// sqlSyntax returns a statement without its strings and comments.
func sqlSyntax(r trace.Request) string {
	if r.Protocol == trace.MySQL {
		return mysqlText.ReplaceAllString(r.Statement, " ")
	}
	return sqlText.ReplaceAllString(r.Statement, " ")
}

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
	for _, r := range c.Requests {
		if strings.Contains(sqlSyntax(r), c.Marker+"(") {
			return "the database received " + r.Statement
		}
	}
	for _, match := range unknownFunction.FindAllStringSubmatch(c.Outcome(), 4) {
		if match[1]+match[2] == c.Marker {
			return "the database tried to call the marker: " + match[0]
		}
	}
	return ""
}

// isWholeStatement reports whether the control ran as a statement, and was not quoted into another.
func isWholeStatement(control *evidence.Call) bool {
	return !slices.ContainsFunc(control.Requests, func(r trace.Request) bool {
		holdsMarker := strings.Contains(r.Statement, control.Marker)
		return holdsMarker && !strings.Contains(sqlSyntax(r), control.Marker)
	})
}
