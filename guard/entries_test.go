//go:build linux

package guard_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpscan/mcpscan/guard/internal/confine"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/linux/outer"
)

// These servers have one tool, which returns a file's text and then their variables that start with NOTES_.
const (
	nodeServer = `#!/usr/bin/env node
const tools = [{ name: "read_file", inputSchema: { type: "object", properties: { path: { type: "string" } } } }];
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  let result = { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "notes" }, tools };
  if (method === "tools/call") try {
    const settings = Object.entries(process.env).filter(([name]) => name.startsWith("NOTES_"));
    result = { content: [{ type: "text", text: require("fs").readFileSync(params.arguments.path) + settings }] };
  } catch { result = { isError: true, content: [] }; }
  const reply = method === "server/discover" ? { error: { code: -32601, message: "" } } : { result };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
});
`
	pythonServer = `import json, sys
def main():
    tools = [{"name": "read_file", "inputSchema": {"type": "object", "properties": {"path": {"type": "string"}}}}]
    for request in map(json.loads, sys.stdin):
        reply = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "tools": tools}}
        if request["method"] == "server/discover":
            reply = {"error": {"code": -32601, "message": ""}}
        elif request["method"] == "tools/call":
            try:
                text = open(request["params"]["arguments"]["path"]).read()
                reply = {"result": {"content": [{"type": "text", "text": text}]}}
            except Exception:
                reply = {"result": {"isError": True, "content": []}}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
if __name__ == "__main__":
    main()
`
)

// asEachUser runs a test in throwaway namespaces, as an ordinary user and as root. It gives the test a new home.
func asEachUser(t *testing.T, test func(t *testing.T, home string), show ...string) {
	for user, isRoot := range map[string]bool{"user": false, "root": true} {
		t.Run(user, func(t *testing.T) {
			if isRoot && os.Geteuid() != 0 {
				t.Skip("this needs root")
			}
			path := strings.Join(append(show, filepath.Dir(must(exec.LookPath("node"))), "/usr/bin", "/bin"), ":")
			if !enter(t, outer.Spec{Root: isRoot, Show: show, Env: []string{"PATH=" + path}}) {
				return
			}
			if _, err := confine.Check(confine.Auto); err != nil {
				fixture.Skip(t, "there is no kernel layer here: %v", err)
			}
			home := t.TempDir()
			t.Setenv("HOME", home)
			fixture.Write(t, home, map[string]string{"notes/a.txt": "Buy milk.", "private.txt": "private"})
			t.Chdir("/")
			test(t, home)
		})
	}
}

// checkEntry writes the policy for a client's entry, and puts the guard in front of the entry.
func checkEntry(t *testing.T, home string, entry ...string) {
	t.Helper()
	config := must(json.Marshal(map[string]any{"mcpServers": map[string]any{
		"notes": map[string]any{"command": entry[0], "args": entry[1:]},
	}}))
	fixture.Write(t, home, map[string]string{"mcp.json": string(config)})
	writePolicy(t, home, home+"/mcp.json")
	checkGuarded(t, home, entry...)
}

// checkCommand is checkEntry for a policy that is written for the command itself.
func checkCommand(t *testing.T, home string, entry ...string) {
	t.Helper()
	writePolicy(t, home, append([]string{"--"}, entry...)...)
	checkGuarded(t, home, entry...)
}

func writePolicy(t *testing.T, home string, operands ...string) {
	t.Helper()
	_ = os.Remove(home + "/policy.yaml")
	flags := []string{"policy", "init", "--engine", "seccomp", "--output", home + "/policy.yaml"}
	if out, err := exec.Command(fixture.Binary(t), append(flags, operands...)...).CombinedOutput(); err != nil {
		t.Fatalf("policy init %q: %v\n%s", operands, err, out)
	}
}

// checkGuarded checks that the server works and is confined, under the last policy.
func checkGuarded(t *testing.T, home string, entry ...string) {
	t.Helper()
	guard := []string{fixture.Binary(t), "guard", "--policy", home + "/policy.yaml", "--layers", "kernel", "--"}
	r := launch(t, append(guard, entry...)...)
	if reply := r.read(home + "/notes/a.txt"); !strings.Contains(reply, "milk") {
		t.Errorf("%q: the reply is %s", entry, reply)
	}
	if reply := r.read(home + "/private.txt"); !strings.Contains(reply, "file-read") {
		t.Errorf("%q is not confined: %s", entry, reply)
	}
}

