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
	r *report.Report
	// base is nil without a baseline, and empty for a server that it lacks.
	base *earlier
	mu   sync.Mutex
}

// New opens the gate of a report that has its server's name and policy. In strict
// mode it puts back the baseline's policy, and drops the settings that are new.
func New(r *report.Report, o Options) *Gate {
	g := &Gate{Options: o, r: r}
	if o.Baseline != nil {
		g.base = o.Baseline.of(r, o.Alone)
		g.reviewPolicy()
	}
	g.Settings.Skip = slices.DeleteFunc(slices.Clone(o.Settings.Skip), func(tool string) bool { return !g.Accepts("the tool `" + tool + "` is not called") })
	g.Settings.Severities = maps.Clone(o.Settings.Severities)
	for _, rule := range slices.Sorted(maps.Keys(o.Settings.Severities)) {
		if severity := o.Settings.Severities[rule]; severity < rules.Critical && !g.Accepts(fmt.Sprintf("`%s` counts as %s", rule, severity)) {
			delete(g.Settings.Severities, rule)
		}
	}
	return g
}

// review lists something that the baseline did not have, and reports whether it counts.
func (g *Gate) review(text string) bool {
	if g.Strict {
		text += " (does not count until it is approved)"
	}
	if !slices.Contains(g.r.Review, text) {
		g.r.Review = append(g.r.Review, text)
	}
	return !g.Strict
}

// Accepts reports whether something that narrows the scan counts, and records it.
func (g *Gate) Accepts(exclusion string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	counts := g.base == nil || g.base.Version == 0 && !g.Strict || slices.Contains(g.base.Exclusions, exclusion) || g.review(exclusion)
	if counts && !slices.Contains(g.r.Exclusions, exclusion) {
		g.r.Exclusions = append(g.r.Exclusions, exclusion)
	}
	return counts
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
	if !g.Strict && !slices.Contains(g.r.Exclusions, exclusion) {
		g.r.Exclusions = append(g.r.Exclusions, exclusion)
	}
	return true
}

func (g *Gate) reviewPolicy() {
	old, next := g.base.policy, g.r.Policy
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
		g.r.Policy = old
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
		if severity, ok := g.Settings.Severities[f.Rule]; ok && f.Confidence == rules.Possible {
			f.Regrade(min(severity, rules.Low))
		} else if ok {
			f.Regrade(severity)
		}
	}
}

// Close takes the waived findings out of a finished report, and marks those that
// the baseline has.
func (g *Gate) Close(comments []hint.Comment) {
	r := g.r
	g.waive(g.waivers(comments))
	if g.base != nil {
		g.compare()
	}
	r.Sort()
	for _, tool := range r.Tools {
		old := g.base != nil && g.base.observed != nil && g.base.observed.Allows(tool.Name, g.Now) ||
			(g.base == nil || g.base.observed == nil) && r.Policy != nil && r.Policy.Allows(tool.Name, g.Now)
		if !tool.Phase && !tool.Reached && !old {
			r.NewUnreached = append(r.NewUnreached, tool.Name)
		}
	}
}

func (g *Gate) compare() {
	r, base := g.r, g.base
	var marked []rules.Finding
	for _, f := range r.Findings {
		marked = append(marked, base.mark(f)...)
	}
	r.Findings = marked
	switch {
	case base.Server == "":
		r.Warnings = append(r.Warnings, "the baseline does not have this server, so every finding is new")
	case base.Engine != r.Coverage.Engine:
		r.Warnings = append(r.Warnings, fmt.Sprintf("the baseline was made by the engine %s and this scan by %s, so old findings may show as new", base.Engine, r.Coverage.Engine))
	case base.Incomplete:
		r.Warnings = append(r.Warnings, "the baseline's scan was incomplete, so old findings may show as new")
	}
	if r.Policy == nil && base.observed != nil && r.Observed != nil {
		for _, change := range policy.Diff(base.observed, r.Observed, g.Now) {
			r.Changes = append(r.Changes, change.Text)
		}
	}
}
