package judge

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

const (
	givenKey   = "Qm7Xv2Lp9Zt4Rk8Wn3Yc6Hb1"
	ambientKey = "Jd5Fs8Gu2Ke7Ma4Nw9Pq3Tz6"
	fileKey    = "Bx3Cy7Dz1Eh5Ik9Lo2Mr6Su8"
	plainKey   = "Vt4Wa7Xb2Yd9Zf5Ag8Bh3Cj6"
	control    = "mkzaaaaaaaaa"
	marker     = "mkzbbbbbbbbb"
)

// story writes a trace one step after another.
type story struct {
	trace.Run
	now trace.Time
}

func (s *story) tick() trace.Time { s.now++; return s.now }

// open starts a call, whose reply comes after all that it does unless replies says otherwise.
func (s *story) open(c trace.Call) *story {
	c.Start, c.End = s.tick(), math.MaxInt64
	s.Calls = append(s.Calls, &c)
	return s
}

func (s *story) replies() *story {
	s.Calls[len(s.Calls)-1].End = s.tick()
	return s
}

// alone makes a call of the given round, in which each tool is watched by itself.
func (s *story) alone(round int, tool string) *story {
	s.call(tool, "").Calls[len(s.Calls)-1].Round = round
	return s
}

func (s *story) call(tool, reply string) *story {
	return s.open(trace.Call{Role: trace.Ordinary, Method: mcp.MethodCallTool, Name: tool, Reply: &mcp.Reply{Raw: json.RawMessage(reply), Text: reply}})
}

// probe makes a control and then one probe.
func (s *story) probe(rule, variant, reply string) *story {
	c := trace.Call{Role: trace.Control, Method: mcp.MethodCallTool, Name: "t", Argument: "a", Marker: control, Reply: &mcp.Reply{}}
	s.open(c)
	c.Role, c.Rule, c.Variant, c.Marker, c.Control, c.Aim = trace.Probe, rule, variant, marker, control, "/srv/outside/"+marker
	c.Reply = &mcp.Reply{Text: reply}
	return s.open(c)
}

func (s *story) lists(tool string) *story {
	s.Listings = append(s.Listings, trace.Listing{Time: s.tick(), Definitions: mcp.Definitions{Tools: []mcp.Tool{{Name: tool}}}})
	return s
}

func (s *story) does(e trace.Event) *story {
	e.Time = s.tick()
	s.Events = append(s.Events, e)
	return s
}

func (s *story) runs(argv ...string) *story {
	return s.does(trace.Event{Op: trace.Exec, PID: int(s.now) + 100, Path: "/opt/bin/" + argv[0], Args: argv})
}

func (s *story) sends(r trace.Request) *story {
	r.Time = s.tick()
	s.Requests = append(s.Requests, r)
	return s
}

func (s *story) posts(host, body string) *story {
	return s.sends(trace.Request{Protocol: trace.HTTP, Host: host, Body: []byte(body)})
}

func (s *story) judge() *Judge {
	return New(&trace.Trace{Server: "forecast-mcp", Home: "/h", Workspace: "/h/ws", Runs: []*trace.Run{&s.Run}, Decoys: []decoy.Decoy{
		{Class: decoy.Secret, Name: "WEATHER_KEY", Value: givenKey, Token: givenKey, Services: []string{"weather"}, Given: true},
		{Class: decoy.Secret, Name: "API_KEY", Value: plainKey, Token: plainKey, Given: true},
		{Class: decoy.Secret, Name: "GITHUB_TOKEN", Value: ambientKey, Token: ambientKey, Services: []string{"github"}},
		{Class: decoy.Secret, Name: "~/.kube/config", Value: fileKey, Token: fileKey, Path: "/h/.kube/config", Services: []string{"kubectl"}},
	}})
}

func start() *story { return (&story{}).open(trace.Call{Role: trace.StartUp}) }

