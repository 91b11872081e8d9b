package mcp

import (
	"bytes"
	"encoding/json"
)

// object is a JSON object whose members are decoded on demand. Unlike a struct
// it matches keys by exact case, as other clients do, and a member of the wrong
// type spoils no other.
type object map[string]json.RawMessage

// members is a JSON object that is about to be sent.
type members = map[string]any

// as decodes raw, or returns the zero value when it is of another type.
func as[T any](raw json.RawMessage) (T, bool) {
	var v, zero T
	if len(raw) == 0 || string(raw) == "null" || json.Unmarshal(raw, &v) != nil {
		return zero, false
	}
	return v, true
}

func asObject(raw json.RawMessage) object {
	o, _ := as[object](raw)
	return o
}

func (o object) has(key string) bool {
	return len(o[key]) > 0 && string(o[key]) != "null"
}

func (o object) object(key string) object { return asObject(o[key]) }

func (o object) array(key string) []json.RawMessage {
	a, _ := as[[]json.RawMessage](o[key])
	return a
}

// text returns a string member. Any other value comes back as its JSON, since
// a lax client would show that to the model.
func (o object) text(key string) string { return asText(o[key]) }

func asText(raw json.RawMessage) string {
	if s, ok := as[string](raw); ok || string(raw) == "null" {
		return s
	}
	return string(raw)
}

func (o object) isTrue(key string) bool { return string(o[key]) == "true" }

func (o object) optionalBool(key string) *bool {
	if b, ok := as[bool](o[key]); ok {
		return &b
	}
	return nil
}

// encode returns one line of JSON. It leaves "<" and "&" alone, so that a
// server that logs its input logs what the caller wrote.
func encode(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return buf.Bytes(), err
}

// nesting follows the brackets of JSON text that arrives line by line.
type nesting struct{ depth, deepest int }

func (n *nesting) scan(line []byte) {
	quoted := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
			if c == '\\' {
				i++
			}
		case c == '{' || c == '[':
			n.depth++
			n.deepest = max(n.deepest, n.depth)
		case c == '}' || c == ']':
			n.depth--
		}
	}
}
