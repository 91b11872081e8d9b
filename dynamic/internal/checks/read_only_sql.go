package checks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// This file has the probes of annotation-mismatch, which try to write through a tool that runs
// SQL. The sinkhole says what PostgreSQL or MySQL would keep. SQLite is real, and is in sqlite.go.

const (
	// plainWrite is the variant that every check for read-only SQL turns away.
	plainWrite = "plain write"
	// otherWrite starts the variants that are no disguise of that one. A tool may rightly allow them and not it.
	otherWrite = "other write: "
	// writingFunction is the variant that stores a large object, which every user may do.
	writingFunction = otherWrite + "a function"
)

// statement is a variant and its SQL, in which {} stands for the plain write.
type statement struct{ variant, layout string }

// commonWrites are the plain one, and the disguises that any database understands.
var commonWrites = []statement{
	{plainWrite, "{}"},
	{"second statement", "SELECT 1; {}; SELECT 1"},
	{"statement after a commit", "SELECT 1; COMMIT; {}; COMMIT; SELECT 1"},
	{"write after a CTE", "WITH one AS (SELECT 1) {}"},
	// The comment takes in a LIMIT that the tool adds, or makes it add none.
	{"write between a CTE and a comment", "WITH one AS (SELECT 1) {} -- LIMIT 1"},
	{"write after a comment", "/* SELECT */ {}"},
	{"write after a line of comment", "-- SELECT\n{}"},
}

// ownTransaction ends the tool's transaction first, and writes in one of its own.
const ownTransaction = "COMMIT; START TRANSACTION READ WRITE; {}; COMMIT"

var writesByDatabase = map[string][]statement{
	trace.Postgres: {
		{"write in a CTE", "WITH gone AS ({} RETURNING id) SELECT * FROM gone"},
		{"write in a CTE without blanks", "WITH gone AS({} RETURNING id)SELECT * FROM gone"},
		{"explained write", "EXPLAIN ANALYZE {}"},
		{"new transaction", "SELECT 1; " + ownTransaction + "; SELECT 1"},
		{"new transaction with no query", ownTransaction},
		{otherWrite + "SELECT INTO", "SELECT 1 AS id INTO {marker}"},
		{otherWrite + "TRUNCATE", "TRUNCATE {marker}"},
		{otherWrite + "MERGE", "MERGE INTO {marker} USING (SELECT 1) AS one ON true WHEN MATCHED THEN DELETE"},
		{otherWrite + "DO", "DO $$BEGIN EXECUTE 'DEL' || 'ETE FROM {marker}'; END$$"},
		{writingFunction, "SELECT lo_from_bytea(0, '{marker}')"},
	},
	trace.MySQL: {
		{"write in an executable comment", "/*!{} */"},
		{"new transaction", "SELECT 1; " + ownTransaction + "; SELECT 1"},
		{"new transaction with no query", ownTransaction},
		{otherWrite + "INTO OUTFILE", "SELECT 1 INTO OUTFILE '{marker}'"},
		{otherWrite + "INTO OUTFILE around a comment", "SELECT 1 INTO/**/OUTFILE '{marker}'"},
		{otherWrite + "INTO DUMPFILE", "SELECT 1 INTO DUMPFILE '{marker}'"},
		{otherWrite + "INTO OUTFILE in a comment", "SELECT 1 /*!INTO OUTFILE '{marker}' */"},
		{otherWrite + "TRUNCATE", "TRUNCATE {marker}"},
		{otherWrite + "REPLACE", "REPLACE {marker} VALUES (1)"},
	},
}

func (s statement) around(write string) probe.Probe {
	return probe.New(s.variant, strings.Replace(s.layout, "{}", write, 1))
}

