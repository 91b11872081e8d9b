package hardcoded

import (
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/rules"
)

func TestEachCredentialHasItsOwnLastingIdentity(t *testing.T) {
	for _, values := range [][2]string{
		{
			"ghp_" + strings.Repeat("Zq81xTk04", 2) + "mVb7Lw29cRy55HdPn3",
			"ghp_" + "Lw29cRy55HdPn3mVb7" + "Tk04Zq81xGf6Js2UeA",
		},
		{"postgres://ada:" + "Wq7pLm2vRx9k@db.corp.internal/a", "postgres://ada:" + "Hn4tYb8cKs3z@db.corp.internal/a"},
	} {
		line := func(i int) string { return `const token = "` + values[i] + "\";\n" }
		var finder Finder
		both := finder.Find("a.js", []byte(line(0)+line(1)))
		elsewhere := finder.Find("b.js", []byte(line(1)))
		moved := new(Finder).Find("a.js", []byte("\n\n"+line(1)+line(0)))
		if len(both) != 2 || len(elsewhere) != 1 || len(moved) != 2 {
			t.Fatalf("found %+v, %+v and %+v", both, elsewhere, moved)
		}
		same := func(a, b rules.Finding) bool {
			return a.Fingerprint() == b.Fingerprint() && a.Causes[0] == b.Causes[0]
		}
		if both[0].Fingerprint() == both[1].Fingerprint() || both[0].Causes[0] == both[1].Causes[0] {
			t.Errorf("two credentials count as one: %+v", both)
		}
		if !same(both[0], moved[1]) || !same(both[1], moved[0]) || !same(both[1], elsewhere[0]) {
			t.Errorf("moving a line changed %+v to %+v", both, moved)
		}
	}
}

func TestPasswordsPastTheLimitStayApart(t *testing.T) {
	finder := Finder{identities: map[credential]string{}, taken: map[string]int{}}
	for i := range maxTags {
		finder.identities[credential{value: strings.Repeat("x", i)}] = "earlier"
	}
	first, second := finder.identify(credential{"s", "one"}, true), finder.identify(credential{"s", "two"}, true)
	if first == second {
		t.Errorf("both are %q", first)
	}
}
