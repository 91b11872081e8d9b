package taint

import (
	"regexp"
	"strings"

	"github.com/mcpscan/mcpscan/rules"
)

func gradeCode(a arrival) verdict {
	const (
		arguments = "code script source program snippet js javascript python function expression"
		subjects  = "code script javascript js python repl eval snippet"
	)
	v := verdict{
		rule:     rules.CodeInjection,
		severity: rules.Critical,
		reaches:  "an interpreter",
		reason:   "It would run as code.",
	}
	if a.isOffered(arguments, subjects) || a.isAllThatRuns("code script javascript js python snippet") {
		v.severity = rules.Info
	}
	return a.doubted(v)
}

// statementStart matches the first words of a SQL statement, after any comments.
var statementStart = regexp.MustCompile(`(?is)^(?:[\s(]|--[^\n]*\n|/\*.*?\*/)*(` +
	`select\s|insert\s+(or\s+\w+\s+)?into\s|update\s.*\sset\s|update\s+\S*$|delete\s+from\s|` +
	`(create|drop|alter|truncate)\s+(table|index|view|database|schema)|with\s+\w+\s+as|` +
	`pragma\s|describe\s|explain\s|show\s+(tables|columns|create|index))`)

func gradeSQL(a arrival) verdict {
	statedJob := verdict{rule: rules.SQLInjection, severity: rules.Info, reaches: "a database as SQL"}
	isOffered := a.isOffered("sql query statement", "sql sqlite postgres postgresql mysql database query")
	if a.Before == "" && (isOffered || !a.sink.Presumed) {
		return statedJob
	}
	if a.sink.Presumed && !statementStart.MatchString(a.Before) {
		return verdict{}
	}
	v := verdict{
		rule:     rules.SQLInjection,
		severity: rules.High,
		reaches:  "the text of a SQL statement",
		reason:   "It can change the statement; pass it as a parameter.",
	}
	// SQL escapes a quote by doubling it, so an odd number leaves a string open.
	if inString := strings.Count(a.Before, "'")%2 == 1; inString {
		if a.Marks.Has(SingleQuotesEscaped) {
			return verdict{}
		}
		return v
	}
	name := a.name()
	switch {
	case isOffered, name.Has("sql"), name.Ends("statement"):
		return statedJob
	case a.Marks.Has(MindsCatalogue):
		v.severity, v.isUnsure = rules.Medium, true
		v.reason = "The tool looks it up in the catalogue, which prevents this if unknown names are refused."
	case name.Has("where clause condition"), name.Ends("filter"):
		// The tool is open about taking SQL here, but does not exist to run any statement.
		v.severity = rules.Medium
		v.reason = "It is meant to be a condition, but a subquery in it can read any table."
	}
	return v
}
