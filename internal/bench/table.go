// Package bench holds what the benchmarks share: their result table and the command that prints it.
package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/mcpscan/mcpscan/internal/text/safe"
)

// Table is a benchmark's result.
type Table struct {
	Columns []string
	Rows    [][]string
	// Figures sum the rows up.
	Figures []Figure
	// WriteSARIF is set by a benchmark that has a SARIF form.
	WriteSARIF func(io.Writer) error
}

// Figure is one headline number.
type Figure struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Figure adds a headline number.
func (t *Table) Figure(name, format string, values ...any) {
	t.Figures = append(t.Figures, Figure{name, fmt.Sprintf(format, values...)})
}

// WriteText writes aligned columns, and the figures below them.
func (t *Table) WriteText(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{t.Columns}, t.Rows...) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = safe.Line(cell)
		}
		_, _ = fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
	_, _ = fmt.Fprintln(out)
	for _, f := range t.Figures {
		_, _ = fmt.Fprintf(out, "%s\t%s\n", f.Name, safe.Line(f.Value))
	}
	return out.Flush()
}

// WriteJSON writes each row as an object keyed by column.
func (t *Table) WriteJSON(w io.Writer) error {
	rows := make([]map[string]string, len(t.Rows))
	for i, row := range t.Rows {
		rows[i] = map[string]string{}
		for k, cell := range row {
			rows[i][t.Columns[k]] = cell
		}
	}
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	return enc.Encode(map[string]any{"schemaVersion": 1, "rows": rows, "figures": t.Figures})
}

// Tally counts how many of some cases passed.
type Tally struct{ Passed, Total int }

// Add counts one case.
func (t *Tally) Add(passed bool) {
	t.Total++
	if passed {
		t.Passed++
	}
}

func (t Tally) String() string {
	if t.Total == 0 {
		return "none to count"
	}
	return fmt.Sprintf("%d of %d (%.1f%%)", t.Passed, t.Total, 100*float64(t.Passed)/float64(t.Total))
}

// YesNo writes a truth value for a table.
func YesNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}
