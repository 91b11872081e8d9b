package static_test

import (
	"path/filepath"
	"reflect"
	"slices"
	"testing"
)

// Each project defines the tools "risky", whose argument x reaches a shell, and "calm".
func TestToolForms(t *testing.T) {
	needParsers(t)
	const js = "import { exec } from 'child_process';\n"
	const py = "import os\nfrom enum import Enum\nfrom pydantic import BaseModel\nfrom mcp.types import Tool\n"
	for name, files := range map[string]tree{
		"switch and enum": {"s.ts": js + `enum T { R = "risky", C = "calm" }
			server.setRequestHandler(ListToolsRequestSchema, () => ({
				tools: [{ name: T.R, inputSchema: {} }, { name: T.C, inputSchema: {} }] }));
			server.setRequestHandler(CallToolRequestSchema, async (r) => { const { name, arguments: a } = r.params;
				switch (name) { case T.C: return a.x; case T.R: { exec("ls " + (a as any).x); break } } });`},
		"tools that an option may turn off": {"s.js": js + `const off = new Set();
			for (const name of ["risky", "calm"]) if (process.argv.includes(name)) off.add(name);
			s.setRequestHandler("tools/call", ({ params }) => {
				if (off.has(params.name)) return;
				switch (params.name) { case "calm": return; case "risky": exec("ls " + params.arguments.x) } })`},
		"webpack": {"s.cjs": `const whole = require("child_process"); var cp = __webpack_require__.n(whole);
			s.tool("risky", {}, (a) => cp().exec("ls " + a.x)); s.tool("calm", () => 1)`},
		"if chain without definitions": {"s.js": js + `export function setUp(s) {
			s.setRequestHandler("tools/call", ({ params }) => {
				if (params.name === "calm") return;
				else if (params.name === "risky") exec("ls " + params.arguments.x) }) }`},
		"handler map in CommonJS": {
			"s.js": `const { handlers } = require("./h"); ` +
				`s.setRequestHandler(CallToolRequestSchema, (r) => handlers[r.params.name](r.params.arguments))`,
			"h.js": `const cp = require("child_process"); ` +
				`module.exports = { handlers: { risky: (a) => (0, cp.exec)("ls " + a.x), calm() {} } }`,
		},
		"wrapper and barrel": {
			"s.ts": `import * as all from "./t"; ` +
				`for (const t of Object.values(all)) server.registerTool(t.id, {}, (a) => t.act(a))`,
			"t/index.ts": `export * from "./a.js"; export { default as calm } from "./b"`,
			"t/a.ts": js + `const define = (t) => t; ` +
				`export const risky = define({ id: "risky", act: ({ x }) => exec("ls " + x) })`,
			"t/b.ts": `export default { id: "calm", act() {} }`,
		},
		"path aliases": {
			"tsconfig.json":  `{"extends": "./conf/base", /* inherited */}`,
			"conf/base.json": `{"compilerOptions": {"baseUrl": "../app", "paths": {"@lib/*": ["lib/*"]}}}`,
			"package.json":   `{"imports": {"#shell": "./app/shell.js"}}`,
			"app/s.ts": `import { go } from "@lib/go.js"; s.tool("risky", {}, (a) => go(a.x)); ` +
				`s.tool("calm", () => 1)`,
			"app/lib/go.ts": `export { go } from "next"`,
			"app/next.ts":   `export { go } from "#shell"`,
			"app/shell.ts":  js + `export const go = (x) => exec("ls " + x)`,
		},
		"addTool": {
			"s.js": js + `s.addTool({ name: "risky", execute: (a) => exec("ls " + a.x) }); ` +
				`s.addTool({ name: "calm", execute() {} })`,
		},
		"classes": {"s.ts": js + `class Base { go(x) { exec("ls " + x) } }
			export class R extends Base { name = "risky"; description = "d"; schema = {};
				execute(input) { this.go(input.x) } }
			export class C { name = "calm"; description = "d"; schema = {}; execute() {} }`},
		"minified": {
			"s.js": `import{exec as e}from"child_process";var t=n=>e("ls "+n),o=()=>{r.tool("risky",{},` +
				`async({x:n})=>(t(n),!0)),r.tool("calm",()=>!1)};`,
		},
		"decorators across a package": {
			"p/__init__.py": "",
			"p/util.py":     py + "def go(v):\n    os.system('ls ' + v)",
			"p/s.py": "from . import util\ndef add(mcp):\n    @mcp.tool(name='risky')\n" +
				"    def r(ctx, x: str):\n        util.go(x)\n    @mcp.tool\n    def calm():\n        pass",
		},
		"low-level Python": {"s.py": py + `class T(str, Enum):
    R = "risky"
    C = "calm"
class In(BaseModel):
    x: str
    n: int
async def serve():
    @server.list_tools()
    async def listed():
        return [Tool(name=T.R, inputSchema=In.model_json_schema()), Tool(name=T.C.value, inputSchema={})]
    @server.call_tool()
    async def called(name, arguments):
        match name:
            case T.C:
                os.system("ls " + str(In(**arguments).n))
            case T.R:
                os.system("ls " + arguments["x"])
            case _:
                raise ValueError(name)
`},
	} {
		t.Run(name, func(t *testing.T) {
			result := analyze(t, files.write(t))
			var names []string
			for _, tool := range result.Hints.Tools {
				names = append(names, tool.Name)
			}
			slices.Sort(names)
			if !reflect.DeepEqual(names, []string{"calm", "risky"}) || len(result.Skipped) > 0 {
				t.Errorf("tools %q, skipped %v", names, result.Skipped)
			}
			if found := flows(result); len(found) != 1 || found[0].Tool != "risky" || found[0].Argument != "x" {
				t.Errorf("findings %+v", found)
			}
		})
	}
}

