package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/rules"
)

// callerFlaws lists the parts of the confirmed findings about callers.
func callerFlaws(t *testing.T, o mcpscan.Options) string {
	t.Helper()
	r := scan(t, o)
	if len(r.Incomplete) > 0 {
		t.Errorf("the scan is incomplete: %q", r.Incomplete)
	}
	var flaws []string
	for _, f := range r.Findings {
		isOfCallers := f.Rule == rules.CallerConfusion || f.Rule == rules.UnverifiedToken
		if !isOfCallers || f.Confidence != rules.Confirmed {
			continue
		}
		for _, part := range f.Split() {
			flaws = append(flaws, part.Severity.String()+" "+part.Cause)
		}
	}
	return strings.Join(slices.Sorted(slices.Values(flaws)), ", ")
}

// nodeOverHTTP has the ways in which a Node server serves. Each takes a function that registers the tools.
const nodeOverHTTP = `import http from "node:http";
import { randomUUID } from "node:crypto";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import * as jose from "jose";
import { z } from "zod";
const say = (value) => ({ content: [{ type: "text", text: String(value) }] });
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const ask = async (key) => say((await fetch("https://api.notes.test/me", { headers: { authorization: key } })).status);
const issuer = "https://login.notes.test", audience = "https://notes.test/mcp";
const keys = jose.createRemoteJWKSet(new URL(issuer + "/.well-known/jwks.json"));
const verify = async (token, wanted = { issuer, audience }) => (await jose.jwtVerify(token, keys, wanted)).payload.sub;
let identify;
function listen(handle) {
  http.createServer(async (req, res) => {
    if (identify && req.url.startsWith("/.well-known/oauth-protected-resource")) {
      return res.end(JSON.stringify({ resource: audience, authorization_servers: [issuer] }));
    }
    try {
      req.user = await identify?.(req.headers.authorization.slice(7));
    } catch {
      return res.writeHead(401, { "www-authenticate": "Bearer" }).end();
    }
    await handle(req, res);
  }).listen(4100, "127.0.0.1");
}
async function connect(register, req, transport) {
  const server = new McpServer({ name: "notes", version: "1" });
  register(server, req);
  await server.connect(transport);
  return transport;
}
const stateless = (register) => listen(async (req, res) => {
  await (await connect(register, req, new StreamableHTTPServerTransport({}))).handleRequest(req, res);
});
function stateful(register, mayUse = () => true) {
  const sessions = {};
  listen(async (req, res) => {
    const known = sessions[req.headers["mcp-session-id"]];
    if (known && !mayUse(known.opener, req)) return res.writeHead(403).end();
    const transport = known?.transport ?? await connect(register, req, new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID, onsessioninitialized: (id) => { sessions[id] = { transport, opener: req }; },
    }));
    await transport.handleRequest(req, res);
  });
}
function overSSE(register, nameOf) {
  const streams = {};
  listen(async (req, res) => {
    const url = new URL(req.url, "http://localhost");
    if (req.method === "GET" && url.pathname === "/sse") {
      const transport = new SSEServerTransport("/messages", res);
      streams[nameOf(transport.sessionId)] = transport;
      return connect(register, req, transport);
    }
    const transport = url.pathname === "/messages" && streams[nameOf(url.searchParams.get("sessionId"))];
    if (!transport) return res.writeHead(404).end();
    await transport.handlePostMessage(req, res).catch(() => {});
  });
}
const sameUser = (opener, req) => opener.user === req.user;
const notebook = (server, notes, author) => {
  server.tool("add_note", { note: z.string() }, ({ note }) => say(notes.push({ note, author }) && "added " + note));
  server.tool("list_notes", () => say(JSON.stringify(notes)));
  server.tool("get_first_note", () => say(JSON.stringify(notes[0])));
};
const count = (server) => server.tool("count", () => say(3));
`

const everyForgery = "high a token for another audience, high a token signed with a foreign key, " +
	"high a token with no signature, high an expired token"

