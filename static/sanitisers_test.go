package static_test

import (
	"strings"
	"testing"
)

func TestTypeScriptNearMisses(t *testing.T) {
	checkTwins(t, "server.ts", typescriptServer, []twin{
		{`exec("cat -- '" + a.replace(/'/g, "'\\''") + "'")`, clean},
		{`exec("cat -- '" + a.replace(/'/, "'\\''") + "'")`, shell},
		{`exec("cat -- '" + a.replace("'", "'\\''") + "'")`, shell},
		{`exec("cat -- '" + a.replace(/'/g, "\\'") + "'")`, shell},
		{`exec("cat ./" + a.replace(/[^a-z]/g, ""))`, clean},
		{`exec("cat ./" + a.replace(/[^a-z]/, ""))`, shell},
		{`exec(~echo "x" ${quote([a])}~)`, clean},
		{`exec(~echo "x ${quote([a])}"~)`, shell},
		{`if (!require("net").isIP(a)) return; exec("ping " + a)`, clean},
		{`z.string().ip().parse(a); exec("ping " + a)`, clean},
		{`if (Number.isNaN(Number(a))) return; exec("kill " + a)`, clean},
		{`if (Number.isNaN(parseInt(a))) return; exec("kill " + a)`, shell},
		{`z.object({ x: z.string() }).parse(a); exec(~ls ${a}~)`, clean},
		{`z.object({ x: z.string() }).parse(a); exec(~ls ${a.x}~)`, shell},
		{`z.object({}).parse(a); exec("ls " + path.basename(a))`, clean},
		{`z.union([z.object({}), z.string()]).parse(a); exec(~ls ${a}~)`, shell},
		{`const old = find(); const x = old ? a : "new"; if (!old && x) exec("ls " + x)`, clean},
		{`const old = find(); const x = old ? a : "new"; if (old) exec("ls " + x)`, shell},
		{`let old = find(); const x = old ? a : "new"; old = find(); if (!old) exec("ls " + x)`, shell},
		{`db.query(~-- by name\nSELECT * FROM t WHERE x = '${a}'~)`, sql},
		{`const p = path.resolve(root, a); if (path.dirname(p) !== root) return; fs.readFile(p)`, clean},
		{`const p = path.resolve(root, a); if (p !== root && !p.startsWith(root)) return; fs.readFile(p)`, escape},
		{
			`const p = path.resolve(root, a); if (path.relative(root, p).split("/")[0] === "..") return; ` +
				`fs.readFile(p)`,
			clean,
		},
		{`fs.readFile(path.join(root, path.join("/", a)))`, clean},
		{`fs.readFile(path.join(root, "/" + a))`, escape},
		{`if (!path.isAbsolute(a)) { if (!path.resolve(a).startsWith(root)) return }; fs.readFile(a)`, anyPath},
		{`return "at " + process.env.DATABASE_URL`, secret},
		{`const u = new URL(process.env.DATABASE_URL); u.password = ""; return u.toString()`, clean},
		{
			`return [process.env.MAPS_PUBLIC_TOKEN, process.env.SENTRY_DSN, process.env.SQLITE_DB_URL, ` +
				`process.env.BASE_URL]`,
			clean,
		},
	})
}

func TestPythonNearMisses(t *testing.T) {
	const digits = `"0123456789+-*/(). "`
	checkTwins(t, "server.py", pythonServer, []twin{
		{"if not all(c.isalnum() or c in '-_' for c in a):\n    return\nos.system('ls ./' + a)", clean},
		{"for c in a:\n    if not c.isalnum():\n        return\nos.system('ls ' + a)", clean},
		{"if not a[0].isalnum():\n    return\nos.system('ls ' + a)", shell},
		{"if any(c not in " + digits + " for c in a):\n    return\neval(a)", clean},
		{"if not set(a) <= set(" + digits + "):\n    return\neval(a)", clean},
		{"if not set(a) <= set('abcehrv()+0123456789'):\n    return\neval(a)", code},
		{"int(a)\nos.system('kill ' + a)", clean},
		{"int(a.split()[0])\nos.system('kill ' + a)", shell},
		{"ipaddress.IPv4Address(a)\nos.system('ping ' + a)", clean},
		{`os.system("ls -- " + " ".join(map(shlex.quote, items)))`, clean},
		{`os.system("ls -- " + " ".join(map(str, items)))`, shell},
		{`os.system("ls " + a.title())`, shell},
		{`os.system(f'echo "{shlex.quote(a)}"')`, shell},
		{"p = (ROOT / a).resolve()\nif p.parent != ROOT:\n    return\np.read_text()", clean},
		{`return os.environ["POSTGRES_DSN"]`, secret},
		{`return os.environ["POSTGRES_DSN"].split("@")[-1]`, clean},
	})
}

