package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

const (
	// maxTimelines bounds the calls that are told beside those behind findings.
	maxTimelines = 1000
	maxEffects   = 30
	// maxTold bounds the characters told of one text. maskReach is far wider, so that
	// a secret is masked before it can be cut in two.
	maxTold   = 500
	maskReach = 32 << 10
)

// Timelines tells the calls and phases in order, and counts those that it leaves
// out. It keeps every one that a finding rests on, and shares the rest among tools.
func (j *Judge) Timelines(findings []rules.Finding) (told []report.Timeline, left int) {
	shows := j.behind(findings)
	kept, index := j.sample(shows), map[string]int{}
	for _, c := range j.calls {
		if !kept[c] {
			left++
			continue
		}
		var evidence []string
		for _, i := range shows[c] {
			evidence = append(evidence, findings[i].Evidence...)
		}
		t := j.timeline(c, evidence)
		t.Shows = shows[c]
		key := fmt.Sprintf("%q%v%v%v", []string{t.Name, t.Role, t.Detail, t.Arguments, t.Reply}, t.IsError, t.Shows, t.MoreEffects)
		for _, e := range t.Effects {
			key += "\n" + e.Text
		}
		if i, seen := index[key]; seen {
			told[i].Repeats++
		} else {
			index[key], told = len(told), append(told, t)
		}
	}
	return told, left
}

// behind gives each call the indexes of the findings that rest on it.
func (j *Judge) behind(findings []rules.Finding) map[*call][]int {
	type request struct{ method, name, arguments, outage string }
	made := map[request][]*call{}
	for _, c := range j.calls {
		r := request{c.Method, c.Name, string(c.Arguments), c.Outage}
		if c.isPhase() {
			r = request{}
		}
		made[r] = append(made[r], c)
	}
	shows := map[*call][]int{}
	for i, f := range findings {
		if f.Call != nil {
			for _, c := range made[request{f.Call.Method, f.Call.Name, string(f.Call.Arguments), f.Call.Outage}] {
				shows[c] = append(shows[c], i)
				if control := j.byMarker[c.Control]; control != nil && !slices.Contains(shows[control], i) {
					shows[control] = append(shows[control], i)
				}
			}
		} else if f.Confidence == rules.Confirmed {
			for _, c := range made[request{}] {
				if f.Phase == string(c.Role) {
					shows[c] = append(shows[c], i)
				}
			}
		}
	}
	return shows
}

// sample keeps the calls behind findings, then each tool's first call in each role,
// then its second, and so on.
func (j *Judge) sample(shows map[*call][]int) map[*call]bool {
	type kind struct {
		name string
		role trace.Role
	}
	kept, turn, count := map[*call]bool{}, map[*call]int{}, map[kind]int{}
	var rest []*call
	for _, c := range j.calls {
		if kept[c] = len(shows[c]) > 0; !kept[c] {
			k := kind{c.Name, c.Role}
			turn[c] = 2 * count[k]
			if count[k]++; c.Marker != "" {
				turn[c]++ // ordinary calls go first
			}
			rest = append(rest, c)
		}
	}
	slices.SortStableFunc(rest, func(a, b *call) int { return cmp.Compare(turn[a], turn[b]) })
	for _, c := range rest[:min(len(rest), maxTimelines)] {
		kept[c] = true
	}
	return kept
}

func (j *Judge) tell(text string) string {
	return safe.Clip(j.Mask(safe.Clip(text, maskReach)), maxTold)
}

func (j *Judge) timeline(c *call, evidence []string) report.Timeline {
	t := report.Timeline{Role: string(c.Role), Took: time.Duration(max(c.End-c.Start, 0))}
	if !c.isPhase() {
		t.Name, t.Arguments, t.Reply, t.IsError = j.tell(cmp.Or(c.Name, c.Method)), j.tell(string(c.Arguments)), j.tell(c.Outcome()), !c.Completed()
	}
	if c.Outage != "" {
		t.Detail = "network " + c.Outage
	} else if c.Rule != "" {
		t.Detail = "tries " + c.Rule
	}
	effects := slices.CompactFunc(j.effects(c), func(a, b effect) bool { return a.text == b.text })
	// What a finding quotes has room of its own, so that a busy call cannot bury it.
	room := map[bool]int{true: maxEffects, false: maxEffects}
	for _, e := range effects {
		gist := strings.TrimSuffix(strings.TrimPrefix(e.text, "sent "), " (not there)")
		quoted := slices.ContainsFunc(evidence, func(line string) bool { return strings.Contains(line, gist) })
		if room[quoted]--; room[quoted] < 0 {
			t.MoreEffects++
			continue
		}
		t.Effects = append(t.Effects, report.Effect{After: time.Duration(max(e.time-c.Start, 0)), Text: j.tell(e.text), Evidence: quoted})
	}
	return t
}