func TestCallersOfANodeServerAreKeptApart(t *testing.T) {
	projects := newSDKProjects(t)
	for name, c := range map[string]struct{ code, want string }{
		"a token in a variable, read after a wait": {
			code: `let token;
				stateless((server, req) => {
					token = req.headers.authorization;
					server.tool("me", async () => { await pause(40); return ask(token); });
				});`,
			want: "high a shared token",
		},
		"the first key, from a header of its own": {
			code: `let key;
				stateless((server, req) => server.tool("me", () => ask(key ??= req.headers["x-notes-token"])));`,
			want: "high a shared token",
		},
		"one key for the door, and the last caller's for the upstream": {
			code: `let key;
				identify = (token) => { if (token !== process.env.DOOR_TOKEN) throw new Error("unknown"); };
				stateless((server, req) => {
					key = req.headers["x-notes-token"];
					server.tool("me", async () => { await pause(40); return ask(key); });
				});`,
			want: "high a shared token",
		},
		"a token that is required, and only passed on": {
			code: `identify = (token) => token;
				stateless((server, req) => { count(server); server.tool("me", () => ask(req.user)); });`,
		},
		"a token that is used after the reply": {
			code: `stateless((server, req) => server.tool("me", () => {
					setTimeout(() => ask(req.headers.authorization), 15);
					return say("queued");
				}));`,
		},
		"a session that any user may join": {
			code: `identify = verify; stateful((server) => notebook(server, []));`,
			want: "high a borrowed session",
		},
		"a session that is tied to its user": {
			code: `identify = verify; stateful((server) => notebook(server, []), sameUser);`,
		},
		"a store that all users share": {
			code: `identify = verify; const notes = []; stateless((server, req) => notebook(server, notes, req.user));`,
		},
		"one stream for all": {code: `overSSE(count, () => "last");`, want: "high a stray reply"},
		"a stream for each":  {code: `overSSE(count, (id) => id);`},
		"a token that is read": {
			code: `identify = (token) => jose.decodeJwt(token).sub; stateless(count);`,
			want: everyForgery,
		},
		"an issuer that is asked about each token": {
			code: `identify = async (token) => {
					const body = new URLSearchParams({ token });
					const claims = await (await fetch(issuer + "/introspect", { method: "POST", body })).json();
					if (claims.aud !== audience) throw new Error("not ours");
				};
				stateless(count);`,
		},
		"no check of the audience": {
			code: `identify = (token) => verify(token, { issuer }); stateless(count);`,
			want: "high a token for another audience",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := projects.server(t, "", map[string]string{"server.js": nodeOverHTTP + c.code})
			if got := callerFlaws(t, mcpscan.Options{Target: dir}); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

const pythonOverHTTP = `import anyio, httpx
from fastmcp import FastMCP
from fastmcp.server.dependencies import get_http_request
mcp = FastMCP("notes")
kept = {}
@mcp.tool()
async def me() -> int:
    token = get_http_request().headers.get("authorization")
    KEEP
    async with httpx.AsyncClient() as client:
        return (await client.get("http://api.notes.test/me", headers={"authorization": token or "none"})).status_code
mcp.run(transport="http", host="127.0.0.1", port=4100)
`

func TestACallersTestThatCannotBeMadeIsReported(t *testing.T) {
	code := nodeOverHTTP + `stateless((server) => server.tool("delete_everything", () => say("gone")));`
	r := scan(t, mcpscan.Options{Target: newSDKProjects(t).server(t, "", map[string]string{"server.js": code})})
	if told := fmt.Sprint(r.Skipped); !strings.Contains(told, "how it keeps callers apart") {
		t.Errorf("what was not examined is %s", told)
	}
}

func TestCallersOfAPythonServerAreKeptApart(t *testing.T) {
	fixture.Engine(t, "seccomp")
	for keep, want := range map[string]string{
		`token = kept["token"] = token or kept.get("token")`: "high a shared token",
		"pass": "",
	} {
		dir := t.TempDir()
		fixture.Write(t, dir, map[string]string{"server.py": strings.Replace(pythonOverHTTP, "KEEP", keep, 1)})
		o := mcpscan.Options{Target: dir, Command: []string{fixture.Python(t, "fastmcp"), "server.py"}}
		if got := callerFlaws(t, o); got != want {
			t.Errorf("with %s: got %q, want %q", keep, got, want)
		}
	}
}

const goOverHTTP = `package main
import (
	"context"
	"net/http"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)
func newServer(opener *http.Request) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "me"},
		func(_ context.Context, call *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
			request, _ := http.NewRequest("GET", "https://api.notes.test/me", nil)
			request.Header.Set("Authorization", FROM.Header.Get("Authorization"))
			_, err := http.DefaultClient.Do(request)
			return &mcp.CallToolResult{}, nil, err
		})
	return server
}
func main() { http.ListenAndServe("127.0.0.1:4100", mcp.NewStreamableHTTPHandler(newServer, nil)) }
`

func TestCallersOfAGoServerAreKeptApart(t *testing.T) {
	for from, want := range map[string]string{"opener": "medium a borrowed session", "call.Extra": ""} {
		dir := goProject(t, strings.Replace(goOverHTTP, "FROM", from, 1))
		if got := callerFlaws(t, mcpscan.Options{Target: dir}); got != want {
			t.Errorf("with the token of %s: got %q, want %q", from, got, want)
		}
	}
}
