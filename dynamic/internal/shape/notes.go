package shape

import (
	"bytes"
	"encoding/json"
)

// note is one line from a runtime's hook: a read of a watched document, or a validator's complaints.
// The server can write any, so a note only ever shapes an answer.
type note struct {
	Tag  string
	Path path
	// Missing is set when the document had nothing there.
	Missing bool
	// Before and After are the source on either side of the key. Both are empty for a key that was computed.
	Before, After string
	Issues        json.RawMessage
}

// read is a note of a draft's document.
type read struct {
	note
	draft *draft
}

func (r read) isSpelledOut() bool { return r.Before != "" || r.After != "" }

// parseNotes returns the reads of the drafts, and the last complaints.
func parseNotes(lines []byte, drafts []*draft) (reads []read, issues string) {
	const maxReads, maxSource = 4000, 1000
	tagged := map[string]*draft{}
	for _, d := range drafts {
		tagged[d.route.tag()] = d
	}
	for line := range bytes.Lines(lines) {
		var n note
		if json.Unmarshal(line, &n) != nil {
			continue
		}
		if n.Issues != nil {
			issues = string(n.Issues)
		}
		isBounded := len(n.Path) <= maxDepth && len(n.Before)+len(n.After) <= maxSource && len(reads) < maxReads
		if d := tagged[n.Tag]; d != nil && len(n.Path) > 0 && isBounded {
			reads = append(reads, read{n, d})
		}
	}
	return reads, issues
}
