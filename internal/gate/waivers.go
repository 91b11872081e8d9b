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
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/text/words"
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

// fits returns the parts of the finding that the waiver points at. A comment may stand at
// any step of its flow, so that tools which share a sink can be waived one by one.
func (w waiver) fits(f rules.Finding) []rules.Part {
	otherRule := w.Rule != f.Rule && !isSameText(w.Rule, w.Definition, f)
	if otherRule || w.Tool != "" && w.Tool != f.Tool {
		return nil
	}
	return slices.DeleteFunc(f.Split(), func(p rules.Part) bool {
		otherArgument := w.Argument != "" && w.Argument != p.Argument
		otherCause := w.Cause != "" && w.Cause != p.Cause
		return otherArgument || otherCause || !w.standsAt(f, p)
	})
}

func (w waiver) standsAt(f rules.Finding, p rules.Part) bool {
	if w.covers == 0 {
		file := p.Location.File
		return w.Path == "" || doublestar.MatchUnvalidated(w.Path, file) || doublestar.MatchUnvalidated(w.Path+"/**", file)
	}
	on := func(at rules.Location) bool { return at.File == w.at.File && at.Line == w.covers }
	onSpan := func(at rules.Location) bool { return on(at) || on(rules.Location{File: at.File, Line: at.EndLine}) }
	if onSpan(p.Location) {
		return true
	}
	// The flow is that of the finding's own argument, or of those that share its line.
	sharesFlow := p.Argument == f.Argument || p.Location == f.Location
	return sharesFlow && slices.ContainsFunc(f.Flow, func(s rules.Step) bool { return on(s.Location) })
}

func digest(values ...any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, strings.Repeat("%q", len(values)), values...)))
}

// findingKey is how a baseline remembers which finding was waived.
func findingKey(f rules.Finding) string {
	arguments := slices.Sorted(slices.Values(append([]string{f.Argument}, f.OtherArguments...)))
	return digest(f.Rule, f.Tool, arguments, f.Subject, f.Definition)
}

// key is how a baseline remembers the waiver, wherever it stands.
func (w waiver) key() string { return digest(w.Rule, w.Tool, w.Argument, w.Cause, w.Path, w.Reason) }

// partKey is how it remembers what the waiver was used for.
func (w waiver) partKey(p rules.Part) string { return digest(w.key(), p.Argument, p.Cause) }

func (g *Gate) wasWaived(key string) bool {
	return g.base != nil && slices.Contains(g.base.Waived, key)
}

// accepted returns the parts that the waiver fits. One that the baseline already had
// was written for what it covered there, and accepts nothing more.
func (g *Gate) accepted(w waiver, f rules.Finding) []rules.Part {
	return slices.DeleteFunc(w.fits(f), func(p rules.Part) bool { return g.wasWaived(w.key()) && !g.wasWaived(w.partKey(p)) })
}

func (g *Gate) waive(waivers []waiver) {
	r := g.r
	fitting := func(w waiver) (out []int) {
		for i, f := range r.Findings {
			if len(w.fits(f)) > 0 {
				out = append(out, i)
			}
		}
		return out
	}
	// The most exact go first, so that a wider one is left for another finding.
	slices.SortStableFunc(waivers, func(a, b waiver) int { return len(fitting(a)) - len(fitting(b)) })
	for _, w := range waivers {
		fits := fitting(w)
		exact := slices.DeleteFunc(slices.Clone(fits), func(i int) bool { return !r.Findings[i].IsAboutText(w.Definition) })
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
			g.apply(w, exact)
		}
	}
}

// apply uses the waiver on one of the findings that it fits: the one that it was used on before.
func (g *Gate) apply(w waiver, candidates []int) {
	r := g.r
	familiarity := func(i int) (n int) {
		parts := g.accepted(w, r.Findings[i])
		if len(parts) > 0 {
			n++
			if g.wasWaived(findingKey(r.Findings[i].With(parts))) {
				n++
			}
		}
		return n
	}
	i := slices.MaxFunc(candidates, func(a, b int) int { return familiarity(a) - familiarity(b) })
	f := r.Findings[i]
	parts, where := g.accepted(w, f), cmp.Or(f.Tool, f.Location.File)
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
	// A baseline of version 1 knows only that the whole finding was waived.
	waivedWhole := g.wasWaived(findingKey(f)) && g.base.Version < report.StandingVersion
	if f.Definition != "" { // it may have had the waiver's rule and digest there
		named := f
		named.Rule, named.Definition = w.Rule, w.Definition
		waivedWhole = waivedWhole || g.wasWaived(findingKey(named))
	}
	unchanged := waivedWhole || g.wasWaived(findingKey(waived)) && (g.wasWaived(w.key()) || len(waived.Causes) == 0)
	if g.base != nil && !unchanged && !g.review(fmt.Sprintf("waiver: %s in %s, at %s:%d: %s", f.Rule, where, w.at.File, w.at.Line, w.Reason)) {
		return
	}
	keys := []string{findingKey(waived), w.key()}
	for _, p := range parts {
		keys = append(keys, w.partKey(p))
	}
	r.Waived = append(r.Waived, report.Waived{Finding: waived, Reason: w.Reason, At: w.at, Keys: keys})
	rest := slices.DeleteFunc(f.Split(), func(p rules.Part) bool {
		return slices.ContainsFunc(parts, func(gone rules.Part) bool {
			return gone.Argument == p.Argument && gone.Cause == p.Cause && gone.Location == p.Location
		})
	})
	if len(rest) == 0 {
		r.Findings = slices.Delete(r.Findings, i, i+1)
	} else {
		f.Known = waivedWhole
		r.Findings[i] = f.With(rest)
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
