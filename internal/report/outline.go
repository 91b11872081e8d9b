package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

// This file groups findings and puts them into words. Each format for people lays them out.

// isNote reports whether a finding is folded away, so that a clean server reads as clean.
func isNote(f rules.Finding) bool { return f.Severity == rules.Info || f.Confidence == rules.Possible }

// group is findings that share a cause. The first speaks for all.
type group []rules.Finding

// groupKey is something that the findings of a group have in common.
type groupKey struct {
	rule           string
	severity       rules.Severity
	confidence     rules.Confidence
	at             rules.Location
	subject, shape string
}

// groupKeys returns what may put a finding in a group: its message, and perhaps its place.
func groupKeys(f rules.Finding, excerpts map[site]excerpt) []groupKey {
	byMessage := groupKey{rule: f.Rule, severity: f.Severity, confidence: f.Confidence, subject: f.Subject}
	if f.Rule != rules.SignatureMatch {
		byMessage.shape = shape(f)
	}
	// A note shows one message only, and a guessed location is no common cause.
	_, hasLine := excerpts[siteOf(f)]
	if !hasLine || isNote(f) {
		return []groupKey{byMessage}
	}
	byPlace := groupKey{rule: f.Rule, severity: f.Severity, confidence: f.Confidence, at: f.Location}
	return []groupKey{byMessage, byPlace}
}

// outline sorts findings into groups of flaws and groups of notes.
func outline(findings []rules.Finding, excerpts map[site]excerpt) (flaws, notes []group) {
	var groups []group
	index := map[groupKey]int{}
	for _, f := range findings {
		keys := groupKeys(f, excerpts)
		i := len(groups)
		for _, key := range keys {
			if known, ok := index[key]; ok {
				i = known
			}
		}
		if i == len(groups) {
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], f)
		for _, key := range keys {
			index[key] = i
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

// unitNoun says what kind of thing a finding's Tool names, as far as its call shows.
func unitNoun(f rules.Finding) string {
	nouns := map[string]string{mcp.MethodGetPrompt: "Prompt", mcp.MethodReadResource: "Resource"}
	if f.Call == nil {
		return "Tool"
	}
	return cmp.Or(nouns[f.Call.Method], "Tool")
}

// toolAndArgument names a finding's tool and argument.
func toolAndArgument(f rules.Finding) string {
	if f.Tool != "" && f.Argument != "" {
		return f.Tool + " (" + f.Argument + ")"
	}
	return cmp.Or(f.Tool, f.Argument)
}

func (g group) names() []string {
	names := make([]string, len(g))
	for i, f := range g {
		names[i] = cmp.Or(toolAndArgument(f), place(f.Location), f.Server)
	}
	return names
}

// note returns the one line that stands for a group of notes, and where it points.
func (g group) note() (text, where string) {
	f := g[0]
	text = f.Message
	where = place(f.Location)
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

// describeSkips gives each a line, or one line to many that have the same reason.
func describeSkips(skips []Skip) (lines []string) {
	const few = 3
	skipped := map[string][]string{}
	for _, s := range skips {
		skipped[s.Why] = append(skipped[s.Why], safe.Clip(s.What, maxName))
	}
	for _, s := range skips {
		switch all := skipped[s.Why]; {
		case len(all) > few:
			lines = append(lines, Some(all, few-1)+": "+s.Why)
			delete(skipped, s.Why)
		case len(all) > 0:
			lines = append(lines, safe.Clip(s.What, maxName)+": "+s.Why)
		}
	}
	return lines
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
