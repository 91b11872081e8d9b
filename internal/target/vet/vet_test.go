package vet

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/mcpscan/mcpscan/internal/files/paths"
)

func describe(s Server) string {
	if s.Problem != nil {
		return "! " + s.Problem.Error()
	}
	text := fmt.Sprint(s.Package, " ", s.URL, " ", s.Path, " ", s.Command, s.Args, s.Env, s.Header, s.Disabled)
	return strings.Join(strings.Fields(text), " ")
}

const key = "Zq81xTk04mVb7Lw29cRy55Hd"

func TestEachClientsConfig(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/s.js", nil, 0o644); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ file, text, want string }{
		{
			"claude.json",
			`{"mcpServers":{"a":{"command":"npx","args":["-y","@x/fs@1.2.3","/Users/me/Docs","--api-key","hunter2"],` +
				`"env":{"TOKEN":"short","N":5,"PATH":"/x"}}}}`,
			"@x/fs@1.2.3 [] [${WORKSPACE} --api-key ${API_KEY}] [N=5 TOKEN=${DECOY}] map[] false",
		},
		{
			".claude.json",
			`{"projects":{"/p":{"mcpServers":{"a":{"command":"cmd","args":["/c","npx.cmd","--package=p","bin"],` +
				`"env":{"U":"${U:-https://a.test}","K":"${K}"}}}}}}`,
			"p [bin] [] [K=${DECOY} U=https://a.test] map[] false",
		},
		{
			".vscode/mcp.json",
			"// c\n" + `{"servers":{"a":{"command":"node","args":["${workspaceFolder}/s.js","${input:my-key}"],},},}`,
			"DIR/s.js [node DIR/s.js ${MY_KEY}] [] [] map[] false",
		},
		{
			"settings.json",
			`{"mcp":{"servers":{"a":{"command":"npx -y p","env":{"HEADERS":"{\"Authorization\": ` +
				`\"Bearer abc\"}","DB":"postgres://u:p%40@h/d","ID":"` + key + `"}}}}}`,
			`p [] [] [DB=postgres://u:${DECOY:DB_PASSWORD}@h/d HEADERS={"Authorization": ` +
				`"Bearer ${DECOY:HEADERS_TOKEN}"} ID=${DECOY:ID_TOKEN}] map[] false`,
		},
		{
			"windsurf.json",
			`{"mcpServers":{"a":{"serverUrl":"https://u:p@h.test/` + key + `/sse?token=t&v=1",` +
				`"headers":{"Authorization":"Bearer t","X-Team":"red"}}}}`,
			"https://h.test/example/sse?token=example&v=1 [] [] [] map[X-Team:red] false",
		},
		{
			".zed/settings.json",
			`{"context_servers":{"a":{"command":{"path":"node","args":["s.js"],"env":{"A":"b"}}}}}`,
			"DIR/s.js [node DIR/s.js] [] [A=b] map[] false",
		},
		{
			".codex/config.TOML",
			"[mcp_servers.a]\rcommand = 'npx'\nargs = ['p']\nenv_vars = ['K', {name = 'L'}]\nenabled = false\n",
			"p [] [] [K=${DECOY} L=${DECOY}] map[] true",
		},
		{
			".gemini/settings.json",
			`{"tools":{},"mcpServers":{"a":{"httpUrl":"https://h.test/mcp","env":{"K":"$MY_KEY"}}}}`,
			"https://h.test/mcp [] [] [K=${DECOY}] map[] false",
		},
		{"server.json", `{"name":"x","remotes":[{"url":"https://h.test"}],
			"packages":[{"registryType":"npm","identifier":"p","version":"1.0.0",
			"environmentVariables":[{"name":"K","isRequired":true}],
			"packageArguments":[{"type":"named","name":"--root","isRequired":true}]}]}`,
			"p@1.0.0 [] [--root ${WORKSPACE}] [K=${DECOY}] map[] false"},
		{
			"guarded.json",
			`{"mcpServers":{"a":{"command":"/bin/mcpscan","args":["guard","--policy","/p.yaml","--","node","s.js",` +
				`"${WORKSPACE}",30000000],"env":{"N":25000000}}}}`,
			"DIR/s.js [node DIR/s.js ${WORKSPACE} 30000000] [] [N=25000000] map[] false",
		},
		{
			"a.json", `{"mcpServers":{"a":{"command":"npx","args":["github:x/y"]}}}`,
			`! "github:x/y" is not a package of the registry, written NAME or NAME@VERSION`,
		},
		{"a.json", `{"mcpServers":{"a":{"command":"npx","args":"p"}}}`, "! its args must be a list"},
	} {
		servers, _, err := parseList(filepath.Join(dir, c.file), []byte(c.text))
		if err != nil || len(servers) != 1 {
			t.Errorf("%s: %v, %v", c.file, servers, err)
		} else if got := strings.ReplaceAll(describe(servers[0]), dir, "DIR"); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.file, got, c.want)
		}
	}
}

