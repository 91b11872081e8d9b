package report_test

import (
	"encoding/xml"
	"io"
	"testing"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/report/reporttest"
	"github.com/mcpscan/mcpscan/rules"
)

func TestJUnitIsRedJustWhenTheGateIs(t *testing.T) {
	reports := reporttest.Reports(t)
	reports["known"] = &report.Report{Findings: []rules.Finding{{Severity: rules.Critical, Known: true}}}
	for name, r := range reports {
		t.Run(name, func(t *testing.T) {
			written := render(t, func(w io.Writer) error { return report.WriteJUnit(w, rules.High, r) })
			reporttest.CheckHarmless(t, written)
			var got struct {
				Suite struct {
					Failures int `xml:"failures,attr"`
					Errors   int `xml:"errors,attr"`
					Cases    []struct {
						Name string `xml:"name,attr"`
					} `xml:"testcase"`
				} `xml:"testsuite"`
			}
			if err := xml.Unmarshal([]byte(written), &got); err != nil {
				t.Fatal(err)
			}
			worst, found := r.Worst()
			fails, isIncomplete := found && worst >= rules.High, len(r.Incomplete) > 0
			if (got.Suite.Failures > 0) != fails || (got.Suite.Errors > 0) != isIncomplete {
				t.Errorf("%d failures and %d errors", got.Suite.Failures, got.Suite.Errors)
			}
			names := map[string]bool{}
			for _, c := range got.Suite.Cases {
				names[c.Name] = true
			}
			if len(names) != len(got.Suite.Cases) || len(names) <= len(r.Findings) {
				t.Errorf("%d names for %d cases and %d findings", len(names), len(got.Suite.Cases), len(r.Findings))
			}
			if name == "flawed" {
				golden(t, name+".xml", written)
			}
		})
	}
}
