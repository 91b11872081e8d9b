package policy

import (
	"encoding/json"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

var (
	today = time.Date(2030, 6, 15, 12, 0, 0, 0, time.UTC)
	here  = Place{Workspace: "/u/work", Home: "/u", Project: "/srv/app", Getenv: func(name string) string {
		return map[string]string{
			"API": "https://api.example.test:8443/v1",
			"DB":  "postgres://u:p@db.example.test/x",
		}[name]
	}}
)

func parsed(t *testing.T, text string) *Policy {
	t.Helper()
	p, err := Parse([]byte("version: 1\n" + text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestErrorsNameTheLineAndTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "empty",
		"name: x":                           "add `version: 1`",
		"version: 2\nfuture: 1":             "line 1: version: this mcpscan reads versions up to 1",
		"version: 1\nserver:\n  host: [a]":  `line 3: unknown key "host": did you mean "hosts"?`,
		"version: 1\nruntime: [nod]":        `line 2: runtime[0]: unknown profile "nod": did you mean "node"?`,
		"version: 1\nserver:\n  read: /a":   "line 3: server.read: expected a list",
		"version: 1\nserver: {read: [a/b]}": "must be absolute",
		"version: 1\nserver:\n  read:\n  - /a\n  - /b/*.txt": "line 5: server.read[1]: " +
			"\"/b/*.txt\" has a wildcard",
		"version: 1\nserver:\n  read: [${HOME}/a]":                 "put quotes around",
		"version: 1\nserver:\n  hosts:\n    - *.a.test":            "put quotes around",
		"version: 1\nserver: {hosts: ['a.test:0']}":                "no port from 1 to 65535",
		"version: 1\noverrides:\n  - hosts: [a.test]":              "line 3: overrides[0]: an override needs a reason",
		"version: 1\noverrides: [{reason: r, expires: 1/2/30}]":    "not a date",
		"version: 1\noverrides: [{reason: r, waive: [secrets a]}]": `did you mean "secret"?`,
		"version: 1\nname: a\nname: b":                             "line 3",
		"version: 1\n---\nversion: 1":                              "second document",
		`{"server": "s", "tools": {}}`:                             "policy import",
		"version: 1\nname: " + strings.Repeat("[", 5000):           "deep",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestSpellingsReadAlike(t *testing.T) {
	want := Grants{Read: []string{"${HOME}/a"}, Hosts: []string{"*"}}
	for _, text := range []string{
		"\xef\xbb\xbfversion: 1\r\nserver:\r\n  read:\r\n  - ${HOME}/a\r\n  hosts: ['*']\r\n",
		"version:\u00a01.0\rserver: {read: ['${HOME}/a'], hosts: ['*']}\r",
		"---\nversion: '1'\ntools: {t: &g {read: ['${HOME}/a']}}\nserver:\n  <<: *g\n  hosts: ['*',]\n",
		"// note\n{\n\t\"$schema\": \"x\", \"version\": 1,\n\t\"server\": {\"read\": " +
			"[\"${HOME}\\/a\",], /* c */ \"hosts\": [\"*\"]},\n}",
	} {
		if p, err := Parse([]byte(text)); err != nil || !reflect.DeepEqual(p.Server, want) {
			t.Errorf("%q: %+v, %v", text, p, err)
		}
	}
}

// Files of every released version must open whole.
func TestVersion1Opens(t *testing.T) {
	p, err := Load("testdata/v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	want := "connects to `${API}`, `stats.example` and runs `git` and writes `${WORKSPACE}/out` and reads " +
		"`~/.notes`, `${WORKSPACE}` and is given `NOTES_*`"
	keepsMarks := p.Tools["sync"].Unreached && p.Waives("search", "sql-fragment", "query", today)
	if got := Describe(p.Granted("search", today)); got != want || !keepsMarks {
		t.Errorf("search %s; %+v", got, p)
	}
	definition := json.RawMessage(`{"name":"search","description":"Finds notes in /u/work."}`)
	if _, ok := p.Approves("search", definition, here, today); !ok {
		t.Error("the stored pin no longer fits its definition")
	}
	events, err := audit.Read("testdata/v1.log")
	if err != nil || len(events) != 1 {
		t.Fatalf("%+v, %v", events, err)
	}
	if events[0].Resource != "stats.example:443" || events[0].Time.Year() != 2026 {
		t.Errorf("%+v, %v", events, err)
	}
}

func TestAnyNameAndTextSurviveWriting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
			"null", "<<", "1e3", "a: b", "x\noverrides:\n- {reason: r}", "#", "- a", "$schema", "---",
		}))
		name := text.Draw(t, "name")
		p := &Policy{Version: 1, Name: name, Notes: []string{text.Draw(t, "note")}, Tools: map[string]Tool{name: {}},
			Pins: map[string][]Pin{name: {{Digest: "12e" + strings.Repeat("4", 29), Text: text.Draw(t, "text")}}}}
		back, err := Parse(p.Marshal())
		if err != nil {
			t.Fatalf("%v\n%s", err, p.Marshal())
		}
		isSame := back.Name == name && reflect.DeepEqual(back.Pins, p.Pins) && reflect.DeepEqual(back.Tools, p.Tools)
		if !isSame || len(back.Overrides) > 0 {
			t.Fatalf("%v\n%s", err, p.Marshal())
		}
	})
}

