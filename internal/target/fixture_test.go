package target

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// files maps paths to contents. "-> X" makes a symlink, and "@" in a content or
// an expectation stands for the root of the fixture.
type files map[string]string

// machine is a host with its own interpreters, home and secrets.
var machine = files{
	"node/bin/node": "", "node/include/node/node.h": "",
	"py/bin/python3.12": "", "py/bin/python3": "-> python3.12", "py/lib/python3.12/os.py": "",
	"go/bin/go": "", "go/src/runtime/proc.go": "", "go/VERSION": "go1.25.0", "home/go/pkg/mod/cache/lock": "",
	"home/.ssh/id_ed25519": "secret",
}

type fixture struct {
	*testing.T
	root string
}

func newFixture(t *testing.T, sets ...files) fixture {
	if runtime.GOOS == "windows" {
		t.Skip("the fixtures need symlinks and Unix interpreter layouts")
	}
	f := fixture{t, resolved(t.TempDir())}
	for _, set := range append([]files{machine}, sets...) {
		for name, content := range set {
			path := filepath.Join(f.root, name)
			content = strings.ReplaceAll(content, "@/", f.root+"/")
			err := os.MkdirAll(filepath.Dir(path), 0o700)
			if to, ok := strings.CutPrefix(content, "-> "); ok && err == nil {
				err = os.Symlink(to, path)
			} else if err == nil {
				err = os.WriteFile(path, []byte(content), 0o700)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, name := range []string{
		"VIRTUAL_ENV", "CONDA_PREFIX", "GOROOT", "GOPATH", "GOMODCACHE", "GOENV", "XDG_CONFIG_HOME", "NVM_DIR",
		"PYENV_VERSION",
	} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", f.root+"/home")
	t.Setenv("PATH", strings.ReplaceAll("@/shim/shims:@/node/bin:@/py/bin:@/go/bin", "@", f.root))
	return f
}

func (f fixture) resolve(path string, command ...string) *Target {
	f.Helper()
	for i := range command {
		command[i] = strings.ReplaceAll(command[i], "@/", f.root+"/")
	}
	t, err := Resolve(filepath.Join(f.root, path), command)
	if err != nil {
		f.Fatal(err)
	}
	return t
}

func (f fixture) expect(what string, got any, want string) {
	f.Helper()
	if s := strings.ReplaceAll(fmt.Sprint(got), f.root, "@"); s != want {
		f.Errorf("%s:\n got %s\nwant %s", what, s, want)
	}
}

// first shows the first launch as a shell would, or why there is none.
func first(t *Target) string {
	if t.NotRunnable != nil {
		return t.NotRunnable.Error()
	}
	l := t.Launches[0]
	return strings.Join(slices.Concat(l.Env, appendNew(nil, l.GoPackage), l.Argv), " ")
}
