package sarif

import (
	"cmp"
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
					all.Findings, owners = append(all.Findings, f), append(owners, r)
				}
			}
		}
	}
	for _, r := range reports {
		sum, c := &all.Coverage, r.Coverage
		if all.Version = r.Version; c.ToolsCalled > 0 {
			sum.Engine = c.Engine
		}
		*sum = report.Coverage{
			Engine: cmp.Or(sum.Engine, c.Engine), ToolsListed: sum.ToolsListed + c.ToolsListed, ToolsCalled: sum.ToolsCalled + c.ToolsCalled,
			ToolsReached: sum.ToolsReached + c.ToolsReached, ToolsCompleted: sum.ToolsCompleted + c.ToolsCompleted,
			Calls: sum.Calls + c.Calls, EventsLost: sum.EventsLost + c.EventsLost, FilesRead: sum.FilesRead + c.FilesRead,
		}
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
	return all, owners
}
