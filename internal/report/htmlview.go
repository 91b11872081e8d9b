package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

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
	Unrun        capped[unrun]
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
	CallsID string
	Cells   []cellView
	// SinksFound counts its dangerous lines, SinksRun those that ran, and Unrun names those that did not.
	SinksFound, SinksRun int
	Unrun                capped[string]
	Findings             capped[link]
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
	v := serverView{
		Report:     r,
		ID:         id,
		Name:       cmp.Or(r.Server, "report"),
		Result:     r.result(),
		Effort:     r.effort(),
		Tone:       toneOf(r),
		Alerts:     alertsOf(r),
		Unexamined: listViewOf(section{title: "Not examined", items: r.unexamined()}),
		Unrun:      first(describeUnrun(r.Sinks), maxListed),
	}
	for _, s := range r.sections() {
		v.Lists = append(v.Lists, listViewOf(s))
	}
	flaws, notes := outline(r.Fresh(), r.excerpts)
	v.Flaws = r.findingViews(flaws, id+"-f")
	v.Notes = r.findingViews(notes, id+"-n")
	shown := v.shownFindings()
	v.addCalls(shown)
	v.addGrid(shown, flaws)
	return v
}

func toneOf(r *Report) string {
	if worst, _ := r.Worst(); worst > rules.Info {
		return worst.String()
	}
	if r.isPartial() {
		return "partial"
	}
	return "clean"
}

func listViewOf(s section) listView { return listView{s.title, s.urgent, first(s.items, maxListed)} }

func alertsOf(r *Report) []listView {
	var alerts []listView
	add := func(title string, items ...string) {
		alerts = append(alerts, listViewOf(section{title: title, items: items, urgent: true}))
	}
	if r.NotRun != "" {
		add("Not run", r.NotRun)
	}
	add("Incomplete", r.Incomplete...)
	add("New tools that were not reached, so not examined", r.NewUnreached...)
	return alerts
}

// shownFindings returns every finding that has a place on the page, so that links can be added to it.
func (v *serverView) shownFindings() []*findingView {
	var shown []*findingView
	for _, views := range [][]findingView{v.Flaws.Items, v.Notes.Items} {
		for i := range views {
			shown = append(shown, &views[i])
			for k := range views[i].Others.Items {
				shown = append(shown, &views[i].Others.Items[k])
			}
		}
	}
	return shown
}

func (r *Report) findingViews(groups []group, id string) capped[findingView] {
	var out capped[findingView]
	room := 4 * maxListed // This is for all findings that follow the first of a group.
	for i, g := range groups {
		if i >= maxListed {
			out.More += len(g)
			continue
		}
		view := r.findingView(g[0], fmt.Sprint(id, i+1))
		others := first(g[1:], min(room, maxListed))
		room -= len(others.Items)
		view.Others.More = others.More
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
		Finding: f, ID: id, Who: toolAndArgument(f), Title: cmp.Or(rule.Title, f.Rule), Fix: rule.Fix,
		Source: sourceOf(r.excerpts[siteOf(f)], f.Location), Seen: first(f.Evidence, maxItems),
	}
	if f.Call != nil {
		v.Request = describeCall(f.Call)
	}
	v.Request = r.mask(v.Request)
	v.Reproduce = r.mask(v.Reproduce)
	if f.Provenance != nil {
		v.Traced = describeProvenance(f.Provenance)
	}
	last := len(f.Flow) - 1
	for i, step := range f.Flow {
		s := stepView{step, "then", sourceOf(r.steps[step.Location], step.Location)}
		switch {
		case i == last:
			s.Label = "sink"
		case i == 0:
			s.Label = "source"
		case i == maxNotes:
			s = stepView{Step: rules.Step{Message: Count(last-i, "step") + " left out"}, Label: "…"}
		case i > maxNotes:
			continue
		}
		if s.Source != nil && step.Location == f.Location {
			v.Source = nil // The path shows it.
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
		tool := &v.Calls[index[t.Name]]
		c := callView{Timeline: t, ID: fmt.Sprint(v.ID, "-c", i+1), Span: t.Took}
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
				c.Findings = append(c.Findings, f.link())
				tool.Open = true
			}
		}
		tool.Calls = append(tool.Calls, c)
		tool.Count += 1 + t.Repeats
	}
}

// addGrid gives each tool a row: first those with flaws, then those that were not
// reached, then those that touched something.
func (v *serverView) addGrid(shown []*findingView, flaws []group) {
	links := v.findingLinks(shown, flaws)
	callsIDs := map[string]string{}
	for _, calls := range v.Calls {
		callsIDs[calls.Name] = calls.ID
	}
	var flawed, unreached, active, idle []toolView
	for _, t := range v.Tools {
		// The timelines of all phases are listed together, under no name.
		row := toolView{Tool: t, CallsID: callsIDs[""], Cells: cellsOf(t)}
		if !t.Phase {
			row.CallsID = callsIDs[t.Name]
			row.Findings = first(links[t.Name], maxItems)
			row.addSinks(v.sinksOf(t.Name))
		}
		switch {
		case len(row.Findings.Items) > 0:
			flawed = append(flawed, row)
		case t.IsUnreached():
			unreached = append(unreached, row)
		case t.TouchedAny():
			active = append(active, row)
		default:
			idle = append(idle, row)
		}
	}
	v.Grid = first(slices.Concat(flawed, unreached, active, idle), maxListed)
}

func (v *toolView) addSinks(sinks []Sink) {
	const few = 3
	var unrun []string
	for _, s := range sinks {
		switch s.State {
		case SinkRun:
			v.SinksRun++
		case SinkNotRun:
			unrun = append(unrun, s.line())
		}
	}
	v.SinksFound, v.Unrun = len(sinks), first(unrun, few)
}

// FoldsGrid reports whether the table of tools is so long that it starts closed.
func (v serverView) FoldsGrid() bool { return len(v.Grid.Items) > maxRows }

// findingLinks returns the links to each tool's flaws, the new ones first.
func (v *serverView) findingLinks(shown []*findingView, flaws []group) map[string][]link {
	ids := map[string]string{}
	for _, f := range shown {
		ids[f.Fingerprint()] = f.ID
	}
	links := map[string][]link{}
	for _, f := range slices.Concat(flaws...) {
		id := cmp.Or(ids[f.Fingerprint()], v.ID+"-findings")
		links[f.Tool] = append(links[f.Tool], link{id, f.Rule, f.Severity.String()})
	}
	for _, f := range v.knownFlaws() {
		links[f.Tool] = append(links[f.Tool], link{v.ID + "-standing", f.Rule + " (baseline)", "info"})
	}
	return links
}

func cellsOf(t Tool) []cellView {
	const few = 3
	return []cellView{
		{"Reads", first(t.Reads, few)},
		{"Writes", first(t.Writes, few)},
		{"Runs", first(t.Programs, few)},
		{"Contacts", first(t.Hosts, few)},
	}
}
