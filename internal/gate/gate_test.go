package gate

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/sarif"
)

var (
	today = time.Date(2030, time.June, 15, 12, 0, 0, 0, time.UTC)
	root  = filepath.FromSlash("/repository")
)

func newReport(findings ...rules.Finding) *report.Report {
	r := &report.Report{Server: "notes", Root: root, Dir: ".", Coverage: report.Coverage{Engine: "ebpf"}}
	for _, f := range findings {
		f.Server = r.Server
		r.Findings = append(r.Findings, f)
	}
	return r
}

// traversal is a confirmed finding about arguments of a tool.
func traversal(tool string, arguments ...string) rules.Finding {
	return rules.Finding{
		Rule: rules.PathTraversal, Severity: rules.High, Confidence: rules.Confirmed,
		Tool: tool, Argument: arguments[0], OtherArguments: arguments[1:],
		Message: "It leaves its root.", Location: rules.Location{File: "src/server.js", Line: 10},
	}
}

// exposure is a confirmed finding about secrets that the tool "config" returns.
func exposure(secrets ...string) rules.Finding {
	return rules.Finding{
		Rule: rules.SecretExposure, Severity: rules.High, Confidence: rules.Confirmed,
		Tool: "config", Causes: secrets,
		Message: "It returns a secret.", Location: rules.Location{File: "src/server.js", Line: 20},
	}
}

func at(severity rules.Severity, f rules.Finding) rules.Finding {
	f.Severity = severity
	return f
}

// listing is a policy that has these tools and grants nothing.
func listing(tools ...string) *policy.Policy {
	p := &policy.Policy{Version: 1, Tools: map[string]policy.Tool{}}
	for _, tool := range tools {
		p.Tools[tool] = policy.Tool{}
	}
	return p
}

// pass takes a report through its gate, as a scan does.
func pass(r *report.Report, o Options, comments ...hint.Comment) *report.Report {
	o.Now = today
	o.Config = &config.Config{File: filepath.Join(root, "mcpscan.yaml")}
	g := New(r, o)
	g.Grade(r.Findings)
	g.Close(comments)
	return r
}

// baselineOf writes reports as SARIF and reads them back, so that the tests hold both sides to one format.
func baselineOf(t *testing.T, reports ...*report.Report) *Baseline {
	t.Helper()
	var log bytes.Buffer
	if err := sarif.WriteAll(&log, reports); err != nil {
		t.Fatal(err)
	}
	return parse(t, log.String())
}

func parse(t *testing.T, log string) *Baseline {
	t.Helper()
	b, err := parseBaseline([]byte(log))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// expect checks that there are as many texts as wanted, and that each holds the words wanted of it.
func expect(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, strings.Contains) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

// expectFresh checks which findings count, each given as its severity, its tool and its parts.
func expectFresh(t *testing.T, r *report.Report, want ...string) {
	t.Helper()
	var got []string
	for _, f := range r.Fresh() {
		words := []string{f.Severity.String(), f.Tool}
		for _, p := range f.Split() {
			words = append(words, p.Name())
		}
		got = append(got, strings.TrimSpace(strings.Join(words, " ")))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the findings that count are %q, want %q", got, want)
	}
}

func TestNewSettingsNeedReview(t *testing.T) {
	settings := config.Settings{
		Skip:       []string{"read"},
		Severities: map[string]rules.Severity{rules.PathTraversal: rules.Low, rules.SecretExposure: rules.Critical},
	}
	scan := func(b *Baseline, strict bool) (*report.Report, *Gate) {
		r := newReport(traversal("read", "path"), exposure("KEY"))
		g := New(r, Options{Baseline: b, Strict: strict, Settings: settings})
		g.Grade(r.Findings)
		return r, g
	}
	before := baselineOf(t, newReport())

	approved, g := scan(before, false)
	expectFresh(t, approved, "low read path", "critical config KEY")
	expect(t, "skipped", g.Settings.Skip, "read")
	expect(t, "review", approved.Review, "`read` is not called", "`path-traversal` counts as low")

	refused, g := scan(before, true)
	expectFresh(t, refused, "high read path", "critical config KEY")
	expect(t, "skipped in strict mode", g.Settings.Skip)
	expect(t, "review in strict mode", refused.Review, "until it is approved", "until it is approved")
	expect(t, "exclusions in strict mode", refused.Exclusions)

	later, g := scan(baselineOf(t, approved), true)
	expectFresh(t, later, "low read path", "critical config KEY")
	expect(t, "skipped once approved", g.Settings.Skip, "read")
	expect(t, "review once approved", later.Review)
}

func TestAPossibleFindingIsNeverGradedAboveLow(t *testing.T) {
	r := newReport(rules.Finding{Rule: rules.SignatureMatch, Confidence: rules.Possible})
	severities := map[string]rules.Severity{rules.SignatureMatch: rules.Critical}
	expectFresh(t, pass(r, Options{Settings: config.Settings{Severities: severities}}), "low")
}

func TestStrictModeRefusesAPatternThatHidesSource(t *testing.T) {
	r := newReport()
	g := New(r, Options{Baseline: baselineOf(t, newReport()), Strict: true})
	if !g.LeavesOut("*.log", false) {
		t.Error("a pattern that hides no source was refused")
	}
	if g.LeavesOut("src/", true) {
		t.Error("a new pattern that hides source counts")
	}
	expect(t, "review", r.Review, "`src/`")
	// A recorded pattern would count in the next scan, when it may hide source.
	expect(t, "exclusions", r.Exclusions)
}

func TestStrictModeKeepsTheBaselinesPolicy(t *testing.T) {
	before := newReport()
	before.Policy = listing("read")
	b := baselineOf(t, before)
	for _, strict := range []bool{false, true} {
		r := pass(newReport(), Options{Baseline: b, Strict: strict})
		expect(t, "review", r.Review, "policy: it is removed")
		if restored := r.Policy != nil; restored != strict {
			t.Errorf("with strict mode %t, the policy is %+v", strict, r.Policy)
		}
	}
}

func TestOnlyNewToolsAreNamedAsUnreached(t *testing.T) {
	before := newReport()
	before.Observed = listing("old")
	r := newReport()
	r.Tools = []report.Tool{{Name: "old"}, {Name: "new"}, {Name: "fine", Reached: true}, {Name: "idle", Phase: true}}
	pass(r, Options{Baseline: baselineOf(t, before)})
	expect(t, "unreached", r.NewUnreached, "new")
}

func TestAWeakBaselineIsWarnedOf(t *testing.T) {
	for want, change := range map[string]func(*report.Report){
		"does not have this server": func(r *report.Report) { r.Server = "other" },
		"made by the engine wasi":   func(r *report.Report) { r.Coverage.Engine = "wasi" },
		"scan was incomplete":       func(r *report.Report) { r.Incomplete = []string{"it did not start"} },
	} {
		before := newReport()
		change(before)
		expect(t, "warnings", pass(newReport(), Options{Baseline: baselineOf(t, before)}).Warnings, want)
	}
}
