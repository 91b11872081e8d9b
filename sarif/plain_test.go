package sarif

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/owenrumney/go-sarif/v2/sarif"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/report/reporttest"
	"github.com/mcpscan/mcpscan/rules"
)

func writePlain(t *testing.T, r *report.Report) ([]byte, *sarif.Run) {
	t.Helper()
	var b bytes.Buffer
	var log sarif.Report
	if err := WritePlain(&b, []*report.Report{r}); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(b.Bytes(), &log); err != nil {
		t.Fatal(err)
	}
	return b.Bytes(), log.Runs[0]
}

func TestGitLabsRules(t *testing.T) {
	for name, r := range reports(t) {
		t.Run(name, func(t *testing.T) {
			data, run := writePlain(t, r)
			reporttest.CheckHarmless(t, string(data))
			identities := map[string]bool{}
			for i, result := range run.Results {
				place, rule := result.Locations[0].PhysicalLocation, run.Tool.Driver.Rules[*result.RuleIndex]
				identities[fmt.Sprint(*result.RuleID, *place.ArtifactLocation.URI, *place.Region.StartLine)] = true
				if rule.ID != *result.RuleID || result.Fingerprints[fingerprintKey] != r.Findings[i].Fingerprint() {
					t.Errorf("%s has the rule %s and the fingerprint %v", *result.RuleID, rule.ID, result.Fingerprints)
				}
				checkPlainMessage(t, *result.Message.Text)
			}
			if len(identities) != len(r.Findings) {
				t.Errorf("GitLab would keep %d of %d findings", len(identities), len(r.Findings))
			}
		})
	}
}

func checkPlainMessage(t *testing.T, text string) {
	t.Helper()
	if length := utf8.RuneCountInString(text); length == 0 || length > 2048 {
		t.Errorf("a message has %d characters", length)
	}
	for line := range strings.Lines(text) {
		isMarkup := strings.Contains(line, "<img") || strings.Contains(line, "](") || strings.Contains(line, "@all")
		if isMarkup && !strings.HasPrefix(line, "    ") {
			t.Errorf("this would be read as Markdown: %.200q", line)
		}
	}
}

func TestPlainMessagesAreNotEscaped(t *testing.T) {
	finding := rules.Finding{
		Rule: rules.CommandInjection, Severity: rules.Critical, Tool: "a", Message: "`paths[]` runs a program.",
		Location:  rules.Location{File: "server.js", Line: 3},
		Evidence:  []string{strings.Repeat("long ", 200), strings.Repeat("long ", 200), strings.Repeat("long ", 200)},
		Reproduce: `mcpscan call . a '{"paths":["\\"]}'`,
	}
	sameLine := finding
	sameLine.Tool = "b"
	_, run := writePlain(t, &report.Report{Findings: []rules.Finding{finding, sameLine}})
	text := *run.Results[0].Message.Text
	checkPlainMessage(t, text)
	if !strings.HasPrefix(text, finding.Message+"\n\n    Evidence: ") || !strings.HasSuffix(text, finding.Reproduce) {
		t.Error(text)
	}
	if *run.Results[0].RuleID == *run.Results[1].RuleID {
		t.Error("two tools that share a line share a rule id")
	}
	if tags := fmt.Sprint(run.Tool.Driver.Rules[0].Properties["tags"]); !strings.Contains(tags, " cwe-78") {
		t.Errorf("GitLab finds no CWE in %s", tags)
	}
}

func TestPlainStaysWithinGitLabsSize(t *testing.T) {
	r := &report.Report{}
	for i := range maxPlainResults + 1 {
		r.Findings = append(r.Findings,
			rules.Finding{Rule: rules.SQLInjection, Tool: fmt.Sprint(i), Message: strings.Repeat("é", 600)})
	}
	data, run := writePlain(t, r)
	notes := run.Invocations[0].ToolExecutionNotifications
	omitted := fmt.Sprint(len(r.Findings) - len(run.Results))
	if len(data) > 10_000_000 || len(notes) != 1 || !strings.Contains(*notes[0].Message.Text, omitted) {
		t.Errorf("%d bytes, and %d notifications for %s omitted findings", len(data), len(notes), omitted)
	}
}