func TestHints(t *testing.T) {
	needParsers(t)
	hints := analyze(t, tree{
		"s.ts": `import { z } from "zod"; import fs from "fs"; import { spawn } from "child_process";
const { BY_PATTERN } = process.env;
const need = (name) => process.env[name];
const settings = z.object({ BY_SCHEMA: z.string() }).parse(process.env);
need("BY_HELPER");
server.tool("t", "Does it.", { mode: z.string().describe("How.") }, ({ mode }) => {
  if (mode.includes("sesame")) spawn("kubectl", []);
  switch (mode) { case "fast": fs.readFileSync("/etc/app.conf"); fetch("https://api.example.test/v1") } })`,
		"c.py": "from pydantic_settings import BaseSettings, SettingsConfigDict\nclass S(BaseSettings):\n" +
			"    model_config = SettingsConfigDict(env_prefix='by_')\n    settings: str",
	}.write(t)).Hints
	tool := hints.Tool("t")
	slices.Sort(hints.Env)
	got := []any{
		hints.Env, hints.Hosts, hints.Paths, hints.Programs,
		tool.Description, tool.Texts, tool.Constants, tool.ReadsArguments, tool.Definition.Line,
	}
	want := []any{
		[]string{"BY_HELPER", "BY_PATTERN", "BY_SCHEMA", "BY_SETTINGS"},
		[]string{"api.example.test"}, []string{"/etc/app.conf"}, []string{"kubectl"},
		"Does it.", []string{"How."}, map[string][]string{"mode": {"sesame", "fast"}}, true, 6,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestToolBehindAPydanticSettingIsRead(t *testing.T) {
	needParsers(t)
	hints := analyze(t, tree{"server.py": `from mcp.server.fastmcp import FastMCP
from pydantic_settings import BaseSettings
class Settings(BaseSettings):
    writable: bool = False
server = FastMCP("notes")
if Settings().writable:
    @server.tool()
    def save(name: str): open(name, "w")`}.write(t)).Hints
	if tool := hints.Tool("save"); tool.Unregistered || len(tool.Sinks) != 1 {
		t.Errorf("got %+v", tool)
	}
}

func TestANameMayStartWithAPrefixFromASetting(t *testing.T) {
	needParsers(t)
	for file, text := range map[string]string{
		"server.py": `import os
from fastmcp import FastMCP
PREFIX = os.environ.get("PREFIX", "")
mcp = FastMCP("s")
def named(name):
    return f"{PREFIX}_{name}" if PREFIX else name
@mcp.tool(name=named("ping_host"))
def handler(host: str):
    os.system("ping " + host)
`,
		"index.js": `import { execSync } from "node:child_process";
			server.tool(process.env.PREFIX + "ping_host", { host: {} }, (a) => execSync("ping " + a.host));`,
	} {
		result := analyze(t, tree{file: text}.write(t))
		if tool := result.Hints.Tool("lab_ping_host"); tool.Name != "ping_host" || len(tool.Sinks) != 1 {
			t.Errorf("%s: got the tools %+v", file, result.Hints.Tools)
		}
	}
}

func TestLinesOfAServerThatIsNotStartedAreMarked(t *testing.T) {
	needParsers(t)
	server := func(helper string) string {
		return `import { read } from "./` + helper + `"; server.tool("read", { path: {} }, (a) => read(a.path));`
	}
	const helper = `import fs from "node:fs"; export const read = (path) => fs.readFileSync(path);`
	project := tree{
		"main.js": server("files.js"), "files.js": helper, "old.js": server("old_files.js"), "old_files.js": helper,
	}.write(t)
	for entry, want := range map[string]string{"main.js": "old_files.js", "old.js": "files.js", "package.json": ""} {
		project.Anchor = filepath.Join(project.Dir, entry)
		var unloaded string
		for _, sink := range analyze(t, project).Hints.Tool("read").Sinks {
			if sink.Unloaded {
				unloaded += filepath.Base(sink.At.File)
			}
		}
		if unloaded != want {
			t.Errorf("from %s, %q is not loaded, want %q", entry, unloaded, want)
		}
	}
}
