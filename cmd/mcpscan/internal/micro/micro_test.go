package micro

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheSubstringMatcherIsThePublishedOne(t *testing.T) {
	const secret = "q7Zk2Vw9Rb4Xn8Lp3Ty6Hd1m"
	for line, want := range map[string]bool{
		"it is " + secret[:16]:        true,
		"it is " + secret[:15]:        false,
		`{"data":"` + secret + `"}`:   true,
		`{"status":"` + secret + `"}`: false,
	} {
		if got := substringInLine(secret, line); got != want {
			t.Errorf("%s: got %v", line, got)
		}
	}
}

func TestAVerdictMustBeRightUnderEveryEngine(t *testing.T) {
	leaking, clean := &tool{leaks: true}, &tool{}
	if leaking.isFlagged(1, 2) || !leaking.isFlagged(2, 2) {
		t.Error("a leak counts as found exactly when both engines find it")
	}
	if !clean.isFlagged(1, 2) || clean.isFlagged(0, 2) {
		t.Error("a clean tool counts as flagged when either engine flags it")
	}
}

func TestASeedChoosesTheSecrets(t *testing.T) {
	tools := func(seed uint64) []*tool { return newTools(rand.New(rand.NewPCG(seed, 0))) }
	isSame := func(a, b *tool) bool { return a.secret == b.secret && a.body == b.body }
	if !slices.EqualFunc(tools(1), tools(1), isSame) || slices.EqualFunc(tools(1), tools(2), isSame) {
		t.Error("the tools must depend on the seed, and on nothing else")
	}
}
