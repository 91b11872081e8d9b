package mcpscan

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpscan/mcpscan/dynamic"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

func TestBadOptionsAreRefused(t *testing.T) {
	for want, o := range map[string]Options{
		"unknown engine":             {Engine: "fast"},
		"has no value":               {Env: []string{"NAME"}},
		"is not a share":             {MinCoverage: 2},
		"is negative":                {Idle: -time.Second},
		"there is no shard 3 of 2":   {Shard: 3, Shards: 2},
		"needs a --baseline":         {Strict: true},
		"needs a run":                {SaveTrace: "trace.json", Engine: "none"},
		"leave out --replay":         {Replay: "trace.json", RequireRun: true},
		"is not a trace":             {Replay: "go.mod"},
		"--server picks a server of": {Server: "notes"},
	} {
		if _, err := Scan(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReplayJudgesASavedTraceAndSaysSo(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{"server.js": ""})
	call := &trace.Call{Role: trace.Ordinary, Method: mcp.MethodCallTool, Name: "greet", End: 2, Reply: &mcp.Reply{}}
	recorded := trace.Trace{Engine: "ebpf", Home: "/h", Runs: []*trace.Run{{
		Listings: []trace.Listing{{Definitions: mcp.Definitions{Tools: []mcp.Tool{{Name: "greet"}}}}},
		Calls:    []*trace.Call{call},
		Activity: trace.Activity{Events: []trace.Event{{Time: 1, Op: trace.Write, Path: "/h/.bashrc"}}},
	}}}
	file := filepath.Join(t.TempDir(), "trace.json")
	if err := recorded.Save(file); err != nil {
		t.Fatal(err)
	}
	o := Options{Target: dir, Replay: file, Timelines: true}
	if _, err := Scan(t.Context(), o); err == nil || !strings.Contains(err.Error(), "name that server's directory") {
		t.Errorf("another server's trace gave %v", err)
	}
	recorded.Server = filepath.Base(dir)
	if err := recorded.Save(file); err != nil {
		t.Fatal(err)
	}
	r, err := Scan(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	if len(r.Findings) != 1 || r.Findings[0].Rule != rules.CapabilityViolation {
		t.Fatalf("found %+v", r.Findings)
	}
	if !slices.Equal(r.Timelines[0].Shows, []string{r.Findings[0].Fingerprint()}) {
		t.Errorf("the timelines are %+v", r.Timelines)
	}
	if len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "the server was not run") {
		t.Errorf("the warnings are %q", r.Warnings)
	}
}

func TestReproducingLineHoldsNoSecret(t *testing.T) {
	s := server{Options: Options{Env: []string{"API_TOKEN=real-value", "MODE=a b"}}.withDefaults()}
	s.ran = &dynamic.Result{}
	call := &rules.Call{Method: mcp.MethodCallTool, Name: "-x", Arguments: []byte(`{"a":"it's"}`)}
	got := s.reproduce(rules.Finding{Confidence: rules.Confirmed, Call: call})
	want := `mcpscan call . '"-x"' '{"a":"it'\''s"}' --env 'API_TOKEN=${DECOY}' --env 'MODE=a b'`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAServerInsideTheScannedOneIsNamed(t *testing.T) {
	const source = "new McpServer({ name: 'a' });"
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{
		"package.json": "{}", "index.js": source, "admin/package.json": "{}", "admin/index.js": source,
	})
	r, err := Scan(t.Context(), Options{Target: dir, Engine: "none"})
	if err != nil {
		t.Fatal(err)
	}
	var skipped []string
	for _, skip := range r.Skipped {
		skipped = append(skipped, skip.What)
	}
	if !slices.Contains(skipped, "the server in admin") {
		t.Errorf("got %q", skipped)
	}
}
