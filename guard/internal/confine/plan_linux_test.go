package confine

import (
	"testing"

	"github.com/mcpscan/mcpscan/bpf"
)

func TestListingTheWorkingDirectoryIsLoggedUnlessPythonSearchesIt(t *testing.T) {
	dir := resolve(t.TempDir(), nil)
	for want, argv := range map[bool][]string{
		true:  {"/none/python", "-m", "server"},
		false: {"/none/python", "server.py"},
	} {
		if got := newPlan(Spec{Argv: argv, Dir: dir}).isRoutine(bpf.Read, dir); got != want {
			t.Errorf("%q: noise is %v", argv, got)
		}
	}
}
