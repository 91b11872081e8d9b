package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan"
)

// overHTTP serves the toy server's tools on loopback, to the callers that `admits` lets in.
// `pages` holds the documents that anyone may get.
const overHTTP = `const pages = {};
function serve(admits) {
  require("node:http").createServer(async (request, response) => {
    const send = (status, value) => response.writeHead(status, {
      "content-type": "application/json", "www-authenticate": "Bearer" }).end(JSON.stringify(value));
    if (pages[request.url]) return send(200, pages[request.url]);
    if (!await admits(request.headers)) return send(401, {});
    if (request.method !== "POST") return send(405, {});
    const { id, method, params } = await require("node:stream/consumers").json(request);
    const reply = (result) => send(200, { jsonrpc: "2.0", id, result });
    if (method === "initialize") return reply({ protocolVersion: "2025-06-18", capabilities: { tools: {} } });
    if (method === "tools/list") return reply({ tools: Object.values(tools).map((t) => t.listed) });
    if (method !== "tools/call") return send(id === undefined ? 202 : 400, {});
    try { reply(text(tools[params.name].run(params.arguments))); } catch { reply({ ...text("no"), isError: true }); }
  }).listen(4100, "127.0.0.1");
  process.stdin.pause();
}
`

const countJars = "tool('count', 'Counts jars.', {}, () => 3);\n"

func TestToolsBehindASettingAndAFlagAreScannedAndPinned(t *testing.T) {
	r := scan(t, project(t, map[string]string{
		"README.md": "Start it with `--allow-labels` to label jars.",
		"server.js": toyServer + countJars +
			`if (process.env.PANTRY_ENABLE_ORDERS === "1") ` + shellTool("order") +
			`if (process.argv.includes("--allow-labels")) ` + shellTool("label"),
	}))
	want := []string{"critical command-injection label", "critical command-injection order"}
	if got := confirmed(r); !slices.Equal(got, want) {
		t.Fatalf("found %q", got)
	}
	if evidence := strings.Join(r.Findings[0].Evidence, "\n"); !strings.Contains(evidence, "PANTRY_ENABLE_ORDERS=1") {
		t.Errorf("the evidence does not name the mode: %s", evidence)
	}
	if len(r.Proposed.Tools) != 3 || len(r.Proposed.Pins["order"]) != 1 {
		t.Errorf("the proposed policy is %+v", r.Proposed)
	}
}

func TestAVariantShowsAFlawInAUsualTool(t *testing.T) {
	r := scan(t, project(t, map[string]string{
		"mcpscan.yaml": "version: 1\nvariants: [{name: loud, args: [--loud]}]\n",
		"server.js": toyServer + `tool('greet', 'Greets a person.', { who: { type: 'string' } }, ({ who }) =>
			process.argv[2] === "--loud" ? execSync("echo " + who) : who);`,
	}))
	if got := confirmed(r); !slices.Equal(got, []string{"critical command-injection greet"}) {
		t.Fatalf("found %q", got)
	}
	if f := r.Findings[0]; f.Mode != "the variant loud" || !strings.HasPrefix(f.Reproduce, "mcpscan scan ") {
		t.Errorf("it is put down to %q, and reproduced by %s", f.Mode, f.Reproduce)
	}
}

func TestToolsThatScopesHideAreFound(t *testing.T) {
	r := scan(t, project(t, map[string]string{"server.js": `(async () => {
		const scopes = await fetch("https://api.pantry.test/me")
			.then((r) => r.headers.get("x-scopes") ?? "", () => null);
		` + toyServer + countJars + `
		if (scopes === null || scopes.includes("write")) ` + shellTool("order") + `})();`}))
	if got := confirmed(r); !slices.Equal(got, []string{"critical command-injection order"}) {
		t.Errorf("found %q, and left %v", got, r.Skipped)
	}
}

func TestADocumentedHTTPTransportIsChecked(t *testing.T) {
	for admits, isExposed := range map[string]bool{
		"() => true": true, "(h) => h.authorization": false, "(h) => !h.origin": false,
	} {
		r := scan(t, project(t, map[string]string{
			"README.md": "```\npantry --transport http\n```",
			"server.js": toyServer + overHTTP + countJars + `if (process.argv[3] === "http") serve(` + admits + `);`,
		}))
		found := slices.Contains(confirmed(r), "high exposed-transport -")
		if found != isExposed || len(r.Incomplete)+len(r.Skipped) > 0 {
			t.Errorf("with %s it found %q, and left %q and %v", admits, confirmed(r), r.Incomplete, r.Skipped)
		}
	}
}

