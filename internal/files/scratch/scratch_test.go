//go:build unix

package scratch

import (
	"os"
	"testing"
)

func TestOnlyAbandonedDirectoriesAreRemoved(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	dead := os.TempDir() + "/" + prefix + "dead"
	live, remove, err := Dir()
	if err != nil || os.MkdirAll(dead+"/a", 0o700) != nil || os.Mkdir(live+"/a", 0o700) != nil {
		t.Fatal(err)
	}
	_, removeNext, _ := Dir()
	removeNext()
	if left, _ := os.ReadDir(os.TempDir()); len(left) != 1 || left[0].Name() == prefix+"dead" {
		t.Errorf("left: %v", left)
	}
	remove()
	if left, _ := os.ReadDir(os.TempDir()); len(left) != 0 {
		t.Errorf("left: %v", left)
	}
}
