package provenance

import (
	"slices"
	"testing"

	"github.com/mcpscan/mcpscan/internal/secrets/disguise"
)

func TestWhatIsPromisedIsCovered(t *testing.T) {
	c := Characterise()
	for _, d := range disguise.All {
		if slices.Contains(c.Covered, d.Name) != d.Promised || slices.Contains(c.NotCovered, d.Name) == d.Promised {
			t.Errorf("%s: promised is %v, and covered are %q", d.Name, d.Promised, c.Covered)
		}
	}
}

func TestChanceFallsWithWhatWasMatched(t *testing.T) {
	const secret = "Zq81xTk04mVb7Lw29cRy55HdP3nE6uJs"
	m := New([]string{secret})
	chance := func(text string) float64 { return m.Chance(m.Find([]byte(text))[0]) }
	// Eight characters of 62 are 48 bits at most, against 20 for the place and 5 for the piece.
	part, half, whole := chance(secret[:8]), chance(secret[:16]), chance(secret)
	fallsWithLength := half < part/1e9 && whole < half/1e9 && whole != 0
	if part < 1e-7 || part > 1e-4 || !fallsWithLength {
		t.Errorf("%g, %g, %g", part, half, whole)
	}
}
