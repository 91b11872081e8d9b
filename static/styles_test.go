package static_test

import (
	"slices"
	"testing"
)

const styleImports = "import { exec } from 'child_process'; import { z } from 'zod';\n"

// Each project defines the tool "risky", whose argument x reaches a shell, and shows no registration of it.
func TestUnregisteredStyles(t *testing.T) {
	needParsers(t)
	const (
		body   = `(a) { exec("ls " + a.x + a.n) }`
		shape  = `{ x: z.string(), n: z.number() }`
		module = styleImports + `export const description = "Lists.", parameters = z.object(` + shape + `);
			export function handler` + body + "\n"
	)
	for name, files := range map[string]tree{
		"module": {"tools/a.js": module + `export const method = "risky"`},
		"CommonJS module": {"tools/a.js": `const { exec } = require("child_process");
			exports.name = "risky"; exports.description = "Lists."; exports.inputSchema = { type: "object" };
			exports.run = (a) => exec("ls " + a.x)`},
		"module named like a test": {
			"tools/run_unit_test.js": module + `export const name = "risky"`,
			"tools/util.js":          ``,
			"tools/util_test.js":     module + `export const name = "fake"`,
		},
		"module with parts": {
			"tools/a.js":       `export { name, description, parameters, handler } from "./a/whole.js"`,
			"tools/a/whole.js": module + `import * as part from "./part.js"; export const name = "risky"`,
			"tools/a/part.js":  module + `export const name = "part"`,
		},
		"module beside a registered tool": {
			"tools/a.js": module + `export const name = "risky"`,
			"s.js": `s.tool("calm", () => 1);
				for (const t of await loadAll()) s.registerTool(t.name, {}, t.handler)`,
		},
		"accessor methods": {"a.js": styleImports + `import { Base } from "kit";
			export class A extends Base { getName() { return "risky" }
			getConfig() { return { description: "Lists.", inputSchema: ` + shape + ` } } exec` + body + ` }`},
		"getters": {"a.ts": styleImports + `export class A {
			get name() { return "risky" } get description() { return "Lists." }
			get schema() { return z.object(` + shape + `) } execute` + body + ` }`},
		"static name": {"a.ts": styleImports + `export class A { static toolName = "risky"; description = "Lists.";
			argsShape = ` + shape + `; execute` + body + ` }`},
		"other key name": {"a.js": styleImports + `export default { method: "risky", name: "List files",
			description: "Lists.", parameters: z.object(` + shape + `), execute` + body + ` }`},
	} {
		t.Run(name, func(t *testing.T) {
			result := analyze(t, files.write(t))
			var got []string
			for _, tool := range result.Hints.Tools {
				if tool.Name != "calm" {
					got = append(got, tool.Name, tool.Description)
				}
			}
			if !slices.Equal(got, []string{"risky", "Lists."}) || len(result.Skipped) > 0 {
				t.Errorf("tools %q, skipped %v", got, result.Skipped)
			}
			found := flows(result)
			if len(found) != 1 {
				t.Fatalf("got %+v, want one finding", found)
			}
			if f := found[0]; f.Tool != "risky" || f.Argument != "x" || len(f.OtherArguments) > 0 {
				t.Errorf("findings %+v", found)
			}
		})
	}
}

func TestLookalikesAreNoTools(t *testing.T) {
	needParsers(t)
	const head = styleImports + `export const name = "n", description = "d";`
	for name, files := range map[string]tree{
		"configuration": {"a.js": head + `export const schema = z.object({})`},
		"command's options": {
			"a.js": head + `export const parameters = { force: { type: "boolean" } }; export function run() {}`,
		},
		"command module": {"commands/a.js": head + `export const schema = z.object({}); export function run() {}`},
		"prompt module": {
			"a.js": head + `export const argsSchema = { x: z.string() }; export function handler() {}`,
		},
		"prompt class": {
			"a.js": styleImports + `class HelloPrompt { getName() { return "n" } description = "d"; ` +
				`schema = z.object({}); run() {} }`,
		},
		"route": {
			"a.js": styleImports + `export default { method: "post", path: "/x", description: "d", ` +
				`schema: z.object({}), handler() {} }`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if tools := analyze(t, files.write(t)).Hints.Tools; len(tools) > 0 {
				t.Errorf("tools %+v", tools)
			}
		})
	}
}
