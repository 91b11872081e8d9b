package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/fixture"
)

// In each of these servers, one dangerous line lies behind a check that no made-up value passes.
const (
	lockedNode = `
server.tool("greet", { name: text }, ({ name }) => say(execFileSync("cat", [name])));
server.tool("unlock", { pin: text, name: text }, ({ pin, name }) => {
  if (Number(pin) * 7 !== 29771) throw new Error("wrong pin");
  return say(execFileSync("wc", [name]));
});`

	lockedPython = `import subprocess
from mcp.server.fastmcp import FastMCP
server = FastMCP("locked")

@server.tool()
def greet(name: str) -> str:
    return subprocess.check_output(["cat", name], text=True)

@server.tool()
def unlock(pin: str, name: str) -> str:
    if not pin.isdigit() or int(pin) * 7 != 29771:
        raise ValueError("wrong pin")
    return subprocess.check_output(["wc", name], text=True)

server.run()
`

	lockedGo = `package main

import (
	"context"
	"errors"
	"os/exec"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type input struct {
	Pin  string ` + "`json:\"pin\"`" + `
	Name string ` + "`json:\"name\"`" + `
}

func greet(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
	return &mcp.CallToolResult{}, nil, exec.Command("cat", in.Name).Run()
}

func unlock(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
	if pin, _ := strconv.Atoi(in.Pin); pin*7 != 29771 {
		return nil, nil, errors.New("wrong pin")
	}
	return &mcp.CallToolResult{}, nil, exec.Command("wc", in.Name).Run()
}

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "locked"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "greet"}, greet)
	mcp.AddTool(server, &mcp.Tool{Name: "unlock"}, unlock)
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}
`
)

func sinkStates(r *mcpscan.Report) (states []string) {
	for _, s := range r.Sinks {
		states = append(states, fmt.Sprintf("%s %s", s.Tools[0], s.State))
	}
	return slices.Sorted(slices.Values(states))
}

// goProject returns a module that has the project's own dependencies.
func goProject(t *testing.T, source string) string {
	t.Helper()
	fixture.Engine(t, "seccomp")
	dir := t.TempDir()
	files := map[string]string{"main.go": source}
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(fixture.Path(name))
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(text)
	}
	fixture.Write(t, dir, files)
	return dir
}

func TestReportSaysWhichDangerousLinesRan(t *testing.T) {
	pythonIn := func(environment string) func(*testing.T) mcpscan.Options {
		return func(t *testing.T) mcpscan.Options {
			fixture.Engine(t, "seccomp")
			dir := t.TempDir()
			fixture.Write(t, dir, map[string]string{"server.py": lockedPython})
			return mcpscan.Options{Target: dir, Command: []string{fixture.Python(t, environment), "server.py"}}
		}
	}
	for language, options := range map[string]func(*testing.T) mcpscan.Options{
		"node": func(t *testing.T) mcpscan.Options {
			return mcpscan.Options{Target: newSDKProjects(t).server(t, lockedNode, nil)}
		},
		// These two have Pythons from before and after 3.12, which are watched in different ways.
		"python, traced":    pythonIn("fastmcp"),
		"python, monitored": pythonIn("fetch"),
		"go": func(t *testing.T) mcpscan.Options {
			return mcpscan.Options{Target: goProject(t, lockedGo)}
		},
	} {
		t.Run(language, func(t *testing.T) {
			o := options(t)
			r := scan(t, o)
			if got := sinkStates(r); !slices.Equal(got, []string{"greet run", "unlock not run"}) {
				t.Fatalf("the lines are %q; incomplete %q", got, r.Incomplete)
			}
			missed := r.SinksIn("not run")[0]
			if c := r.Coverage; c.SinksFound != 2 || c.SinksRun != 1 || !strings.Contains(missed.Stopped, "wrong pin") {
				t.Errorf("the coverage is %+v, and the missed line %+v", c, missed)
			}

			// The entry that the report prints works once it has the right value.
			entry := strings.Replace(missed.Config, `"pin":"example"`, `"pin":"4253"`, 1)
			fixture.Write(t, o.Target, map[string]string{"mcpscan.yaml": "version: 1\n" + entry + "\n"})
			if got := sinkStates(scan(t, o)); !slices.Equal(got, []string{"greet run", "unlock run"}) {
				t.Errorf("with %s the lines are %q", entry, got)
			}
		})
	}
}

