package disguise

import (
	"slices"
	"testing"
)

const secret = "q7Zk2Vw9Rb4Xn8Lp3Ty6Hd1m"

// A disguise that lost its secret would make a matcher look worse than it is.
func TestEachDisguiseIsDistinctAndDependsOnItsSecret(t *testing.T) {
	const other = "W5cJ0sGe2uKa9fNo4iYr7tBx"
	seen := map[string]string{}
	for _, d := range All {
		output := d.Apply(secret)
		if output == d.Apply(other) {
			t.Errorf("%s gives %q for any secret", d.Name, output)
		}
		if same, found := seen[output]; found {
			t.Errorf("%s and %s are the same", d.Name, same)
		}
		seen[output] = d.Name
	}
}

func TestKnownOutputs(t *testing.T) {
	for name, want := range map[string]string{"hex": "6162", "base64": "YWI=", "url escapes": "%61%62"} {
		i := slices.IndexFunc(All, func(d Disguise) bool { return d.Name == name })
		if got := All[i].Apply("ab"); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
