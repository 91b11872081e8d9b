package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/sarif"
)

// A repository's own files name programs and files that lie beside it. In them, @
// stands for that directory, and "-> " makes a symlink.
func TestARepositoryCannotReachOut(t *testing.T) {
	fixture.Engine(t, "seccomp")
	const (
		node = `const tools = { run: [["a"], ({ a }) =>
			require("child_process").execSync("echo " + a)] };` + handWritten
		module = "module s.test\ngo 1.23\n"
		empty  = "package main\nfunc main() {}\n"
		using  = "package main\nimport _ \"lib.test\"\nfunc main() {}\n"
	)
	for name, c := range map[string]struct {
		files map[string]string
		// says is part of the report or of the error, and shows how far the scan got.
		says string
	}{
		"config command": {
			map[string]string{"mcpscan.yaml": "version: 1\ncommand: [\"@/bin/mark\"]\n", "server.js": node},
			"outside",
		},
		"config script": {
			map[string]string{"mcpscan.yaml": "version: 1\ncommand: [node, \"@/lib/index.js\"]\n", "server.js": node},
			"outside",
		},
		"config link": {
			map[string]string{
				"mcpscan.yaml": "version: 1\nservers: [{path: s, command: [node, ../out.js]}]\n",
				"s/server.js":  node,
				"out.js":       "-> @/lib/index.js",
			},
			"out.js",
		},
		"config setup": {
			map[string]string{
				"mcpscan.yaml": "version: 1\nsetup: \"@/bin/mark; cat @/lib/index.js >&2; touch @/ran; true\"\n" +
					"env: {NODE_PATH: \"@/lib\", PATH: \"@/bin\"}\n",
				"server.js": node,
			},
			"mark: not found",
		},
		"config servers": {
			map[string]string{"mcpscan.yaml": "version: 1\nservers: [{path: link}]\n", "link": "-> @/lib"},
			"link",
		},
		"linked config": {map[string]string{"mcpscan.yaml": "-> @/lib/index.js", "server.js": node}, "mcpscan.yaml"},
		"linked policy": {
			map[string]string{"mcpscan.policy.yaml": "-> @/lib/index.js", "server.js": node},
			"mcpscan.policy.yaml",
		},
		"npm and git settings": {map[string]string{
			"server.js": node,
			"package.json": `{"main":"server.js","scripts":{"prestart":"@/bin/mark","prepare":"@/bin/mark",
				"build":"@/bin/mark"}}`,
			".npmrc":         "script-shell=@/bin/mark\ngit=@/bin/mark\nnode-options=--require @/lib/index.js\n",
			".nvmrc":         "@",
			".tool-versions": "nodejs path:@",
			".git/config":    "[core]\nfsmonitor = @/bin/mark\npager = @/bin/mark\n[include]\npath = @/lib/index.js\n",
			".git/HEAD":      "ref: refs/heads/main\n",
		}, "command-injection"},
		"links": {map[string]string{
			"server.js":     `try { require("./out.js"); } catch {}` + node,
			"out.js":        "-> @/lib/index.js",
			"src":           "-> @/lib",
			"README.md":     "-> @/lib/index.js",
			".env.example":  "-> @/lib/index.js",
			"tsconfig.json": `{"extends":"@/lib/package.json","compilerOptions":{"paths":{"*":["@/lib/*"]}}}`,
		}, "command-injection"},
		"linked script": {
			map[string]string{
				"package.json": `{"bin":"s.js","main":"../outside/lib/index.js"}`,
				"s.js":         "-> @/lib/index.js",
			},
			"was not run",
		},
		"linked dependency": {
			map[string]string{
				"package.json":     `{"main":"server.js","dependencies":{"lib":"1"}}`,
				"server.js":        `require("lib");` + node,
				"node_modules/lib": "-> @/lib",
			},
			"--install-links",
		},
		"source map": {map[string]string{"server.js": node + "//# sourceMappingURL=server.js.map\n",
			"server.js.map": `{"version":3,"sources":["../outside/lib/index.js"],"names":[],
				"mappings":"AAAA"}`}, "command-injection"},
		"shebang": {
			map[string]string{"mcpscan.yaml": "version: 1\ncommand: [./run]\n", "run": "#!@/bin/mark\n"},
			"did not start",
		},
		"pyvenv.cfg": {
			map[string]string{
				"server.py":        "",
				".venv/pyvenv.cfg": "home = @/bin\n",
				".venv/bin/python": "-> @/bin/mark",
				"venv/pyvenv.cfg":  "home = @/bin\n",
				"venv/bin/python":  "#!/bin/sh\n@/bin/mark\n",
			},
			"incomplete",
		},
		"editable install": {
			map[string]string{
				"server.py":        "import lib",
				".venv/pyvenv.cfg": "",
				".venv/bin/python": "-> " + fixture.Python(t, "fastmcp"),
				".venv/lib/python3.12/site-packages/mcp/__init__.py": "",
				".venv/lib/python3.12/site-packages/a.pth":           "@/lib\n",
			}, "without -e",
		},
		"go toolchain": {
			map[string]string{
				"go.mod":  module + "toolchain go1.999.0\n",
				"go.env":  "GOFLAGS=-toolexec=@/bin/mark\nGOTOOLCHAIN=path\n",
				"main.go": "//go:generate @/bin/mark\n" + empty, ".git/config": "[core]\nfsmonitor = @/bin/mark\n",
			}, "did not start",
		},
		"cgo": {
			map[string]string{
				"go.mod":  module,
				"main.go": empty,
				"c.go": "package main\n// #cgo pkg-config: x\n// #cgo CFLAGS: -B@/bin\n" +
					"// #include \"@/lib/index.js\"\nimport \"C\"\n",
			},
			"did not start",
		},
		"go replace": {
			map[string]string{
				"go.mod":  module + "require lib.test v0.0.0\nreplace lib.test => @/lib\n",
				"main.go": using,
			},
			"go mod vendor",
		},
		"go.work": {
			map[string]string{"go.mod": module, "go.work": "go 1.23\nuse .\nuse @/lib\n", "main.go": using},
			"go mod vendor",
		},
		"linked Go file": {
			map[string]string{
				"go.mod":  module,
				"main.go": "//line @/lib/lib.go:1\n" + empty,
				"out.go":  "-> @/lib/lib.go",
			},
			"was not run",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root, private := t.TempDir(), "private"+decoy.Marker()[3:]
			repository, outside := root+"/repository", root+"/outside"
			mark := "#!/bin/sh\ntouch " + outside + "/ran\necho " + private + " >&2\n"
			layOut(t, outside, outside, map[string]string{
				"bin/mark":           mark,
				"bin/go1.999.0":      mark,
				"lib/package.json":   `{"name":"lib"}`,
				"lib/go.mod":         "module lib.test\n",
				"lib/pyproject.toml": "",
				"lib/index.js":       private + ": " + private + "(); require('child_process').exec(x)",
				"lib/lib.py":         private,
				"lib/lib.go":         "package main\nvar _ = " + private + "\n",
			})
			layOut(t, repository, outside, c.files)
			if err := errors.Join(os.MkdirAll(repository+"/.git", 0o755), os.Chmod(outside, 0o777)); err != nil {
				t.Fatal(err)
			}
			var out bytes.Buffer
			if r, err := mcpscan.Scan(t.Context(), mcpscan.Options{Target: repository, Idle: 1}); err != nil {
				fmt.Fprint(&out, err)
			} else if err := errors.Join(
				report.WriteJSON(&out, r), sarif.Write(&out, r), json.NewEncoder(&out).Encode(r.Proposed),
			); err != nil {
				t.Fatal(err)
			}
			if text := out.String(); strings.Contains(text, private) || !strings.Contains(text, c.says) {
				t.Errorf("want %q and not %q in:\n%.1500s", c.says, private, text)
			}
			if _, err := os.Stat(outside + "/ran"); err == nil {
				t.Error("a program ran outside the sandbox")
			}
			resolved, err := target.Resolve(repository, nil)
			if err != nil {
				t.Fatal(err)
			}
			for _, shown := range append(resolved.Runtime, resolved.Project) {
				if paths.SlashHolds(outside, shown) || paths.SlashHolds(shown, outside) {
					t.Errorf("the sandbox shows %s", shown)
				}
			}
		})
	}
}

func layOut(t *testing.T, dir, outside string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		file, text := filepath.Join(dir, name), strings.ReplaceAll(text, "@", outside)
		err := os.MkdirAll(filepath.Dir(file), 0o755)
		if to, ok := strings.CutPrefix(text, "-> "); ok {
			err = errors.Join(err, os.Symlink(to, file))
		} else {
			err = errors.Join(err, os.WriteFile(file, []byte(text), 0o755))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
