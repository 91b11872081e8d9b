package provenance

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

// statedMiss reports whether a stack, innermost first, is among those that Missed names.
func statedMiss(stack []transform) bool {
	// These say whether the text so far is bytes, has punctuation, and needs its case.
	var binary, marked, lossy bool
	for _, tr := range stack {
		switch tr.step {
		case "case":
			if lossy {
				return true
			}
		case "reversed", "rot13":
			if binary {
				return true
			}
		case "separators", "utf-16":
			if binary || marked && tr.name == "groups of four" {
				return true
			}
			marked = true
		case "gzip", "zlib", "xor":
			binary, lossy = true, true
		case "base64", "base32", "hex":
			binary, marked, lossy = false, false, tr.step == "base64"
		default:
			binary, marked, lossy = false, true, false
		}
	}
	return false
}

func applyAll(stack []transform, value string) (text, name string) {
	var names []string
	for _, tr := range stack {
		value, names = tr.apply(value), append(names, tr.name)
	}
	return value, strings.Join(names, ", then ")
}

func finds(m *Matcher, token int, value, text string) bool {
	return slices.ContainsFunc(m.Find([]byte(text)), func(m Match) bool {
		return m.Token == token && m.Length == len(value)
	})
}

func TestEveryStackOfThree(t *testing.T) {
	fixture.Slow(t, "tries every stack of encodings")
	tokens := randomTokens(rand.New(rand.NewPCG(1, 1)), 40)
	m := New(tokens)
	var tried int
	var visit func(stack []transform)
	visit = func(stack []transform) {
		if statedMiss(stack) {
			return
		}
		tried++
		i := tried % len(tokens)
		if text, name := applyAll(stack, tokens[i]); !finds(m, i, tokens[i], "result: "+text+" (done)") {
			t.Errorf("missed %s", name)
		}
		for _, tr := range transforms {
			if len(stack) < 3 {
				visit(append(slices.Clip(stack), tr))
			}
		}
	}
	visit(nil)
	t.Logf("tried %d stacks", tried)
}

func TestRandomStacks(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		tokens := randomTokens(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), 8)
		i := rapid.IntRange(0, len(tokens)-1).Draw(t, "token")
		var stack []transform
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, len(transforms)-1), 0, 3).Draw(t, "stack") {
			stack = append(stack, transforms[n])
		}
		if statedMiss(stack) {
			t.Skip("a stated miss")
		}
		prose := rapid.StringMatching(`[A-Za-z ,.]{0,40}`)
		text, name := applyAll(stack, tokens[i])
		before := prose.Draw(t, "before") + ` "`
		got := New(tokens).Find([]byte(before + text + `" ` + prose.Draw(t, "after")))
		if len(got) != 1 || got[0].Token != i || got[0].Length != len(tokens[i]) {
			t.Fatalf("%s of %s: got %+v", name, tokens[i], got)
		}
		if got[0].End <= len(before) || got[0].Start >= len(before)+len(text) {
			t.Fatalf("%s: span %d-%d is not the leak's", name, got[0].Start, got[0].End)
		}
	})
}