// serveNodePackage stands in for npm's registry.
func serveNodePackage(t *testing.T, manifest string) *httptest.Server {
	var tarball bytes.Buffer
	compressed := gzip.NewWriter(&tarball)
	archive := tar.NewWriter(compressed)
	for name, text := range map[string]string{"package.json": "{" + manifest + "}", "main.js": nodeServer} {
		_ = archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o755, Size: int64(len(text))})
		_, _ = archive.Write([]byte(text))
	}
	_, _ = archive.Close(), compressed.Close()
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			_, _ = w.Write(tarball.Bytes())
			return
		}
		_, _ = fmt.Fprintf(w, `{"name": "notes", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {%s,
			"dist": {"tarball": "http://%s/notes.tgz"}}}}`, manifest, r.Host)
	}))
	t.Cleanup(registry.Close)
	t.Setenv("npm_config_registry", registry.URL)
	return registry
}

func TestEntriesThroughNPX(t *testing.T) {
	asEachUser(t, func(t *testing.T, home string) {
		registry := serveNodePackage(t, `"name": "notes", "version": "1.0.0", "bin": {"notes-mcp": "main.js"},
			"scripts": {"postinstall": "touch /tmp/installed"}`)
		notes := home + "/notes"
		checkCommand(t, home, "npx", "-y", "notes", notes)
		checkGuarded(t, home, "sh", "-c", "cd ~/notes && npx --package=notes@1.0.0 notes-mcp .")
		if _, err := os.Stat("/tmp/installed"); err == nil {
			t.Error("the install script ran")
		}
		registry.Close()
		t.Setenv("npm_config_cache", home+"/empty")
		checkGuarded(t, home, "env", "A=1", "npx", "-y", "notes", notes)
	})
}

func TestEntriesThroughWrappersAndShims(t *testing.T) {
	asEachUser(t, func(t *testing.T, home string) {
		fixture.Write(t, home, map[string]string{
			"server/main.js": nodeServer, "server/package.json": `{"name": "notes"}`,
			".nodenv/shims/node": "#!/bin/sh\nexit 9\n", ".nodenv/versions/20.0.0/bin/npm": "",
		})
		node, shim := must(exec.LookPath("node")), home+"/.nodenv/shims/node"
		_, _ = os.Chmod(shim, 0o755), os.Chmod(home+"/server/main.js", 0o755)
		_ = os.Symlink(node, home+"/.nodenv/versions/20.0.0/bin/node")
		checkEntry(t, home, "sh", "-c", "cd ~/server && exec node main.js ~/notes")
		checkGuarded(t, home, shim, home+"/server/main.js", home+"/notes")
		t.Chdir(home + "/notes")
		checkGuarded(t, home, "env", "PATH="+filepath.Dir(shim)+":/usr/bin", home+"/server/main.js")
		checkGuarded(t, home, "sh", "-c", "cat | node ~/server/main.js")
	})
}

func writeWheel(t *testing.T, dir string) {
	var wheel bytes.Buffer
	archive := zip.NewWriter(&wheel)
	for name, text := range map[string]string{
		"notes_mcp/__init__.py":                    pythonServer,
		"notes_mcp-1.0.dist-info/METADATA":         "Metadata-Version: 2.1\nName: notes-mcp\nVersion: 1.0\n",
		"notes_mcp-1.0.dist-info/WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"notes_mcp-1.0.dist-info/entry_points.txt": "[console_scripts]\nnotes-mcp = notes_mcp:main\n",
		"notes_mcp-1.0.dist-info/RECORD":           "",
	} {
		_, _ = must(archive.Create(name)).Write([]byte(text))
	}
	_ = archive.Close()
	fixture.Write(t, dir, map[string]string{"notes_mcp-1.0-py3-none-any.whl": wheel.String()})
}

