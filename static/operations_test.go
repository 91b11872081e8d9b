package static_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/target"
)

const (
	jsonDocument = `{"openapi": "3.1.0", "components": {"links": {"x": {"operationId": "elsewhere"}}},
"paths": {"/notes": {"summary": "Notes.", "parameters": [],
  "get": {"summary": "Lists notes.",
    "operationId": "list-notes"},
  "post": {"operationId": "notes", "description": "Adds one."}}}}`
	yamlDocument = `openapi: 3.1.0
paths:
  /notes:
    get: {}
    put:
      operationId: list-notes
      summary: >
        Lists notes.
      parameters:
        - description: Not the tool's.
          operationId: elsewhere
    post:
      summary:
      description: "Adds one."
      operationId: notes
`
)

func TestToolsFromOpenAPI(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"api/spec.json": {jsonDocument, "Lists notes. 4:5"},
		"spec.yaml":     {yamlDocument, "Lists notes. 6:7"},
	} {
		result := analyze(t, tree{name: c.text, "s.js": "serve(loadOpenAPI())"}.write(t))
		for _, listed := range []string{"list-notes", "API-list-notes"} {
			tool := result.Hints.Tool(listed)
			got := fmt.Sprintf("%s %d:%d", tool.Description, tool.Definition.Line, tool.Definition.Column)
			if got != c.want {
				t.Errorf("%s: %s is %q, want %q", name, listed, got, c.want)
			}
		}
		h := result.Hints
		if len(h.Tools) != 2 || h.Tool("notes").Description != "Adds one." || h.Tool("footnotes").Name != "" {
			t.Errorf("%s: got %+v", name, h.Tools)
		}
		if !strings.Contains(fmt.Sprint(result.Skipped), "data flow of the tools in "+name) {
			t.Errorf("%s: skipped %v", name, result.Skipped)
		}
	}
}

func TestUnusedOpenAPI(t *testing.T) {
	needParsers(t)
	outside := tree{"spec.json": jsonDocument}.write(t)
	linked := tree{"s.js": "loadOpenAPI()"}.write(t)
	if err := os.Symlink(filepath.Join(outside.Dir, "spec.json"), filepath.Join(linked.Dir, "spec.json")); err != nil {
		t.Skip("this system makes no links: ", err)
	}
	withDocument := func(script string) *target.Target {
		return tree{
			"spec.json": jsonDocument,
			"s.js":      script,
		}.write(t)
	}
	for why, result := range map[string]string{
		"the code does not use it": analyze(t, withDocument("serve()")).Hints.Tool("notes").Name,
		"the code defines tools":   analyze(t, withDocument("s.tool('t', loadOpenAPI)")).Hints.Tool("notes").Name,
		"it is outside the target": analyze(t, linked).Hints.Tool("notes").Name,
	} {
		if result != "" {
			t.Errorf("the document was used although %s", why)
		}
	}
}
