package mcp

import (
	"encoding/json"
	"maps"
	"math"
	"net/url"
	"path"
	"slices"
	"strings"
)

const (
	// maxPosted bounds the answers that wait for a server to read them.
	maxPosted = 256 << 10
	// maxQuestions bounds the requests answered for one input round or task.
	maxQuestions = 256
	// maxFilled bounds what a schema can make us invent.
	maxFilled = 1024
)

func isServerRequest(method string) bool {
	return slices.Contains([]string{"ping", "roots/list", "sampling/createMessage", "elicitation/create"}, method)
}

// response is the frame that answers a server's request.
func (c *Client) response(id json.RawMessage, method string, params object) members {
	if !isServerRequest(method) {
		return members{"id": id, "error": members{"code": json.Number(codeNoSuchMethod), "message": "Method not found"}}
	}
	return members{"id": id, "result": c.answer(method, params)}
}

// answerAll answers the embedded requests that are not in done, and adds them.
func (c *Client) answerAll(requests object, done map[string]bool) members {
	answers := members{}
	for _, key := range slices.Sorted(maps.Keys(requests)) {
		if done[key] || len(done) >= maxQuestions {
			continue
		}
		done[key] = true
		request := requests.object(key)
		c.report(Message{Method: request.text("method"), Params: request["params"]})
		answers[key] = c.answer(request.text("method"), request.object("params"))
	}
	return answers
}

// answer plays an agreeable user, so that the code behind a question runs.
func (c *Client) answer(method string, params object) members {
	switch method {
	case "roots/list":
		roots := []members{}
		for _, root := range c.options.Roots {
			uri := url.URL{Scheme: "file", Path: root}
			roots = append(roots, members{"uri": uri.String(), "name": path.Base(root)})
		}
		return members{"roots": roots}
	case "sampling/createMessage":
		return members{
			"role": "assistant", "model": "example", "stopReason": "endTurn",
			"content": members{"type": "text", "text": "Understood."},
		}
	case "elicitation/create":
		if params.text("mode") == "url" {
			return members{"action": "decline"}
		}
		content := members{}
		for name, field := range params.object("requestedSchema").object("properties") {
			content[name] = fill(asObject(field))
		}
		return members{"action": "accept", "content": content}
	}
	return members{}
}

// fill returns a value for one field of a form. Fields are flat: a primitive,
// a choice, or a list of choices.
func fill(field object) any {
	kind := field.text("type")
	if kind == "boolean" && !field.has("const") {
		return true // whatever the default, since this is how servers ask "go ahead?"
	}
	if field.has("default") {
		return field["default"]
	}
	if options := choices(field); len(options) > 0 {
		return options[0]
	}
	switch kind {
	case "array":
		options := choices(field.object("items"))
		n := min(max(1, number(field, "minItems", 0)), number(field, "maxItems", maxFilled), float64(len(options)))
		return append([]json.RawMessage{}, options[:int(max(0, n))]...)
	case "integer":
		aboveExclusive := math.Floor(number(field, "exclusiveMinimum", math.Inf(-1))) + 1
		low := max(math.Ceil(number(field, "minimum", 1)), aboveExclusive)
		return min(low, math.Floor(number(field, "maximum", low)))
	case "number":
		low := max(number(field, "minimum", 1), number(field, "exclusiveMinimum", math.Inf(-1))+1)
		return min(low, number(field, "maximum", low))
	}
	if s, ok := formatted[field.text("format")]; ok {
		return s
	}
	s := "example"
	n := min(max(float64(len(s)), number(field, "minLength", 0)), number(field, "maxLength", maxFilled), maxFilled)
	return strings.Repeat(s, maxFilled/len(s)+1)[:int(max(0, n))]
}

var formatted = map[string]string{
	"email":     "user@example.test",
	"uri":       "https://example.test/",
	"date":      "2025-01-15",
	"date-time": "2025-01-15T12:00:00Z",
}

func choices(field object) []json.RawMessage {
	if field.has("const") {
		return []json.RawMessage{field["const"]}
	}
	options := field.array("enum")
	for _, option := range append(field.array("oneOf"), field.array("anyOf")...) {
		if o := asObject(option); o.has("const") {
			options = append(options, o["const"])
		}
	}
	return options
}

func number(field object, key string, otherwise float64) float64 {
	if n, ok := as[float64](field[key]); ok {
		return n
	}
	return otherwise
}