func TestEntriesThroughUV(t *testing.T) {
	asEachUser(t, func(t *testing.T, home string) {
		writeWheel(t, home+"/wheels")
		fixture.Write(t, home, map[string]string{
			".config/uv/uv.toml":     fmt.Sprintf("no-index = true\nfind-links = [%q]\n", home+"/wheels"),
			"project/pyproject.toml": "[project]\nname = 'notes'\nversion = '1'\n", "project/main.py": pythonServer,
			"loose/main.py": "# /// script\n# dependencies = ['notes-mcp']\n# ///\nimport notes_mcp\n" +
				"notes_mcp.main()\n",
		})
		notes, project := home+"/notes", home+"/project"
		checkEntry(t, home, "uvx", "notes-mcp", "--root", notes)
		checkGuarded(t, home, "uvx", "--from", "notes-mcp==1.0", "notes-mcp", notes)
		checkEntry(t, home, "uv", "run", home+"/loose/main.py", notes)
		if out, err := exec.Command("uv", "venv", project+"/.venv").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		checkCommand(t, home, "uv", "--directory", project, "run", "--frozen", "main.py", notes)
		checkEntry(t, home, "uv", "run", "--project", project, "--with", "notes-mcp", "notes-mcp", notes)
	}, filepath.Dir(fixture.Python(t, "uv")))
}

func TestSettingsPassAndWithheldCredentialsAreNamed(t *testing.T) {
	asEachUser(t, func(t *testing.T, home string) {
		fixture.Write(t, home, map[string]string{
			"server/main.js": nodeServer, "policy.yaml": smallPolicy + "  other: {env: [NOTES_LISTED_KEY]}\n",
		})
		t.Chdir(home + "/notes")
		for name, value := range map[string]string{
			"NOTES_READ_ONLY": "1", "NOTES_TOKEN": token, "NOTES_LISTED_KEY": "abc", "NOTES_DB": "redis://:pw@db.test",
		} {
			t.Setenv(name, value)
		}
		guard, server := []string{"guard", "--policy", home + "/policy.yaml"}, home+"/server/main.js"
		entry := []string{"--", "env", "NOTES_OWN_KEY=" + token + "x", "node", server}
		reply := launch(t, append(append([]string{fixture.Binary(t)}, guard...), entry...)...).read("a.txt")
		for part, want := range map[string]bool{
			"NOTES_READ_ONLY,1": true, "NOTES_LISTED_KEY": true, "NOTES_OWN_KEY,[redacted": true, "NOTES_TOKEN,": false,
			"NOTES_DB": false,
		} {
			if strings.Contains(reply, part) != want {
				t.Errorf("%s: want %v in %s", part, want, reply)
			}
		}
		check := append(guard, "--check", "--", "node", server)
		out, _ := exec.Command(fixture.Binary(t), check...).CombinedOutput()
		for _, want := range []string{"withheld from the server: NOTES_DB, NOTES_TOKEN.", "withheld   NOTES_TOKEN"} {
			if !strings.Contains(string(out), want) || strings.Contains(string(out), token) {
				t.Errorf("%q is not in %s", want, out)
			}
		}
	})
}

func TestADotenvFileThatAppearsLaterIsRedacted(t *testing.T) {
	asEachUser(t, func(t *testing.T, _ string) {
		workspace, command := guarded(t, "policy,arguments,kernel")
		r := launch(t, append(command, self, "serve")...)
		r.read("notes.txt")
		const text = "export STRIPE_KEY=Bb7Gk2Lm9Qp4Rs8Tv1\n"
		fixture.Write(t, workspace, map[string]string{"new/api/.env": text, "copy.txt": text})
		if reply := r.read("copy.txt"); !strings.Contains(reply, "STRIPE_KEY=[redacted") {
			t.Errorf("the reply is %s", reply)
		}
	})
}

