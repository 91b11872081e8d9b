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
