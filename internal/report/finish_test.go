package report

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/rules"
)

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	file := filepath.Join(dir, name)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func span(file string, line, column, endColumn int) rules.Location {
	return rules.Location{File: file, Line: line, Column: column, EndLine: line, EndColumn: endColumn}
}

func TestFinishPlacesEveryFinding(t *testing.T) {
	root := t.TempDir()
	code := write(t, root, "a.js", "one\r\n\t héllo() \r\n\r\n")
	anchor := write(t, root, "package.json", "{\n}\n")
	outside := rules.Location{File: write(t, t.TempDir(), "b.js", "outside"), Line: 1}
	atAnchor := span("package.json", 1, 1, 2)
	for name, c := range map[string]struct {
		at   rules.Location
		flow []rules.Step
		want rules.Location
	}{
		"whole":          {at: span(code, 2, 4, 6), want: span("a.js", 2, 4, 6)},
		"a line":         {at: rules.Location{File: code, Line: 2}, want: span("a.js", 2, 3, 10)},
		"an empty line":  {at: rules.Location{File: code, Line: 3}, want: span("a.js", 3, 1, 2)},
		"past the end":   {at: rules.Location{File: code, Line: 9, Column: 5}, want: span("a.js", 9, 5, 6)},
		"past the line":  {at: span(code, 1, 9000, 9001), want: span("a.js", 1, 9000, 9001)},
		"a file":         {at: rules.Location{File: code}, want: span("a.js", 1, 1, 4)},
		"a missing file": {at: rules.Location{File: filepath.Join(root, "c.js"), Line: 2}, want: span("c.js", 2, 1, 2)},
		"nowhere":        {want: atAnchor},
		"outside":        {at: outside, want: atAnchor},
		"a sibling":      {at: rules.Location{File: root + "-old/a.js", Line: 1}, want: atAnchor},
		"by its flow": {
			at:   outside,
			flow: []rules.Step{{Location: outside}, {Location: span(code, 2, 4, 6)}},
			want: span("a.js", 2, 4, 6),
		},
	} {
		r := Report{Root: root, Anchor: anchor, Findings: []rules.Finding{{Location: c.at, Flow: c.flow}}}
		r.Finish(nil)
		if got := r.Findings[0].Location; got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestFinishFollowsSymlinksOnlyInsideTheRoot(t *testing.T) {
	real, root := t.TempDir(), filepath.Join(t.TempDir(), "root")
	for link, target := range map[string]string{
		root:                          real,
		filepath.Join(real, "in.js"):  write(t, real, "a.js", "inside"),
		filepath.Join(real, "out.js"): write(t, t.TempDir(), "b.js", "outside"),
	} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip("no symlinks here:", err)
		}
	}
	r := Report{Root: root, Dir: "."}
	for _, name := range []string{"in.js", "out.js"} {
		at := rules.Location{File: filepath.Join(root, name), Line: 1}
		r.Findings = append(r.Findings, rules.Finding{Subject: name, Location: at})
	}
	r.Finish(nil)
	if len(r.excerpts) != 1 || r.excerpts[siteOf(r.Findings[1])].span != "inside" {
		t.Errorf("it quotes %+v", r.excerpts)
	}
	if got := r.Findings[0].Location.File + " " + r.Findings[1].Location.File; got != ". a.js" {
		t.Errorf("placed in %s", got)
	}
}

func TestFinishKeepsTheStrongestInAFixedOrder(t *testing.T) {
	root := t.TempDir()
	at := span(write(t, root, "a.js", "one\ntwo\n"), 2, 1, 4)
	findings := []rules.Finding{
		{Rule: rules.HiddenText, Severity: rules.Low, Confidence: rules.Likely, Tool: "b"},
		{Rule: rules.HiddenText, Severity: rules.Low, Confidence: rules.Likely, Tool: "a"},
		{Rule: rules.PathTraversal, Severity: rules.Medium, Confidence: rules.Confirmed},
		{Rule: rules.PathTraversal, Severity: rules.High, Confidence: rules.Likely, Location: at},
		{Rule: rules.PathTraversal, Severity: rules.High, Confidence: rules.Confirmed},
	}
	one := Report{Root: root, Findings: slices.Clone(findings)}
	other := Report{Root: root, Findings: findings}
	slices.Reverse(other.Findings)
	one.Finish(nil)
	other.Finish(nil)
	got := one.Findings
	if len(got) != 3 || !reflect.DeepEqual(got, other.Findings) {
		t.Fatalf("got %+v\nand %+v", got, other.Findings)
	}
	if f := got[0]; f.Severity != rules.High || f.Confidence != rules.Confirmed || f.Location.Line != 2 {
		t.Errorf("the strongest is %+v", f)
	}
	if got[1].Tool != "a" {
		t.Errorf("of two that are as strong, %s comes first", got[1].Tool)
	}
	if worst, ok := one.Worst(); !ok || worst != rules.High {
		t.Errorf("the worst is %s", worst)
	}
	if _, ok := new(Report).Worst(); ok {
		t.Error("an empty report has a worst finding")
	}
}

func TestExcerptsAreShortAndHoldNoSecret(t *testing.T) {
	root, padding := t.TempDir(), strings.Repeat("é;", 50_000)
	file := write(t, root, "a.js", padding+`a="given-secret";run(x);b="key_hardcoded";`+padding)
	r := Report{
		Root: root,
		Findings: []rules.Finding{
			{Rule: rules.CommandInjection, Severity: rules.High, Location: span(file, 1, 100_018, 100_024)},
			{Rule: rules.HardcodedSecret, Severity: rules.Low, Location: span(file, 1, 100_028, 100_041)},
		},
	}
	r.Finish(Replacing("given-secret", "<A>"))
	e := r.excerpts[siteOf(r.Findings[0])]
	isMasked := strings.HasSuffix(e.before, `a="<A>";`) && strings.HasPrefix(e.after, `;b="key_*********";`)
	isShort := len(e.before+e.after) <= 1000
	if e.span != "run(x)" || !isMasked || !isShort {
		t.Errorf("got %+v", e)
	}
}
