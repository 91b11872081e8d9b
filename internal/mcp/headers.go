package mcp

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// headerArgument is an argument that a schema's x-mcp-header copies to a header.
type headerArgument struct {
	header string
	path   []string
}

func headerArguments(schema object, path []string) []headerArgument {
	const deepest = 8
	if len(path) >= deepest {
		return nil
	}
	var found []headerArgument
	for name, raw := range schema.object("properties") {
		property, at := asObject(raw), append(slices.Clip(path), name)
		if header := property.text("x-mcp-header"); httpguts.ValidHeaderFieldName(header) {
			found = append(found, headerArgument{"Mcp-Param-" + header, at})
		}
		found = append(found, headerArguments(property, at)...)
	}
	return found
}

func versionHeader(protocol string) http.Header {
	h := http.Header{}
	if protocol != "" && httpguts.ValidHeaderFieldValue(protocol) {
		h.Set("Mcp-Protocol-Version", protocol)
	}
	return h
}

// headersFor returns a POST's headers. The stateless revision repeats parts of
// the body in them, and refuses a request where the two differ.
func (t *httpTransport) headersFor(out outgoing) http.Header {
	h := versionHeader(out.protocol)
	h.Set("Content-Type", "application/json")
	h.Set("Accept", "application/json, text/event-stream")
	if !isStateless(out.protocol) || out.method == "" {
		return h
	}
	h.Set("Mcp-Method", out.method)
	for _, key := range []string{"name", "uri", "taskId"} {
		if name, ok := out.params[key].(string); ok {
			h.Set("Mcp-Name", headerValue(name))
		}
	}
	if out.method != MethodCallTool {
		return h
	}
	name, _ := out.params["name"].(string)
	needs, _ := t.client.needs(name)
	for _, argument := range needs.headers {
		value, _ := out.params["arguments"].(json.RawMessage)
		for _, key := range argument.path {
			value = asObject(value)[key]
		}
		if len(value) > 0 && string(value) != "null" {
			h.Set(argument.header, headerValue(asText(value)))
		}
	}
	return h
}

// headerValue wraps in Base64 what a header could not carry unchanged.
func headerValue(s string) string {
	const prefix, suffix = "=?base64?", "?="
	unprintable := strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' })
	looksWrapped := strings.HasPrefix(s, prefix) && strings.HasSuffix(s, suffix)
	if unprintable || s != strings.TrimSpace(s) || looksWrapped {
		return prefix + base64.StdEncoding.EncodeToString([]byte(s)) + suffix
	}
	return s
}
