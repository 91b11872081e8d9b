package gitignore

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

func TestMatch(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{
		".gitignore": "# notes\r\n*.log\r\n!keep.log\n/top\nbuild/\ndocs/**/draft\n{a,b}\n",
	})
	rules := In(dir)
	for name, want := range map[string]bool{
		"deep/a.log":     true,
		"keep.log":       false,
		"top":            true,
		"deep/top":       false,
		"build/":         true,
		"build":          false,
		"docs/a/b/draft": true,
		"{a,b}":          true,
		"a":              false,
		"# notes":        false,
	} {
		if _, got := rules.Match(filepath.Join(dir, name), strings.HasSuffix(name, "/")); got != want {
			t.Errorf("%s is ignored: %v", name, got)
		}
	}
}

func TestALinkedIgnoreFileDoesNotCount(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{"other": "*\n"})
	if err := os.Symlink("other", filepath.Join(dir, ".gitignore")); err != nil {
		t.Skipf("this system makes no symlinks: %v", err)
	}
	if rules := In(dir); len(rules) > 0 {
		t.Errorf("got %v", rules)
	}
}

func TestLocalRulesOfAWorktree(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	fixture.Write(t, home, map[string]string{
		".gitconfig":                      "[core]\n\texcludesFile = ~/ignored\n",
		"ignored":                         "mine\n",
		"main/.git/info/exclude":          "excluded\n",
		"main/.git/worktrees/a/commondir": "../..\n",
		"tree/.git":                       "gitdir: ../main/.git/worktrees/a\n",
	})
	var lines []string
	for _, rule := range Local(filepath.Join(home, "tree")) {
		lines = append(lines, rule.Line)
	}
	if !slices.Equal(lines, []string{"mine", "excluded"}) {
		t.Errorf("got %q", lines)
	}
	if rules := Local(home); len(rules) > 0 {
		t.Errorf("a directory that is no checkout has %v", rules)
	}
}
