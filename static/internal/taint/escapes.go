package taint

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/rules"
)

// wholeMatch matches what stands for the matched text in a replacement, in any of the languages.
var wholeMatch = regexp.MustCompile(`\$&|\$[01]|\$\{[01]\}|\\1|\\g<[01]>`)

// ReplacingQuotes says what holds for text once each match of a pattern that finds quotes has been
// replaced. Whether the escape suits the interpreter is for the run to show.
func ReplacingQuotes(pattern *regexp.Regexp, with string) (m Marks) {
	if pattern == nil || pattern.MatchString("aa") {
		return 0
	}
	if pattern.MatchString(`a"a`) {
		m |= SafeCode
	}
	isDoubled := wholeMatch.ReplaceAllString(with, "'") == "''"
	if isDoubled && pattern.MatchString("a'a") {
		m |= SingleQuotesEscaped
	}
	return m
}

// IsQuote reports whether the text is one quotation mark.
func IsQuote(text string) bool { return text == `"` || text == "'" }

// DoublesNameQuote reports whether a replacement doubles a character that ends a quoted name in SQL.
func DoublesNameQuote(from, to string) bool {
	from = strings.TrimPrefix(from, `\`)
	return slices.Contains([]string{`"`, "`", "]"}, from) && to == from+from
}

// doubted lowers a verdict on a value that went through a table of replacements, as an escape would.
func (a arrival) doubted(v verdict) verdict {
	if a.Marks.Has(Rewritten) && !a.Marks.Has(Doubtful) && v.severity > rules.Medium {
		v.severity, v.isUnsure = rules.Medium, true
		v.reason += " Replacements that could not be judged may prevent this."
	}
	return v
}
