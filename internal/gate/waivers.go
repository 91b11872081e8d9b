package gate

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/hint"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/words"
	"github.com/mcpscan/mcpscan/rules"
)

// waiver is an entry of the config, or a comment.
type waiver struct {
	config.Ignore
	at rules.Location
	// covers is the line that a comment speaks of.
	covers int
}

func (w waiver) String() string {
	return fmt.Sprintf("the waiver of %s at %s:%d", w.Rule, w.at.File, w.at.Line)
}

func (g *Gate) relative(file string) string {
	if rel, err := filepath.Rel(g.r.Root, file); err == nil {
		file = rel
	}
	return filepath.ToSlash(file)
}

func (g *Gate) warn(format string, values ...any) {
	g.r.Warnings = append(g.r.Warnings, fmt.Sprintf(format, values...))
}

// waivers lists those that are well formed and still hold, the comments first.
func (g *Gate) waivers(comments []hint.Comment) (out []waiver) {
	for _, c := range comments {
		w := waiver{at: rules.Location{File: g.relative(c.At.File), Line: c.At.Line}, covers: c.Covers}
		head, reason, _ := strings.Cut(strings.Join(strings.Fields(c.Text), " "), " ")
		w.Rule, w.Definition, _ = strings.Cut(strings.TrimRight(head, ":,"), "@")
		w.Rule, _, _ = strings.Cut(w.Rule, "/") // as code scanning shows it, with a severity
		w.Reason = strings.TrimLeft(reason, "-: ")
		if _, ok := rules.Lookup(w.Rule); !ok {
			g.warn("%s names no rule: %s", w, words.Suggest(w.Rule, config.RuleIDs()))
		} else if w.Reason == "" {
			g.warn("%s does not count, since it gives no reason", w)
		} else {
			out = append(out, w)
		}
	}
	for _, ignore := range g.Settings.Ignore {
		w := waiver{Ignore: ignore, at: rules.Location{File: g.relative(g.Config.File), Line: ignore.Line}}
		if w.Path != "" {
			w.Path = path.Join(path.Dir(w.at.File), strings.ReplaceAll(w.Path, `\`, "/"))
		}
		if w.Expires != "" && w.Expires < g.Now.UTC().Format(time.DateOnly) {
			g.warn("%s expired on %s", w, w.Expires)
		} else {
			out = append(out, w)
		}
	}
	return out
}

// fits reports whether the waiver points at the finding. A comment may stand at any
// step of its flow, so that tools which share a sink can be waived one by one.
func (w waiver) fits(f rules.Finding) bool {
	if w.Rule != f.Rule || w.Tool != "" && w.Tool != f.Tool || w.Argument != "" && w.Argument != f.Argument {
		return false
	}
	if w.covers == 0 {
		return w.Path == "" || doublestar.MatchUnvalidated(w.Path, f.Location.File) || doublestar.MatchUnvalidated(w.Path+"/**", f.Location.File)
	}
	on := func(at rules.Location) bool { return at.File == w.at.File && at.Line == w.covers }
	return on(f.Location) || on(rules.Location{File: f.Location.File, Line: f.Location.EndLine}) ||
		slices.ContainsFunc(f.Flow, func(s rules.Step) bool { return on(s.Location) })
}

// waivedAs is how a baseline remembers that a finding was waived.
func waivedAs(f rules.Finding) string {
	arguments := slices.Sorted(slices.Values(append([]string{f.Argument}, f.OtherArguments...)))
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q%q%q%q%q", f.Rule, f.Tool, arguments, f.Subject, f.Definition)))
}

func (g *Gate) waive(waivers []waiver) {
	r := g.r
	fitting := func(w waiver) (out []int) {
		for i, f := range r.Findings {
			if w.fits(f) {
				out = append(out, i)
			}
		}
		return out
	}
	wasWaived := func(i int) bool { return g.base != nil && slices.Contains(g.base.Waived, waivedAs(r.Findings[i])) }
	// The most exact go first, so that a wider one is left for another finding.
	slices.SortStableFunc(waivers, func(a, b waiver) int { return len(fitting(a)) - len(fitting(b)) })
	for _, w := range waivers {
		fits := fitting(w)
		exact := slices.DeleteFunc(slices.Clone(fits), func(i int) bool { return r.Findings[i].Definition != w.Definition })
		switch {
		case len(fits) == 0 && w.Shared:
			r.SharedUnused = append(r.SharedUnused, w.String())
		case len(fits) == 0 && r.NotRun == "" && len(r.Incomplete) == 0:
			g.warn("%s is unused: remove it", w)
		case len(fits) == 0:
			g.warn("%s is unused, though the server was not run in full", w)
		case len(exact) == 0:
			g.warn("%s %s", w, w.lapse(r.Findings[fits[0]].Definition))
		default:
			i := exact[max(slices.IndexFunc(exact, wasWaived), 0)]
			f := r.Findings[i]
			if len(exact) > 1 {
				g.warn("%s fits %d findings and waives one, that of %s", w, len(exact), cmp.Or(f.Tool, f.Location.File))
			}
			if g.base == nil || wasWaived(i) || g.review(fmt.Sprintf("waiver: %s in %s, at %s:%d: %s", f.Rule, cmp.Or(f.Tool, f.Location.File), w.at.File, w.at.Line, w.Reason)) {
				r.Waived = append(r.Waived, report.Waived{Finding: f, Reason: w.Reason, At: w.at, Key: waivedAs(f)})
				r.Findings = slices.Delete(r.Findings, i, i+1)
			}
		}
	}
}

// lapse says why a waiver on a definition does not hold, and how to write one that does.
func (w waiver) lapse(digest string) string {
	how := "`definition: " + digest + "`"
	if w.covers > 0 {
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
	for _, w := range reports[0].SharedUnused {
		if !slices.ContainsFunc(reports, func(r *report.Report) bool { return !slices.Contains(r.SharedUnused, w) }) {
			reports[0].Warnings = append(reports[0].Warnings, w+" is unused by any server: remove it")
		}
	}
}
