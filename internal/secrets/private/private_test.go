package private_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/secrets/private"
)

func TestFindTakesWhatGitIgnores(t *testing.T) {
	const secret, label = `{"password": "hunter2"}`, `{"password": "Kennwort"}`
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", "")
	fixture.Write(t, dir, map[string]string{
		".gitconfig": "[core]\n\texcludesFile = ~/mine\n", "mine": "*.mine.json\n",
		"main/.git/info/exclude": "excluded.json\n", "main/.git/worktrees/a/commondir": "../..\n",
		"tree/.git": "gitdir: ../main/.git/worktrees/a\n", "tree/.gitignore": "*.local.json\ndist/\nnode_modules\n",
		"tree/app/.gitignore": "!kept.local.json\n/keys\n", "tree/app/kept.local.json": secret,
		"tree/app/a.mine.json": secret, "tree/app/excluded.json": secret, "tree/app/a/b/c.local.json": secret,
		"tree/app/tracked.json": secret, "tree/app/node_modules/a/a.local.json": secret, "tree/app/target.txt": secret,
		"tree/app/dist/copy/of/deep.json": secret,
		"tree/app/dist/de.json":           label,
		"tree/app/keys/a.p12":             "\x00\x01\x02",
		"tree/app/x/.gitignore":           "run.sh\nconf/\n*.js\n", "tree/app/x/run.sh": "API_TOKEN=hunter2\n",
		"tree/app/x/conf/prod.js": `x = {password: "hunter2"}`, "tree/app/x/compiled.js": `x = {password: "Kennwort"}`,
		"tree/app/large.local.json": strings.Repeat(" ", 2<<20),
	})
	if err := os.Symlink("target.txt", dir+"/tree/app/link.local.json"); err != nil {
		t.Fatal(err)
	}
	found := private.Find(dir+"/tree/app", dir+"/tree")
	var got []string
	for _, file := range found.List {
		got = append(got, filepath.Base(file.Path))
	}
	want := []string{
		"a.mine.json", "excluded.json", "target.txt", "a.p12", "run.sh", "c.local.json", "prod.js", "deep.json",
	}
	if !slices.Equal(got, want) || !slices.Equal(found.Unsearched, []string{"large.local.json"}) {
		t.Errorf("got %q, unsearched %q", got, found.Unsearched)
	}
}
