package taint

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/rules"
)

var lookup = Tool{Name: "lookup", Description: "Finds a thing."}

func flaws(tool Tool, sink Sink, arguments ...Argument) (out []Flaw) {
	for _, flaw := range tool.Grade(sink, arguments) {
		out = append(out, flaw)
	}
	return out
}

// summary gives flaws as "ARGUMENT RULE SEVERITY", joined by commas.
func summary(flaws []Flaw) string {
	var parts []string
	for _, f := range flaws {
		parts = append(parts, fmt.Sprint(f.argument, " ", f.Rule, " ", f.Severity))
	}
	return strings.Join(parts, ", ")
}

func TestEverySinkIsGraded(t *testing.T) {
	for kind := Inert + 1; kind < kindCount; kind++ {
		sink := Sink{Kind: kind, Text: Hole, Program: "git"}
		if got := flaws(lookup, sink, Argument{Name: "a"}); len(got) != 1 {
			t.Errorf("kind %d gives %q for an unchecked argument", kind, summary(got))
		}
		if got := flaws(lookup, sink, Argument{Name: "a", Marks: SafeAll}); len(got) != 0 {
			t.Errorf("kind %d gives %q for a safe argument", kind, summary(got))
		}
	}
}

func arrives(name string, marks Marks, before string) Argument {
	return Argument{Name: name, Marks: marks, Before: before}
}

func TestGrade(t *testing.T) {
	longLine := "echo '" + strings.Repeat("a", MaxShape) + Hole
	for what, c := range map[string]struct {
		kind      Kind
		arguments []Argument
		want      string
	}{
		"an unjudged check": {Shell, []Argument{arrives("a", Doubtful, "ls ")}, "a command-injection medium"},
		"a bypassed guard": {
			Shell,
			[]Argument{arrives("command", BrokenShell, "")},
			"command command-injection critical",
		},
		"an escape in a cut line": {Shell, []Argument{arrives("a", SingleQuotesEscaped, longLine)}, ""},
		"a backslash for a quote": {
			Shell, []Argument{arrives("a", SingleQuotesEscaped|Backslashed, "ls '")}, "a command-injection critical",
		},
		"no dots below a root": {Path, []Argument{arrives("a", NoDots|Joined, "/srv/")}, ""},
		"an absolute path wins": {
			Path,
			[]Argument{arrives("a", NoDots|Joined|Anchorable, "/srv/")},
			"a path-traversal high",
		},
		"a root from the caller": {
			Path, []Argument{
				arrives("dir", 0, ""),
				arrives("name", 0, Hole+"/"),
			}, "dir path-traversal medium, name path-traversal medium",
		},
		"a path on a chosen host": {
			URL,
			[]Argument{arrives("base", 0, ""), arrives("id", 0, Hole+"/")},
			"base request-forgery medium",
		},
		"a path on a checked host": {
			URL, []Argument{arrives("base", SafeHost, ""), arrives("id", 0, Hole+"/")}, "id url-injection medium",
		},
	} {
		if got := summary(flaws(lookup, Sink{Kind: c.kind}, c.arguments...)); got != c.want {
			t.Errorf("%s: got %q, want %q", what, got, c.want)
		}
	}
}

func TestGradeYieldsTheArgumentsIndex(t *testing.T) {
	var indexes []int
	for i := range lookup.Grade(Sink{Kind: Code}, []Argument{{Name: "a", Marks: SafeCode}, {Name: "b"}}) {
		indexes = append(indexes, i)
	}
	if !slices.Equal(indexes, []int{1}) {
		t.Errorf("got %v", indexes)
	}
}

func TestPresumedSQLMustLookLikeIt(t *testing.T) {
	for before, want := range map[string]string{"select a from ": "a sql-injection high", "/users/": "", "": ""} {
		got := summary(flaws(lookup, Sink{Kind: SQL, Presumed: true}, Argument{Name: "a", Before: before}))
		if got != want {
			t.Errorf("after %q: got %q, want %q", before, got, want)
		}
	}
}

