package vet

import (
	"path/filepath"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

func TestAScriptElsewhereIsNotTheCurrentDirectorysServer(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{
		"app/package.json": `{"name": "app", "main": "app.js"}`, "app/app.js": "", "server/main.js": "",
	})
	t.Chdir(filepath.Join(dir, "app"))
	outside := []string{"node", filepath.Join(dir, "server", "main.js")}
	if s, isEntry := AsEntry(outside, ""); !isEntry || s.Path != outside[1] || s.IsElsewhere() {
		t.Errorf("with no target: %v, %+v", isEntry, s)
	}
	if _, isEntry := AsEntry(outside, "."); isEntry {
		t.Error("a target that was given does not count")
	}
	if _, isEntry := AsEntry([]string{"node", "app.js"}, ""); isEntry {
		t.Error("the current directory does not count for its own script")
	}
}
