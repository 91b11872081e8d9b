package gate

import (
	"cmp"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/rules"
)

func comment(line int, text string) hint.Comment {
	file := filepath.Join(root, "src", "server.js")
	return hint.Comment{At: rules.Location{File: file, Line: line - 1}, Covers: line, Text: text}
}

func ignoring(waivers ...config.Ignore) config.Settings {
	for i := range waivers {
		waivers[i].Reason = cmp.Or(waivers[i].Reason, "by design")
	}
	return config.Settings{Ignore: waivers}
}

// expectWaived checks that the report's one finding is waived or, given a warning, that it is not.
func expectWaived(t *testing.T, r *report.Report, warning string) {
	t.Helper()
	want := 0
	if warning == "" {
		want = 1
	}
	if len(r.Waived) != want || len(r.Findings) != 1-want {
		t.Errorf("%d findings are waived and %d left", len(r.Waived), len(r.Findings))
	}
	expect(t, "warnings", r.Warnings, slices.Repeat([]string{warning}, 1-want)...)
}

func TestComments(t *testing.T) {
	f := traversal("read", "path")
	f.Flow = []rules.Step{{Location: rules.Location{File: "src/server.js", Line: 4}}}
	for _, c := range []struct {
		name    string
		comment hint.Comment
		warning string
	}{
		{"on the sink", comment(10, "path-traversal by design"), ""},
		{"on a step of the flow", comment(4, "path-traversal -- by design"), ""},
		{"with a severity", comment(10, "path-traversal/high: by design"), ""},
		{"on another line", comment(11, "path-traversal by design"), "is unused: remove it"},
		{"of another rule", comment(10, "sql-injection by design"), "is unused: remove it"},
		{"misspelled", comment(10, "path-traversel by design"), "names no rule"},
		{"with no reason", comment(10, "path-traversal --"), "gives no reason"},
		{"with a digest", comment(10, "path-traversal@abc by design"), "the finding is not about one"},
	} {
		t.Run(c.name, func(t *testing.T) { expectWaived(t, pass(newReport(f), Options{}, c.comment), c.warning) })
	}
}

func TestWaiversOfTheConfig(t *testing.T) {
	for _, c := range []struct {
		name    string
		waiver  config.Ignore
		warning string
	}{
		{"its tool", config.Ignore{Tool: "read"}, ""},
		{"its directory", config.Ignore{Path: "src"}, ""},
		{"a pattern", config.Ignore{Path: "**/*.js"}, ""},
		{"on its last day", config.Ignore{Expires: "2030-06-15"}, ""},
		{"expired", config.Ignore{Expires: "2030-06-14"}, "expired on 2030-06-14"},
		{"another tool", config.Ignore{Tool: "write"}, "is unused"},
		{"another argument", config.Ignore{Argument: "backup"}, "is unused"},
		{"another directory", config.Ignore{Path: "lib"}, "is unused"},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.waiver.Rule = rules.PathTraversal
			r := pass(newReport(traversal("read", "path")), Options{Settings: ignoring(c.waiver)})
			expectWaived(t, r, c.warning)
		})
	}
}

func TestAWaiverOfATextMustNameIt(t *testing.T) {
	f := rules.Finding{Rule: rules.ToolPoisoning, Tool: "add", Definition: "now"}
	for digest, warning := range map[string]string{"now": "", "": "write `definition: now`", "before": "has lapsed"} {
		settings := ignoring(config.Ignore{Rule: f.Rule, Definition: digest})
		expectWaived(t, pass(newReport(f), Options{Settings: settings}), warning)
	}
}

func TestAWaiverWaivesOneFinding(t *testing.T) {
	wide := config.Ignore{Rule: rules.PathTraversal}
	exact := config.Ignore{Rule: rules.PathTraversal, Tool: "a"}
	scan := func(o Options) *report.Report {
		return pass(newReport(traversal("a", "path"), traversal("b", "path")), o)
	}
	r := scan(Options{Settings: ignoring(wide)})
	expectFresh(t, r, "high b path")
	expect(t, "warnings", r.Warnings, "fits 2 findings and waives one")

	// The exact waiver goes first, which leaves the wide one for the other finding.
	expectFresh(t, scan(Options{Settings: ignoring(wide, exact)}))

	// A waiver stays with the finding that it was written for.
	before := pass(newReport(traversal("b", "path")), Options{Settings: ignoring(wide)})
	expectFresh(t, scan(Options{Settings: ignoring(wide), Baseline: baselineOf(t, before)}), "high a path")
}

func TestAWaiverOfOneCauseLeavesTheOthers(t *testing.T) {
	settings := ignoring(config.Ignore{Rule: rules.SecretExposure, Cause: "A"})
	expectFresh(t, pass(newReport(exposure("A", "B")), Options{Settings: settings}), "high config B")
}

func TestAnOldWaiverDoesNotCoverANewCause(t *testing.T) {
	settings := ignoring(config.Ignore{Rule: rules.SecretExposure})
	b := baselineOf(t, pass(newReport(exposure("A")), Options{Settings: settings}))
	r := pass(newReport(exposure("A", "B")), Options{Baseline: b, Settings: settings})
	expectFresh(t, r, "high config B")
	expect(t, "warnings", r.Warnings, "does not cover what is new")

	reworded := ignoring(config.Ignore{Rule: rules.SecretExposure, Reason: "B is public too"})
	r = pass(newReport(exposure("A", "B")), Options{Baseline: b, Settings: reworded})
	expectFresh(t, r)
	expect(t, "review", r.Review, "B is public too")
}

func TestStrictModeCountsOnlyApprovedWaivers(t *testing.T) {
	scan := func(b *Baseline, strict bool) *report.Report {
		r := newReport(traversal("read", "path"))
		return pass(r, Options{Baseline: b, Strict: strict}, comment(10, "path-traversal by design"))
	}
	before := baselineOf(t, newReport())

	refused := scan(before, true)
	expectFresh(t, refused, "high read path")
	expect(t, "review in strict mode", refused.Review, "until it is approved")

	approved := scan(before, false)
	expectFresh(t, approved)
	expect(t, "review", approved.Review, "waiver: path-traversal in read, at src/server.js:9: by design")

	later := scan(baselineOf(t, approved), true)
	expectFresh(t, later)
	expect(t, "review once approved", later.Review)
}

func TestASharedWaiverIsUnusedOnlyIfNoServerUsesIt(t *testing.T) {
	settings := ignoring(
		config.Ignore{Rule: rules.PathTraversal, Shared: true},
		config.Ignore{Rule: rules.SQLInjection, Shared: true},
	)
	reports := []*report.Report{
		pass(newReport(), Options{Settings: settings}),
		pass(newReport(traversal("read", "path")), Options{Settings: settings}),
	}
	WarnUnused(reports)
	expect(t, "warnings", reports[0].Warnings, "the waiver of sql-injection")
}
