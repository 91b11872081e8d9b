package gate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/rules"
)

// This file applies waivers to a report. Each one waives a single finding.

func (g *Gate) wasWaived(key string) bool {
	return g.base != nil && slices.Contains(g.base.Waived, key)
}

// accepted returns the parts that the waiver fits. One that the baseline already had
// was written for what it covered there, and accepts nothing more.
func (g *Gate) accepted(w waiver, f rules.Finding) []rules.Part {
	parts := w.fits(f)
	if !g.wasWaived(w.key()) {
		return parts
	}
	return slices.DeleteFunc(parts, func(p rules.Part) bool { return !g.wasWaived(w.partKey(p)) })
}

// fitting returns the indexes of the findings that the waiver fits.
func (g *Gate) fitting(w waiver) []int {
	var indexes []int
	for i, f := range g.report.Findings {
		if len(w.fits(f)) > 0 {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (g *Gate) waive(waivers []waiver) {
	// The most exact go first, so that a wider one is left for another finding.
	slices.SortStableFunc(waivers, func(a, b waiver) int { return len(g.fitting(a)) - len(g.fitting(b)) })
	for _, w := range waivers {
		fits := g.fitting(w)
		ofItsText := slices.DeleteFunc(slices.Clone(fits), func(i int) bool {
			return !g.report.Findings[i].IsAboutText(w.Definition)
		})
		switch {
		case len(fits) == 0:
			g.reportUnused(w)
		case len(ofItsText) == 0:
			g.warn("%s %s", w, w.explainMismatch(g.report.Findings[fits[0]].Definition))
		default:
			g.apply(w, ofItsText)
		}
	}
}

func (g *Gate) reportUnused(w waiver) {
	r := g.report
	switch {
	case w.Shared:
		r.SharedUnused = append(r.SharedUnused, w.String())
	case r.NotRun == "" && len(r.Incomplete) == 0:
		g.warn("%s is unused: remove it", w)
	default:
		g.warn("%s is unused, though the server was not run in full", w)
	}
}

// preference ranks the findings that a waiver fits. The one that it was used on before comes first.
func (g *Gate) preference(w waiver, f rules.Finding) int {
	parts := g.accepted(w, f)
	switch {
	case len(parts) == 0:
		return 0
	case g.wasWaived(findingKey(f.With(parts))):
		return 2
	}
	return 1
}

// apply uses the waiver on one of the findings that it fits, given by their indexes.
func (g *Gate) apply(w waiver, candidates []int) {
	r := g.report
	i := slices.MaxFunc(candidates, func(a, b int) int {
		return g.preference(w, r.Findings[a]) - g.preference(w, r.Findings[b])
	})
	f := r.Findings[i]
	parts := g.accepted(w, f)
	where := cmp.Or(f.Tool, f.Location.File)
	if len(parts) < len(w.fits(f)) {
		g.warn("%s does not cover what is new in %s: to accept that too, say so in its reason", w, where)
	}
	if len(parts) == 0 {
		return
	}
	if len(candidates) > 1 {
		g.warn("%s fits %d findings and waives one, that of %s", w, len(candidates), where)
	}

	waived := f.With(parts)
	waivedWhole := g.wasWaivedWhole(w, f)
	isNew := g.base != nil && !waivedWhole && !g.wasWaivedAlike(w, waived)
	description := fmt.Sprintf("waiver: %s in %s, at %s:%d: %s", f.Rule, where, w.at.File, w.at.Line, w.Reason)
	if isNew && !g.review(description) {
		return
	}
	keys := []string{findingKey(waived), w.key()}
	for _, p := range parts {
		keys = append(keys, w.partKey(p))
	}
	r.Waived = append(r.Waived, report.Waived{Finding: waived, Reason: w.Reason, At: w.at, Keys: keys})

	rest := withoutParts(f, parts)
	if len(rest) == 0 {
		r.Findings = slices.Delete(r.Findings, i, i+1)
		return
	}
	f.Known = waivedWhole
	r.Findings[i] = f.With(rest)
}

// wasWaivedWhole reports whether the baseline waived the finding with all its parts.
func (g *Gate) wasWaivedWhole(w waiver, f rules.Finding) bool {
	// A baseline of version 1 knows only that the whole finding was waived.
	if g.wasWaived(findingKey(f)) && g.base.predatesCauses() {
		return true
	}
	if f.Definition == "" {
		return false
	}
	// A finding about a text may have had the waiver's rule and digest in the baseline.
	f.Rule = w.Rule
	f.Definition = w.Definition
	return g.wasWaived(findingKey(f))
}

// wasWaivedAlike reports whether the baseline waived the same. A finding's key leaves
// out its causes, so one that has any needs the same waiver too.
func (g *Gate) wasWaivedAlike(w waiver, waived rules.Finding) bool {
	sameCauses := len(waived.Causes) == 0 || g.wasWaived(w.key())
	return sameCauses && g.wasWaived(findingKey(waived))
}

func withoutParts(f rules.Finding, removed []rules.Part) []rules.Part {
	return slices.DeleteFunc(f.Split(), func(p rules.Part) bool {
		return slices.ContainsFunc(removed, func(gone rules.Part) bool {
			return gone.Argument == p.Argument && gone.Cause == p.Cause && gone.Location == p.Location
		})
	})
}

// explainMismatch says why a waiver on a definition does not hold, and how to write one that does.
func (w waiver) explainMismatch(digest string) string {
	how := "`definition: " + digest + "`"
	if w.isComment() {
		how = "`" + w.Rule + "@" + digest + "`"
	}
	switch {
	case digest == "":
		return "names a definition, and the finding is not about one"
	case w.Definition == "":
		return "must name the text that it accepts: write " + how
	}
	return "has lapsed, since the text changed: review it, then write " + how
}

// WarnUnused reports the waivers that several servers share and none of them used.
func WarnUnused(reports []*report.Report) {
	first := reports[0]
	for _, w := range first.SharedUnused {
		usedIt := func(r *report.Report) bool { return !slices.Contains(r.SharedUnused, w) }
		if !slices.ContainsFunc(reports, usedIt) {
			first.Warnings = append(first.Warnings, w+" is unused by any server: remove it")
		}
	}
}
