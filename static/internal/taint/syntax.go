package taint

import (
	"regexp"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/rules"
)

// This file grades arguments that become part of a query, a header or a pattern.

// graphQLStart matches the start of a document, which may be in JSON that was written by hand.
var graphQLStart = regexp.MustCompile(`^(\s*\{\s*"query"\s*:\s*")?(\s|#[^\n]*\n)*(` +
	`(query|mutation|subscription)\b[\s\w\x00]*(\([^)]*\))?\s*\{|\{+\s*\w+\s*(:\s*\w+\s*)?(\(\s*\w+\s*:|\{))`)

// IsInGraphQL reports whether a value after this text is part of a GraphQL document.
func IsInGraphQL(before string) bool {
	return strings.Contains(before, "{") && graphQLStart.MatchString(before) && !strings.Contains(before, `"variables"`)
}

func gradeGraphQL(a arrival) verdict {
	v := verdict{
		rule:     rules.QueryInjection,
		severity: rules.High,
		reaches:  "the text of a GraphQL document",
		reason:   "It can change the query; pass it as a variable.",
	}
	inString := strings.Count(a.Before, `"`)%2 == 1
	switch {
	case inString:
	case a.name().Ends("field selection query mutation graphql fragment"):
		v.severity = rules.Info
	default:
		v.severity = rules.Medium // Outside quotes it is mostly meant as a number, which the code may see to.
	}
	return v
}

// IsMongoMethod reports whether a collection's method of this name takes a filter first.
func IsMongoMethod(name string) bool { return mongoMethod.MatchString(name) }

var mongoMethod = regexp.MustCompile(`(?i)^(find(_?one(_?and_?(update|delete|replace))?)?|` +
	`(update|delete|replace)_?(one|many)|count_?documents)$`)

// MongoSink says what a value under this key of a filter is. Another operator's is Inert.
func MongoSink(key string) Kind {
	switch {
	case key == "$where":
		return MongoScript
	case key == "$regex":
		return Pattern
	case strings.HasPrefix(key, "$"):
		return Inert
	}
	return MongoValue
}

const filterWords = "filter query where condition criteria selector pipeline"

func gradeMongoValue(a arrival) verdict {
	if a.name().Has(filterWords) {
		return verdict{}
	}
	return verdict{
		rule:     rules.QueryInjection,
		severity: rules.Medium,
		reaches:  "a MongoDB filter",
		reason:   "Nothing keeps it from being an object such as {\"$ne\": null}, which matches other documents.",
	}
}

func gradeMongoScript(a arrival) verdict {
	v := verdict{
		rule:     rules.QueryInjection,
		severity: rules.High,
		reaches:  "the $where of a MongoDB filter",
		reason:   "It would run as JavaScript in the database.",
	}
	if a.Before == "" && a.name().Has(filterWords+" expression code script") {
		v.severity = rules.Info
	}
	return v
}

var (
	headerLine = regexp.MustCompile(`(?i)(^|\n)(from|to|cc|bcc|subject|reply-to|in-reply-to|references|` +
		`host|cookie|user-agent|authorization|referer|accept|content-[\w-]+|x-[\w-]+): ?[^\n]*$`)
	// wireFormat matches text that is a mail or a request, and no note that only looks like one.
	wireFormat = regexp.MustCompile(`\r\n|(?i)(^|\n)(mime-version|content-type):`)
)

// IsInHeader reports whether a value after this text is part of a header of a mail or a request.
func IsInHeader(before string) bool {
	isInBody := strings.Contains(before, "\n\n") || strings.Contains(before, "\n\r\n")
	return strings.Contains(before, ":") && !isInBody && headerLine.MatchString(before)
}

// IsWireFormat reports whether text of this shape is meant for a mail server or an HTTP server.
func IsWireFormat(shape string) bool { return wireFormat.MatchString(shape) }

func gradeHeader(a arrival) verdict {
	v := verdict{
		rule:     rules.HeaderInjection,
		severity: rules.High,
		reaches:  "a header that is built by hand",
		reason:   "A line break in it would add headers.",
	}
	if a.sink.Presumed {
		v.severity = rules.Medium
	}
	return v
}

func gradePattern(a arrival) verdict {
	const patternWords = "pattern regex regexp re expression glob wildcard grep"
	described := words.Of(append([]string{a.Name, a.tool.Name, a.tool.Description}, a.tool.Texts...)...)
	if described.Has(patternWords) {
		return verdict{}
	}
	v := verdict{
		rule:     rules.RegexInjection,
		severity: rules.Medium,
		reaches:  "a regular expression",
		reason:   "It is not described as a pattern, and is not escaped.",
	}
	if a.sink.CannotStall {
		v.severity = rules.Low
	}
	return v
}