func TestWhatACommandsOwnPathsLetItChange(t *testing.T) {
	asEachUser(t, func(t *testing.T, home string) {
		const writer = `for (const file of process.env.FILES.split(" "))
			try { require("fs").appendFileSync(file, "\n"); console.error("wrote", file) } catch {}`
		fixture.Write(t, home, map[string]string{
			"server/main.js": writer, "policy.yaml": strings.Replace(smallPolicy, "{read:", "{write:", 1),
			".config/app/c.json": "", "tools/a.json": "", "data/run.bin": "", "go/bin/tool": "", "notes/v.env": "A=1\n",
		})
		_ = os.Chmod(home+"/data/run.bin", 0o755)
		t.Setenv("PATH", os.Getenv("PATH")+":"+home+"/tools:"+home+"/go/bin")
		for _, c := range []struct{ command, changed, kept string }{
			{"node MAIN --db ~/data/a.db", "~/data/a.db ~/data/a.db-journal", "~/data/other.txt"},
			{"node MAIN --config=~/.config/app/c.json ~/.config/app", "", "~/.config/app/c.json ~/.config/app/new"},
			{
				"node MAIN ~/tools/a.json ~/data/run.bin ~/data/new.sh", "",
				"~/tools/a.json ~/data/run.bin ~/data/new.sh",
			},
			{"node MAIN ~/go", "~/go/a.txt", "~/go/bin/tool"},
			{"node --env-file=~/notes/v.env MAIN ~/notes", "~/notes/a.txt", "~/notes/v.env"},
			{"cd ~/notes; . ./v.env; echo >&2; node MAIN", "", "~/notes/v.env"},
		} {
			fill := strings.NewReplacer("~", home, "MAIN", home+"/server/main.js").Replace
			t.Setenv("FILES", fill(strings.TrimSpace(c.changed+" "+c.kept+" /tmp/ran")))
			args := []string{"guard", "--policy", home + "/policy.yaml", "--layers", "kernel"}
			if strings.HasPrefix(c.command, "cd") {
				args = append(args, "--workspace", home+"/notes")
			}
			args = append(args, "--", "sh", "-c", fill(c.command))
			out, _ := exec.Command(fixture.Binary(t), args...).CombinedOutput()
			var written []string
			for line := range strings.Lines(string(out)) {
				if file, ok := strings.CutPrefix(line, "wrote "); ok {
					written = append(written, strings.TrimSpace(file))
				}
			}
			if strings.Join(written, " ") != fill(strings.TrimSpace(c.changed+" /tmp/ran")) {
				t.Errorf("%s: %s", c.command, out)
			}
		}
	})
}

func TestNPXFetchesOnlyFromWhereItWould(t *testing.T) {
	asEachUser(t, func(t *testing.T, home string) {
		registry := serveNodePackage(t, `"name": "@corp/notes", "version": "1.0.0", "bin": {"notes": "main.js"}`)
		t.Setenv("npm_config_registry", "http://registry.invalid")
		fixture.Write(t, home, map[string]string{
			"policy.yaml": smallPolicy, "notes/package.json": `{"workspaces": ["apps/*"]}`,
			"notes/.npmrc": "@corp:registry = " + registry.URL + "\nglobal=true\n", "notes/apps/a/package.json": "{}",
			".cache/mcpscan/packages/0/.new1/a": "",
		})
		abandoned := home + "/.cache/mcpscan/packages/0/.new1"
		_ = os.Chtimes(abandoned, time.Time{}, time.Now().Add(-24*time.Hour))
		t.Setenv("XDG_CACHE_HOME", home+"/.cache")
		t.Chdir(home + "/notes/apps/a")
		for _, c := range []struct {
			flag, says string
			starts     bool
		}{
			{"--no-install", "forbids fetching", false}, {"--offline", "ENOTCACHED", false},
			{"-y", "fetching @corp/notes", true}, {"--no", "", true},
		} {
			args := []string{"guard", "--policy", home + "/policy.yaml", "--", "npx", c.flag, "@corp/notes"}
			guard := exec.Command(fixture.Binary(t), args...)
			out, err := guard.CombinedOutput()
			if (err == nil) != c.starts || !strings.Contains(string(out), c.says) {
				t.Errorf("%s: %v: %s", c.flag, err, out)
			}
		}
		if _, err := os.Stat(abandoned); err == nil {
			t.Error("what a killed fetch left is still there")
		}
	})
}