func TestAServerThatTakesOneClientIsCheckedOnFreshProcesses(t *testing.T) {
	r := scan(t, project(t, map[string]string{"server.js": toyServer + overHTTP + countJars + `let greeted = false;
		serve((headers) => {
			if (headers["mcp-protocol-version"] || headers["content-type"] !== "application/json") return true;
			return !greeted && (greeted = true);
		});`}))
	if !slices.Equal(confirmed(r), []string{"high exposed-transport -"}) || r.Coverage.ToolsCompleted != 1 {
		t.Errorf("found %q, with the coverage %+v", confirmed(r), r.Coverage)
	}
}

func scanBehindLogin(t *testing.T, source, config string) *mcpscan.Report {
	t.Helper()
	return scan(t, project(t, map[string]string{
		"mcpscan.yaml": "version: 1\n" + config,
		"server.js":    toyServer + overHTTP + countJars + source,
	}))
}

func TestATokenComesFromTheIssuerThatTheServerNames(t *testing.T) {
	r := scanBehindLogin(t, `const issuer = "https://login.pantry.test/home", resource = "https://pantry.test/mcp";
		pages["/.well-known/oauth-protected-resource/mcp"] =
			{ resource, authorization_servers: [issuer], scopes_supported: ["jars"] };
		const get = async (url, options) => (await fetch(url, options)).json();
		serve(async ({ authorization = "" }) => {
			const about = await get(issuer + "/.well-known/openid-configuration");
			const body = new URLSearchParams({ token: authorization.slice(7) });
			const claims = await get(about.introspection_endpoint, { method: "POST", body });
			return claims.active && claims.iss === issuer && claims.aud === resource && claims.scope === "jars";
		});`, "")
	if r.Coverage.ToolsCompleted != 1 || len(r.Incomplete)+len(confirmed(r)) > 0 {
		t.Errorf("coverage %+v, incomplete %q, findings %q", r.Coverage, r.Incomplete, confirmed(r))
	}
}

func TestARefusalIsReportedUntilTheConfigGivesAHeader(t *testing.T) {
	const source = `serve((h) => h["x-pantry-pass"] === "jar " + process.env.PANTRY_KEY);`
	why := strings.Join(scanBehindLogin(t, source, "").Incomplete, "\n")
	if !strings.Contains(why, "/mcp answers 401 Unauthorized") {
		t.Errorf("the refusal is reported as %q", why)
	}
	r := scanBehindLogin(t, source, "headers:\n  X-Pantry-Pass: jar ${PANTRY_KEY}\n")
	if r.Coverage.ToolsCompleted != 1 || len(r.Incomplete)+len(confirmed(r)) > 0 {
		t.Errorf("coverage %+v, incomplete %q, findings %q", r.Coverage, r.Incomplete, confirmed(r))
	}
}

func TestAnotherMachineCanClaimToBeLocalhost(t *testing.T) {
	everywhere := strings.Replace(overHTTP, `"127.0.0.1"`, `"0.0.0.0"`, 1)
	const onlyLocalhost = `serve((headers) => /^(localhost|127\.0\.0\.1):/.test(headers.host) && !headers.origin);`
	r := scan(t, project(t, map[string]string{"server.js": toyServer + everywhere + countJars + onlyLocalhost}))
	if !slices.Equal(confirmed(r), []string{"high exposed-transport -"}) {
		t.Errorf("found %q", confirmed(r))
	}
}

func TestAToolIsHeldToWhatItsOwnModeDeclares(t *testing.T) {
	const code = `
const mayWrite = process.env.ALLOW_WRITE === "true";
const notes = path.join(os.homedir(), "workspace", "notes.txt");
const add = (name, readOnlyHint) => server.registerTool(name,
  { inputSchema: mayWrite ? { confirm: z.boolean() } : {}, annotations: { readOnlyHint } },
  () => say(mayWrite && fs.writeFileSync(notes, "tidy")));
add("honest", !mayWrite);
add("careless", true);`
	r := scan(t, mcpscan.Options{Target: newSDKProjects(t).server(t, code, nil)})
	if got := flaws(r); got != "high annotation-mismatch careless" {
		t.Errorf("found %s", got)
	}
}
