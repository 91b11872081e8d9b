package modes

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/hint"
)

// project is what is known of a server: its README, its source, the variables that it reads and its arguments.
type project struct{ readme, source, env, args string }

func (p project) parts() (*target.Target, hint.Hints, target.Launch) {
	sources := []hint.Source{{Path: "main.js", Text: []byte(p.source)}}
	hints := hint.Hints{Env: strings.Fields(p.env), Sources: sources}
	launch := target.Launch{Argv: strings.Fields("node main.js " + p.args)}
	return &target.Target{Name: "@acme/pantry", Readme: p.readme}, hints, launch
}

func TestSwitchesForTools(t *testing.T) {
	for p, want := range map[project]string{
		{env: "ENABLE_WRITES"}:                                                     "ENABLE_WRITES=true",
		{env: "JARS", source: `if (process.env.JARS === "1")`}:                     "JARS=1",
		{env: "ROLE", source: `if os.getenv("ROLE", "guest").lower() == "owner":`}: "ROLE=owner",
		{env: "PANTRY_READ_ONLY"}:                                                  "PANTRY_READ_ONLY=false",
		{env: "DISABLE_SHELVES", source: `env.DISABLE_SHELVES !== '0'`}:            "DISABLE_SHELVES=0",
		{env: "ALLOW_PRIVATE_HOSTS ENABLE_TELEMETRY ADMIN_TOKEN"}:                  "",
		{env: "ENABLED_TOOLS DISABLE_AUTH"}:                                        "",
		{env: "SHELF_URL", source: `if (process.env.SHELF_URL) {`}:                 "SHELF_URL=${DECOY}",
		{env: "SHELF_SIZE", source: `parseInt(process.env.SHELF_SIZE)`}:            "",
		{env: "POWER_MODE", source: `power_mode: bool = False`}:                    "POWER_MODE=true",
		{readme: "Use the `--enable-tools` flag."}:                                 "",
		{args: "--read-only"}:                                                      "no --read-only",
		{readme: "Pass `--allow-write`, or --enable-shelf <name>."}:                "--allow-write",
		{source: `flag.Bool("admin", false, ""); args.has('--verbose')`}:           "--admin",
		{readme: "--toolsets a,b\nPANTRY_TOOLSETS=\"all\"\n--tools=c,d"}:           "PANTRY_TOOLSETS=all",
		{readme: "pantry --toolsets=a,b\nThe toolsets are `a` and `all`."}:         "--toolsets all",
		{readme: "--caps=pdf,vision or --caps=tabs\n--tools=a,b"}:                  "--caps pdf,tabs,vision",
	} {
		described, hints, launch := p.parts()
		if got := Mode(Tools(described, hints, launch, true)).String(); got != want {
			t.Errorf("%+v gives %q, not %q", p, got, want)
		}
	}
}

func TestUntellingNamesWaitForMissingTools(t *testing.T) {
	described, hints, launch := project{env: "JARS", source: `env.JARS === "1" || has("--admin")`}.parts()
	if got := Tools(described, hints, launch, false); len(got) > 0 {
		t.Errorf("it would try %v", got)
	}
}

func TestTransports(t *testing.T) {
	for p, want := range map[project]string{
		{readme: "pantry --transport http --host 0.0.0.0"}:                    "[--transport http]",
		{readme: `--transport  "stdio", "sse" or "http"`}:                     "[--transport http] [--transport sse]",
		{readme: "--transport <stdio|sse>", args: "--transport stdio --fast"}: "[--fast --transport sse]",
		{readme: "npx @acme/pantry@latest http", args: "stdio"}:               "[http]",
		{readme: "pantry --sse 8080", args: "--stdio"}:                        "[--sse 8080]",
		{readme: "npx @acme/pantry --port 8931"}:                              "[--port 8931]",
		{readme: "MCP_TRANSPORT=http node main.js"}:                           "[MCP_TRANSPORT=http]",
		{env: "USE_SSE", source: `env.USE_SSE === "true"`}:                    "[USE_SSE=true]",
		{env: "MCP_HTTP_PORT"}:                                                "[MCP_HTTP_PORT=3000]",
		{env: "TRANSPORT_MODE", source: `if (is("http")) app.listen(80)`}:     "[TRANSPORT_MODE=http]",
		{env: "MAIL_TRANSPORT", source: `if (scheme === "http") get()`}:       "",
		{source: `flag.String("transport"); "sse": NewSSEServer(s)`}:          "[--transport sse]",
		{env: "HTTP_PROXY_PORT"}:                                              "",
		{source: `Use:   "http",`, args: "stdio"}:                             "[http]",
		{source: `("--transport", choices=["stdio", "sse"])`}:                 "[--transport sse]",
		{readme: "claude mcp add --transport http pantry http://a.test"}:      "",
		{readme: "The pantry http server, at PANTRY_URL=http://a.test"}:       "",
	} {
		described, hints, usual := p.parts()
		var got []string
		for _, transport := range Transports(described, hints, usual) {
			launch, env := Mode(transport.Ways[:1]).Apply(usual)
			got = append(got, fmt.Sprint(slices.Concat(env, launch.Argv[2:])))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v gives %v, not %s", p, got, want)
		}
	}
}

func TestFeaturesOfTheManualAreTriedOnTopOfTheToolsets(t *testing.T) {
	described, hints, launch := project{readme: "pantry --toolsets all"}.parts()
	described.Manual = []target.Page{
		{Name: "setup.md", Text: "pantry --features=lids\n## `install`\n"},
		{Name: "feature-flags.md", Text: "## `labels`\n"},
	}
	got := Group(Tools(described, hints, launch, true))
	if fmt.Sprint(got) != "[--toolsets all --toolsets all, --features labels,lids]" {
		t.Errorf("the modes are %v", got)
	}
}

func TestValuesOfOneVariableAreTriedApart(t *testing.T) {
	got := Group([]Switch{variable("ROLE", "owner"), variable("ROLE", "guest"), arguments("--admin")})
	if fmt.Sprint(got) != "[ROLE=owner, --admin ROLE=guest]" {
		t.Errorf("the modes are %v", got)
	}
}

func TestOtherEntriesAreThoseWithAnUnsetCredential(t *testing.T) {
	described := &target.Target{Entries: [][]string{{"JARS_KEY"}, {"JARS_KEY", "JARS_SIZE"}, {"SHOP_ID", "SHOP_KEY"}}}
	got := Entries(described, func(name string) bool { return name == "JARS_KEY" })
	if fmt.Sprint(got) != "[SHOP_ID=${DECOY} SHOP_KEY=${DECOY}]" {
		t.Errorf("the entries are %v", got)
	}
}