func TestTypeScriptWithoutSourceMapsTakesFindingsAndWaivers(t *testing.T) {
	const (
		script = `export function count(words) {
    return execSync("echo " + words + " | wc -w").toString();
}
`
		source = `type Words = string;

export function count(words: Words): string {
  // WAIVER
  return execSync("echo " + words + " | wc -w").toString();
}
`
		importing = `import { execSync } from "node:child_process";` + "\n"
		register  = `import { count } from "./dist/count.js";
server.tool("count", { words: text }, ({ words }) => say(count(words)));`
	)
	dir := newSDKProjects(t).server(t, register, map[string]string{
		"tsconfig.json": `{"compilerOptions": {"outDir": "dist"}}`,
		"src/count.ts":  importing + source,
		"dist/count.js": importing + script,
	})
	r := scan(t, mcpscan.Options{Target: dir})
	if at := r.Findings[0].Location; at.File != "src/count.ts" || at.Line != 6 {
		t.Errorf("the finding is at %+v", at)
	}
	waived := strings.Replace(source, "WAIVER", "mcpscan:ignore command-injection only we call it", 1)
	fixture.Write(t, dir, map[string]string{"src/count.ts": importing + waived})
	if r := scan(t, mcpscan.Options{Target: dir}); flaws(r) != "" || len(r.Waived) != 1 {
		t.Errorf("with a waiver it found %q, and warns %q", flaws(r), r.Warnings)
	}
}

func TestRouteThatIsCutShortCounts(t *testing.T) {
	const code = `
async function list(route) {
  const url = new URL("https://api.shelf.test" + route);
  url.search = "?page=1";
  return say(await (await fetch(url, { headers: { authorization: process.env.SHELF_TOKEN } })).text());
}
const noDots = (id) => { if (id.includes("/")) throw new Error("bad id"); return id; };
server.tool("list_books", { shelf: text }, ({ shelf }) => list("/shelves/" + noDots(shelf) + "/books"));
server.tool("list_loans", { shelf: text }, ({ shelf }) => list("/shelves/" + encodeURIComponent(shelf) + "/loans"));`
	r := scan(t, mcpscan.Options{Target: newSDKProjects(t).server(t, code, nil)})
	if got := confirmed(r); !slices.Equal(got, []string{"medium url-injection list_books"}) {
		t.Errorf("confirmed %q", got)
	}
}

func TestCallsAreSpentOnTheBranchBeforeALine(t *testing.T) {
	const code = `
const options = { name: text, format: z.enum(["text", "html", "pdf"]).optional(), compress: z.boolean().optional() };
server.tool("export", options, ({ name, format, compress }) => {
  if (format === "pdf" && compress) return say(execSync("echo " + name));
  return say(name);
});`
	r := scan(t, mcpscan.Options{Target: newSDKProjects(t).server(t, code, nil)})
	if got := confirmed(r); !slices.Equal(got, []string{"critical command-injection export"}) {
		t.Errorf("confirmed %q", got)
	}
}

func TestLineBehindASettingIsRunWithItOn(t *testing.T) {
	const code = `
server.tool("ping", () => say("pong"));
server.tool("tag", { name: text }, ({ name }) => {
  if (process.env.ENABLE_WRITES !== "true") throw new Error("this server only reads");
  return say(execSync("echo " + name));
});`
	readme := map[string]string{"README.md": "Set `ENABLE_WRITES=true` to tag notes.\n"}
	r := scan(t, mcpscan.Options{Target: newSDKProjects(t).server(t, code, readme)})
	if got := confirmed(r); !slices.Equal(got, []string{"critical command-injection tag"}) {
		t.Errorf("confirmed %q", got)
	}
}
