package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/rules"
)

// This file decides what the forms for people say. The others lay it out.

// isNote reports whether a finding is folded away, so that a clean server reads as clean.
func isNote(f rules.Finding) bool { return f.Severity == rules.Info || f.Confidence == rules.Possible }

// group is findings that share a cause. The first speaks for all.
type group []rules.Finding

// outline sorts findings into groups of flaws and groups of notes.
func outline(findings []rules.Finding, excerpts map[site]excerpt) (flaws, notes []group) {
	type cause struct {
		rule           string
		severity       rules.Severity
		confidence     rules.Confidence
		at             rules.Location
		subject, shape string
	}
	var groups []group
	index := map[cause]int{}
	for _, f := range findings {
		byShape := cause{rule: f.Rule, severity: f.Severity, confidence: f.Confidence}
		byPlace := byShape
		byShape.subject, byPlace.at = f.Subject, f.Location
		if f.Rule != rules.SignatureMatch {
			byShape.shape = shape(f)
		}
		causes := []cause{byShape}
		// A note shows one message only, and a guessed location is no common cause.
		if _, exact := excerpts[siteOf(f)]; exact && !isNote(f) {
			causes = append(causes, byPlace)
		}
		i := len(groups)
		for _, c := range causes {
			if known, ok := index[c]; ok {
				i = known
			}
		}
		if i == len(groups) {
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], f)
		for _, c := range causes {
			index[c] = i
		}
	}
	for _, g := range groups {
		if isNote(g[0]) {
			notes = append(notes, g)
		} else {
			flaws = append(flaws, g)
		}
	}
	return flaws, notes
}

// shape is a finding's message without the names of its tool and argument.
func shape(f rules.Finding) string {
	words := strings.Fields(f.Message)
	for i, word := range words {
		if name := strings.Trim(word, "\"'`.,:;()"); name == f.Tool || name == f.Argument {
			words[i] = "_"
		}
	}
	return strings.Join(words, " ")
}

// who names a finding's tool and argument.
func who(f rules.Finding) string {
	if f.Tool != "" && f.Argument != "" {
		return f.Tool + " (" + f.Argument + ")"
	}
	return cmp.Or(f.Tool, f.Argument)
}

func (g group) names() []string {
	names := make([]string, len(g))
	for i, f := range g {
		names[i] = cmp.Or(who(f), place(f.Location), f.Server)
	}
	return names
}

// note returns the one line that stands for a group of notes, and where it points.
func (g group) note() (text, where string) {
	f := g[0]
	text, where = f.Message, place(f.Location)
	if f.Tool != "" && !strings.Contains(text, f.Tool) {
		text = f.Tool + ": " + text
	}
	if len(g) > 1 {
		where += fmt.Sprintf(" and %d more", len(g)-1)
	}
	return text, strings.TrimSpace(where)
}

// signatureCounts says how often each signature matched among notes, and
// returns the other notes.
func signatureCounts(notes []group) (counts []string, rest []group) {
	for _, g := range notes {
		switch f := g[0]; {
		case f.Rule != rules.SignatureMatch || f.Subject == "":
			rest = append(rest, g)
		case len(g) > 1:
			counts = append(counts, fmt.Sprintf("%s ×%d", f.Subject, len(g)))
		default:
			counts = append(counts, f.Subject)
		}
	}
	return counts, rest
}

func place(at rules.Location) string {
	switch {
	case at.File == "" || at.Line == 0:
		return at.File
	case at.Column == 0:
		return fmt.Sprintf("%s:%d", at.File, at.Line)
	}
	return fmt.Sprintf("%s:%d:%d", at.File, at.Line, at.Column)
}

func describeStep(s rules.Step) string {
	if s.Location.File == "" {
		return s.Message
	}
	return strings.TrimSuffix(s.Message, ".") + ", at " + place(s.Location)
}

func describeCall(c *rules.Call) string {
	parts := []string{c.Method, c.Name, compactJSON(c.Arguments)}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ")
}

func describeProvenance(p *rules.Provenance) string {
	return fmt.Sprintf("%s → %s (%s, %s)", p.Source, p.Sink, p.Transformation, Count(p.MatchedLength, "byte"))
}

// row is tools that fared the same and touched the same things.
type row struct {
	names   []string
	touched []string
	reached bool
}

// rows merges tools into rows: first those that touched something, then those
// that did not, and last those that were not reached.
func rows(tools []Tool) []row {
	var all []row
	index := map[string]int{}
	for _, t := range tools {
		r := row{reached: t.Reached || t.Phase}
		for _, kind := range []struct {
			verb string
			list []string
		}{{"runs", t.Programs}, {"contacts", t.Hosts}, {"writes", t.Writes}, {"reads", t.Reads}} {
			if len(kind.list) > 0 {
				r.touched = append(r.touched, kind.verb+" "+Some(kind.list, 3))
			}
		}
		switch {
		case t.Phase && len(r.touched) == 0:
			continue
		case t.Phase:
			t.Name = "(" + t.Name + ")"
		case !t.Reached && t.Calls == 0:
			r.touched = append(r.touched, strings.TrimSuffix("not called: "+t.Problem, ": "))
		case !t.Reached:
			r.touched = append(r.touched, strings.TrimSuffix("not reached: "+t.Problem, ": "))
		}
		key := fmt.Sprintf("%q", r.touched)
		i, ok := index[key]
		if !ok {
			i, index[key] = len(all), len(all)
			all = append(all, r)
		}
		all[i].names = append(all[i].names, t.Name)
	}
	rank := func(r row) int {
		if !r.reached {
			return 2
		}
		return 1 - min(len(r.touched), 1)
	}
	slices.SortStableFunc(all, func(a, b row) int { return rank(a) - rank(b) })
	for i := range all {
		if len(all[i].touched) == 0 {
			all[i].touched = []string{"nothing seen"}
		}
	}
	return all
}

// Some lists the first few items, and counts the rest.
func Some(items []string, few int) string {
	if len(items) <= few+1 {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:few], ", "), len(items)-few)
}

// Count writes a number and its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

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

// summary returns the two halves of the report's last line.
func (r *Report) summary() (result, effort string) {
	fresh := r.Fresh()
	result = verdict(fresh)
	if known := len(slices.DeleteFunc(slices.Clone(r.Findings), func(f rules.Finding) bool { return !f.Known || isNote(f) })); known > 0 {
		result = fmt.Sprintf("%s, %d in the baseline", strings.Replace(result, "no flaws", "no new flaws", 1), known)
	}
	if r.Coverage.FilesRead+r.Coverage.Calls+len(r.Findings) == 0 && r.NotRun != "" {
		result = "not examined"
	}
	if len(r.Waived) > 0 {
		result += fmt.Sprintf(", %d waived", len(r.Waived))
	}
	if len(r.Incomplete) > 0 {
		result = "incomplete scan, " + strings.Replace(result, "found", "found in what was examined", 1)
	}
	c := r.Coverage
	if r.NotRun != "" {
		effort = "not run, " + Count(c.FilesRead, "file") + " read"
	} else {
		effort = fmt.Sprintf("%d of %s reached in %s", c.ToolsReached, Count(c.ToolsListed, "tool"), Count(c.Calls, "call"))
		if c.Engine != "" {
			effort += " under " + c.Engine
		}
	}
	if r.Duration >= time.Second {
		effort += ", " + r.Duration.Round(100*time.Millisecond).String()
	} else if r.Duration > 0 {
		effort += ", " + r.Duration.Round(time.Millisecond).String()
	}
	return result, effort
}