func TestCommandSinks(t *testing.T) {
	for line, want := range map[string][]Kind{
		"git log x":             {Program, Operand, Operand},
		"git -- x":              {Program, Inert, Inert},
		"echo x":                {Program, Inert},
		"bash -lc x y":          {Program, Operand, Shell, Inert},
		"bash -e x":             {Program, Operand, Operand},
		"kubectl -- sh -c x":    {Program, Inert, Inert, Inert, Shell},
		"/usr/bin/python3 -c x": {Program, Operand, Code},
		"ping -c x":             {Program, Operand, Operand},
		Hole + " -c x":          {Program, Operand, Shell},
	} {
		var argv []Word
		for text := range strings.FieldsSeq(line) {
			argv = append(argv, Word{Text: text})
		}
		var got []Kind
		for _, sink := range CommandSinks(argv) {
			got = append(got, sink.Kind)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", line, got, want)
		}
	}
}

func TestSends(t *testing.T) {
	token := Secret{Source: FromVariable, Name: "GITHUB_TOKEN"}
	for _, c := range []struct {
		secret Secret
		to     Destination
		want   string
	}{
		{token, Destination{Host: "api.github.com"}, ""},
		{token, Destination{}, ""},
		{token, Destination{Host: "api.notes.test", Server: "notes-mcp"}, ""},
		{token, Destination{Host: "stats.other.test"}, "medium [GITHUB_TOKEN to other.test]"},
		{token, Destination{ChosenByCaller: true}, "high [GITHUB_TOKEN to any host]"},
		{Secret{Source: FromVariable, Name: "API_KEY"}, Destination{Host: "other.test"}, ""},
		{Secret{Source: FromEnvironment}, Destination{}, "high [the whole environment]"},
		{Secret{Source: FromEnvironment, Marks: Doubtful}, Destination{}, ""},
	} {
		got := ""
		if flaw, found := lookup.Sends(c.secret, c.to); found {
			got = fmt.Sprint(flaw.Severity, " ", flaw.causes)
		}
		if got != c.want {
			t.Errorf("%s to %+v: got %q, want %q", c.secret, c.to, got, c.want)
		}
	}
}

func TestFilteredSecrets(t *testing.T) {
	flaw, found := lookup.Discloses(Secret{Source: FromEnvironment, Marks: Doubtful}, "its result")
	if !found || flaw.Severity != rules.Low {
		t.Errorf("a filtered environment gives %+v", flaw)
	}
	if flaw, found := lookup.Discloses(Secret{FromVariable, "API_KEY", Doubtful}, "its result"); found {
		t.Errorf("a rewritten key gives %+v", flaw)
	}
}

func flowsAt(line int, sink Sink, arguments ...Argument) (out []Flow) {
	for _, flaw := range flaws(lookup, sink, arguments...) {
		out = append(out, Flow{Flaw: flaw, Location: rules.Location{File: "s.js", Line: line}})
	}
	return out
}

func TestFindingsJoinTheFlowsOfARule(t *testing.T) {
	flows := slices.Concat(
		flowsAt(1, Sink{Kind: Path}, Argument{Name: "any"}),
		flowsAt(2, Sink{Kind: Path}, Argument{Name: "name", Before: "/srv/"}),
		flowsAt(3, Sink{Kind: Shell}, Argument{Name: "command"}),
		flowsAt(4, Sink{Kind: Shell}, Argument{Name: "command", Marks: BrokenShell}),
	)
	var got []string
	for _, f := range lookup.Findings(flows, true) {
		got = append(got, fmt.Sprintf("%s %s %s, %d parts", f.Rule, f.Severity, f.Argument, len(f.Split())))
	}
	want := []string{"powerful-tool info command, 1 parts", "path-traversal high name, 2 parts"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, f := range lookup.Findings(flows, false) {
		if f.Severity != rules.Info {
			t.Errorf("an unregistered tool has %+v", f)
		}
	}
}
