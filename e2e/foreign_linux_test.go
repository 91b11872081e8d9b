package e2e

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

func filesOf(texts map[string]string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o644}
	}
	return files
}

// serveLinuxBuilds is a registry that has version 1.0.0 of one wheel and of one npm package.
func serveLinuxBuilds(t *testing.T, wheel, addon string) (requests *atomic.Int32) {
	requests = new(atomic.Int32)
	mux := http.NewServeMux()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	file, record := wheel+"-1.0.0-py3-none-any.whl", wheel+"-1.0.0.dist-info/"
	mux.HandleFunc("/simple/"+wheel+"/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = fmt.Fprintf(w, `<a href="/%s">%[1]s</a>`, file)
	})
	mux.HandleFunc("/"+file, func(w http.ResponseWriter, _ *http.Request) {
		archive := zip.NewWriter(w)
		_ = archive.AddFS(filesOf(map[string]string{
			"shared/fast/__init__.py": `system = "built for Linux"`,
			record + "METADATA":       "Metadata-Version: 2.1\nName: " + wheel + "\nVersion: 1.0.0\n",
			record + "WHEEL":          "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			record + "RECORD":         "",
		}))
		_ = archive.Close()
	})
	mux.HandleFunc("/"+addon, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"name": %q, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
			{"name": %[1]q, "version": "1.0.0", "dist": {"tarball": "%s/addon.tgz"}}}}`, addon, server.URL)
	})
	mux.HandleFunc("/addon.tgz", func(w http.ResponseWriter, _ *http.Request) {
		zipped := gzip.NewWriter(w)
		archive := tar.NewWriter(zipped)
		_ = archive.AddFS(filesOf(map[string]string{
			"package/index.js":     `module.exports = "built for Linux"`,
			"package/package.json": `{"name": "` + addon + `", "version": "1.0.0", "scripts": {"install": "exit 1"}}`,
		}))
		_, _ = archive.Close(), zipped.Close()
	})

	t.Setenv("npm_config_registry", server.URL)
	t.Setenv("UV_DEFAULT_INDEX", server.URL+"/simple")
	// The container that fetches must reach this loopback.
	settings, _ := os.ReadFile(os.Getenv("CONTAINERS_CONF"))
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{"conf": strings.Replace(string(settings), `"none"`, `"host"`, 1)})
	t.Setenv("CONTAINERS_CONF", dir+"/conf")
	return requests
}

const pythonServer = `import json, sys
from shared import fast, plain
for line in sys.stdin:
    request = json.loads(line)
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s"}},
        "tools/list": {"tools": [{"name": "which", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": fast.system}]},
    }.get(request["method"])
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
`

func TestPackagesThatWereInstalledOnAMac(t *testing.T) {
	image := podmanImage(t, fixture.Binary(t))
	// The names are new, since the store outlives a scan.
	name := decoy.Marker()
	addon := name + "-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	requests := serveLinuxBuilds(t, name, addon)

	node := nodeProject(t, `const system = require("fast"), tools = { which: [[], () => system] };`, map[string]string{
		"node_modules/fast/index.js": "module.exports = require(`" + name + "-${process.platform}-${process.arch}`)",
		"node_modules/fast/package.json": fmt.Sprintf(
			`{"name": "fast", "optionalDependencies": {"%s-darwin-arm64": "1.0.0", %q: "1.0.0"}}`, name, addon),
		"node_modules/" + name + "-darwin-arm64/package.json": fmt.Sprintf(
			`{"name": "%s-darwin-arm64", "os": ["darwin"]}`, name),
	})
	python := t.TempDir()
	mustRun(t, fixture.Python(t, "uv"), "-m", "venv", "--without-pip", python+"/.venv")
	fixture.Write(t, python, map[string]string{"server.py": pythonServer})
	fixture.Write(t, python+"/.venv/lib/python3.11/site-packages", map[string]string{
		"shared/plain.py":               "",
		"shared/fast/__init__.py":       `raise ImportError("invalid ELF header")`,
		name + "-1.0.0.dist-info/WHEEL": "Tag: cp311-cp311-macosx_11_0_arm64\n",
	})

	for _, dir := range []string{node, python} {
		for _, mayFetch := range []bool{true, false} {
			requests.Store(0)
			o := mcpscan.Options{Target: dir, Engine: "container", Image: image}
			made, err := mcpscan.Call(t.Context(), o, mcpscan.Request{Name: "which", Arguments: []byte("{}")})
			if err != nil || !strings.Contains(made.Reply, "built for Linux") {
				t.Fatalf("%v, %+v", err, made)
			}
			if fetched := requests.Load() > 0; fetched != mayFetch {
				t.Errorf("it fetched: %t, and should only the first time", fetched)
			}
		}
	}

	t.Run("one that has no Linux build", func(t *testing.T) {
		site := python + "/.venv/lib/python3.11/site-packages/"
		if err := os.Rename(site+name+"-1.0.0.dist-info", site+name+"-2.0.0.dist-info"); err != nil {
			t.Fatal(err)
		}
		r := scan(t, mcpscan.Options{Target: python, Engine: "container", Image: image})
		if len(r.Incomplete) == 0 || !strings.Contains(mustJSON(r.Skipped), "the Linux build of "+name+" 2.0.0") {
			t.Errorf("incomplete %q, skipped %q", r.Incomplete, r.Skipped)
		}
	})
}
