package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

// This file arranges a report for html.tmpl.

// maxListed bounds each long list of the page.
const maxListed = 300

// capped is the start of a list, and how many items follow it.
type capped[T any] struct {
	Items []T
	More  int
}

func first[T any](items []T, n int) capped[T] {
	n = min(n, len(items))
	return capped[T]{items[:n], len(items) - n}
}

type link struct{ ID, Text, Class string }

type serverView struct {
	*Report
	ID, Name, Result, Effort string
	// Tone is the worst severity, else "partial" or "clean".
	Tone         string
	Alerts       []listView
	Flaws, Notes capped[findingView]
	Grid         capped[toolView]
	Lists        []listView
	Unexamined   listView
	Calls        []callsView
}

type listView struct {
	Title  string
	Urgent bool
	capped[string]
}

type findingView struct {
	rules.Finding
	ID, Who, Title, Fix, Request, Traced string
	Source                               *sourceView
	Path                                 []stepView
	Seen                                 capped[string]
	Calls                                []link
	Others                               capped[findingView]
}

type sourceView struct {
	Line                int
	Before, Span, After string
}

type stepView struct {
	rules.Step
	Label  string
	Source *sourceView
}

type toolView struct {
	Tool
	CallsID  string
	Cells    []cellView
	Findings capped[link]
}

type cellView struct {
	Label string
	capped[string]
}

// callsView is the calls of one tool, or the phases.
type callsView struct {
	ID, Name string
	Open     bool
	Count    int
	Calls    []callView
}

type callView struct {
	Timeline
	ID string
	// Span reaches to the reply or to the last effect, whichever came later.
	Span     time.Duration
	Findings []link
}

func viewOf(r *Report, id string) serverView {
	v := serverView{Report: r, ID: id, Name: cmp.Or(r.Server, "report"), Tone: "clean"}
	v.Result, v.Effort = r.summary()
	if worst, _ := r.Worst(); worst > rules.Info {
		v.Tone = worst.String()
	} else if len(r.Incomplete) > 0 || r.NotRun != "" {
		v.Tone = "partial"
	}
	list := func(title string, urgent bool, items []string) listView {
		return listView{title, urgent, first(items, maxListed)}
	}
	if r.NotRun != "" {
		v.Alerts = append(v.Alerts, list("Not run", true, []string{r.NotRun}))
	}
	v.Alerts = append(v.Alerts, list("Incomplete", true, r.Incomplete), list("New tools that were not reached, so not examined", true, r.NewUnreached))
	for _, s := range r.sections() {
		v.Lists = append(v.Lists, list(s.title, s.urgent, s.items))
	}
	var skipped []string
	for _, t := range r.Tools {
		if !t.Reached && !t.Phase {
			skipped = append(skipped, strings.TrimSuffix("tool "+safe.Clip(t.Name, maxName)+" was not reached: "+t.Problem, ": "))
		}
	}
	for _, s := range r.Skipped {
		skipped = append(skipped, safe.Clip(s.What, maxName)+": "+s.Why)
	}
	v.Unexamined = list("Not examined", false, skipped)

	flaws, notes := outline(r.Fresh(), r.excerpts)
	v.Flaws, v.Notes = r.findingViews(flaws, id+"-f"), r.findingViews(notes, id+"-n")
	var shown []*findingView
	for _, views := range [][]findingView{v.Flaws.Items, v.Notes.Items} {
		for i := range views {
			shown = append(shown, &views[i])
			for k := range views[i].Others.Items {
				shown = append(shown, &views[i].Others.Items[k])
			}
		}
	}
	v.addCalls(shown)
	v.addGrid(shown, flaws)
	return v
}

func (r *Report) findingViews(groups []group, id string) capped[findingView] {
	var out capped[findingView]
	room := 4 * maxListed // for all that follow a group's first
	for i, g := range groups {
		if i >= maxListed {
			out.More += len(g)
			continue
		}
		view := r.findingView(g[0], fmt.Sprint(id, i+1))
		others := first(g[1:], min(room, maxListed))
		room, view.Others.More = room-len(others.Items), others.More
		for k, f := range others.Items {
			view.Others.Items = append(view.Others.Items, r.findingView(f, fmt.Sprint(view.ID, "-", k+2)))
		}
		out.Items = append(out.Items, view)
	}
	return out
}

