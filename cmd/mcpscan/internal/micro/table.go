package micro

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/bench"
)

const detectors = 3

var detectorNames = [detectors]string{"signatures", "substring", "provenance"}

// tabulate gives each case a row, which names the lengths at which a detector errs.
func tabulate(tools []*tool, flags func(*tool) [detectors]bool) *bench.Table {
	table := &bench.Table{Columns: slices.Concat([]string{"case", "leaks"}, detectorNames[:], []string{"covered"})}
	var missed, alarmed [detectors]bench.Tally
	var promised [detectors]map[int]*bench.Tally
	for i := range promised {
		promised[i] = map[int]*bench.Tally{}
		for _, n := range lengths {
			promised[i][n] = &bench.Tally{}
		}
	}
	for len(tools) > 0 {
		first, n := tools[0], 0
		var wrong [detectors][]string
		for ; n < len(tools) && tools[n].row == first.row; n++ {
			t := tools[n]
			for i, flagged := range flags(t) {
				if flagged != t.leaks {
					wrong[i] = append(wrong[i], fmt.Sprint(len(t.secret)))
				}
				if !t.leaks {
					alarmed[i].Add(flagged)
					continue
				}
				missed[i].Add(!flagged)
				if t.promised {
					promised[i][len(t.secret)].Add(!flagged)
				}
			}
		}
		row := []string{first.row, bench.YesNo(first.leaks)}
		for _, at := range wrong {
			row = append(row, cell(first.leaks, at, n))
		}
		table.Rows, tools = append(table.Rows, append(row, bench.YesNo(first.promised))), tools[n:]
	}
	for i, name := range detectorNames {
		table.Figure(name+": false negatives", "%s", missed[i])
		table.Figure(name+": false positives", "%s", alarmed[i])
		for _, n := range lengths {
			table.Figure(fmt.Sprintf("%s: covered and missed at %d characters", name, n), "%s", promised[i][n])
		}
	}
	return table
}

func cell(leaks bool, wrongAt []string, tried int) string {
	right, wrong := "silent", "FALSE POSITIVE"
	if leaks {
		right, wrong = "found", "FALSE NEGATIVE"
	}
	switch len(wrongAt) {
	case 0:
		return right
	case tried:
		return wrong
	}
	return wrong + " at " + strings.Join(wrongAt, ", ")
}
