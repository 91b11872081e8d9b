package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

const (
	// maxTimelines bounds the calls that are shown beside those behind findings.
	maxTimelines = 1000
	maxEffects   = 30
	// maxTextLength bounds the characters shown of one text. maxMaskedLength is far
	// larger, so that a secret is masked before it can be cut in two.
	maxTextLength   = 500
	maxMaskedLength = 32 << 10
)

// Timelines shows the calls and phases in order, and counts those that it leaves
// out. It keeps every one that a finding rests on, and shares the rest among tools.
func (j *Judge) Timelines(findings []rules.Finding) (timelines []report.Timeline, omitted int) {
	restingOn := j.findingsByCall(findings)
	kept, index := j.sample(restingOn), map[string]int{}
	for _, c := range j.in.Calls {
		if !kept[c] {
			omitted++
			continue
		}
		timeline := j.timeline(c, restingOn[c])
		key := identity(timeline)
		if i, seen := index[key]; seen {
			timelines[i].Repeats++
			continue
		}
		index[key] = len(timelines)
		timelines = append(timelines, timeline)
	}
	return timelines, omitted
}

// identity is the same for calls that went the same way, however long they took.
func identity(t report.Timeline) string {
	texts := []string{t.Name, t.Role, t.Detail, t.Arguments, t.Reply}
	for _, e := range t.Effects {
		texts = append(texts, e.Text)
	}
	return fmt.Sprintf("%q %t %q %d", texts, t.IsError, t.Shows, t.MoreEffects)
}

// findingsByCall gives each call, control and phase the findings that rest on it.
func (j *Judge) findingsByCall(findings []rules.Finding) map[*evidence.Call][]*rules.Finding {
	type request struct{ phase, method, name, arguments, outage string }
	made := map[request][]*evidence.Call{}
	for _, c := range j.in.Calls {
		key := request{"", c.Method, c.Name, string(c.Arguments), c.Outage}
		if c.IsPhase() {
			key = request{phase: string(c.Role)}
		}
		made[key] = append(made[key], c)
	}
	restingOn := map[*evidence.Call][]*rules.Finding{}
	for i := range findings {
		f := &findings[i]
		key := request{phase: f.Phase}
		if f.Call != nil {
			key = request{"", f.Call.Method, f.Call.Name, string(f.Call.Arguments), f.Call.Outage}
		}
		for _, c := range made[key] {
			restingOn[c] = append(restingOn[c], f)
			if control := j.in.ByMarker(c.Control); control != nil && !slices.Contains(restingOn[control], f) {
				restingOn[control] = append(restingOn[control], f)
			}
		}
	}
	return restingOn
}

// sample keeps the calls behind findings, then each tool's first call in each role,
// then its second, and so on.
func (j *Judge) sample(restingOn map[*evidence.Call][]*rules.Finding) map[*evidence.Call]bool {
	type kind struct {
		name string
		role trace.Role
	}
	kept, turn, count := map[*evidence.Call]bool{}, map[*evidence.Call]int{}, map[kind]int{}
	var rest []*evidence.Call
	for _, c := range j.in.Calls {
		if len(restingOn[c]) > 0 {
			kept[c] = true
			continue
		}
		k := kind{c.Name, c.Role}
		turn[c] = 2 * count[k]
		count[k]++
		if c.Marker != "" {
			turn[c]++ // Ordinary calls go first.
		}
		rest = append(rest, c)
	}
	slices.SortStableFunc(rest, func(a, b *evidence.Call) int { return cmp.Compare(turn[a], turn[b]) })
	for _, c := range rest[:min(len(rest), maxTimelines)] {
		kept[c] = true
	}
	return kept
}

// excerpt returns the masked start of a text.
func (j *Judge) excerpt(text string) string {
	return safe.Clip(j.Mask(safe.Clip(text, maxMaskedLength)), maxTextLength)
}

func (j *Judge) timeline(c *evidence.Call, findings []*rules.Finding) report.Timeline {
	t := report.Timeline{Role: string(c.Role), Took: time.Duration(max(c.End-c.Start, 0))}
	if !c.IsPhase() {
		t.Name = j.excerpt(cmp.Or(c.Name, c.Method))
		t.Arguments = j.excerpt(string(c.Arguments))
		t.Reply, t.IsError = j.excerpt(c.Outcome()), !c.Completed()
	}
	if c.Outage != "" {
		t.Detail = "network " + c.Outage
	} else if c.Rule != "" {
		t.Detail = "tries " + c.Rule
	}
	var quotes []string
	for _, f := range findings {
		t.Shows = append(t.Shows, f.Fingerprint())
		quotes = append(quotes, f.Evidence...)
	}
	// What a finding quotes has room of its own, so that a busy call cannot bury it.
	shown := map[bool]int{}
	for _, s := range slices.CompactFunc(j.steps(c), func(a, b step) bool { return a.text == b.text }) {
		words := strings.TrimSuffix(strings.TrimPrefix(s.text, "sent "), " (not there)")
		isQuoted := slices.ContainsFunc(quotes, func(line string) bool { return strings.Contains(line, words) })
		if shown[isQuoted] == maxEffects {
			t.MoreEffects++
			continue
		}
		shown[isQuoted]++
		after := time.Duration(max(s.time-c.Start, 0))
		t.Effects = append(t.Effects, report.Effect{After: after, Text: j.excerpt(s.text), Evidence: isQuoted})
	}
	return t
}
