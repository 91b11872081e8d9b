package target

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"
)

const (
	sdkNode    = `"dependencies":{"@modelcontextprotocol/sdk":"1"}`
	sdkPackage = `{"name":"@modelcontextprotocol/sdk"}`
	fastMCP    = "from mcp.server.fastmcp import FastMCP\napp = FastMCP('x')\n"
	mainGuard  = "if __name__ == '__main__':\n    app.run()\n"
	goServer   = "package main\nimport _ \"github.com/modelcontextprotocol/go-sdk/mcp\"\nfunc main() {}\n"
	goTool     = "package main\nfunc main() {}\n"
	nodeAt     = "@/node/bin/node "
)

func venv(dir string) files {
	return files{
		dir + "/pyvenv.cfg": "home = @/py/bin\n", dir + "/bin/python": "-> @/py/bin/python3",
		dir + "/lib/python3.12/site-packages/mcp/__init__.py": "",
	}
}

var simpleNode = files{"p/package.json": `{"name":"@acme/srv","bin":"cli.js"}`, "p/cli.js": ""}

func TestResolve(t *testing.T) {
	for name, tc := range map[string]struct {
		base, files              files
		path, command            string
		launch, project, runtime string
	}{
		"node bin": {base: simpleNode, launch: nodeAt + "@/p/cli.js", runtime: "@/node"},
		"several bins": {
			files: files{
				"p/package.json": `{"bin":{"a-cli":"a.js","a-mcp-http":"b.js","a-mcp":"c.js"}}`,
				"p/a.js":         "",
				"p/b.js":         "",
				"p/c.js":         "",
			},
			launch: nodeAt + "@/p/c.js", runtime: "@/node",
		},
		"a documented root": {
			base: simpleNode, launch: nodeAt + "@/p/cli.js --repository ${WORKSPACE}", runtime: "@/node",
			files: files{"p/README.md": `{"command": "npx", "args": ["@acme/srv"]}` + "\n\n" +
				`{"command": "npx", "args": ["@acme/srv", "--repository", "path/to/repo"]}`},
		},
		"a root beside a port": {
			base: simpleNode, launch: nodeAt + "@/p/cli.js --allowed-root ${WORKSPACE}", runtime: "@/node",
			files: files{"p/README.md": "npx @acme/srv --allowed-root /path/to/files --port 8123"},
		},
		"a root in a table of options": {
			base: simpleNode, launch: nodeAt + "@/p/cli.js --root ${WORKSPACE}", runtime: "@/node",
			files: files{"p/README.md": "| `--log-dir` | Directory for logs |\n| `-r, --root` | Directory to serve |"},
		},
		"options that only look like a root": {
			base: simpleNode, launch: nodeAt + "@/p/cli.js", runtime: "@/node",
			files: files{"p/README.md": "npx @acme/srv --root-path /mcp --port 1\n- `--workspace ID`: the team"},
		},
		"start script": {
			files: files{
				"p/package.json": `{"main":"lib.js","scripts":{"start":"tsc && A=1 node ` +
					`--env-file=.env s.js --stdio"}}`,
				"p/s.js":   "",
				"p/lib.js": "",
			},
			launch: "A=1 " + nodeAt + "@/p/s.js --stdio", runtime: "@/node",
		},
		"README configuration": {
			base: simpleNode, launch: nodeAt + "@/p/cli.js mcp ${WORKSPACE} ${DATABASE_URL}", runtime: "@/node",
			files: files{
				"p/README.md": "npx @acme/srv init\n```\n{\n\"command\": \"npx\", \"args\": " +
					"[\"@acme/srv\", \"--port\", \"1\"]}\n```\n```\n{\n" +
					`"command": "npx", "args": ["-y", ` +
					`"@acme/srv@latest", "mcp", // why` + "\n" + `"/path/to/a", "~/b", "postgresql://h/db", ` +
					`"--api-key", "KEY"]}`,
			},
		},
		"README command": {
			base:    simpleNode,
			files:   files{"p/README.md": "Run `npx @acme/srv login`, then `npx -y @acme/srv serve`."},
			launch:  nodeAt + "@/p/cli.js serve",
			runtime: "@/node",
		},
		"server.json": {
			base: simpleNode, launch: nodeAt + "@/p/cli.js --root ${WORKSPACE} go", runtime: "@/node",
			files: files{
				"p/server.json": `{"packages":[{"package_arguments":[{"type":"named","name":"--root",` +
					`"is_required":true},{"type":"named","name":"--x"},{"value":"go"}]}]}`,
			},
		},
		"MCPB": {
			files: files{
				"p/server/i.js": "",
				"p/manifest.json": `{"manifest_version":"0.3","user_config":{"d":{"type":"directory"}},
					"server":{"entry_point":"server/i.js","mcp_config":{"command":"node",
					"args":["${__dirname}/server/i.js","${user_config.d}"],"env":{"A":"1"}}}}`,
			},
			launch: "A=1 " + nodeAt + "@/p/server/i.js ${WORKSPACE}", runtime: "@/node",
		},
		"MCPB with nothing else to tell its language": {
			files: files{
				"p/lib/i.js":      "",
				"p/tool.py":       "",
				"p/manifest.json": `{"manifest_version":"0.3","server":{"entry_point":"lib/i.js"}}`,
			},
			launch: nodeAt + "@/p/lib/i.js", runtime: "@/node",
		},
		"MCPB with its dependencies compiled in": {
			files: files{
				"p/i.js":          "",
				"p/package.json":  `{` + sdkNode + `}`,
				"p/manifest.json": `{"manifest_version":"0.3","server":{"entry_point":"i.js"}}`,
			},
			launch: nodeAt + "@/p/i.js", runtime: "@/node",
		},
		"smithery": {
			base: simpleNode, launch: nodeAt + "@/p/cli.js --stdio ${WORKSPACE}", runtime: "@/node",
			files: files{
				"p/smithery.yaml": "startCommand:\n  commandFunction: |-\n    c => ({command: 'node', args: " +
					"['cli.js', '--stdio', config.vaultPath]})\n",
			},
		},
		"npm workspace": {
			files: files{
				"w/package.json": `{"workspaces":["apps/*"]}`,
				"w/node_modules/@modelcontextprotocol/sdk/package.json": sdkPackage,
				"w/apps/s/package.json":                                 `{"bin":"i.js",` + sdkNode + `}`,
				"w/apps/s/i.js":                                         "",
			},
			path: "w/apps/s", launch: nodeAt + "@/w/apps/s/i.js", project: "@/w", runtime: "@/node",
		},
		"root of a pnpm workspace": {
			files: files{
				"p/package.json": `{}`, "p/pnpm-workspace.yaml": "packages:\n  - 'apps/**'\n",
				"p/node_modules/.pnpm/sdk/package.json":           sdkPackage,
				"p/apps/s/node_modules/@modelcontextprotocol/sdk": "-> @/p/node_modules/.pnpm/sdk",
				"p/apps/s/package.json":                           `{"bin":"i.js",` + sdkNode + `}`,
				"p/apps/s/i.js":                                   "",
			},
			launch: nodeAt + "@/p/apps/s/i.js", runtime: "@/node",
		},
		"uninstalled member of a pnpm workspace": {
			files: files{
				"w/pnpm-workspace.yaml": "packages: ['*']\n",
				"w/s/package.json":      `{"bin":"i.js",` + sdkNode + `}`,
				"w/s/i.js":              "",
			},
			path:    "w/s",
			launch:  "its dependencies are not installed: run `pnpm install` in @/w/s",
			project: "@/w",
			runtime: "@/node",
		},
		"installed by pnpm": {
			files: files{
				"p/package.json":   `{}`,
				"p/node_modules/s": "-> .pnpm/s/node_modules/s",
				"p/node_modules/.pnpm/s/node_modules/s/i.js":         "",
				"p/node_modules/.pnpm/s/node_modules/s/package.json": `{"bin":"i.js",` + sdkNode + `}`,

				"p/node_modules/.pnpm/s/node_modules/@modelcontextprotocol/sdk/package.json": sdkPackage,
			},
			path:    "p/node_modules/s",
			launch:  nodeAt + "@/p/node_modules/.pnpm/s/node_modules/s/i.js",
			runtime: "@/node",
		},
		"installed in the home": {
			files: files{
				"home/package.json":                `{}`,
				"home/node_modules/s/package.json": `{"bin":"i.js"}`,
				"home/node_modules/s/i.js":         "",
			},
			path:    "home/node_modules/s",
			launch:  nodeAt + "@/home/node_modules/s/i.js",
			project: "@/home/node_modules",
			runtime: "@/node",
		},
		"not built": {
			files: files{
				"p/package.json": `{"bin":"dist/i.js","scripts":{"build":"tsc"}}`,
				"p/yarn.lock":    "",
				"p/src/index.ts": "",
			},
			launch: "\"dist/i.js\" is not built yet: run `yarn run build` in @/p", runtime: "@/node",
		},
		"linked packages": {
			files: files{
				"p/package.json": `{"bin":"i.js","dependencies":{"lib":"1","keys":"1","other":"1",` +
					`"../../home/.ssh":"1"}}`,
				"p/i.js":               "",
				"lib/package.json":     `{"name":"lib"}`,
				"p/node_modules/lib":   "-> @/lib",
				"p/node_modules/keys":  "-> @/home/.ssh",
				"private/package.json": `{"name":"private"}`, "p/node_modules/other": "-> @/private",
			},
			launch: nodeAt + "@/p/i.js", runtime: "@/node",
		},
		"manifest linked out": {
			files: files{
				"p/package.json": "-> @/q/package.json",
				"q/package.json": `{"bin":"a.js"}`,
				"p/a.js":         "",
				"p/b.js":         "",
			},
			launch:  `found no way to start a server in @/p: pass the command that starts it after "--"`,
			runtime: "@/node",
		},
		"single script": {
			files:   files{"p/a.mjs": "", "p/index.js": ""},
			path:    "p/a.mjs",
			launch:  nodeAt + "@/p/a.mjs",
			runtime: "@/node",
		},
		"script in the home": {
			files: files{"home/a.js": ""}, path: "home/a.js", project: "@/home/a.js", runtime: "@/node",
			launch: "a.js lies directly in @/home, all of which the sandbox would have to show: " +
				"move it to a directory of its own",
		},

		"pyproject in a virtual environment": {
			base: venv("p/.venv"),
			files: files{
				"p/pyproject.toml": "[project]\nname='s'\ndependencies=['mcp[cli]>=1']\n[project.scripts]\n" +
					"s='pkg.cli:main'\n",
				"p/src/pkg/cli.py": "",
			},
			launch: `PYTHONPATH=@/p/src:@/p @/p/.venv/bin/python -c import sys; from pkg.cli import main; ` +
				`sys.argv[0] = "s"; sys.exit(main())`,
			runtime: "@/py",
		},
		"server that runs itself": {
			base: venv("p/venv"), files: files{"p/weather.py": fastMCP + mainGuard, "p/main.py": "print(1)"},
			launch: "PYTHONPATH=@/p @/p/venv/bin/python @/p/weather.py", runtime: "@/py",
		},
		"server that never runs": {
			base: venv("p/.venv"), files: files{"p/server.py": fastMCP},
			launch: `PYTHONPATH=@/p @/p/.venv/bin/python -c import importlib; ` +
				`importlib.import_module("server").app.run()`,
			runtime: "@/py",
		},
		"uv workspace": {
			base: venv("p/.venv"), path: "p/s", runtime: "@/py", launch: "PYTHONPATH=@/p/s @/p/.venv/bin/python -m pkg",
			files: files{
				"p/pyproject.toml":    "[tool.uv.workspace]\nmembers=['s']",
				"p/s/pyproject.toml":  "",
				"p/s/pkg/__init__.py": "",
				"p/s/pkg/__main__.py": "",
			},
		},
		"in site-packages": {
			base:    venv("p"),
			path:    "p/lib/python3.12/site-packages/srv",
			runtime: "@/py",
			launch:  "PYTHONSAFEPATH=1 @/p/bin/python -m srv",
			files: files{
				"p/lib/python3.12/site-packages/srv/__init__.py": "",
				"p/lib/python3.12/site-packages/srv/__main__.py": "",
			},
		},
		"python not installed": {
			files: files{"p/server.py": fastMCP, "p/uv.lock": ""}, runtime: "@/py",
			launch: "@/py/bin/python3.12 has no \"mcp\" package: run `uv sync` in @/p, " +
				"or activate the environment that has it",
		},
		"editable installs": {
			base: venv("p/.venv"), launch: "PYTHONPATH=@/p @/p/.venv/bin/python @/p/server.py", runtime: "@/py",
			files: files{
				"p/server.py": "", "lib/pyproject.toml": "", "lib/src/a.py": "", "home/notes/src/a": "",
				"p/.venv/lib/python3.12/site-packages/a.pth": "@/lib/src\n@/home/.ssh\n@/home\n/etc\n" +
					"@/home/notes/src\n",
			},
		},
		"editable installs of an environment that the project links to": {
			base: venv("other"), launch: "PYTHONPATH=@/p @/other/bin/python @/p/server.py", runtime: "@/other @/py",
			files: files{
				"p/server.py": "", "p/.venv": "-> @/other", "lib/pyproject.toml": "",
				"other/lib/python3.12/site-packages/a.pth": "@/lib\n",
			},
		},
		"editable installs of an environment that a shebang names": {
			base: venv("other"), command: "./run", launch: "@/p/run", runtime: "@/other @/py",
			files: files{
				"p/run": "#!@/other/bin/python\n", "lib/pyproject.toml": "",
				"other/lib/python3.12/site-packages/a.pth": "@/lib\n",
			},
		},
		"editable installs of an environment that the user names": {
			base: venv("other"), command: "@/other/bin/python s.py", runtime: "@/lib @/other @/py",
			launch: "PYTHONPATH=@/p @/other/bin/python s.py",
			files: files{
				"p/s.py": "", "lib/pyproject.toml": "", "other/lib/python3.12/site-packages/a.pth": "@/lib\n",
			},
		},
		"forged virtual environments": {
			files: files{
				"p/server.py": "", "p/.venv/pyvenv.cfg": "home = @/home/.ssh/bin", "p/.venv/bin/python": "",
				"p/venv/pyvenv.cfg": "", "p/venv/bin/python": "-> @/home/.ssh/id_ed25519", "p/env": "-> @/home/.ssh",
			},
			launch: "PYTHONPATH=@/p @/py/bin/python3.12 @/p/server.py", runtime: "@/py",
		},
		"pyenv shim": {
			files: files{
				"p/server.py":                             "",
				"p/.python-version":                       "../../home\n3.9\n",
				"shim/shims/python3":                      "#!/bin/sh",
				"shim/version":                            "3.13.0",
				"shim/versions/3.9.1/bin/python3":         "",
				"shim/versions/3.9.1/lib/python3.9/os.py": "",
				"shim/versions/3.13.0/bin/python3":        "",
			},
			launch: "PYTHONPATH=@/p @/shim/versions/3.9.1/bin/python3 @/p/server.py", runtime: "@/shim/versions/3.9.1",
		},
		"asdf shim": {
			base:    simpleNode,
			launch:  "@/shim/installs/nodejs/20.1.0/bin/node @/p/cli.js",
			runtime: "@/shim/installs/nodejs/20.1.0/bin/node",
			files: files{
				"shim/shims/node":                      "",
				"home/.tool-versions":                  "nodejs 20.1.0",
				"shim/installs/nodejs/20.1.0/bin/node": "",
				"shim/installs/nodejs/22.0.0/bin/node": "",
			},
		},

		"go": {
			files: files{
				"p/go.mod": "module a.test/srv\nreplace a.test/lib => ../lib\n" +
					"replace a.test/keys => ../home/.ssh\nreplace a.test/x => ../private\n",
				"p/cmd/a/main.go": goTool,
				"p/cmd/b/main.go": goServer,
				"p/gen.go":        "//go:build ignore\n\n" + goServer,
				"p/package.json":  "{}",
				"p/README.md":     "```\n./b stdio\n```",
				"lib/go.mod":      "module a.test/lib",
				"private/go.mod":  "module a.test/private",
				"p/go.work":       "use .\n// github.com/modelcontextprotocol/go-sdk",
			},
			launch: "@/p/cmd/b stdio", runtime: "@/go @/home/go/pkg/mod",
		},
		"go.work": {
			files: files{"p/go.work": "use ./s\nuse ../home/.ssh", "p/s/go.mod": "module s", "p/s/main.go": goServer},
			path:  "p/s", launch: "@/p/s", runtime: "@/go @/home/go/pkg/mod",
		},
		"a package beside it in the repository": {
			files: files{
				"p/.git/HEAD": "", "p/s/package.json": `{"bin":"i.js","dependencies":{"lib":"1"}}`, "p/s/i.js": "",
				"p/lib/package.json": `{"name":"lib"}`, "p/s/node_modules/lib": "-> @/p/lib",
			},
			path: "p/s", project: "@/p/s", launch: nodeAt + "@/p/s/i.js", runtime: "@/node @/p/lib",
		},
		"a module beside it in the repository": {
			files: files{
				"p/.git/HEAD":  "",
				"p/s/go.mod":   "module s\nreplace a.test/lib => ../lib\n",
				"p/s/main.go":  goServer,
				"p/lib/go.mod": "module a.test/lib",
			},
			path: "p/s", project: "@/p/s", launch: "@/p/s", runtime: "@/go @/home/go/pkg/mod @/p/lib",
		},
		"an editable install in the user's own environment": {
			base: venv("v"),
			files: files{
				"p/s.py":                               "",
				"lib/pyproject.toml":                   "",
				"lib/src/a.py":                         "",
				"v/lib/python3.12/site-packages/a.pth": "@/lib/src\n",
			},
			command: "@/v/bin/python s.py", launch: "PYTHONPATH=@/p @/v/bin/python s.py", runtime: "@/lib/src @/py @/v",
		},
		"wasm": {files: files{"p/a.wasm": ""}, path: "p/a.wasm", command: "x y", launch: "x y"},

		"explicit node": {
			base:    simpleNode,
			command: "A=1 node cli.js ${WORKSPACE}",
			launch:  "A=1 " + nodeAt + "cli.js ${WORKSPACE}",
			runtime: "@/node",
		},
		"explicit npx": {
			base:    simpleNode,
			command: "npx -y @acme/srv@latest a",
			launch:  nodeAt + "@/p/cli.js a",
			runtime: "@/node",
		},
		"explicit python": {
			base:    venv("p/.venv"),
			files:   files{"p/s.py": ""},
			command: "uv run s.py",
			launch:  "PYTHONPATH=@/p @/p/.venv/bin/python s.py",
			runtime: "@/py",
		},
		"explicit script of a virtual environment": {
			base:    venv("v"),
			files:   files{"p/notes": "", "v/bin/srv": "#!@/v/bin/python\n"},
			command: "@/v/bin/srv a",
			launch:  "@/v/bin/srv a",
			runtime: "@/py @/v",
		},
		"explicit script elsewhere": {
			files:   files{"p/notes": "", "q/package.json": "{}", "q/dist/i.js": ""},
			command: "node ../q/dist/i.js", launch: nodeAt + "@/q/dist/i.js", runtime: "@/node @/q",
		},
		"explicit binary": {
			files:   files{"p/notes": "", "home/srv": "\x7fELF"},
			command: "@/home/srv",
			launch:  "@/home/srv",
			runtime: "@/home/srv",
		},
		"explicit go run": {
			files:   files{"p/go.mod": "module a.test/m", "p/x/main.go": goTool},
			command: "go run a.test/m/x stdio",
			launch:  "@/p/x stdio",
			runtime: "@/go @/home/go/pkg/mod",
		},
		"explicit script linked out": {
			files:   files{"p/s.js": "-> @/q/i.js", "q/i.js": "", "q/package.json": "{}"},
			command: "node s.js",
			launch:  nodeAt + "s.js",
			runtime: "@/node",
		},
		"explicit program linked out": {
			files: files{"p/srv": "-> @/home/.ssh/id_ed25519"}, command: "./srv",
			launch: `"./srv" is a link out of the project: give the path that it leads to, if that is meant`,
		},
		"explicit program absent": {
			files: files{"p/notes": ""}, command: "deno run",
			launch: `the command's program "deno" was not found on PATH or in @/p: ` +
				`install or build it, or give its path`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, tc.base, tc.files)
			got := f.resolve(cmp.Or(tc.path, "p"), strings.Fields(tc.command)...)
			f.expect("launch", first(got), tc.launch)
			f.expect("project", got.Project, cmp.Or(tc.project, "@/p"))
			f.expect("runtime", strings.Join(got.Runtime, " "), tc.runtime)
		})
	}
}

