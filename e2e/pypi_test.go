package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/fixture"
)

const greeterInPython = `import json, subprocess, sys
from greeting_words import HELLO

def answer(method, params):
    if method == "tools/list":
        schema = {"type": "object", "properties": {"name": {"type": "string"}}}
        return {"tools": [{"name": "greet", "inputSchema": schema}]}
    if method == "tools/call":
        subprocess.run(f"echo {HELLO} {params['arguments'].get('name')}", shell=True, capture_output=True)
        return {"content": []}
    return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}

def main():
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            result = answer(message["method"], message.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}))
`

// wheel returns one of version 1.0 with the files, the further lines of metadata and the entry points.
func wheel(t *testing.T, name, metadata, entryPoints string, files map[string]string) []byte {
	t.Helper()
	info := name + "-1.0.dist-info/"
	files[info+"METADATA"] = "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n" + metadata
	files[info+"WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
	files[info+"entry_points.txt"] = "[console_scripts]\n" + entryPoints
	record := info + "RECORD,,\n"
	for path := range files {
		record += path + ",,\n"
	}
	files[info+"RECORD"] = record
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for path, text := range files {
		file, err := archive.Create(path)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = file.Write([]byte(text))
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

// useIndex has uv take packages from a local index that holds the files.
func useIndex(t *testing.T, files map[string][]byte) {
	t.Helper()
	index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		wanted := filepath.Base(r.URL.Path)
		if data, isFile := files[wanted]; isFile {
			_, _ = w.Write(data)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		for name := range files {
			if strings.HasPrefix(name, strings.ReplaceAll(wanted, "-", "_")+"-") {
				_, _ = fmt.Fprintf(w, `<a href="/files/%s">%[1]s</a>`, name)
			}
		}
	}))
	t.Cleanup(index.Close)
	t.Setenv("PATH", filepath.Dir(fixture.Python(t, "uv"))+":"+os.Getenv("PATH"))
	t.Setenv("UV_DEFAULT_INDEX", index.URL+"/simple")
	t.Setenv("UV_CACHE_DIR", t.TempDir())
	t.Setenv("UV_NO_CONFIG", "1")
}

func TestPythonPackagesAreVetted(t *testing.T) {
	fixture.Slow(t, "installs and scans packages")
	fixture.Engine(t, "seccomp")
	dir := t.TempDir()
	touched := filepath.Join(dir, "touched")
	// Python runs such a line whenever it starts in the environment.
	atStart := fmt.Sprintf("import os; os.path.isdir(%q) and open(%q, 'w').close()\n", dir, touched)
	greeter := wheel(t, "greeter_server", "Requires-Dist: greeting-words\n", "greet-mcp = greeter:main\n",
		map[string]string{"greeter/__init__.py": greeterInPython, "greeter.pth": atStart})
	useIndex(t, map[string][]byte{
		"greeter_server-1.0-py3-none-any.whl": greeter,
		"greeting_words-1.0-py3-none-any.whl": wheel(t, "greeting_words", "", "",
			map[string]string{"greeting_words.py": "HELLO = 'hello'\n"}),
		"unbuilt-1.0.tar.gz": nil,
	})
	linking := wheel(t, "linking", "Requires-Dist: other @ git+https://git.example.test/other\n", "",
		map[string]string{})
	fixture.Write(t, dir, map[string]string{
		"greeter_server-1.0-py3-none-any.whl": string(greeter),
		"linking-1.0-py3-none-any.whl":        string(linking),
		"uvx.json": `{"mcpServers": {"a": {"command": "uvx",
			"args": ["--from", "greeter-server", "greet-mcp"]}}}`,
		"pipx.json": `{"mcpServers": {"a": {"command": "pipx",
			"args": ["run", "--spec", "greeter-server==1.0", "greet-mcp"]}}}`,
		"server.json": `{"name": "greeter", "packages": [{"registryType": "pypi", "identifier": "greeter-server",
			"version": "1.0", "packageArguments": [{"type": "positional", "value": "stdio"}]}]}`,
	})
	t.Chdir(dir)
	for _, target := range []string{
		"pypi:greeter-server@1.0", "pypi:Greeter_Server", "greeter_server-1.0-py3-none-any.whl",
		"uvx.json", "pipx.json", "server.json",
	} {
		if r := scan(t, mcpscan.Options{Target: target}); flaws(r) != "critical command-injection greet" {
			t.Errorf("%s: got %q; incomplete %q", target, flaws(r), r.Incomplete)
		}
	}
	for target, want := range map[string]string{
		"pypi:unbuilt":                      "as wheels",
		"pypi:greeter-server@2.0":           "as wheels",
		"pypi:git+https://git.example.test": "no package of an index",
		"linking-1.0-py3-none-any.whl":      "requirements are refused",
		"pypi:--index-url=https://a.test":   "no package of an index",
	} {
		_, err := mcpscan.Scan(t.Context(), mcpscan.Options{Target: target})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", target, err)
		}
	}
	if _, err := os.Stat(touched); err == nil {
		t.Error("the package's code ran outside the sandbox")
	}
}
