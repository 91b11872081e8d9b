package report

import (
	"fmt"
	"slices"
	"strings"
)

// This file makes the rows of the table of what each tool touched.

// row is tools that fared the same and touched the same things.
type row struct {
	names   []string
	touched []string
	reached bool
}

// rows merges tools into rows: first those that touched something, then those
// that did not, and last those that were not reached.
func rows(tools []Tool) []row {
	var active, idle, unreached []row
	for _, r := range mergeTools(tools) {
		switch {
		case !r.reached:
			unreached = append(unreached, r)
		case len(r.touched) > 0:
			active = append(active, r)
		default:
			r.touched = []string{"nothing seen"}
			idle = append(idle, r)
		}
	}
	return slices.Concat(active, idle, unreached)
}

func mergeTools(tools []Tool) []row {
	var merged []row
	index := map[string]int{}
	for _, t := range tools {
		if t.Phase && !t.TouchedAny() {
			continue
		}
		touched := describeTouched(t)
		key := fmt.Sprintf("%q", touched)
		i, seen := index[key]
		if !seen {
			i = len(merged)
			index[key] = i
			merged = append(merged, row{touched: touched, reached: !t.IsUnreached()})
		}
		name := t.Name
		if t.Phase {
			name = "(" + name + ")"
		}
		merged[i].names = append(merged[i].names, name)
	}
	return merged
}

// describeTouched says what a tool touched, and why it was not reached if it was not.
func describeTouched(t Tool) []string {
	var touched []string
	add := func(verb string, items []string) {
		if len(items) > 0 {
			touched = append(touched, verb+" "+Some(items, 3))
		}
	}
	add("runs", t.Programs)
	add("contacts", t.Hosts)
	add("writes", t.Writes)
	add("reads", t.Reads)
	if !t.IsUnreached() {
		return touched
	}
	if t.Calls == 0 {
		return append(touched, withProblem("not called", t))
	}
	return append(touched, withProblem("not reached", t))
}

// withProblem adds the tool's last error to a text, if it had one.
func withProblem(text string, t Tool) string { return strings.TrimSuffix(text+": "+t.Problem, ": ") }

// capRows keeps a table short, and counts the tools that it leaves out. Rows
// of tools that were not reached have room of their own.
func capRows(all []row) (shown []row, hidden int) {
	reachedRoom := maxRows
	unreachedRoom := maxItems
	for _, r := range all {
		room := &unreachedRoom
		if r.reached {
			room = &reachedRoom
		}
		if *room == 0 {
			hidden += len(r.names)
			continue
		}
		*room--
		shown = append(shown, r)
	}
	return shown, hidden
}
