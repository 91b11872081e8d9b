package trace

import (
	"testing"

	"github.com/mcpscan/mcpscan/internal/mcp"
)

func TestErrorInPlainTextIsNoSuccess(t *testing.T) {
	for text, want := range map[string]bool{
		"Error: no such device":                                           false,
		"❌ The board is gone":                                             false,
		"Geocoding failed: undefined":                                     false,
		"TypeError: rows.map is not a function":                           false,
		"An unexpected error occurred":                                    false,
		"Could not reach the printer":                                     false,
		`{"error":"no such device"}`:                                      false,
		`{"error":{"code":4}}`:                                            false,
		`{"success":false}`:                                               false,
		`{"status":"error","message":"offline"}`:                          false,
		"Document /w/a b.docx does not exist":                             false,
		"Note 5 not found.":                                               false,
		"Must provide either id or text":                                  false,
		"[notes] Error: the disk is full":                                 false,
		"Result: Failed to open it":                                       false,
		`{"result":"Invalid row index."}`:                                 false,
		`{"result":"{\"success\":false}"}`:                                false,
		`{"result":"Row added."}`:                                         true,
		`{"sha":"1","message":"Invalid rows are now skipped"}`:            true,
		"Style 'a' not found, paragraph added with the default":           true,
		"Log:\n/favicon.ico not found":                                    true,
		"No errors found":                                                 true,
		"Tests: 3 failed, 9 passed":                                       true,
		`{"error":null,"ok":true,"status":200}`:                           true,
		"Security violation: no such program":                             false,
		"Command 'echo' is not allowed":                                   false,
		"Found 3 rules, of which the last says that pets are not allowed": true,
		`{"error":"","items":[]}`:                                         true,
		`{"success":[],"status":{}}`:                                      true,
	} {
		if got := (&Call{Reply: &mcp.Reply{Text: text}}).Succeeded(); got != want {
			t.Errorf("%s: succeeded is %v", text, got)
		}
	}
}
