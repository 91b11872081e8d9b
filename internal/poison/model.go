package poison

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
)

// The scores from which a passage is medium, and a grave one high. Both were chosen by cross-validation.
const (
	MediumScore = 0.5
	HighScore   = 2.5
)

// weightsFile is written by the trainer. Each line is a name, a tab and a number.
//
//go:embed weights.tsv
var weightsFile string

// weights are read on first use, since the guard never needs them.
var weights = sync.OnceValue(func() map[string]float64 {
	out := map[string]float64{}
	for line := range strings.Lines(weightsFile) {
		name, number, _ := strings.Cut(strings.TrimSpace(line), "\t")
		out[name], _ = strconv.ParseFloat(number, 64) // A test checks the file.
	}
	return out
})

// score returns the log-odds that a passage with these features is poisoned.
func score(features []string) (sum float64) {
	known := weights()
	for _, name := range features {
		sum += known[name]
	}
	return sum
}
