package corpus

import (
	"path/filepath"
	"testing"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/rules"
)

func TestAFalseHighFailsItsRow(t *testing.T) {
	r := &mcpscan.Report{Findings: []rules.Finding{
		{Rule: rules.CommandInjection, Tool: "run", Severity: rules.Critical, Confidence: rules.Confirmed},
		{Rule: rules.URLInjection, Tool: "get", Severity: rules.Medium, Confidence: rules.Likely},
	}}
	r.Coverage.ToolsListed = 2
	const roles, audits = "package\tversion\trole\trule\ttool\n", "package\tversion\thigh\tprove\n"
	for list, want := range map[string]string{
		roles + "a\t1\tordinary\t-\t-":                        "FALSE",
		roles + "a\t1\tincomplete\t-\t-":                      "FALSE",
		roles + "a\t1\tfixed\tcommand-injection\trun":         "FALSE",
		roles + "a\t1\tfixed\tpath-traversal\trun":            "ok",
		roles + "a\t1\taffected\tcommand-injection\trun":      "ok",
		roles + "a\t1\taffected\turl-injection\tget":          "MISS",
		audits + "a\t1\t-\t-":                                 "FALSE",
		audits + "a\t1\tcommand-injection\tany:run":           "ok",
		audits + "a\t1\tcommand-injection\turl-injection:get": "MISS",
		audits + "a\t1\tcommand-injection,sql-injection\t-":   "MISS",
	} {
		dir := t.TempDir()
		fixture.Write(t, dir, map[string]string{"list.tsv": list})
		rows, err := readList(filepath.Join(dir, "list.tsv"))
		if err != nil {
			t.Fatal(err)
		}
		if got := rows[0].judge(r).String(); got != want {
			t.Errorf("%q: got %s, want %s", list, got, want)
		}
	}
}
