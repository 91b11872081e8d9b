package session

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/safe"
)

var (
	stackTraceLine = regexp.MustCompile(
		`^\s*(at |File "|\^|Node\.js v|Traceback|For further info|[{}\[\]],?\s*$|$)|^[\s|]+raise\b`)
	complaint = regexp.MustCompile(
		`(?i)error|fail|fatal|cannot|missing|required|must|invalid|should be|panic|usage`)
	// severity is the word by which a line says how grave it is. The first one counts.
	severity = regexp.MustCompile(`(?i)(warn(?:ing)?|error|exception|fatal|panic)(?:[:\]]|\s|$)`)
	colour   = regexp.MustCompile(`\x1b\[[0-9;]*m`)
)

// Complaints returns, as one line, the last few of a server's output that say what went wrong.
func Complaints(printed string) string {
	const maxLineLength = 1000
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
	return joinLast(gravest(lines))
}

// gravest keeps the errors. Without any, the cause may be in a warning or in the last line.
func gravest(lines []string) []string {
	var errors, suspects []string
	for i, line := range lines {
		complains := complaint.MatchString(line)
		if complains && !isWarning(line) {
			errors = append(errors, line)
		}
		if complains || i == len(lines)-1 {
			suspects = append(suspects, line)
		}
	}
	switch {
	case len(errors) > 0:
		return errors
	case slices.ContainsFunc(lines, complaint.MatchString):
		return suspects
	}
	return lines
}

func isWarning(line string) bool {
	return strings.HasPrefix(strings.ToLower(severity.FindString(line)), "warn")
}

// joinLast gives the last line all the room that it needs, and the lines before it what is left.
func joinLast(lines []string) string {
	const maxLines, maxLength, minLength, separator = 3, 400, 40, " | "
	var kept []string
	room := maxLength
	for _, line := range slices.Backward(lines) {
		if len(kept) == maxLines || room < minLength {
			break
		}
		line = safe.Clip(strings.Join(strings.Fields(line), " "), room)
		kept = slices.Insert(kept, 0, line)
		room -= len(line) + len(separator)
	}
	return strings.Join(kept, separator)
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
