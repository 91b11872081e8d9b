package trace

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/mcp"
)

func TestSavedTraceIsTheSame(t *testing.T) {
	tool := mcp.Tool{Name: "t", Annotations: mcp.Annotations{ReadOnly: new(false)}}
	saved := &Trace{Engine: "ebpf", Runs: []*Run{{
		Listings: []Listing{{Time: 1, Definitions: mcp.Definitions{Tools: []mcp.Tool{tool}}}},
		Calls: []*Call{
			{Role: StartUp},
			{Role: Probe, Arguments: json.RawMessage(`{"a":"<&>"}`), Reply: &mcp.Reply{Text: "ok"}},
		},
		Activity: Activity{Events: []Event{{Op: Write, Path: "/a", Data: []byte{0, 0xff}}}, Lost: 2},
	}}}
	file := filepath.Join(t.TempDir(), "trace.json")
	if err := errors.Join(os.WriteFile(file, nil, 0o644), saved.Save(file)); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
	loaded, err := Load(file)
	if err != nil || !reflect.DeepEqual(loaded, saved) {
		t.Errorf("got %+v, %v", loaded, err)
	}
}

func TestDecodeRefusesOtherFiles(t *testing.T) {
	for text, want := range map[string]string{
		`{}`:                              "no engine",
		`{"Engine":"ebpf"}{}`:             "more after",
		`{"tools":[]}`:                    "unknown field",
		`{"Engine":"ebpf","Runs":[null]}`: "null",
		`{"Engine":"eb`:                   "unexpected EOF",
	} {
		if _, err := Decode(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
