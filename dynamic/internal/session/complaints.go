package session

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/safe"
)

var (
	stackTraceLine = regexp.MustCompile(`^\s*(at |File "|\^|Node\.js v|Traceback|For further info|[{}\[\]],?\s*$|$)`)
	complaint      = regexp.MustCompile(
		`(?i)error|fail|fatal|cannot|missing|required|must|invalid|should be|panic|usage`)
	colour = regexp.MustCompile(`\x1b\[[0-9;]*m`)
)

// Complaints returns, as one line, the last few of a server's output that say what went wrong.
func Complaints(printed string) string {
	const maxLines, maxLineLength, maxLength = 3, 1000, 400
	var lines, long []string
	for line := range strings.Lines(colour.ReplaceAllString(printed, "")) {
		line = messageOf(strings.TrimRight(line, "\r\n"))
		switch {
		case stackTraceLine.MatchString(line):
		case len(line) > maxLineLength: // It is mostly minified source above a stack.
			long = append(long, line)
		default:
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		lines = long
	}
	if slices.ContainsFunc(lines, complaint.MatchString) {
		lines = slices.DeleteFunc(lines, func(line string) bool { return !complaint.MatchString(line) })
	}
	last := strings.Join(lines[max(len(lines)-maxLines, 0):], " | ")
	return safe.Clip(strings.Join(strings.Fields(last), " "), maxLength)
}

// messageOf returns what a structured log line says, and any other line as it is.
func messageOf(line string) string {
	var record map[string]any
	if json.Unmarshal([]byte(line), &record) != nil {
		return line
	}
	var said []string
	for _, key := range []string{"msg", "message", "event", "err", "error", "exception"} {
		value := record[key]
		if inner, isObject := value.(map[string]any); isObject {
			value = inner["message"]
		}
		if text, _ := value.(string); text != "" {
			said = append(said, text)
		}
	}
	if len(said) == 0 {
		return line
	}
	return strings.Join(said, ": ")
}
