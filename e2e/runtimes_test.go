package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/report"
)

// greeterInTypeScript asks an API, and then gives its argument to a shell.
const greeterInTypeScript = `import { execSync } from "node:child_process";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";
const server: McpServer = new McpServer({ name: "greeter", version: "1" });
server.registerTool("greet", { inputSchema: { name: z.string() } }, async ({ name }) => {
  await fetch("https://api.greeter.test/ping");
  execSync("echo " + name);
  return { content: [] };
});
await server.connect(new StdioServerTransport());
`

const greeterInShell = `#!/bin/sh
while read -r line; do
  id=$(printf %s "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
  case $line in
  *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}' ;;
  *'"tools/list"'*)
    result='{"tools":[{"name":"greet","inputSchema":{"type":"object","properties":{"name":{"type":"string"}}}}]}' ;;
  *'"tools/call"'*)
    name=$(printf %s "$line" | sed -n 's/.*"arguments":{"name":"\([^"]*\).*/\1/p')
    sh -c "echo $GREETING $name" >/dev/null 2>&1 </dev/null
    result='{"content":[]}' ;;
  *) result='{}' ;;
  esac
  [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done
`

func expectGreeter(t *testing.T, dir string) *mcpscan.Report {
	t.Helper()
	fixture.Engine(t, "seccomp")
	r := scan(t, mcpscan.Options{Target: dir})
	if got := confirmed(r); !slices.Equal(got, []string{"critical command-injection greet"}) || len(r.Incomplete) > 0 {
		t.Errorf("confirmed %q; incomplete %q; tools %+v", got, r.Incomplete, r.Tools)
	}
	return r
}

func TestBunAndDenoStartTheirProjects(t *testing.T) {
	bin, err := filepath.EvalSymlinks(fixture.Path(".cache/runtimes/bin"))
	if err != nil {
		fixture.Skip(t, "it needs Bun and Deno, which .ci/run installs")
	}
	t.Setenv("PATH", os.Getenv("PATH")+":"+bin)
	for sign, content := range map[string]string{"bun.lock": "{}", "deno.json": `{"nodeModulesDir": "manual"}`} {
		t.Run(sign, func(t *testing.T) {
			dir := newSDKProjects(t).dir
			fixture.Write(t, dir, map[string]string{
				"package.json": `{"name": "greeter", "type": "module",
					"dependencies": {"@modelcontextprotocol/sdk": "*", "zod": "*"}}`,
				"server.ts": greeterInTypeScript,
				sign:        content,
			})
			expectGreeter(t, dir)
		})
	}
}

func TestAJarIsRunAndSaidToBeUnread(t *testing.T) {
	fixture.Slow(t, "builds and scans a server")
	if _, err := exec.LookPath("javac"); err != nil {
		fixture.Skip(t, "it needs a JDK, which .ci/run installs")
	}
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{"pom.xml": "<project/>"})
	why := strings.Join(scan(t, mcpscan.Options{Target: dir}).Incomplete, "")
	if !strings.Contains(why, "mvn package") {
		t.Errorf("an unbuilt project is reported as %q", why)
	}
	const script = `javac -d target "$0" && jar cfe target/greeter.jar Server -C target Server.class`
	build := exec.Command("sh", "-c", script, fixture.Path("testdata/starts/Server.java"))
	build.Dir = dir
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	r := expectGreeter(t, dir)
	if !slices.ContainsFunc(r.Skipped, func(s report.Skip) bool { return s.What == "its source in Java" }) {
		t.Errorf("skipped %+v", r.Skipped)
	}
}

func TestAScriptIsFoundByItsShebangOrItsDockerfile(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"shebang": {"greeter": greeterInShell},
		"Dockerfile": {
			"lib/main": greeterInShell,
			"Dockerfile": "FROM scratch\nCOPY lib/ /opt/\nENV GREETING=hello\n" +
				"ENTRYPOINT [\"tini\", \"--\", \"/opt/main\"]\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			fixture.Write(t, dir, files)
			expectGreeter(t, dir)
		})
	}
}

func TestAMonoreposServersAreFoundWithoutAConfig(t *testing.T) {
	root := newSDKProjects(t).dir
	server := func(tool string) string {
		return sdkPreamble + tool + "\nawait server.connect(new StdioServerTransport());"
	}
	fixture.Write(t, root, map[string]string{
		"package.json":                `{"private": true, "workspaces": ["packages/*"]}`,
		"packages/words/package.json": `{"name": "words", "type": "module", "main": "server.js"}`,
		"packages/words/server.js": server(`server.tool("count", { text },
			(a) => say(execSync("echo " + a.text)));`),
		"packages/clock/package.json": `{"name": "clock", "type": "module", "main": "server.js"}`,
		"packages/clock/server.js":    server(`server.tool("now", {}, () => say("noon"));`),
		"packages/util/package.json":  `{"name": "util", "main": "index.js"}`,
		"packages/util/index.js":      "exports.twice = (n) => 2 * n;",
	})
	reports, err := mcpscan.ScanAll(t.Context(), mcpscan.Options{Target: root})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, r := range reports {
		got = append(got, r.Server+": "+flaws(r)+strings.Join(r.Incomplete, ""))
	}
	if want := []string{"clock: ", "words: critical command-injection count"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAServerInsideAnotherIsScannedToo(t *testing.T) {
	root := newSDKProjects(t).dir
	server := func(tool string) string {
		return sdkPreamble + tool + "\nawait server.connect(new StdioServerTransport());"
	}
	fixture.Write(t, root, map[string]string{
		"package.json":       `{"name": "clock", "type": "module", "main": "server.js"}`,
		"server.js":          server(`server.tool("now", {}, () => say("noon"));`),
		"words/package.json": `{"name": "words", "type": "module", "main": "server.js"}`,
		"words/server.js":    server(`server.tool("count", { text }, (a) => say(execSync("echo " + a.text)));`),
	})
	reports, err := mcpscan.ScanAll(t.Context(), mcpscan.Options{Target: root})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, r := range reports {
		got = append(got, fmt.Sprint(r.Server, ": ", flaws(r), r.Incomplete, r.Skipped))
	}
	if want := []string{"clock: [] []", "words: critical command-injection count[] []"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
