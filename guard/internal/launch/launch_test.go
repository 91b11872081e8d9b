package launch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
)

func TestLocate(t *testing.T) {
	home := resolved(t.TempDir())
	files := map[string]string{
		"nvm/bin/node":                           "",
		"nvm/bin/npx":                            "",
		"nvm/lib/x":                              "",
		"conda/bin/python3":                      "",
		"conda/lib/x":                            "",
		"loose.js":                               "",
		"app/node_modules/srv/package.json":      `{"name":"srv"}`,
		"app/node_modules/srv/dist/package.json": `{"type":"module"}`,
		"app/node_modules/srv/dist/index.js":     "#!/usr/bin/env node\n", "app/notes.txt": "",
		"venv/pyvenv.cfg":                         "home = " + home + "/conda/bin\n",
		"venv/bin/python":                         "",
		"venv/lib/python3.12/site-packages/e.pth": home + "/py/src\n",
		"py/pyproject.toml":                       "", "py/src/srv/__init__.py": "", "bin/native": "",
	}
	fixture.Write(t, home, files)
	for name := range files {
		if err := os.Chmod(filepath.Join(home, name), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", filepath.Join(home, "nvm/bin"))
	t.Setenv("NODE_PATH", "")
	t.Setenv("PYTHONPATH", "")
	t.Chdir(home)
	const node = "app/node_modules app/node_modules/srv app/node_modules/srv/dist/index.js " +
		"app/node_modules/srv/dist/package.json app/node_modules/srv/package.json nvm/bin/node nvm/lib"
	for _, c := range []struct{ command, project, read, launcher string }{
		{"node --no-warnings app/node_modules/srv/dist/index.js app", "app/node_modules/srv", node, ""},
		{"app/node_modules/srv/dist/index.js", "app/node_modules/srv", node, ""},
		{"node loose.js", "", "loose.js nvm/bin/node nvm/lib", ""},
		{
			"venv/bin/python -m srv.main", "py",
			"conda/lib py py/src py/src/srv venv venv/bin/python venv/lib venv/lib/python3.12/site-packages", "",
		},
		{"bin/native app", "bin", "bin/native", ""},
		{"npx srv", "nvm/bin", "nvm/bin/npx", "npx"},
	} {
		code, err := Locate(launcher.Command{Argv: strings.Fields(c.command), Dir: home, Inherited: os.Environ()}, home)
		if err != nil {
			t.Fatal(err)
		}
		var read []string
		for _, file := range code.Read {
			if inside, ok := strings.CutPrefix(file, home+"/"); ok {
				read = append(read, inside)
			}
		}
		slices.Sort(read)
		readsRight := strings.Join(read, " ") == c.read && !slices.Contains(code.Read, home)
		project := strings.TrimPrefix(code.Project, home+"/")
		if !readsRight || project != c.project || code.Launcher != c.launcher {
			t.Errorf("%s: project %q, launcher %q, reads %q", c.command, code.Project, code.Launcher, read)
		}
	}
}