func (r *Report) findingView(f rules.Finding, id string) findingView {
	rule, _ := rules.Lookup(f.Rule)
	v := findingView{
		Finding: f, ID: id, Who: who(f), Title: cmp.Or(rule.Title, f.Rule), Fix: rule.Fix,
		Source: sourceOf(r.excerpts[siteOf(f)], f.Location), Seen: first(f.Evidence, maxItems),
	}
	if f.Call != nil {
		v.Request = describeCall(f.Call)
	}
	v.Request, v.Reproduce = r.mask(v.Request), r.mask(v.Reproduce)
	if f.Provenance != nil {
		v.Traced = describeProvenance(f.Provenance)
	}
	for i, step := range f.Flow {
		s := stepView{step, "then", sourceOf(r.steps[step.Location], step.Location)}
		switch last := len(f.Flow) - 1; {
		case i == last:
			s.Label = "sink"
		case i == 0:
			s.Label = "source"
		case i == maxNotes:
			s = stepView{Step: rules.Step{Message: Count(last-i, "step") + " left out"}, Label: "…"}
		case i > maxNotes:
			continue
		}
		if s.Source != nil && v.Source != nil && step.Location == f.Location {
			v.Source = nil // the path shows it
		}
		v.Path = append(v.Path, s)
	}
	return v
}

func sourceOf(e excerpt, at rules.Location) *sourceView {
	if e == (excerpt{}) {
		return nil
	}
	untab := strings.NewReplacer("\t", " ").Replace
	return &sourceView{at.Line, untab(e.before), untab(e.span), untab(e.after)}
}

func (f *findingView) link() link { return link{f.ID, f.Rule, f.Severity.String()} }

// addCalls groups the timelines by tool, and links them and their findings both ways.
func (v *serverView) addCalls(shown []*findingView) {
	byFingerprint := map[string]*findingView{}
	for _, f := range shown {
		byFingerprint[f.Fingerprint()] = f
	}
	index := map[string]int{}
	for i, t := range v.Timelines {
		if _, ok := index[t.Name]; !ok {
			index[t.Name] = len(v.Calls)
			v.Calls = append(v.Calls, callsView{ID: fmt.Sprint(v.ID, "-t", len(v.Calls)+1), Name: t.Name})
		}
		g, c := &v.Calls[index[t.Name]], callView{Timeline: t, ID: fmt.Sprint(v.ID, "-c", i+1), Span: t.Took}
		for _, e := range t.Effects {
			c.Span = max(c.Span, e.After)
		}
		for _, fingerprint := range t.Shows {
			f, isShown := byFingerprint[fingerprint]
			if !isShown {
				continue
			}
			f.Calls = append(f.Calls, link{ID: c.ID, Text: t.Role})
			if !isNote(f.Finding) {
				c.Findings, g.Open = append(c.Findings, f.link()), true
			}
		}
		g.Calls, g.Count = append(g.Calls, c), g.Count+1+t.Repeats
	}
}

// addGrid gives each tool a row: first those with flaws, then those that were not
// reached, then those that touched something.
func (v *serverView) addGrid(shown []*findingView, flaws []group) {
	ids, calls, links := map[string]string{}, map[string]string{}, map[string][]link{}
	for _, f := range shown {
		ids[f.Fingerprint()] = f.ID
	}
	for _, f := range slices.Concat(flaws...) {
		links[f.Tool] = append(links[f.Tool], link{cmp.Or(ids[f.Fingerprint()], v.ID+"-findings"), f.Rule, f.Severity.String()})
	}
	for _, f := range v.Findings {
		if f.Known && !isNote(f) {
			links[f.Tool] = append(links[f.Tool], link{v.ID + "-standing", f.Rule + " (baseline)", "info"})
		}
	}
	for _, g := range v.Calls {
		calls[g.Name] = g.ID
	}
	var ranks [4][]toolView
	for _, t := range v.Tools {
		const few = 3
		row := toolView{Tool: t, CallsID: calls[""], Cells: []cellView{
			{"Reads", first(t.Reads, few)}, {"Writes", first(t.Writes, few)}, {"Runs", first(t.Programs, few)}, {"Contacts", first(t.Hosts, few)},
		}}
		if !t.Phase {
			row.CallsID, row.Findings = calls[t.Name], first(links[t.Name], maxItems)
		}
		rank := slices.Index([]bool{len(row.Findings.Items) > 0, !t.Reached && !t.Phase, len(t.Reads)+len(t.Writes)+len(t.Programs)+len(t.Hosts) > 0, true}, true)
		ranks[rank] = append(ranks[rank], row)
	}
	v.Grid = first(slices.Concat(ranks[:]...), maxListed)
}
