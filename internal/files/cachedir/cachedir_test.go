package cachedir

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func setCacheHome(t *testing.T, dir string) {
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, dir)
	}
}

func TestTheCacheIsCreatedForItsUserAlone(t *testing.T) {
	setCacheHome(t, t.TempDir())
	dir := Path("builds")
	info, err := os.Stat(dir)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.HasSuffix(dir, filepath.Join("mcpscan", "builds")) || Path("builds") != dir {
		t.Errorf("the cache is %s, and then %s", dir, Path("builds"))
	}
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("its mode is %v", info.Mode())
	}
}

func TestAUserWithNowhereToKeepOneHasNoCache(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, home := range []string{"", file} {
		setCacheHome(t, home)
		if dir := Path("builds"); dir != "" {
			t.Errorf("with the home %q, the cache is %s", home, dir)
		}
	}
}
