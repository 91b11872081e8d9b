package probe

import (
	"reflect"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/trace"
)

func TestControlIsLikeTheOrdinaryValue(t *testing.T) {
	for want, slot := range map[string]Slot{
		"/ws/M.txt":          {Meaning: args.File, Value: "/ws/notes.txt", Workspace: "/ws"},
		"https://a.test/x/M": {Meaning: args.URL, Value: "https://a.test/x/"},
		"M.a.test":           {Meaning: args.Host, Value: "a.test"},
		"ls M":               {Meaning: args.Command, Value: "ls"},
		"Muser@a.test":       {Value: "user@a.test"},
	} {
		p := Control(slot)
		if got := strings.ReplaceAll(p.Value, p.Marker, "M"); got != want || !p.IsControl() {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestReach(t *testing.T) {
	control := Control(Slot{Value: "example"})
	exec := func(argv ...string) trace.Event { return trace.Event{Op: trace.Exec, Path: argv[0], Args: argv} }
	for _, c := range []struct {
		event trace.Event
		want  Reach
	}{
		{exec("/bin/ls", "other"), Reach{}},
		{exec("/bin/sh", "-c", "ls "+control.Marker), Reach{Shell: true, Argv: true}},
		{exec("/bin/python3", control.Marker), Reach{Argv: true, Interpreters: []string{"python"}}},
		{
			trace.Event{Op: trace.Write, Path: "/notes/" + control.Marker + ".md"},
			Reach{File: true, Opened: true, Writes: true, Root: "/notes", Suffix: ".md"},
		},
	} {
		var got Reach
		got.Add(control, "", trace.Activity{Events: []trace.Event{c.event}})
		if !reflect.DeepEqual(got, c.want) || got.Any() != (c.want.Argv || c.want.File) {
			t.Errorf("%v: got %+v, want %+v", c.event, got, c.want)
		}
	}
}
