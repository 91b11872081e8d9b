package trace

import (
	"cmp"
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

// errorInShortReply matches a reply of one line that says what is lacking, or has an error after a label.
var errorInShortReply = regexp.MustCompile(`(?i)^(?:.{0,300} (?:does not exist|doesn't exist|not found)[.!]?|` +
	`(?:must|please) (?:provide|specify) .*|missing required .*|` +
	`(?:\[[^\]\n]{1,40}\]|[\w -]{1,30}:) (?:error:|failed to|invalid) .*)\s*$`)

// readsAsError reports whether the text says that the call failed, in words or as a JSON object.
func readsAsError(text string) bool {
	const maxLength = 16 << 10
	var reply struct{ Error, Success, OK, Status any }
	if len(text) > maxLength || !strings.HasPrefix(text, "{") || json.Unmarshal([]byte(text), &reply) != nil {
		return saysError(text)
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
	if hasError || saysFalse || slices.Contains([]string{"error", "failed"}, status) {
		return true
	}
	// SDKs wrap a plain answer in an object with one field.
	var fields map[string]string
	isWrapper := json.Unmarshal([]byte(text), &fields) == nil && len(fields) == 1
	return isWrapper && readsAsError(cmp.Or(fields["result"], fields["message"]))
}

func saysError(text string) bool {
	const maxShortLength = 1000
	return errorInWords.MatchString(text) || len(text) <= maxShortLength && errorInShortReply.MatchString(text)
}
