package sarif

import (
	"slices"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/rules"
)

// combine makes one report of several, the worst findings first, and says whose
// each finding is.
func combine(reports []*report.Report) (all *report.Report, owners []*report.Report) {
	if len(reports) == 1 {
		return reports[0], slices.Repeat(reports, len(reports[0].Findings))
	}
	all = &report.Report{}
	for severity := rules.Critical; severity >= rules.Info; severity-- {
		for _, r := range reports {
			for _, f := range r.Findings {
				if f.Severity == severity {
					all.Findings = append(all.Findings, f)
					owners = append(owners, r)
				}
			}
		}
	}
	for _, r := range reports {
		all.Version = r.Version
		all.Coverage.Add(r.Coverage)
		addNotices(all, r)
	}
	return all, owners
}

// addNotices adds a report's gaps and warnings, each under the name of its server.
func addNotices(all, r *report.Report) {
	for _, why := range r.Incomplete {
		all.Incomplete = append(all.Incomplete, r.Server+": "+why)
	}
	for _, warning := range r.Warnings {
		all.Warnings = append(all.Warnings, r.Server+": "+warning)
	}
	if r.NotRun != "" {
		all.Warnings = append(all.Warnings, r.Server+" was not run: "+r.NotRun)
	}
	for _, skip := range r.Skipped {
		all.Skipped = append(all.Skipped, report.Skip{What: r.Server + ": " + skip.What, Why: skip.Why})
	}
}
