package taint

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/mcpscan/mcpscan/rules"
)

var mentions = []struct {
	mark    Marks
	pattern *regexp.Regexp
}{
	{MindsLineBreaks, regexp.MustCompile(`[\r\n]|\\(n|s|x00|u0000)`)},
	{MindsQuotes, regexp.MustCompile(`"`)},
	{MindsOptions, regexp.MustCompile(`^-.|^(status|log|rev-parse)$`)}, // After a subcommand, git takes no -c.
	{MindsCapitals, regexp.MustCompile(`[A-Z]{3}`)},
	{MindsSelect, keyword("select")},
	{MindsOpenings, keyword("with|explain|pragma")}, // These start statements that look like reads, and can write.
	{MindsWrites, keyword("delete")},
}

// keyword matches a whole word, in a constant or in a pattern.
func keyword(words string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[^a-z]|\\[bs])(` + words + `)($|[^a-z])`)
}

// Mentioning says what the code has in mind when it compares a value with this constant or
// pattern, or replaces that in it. Such marks hold for the whole tool, whatever the test's result.
func Mentioning(text string) (m Marks) {
	for _, mention := range mentions {
		if mention.pattern.MatchString(text[:min(len(text), MaxShape)]) {
			m |= mention.mark
		}
	}
	return m
}

var catalogue = regexp.MustCompile(
	`(?i)\b(sqlite_(master|schema)|information_schema|pg_(catalog|tables|class)|to_regclass|show tables)\b`)

// Binding says what the code has in mind when it binds a value to a statement of this shape.
func Binding(statement string) Marks {
	if catalogue.MatchString(statement) {
		return MindsCatalogue
	}
	return 0
}

// Traits are what a project's source says of the databases that it uses.
type Traits struct {
	UsesMongo bool
	// limitsDatabase is set if it has the database refuse writes, and stacksStatements
	// if its driver runs several statements in one call.
	limitsDatabase, stacksStatements bool
}

// Read adds what one file says.
func (t *Traits) Read(source []byte) {
	has := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(source, []byte(text)) })
	}
	t.UsesMongo = t.UsesMongo || has("mongo", "Mongo")
	t.stacksStatements = t.stacksStatements ||
		has(`"pg"`, "'pg'", "psycopg", "lib/pq", "go-sqlite3", "modernc.org/sqlite") ||
		has("executescript", "multipleStatements: true")
	t.limitsDatabase = t.limitsDatabase || has(
		"mode=ro", "immutable=1", "query_only", "READ ONLY", "transaction read only", "transaction_read_only",
		"readonly: true", "readOnly: true", "ReadOnly: true", "readonly=True", "read_only=True", "read_only = True",
		"OPEN_READONLY", "set_authorizer", ".readonly", "ROLLBACK", ".rollback(", ".Rollback(",
	)
}

// gradeReadOnly grades a whole statement in a tool that says it only reads.
func gradeReadOnly(a arrival) verdict {
	summary := a.tool.summary()
	promisesToRead := summary.Has("readonly select") || summary.Has("read") && summary.Has("only query")
	testsFirstWord := a.Before == "" && a.Marks.Has(MindsSelect) && !a.Marks.Has(MindsWrites)
	canBePassed := a.Marks.Has(MindsOpenings) || a.tool.Traits.stacksStatements
	if !promisesToRead || !testsFirstWord {
		return verdict{}
	}
	if !canBePassed || a.tool.Traits.limitsDatabase {
		return verdict{}
	}
	return verdict{
		rule:     rules.AnnotationMismatch,
		severity: rules.Medium,
		reaches:  "a database that takes writes",
		reason:   "The tool says that it only reads, but a statement that starts like a query can still write.",
	}
}
