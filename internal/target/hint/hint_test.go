package hint

import "testing"

func TestAListedNameFindsItsTool(t *testing.T) {
	hints := Hints{Tools: []Tool{{Name: "file", Prefixed: true}, {Name: "read_file", Prefixed: true}, {Name: "sync"}}}
	for listed, want := range map[string]string{
		"sync":            "sync",
		"notes_sync":      "",
		"notes.read_file": "read_file",
		"notes-file":      "file",
		"profile":         "",
	} {
		if got := hints.Tool(listed).Name; got != want {
			t.Errorf("%s: got %q, want %q", listed, got, want)
		}
	}
}

func TestTheEndpointIsWhereItIsSetUp(t *testing.T) {
	for text, line := range map[string]int{
		"import { SSEServerTransport } from 'sdk';\napp.listen(80);\nnew SSEServerTransport('/m', res);": 3,
		"const app = express();\napp.listen(80);":                                                        2,
		"mcp.run('stdio')\nmcp.run(transport='streamable-http')":                                         2,
		"package main\nvar h = mcp.NewStreamableHTTPHandler(get, nil)":                                   2,
		"mcp.run()": 0,
	} {
		hints := Hints{Sources: []Source{{Path: "server", Text: []byte(text)}}}
		if got := hints.Endpoint().Line; got != line {
			t.Errorf("%q: got line %d, want %d", text, got, line)
		}
	}
}
