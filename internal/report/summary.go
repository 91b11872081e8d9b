package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

// This file sums up a report for people: its last line, and the lists that come before it.

// verdict counts findings by severity. Possible ones count at theirs, as they
// do for the exit code.
func verdict(findings []rules.Finding) string {
	counts := map[rules.Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
	}
	var parts []string
	for s := rules.Critical; s > rules.Info; s-- {
		if counts[s] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[s], s))
		}
	}
	text := "no flaws found"
	if len(parts) > 0 {
		text = Count(len(findings)-counts[rules.Info], "finding") + " (" + strings.Join(parts, ", ") + ")"
	}
	if counts[rules.Info] > 0 {
		text += ", " + Count(counts[rules.Info], "note")
	}
	return text
}

// isPartial reports whether the scan left out the run, or a part of it.
func (r *Report) isPartial() bool { return len(r.Incomplete) > 0 || r.NotRun != "" }

// knownFlaws returns the findings that are in the baseline, without the notes.
func (r *Report) knownFlaws() []rules.Finding {
	var known []rules.Finding
	for _, f := range r.Findings {
		if f.Known && !isNote(f) {
			known = append(known, f)
		}
	}
	return known
}

// result says what was found. It is the first half of the report's last line.
func (r *Report) result() string {
	result := verdict(r.Fresh())
	if known := len(r.knownFlaws()); known > 0 {
		result = strings.Replace(result, "no flaws", "no new flaws", 1)
		result += fmt.Sprintf(", %d in the baseline", known)
	}
	sawNothing := r.Coverage.FilesRead == 0 && r.Coverage.Calls == 0 && len(r.Findings) == 0
	if sawNothing && r.NotRun != "" {
		result = "not examined"
	}
	if len(r.Waived) > 0 {
		result += fmt.Sprintf(", %d waived", len(r.Waived))
	}
	if len(r.Incomplete) > 0 {
		result = "incomplete scan, " + strings.Replace(result, "found", "found in what was examined", 1)
	}
	return result
}

// effort says how much was examined, and how long it took. It is the second half of the last line.
func (r *Report) effort() string {
	effort := r.describeCoverage()
	switch {
	case r.Duration >= time.Second:
		effort += ", " + r.Duration.Round(100*time.Millisecond).String()
	case r.Duration > 0:
		effort += ", " + r.Duration.Round(time.Millisecond).String()
	}
	return effort
}

func (r *Report) describeCoverage() string {
	c := r.Coverage
	if r.NotRun != "" {
		return "not run, " + Count(c.FilesRead, "file") + " read"
	}
	text := fmt.Sprintf("%d of %s reached, %d completed; %s; %s",
		c.ToolsReached, Count(c.ToolsListed, "tool"), c.ToolsCompleted, describeSinks(r.Sinks), Count(c.Calls, "call"))
	if c.Engine != "" {
		text += " under " + c.Engine
	}
	return text
}

// section is a titled list for people.
type section struct {
	title  string
	items  []string
	urgent bool
}

// sections are the lists that come of a policy, a baseline and waivers.
func (r *Report) sections() []section {
	var known, waived []string
	for _, f := range r.knownFlaws() {
		known = append(known, describeFinding(f))
	}
	for _, w := range r.Waived {
		waived = append(waived, describeFinding(w.Finding)+": "+w.Reason)
	}
	changes := "Capability changes"
	if r.Policy != nil {
		changes += " beyond the policy"
	}
	return []section{
		{title: changes, items: r.Changes, urgent: true},
		{title: "For review", items: r.Review, urgent: true},
		{title: "Warnings", items: r.Warnings, urgent: true},
		{title: "In the baseline", items: known},
		{title: "Waived", items: waived},
	}
}

func describeFinding(f rules.Finding) string {
	if name := toolAndArgument(f); name != "" {
		return fmt.Sprintf("%s %s in %s, %s", f.Severity, f.Rule, name, place(f.Location))
	}
	return fmt.Sprintf("%s %s, %s", f.Severity, f.Rule, place(f.Location))
}

// unexamined lists the tools that were not reached, those with the same problem together, and
// then all else that was left out.
func (r *Report) unexamined() (lines []string) {
	var problems []string
	names := map[string][]string{}
	for _, t := range r.Tools {
		if !t.IsUnreached() {
			continue
		}
		problem := describeUnreached(t)
		if names[problem] == nil {
			problems = append(problems, problem)
		}
		names[problem] = append(names[problem], safe.Clip(t.Name, maxName))
	}
	for _, problem := range problems[:min(len(problems), maxItems)] {
		lines = append(lines, Some(names[problem], maxNames)+": "+problem)
	}
	var others []string
	for _, problem := range problems[min(len(problems), maxItems):] {
		others = append(others, names[problem]...)
	}
	if len(others) > 0 {
		lines = append(lines, Some(others, maxNames)+": not reached")
	}
	return append(lines, describeSkips(r.Skipped)...)
}

// total returns a report that only sums up several, for their last line.
func total(reports []*Report) *Report {
	all := &Report{Server: Count(len(reports), "server")}
	notRun := 0
	for _, r := range reports {
		all.Findings = append(all.Findings, r.Findings...)
		all.Waived = append(all.Waived, r.Waived...)
		all.Incomplete = append(all.Incomplete, r.Incomplete...)
		all.Sinks = append(all.Sinks, r.Sinks...)
		all.Coverage.Add(r.Coverage)
		all.Duration += r.Duration
		if r.NotRun != "" {
			notRun++
		}
	}
	switch {
	case notRun == len(reports):
		all.NotRun = "none was run"
	case notRun > 0:
		all.Server += fmt.Sprintf(" (%d not run)", notRun)
	}
	return all
}
