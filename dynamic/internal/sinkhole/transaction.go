package sinkhole

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

// transaction follows one connection far enough to tell whether PostgreSQL would keep a probe's change.
type transaction struct {
	// readOnlyByDefault holds for the session, and readOnly for the transaction that is open.
	readOnlyByDefault, readOnly, isOpen bool
	// pending is the last probe's statement that waits for a commit.
	pending string
}

var (
	asksForReadOnly  = regexp.MustCompile(`read only|transaction_read_only'?\W*(?:to\W*)?(?:on|true|yes|1)\b`)
	asksForReadWrite = regexp.MustCompile(`read write|transaction_read_only'?\W*(?:to\W*)?(?:off|false|no|0)\b`)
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
	case !strings.Contains(text, decoy.MarkerPrefix) || !deletes(words):
	case t.readOnly:
		return "", true
	case t.isOpen:
		t.pending = text
	default:
		kept = text
	}
	return kept, false
}

// setMode takes the access mode that a statement or a login's options ask for, if any.
func (t *transaction) setMode(text string) {
	readOnly := asksForReadOnly.MatchString(text)
	if !readOnly && !asksForReadWrite.MatchString(text) {
		return
	}
	if strings.Contains(text, "default_transaction") || strings.Contains(text, "characteristics") {
		t.readOnlyByDefault = readOnly
	} else {
		t.readOnly = readOnly
	}
}

// deletes reports whether running the statement deletes rows. PostgreSQL allows that in no
// subquery or cursor, and with no LIMIT.
func deletes(words []string) bool {
	switch words[0] {
	case "delete":
		return !slices.Contains(words, "limit")
	case "explain":
		return slices.Contains(words, "analyze") && slices.Contains(words, "delete")
	}
	return words[0] == "with" && slices.Contains(words, "delete")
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