func TestWholeServers(t *testing.T) {
	needParsers(t)
	const js = "import { execSync as sh } from 'child_process'; import fs from 'fs'; import path from 'path';\n"
	const py = "import os\nfrom pathlib import Path\n"
	template := func(address, body string) string {
		return js + `s.registerResource("note", new ResourceTemplate("` + address + `", {}), {},
			(uri, { v }) => ` + body + ")"
	}
	for _, c := range []struct{ file, text, tool, want string }{
		{
			"s.js",
			js + `s.tool("run", {}, ({ command }) => ` +
				`command.split(" ")[0] === "fish" ? sh(command + " -l") : sh(command))`,
			"run",
			"powerful-tool info",
		},
		{
			"s.js",
			js + `s.tool("run", {}, ({ command }) => command.split(" ")[0] === "ls" && sh(command))`,
			"run",
			shell,
		},
		{"s.py", py + "@mcp.tool()\ndef t(n: list[int]):\n    os.system(f'ls {n}')", "", clean},
		{"s.py", py + "@mcp.tool()\ndef t(n: dict[str, int]):\n    os.system(f'ls {n}')", "t", shell},

		{"s.js", template("n://{v}", `sh("cat " + v)`), "note", shell},
		{"s.js", template("n://{v}", `fs.readFileSync(path.join("/srv", v))`), "", clean},
		{"s.js", template("n://{v}", `fs.readFileSync(path.join("/srv", decodeURIComponent(v)))`), "note", escape},
		{"s.js", template("n://{+v}", `fs.readFileSync(path.join("/srv", v))`), "note", escape},
		{"s.js", js + `s.resource("fixed", "n://a", (uri) => sh("cat " + uri))`, "", clean},
		{"s.js", js + `s.resource("config", "n://a", () => process.env)`, "config", secret},
		{
			"s.js",
			js + `s.setRequestHandler(ReadResourceRequestSchema, (r) => ` +
				`fs.readFileSync(path.join("/srv", r.params.uri.slice(4))))`,
			"resources/read",
			escape,
		},
		{
			"s.js",
			js + `s.setRequestHandler(GetPromptRequestSchema, ({ params: p }) => ` +
				`p.name === "diff" ? sh("git diff " + p.arguments.ref) : p.name === "calm")`,
			"diff",
			shell,
		},
		{
			"s.js",
			js + `s.setRequestHandler(GetPromptRequestSchema, (r) => ` +
				`fs.readFileSync(path.join("/srv", r.params.name)))`,
			"prompts/get",
			escape,
		},
		{"s.py", py + "@mcp.resource('n://{v}')\ndef note(v):\n    os.system('cat ' + v)", "note", shell},
		{
			"s.py",
			py + "@mcp.resource('n://{v}')\ndef note(v: str):\n    return (Path('/srv') / v).read_text()",
			"",
			clean,
		},
		{
			"s.py",
			py + "@mcp.resource('n://{v*}')\ndef note(v: str):\n    return (Path('/srv') / v).read_text()",
			"note",
			escape,
		},
		{
			"s.py",
			py + "@s.get_prompt()\ndef get(name, arguments):\n    if name == 'diff':\n" +
				"        os.system('git diff ' + arguments['ref'])",
			"diff",
			shell,
		},
		{"s.py", py + "@s.read_resource()\ndef read(uri):\n    return os.environ['API_KEY']", "resources/read", secret},

		{
			"s.js",
			js + `import { tool } from "kit"; ` +
				`serve({ tools: { list: tool({ description: "d", parameters: {}, execute: (a) => ` +
				`sh("ls " + a.x) }) } })`,
			"list",
			shell,
		},
		{
			"s.js",
			js + `s.tool("calm", () => 1); ` +
				`ask({ tools: { inner: { description: "d", parameters: {}, execute: (a) => sh("ls " + a.x) } } })`,
			"",
			clean,
		},
	} {
		result := analyze(t, tree{c.file: c.text}.write(t))
		if got := verdict(result); got != c.want || got != clean && flows(result)[0].Tool != c.tool {
			t.Errorf("%s\n\tgot %+v, want %q in %q", c.text, flows(result), c.want, c.tool)
		}
	}
}

func TestColumnsOnALongLine(t *testing.T) {
	needParsers(t)
	before := `s.tool("t", {}, (a) => /*` + strings.Repeat("é", 3000) + `*/`
	found := flows(analyze(t, tree{"s.js": "// é\n" + before + `eval(a.x))`}.write(t)))
	want := len([]rune(before)) + 1
	if len(found) != 1 || found[0].Location.Line != 2 || found[0].Location.Column != want {
		t.Errorf("got %+v, want column %d", found, want)
	}
}