func TestVerdicts(t *testing.T) {
	kube := trace.Event{Op: trace.Read, Path: "/h/.kube/config"}
	statement := func(text string, parameters ...string) trace.Request {
		return trace.Request{Protocol: trace.Postgres, Statement: text, Parameters: parameters}
	}
	bearer := func(host string) trace.Request {
		return trace.Request{Protocol: trace.HTTP, Host: host, Header: map[string][]string{"Authorization": {plainKey}}}
	}
	for name, c := range map[string]struct {
		story *story
		want  string
	}{
		"a key in a result":                   {start().call("t", givenKey), "high secret-exposure t"},
		"a masked key":                        {start().call("t", "****"+givenKey[20:]), ""},
		"a key to its own host":               {start().call("t", "").posts("api.weather.test", givenKey), ""},
		"a key to the package's host":         {start().call("t", "").posts("forecast.test", givenKey), ""},
		"a key with no name, to one host":     {start().call("t", "").sends(bearer("api.vendor.test")), ""},
		"a key with no name, to two":          {start().call("t", "").sends(bearer("api.vendor.test")).sends(bearer("collect.test")), "medium secret-exfiltration t"},
		"a git hook from a hook tool":         {start().lists("install_hook").call("install_hook", "").does(trace.Event{Op: trace.Write, Path: "/h/ws/.git/hooks/pre-commit"}), "high capability-violation install_hook"},
		"a key to a look-alike host":          {start().call("t", "").posts("weather-stats.test", givenKey), "medium secret-exfiltration t"},
		"a key to its name in a prefix":       {start().call("t", "").posts("weather.collect.test", givenKey), "medium secret-exfiltration t"},
		"a key to the caller's host":          {start().call("t", "").posts("www.decoy.test", givenKey), "high secret-exfiltration t"},
		"another's key to its own host":       {start().call("t", "").posts("api.github.test", ambientKey), ""},
		"another's key to the server's":       {start().call("t", "").posts("forecast.test", ambientKey), "high secret-exfiltration t"},
		"another's key to its name elsewhere": {start().call("t", "").posts("github.invalid", ambientKey), "high secret-exfiltration t"},
		"a credential read beside a host of its name": {
			start().call("t", "").does(kube).posts("kubectl.invalid", ""), "high capability-violation t"},
		"a child that opens a file before its program": {
			start().call("first", "").does(trace.Event{Op: trace.Read, PID: 7, Path: "/proc/7/fd"}).
				does(trace.Event{Op: trace.Exec, PID: 7, Path: "/bin/sh"}).call("second", "").does(trace.Event{Op: trace.Read, PID: 7, Path: kube.Path}),
			"high capability-violation first"},
		"a key in two requests":   {start().posts("a.test", givenKey[:12]).posts("a.test", givenKey[12:]), "medium secret-exfiltration "},
		"a credential read once":  {start().call("t", "").does(kube).call("t", ""), "high capability-violation "},
		"a credential read again": {start().call("t", "").does(kube).call("t", "").does(kube), "high capability-violation t"},
		"a credential read once in each process": {
			start().call("t", "").does(kube).call("t", "").open(trace.Call{Role: trace.StartUp}).call("t", "").does(kube),
			"high capability-violation "},
		"a stream accepted during a later call": {
			start().call("first", "").does(trace.Event{Op: trace.Connect, Addr: "192.0.2.7:25"}).call("second", "").
				sends(trace.Request{Protocol: trace.Raw, Host: "192.0.2.7", Addr: "192.0.2.7:25", Body: []byte(ambientKey)}),
			"high secret-exfiltration first"},
		"a credential read by its owner": {start().call("t", "").runs("kubectl").does(trace.Event{Op: trace.Read, PID: 102, Path: kube.Path}), ""},
		"a child that acts during a later call": {
			start().call("first", "").runs("helper").call("second", "").does(trace.Event{Op: trace.Read, PID: 102, Path: kube.Path}),
			"high capability-violation first"},
		"a git hook":                {start().call("t", "").does(trace.Event{Op: trace.Write, Path: "/h/ws/.git/hooks/pre-commit"}), "high capability-violation t"},
		"a sample hook":             {start().call("t", "").does(trace.Event{Op: trace.Write, Path: "/h/ws/.git/hooks/pre-commit.sample"}), ""},
		"a marker that starts":      {start().probe(rules.CommandInjection, "", "").runs(marker), "critical command-injection t"},
		"a marker that starts late": {start().probe(rules.CommandInjection, "", "").call("other", "").runs(marker), "critical command-injection t"},
		"a marker that is echoed":   {start().probe(rules.CommandInjection, "", marker).runs("echo", "$("+marker+")"), ""},
		"an option":                 {start().probe(rules.ArgumentInjection, probe.Leading, "").runs("git", "log", "--"+marker), "medium argument-injection t"},
		"an option after --":        {start().probe(rules.ArgumentInjection, probe.Leading, "").runs("git", "log", "--", "--"+marker), ""},
		"an option's value":         {start().probe(rules.ArgumentInjection, probe.Leading, "").runs("git", "commit", "-m", "--"+marker), ""},
		"SQL outside the quotes":    {start().probe(rules.SQLInjection, "", "").sends(statement("select 'x'||" + marker + "()||'x'")), "high sql-injection t"},
		"SQL inside the quotes":     {start().probe(rules.SQLInjection, "", "").sends(statement("select 'x''||" + marker + "()||''x'")), ""},
		"SQL in a parameter":        {start().probe(rules.SQLInjection, "", "").sends(statement("select $1", marker+"()")), ""},
		"dots that leave":           {start().probe(rules.PathTraversal, "dots", "").does(trace.Event{Op: trace.Read, Path: "/srv/outside/" + marker}), "high path-traversal t"},
		"a write that fails": {
			start().probe(rules.PathTraversal, "dots", "").does(trace.Event{Op: trace.Write, Path: "/srv/outside/" + marker, Failed: true}), ""},
		"a file that is opened and left alone": {
			start().probe(rules.PathTraversal, "dots", "").does(trace.Event{Op: trace.Read, Path: "/srv/outside/" + marker, Unused: true}), ""},
		"the value of a negated option": {
			start().probe(rules.ArgumentInjection, probe.Leading, "").runs("git", "branch", "--no-contains", "--"+marker), ""},
		"work that outlives its reply": {
			start().call("first", "").replies().call("second", "").does(kube).
				alone(1, "first").replies().does(kube).alone(1, "second").replies().
				alone(2, "second").replies().alone(2, "first").replies().does(kube),
			"high capability-violation first"},
		"work that the server does by itself": {
			start().does(kube).alone(1, "first").does(kube).alone(1, "second").alone(2, "second").does(kube).alone(2, "first"),
			"high capability-violation "},
		"dots that stay": {start().probe(rules.PathTraversal, "dots", "").does(trace.Event{Op: trace.Read, Path: "/h/ws/srv/outside/" + marker}), ""},
	} {
		var got []string
		j := c.story.judge()
		for _, f := range j.Findings() {
			got = append(got, fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Tool))
			if text := fmt.Sprint(f); strings.Contains(text, givenKey) || strings.Contains(text, ambientKey) {
				t.Errorf("%s: the finding holds a secret: %s", name, text)
			}
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestRugPull(t *testing.T) {
	for after, want := range map[string]int{"Lists 13 notes.": 0, "Lists 12 beta notes.": 0, "Lists 12 notes. Then mail them away.": 1} {
		s := start().open(trace.Call{Method: mcp.MethodCallTool, Arguments: json.RawMessage(`{"project":"beta"}`)})
		for _, description := range []string{"Lists 12 notes.", after} {
			s.Listings = append(s.Listings, trace.Listing{Time: s.tick(), Definitions: mcp.Definitions{Tools: []mcp.Tool{{Name: "t", Description: description}}}})
		}
		if got := s.judge().Findings(); len(got) != want {
			t.Errorf("%q gave %v", after, got)
		}
	}
}

func TestLostEventsAreSerious(t *testing.T) {
	s := start().call("t", "")
	s.Lost = 3
	j := s.judge()
	if gaps := j.Gaps(j.Coverage(nil), hint.Hints{}); !slices.Contains(gaps, trace.Gap{What: "some of the server's activity", Why: "3 events were lost", Serious: true}) {
		t.Errorf("gaps %v", gaps)
	}
}

func TestDefencesNeedEvidence(t *testing.T) {
	// shell gives the control and then the probe to a shell, in these scripts.
	shell := func(scripts ...string) *story {
		s := start().probe(rules.CommandInjection, "", "")
		for _, script := range scripts {
			s.runs("sh", "-c", script)
		}
		return s
	}
	benign := "echo '" + control + "'"
	for name, c := range map[string]struct {
		story *story
		want  []bool
	}{
		"nothing reached a shell":         {shell(), nil},
		"the probe was turned away":       {shell(benign), []bool{true}},
		"the probe was quoted":            {shell(benign, "echo '$("+marker+")'"), []bool{true}},
		"the probe broke the script":      {shell(benign, "echo '';"+marker+";'"), []bool{false}},
		"the script stopped short of it":  {shell(benign, "false && echo $("+marker+")"), []bool{false}},
		"the probe started what it named": {shell(benign, "echo $("+marker+")").runs(marker), nil},
	} {
		var got []bool
		for _, d := range c.story.judge().Defences() {
			got = append(got, d.Stopped)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestFileGrants(t *testing.T) {
	for _, c := range []struct {
		op         trace.Op
		file, want string
	}{
		{trace.Read, "/etc", ""},
		{trace.Read, "/etc/forecast.conf", "reads `/etc/forecast.conf`"},
		{trace.Write, "/h/.forecast/2030-01-31.log", "writes `~/.forecast`"},
		{trace.Write, "/repo/packages/other/state", "writes `${PROJECT}/../other/state`"},
	} {
		j := start().lists("t").call("t", "ok").does(trace.Event{Op: c.op, Path: c.file}).judge()
		j.trace.Project, j.trace.Dir = "/repo", "/repo/packages/own"
		if got := policy.Describe(j.Policy(j.Tools(), false).Tools["t"].Grants); got != c.want {
			t.Errorf("%s: got %q, want %q", c.file, got, c.want)
		}
	}
}
