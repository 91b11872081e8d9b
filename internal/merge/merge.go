// Package merge joins what was read with what was run, and puts each finding on
// its line.
package merge

import (
	"cmp"
	"slices"

	"github.com/mcpscan/mcpscan/internal/hint"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/rules"
)

// Input is the findings of both stages.
type Input struct {
	Target          *target.Target
	Hints           hint.Hints
	Static, Dynamic []rules.Finding
}

// Findings returns one finding for each cause.
func Findings(in Input) []rules.Finding {
	out := slices.Concat(in.Dynamic, in.Static)
	for i := range out {
		f := &out[i]
		f.Server, f.Location = in.Target.Name, cmp.Or(f.Location, in.Hints.Tool(f.Tool).Definition)
	}
	return out
}
