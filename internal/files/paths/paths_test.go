package paths

import (
	"runtime"
	"testing"
)

func TestContainment(t *testing.T) {
	for _, c := range []struct {
		dir, file string
		want      bool
	}{
		{"/a", "/a", true},
		{"/a", "/a/b/c", true},
		{"/a/", "/a/b", true},
		{"/", "/a", true},
		{"/a", "/a/..b", true},
		{"/a", "/ab", false},
		{"/a/b", "/a", false},
		{"/a", "a/b", false},
		{"", "/a", false},
		{"", "", false},
		{"/a", "", false},
	} {
		for name, holds := range map[string]func(dir, file string) bool{
			"Holds": Holds, "SlashHolds": SlashHolds, "HoldsOnDisk": HoldsOnDisk,
		} {
			if got := holds(c.dir, c.file); got != c.want {
				t.Errorf("%s(%q, %q) = %v", name, c.dir, c.file, got)
			}
		}
	}
}

func TestHoldsCleansItsPaths(t *testing.T) {
	if Holds("/a", "/a/../b") || !Holds("/a", "/b/../a/c") {
		t.Error("a path was judged by its start, and not by where it leads")
	}
}

func TestCaseCountsWhereTheSystemCountsIt(t *testing.T) {
	ignoresCase := runtime.GOOS == "windows" || runtime.GOOS == "darwin"
	if got := HoldsOnDisk("/home/.ssh", "/home/.SSH/id"); got != ignoresCase {
		t.Errorf("HoldsOnDisk = %v on %s", got, runtime.GOOS)
	}
	if SlashHolds("/home/.ssh", "/home/.SSH/id") {
		t.Error("SlashHolds ignored case")
	}
}
