package wasi

import (
	"testing"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

// TestResolve needs no guest, so the bounds of the file system are also tested under -short.
func TestResolve(t *testing.T) {
	f := newFileSystem([]string{"/data"})
	must(t, f.Plant(planted...))
	must(t, f.Plant(decoy.File{Path: "/data/loop", Link: "loop"}, decoy.File{Path: "/data/root", Link: "/"}))
	for _, c := range []struct {
		asked, path string
		err         errno
	}{
		{"/data/./notes.txt", "/data/notes.txt", success},
		{"/../../data//notes.txt", "/data/notes.txt", success},
		{"/data/out", "/srv/marker", success},
		{"/data/root/srv/marker", "/srv/marker", success},
		{"/data/root/..", "/", errAccess},
		{"/data/../etc/passwd", "/etc/passwd", errAccess},
		{"/data-old/other", "/data-old/other", errAccess},
		{"/data/none/../notes.txt", "/data/notes.txt", errNoEntry},
		{"/data/notes.txt/", "/data/notes.txt", errNotDir},
		{"/data/loop", "/data/loop", errLoop},
	} {
		if p := f.resolve(c.asked, true); p.path != c.path || p.checkPresent() != c.err {
			t.Errorf("%s leads to %s with error %d, want %s with %d", c.asked, p.path, p.checkPresent(), c.path, c.err)
		}
	}
	if p := f.resolve("/data/out", false); !p.node.is(symlink) {
		t.Errorf("the last link was followed to %s", p.path)
	}
}
