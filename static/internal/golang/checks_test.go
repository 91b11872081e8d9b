package golang

import (
	"testing"

	"github.com/mcpscan/mcpscan/static/internal/taint"
)

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		judge        func(string) taint.Marks
		pattern      string
		shows, lacks taint.Marks
	}{
		{admitted, `^[a-z]+$`, harmless &^ taint.SafeSecret, 0},
		{admitted, `^[a-z-]+$`, taint.SafeShell, taint.SafeOption},
		{admitted, `^a?-`, 0, harmless},
		{admitted, `^[a-z]`, taint.SafeOption, taint.SafeShell},
		{refused, `[^a-z]`, taint.SafeShell | taint.LocalPath, 0},
		{refused, `;`, 0, harmless},
	} {
		if got := c.judge(c.pattern); !got.HasAll(c.shows) || got.Has(c.lacks) {
			t.Errorf("%s shows %b, want %b and none of %b", c.pattern, got, c.shows, c.lacks)
		}
	}
}
