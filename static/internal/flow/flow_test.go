package flow

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/static/internal/files"
	"github.com/mcpscan/mcpscan/static/internal/source"
	"github.com/mcpscan/mcpscan/static/internal/syntax"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

func analyzeText(t *testing.T, name, text string) source.Result {
	t.Helper()
	if !syntax.Available {
		t.Skip("the script parsers need cgo")
	}
	file := files.File{Path: name, Language: files.LanguageOf(name), Text: []byte(text)}
	tree, err := syntax.Parse(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	noImports := func(*Source, string) *Source { return nil }
	return Analyze(t.Context(), []*Source{{File: file, Name: name, Tree: tree}}, noImports)
}

// Each pair of bodies looks alike, and the language decides whether the argument gets to eval.
func TestWhatDiffersByLanguage(t *testing.T) {
	for what, c := range map[string]struct {
		js, python     string
		inJS, inPython bool
	}{
		"a variable of a block": {
			js:     `let x = "1"; if (ready()) { let x = a }; eval(x)`,
			python: "x = '1'\nif ready():\n    x = a\neval(x)", inPython: true,
		},
		"replace without a count": {
			js: `eval(a.replace('"', ""))`, inJS: true,
			python: `eval(a.replace('"', ""))`,
		},
		"the operator %": {
			js:     `eval("f(%s)" % a)`,
			python: `eval("f(%s)" % a)`, inPython: true,
		},
		"the receiver of join": {
			js: `eval([a].join(" "))`, inJS: true,
			python: `eval(" ".join([a]))`, inPython: true,
		},
		"a loop over a record": {
			js: `for (const x of new Map([["k", a]])) eval(x)`, inJS: true,
			python: "for x in {'k': a}:\n    eval(x)",
		},
	} {
		js := analyzeText(t, "s.js", `s.tool("t", {}, ({ a }) => { `+c.js+` })`)
		python := analyzeText(t, "s.py", "@s.tool()\ndef t(a):\n    "+strings.ReplaceAll(c.python, "\n", "\n    "))
		if inJS, inPython := len(js.Findings) > 0, len(python.Findings) > 0; inJS != c.inJS || inPython != c.inPython {
			t.Errorf("%s: reported in JavaScript %t, and in Python %t", what, inJS, inPython)
		}
	}
}

// A kind of sink or effect that has no model would panic.
func TestEveryTableEntryHasAModel(t *testing.T) {
	calls := slices.Concat(slices.Sorted(maps.Keys(sinks)), slices.Sorted(maps.Keys(effects)))
	var body strings.Builder
	for _, name := range calls {
		fmt.Fprintf(&body, "require(%q)(a, a);\n", name)
	}
	var got []string
	for _, f := range analyzeText(t, "s.js", `s.tool("t", {}, ({ a }) => {`+body.String()+`})`).Findings {
		got = append(got, f.Rule)
	}
	for _, want := range strings.Fields("command-injection code-injection path-traversal") {
		if !slices.Contains(got, want) {
			t.Errorf("got %q, without %s", got, want)
		}
	}
}

func TestJudgePattern(t *testing.T) {
	for _, c := range []struct {
		pattern      string
		matches      bool
		shows, lacks taint.Marks
	}{
		{`^\w+$`, true, taint.SafeAll, 0},
		{`^[\w-]+$`, true, taint.SafeShell | taint.SafePath, taint.SafeOption},
		{`^(?!-)[\w./-]+$`, true, taint.SafeOption, taint.SafePath},
		{`^\w+`, true, 0, taint.SafeAll},
		{"[;|&$`]", false, taint.SafeShell, taint.BrokenShell},
		{`[;|]`, false, taint.BrokenShell, taint.SafeShell},
		{`(a)\1`, true, taint.Doubtful, taint.SafeAll},
	} {
		p := judgePattern(c.pattern)
		got := p.failing
		if c.matches {
			got = p.matching
		}
		if !got.HasAll(c.shows) || got.Has(c.lacks) {
			t.Errorf("%s shows %b, want %b and none of %b", c.pattern, got, c.shows, c.lacks)
		}
	}
}
