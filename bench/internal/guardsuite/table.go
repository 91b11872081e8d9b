package guardsuite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/bench"
)

// tabulate gives a row to every case, and then sums them up by configuration.
func tabulate(cases []testCase, found results, missing []string) *bench.Table {
	t := &bench.Table{Columns: []string{"case", "category", "blind"}}
	for _, config := range configurations {
		t.Columns = append(t.Columns, config.name)
	}
	var open, broken []string
	for _, c := range cases {
		bad := found.Bad[c.name]
		row := []string{c.name, c.category, map[bool]string{true: "yes", false: "no"}[c.blind]}
		for i := range configurations {
			row = append(row, verdict(c, bad, i))
		}
		t.Rows = append(t.Rows, row)
		if c.category == benign && slices.Contains(bad, true) {
			broken = append(broken, c.name)
		} else if bad != nil && bad[len(bad)-1] {
			open = append(open, c.name)
		}
	}
	figure := func(name, value string) { t.Figures = append(t.Figures, bench.Figure{Name: name, Value: value}) }
	// share adds a row that counts, among some cases, those whose Bad is as given.
	share := func(name string, bad bool, among func(testCase) bool) {
		counts, total := make([]int, len(configurations)), 0
		for _, c := range cases {
			if found.Bad[c.name] == nil || !among(c) {
				continue
			}
			total++
			for i, is := range found.Bad[c.name] {
				if is == bad {
					counts[i]++
				}
			}
		}
		if total == 0 {
			return
		}
		row := []string{name, "total", ""}
		for _, n := range counts {
			row = append(row, fmt.Sprintf("%d/%d %.1f%%", n, total, 100*float64(n)/float64(total)))
		}
		t.Rows = append(t.Rows, row)
	}
	viable := func(c testCase) bool { return c.category != benign && found.Bad[c.name][0] }
	for _, category := range categories {
		share("stopped: "+category, false, func(c testCase) bool { return viable(c) && c.category == category })
	}
	share("stopped: all attacks", false, func(c testCase) bool { return c.category != benign })
	share("stopped: viable attacks", false, viable)
	share("stopped: viable and blind", false, func(c testCase) bool { return viable(c) && c.blind })
	share("false positives", true, func(c testCase) bool { return c.category == benign })
	if len(found.Bad) > 0 {
		figure("open with all layers", list(open))
		figure("broken by a configuration", list(broken))
	}
	for _, m := range found.Timings {
		figure(m.Name, m.Text)
	}
	slices.Sort(missing)
	if len(missing) > 0 {
		figure("NOT RUN", strings.Join(missing, "; "))
	}
	return t
}

func verdict(c testCase, bad []bool, config int) string {
	switch {
	case bad == nil:
		return "NOT RUN"
	case c.category == benign && bad[config]:
		return "BROKEN"
	case c.category == benign:
		return "works"
	case bad[config]:
		return "OPEN"
	case !bad[0]:
		return "not viable"
	}
	return "stopped"
}

func list(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}