func FuzzParseList(f *testing.F) {
	f.Add(`{"mcpServers":{"a":{"command":"uv","args":["--directory","x","run","Bearer a"],"env":{"A":"k=${B:-c}"}},` +
		`"b":{"command":"node","args":["-r","a.js"]}}}`)
	f.Add(`{"packages":[{"registryType":"npm","identifier":"p"},null],"remotes":[{"url":"http://{x}"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		servers, _, _ := parseList("/nowhere/a.json", []byte(text))
		for _, s := range servers {
			if s.Problem == nil && s.Package != "" && checkSpec(s.Package) != nil {
				t.Fatalf("%q would be handed to npm", s.Package)
			}
		}
	})
}

func TestOnlyTheRegistryIsASource(t *testing.T) {
	for spec, allowed := range map[string]bool{
		"^1.2.3": true, ">=1 <2 || 3.x": true, "": true, "latest": true, "npm:@a/b@^1": true,
		"a/b":                false,
		"github:a/b":         false,
		"git+ssh://h.test/a": false,
		"https://h.test/a":   false,
		"file:../a":          false,
		"../a":               false,
		".":                  false,
		"a.tgz":              false,
		"npm:a@file:b":       false,
	} {
		err := (manifest{OptionalDependencies: map[string]string{"d": spec}}).checkDependencies("p")
		if (err == nil) != allowed {
			t.Errorf("%q: %v", spec, err)
		}
	}
}

func TestArchivesStayInTheirFolder(t *testing.T) {
	for _, c := range []struct {
		name, link, want string
		size             int64
	}{
		{name: "package/../../out", want: "leaves the archive's folder"},
		{name: "/out", want: "leaves the archive's folder"},
		{name: `..\out`, want: "leaves the archive's folder"},
		{name: "package/link", link: "../../out", want: "leaves the archive's folder"},
		{name: "package/big", size: 1 << 40, want: "unpacks to more than"},
	} {
		var zipped, tarred bytes.Buffer
		z, header := zip.NewWriter(&zipped), &zip.FileHeader{Name: c.name, UncompressedSize64: uint64(c.size)}
		if c.link != "" {
			header.SetMode(fs.ModeSymlink)
			w, _ := z.CreateHeader(header)
			_, _ = w.Write([]byte(c.link))
		} else {
			_, _ = z.CreateRaw(header)
		}
		gz, kind := gzip.NewWriter(&tarred), map[bool]byte{true: tar.TypeReg, false: tar.TypeSymlink}[c.link == ""]
		entry := &tar.Header{Name: c.name, Linkname: c.link, Typeflag: kind, Size: c.size}
		if errors.Join(tar.NewWriter(gz).WriteHeader(entry), gz.Close(), z.Close()) != nil {
			t.Fatal(c.name)
		}
		for name, data := range map[string][]byte{"a.mcpb": zipped.Bytes(), "a.tgz": tarred.Bytes()} {
			file := filepath.Join(t.TempDir(), name)
			if err := os.WriteFile(file, data, 0o644); err != nil {
				t.Fatal(err)
			}
			servers, _ := Servers(file)
			_, err := servers[0].Fetch(t.Context(), t.TempDir(), false)
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s with %s: %v", name, c.name, err)
			}
		}
	}
}

func TestALinkToNothingIsUnpacked(t *testing.T) {
	for _, to := range []string{"absent", "manifest.json/absent"} {
		var zipped bytes.Buffer
		z, link := zip.NewWriter(&zipped), &zip.FileHeader{Name: "link"}
		link.SetMode(fs.ModeSymlink)
		w, _ := z.CreateHeader(link)
		_, _ = w.Write([]byte(to))
		file := filepath.Join(t.TempDir(), "a.mcpb")
		files := fstest.MapFS{"manifest.json": {Data: []byte("{}")}}
		if err := errors.Join(z.AddFS(files), z.Close(), os.WriteFile(file, zipped.Bytes(), 0o644)); err != nil {
			t.Fatal(err)
		}
		if _, err := unpackBundle(t.Context(), file, t.TempDir()); err != nil {
			t.Errorf("a link to %s: %v", to, err)
		}
	}
}

// FuzzBundle packs two links and a file under any names. Nothing that is unpacked
// may lie, or lead, outside the bundle's folder.
func FuzzBundle(f *testing.F) {
	f.Add("a", "b", "c/d", "../a", "c/d/e", `{"name":"../x"}`)
	f.Add("a/b", "..", "a/b/up", "..", "a/b/up/out", "{}")
	f.Add("here", ".", "up", "here/..", "file", "{}")
	f.Fuzz(func(t *testing.T, first, firstTo, second, secondTo, file, manifest string) {
		var zipped bytes.Buffer
		z := zip.NewWriter(&zipped)
		for i, entry := range [][2]string{
			{first, firstTo},
			{second, secondTo},
			{file, "text"},
			{"manifest.json", manifest},
		} {
			header := &zip.FileHeader{Name: entry[0]}
			if i < 2 {
				header.SetMode(fs.ModeSymlink)
			}
			if w, err := z.CreateHeader(header); err == nil {
				_, _ = w.Write([]byte(entry[1]))
			}
		}
		archive, dir := filepath.Join(t.TempDir(), "a.mcpb"), t.TempDir()
		if err := errors.Join(z.Close(), os.WriteFile(archive, zipped.Bytes(), 0o644)); err != nil {
			t.Fatal(err)
		}
		unpacked, err := unpackBundle(t.Context(), archive, dir)
		if entries, _ := os.ReadDir(dir); len(entries) > 1 {
			t.Fatalf("it made %v", entries)
		} else if err != nil {
			return
		}
		top, _ := filepath.EvalSymlinks(unpacked)
		_ = filepath.WalkDir(top, func(name string, _ fs.DirEntry, _ error) error {
			if to, err := filepath.EvalSymlinks(name); err == nil && !paths.Holds(top, to) {
				t.Errorf("%s leads to %s", name, to)
			}
			return nil
		})
	})
}

func FuzzTarball(f *testing.F) {
	var seed bytes.Buffer
	w := tar.NewWriter(&seed)
	files := fstest.MapFS{"package/package.json": {Data: []byte(`{"name":"p"}`)}}
	if err := errors.Join(w.AddFS(files), w.Close()); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, tarred []byte) {
		var zipped bytes.Buffer
		gz, file := gzip.NewWriter(&zipped), filepath.Join(t.TempDir(), "a.tgz")
		_, _ = gz.Write(tarred)
		if err := errors.Join(gz.Close(), os.WriteFile(file, zipped.Bytes(), 0o644)); err != nil {
			t.Fatal(err)
		}
		if m, err := inspectTarball(t.Context(), file); err == nil && checkSpec(m.Name) != nil {
			t.Errorf("the name %q is accepted", m.Name)
		}
	})
}
