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
	startedWithCore := `{"scripts": {"start": "serve"}, "dependencies": {"core": "*"}}`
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
		"servers that a library creates": {files{
			"r/core/package.json": `{"name": "core"}`, "r/core/index.js": nodeServer,
			"r/a/package.json": startedWithCore, "r/a/a.app.ts": "createMcpApp<Env>({})",
			"r/b/package.json": startedWithCore, "r/b/index.js": "server.registerTool('b')",
			"r/web/package.json": startedWithCore, "r/web/index.js": "http.createServer()",
		}, "[a b]"},
		"other ways to create one": {files{
			"r/a/pyproject.toml": "", "r/a/server.py": "class Tables(FastMCP):",
			"r/b/package.json": "{}", "r/b/mcp.service.ts": "new StreamableHTTPServerTransport()",
			"r/c/Gemfile": "", "r/c/weather.rb": "MCP::Server.new",
			"r/docs/package.json": `{"bin": "index.js"}`, "r/docs/index.js": nodeServer,
		}, "[a b c docs]"},
		"Maven modules": {files{
			"r/pom.xml": "<project><modules><module>a</module></modules></project>",
			"r/a/pom.xml": "<project><dependencies><dependency><artifactId>common</artifactId></dependency>" +
				"</dependencies></project>",
			"r/a/src/main/java/com/example/A.java": "import io.quarkiverse.mcp.server.Tool;",
			"r/shared/pom.xml":                     "<project><artifactId>common</artifactId></project>",
			"r/shared/Main.java":                   "McpServer.sync(transport)",
		}, "[a]"},
		"tests and pages": {files{
			"r/A/A.csproj": "", "r/A/Program.cs": "AddMcpServer()",
			"r/A.Tests/A.Tests.csproj": "", "r/A.Tests/Start.cs": "AddMcpServer()",
			"r/client/package.json": "{}", "r/client/index.test.js": nodeServer,
			"r/docs/server.py": pythonServer,
		}, "[A]"},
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

func TestInner(t *testing.T) {
	f := newFixture(t, files{
		"r/package.json": `{"main": "index.js", "dependencies": {"core": "*"}}`, "r/index.js": nodeServer,
		"r/core/package.json": `{"name": "core"}`, "r/core/index.js": nodeServer,
		"r/a/package.json": "{}", "r/a/index.js": nodeServer,
		"r/examples/b/package.json": "{}", "r/examples/b/index.js": nodeServer,
	})
	f.expect("inner", Inner(filepath.Join(f.root, "r")), "[a]")
}

func TestBuildOfAJavaModule(t *testing.T) {
	f := newFixture(t, files{
		"r/.git/HEAD": "", "r/pom.xml": "<module>maven</module>", "r/maven/pom.xml": "",
		"r/gradlew": "", "r/apps/gradle/build.gradle": "", "alone/build.gradle": "",
	})
	for dir, want := range map[string]string{
		"r/maven": "@/r: mvn package", "r/apps/gradle": "@/r: ./gradlew build", "alone": "@/alone: gradle build",
	} {
		module, err := Resolve(filepath.Join(f.root, dir), nil)
		if err != nil {
			t.Fatal(err)
		}
		f.expect(dir, module.Preparation().Dir+": "+module.Preparation().Build, want)
	}
}

func TestAWorkspaceWithOneServerIsBuiltAsAWhole(t *testing.T) {
	f := newFixture(t, files{
		"r/package.json":   `{"workspaces": ["a"], "scripts": {"build": "turbo build"}}`,
		"r/a/package.json": `{"main": "index.js", "dependencies": {"fastmcp": "*"}}`, "r/a/index.js": nodeServer,
	})
	f.expect("from the root", f.resolve("r").WorkspaceBuild(), "npm run build")
	f.expect("from the member", f.resolve("r/a").WorkspaceBuild(), "npm run build")
}
