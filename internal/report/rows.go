package report

import (
	"fmt"
	"slices"
	"strings"
)

// This file makes the rows of the table of what each tool touched.

// row is tools that touched the same things.
type row struct {
	names   []string
	touched []string
}

// rows merges the tools that were reached into rows, first those that touched something.
func rows(tools []Tool) []row {
	var active, idle []row
	for _, r := range mergeTools(tools) {
		if len(r.touched) > 0 {
			active = append(active, r)
		} else {
			idle = append(idle, row{names: r.names, touched: []string{"nothing seen"}})
		}
	}
	return slices.Concat(active, idle)
}

// isLong reports whether the table would push the rest of a report off the screen.
func isLong(table []row) bool {
	const maxLines = 12
	lines := 0
	for _, r := range table {
		lines += max(len(r.touched), min(len(r.names), maxNames)/2)
	}
	return lines > maxLines
}

// sumUpTouched says what all the tools touched together.
func sumUpTouched(tools []Tool) []string {
	var all Tool
	for _, t := range tools {
		all.Programs = append(all.Programs, t.Programs...)
		all.Hosts = append(all.Hosts, t.Hosts...)
		all.Writes = append(all.Writes, t.Writes...)
		all.Reads = append(all.Reads, t.Reads...)
	}
	for _, values := range []*[]string{&all.Programs, &all.Hosts, &all.Writes, &all.Reads} {
		*values = slices.Compact(slices.Sorted(slices.Values(*values)))
	}
	return describeTouched(all)
}

func mergeTools(tools []Tool) []row {
	var merged []row
	index := map[string]int{}
	for _, t := range tools {
		if !t.Reached && !t.TouchedAny() {
			continue
		}
		touched := describeTouched(t)
		key := fmt.Sprintf("%q", touched)
		i, seen := index[key]
		if !seen {
			i = len(merged)
			index[key] = i
			merged = append(merged, row{touched: touched})
		}
		name := t.Name
		if t.Phase {
			name = "(" + name + ")"
		}
		merged[i].names = append(merged[i].names, name)
	}
	return merged
}

// describeTouched says what a tool touched.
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
	return touched
}

// describeUnreached says why a tool was not reached.
func describeUnreached(t Tool) string {
	state := "not reached"
	if t.Calls == 0 {
		state = "not called"
	}
	return strings.TrimSuffix(state+": "+t.Problem, ": ")
}
