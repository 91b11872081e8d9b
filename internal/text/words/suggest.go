package words

import (
	"fmt"
	"strings"

	"github.com/xrash/smetrics"
)

// Suggest completes an error about an unknown name: it offers the nearest of the
// known ones, or else all of them.
func Suggest(name string, known []string) string {
	best, nearest := "", 0.8
	for _, candidate := range known {
		if near := smetrics.JaroWinkler(strings.ToLower(name), strings.ToLower(candidate), 0.7, 4); near > nearest {
			best, nearest = candidate, near
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of " + strings.Join(known, ", ")
}
