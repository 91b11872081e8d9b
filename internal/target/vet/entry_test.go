package vet

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

func TestKeysAreReadAsClientsDo(t *testing.T) {
	for _, entry := range []string{
		`{"command":"npx","args":["real"],"Args":["other"],"aRGS":["other"],"commanD":"other","Disabled":true}`,
		`{"command":"npx","args":["other"],"env":{"A":"b"},"args":["real"],"env":{}}`,
	} {
		servers, _, err := parseList("/a/mcp_config.json", []byte(`{"packages":[],"mcpServers":{"a":`+entry+`}}`))
		if err != nil || len(servers) != 1 || describe(servers[0]) != "real [] [] [] map[] false" {
			t.Errorf("%s: %+v, %v", entry, servers, err)
		}
	}
	m := parseManifest([]byte(`{"name":1,"scripts":{"install":"other"},` +
		`"scripts":{"postinstall":"real"},"Scripts":null}`))
	if scripts := m.installScripts(t.TempDir()); len(scripts) != 1 || scripts[0].Command != "real" {
		t.Errorf("scripts %+v", scripts)
	}
}

func TestDisabledCountsOnlyWhereTheClientHonoursIt(t *testing.T) {
	for _, c := range []struct {
		file, list, key string
		disabled        bool
	}{
		{"/a/.mcp.json", "mcpServers", "disabled", false},
		{"/a/.mcp.json", "mcpServers", "enabled", false},
		{"/a/.vscode/mcp.json", "servers", "disabled", false},
		{"/a/.zed/settings.json", "context_servers", "disabled", false},
		{"/a/.zed/settings.json", "context_servers", "enabled", true},
		{"/a/windsurf/mcp_config.json", "mcpServers", "disabled", true},
	} {
		s := parseEntry(t, c.file, c.list, "a", object{"command": "a", c.key: c.key == "disabled"})
		if s.Disabled != c.disabled {
			t.Errorf("%+v: got %v", c, s.Disabled)
		}
	}
}

func TestWhatLoadsCodeIsRunOrReported(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{"s.js": "", "a b.js": "", ".env": "TOKEN=real\nNODE_OPTIONS=-r ./s.js\n"})
	env := func(name, value string) object { return object{"command": "a", "env": object{name: value}} }
	const unexamined = "unexamined"
	for _, c := range []struct {
		entry object
		want  string
	}{
		{env("NODE_OPTIONS", `--no-warnings -r "./a b"`), `[a] [NODE_OPTIONS="--require=DIR/a b.js"]`},
		{env("node_options", "${node_options} --import=file://"+dir+"/s.js"), `[a] [NODE_OPTIONS="--import=DIR/s.js"]`},
		{env("NODE_OPTIONS", "--max-old-space-size=4096"), "[a] []"},
		{env("PYTHONPATH", "${workspaceFolder}/lib:."), "[a] [PYTHONPATH=DIR/lib:DIR]"},
		{env("PATH", "/usr/bin:${env:PATH}"), "[a] []"},
		{env("JAVA_TOOL_OPTIONS", "-Xmx1g"), "[a] []"},
		{object{"command": "a", "envFile": ".env"}, `[a] [NODE_OPTIONS="--require=DIR/s.js"]`},
		{object{"command": "env", "args": []string{"LD_PRELOAD=./a.so", "a"}}, "[a] [LD_PRELOAD=DIR/a.so]"},
		{
			object{"command": "node", "args": []string{"-r", "./a b.js", "s.js"}},
			"[node --require=DIR/a b.js DIR/s.js] []",
		},
		{env("NODE_OPTIONS", "${input:options}"), unexamined},
		{env("PATH", "./bin:/usr/bin"), unexamined},
		{env("DYLD_INSERT_LIBRARIES", "a.dylib"), unexamined},
		{env("npm_config_registry", "https://registry.test"), unexamined},
		{object{"command": "npx", "args": []string{"-p", "a", "-p", "b", "a"}}, unexamined},
		{object{"command": "npx", "args": []string{"-c", "other", "a"}}, unexamined},
		{
			object{"command": "sh", "args": []string{"-c", "BASH_ENV=./s.js exec node s.js"}},
			"[node DIR/s.js] [BASH_ENV=DIR/s.js]",
		},
		{object{"command": "sh", "args": []string{"-c", "PATH=./bin:$PATH node s.js"}}, unexamined},
		{object{"url": "https://h.test", "headersHelper": "./a.sh"}, unexamined},
	} {
		s := parseEntry(t, dir+"/mcp.json", "mcpServers", "a", c.entry)
		got := strings.ReplaceAll(fmt.Sprint(s.Command, s.Env), dir, "DIR")
		if len(s.Unexamined) > 0 {
			got = unexamined
		}
		if got != c.want {
			t.Errorf("%v: got %s", c.entry, got)
		}
	}
}

func TestBindingGypImpliesAnInstallScript(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{
		"node_modules/a/package.json": `{"name":"a","scripts":{"postinstall":"after"}}`,
		"node_modules/b/package.json": `{"name":"b","Gypfile":false}`,
		"node_modules/c/package.json": `{"name":"c","gypfile":false}`,
		"node_modules/d/package.json": `{"name":"d","scripts":{"install":"own"}}`,
		"node_modules/a/binding.gyp":  "{}", "node_modules/b/binding.gyp": "{}",
		"node_modules/c/binding.gyp": "{}", "node_modules/d/binding.gyp": "{}",
	})
	var got []string
	for _, s := range installScripts(dir, "a", []string{
		"node_modules/a", "node_modules/b", "node_modules/c", "node_modules/d",
	}) {
		got = append(got, fmt.Sprint(s.Package, " ", s.Command, " ", s.BuildsAddon))
	}
	want := []string{"b node-gyp rebuild true", "d own false", "a node-gyp rebuild true", "a after false"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