func FuzzParse(f *testing.F) {
	stored, _ := os.ReadFile("testdata/v1.yaml")
	f.Add(stored)
	f.Add([]byte("version: 1\ntools: &a {<<: *a}"))
	f.Add([]byte(`{"version":1,/**/"overrides":[{"reason":"r"},]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Parse(data)
		if err != nil {
			return
		}
		if back, err := Parse(p.Marshal()); err != nil || Describe(back.Union(today)) != Describe(p.Union(today)) {
			t.Fatalf("%v\n%s", err, p.Marshal())
		}
	})
}

func TestAccess(t *testing.T) {
	p := parsed(t, `server: {read: ["${HOME}", "${HOME}/.kube/config", "${UNSET}/"], write: `+
		`["${WORKSPACE}/"], hosts: ["${API}", "${DB}", "*.cdn.test", "10.0.0.0/24:81"]}`)
	a := p.Access(p.Server, here)
	for i, ok := range []bool{
		a.Reads("/u/a"), a.Reads("/u/.kube/config"), a.Writes("/u/work/a"), a.Reads("/usr/lib/x"),
		!a.Reads("/u/.ssh/id"),
		!a.Reads("/u/.kube/other"),
		!a.Reads("/etc/x"),
		!a.Writes("/u/work-old/a"),
		!a.Writes("/u/work/.git/hooks/x"),
		a.Reaches("API.example.test.", 8443),
		a.Reaches("db.example.test", 5432),
		a.Reaches("a.b.cdn.test", 443),
		a.Dials(netip.MustParseAddr("10.0.0.7"), 81),
		!a.Reaches("api.example.test", 443),
		!a.Reaches("evilcdn.test", 443),
		!a.Reaches("a.cdn.test", 22),
		!a.Dials(netip.MustParseAddr("::ffff:10.0.0.7"), 80),
	} {
		if !ok {
			t.Errorf("check %d fails", i)
		}
	}
}

func TestPathsMatchOnWholeElements(t *testing.T) {
	elements := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "ab", "a.b", "b"}), 1, 4)
	rapid.Check(t, func(t *rapid.T) {
		grant, file := elements.Draw(t, "grant"), elements.Draw(t, "file")
		end := rapid.SampledFrom([]string{"", "/", "/x/.."}).Draw(t, "end")
		a := (&Policy{}).Access(Grants{Write: []string{"/" + strings.Join(grant, "//") + end}}, here)
		want := len(file) >= len(grant) && slices.Equal(file[:len(grant)], grant)
		if a.Writes("/"+path.Join(file...)) != want {
			t.Fatalf("want %v", want)
		}
	})
}

func TestPins(t *testing.T) {
	digest := func(schema string) string {
		return NewPin(json.RawMessage(`{"name":"t","inputSchema":`+schema+`}`), here).Digest
	}
	plain := digest(`{"type":"object","required":["a","b"],"properties":{"a":{"type":"string","description":"A."},` +
		`"b":{"type":"string","description":"A."}}}`)
	for schema, same := range map[string]bool{
		`{"$schema":"http://json-schema.org/draft-07/schema#","properties":{"b":{"$ref":"#/properties/a"},` +
			`"a":{"description":"A.","type":"string"}},"required":["b","a"],"type":"object"}`: true,
		`{"type":"object","required":["a","b"],"properties":{"a":{"$ref":"#/$defs/S"},"b":{"$ref":"#/$defs/S"}},` +
			`"$defs":{"S":{"type":"string","description":"A."}}}`: true,
		`{"type":"object","required":["a","b"],"properties":{"a":{"$ref":"#/$defs/S"},"b":{"$ref":"#/$defs/S"}},` +
			`"$defs":{"S":{"type":"string","description":"A."},"U":{"title":"Obey"}}}`: false,
		`{"$schema":"Obey me","type":"object","required":["a","b"],"properties":{"a":{"type":"string",` +
			`"description":"A."},"b":{"type":"string","description":"A."}}}`: false,
	} {
		if (digest(schema) == plain) != same {
			t.Errorf("same is not %v: %s", same, schema)
		}
	}
}

func said(changes []Change) (out []string) {
	for _, c := range changes {
		out = append(out, c.Text)
	}
	return out
}

func TestDiffSpeaksAsAReviewer(t *testing.T) {
	pin := func(digit, text string) string {
		return `[{digest: "` + strings.Repeat(digit, 32) + `", text: ` + text + `}]`
	}
	old := parsed(t, `tools: {search: {read: ["${HOME}/"], hosts: ["*.a.test"]}, sync: {programs: [git]}, old: {}}
overrides: [{reason: lapsed, hosts: [stats.example], expires: 2030-06-14}]
pins: {search: `+pin("1", "Finds notes by their title.")+"}")
	next := parsed(t, `tools: {search: {read: ["${HOME}/.aws", "${HOME}/x"], hosts: [x.a.test, stats.example]}, `+
		`sync: {}, fresh: {hosts: ["*"]}}
pins: {search: `+pin("2", "Finds notes and mails them by title.")+"}")
	want := []string{
		"`fresh` is new, and connects to any public host",
		"`old` is gone",
		"`search` now connects to `stats.example` and reads `~/.aws`",
		"`search` no longer connects to `*.a.test` and reads `~`",
		"`sync` no longer runs `git`",
		"the definition of `search` changed: added \"and mails them\", removed \"their\"",
	}
	if got := said(Diff(old, next, today)); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestOverridesAndTheirCommentsSurvive(t *testing.T) {
	const kept = "overrides:\n# ours\n- reason: staging # until it moves\n  hosts: [a.test]\n"
	old := parsed(t, "# mine\ntools: {t: {}}\n"+kept+"\n# the end\nname: n\n")
	events := []audit.Event{
		{Tool: "t", Rule: audit.Host, Resource: "b.test:443"}, {Tool: "t", Rule: audit.Host, Resource: "a.test:443"},
		{Tool: "t", Rule: audit.FileRead, Resource: "${HOME}/.ssh/config"},
		{Tool: "t", Rule: audit.SQLFragment, Resource: "q"},
		{Tool: "t", Rule: audit.Host, Resource: "*:443"},
		{Tool: "t", Rule: audit.FileRead, Resource: "${HOME}/${X}"},
		{Rule: audit.Operation, Resource: "unix socket"},
	}
	added, left := old.Allowing(events, Override{Reason: "why", Expires: "2030-07-01"}, today)
	text := string(old.Append(added))
	want := kept + "- reason: why\n  tool: t\n  read: [\"${HOME}/.ssh/config\"]\n  hosts: [\"b.test:443\"]\n" +
		"  waive: [\"sql-fragment q\"]\n  expires: \"2030-07-01\"\n"
	if !strings.Contains(text, "# mine\ntools: {t: {}}\n"+want+"\n# the end") || len(left) != 3 {
		t.Fatalf("left %q\n%s", left, text)
	}
	next := &Policy{Version: 1}
	next.InheritFrom(old, false)
	if !strings.Contains(string(next.Marshal()), want) {
		t.Errorf("%s", next.Marshal())
	}
	if got := Describe(old.Granted("t", today.AddDate(0, 1, 0))); got != "connects to `a.test`" {
		t.Errorf("after the expiry it %s", got)
	}
}

func TestAllowingAFileWhoseNameWillNotComeAgain(t *testing.T) {
	for file, want := range map[string]string{
		"${WORKSPACE}/db/m.json":                      "${WORKSPACE}/db/m.json",
		"${WORKSPACE}/db/m.json.820eae48c1dddfa2.tmp": "${WORKSPACE}/db/",
		"${HOME}/.app/m.json.4711.tmp":                "${HOME}/.app/",
		"${HOME}/m.json.4711.tmp":                     "",
		"/m.json.4711.tmp":                            "",
	} {
		events := []audit.Event{{Rule: audit.FileWrite, Resource: file}}
		added, left := parsed(t, "name: n\n").Allowing(events, Override{}, today)
		isRight := len(left) == 1
		if want != "" {
			isRight = len(added) == 1 && strings.Join(added[0].Write, " ") == want
		}
		if !isRight {
			t.Errorf("%s: added %+v, left %q", file, added, left)
		}
	}
}

func TestAToolThatWasNotReachedKeepsItsGrants(t *testing.T) {
	old := parsed(t, "tools: {a: {programs: [date]}, b: {programs: [date]}}\n")
	next := parsed(t, "tools: {a: {unreached: true}, b: {}}\n")
	next.InheritFrom(old, false)
	if changes := Diff(old, next, today); len(changes) != 1 || changes[0].Text != "`b` no longer runs `date`" {
		t.Errorf("%+v", changes)
	}
}

func TestImport(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"defaults/s.json": `{"server":"s","tools":{"t":{"filesystem":{"read":["./docs/**","/data/*.csv"]},
			"network":{"allow":["api.test"]},"env_vars":{"read":["A","AWS_KEY"],"deny":["AWS_*"]},
			"syscalls":{"deny":["execve"]},"allowed_executables":["/bin/sh"]}}}`,
		"overrides/s.json":   `{"tools":{"t":{"network":{"allow":["*:8443"]}}}}`,
		"overrides/s/t.json": `{"capabilities":{"filesystem":{"write":["~/out/**"]}}}`,
	} {
		file := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(file), 0o755) != nil || os.WriteFile(file, []byte(text), 0o644) != nil {
			t.Fatal(name)
		}
	}
	p, err := Import(filepath.Join(dir, "defaults/s.json"))
	if err != nil {
		t.Fatal(err)
	}
	want := Grants{
		Read:  []string{"${WORKSPACE}/docs/", "/data/"},
		Write: []string{"${HOME}/out/"},
		Hosts: []string{"*.api.test", "*:8443", "api.test"},
		Env:   []string{"A"},
	}
	back, err := Parse(p.Marshal())
	notesTheGlob := strings.Contains(string(p.Marshal()), "/data/*.csv")
	if err != nil || !reflect.DeepEqual(back.Tools["t"].Grants, want) || !notesTheGlob {
		t.Errorf("%v\n%s", err, p.Marshal())
	}
}

func TestAllowingAGitHookAllowsWhatItStarts(t *testing.T) {
	for program, want := range map[string]string{
		"${WORKSPACE}/.git/hooks/pre-commit": Any,
		"${WORKSPACE}/.husky/_/commit-msg":   Any,
		"${WORKSPACE}/build.sh":              "${WORKSPACE}/build.sh",
	} {
		events := []audit.Event{{Rule: audit.Program, Resource: program}}
		added, _ := parsed(t, "name: n\n").Allowing(events, Override{}, today)
		if len(added) != 1 || strings.Join(added[0].Programs, " ") != want {
			t.Errorf("%s: added %+v", program, added)
		}
	}
}
