package mcpscan_test

import (
	"testing"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/fixture"
)

func TestReadingThatFindsNoToolIsIncomplete(t *testing.T) {
	const (
		server = `const server = new (require("@modelcontextprotocol/sdk/server/mcp.js").McpServer)({});`
		prompt = `server.registerPrompt("review", {}, () => "Review this.");`
	)
	for source, incomplete := range map[string]bool{
		`require("toolkit").serve();`:                       true,
		server + `server.tool("greet", "Greets.", () => 1)`: false,
		server + prompt:                                     false,
		server + prompt + `for (const t of require("toolkit")) server.registerTool(t.name, t, t.run);`: true,
	} {
		dir := t.TempDir()
		fixture.Write(t, dir, map[string]string{"server.js": source})
		if r := scan(t, mcpscan.Options{Target: dir, Engine: "none"}); len(r.Incomplete) > 0 != incomplete {
			t.Errorf("%s: incomplete %q", source, r.Incomplete)
		}
	}
}