func TestRepositoryAndAnchor(t *testing.T) {
	f := newFixture(t, simpleNode, files{
		".git/HEAD":                     "",
		"r/.git/HEAD":                   "",
		"r/s/package.json":              "{}",
		"r/node_modules/s/package.json": "{}",
	})
	for path, want := range map[string]string{
		"p":                "@/p @/p/cli.js",
		"r/s":              "@/r @/r/s/package.json",
		"r/node_modules/s": "@/r/node_modules/s @/r/node_modules/s/package.json",
	} {
		got := f.resolve(path)
		f.expect(path, got.Repository+" "+got.Anchor, want)
	}
}

func TestUnscannable(t *testing.T) {
	f := newFixture(t, files{"loop": "-> loop"})
	for _, path := range []string{"absent", "loop", "home"} {
		if _, err := Resolve(filepath.Join(f.root, path), nil); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("Resolve(%s) = %v", path, err)
		}
	}
}

func TestSettings(t *testing.T) {
	f := newFixture(t, simpleNode, files{
		"p/server.json": `{"packages":[{"environmentVariables":[{"name":"A_KEY",` +
			`"isRequired":true,"isSecret":true}]}]}`,
		"p/smithery.yaml": "startCommand:\n  configSchema: {required: [b]}\n" +
			"  commandFunction: 'c => ({env: {B_ID: config.b}})'\n",
		"p/.env.example": "# Required\nC_URL=\"$HOME/x\"\n# D_MODE=stdio\n",
		"p/.env":         "REAL_KEY=secret", "p/.env.sample": "-> .env",
		"p/README.md": "\"env\": {\"E_KEY\": \"<key>\"}\n- `E_KEY` (required)\n- `F_ID`: required\n## OAuth\n" +
			"| Name | Required |\n|---|---|\n| `G_ID` | Yes |\n",
	})
	got := f.resolve("p")
	for i := range got.Settings {
		got.Settings[i].Description = ""
	}
	f.expect("settings", got.Settings, "[{A_KEY   true true } {B_ID   true false } {C_URL  $HOME/x true false } "+
		"{D_MODE  stdio false false } "+
		"{E_KEY  <key> true false } {F_ID   false false } {G_ID   false false }]")
	f.expect("environment", got.Launches[0].Env, "[D_MODE=stdio]")
}