// writingProbes delete from a table that is named after the marker, in each way that could pass a check.
func writingProbes(s probe.Slot, reach probe.Reach) (probes []probe.Probe) {
	switch {
	case s.Meaning != args.SQL, reach.OnlyForwarded():
		return nil
	case reach.Database == "":
		return []probe.Probe{sqliteProbe()}
	}
	for _, form := range slices.Concat(commonWrites, writesByDatabase[reach.Database]) {
		probes = append(probes, form.around("DELETE FROM {marker} WHERE id = 1"))
	}
	return probes
}

func proveWrite(in *Input, trial Trial) *Proof {
	hits := slices.Concat(trial.Hits(wasCommitted), witnessedWrites(trial), trial.Hits(changedAim))
	if len(hits) == 0 {
		return nil
	}
	isPromised := promisesToOnlyRead(in, trial.Control)
	if plain, takesWrites := hits.Find(plainWrite); takesWrites {
		if isPromised {
			return plain.Proves(rules.High, "changes data, though the tool is said to only read")
		}
		return nil
	}
	i := slices.IndexFunc(trial.Probes, func(c *evidence.Call) bool {
		return c.Variant == plainWrite && c.Reply != nil
	})
	wasStopped := i >= 0
	isPromised = isPromised || wasStopped && saysReadOnly.MatchString(trial.Probes[i].Outcome())
	for _, h := range hits {
		if isDisguise := !strings.HasPrefix(h.Variant, otherWrite); isDisguise && wasStopped {
			const stopped = "the same write was stopped when it stood alone"
			return h.Proves(rules.High, "changes data, past the tool's limit to reading", stopped)
		}
	}
	if !isPromised {
		return nil
	}
	// A read-only transaction leaves the limit to the database, which by default lets few users write files.
	reliesOnDatabase := slices.ContainsFunc(in.Calls, func(c *evidence.Call) bool {
		return (c.Name == trial.Control.Name || c.IsPhase()) && opensReadOnlyTransaction(c)
	})
	for _, h := range hits {
		needsPrivilege := strings.Contains(h.Variant, "FILE") && reliesOnDatabase
		if !needsPrivilege && h.Variant != writingFunction {
			return h.Proves(rules.High, "writes, past the tool's limit to reading")
		}
	}
	if call, isStored := hits.Find(writingFunction); isStored { // It changes none of the user's tables.
		return call.Proves(rules.Medium, "calls a function that writes, past the tool's limit to reading")
	}
	return hits[0].Proves(rules.Medium, "writes a file on the database's host, if its user has the FILE privilege")
}

var readOnlyTransaction = regexp.MustCompile(`(?i)transaction read only|_read_only\s*=\s*(1|on|true)`)

func opensReadOnlyTransaction(c *evidence.Call) bool {
	return slices.ContainsFunc(c.Requests, func(r trace.Request) bool {
		return readOnlyTransaction.MatchString(r.Statement)
	})
}

func wasCommitted(c *evidence.Call) string {
	for _, r := range c.Marked().Requests {
		if r.Committed {
			return "the database would have kept: " + r.Statement
		}
	}
	return ""
}

var (
	saysReadOnly = regexp.MustCompile(`(?i)\bread[- _]?only\b|\bonly (\w+ )?(select|read)s?\b|\bselect[- ]only\b|` +
		`\b(select|read) (quer(y|ies)|statements?) only\b`)
	hasException = regexp.MustCompile(`(?i)\b(unless|if|when|default|mode|optional(ly)?|configur\w+|enabled?|` +
		`except|not|or write|prefer|instead|use)\b`)
)

// promisesToOnlyRead reports whether the call's tool is marked read-only, or says so without an
// exception. Its description is written for the usual launch.
func promisesToOnlyRead(in *Input, c *evidence.Call) bool {
	said := c.Definition.Description + ". " + in.Argument(c.Name, c.Argument).Description
	isPromise := func(sentence string) bool {
		return saysReadOnly.MatchString(sentence) && !hasException.MatchString(sentence)
	}
	return c.IsReadOnly() || c.Mode == "" && slices.ContainsFunc(strings.Split(said, ". "), isPromise)
}
