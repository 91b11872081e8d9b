// Package gate decides which findings fail a scan: those that are neither in the
// baseline nor waived. It also lists what a change asks a reviewer to accept.
package gate

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/rules"
)

// Options say what a gate goes by.
type Options struct {
	// Baseline may be nil. Alone is set when the scan has one server.
	Baseline *Baseline
	Alone    bool
	// Strict counts only what the baseline had accepted already.
	Strict bool
	// Config is nil without one, and Settings are the server's part of it.
	Config   *config.Config
	Settings config.Settings
	Now      time.Time
}

// Gate is the gate of one server's report.
type Gate struct {
	Options
	report *report.Report
	// base is nil without a baseline, and empty for a server that it lacks.
	base *baselineServer
	mu   sync.Mutex
}

// New opens the gate of a report that has its server's name and policy. In strict
// mode it puts back the baseline's policy, and drops the settings that are new.
func New(r *report.Report, o Options) *Gate {
	g := &Gate{Options: o, report: r}
	if o.Baseline != nil {
		g.base = o.Baseline.serverOf(r, o.Alone)
		g.reviewPolicy()
	}
	g.Settings.Skip = g.acceptedSkips(o.Settings.Skip)
	g.Settings.Severities = g.acceptedSeverities(o.Settings.Severities)
	return g
}

func (g *Gate) acceptedSkips(tools []string) []string {
	return slices.DeleteFunc(slices.Clone(tools), func(tool string) bool {
		return !g.Accepts("the tool `" + tool + "` is not called")
	})
}

func (g *Gate) acceptedSeverities(asked map[string]rules.Severity) map[string]rules.Severity {
	accepted := maps.Clone(asked)
	for _, rule := range slices.Sorted(maps.Keys(asked)) {
		mayLower := asked[rule] < rules.Critical
		if mayLower && !g.Accepts(fmt.Sprintf("`%s` counts as %s", rule, asked[rule])) {
			delete(accepted, rule)
		}
	}
	return accepted
}

func (g *Gate) warn(format string, values ...any) {
	g.report.Warnings = append(g.report.Warnings, fmt.Sprintf(format, values...))
}

// review lists something that the baseline did not have, and reports whether it counts.
func (g *Gate) review(text string) bool {
	if g.Strict {
		text += " (does not count until it is approved)"
	}
	if !slices.Contains(g.report.Review, text) {
		g.report.Review = append(g.report.Review, text)
	}
	return !g.Strict
}

// Accepts reports whether something that narrows the scan counts, and records it.
func (g *Gate) Accepts(exclusion string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.needsReview(exclusion) && !g.review(exclusion) {
		return false
	}
	g.recordExclusion(exclusion)
	return true
}

func (g *Gate) needsReview(exclusion string) bool {
	if g.base == nil {
		return false
	}
	// A baseline of version 0 recorded no exclusions, so only strict mode takes one for new.
	if g.base.Version == 0 && !g.Strict {
		return false
	}
	return !slices.Contains(g.base.Exclusions, exclusion)
}

func (g *Gate) recordExclusion(exclusion string) {
	if !slices.Contains(g.report.Exclusions, exclusion) {
		g.report.Exclusions = append(g.report.Exclusions, exclusion)
	}
}

// LeavesOut reports whether a pattern of a .gitignore counts. One that hides no
// source needs no review.
func (g *Gate) LeavesOut(pattern string, hides bool) bool {
	exclusion := "source under `" + pattern + "` of a .gitignore is not read"
	if hides {
		return g.Accepts(exclusion)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.Strict {
		g.recordExclusion(exclusion)
	}
	return true
}

func (g *Gate) reviewPolicy() {
	old, next := g.base.policy, g.report.Policy
	switch {
	case old == nil && next == nil:
	case next == nil:
		g.review("policy: it is removed")
	case old == nil:
		g.review("policy: it is new; the server " + describe(next.Union(g.Now)))
	default:
		for _, change := range policy.Diff(old, next, g.Now) {
			g.review("policy: " + change.Text)
		}
	}
	if g.Strict {
		g.report.Policy = old
	}
}

func describe(g policy.Grants) string {
	if g.Empty() {
		return "touches nothing"
	}
	return policy.Describe(g)
}

// Grade raises the findings that a removed check has opened, and then gives findings
// the severities that the config asks for.
func (g *Gate) Grade(findings []rules.Finding) {
	for i := range findings {
		f := &findings[i]
		if g.base != nil {
			*f = g.raiseUnguarded(*f)
		}
		severity, isSet := g.Settings.Severities[f.Rule]
		if !isSet {
			continue
		}
		if f.Confidence == rules.Possible {
			severity = min(severity, rules.Low)
		}
		f.Regrade(severity)
	}
}

// Close takes the waived findings out of a finished report, and marks those that
// the baseline has.
func (g *Gate) Close(comments []hint.Comment) {
	r := g.report
	g.waive(g.waivers(comments))
	if g.base != nil {
		g.markKnown()
		g.warnOfBaseline()
		g.listChanges()
	}
	r.Sort()
	for _, tool := range r.Tools {
		if tool.IsUnreached() && !g.knowsTool(tool.Name) {
			r.NewUnreached = append(r.NewUnreached, tool.Name)
		}
	}
}

// knowsTool reports whether the baseline's run listed the tool or, without such a run,
// whether the policy does.
func (g *Gate) knowsTool(name string) bool {
	if g.base != nil && g.base.observed != nil {
		return g.base.observed.Allows(name, g.Now)
	}
	return g.report.Policy != nil && g.report.Policy.Allows(name, g.Now)
}

func (g *Gate) markKnown() {
	var marked []rules.Finding
	for _, f := range g.report.Findings {
		marked = append(marked, g.base.mark(f)...)
	}
	g.report.Findings = marked
}

// warnOfBaseline says why old findings may show as new, if there is a reason.
func (g *Gate) warnOfBaseline() {
	engine := g.report.Coverage.Engine
	switch {
	case g.base.Server == "":
		g.warn("the baseline does not have this server, so every finding is new")
	case g.base.Engine != engine:
		g.warn("the baseline was made by the engine %s and this scan by %s, so old findings may show as new",
			g.base.Engine, engine)
	case g.base.Incomplete:
		g.warn("the baseline's scan was incomplete, so old findings may show as new")
	}
}

// listChanges compares what the server did in the two scans, unless it is held to a policy.
func (g *Gate) listChanges() {
	r := g.report
	ranInBoth := g.base.observed != nil && r.Observed != nil
	if r.Policy != nil || !ranInBoth {
		return
	}
	for _, change := range policy.Diff(g.base.observed, r.Observed, g.Now) {
		r.Changes = append(r.Changes, change.Text)
	}
}
