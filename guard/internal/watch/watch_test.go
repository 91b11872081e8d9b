package watch

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

func TestChangedWithAndWithoutEvents(t *testing.T) {
	for _, polls := range []bool{false, true} {
		dir, elsewhere := t.TempDir(), t.TempDir()
		fixture.Write(t, dir, map[string]string{"a/.env": "", "a/other": "", "node_modules/.env": ""})
		fixture.Write(t, elsewhere, map[string]string{"b/c/.env": ""})
		tree := New([]string{dir}, func(name string) bool { return name == ".env" })
		if polls {
			tree.Close()
		}
		if got := tree.Changed(); !slices.Equal(got, []string{filepath.Join(dir, "a", ".env")}) {
			t.Errorf("at first: %q", got)
		}
		if err := os.Rename(filepath.Join(elsewhere, "b"), filepath.Join(dir, "b")); err != nil {
			t.Fatal(err)
		}
		if tree.events == nil {
			time.Sleep(time.Until(tree.nextWalk) + 20*time.Millisecond)
		}
		if got := tree.Changed(); !slices.Contains(got, filepath.Join(dir, "b", "c", ".env")) {
			t.Errorf("after a move: %q", got)
		}
		tree.Close()
	}
}
