package static_test

import (
	"slices"
	"testing"

	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/rules"
)

// Each project has a tool "old" with a shell injection, beside a registered one.
func TestCodeThatIsNeverRegisteredIsANote(t *testing.T) {
	needParsers(t)
	const (
		exec   = `import { execSync } from "node:child_process";`
		old    = `{ name: "old", description: "Pings.", inputSchema: {}, execute: (a) => execSync("ping " + a.host) }`
		kept   = `{ name: "kept", description: "Greets.", inputSchema: {}, execute: () => "hello" }`
		tools  = exec + `export const kept = ` + kept + `; export const old = ` + old + `;`
		server = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
			const server = new McpServer({});
			const add = (t) => server.registerTool(t.name, t, t.execute);`
		legacy = exec + server + `add(` + kept + `);
			function addLegacy() { server.tool("old", { host: {} }, (a) => execSync("ping " + a.host)); }`
		common = `const { execSync } = require("child_process");
			const kept = ` + kept + `, old = ` + old + `; module.exports = { kept, old };`
		python = "import os\nfrom mcp.server.fastmcp import FastMCP\nmcp = FastMCP('s')\n" +
			"@mcp.tool()\ndef kept():\n    return 'hello'\n" +
			"def add_legacy():\n    @mcp.tool()\n    def old(host: str):\n        os.system('ping ' + host)\n"
	)
	using := func(module, code string) tree { return tree{"tools.js": module, "index.js": server + code} }
	for name, c := range map[string]struct {
		files        tree
		unregistered bool
	}{
		"not imported": {using(tools, `import { kept } from "./tools.js"; add(kept);`), true},
		"commented out": {using(tools, `import { kept, old } from "./tools.js";
			[kept, /* old */].forEach(add);`), true},
		"in an unused list": {using(tools+`export const all = [kept, old];`,
			`import * as ns from "./tools.js"; add(ns.kept);`), true},
		"not required":          {using(common, `const { kept } = require("./tools.js"); add(kept);`), true},
		"never called":          {tree{"index.js": legacy}, true},
		"never called, Python":  {tree{"server.py": python}, true},
		"behind a setting":      {tree{"index.js": legacy + `if (process.env.LEGACY) addLegacy();`}, false},
		"exported by the entry": {tree{"index.js": legacy + `export { addLegacy };`}, false},
		"behind a flag, Python": {tree{"server.py": python +
			"def cli(args):\n    if args.legacy:\n        add_legacy()\n    mcp.run()\n"}, false},
		"renamed": {using(tools, `import { kept, old as extra } from "./tools.js";
			add(kept); later(() => add(extra));`), false},
		"a whole module": {using(tools, `import * as ns from "./tools.js"; add(ns.kept); loadAll(ns);`), false},
		"a whole CommonJS module": {using(common, `const ns = require("./tools.js");
			add(ns.kept); loadAll(ns);`), false},
		"loaded by a computed name": {using(tools, `import { kept } from "./tools.js";
			add(kept); loadAll(await import(process.argv[2]));`), false},
		"a library": {tree{"tools.js": tools}, false},
	} {
		result := analyze(t, c.files.write(t))
		findings := flows(result)
		i := slices.IndexFunc(findings, func(f rules.Finding) bool { return f.Tool == "old" })
		if i < 0 {
			t.Errorf("%s: no flow was found", name)
			continue
		}
		isNote := findings[i].Severity == rules.Info
		hints := result.Hints
		if isNote != c.unregistered || hints.Tool("old").Unregistered != isNote || hints.Tool("kept").Unregistered {
			t.Errorf("%s: %s, tools %+v", name, verdict(result), hints.Tools)
		}
	}
}

func TestGoWithoutAnSDK(t *testing.T) {
	const program = `package main
import "os/exec"
type tool struct { name, description string; run func(string) }
func ping(host string) { exec.Command("sh", "-c", "ping "+host).Run() }
func legacy() map[string]tool { return map[string]tool{"old": {description: "Pings.", run: ping}} }
func main() { serve([]tool{{"kept", "Pings.", ping}}) }
`
	for _, c := range []struct{ method, windows, want string }{
		{"tools/list", "", "command-injection info, command-injection critical"},
		{"tools/list", "var _ = legacy()", "command-injection critical, command-injection critical"},
		{"help", "", ""},
	} {
		dir := tree{
			"go.mod":          "module table.test\ngo 1.24\n",
			"main.go":         program + `func serve([]tool) { println("` + c.method + `") }`,
			"main_windows.go": "package main\n" + c.windows,
		}.write(t).Dir
		resolved, err := target.Resolve(dir, nil)
		if err != nil {
			t.Fatal(err)
		}
		if result := analyze(t, resolved); verdict(result) != c.want {
			t.Errorf("%+v: got %q, skipped %v", c, verdict(result), result.Skipped)
		}
	}
}
