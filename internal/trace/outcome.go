package trace

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// Completed reports whether the call got a reply that is no error.
func (c *Call) Completed() bool { return c.Reply != nil && !c.Reply.IsError }

// Succeeded is Completed for a reply that does not read as an error either.
func (c *Call) Succeeded() bool {
	return c.Completed() && !readsAsError(c.Reply.Text)
}

// Outcome is the reply's text, or why there is none.
func (c *Call) Outcome() string {
	if c.Reply == nil {
		return c.Failure
	}
	return c.Reply.Text
}

// errorInWords matches the start of a failure that a server reports as ordinary text.
var errorInWords = regexp.MustCompile(`(?i)^\W{0,6}(?:❌|` +
	`(?:error|failed|invalid|unknown|unsupported|access denied|not allowed|refused)\b|` +
	`(?:[\w-]+ ){0,2}violation:|(?:\S+ ){1,4}not (?:allowed|permitted)\b|` +
	`(?:could not|couldn't|cannot|unable to|no such) |` +
	`(?:[\w-]+ ){0,4}(?:\w*(?:error|exception)(?::| occurred)|failed(?::| with | to )))`)

// readsAsError reports whether the text says that the call failed, in words or as a JSON object.
func readsAsError(text string) bool {
	const maxLength = 16 << 10
	var reply struct{ Error, Success, OK, Status any }
	if len(text) > maxLength || !strings.HasPrefix(text, "{") || json.Unmarshal([]byte(text), &reply) != nil {
		return errorInWords.MatchString(text)
	}
	hasError := false
	switch value := reply.Error.(type) {
	case map[string]any:
		hasError = len(value) > 0
	case string, bool:
		hasError = value != "" && value != false
	}
	saysFalse := reply.Success == false || reply.OK == false
	status, _ := reply.Status.(string)
	return hasError || saysFalse || slices.Contains([]string{"error", "failed"}, status)
}
