package mcp

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"
)

// Texts returns each distinct string of a result or of a message's parameters, since
// clients differ in which parts they show a model. Text that is sent as a blob is
// decoded, and other blobs are left out.
func Texts(raw json.RawMessage) []string {
	var texts []string
	seen := map[string]bool{}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	for previous := ""; ; {
		token, err := decoder.Token()
		if err != nil {
			return texts
		}
		text, _ := token.(string) // other tokens hold no text
		shown := Shown(previous, text)
		if shown != "" && !seen[shown] {
			seen[shown] = true
			texts = append(texts, shown)
		}
		previous = text
	}
}

// Shown returns what a model can read of a string that stands under the given key.
func Shown(key, text string) string {
	if key != "blob" && key != "data" {
		return text
	}
	decoded, err := base64.StdEncoding.DecodeString(text)
	switch {
	case err != nil:
		return text
	case !utf8.Valid(decoded):
		return ""
	}
	return string(decoded)
}

// Links returns the URIs of the resources that a reply points to and does not hold.
// A client fetches a web address by itself, so those are left out.
func (r *Reply) Links() (uris []string) {
	for _, raw := range asObject(r.Raw).array("content") {
		block := asObject(raw)
		uri := block.text("uri")
		onTheWeb := strings.HasPrefix(uri, "http://") || strings.HasPrefix(uri, "https://")
		if block.text("type") == "resource_link" && uri != "" && !onTheWeb {
			uris = append(uris, uri)
		}
	}
	return uris
}

// Pages returns the URIs of the resources that a client shows as the tool's interface.
func (t Tool) Pages() []string {
	meta := asObject(t.Raw).object("_meta")
	uris := []string{
		meta.object("ui").text("resourceUri"),
		meta.text("ui/resourceUri"),
		meta.text("openai/outputTemplate"),
	}
	return slices.DeleteFunc(uris, func(uri string) bool { return uri == "" })
}
