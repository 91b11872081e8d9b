package bpf

import "testing"

// The programs themselves are tested in the kernel, by the native engine's tests and the guard's.

func TestNamesFromTheLeafUpMakeAPath(t *testing.T) {
	for names, want := range map[string]string{"": "/", "etc\x00": "/etc", "c\x00b\x00a\x00": "/a/b/c"} {
		if got := leafFirst(names); got != want {
			t.Errorf("%q: got %q, want %q", names, got, want)
		}
	}
}

func TestTheTreeHasEachDirectoryOnce(t *testing.T) {
	rules := Rules{
		Paths:  []string{"/a/b", "/a/c", "/a/b"},
		Rights: func(string) (enforced, wanted Rights) { return Read, Read },
	}
	if got := len(rules.tree()); got != len([]string{"/", "/a", "/a/b", "/a/c"}) {
		t.Errorf("the tree has %d entries", got)
	}
}
