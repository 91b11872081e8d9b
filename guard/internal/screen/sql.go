package screen

import (
	"regexp"
	"slices"
	"strings"
)

// sqlChanges matches the start of a statement that changes something.
const sqlChanges = `(?:drop|alter|create)\s+` +
	`(?:(?:or\s+replace|temp|temporary|unique|virtual|materialized|unlogged)\s+)*` +
	`(?:table|database|schema|view|index|user|role|system|function|procedure|trigger|extension|sequence)|` +
	`delete\s+from|(?:insert|replace|merge)\s+(?:or\s+\w+\s+|ignore\s+)?into|` +
	`update\s+(?:or\s+\w+\s+)?\S+\s+(?:(?:as\s+)?\w+\s+)?set\b|truncate\s+[\w']|` +
	`grant\s+\w+.*\sto|revoke\s+\w+.*\sfrom|attach\s+(?:database|')|vacuum\s+(?:\w+\s+)?into|` +
	`copy\s.*\b(?:to|from)\s+(?:program\s+)?'|load\s+data\s`

// firstWords matches a word or two at the start of a value.
const firstWords = `^(?:[^\s'";]*\s)?[^\s'";]*`

var (
	// leavesLiteral is a word or two, the end of the literal, and then SQL.
	leavesLiteral = regexp.MustCompile(`(?i)` + firstWords + `['"]\)*\s*` +
		`(?:(?:or|and)\s+\(?['"]?\w*['"]?\s*=\s*['"\d]|or\s+true\b|;?\s*--\s*$|` +
		`;\s*(?:` + sqlChanges + `)|union\s+(?:all\s+)?select\b)|` +
		// Any text will do before its first quote, if a comment then hides the statement's own end.
		`^[^'\n]*'\)*\s*(?:;\s*(?:` + sqlChanges + `)|union\s+(?:all\s+)?select\b|or\s+\d+\s*=\s*\d).*(?:--|#)\s*$`)
	// leavesNumber is the same for a value that is not quoted.
	leavesNumber = regexp.MustCompile(`(?i)` + firstWords + `(?:\)*\s*;\s*(?:` + sqlChanges + `)|` +
		`\d\)*\s*union\s+(?:all\s+)?select\b|\d\)*\s+or\s+\d+\s*=\s*\d)`)
	sqlComment = regexp.MustCompile(`(?s)/\*.*?\*/`)
	changes    = regexp.MustCompile(`(?is)(?:^|[;()])\s*(?:` + sqlChanges + `)|` +
		`\binto\s+(?:out|dump)file\b|\bload_extension\s*\(`)

	// dialects match what is quoted or a comment to SQLite, PostgreSQL and MySQL.
	dialects = []*regexp.Regexp{
		regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|\[[^\]]*\]|` + "`[^`]*`" + `|--[^\n]*|/\*.*?\*/`),
		regexp.MustCompile(`(?s)\b[eE]'(?:[^'\\]|\\.)*'|'[^']*'|"[^"]*"|\$\w*\$.*?\$\w*\$|--[^\n]*|/\*.*?\*/`),
		regexp.MustCompile(`(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` + "`[^`]*`" +
			`|(?:--\s|#)[^\n]*|/\*!\d*|/\*.*?\*/`),
	}
)

// sqlFragment reports whether a value would leave its place in a statement. Text
// that is stored or shown may be SQL, so there it must break out of a quote.
func sqlFragment(text string, f *field) bool {
	if f.content && (!strings.ContainsAny(text, `'"`) || f.name.Ends(fileWords)) {
		return false
	}
	if !strings.ContainsAny(text, `'";=`) && !strings.Contains(strings.ToLower(text), "union") {
		return false
	}
	text = sqlComment.ReplaceAllString(text, " ")
	return leavesLiteral.MatchString(text) || !f.content && leavesNumber.MatchString(text)
}

// changesData reports whether SQL, in any dialect, holds a statement that does more than read.
func changesData(statement string) bool {
	return slices.ContainsFunc(dialects, func(inert *regexp.Regexp) bool {
		return changes.MatchString(inert.ReplaceAllStringFunc(statement, func(text string) string {
			if strings.ContainsAny(text[:1], "-/#") {
				return " "
			}
			return " 'x' "
		}))
	})
}
