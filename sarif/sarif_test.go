package sarif

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v2/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/report/reporttest"
	"github.com/mcpscan/mcpscan/rules"
)

func write(t *testing.T, r *report.Report) ([]byte, *sarif.Run) {
	t.Helper()
	var b bytes.Buffer
	var log sarif.Report
	if err := Write(&b, r); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(b.Bytes(), &log); err != nil {
		t.Fatalf("not JSON (%v): %.300s", err, b.Bytes())
	}
	if log.Version != "2.1.0" || log.Schema == "" || len(log.Runs) != 1 {
		t.Fatalf("not a SARIF log: %.300s", b.Bytes())
	}
	return b.Bytes(), log.Runs[0]
}

// reports adds to the shared table one with every rule at every severity.
func reports(t *testing.T) map[string]*report.Report {
	all := reporttest.Reports(t)
	every := &report.Report{Root: t.TempDir(), Anchor: "c:d/package.json"}
	for _, rule := range append(rules.All(), rules.Rule{ID: "not-in-the-catalogue"}) {
		for s := rules.Info; s <= rules.Critical; s++ {
			f := rules.Finding{Rule: rule.ID, Severity: s, Confidence: rules.Likely, Subject: s.String()}
			every.Findings = append(every.Findings, f)
		}
	}
	every.Finish(nil)
	all["every rule"] = every
	return all
}

