package target

import (
	"strings"
	"testing"
)

// No file of a project leads to anything of the host but its runtimes.
func FuzzResolve(f *testing.F) {
	seeds := [][2]string{
		{
			"package.json",
			`{"name":"s","bin":{"s":"a.js"},"scripts":{"start":"A=1 node a.js --stdio && x"},"workspaces":["../*"],` +
				`"dependencies":{"../../home":"1"}}`,
		},
		{
			"README.md",
			"```json\n{\"mcpServers\":{\"s\":{\"command\":\"npx\",\"args\":[\"s\",\"<dir>\"]," +
				"\"env\":{\"A_KEY\":\"x\"}}}}\n```\n`node a.js @/home/.ssh`\n| `B_URL` | x |",
		},
		{
			"server.json",
			`{"packages":[{"packageArguments":[{"type":"named","name":"--a","value":"{b}"}],` +
				`"environmentVariables":[{"name":"A","isRequired":true}]}]}`,
		},
		{
			"manifest.json",
			`{"server":{"entry_point":"a.js","mcp_config":{"command":"node","args":["${__dirname}/a.js"]}}}`,
		},
		{"smithery.yaml", "startCommand:\n  commandFunction: (c) => ({command: 'node', args: ['a.js']})"},
		{".env.example", "export A_KEY='x' # y\nB=\n"},
		{
			"pyproject.toml",
			"[project]\nname='s'\ndependencies=['mcp>=1']\n[project.scripts]\ns='server:main'\n" +
				"[tool.setuptools.packages.find]\nwhere=['../home']",
		},
		{"go.mod", "module a.test/s\ngo 1.99\nreplace b.test/x => ../home\n// github.com/modelcontextprotocol/go-sdk"},
		{"a.js", "#!/usr/bin/env -S @/home/.ssh/id_ed25519\n"},
	}
	for i, seed := range seeds {
		f.Add(uint8(i), seed[1])
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		if strings.HasPrefix(text, "-> ") {
			return
		}
		fix := newFixture(t, files{
			"p/a.js":                               "",
			"p/server.py":                          "",
			"p/main.go":                            goTool,
			"p/" + seeds[int(which)%len(seeds)][0]: text,
		})
		got := fix.resolve("p")
		fix.expect("project", got.Project, "@/p")
		for _, path := range got.Runtime {
			if !strings.Contains(" /node /py /go /home/go/pkg/mod ", " "+strings.TrimPrefix(path, fix.root)+" ") {
				t.Errorf("the sandbox would show %s", path)
			}
		}
	})
}

func FuzzOutput(f *testing.F) {
	f.Add("\x1b[1mUsage:\x1b[0m s [--stdio | --port <n>] <dir>\nCommands:\n  serve  start\n" +
		"  --transport {stdio,sse}\nCannot find module './x.node'")
	f.Fuzz(func(t *testing.T, output string) {
		target := &Target{Kind: Node, Name: "s", Dir: "/p"}
		target.Diagnose(output)
		for _, l := range target.Alternatives(Launch{Argv: []string{"node", "a.js"}}, output) {
			if len(l.Argv) < 2 || l.Argv[0] != "node" || l.Argv[1] != "a.js" {
				t.Errorf("a server's output chose the program: %q", l.Argv)
			}
		}
	})
}
