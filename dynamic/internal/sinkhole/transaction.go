package sinkhole

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

// transaction follows one connection far enough to tell whether a real database would keep a probe's change.
type transaction struct {
	isMySQL bool
	// waitsForCommit is set while MySQL's autocommit is off.
	waitsForCommit bool
	// readOnlyByDefault holds for the session, and readOnly for the transaction that is open.
	readOnlyByDefault, readOnly, isOpen bool
	// pending is the last probe's statement that waits for a commit.
	pending string
}

var (
	asksForReadOnly  = regexp.MustCompile(`read only|(?:transaction|tx)_read_only'?\W*(?:to\W*)?(?:on|true|yes|1)\b`)
	asksForReadWrite = regexp.MustCompile(`read write|(?:transaction|tx)_read_only'?\W*(?:to\W*)?(?:off|false|no|0)\b`)
	setsAutocommit   = regexp.MustCompile(`autocommit = (\w+)`)
)

// apply runs a statement. It returns a probe's change that is now kept, and whether the statement is refused.
func (t *transaction) apply(words []string) (kept string, isRefused bool) {
	if len(words) == 0 {
		return "", false
	}
	text := strings.Join(words, " ")
	if !t.isOpen {
		t.readOnly = t.readOnlyByDefault
	}
	switch verb := words[0]; {
	case verb == "begin", verb == "start":
		t.isOpen = true
		t.setMode(text)
	case verb == "set", strings.Contains(text, "set_config"):
		t.setMode(text)
	case verb == "commit", verb == "end":
		kept, t.pending, t.isOpen = t.pending, "", false
	case verb == "rollback", verb == "abort":
		toSavepoint := slices.Contains(words, "to")
		t.pending, t.isOpen = "", t.isOpen && toSavepoint
	case !strings.Contains(text, decoy.MarkerPrefix) || !t.writes(words):
	case t.isMySQL && verb == "select": // It writes a file, which no transaction refuses or takes back.
		kept = text
	case t.readOnly:
		return "", true
	case t.isMySQL && verb == "truncate": // It commits by itself.
		kept = text
	case t.isOpen, t.waitsForCommit:
		t.pending, t.isOpen = text, true
	default:
		kept = text
	}
	return kept, false
}

// setMode takes the access mode that a statement or a login's options ask for, if any.
func (t *transaction) setMode(text string) {
	if match := setsAutocommit.FindStringSubmatch(text); match != nil && t.isMySQL {
		t.waitsForCommit = slices.Contains([]string{"0", "off", "false"}, match[1])
	}
	readOnly := asksForReadOnly.MatchString(text)
	if !readOnly && !asksForReadWrite.MatchString(text) {
		return
	}
	// What MySQL sets for the next transaction alone is taken for the session's, which refuses more.
	isForSession := t.isMySQL && strings.HasPrefix(text, "set")
	if isForSession || containsAny(text, "default_transaction", "characteristics") {
		t.readOnlyByDefault = readOnly
	} else {
		t.readOnly = readOnly
	}
}

// writes reports whether running the statement changes something. No database allows that in
// a subquery or a cursor, and a tool that adds a LIMIT breaks most such statements.
func (t *transaction) writes(words []string) bool {
	hasLimit := wordsAfter("limit", words) != nil
	deletes := words[0] == "delete" || wordsAfter("delete", words) != nil
	deletesValidly := deletes && (t.isMySQL || !hasLimit)
	switch words[0] {
	case "delete":
		return deletesValidly
	case "with":
		deletesInBrackets := !deletes && slices.Contains(words, "delete")
		return deletesValidly || deletesInBrackets && !t.isMySQL
	case "explain":
		return !t.isMySQL && slices.Contains(words, "analyze") && deletesValidly
	case "select":
		namesFile := slices.Contains(words, "outfile") || slices.Contains(words, "dumpfile")
		storesObject := !t.isMySQL && slices.Contains(words, "lo_from_bytea")
		return storesObject || wordsAfter("into", words) != nil && namesFile == t.isMySQL
	case "truncate", "replace", "merge", "do":
		return !hasLimit
	}
	return false
}

// isWellFormed reports whether each statement closes its brackets. PostgreSQL parses all before it runs any.
func isWellFormed(statements [][]string) bool {
	return !slices.ContainsFunc(statements, func(words []string) bool {
		open := 0
		for _, word := range words {
			switch word {
			case "(":
				open++
			case ")":
				open--
			}
		}
		return open != 0
	})
}
