package expression

import (
	"regexp/syntax"
	"testing"
)

func TestAdmits(t *testing.T) {
	for pattern, want := range map[string]bool{
		`^\w+$`: false, `[^;]*`: false, `a|(b;)+`: true, `.`: true, `\S`: true, `[:-<]`: true,
	} {
		tree, err := syntax.Parse(pattern, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		if got := Admits(tree, ';'); got != want {
			t.Errorf("%s admits a semicolon: %t", pattern, got)
		}
	}
}