func TestOfficialSchema(t *testing.T) {
	file := filepath.Join("..", "..", "shared", "schemas", "sarif-schema-2.1.0.json")
	if _, err := os.Stat(file); err != nil {
		t.Skip("the official schema is not beside the repository:", err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(file)
	if err != nil {
		t.Fatal(err)
	}
	for name, r := range reports(t) {
		data, _ := write(t, r)
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		if err == nil {
			err = schema.Validate(document)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestGitHubsRules(t *testing.T) {
	for name, r := range reports(t) {
		t.Run(name, func(t *testing.T) {
			data, run := write(t, r)
			reporttest.CheckHarmless(t, string(data))
			hasLists := run.Results != nil && run.Tool.Driver.Rules != nil
			if !hasLists || bytes.Contains(data, []byte(": null")) || run.ColumnKind != "unicodeCodePoints" {
				t.Errorf("a required property is missing or null: %.500s", data)
			}
			if len(run.Results) != len(r.Findings) {
				t.Fatalf("%d results for %d findings", len(run.Results), len(r.Findings))
			}
			for i, result := range run.Results {
				f := r.Findings[i]
				rule := run.Tool.Driver.Rules[*result.RuleIndex]
				checkRule(t, rule, f)
				checkResult(t, result, f)
				if rule.ID != *result.RuleID {
					t.Errorf("a result of %s has the index of %s", *result.RuleID, rule.ID)
				}
			}
			invocation := run.Invocations[0]
			gaps := len(r.Incomplete) + len(r.Skipped) + min(len(r.NotRun), 1)
			isComplete := len(r.Incomplete) == 0
			if *invocation.ExecutionSuccessful != isComplete || len(invocation.ToolExecutionNotifications) != gaps {
				t.Errorf("the invocation hides a gap: %+v", invocation)
			}
			for _, n := range invocation.ToolExecutionNotifications {
				checkMessage(t, *n.Message.Text)
			}
		})
	}
}

func checkResult(t *testing.T, result *sarif.Result, f rules.Finding) {
	t.Helper()
	checkLocation(t, result.Locations[0], f.Location.File)
	checkMessage(t, *result.Message.Text)
	if got := result.PartialFingerprints["primaryLocationLineHash"]; got != f.Fingerprint() {
		t.Errorf("the fingerprint is %v, want %s", got, f.Fingerprint())
	}
	got := result.Properties
	if got["severity"] != f.Severity.String() || got["confidence"] != string(f.Confidence) {
		t.Errorf("a %s, %s finding is written as %v, %v", f.Severity, f.Confidence, got["severity"], got["confidence"])
	}
}

func checkRule(t *testing.T, rule *sarif.ReportingDescriptor, f rules.Finding) {
	t.Helper()
	for _, text := range []string{*rule.ShortDescription.Text, *rule.FullDescription.Text, *rule.Help.Text} {
		if text == "" || len(text) > 1024 {
			t.Errorf("%s has a text of %d bytes", rule.ID, len(text))
		}
	}
	want := f.Rule
	if base, _ := rules.Lookup(f.Rule); base.Severity != f.Severity {
		want += "/" + f.Severity.String()
	}
	text, _ := rule.Properties["security-severity"].(string)
	score, _ := strconv.ParseFloat(text, 64)
	band := [][2]float64{{0, 0}, {0.1, 3.9}, {4, 6.9}, {7, 8.9}, {9.1, 10}}[f.Severity]
	tags := rule.Properties["tags"].([]any)
	if rule.ID != want {
		t.Errorf("the rule is %s, want %s", rule.ID, want)
	}
	isScored := text != ""
	inBand := score >= band[0] && score <= band[1]
	if !inBand || isScored != (f.Severity > rules.Info) {
		t.Errorf("%s has the security severity %q", rule.ID, text)
	}
	if len(tags) > 10 || slices.Contains(tags, "security") != isScored {
		t.Errorf("%s has the tags %v", rule.ID, tags)
	}
}

func checkLocation(t *testing.T, at *sarif.Location, file string) {
	t.Helper()
	uri := *at.PhysicalLocation.ArtifactLocation.URI
	region := at.PhysicalLocation.Region
	parsed, err := url.Parse(uri)
	if err != nil {
		t.Fatal(err)
	}
	isRelative := parsed.Scheme == "" && !strings.HasPrefix(uri, "/")
	isEscaped := !strings.ContainsAny(uri, " é")
	if !isRelative || !isEscaped || parsed.Path != file {
		t.Errorf("%q is not a relative URI for %q", uri, file)
	}
	if min(*region.StartLine, *region.StartColumn, *region.EndLine, *region.EndColumn) < 1 {
		t.Errorf("%s has a position under 1", uri)
	}
}

func checkMessage(t *testing.T, text string) {
	t.Helper()
	bare := strings.NewReplacer("{{", "", "}}", "", `\\`, "", `\[`, "", `\]`, "").Replace(text)
	if text == "" || len(text) > 16<<10 || strings.ContainsAny(bare, "{}[]") {
		t.Errorf("the message is empty, long or unescaped: %.200q", text)
	}
}

func TestWhatScriptsRead(t *testing.T) {
	_, run := write(t, reporttest.Reports(t)["flawed"])
	injection, exposure := run.Results[1], run.Results[2]
	got := fmt.Sprint(injection.Properties["tool"], " ", injection.Properties["argument"], " ",
		len(injection.CodeFlows[0].ThreadFlows[0].Locations), " ",
		exposure.Properties["provenance"], " ", run.Properties["coverage"])
	const want = "log branch 2 " +
		"map[collisionChance:2.5e-40 matchedLength:32 sink:result source:API_TOKEN transformation:base64] " +
		"map[calls:41 engine:ebpf eventsLost:0 filesRead:0 sinksFound:2 sinksRun:1 " +
		"toolsCalled:4 toolsCompleted:3 toolsListed:4 toolsReached:3]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestLimitsDropTheLeastSevereAndSaySo(t *testing.T) {
	fixture.Slow(t, "writes reports beyond GitHub's limits of 25,000 results and 10 MB")
	noise := func() (text string) {
		for len(text) < maxText {
			text += rand.Text()
		}
		return text
	}
	for name, c := range map[string]struct {
		findings int
		message  func() string
	}{
		"many":  {maxResults + 5, func() string { return "A note." }},
		"heavy": {6000, noise},
	} {
		r := &report.Report{Findings: []rules.Finding{{Rule: rules.SQLInjection, Severity: rules.High}}}
		for i := range c.findings {
			r.Findings = append(r.Findings, rules.Finding{
				Rule: rules.PowerfulTool, Tool: fmt.Sprint(i),
				Message: c.message(), Evidence: []string{c.message(), c.message()},
			})
		}
		r.Finish(nil)
		data, run := write(t, r)
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		_, _ = w.Write(data)
		_ = w.Close()
		if len(run.Results) > maxResults || zipped.Len() > 10_000_000 {
			t.Errorf("%s: %d results in %d bytes", name, len(run.Results), zipped.Len())
		}
		if first := *run.Results[0].RuleID; first != rules.SQLInjection {
			t.Errorf("%s: the first result is of %s", name, first)
		}
		notes := run.Invocations[0].ToolExecutionNotifications
		omitted := fmt.Sprint(len(r.Findings) - len(run.Results))
		if len(notes) != 1 || !strings.Contains(*notes[0].Message.Text, omitted) {
			t.Errorf("%s: %d notifications, want one that counts %s findings", name, len(notes), omitted)
		}
	}
}

func TestHugeResultsLeaveRoomForTheRest(t *testing.T) {
	noise := func(length int) string {
		data := make([]byte, length/2)
		_, _ = rand.Read(data)
		return fmt.Sprintf("%x", data)
	}
	oneLong := rules.Finding{Rule: rules.SQLInjection, OtherArguments: []string{noise(3 * maxBytes)}}
	many := rules.Finding{Rule: rules.SQLInjection}
	for range maxSteps {
		many.OtherArguments = append(many.OtherArguments, noise(maxText))
	}
	r := &report.Report{Findings: []rules.Finding{oneLong, many, {Rule: rules.PathTraversal}}}
	if data, run := write(t, r); len(run.Results) != len(r.Findings) || len(data) > maxResultBytes {
		t.Errorf("%d results in %d bytes", len(run.Results), len(data))
	}
}
