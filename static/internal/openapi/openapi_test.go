package openapi

import (
	"fmt"
	"slices"
	"testing"
)

const jsonDocument = `{"openapi": "3.1.0",
"components": {"links": {"a": {"operationId": "linked"}}},
"paths": {"/notes": {"parameters": [],
  "get": {"operationId": "list", "summary": "Lists.", "description": "All of them."},
  "put": {"summary": "It has no id."},
  "post": {"operationId": "add", "description": "Adds."}}}}`

const yamlDocument = `openapi: 3.1.0
components: {links: {a: {operationId: linked}}}
paths:
  /notes:
    get:
      operationId: list
      summary: Lists.
      description: All of them.
      responses:
        default:
          description: The notes.
    put:
      summary: It has no id.
    post:
      summary:
      description: >
        Adds.
      operationId: add
`

func TestTools(t *testing.T) {
	for _, c := range []struct {
		path, text string
		want       []string
	}{
		{"a.json", jsonDocument, []string{"4:11 list Lists. [All of them.]", "6:12 add Adds. []"}},
		{"a.yaml", yamlDocument, []string{"6:7 list Lists. [All of them.]", "18:7 add Adds. []"}},
		{"other.json", `{"paths": {"/": {"get": {"operationId": "list"}}}}`, nil},
		{"cut.json", jsonDocument[:len(jsonDocument)-2], nil},
	} {
		var got []string
		for _, tool := range Tools(c.path, []byte(c.text)) {
			at := fmt.Sprintf("%d:%d", tool.Definition.Line, tool.Definition.Column)
			got = append(got, fmt.Sprintf("%s %s %s %v", at, tool.Name, tool.Description, tool.Texts))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.path, got, c.want)
		}
	}
}
