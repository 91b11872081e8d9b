package target

import (
	"path/filepath"
	"testing"
)

const (
	nodeServer   = "const server = new McpServer({ name: 'a' });"
	pythonServer = "server = FastMCP('a')"
)

func TestMembers(t *testing.T) {
	workspace := `{"workspaces": ["packages/*"], "dependencies": {"@modelcontextprotocol/server-a": "*"}}`
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"several languages": {files{
			"r/package.json": workspace, "r/packages/a/package.json": "{}", "r/packages/a/src/index.ts": nodeServer,
			"r/packages/b/pyproject.toml": "", "r/packages/b/src/b/server.py": pythonServer,
			"r/tools/c/go.mod": "module c", "r/tools/c/main.go": "package main\nvar s = mcp.NewServer(nil, nil)",
			"r/packages/client/package.json": "{}", "r/packages/client/index.js": "send('tools/list')",
		}, "[packages/a packages/b tools/c]"},
		"folders of scripts": {files{"r/a/server.py": pythonServer, "r/b/server.py": pythonServer}, "[a b]"},
		"a library that a server uses": {files{
			"r/a/package.json": `{"name": "a", "dependencies": {"core": "*"}}`, "r/a/index.js": nodeServer,
			"r/b/package.json": `{"name": "b"}`, "r/b/index.js": nodeServer,
			"r/core/package.json": `{"name": "core"}`, "r/core/index.js": nodeServer,
		}, "[a b]"},
		"a server with further projects": {files{
			"r/package.json": "{}", "r/src/index.js": nodeServer,
			"r/a/package.json": "{}", "r/a/index.js": nodeServer,
		}, "[]"},
		"examples": {files{"r/examples/a/server.py": pythonServer, "r/examples/b/server.py": pythonServer}, "[]"},
		"the only one of a workspace": {files{
			"r/package.json":            `{"workspaces": ["packages/*"]}`,
			"r/packages/a/package.json": `{"main": "index.js", "dependencies": {"fastmcp": "*"}}`,
			"r/packages/a/index.js":     nodeServer, "r/node_modules/fastmcp/package.json": "{}",
		}, "[]"},
		"the only one, in a folder": {files{"r/mcp/package.json": "{}", "r/mcp/index.js": nodeServer}, "[mcp]"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.files)
			f.expect("members", Members(filepath.Join(f.root, "r")), c.want)
		})
	}
}
