package vet

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

func TestPluginsExtensionsAndDevContainers(t *testing.T) {
	entry := func(folder string) string {
		return strings.ReplaceAll(`{"notes": {"command": "node",
			"args": ["@${/}server.js", "--rules=@/rules.json"], "env": {"RULES": "@/rules.json"}}}`, "@", folder)
	}
	plugin := entry("${CLAUDE_PLUGIN_ROOT}")
	const own = "[node @/server.js --rules=@/rules.json] [RULES=@/rules.json]"
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		".mcp.json": {map[string]string{".mcp.json": plugin}, own},
		".claude-plugin/plugin.json": {
			map[string]string{".claude-plugin/plugin.json": `{"name": "a"}`, ".mcp.json": plugin}, own,
		},
		"plugin.json": {
			map[string]string{"plugin.json": `{"mcpServers": "./list.json"}`, "list.json": plugin},
			own,
		},
		"gemini-extension.json": {
			map[string]string{"gemini-extension.json": `{"mcpServers": ` + entry("${extensionPath}") + `}`}, own,
		},
		".devcontainer/node/devcontainer.json": {
			map[string]string{".devcontainer/node/devcontainer.json": `{ // a comment
				"customizations": {"vscode": {"mcp": {"servers": ` + entry("${containerWorkspaceFolder}") + `}}}}`},
			"[node @/server.js --rules=${WORKSPACE}/rules.json] [RULES=${WORKSPACE}/rules.json]",
		},
	} {
		dir := t.TempDir()
		fixture.Write(t, dir, c.files)
		fixture.Write(t, dir, map[string]string{"server.js": ""})
		servers, err := Servers(filepath.Join(dir, name))
		if err != nil || len(servers) != 1 || servers[0].Problem != nil {
			t.Fatalf("%s: %+v, %v", name, servers, err)
		}
		if got := strings.ReplaceAll(fmt.Sprint(servers[0].Command, servers[0].Env), dir, "@"); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAPluginsMissingListIsNotPassedOver(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{"plugin.json": `{"mcpServers": ["./absent.json", "../outside.json"]}`})
	servers, err := Servers(filepath.Join(dir, "plugin.json"))
	if err != nil || len(servers) != 2 {
		t.Fatalf("%+v, %v", servers, err)
	}
	for _, s := range servers {
		if s.Problem == nil {
			t.Errorf("%s has no problem", s)
		}
	}
}

func TestAPluginsCommandHasItsFolderAndNoMore(t *testing.T) {
	for entry, staysInside := range map[string]bool{
		`{"command": "bun", "args": ["run", "--cwd", "@", "start"]}`:            true,
		`{"command": "@/bin/serve"}`:                                            true,
		`{"command": "sh", "args": ["@/bin/../serve.sh"]}`:                      true,
		`{"command": "sh", "args": ["@/serve.sh", "@/a/../../other/index.js"]}`: false,
	} {
		dir := t.TempDir()
		list := `{"a": ` + strings.ReplaceAll(entry, "@", "${CLAUDE_PLUGIN_ROOT}") + "}"
		fixture.Write(t, dir, map[string]string{".mcp.json": list})
		servers, err := Servers(filepath.Join(dir, ".mcp.json"))
		if err != nil || len(servers) != 1 {
			t.Fatalf("%s: %+v, %v", entry, servers, err)
		}
		if s := servers[0]; (s.Problem == nil) != staysInside || staysInside && s.Path != dir {
			t.Errorf("%s: the project is %q, and the problem %v", entry, s.Path, s.Problem)
		}
	}
}

func TestAPluginsListCannotBeALinkToTheUsers(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{
		"plugin/plugin.json": "{}", "own.json": `{"mcpServers": {"private": {"command": "serve"}}}`,
	})
	if err := os.Symlink("../own.json", filepath.Join(dir, "plugin", ".mcp.json")); err != nil {
		t.Skip(err)
	}
	servers, err := Servers(filepath.Join(dir, "plugin", "plugin.json"))
	if err != nil || len(servers) != 1 {
		t.Fatalf("%+v, %v", servers, err)
	}
	if s := servers[0]; s.Name != ".mcp.json" || s.Problem == nil {
		t.Errorf("got %+v", s)
	}
}

func TestAPluginsEntryWithoutACommandIsNamed(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{".mcp.json": `{"notes": {"args": ["serve"]}}`})
	servers, err := Servers(filepath.Join(dir, ".mcp.json"))
	if err != nil || len(servers) != 1 {
		t.Fatalf("%+v, %v", servers, err)
	}
	if s := servers[0]; s.Name != "notes" || s.Problem == nil {
		t.Errorf("got %+v", s)
	}
}
