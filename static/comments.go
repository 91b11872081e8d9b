package static

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/files"
)

var (
	waiverComment = regexp.MustCompile(`(?:^|\s|[;,)])(?://+|#+|/\*+)\s*mcpscan:ignore\b(.*?)(?:\*/.*)?$`)
	commentOnly   = regexp.MustCompile(`^\s*(//|#|/\*|\*|$)`)
	// closedStrings matches code in which no string is left open.
	closedStrings = regexp.MustCompile("^(?:[^\"'`]|\"(?:[^\"\\\\]|\\\\.)*\"|'(?:[^'\\\\]|\\\\.)*'|`[^`]*`)*$")
)

// waiverComments finds the comments that waive a finding. One after code speaks of
// its own line, and one on a line of its own of the next line of code.
func waiverComments(file files.File) (out []hint.Comment) {
	if !bytes.Contains(file.Text, []byte("mcpscan:ignore")) {
		return nil
	}
	lines := strings.Split(string(file.Text), "\n")
	for i, line := range lines {
		m := waiverComment.FindStringSubmatchIndex(line)
		if m == nil || len(out) == maxHints || !closedStrings.MatchString(line[:m[0]]) {
			continue
		}
		covers := i
		for covers < len(lines)-1 && commentOnly.MatchString(lines[covers]) {
			covers++
		}
		at := rules.Location{File: file.Path, Line: i + 1}
		out = append(out, hint.Comment{At: at, Covers: covers + 1, Text: line[m[2]:m[3]]})
	}
	return out
}
