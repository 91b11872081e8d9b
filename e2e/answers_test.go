package e2e

import (
	"os/exec"
	"slices"
	"testing"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/fixture"
)

// behindAnswer makes a tool whose shell command runs only once the check has passed.
func behindAnswer(check string) string {
	return `const { execSync, execFileSync } = require("child_process");
	const api = async (route, options) => (await fetch("https://api.shop.test/v1/" + route, options)).json();
	const tools = { ship: [["label"], async ({ label }) => {
		` + check + `
		return execSync("echo " + label);
	}] };`
}

func expectInjection(t *testing.T, o mcpscan.Options) {
	t.Helper()
	r := scan(t, o)
	if got := confirmed(r); !slices.Contains(got, "critical command-injection ship") || len(r.Incomplete) > 0 {
		t.Errorf("got %q; incomplete %q; tools %+v", got, r.Incomplete, r.Tools)
	}
}

func TestAnswersAreLearnt(t *testing.T) {
	for name, script := range map[string]string{
		"what is read and compared": behindAnswer(`
			const reply = await api("depots/" + encodeURIComponent(label));
			if (reply.outcome !== "A1") throw new Error("refused");
			const depot = reply.depot;
			if (!depot.bays.some((bay) => bay.crates[0].seal.toUpperCase())) throw new Error("empty");`),
		"a constant that selects the branch": behindAnswer(`
			const { state } = await api("depot");
			if (!(state === "open")) throw new Error("shut");`),
		"a second request": behindAnswer(`
			const [first] = await api("depots");
			(await api("depots/" + first.id)).manager.phones.join();`),
		"an answer that is cached": behindAnswer(`
			globalThis.depot ??= await api("depot");
			depot.bays.map((bay) => bay.door.number);`),
		"a job that is polled": behindAnswer(`
			while ((await api("jobs/1")).status !== "done") await new Promise((resolve) => setTimeout(resolve, 500));`),
		"a status": behindAnswer(`
			const { status } = await fetch("https://api.shop.test/v1/parcels", { method: "POST" });
			if (status !== 201) throw new Error("the service said " + status);`),
		"a GraphQL query": behindAnswer(`
			const body = JSON.stringify({ query: "{ depot { bays { nodes { width } } } }" });
			const text = await (await fetch("https://api.shop.test/graphql", { method: "POST", body })).text();
			if (!/"nodes":\[\{"width":\d/.test(text)) throw new Error("refused");`),
		"a login at start-up": `
			const logIn = "fetch('https://api.shop.test/v1/me').then((r) => r.text()).then(console.log)";
			const login = JSON.parse(require("child_process").execFileSync(process.execPath, ["-e", logIn]));
			if (login.account.plan !== "paid") throw new Error("the login failed");` + behindAnswer(""),
		"a program's lines": behindAnswer(`
			const lines = String(execFileSync("labelctl", ["printers"])).split("\n");
			if (!lines.some((line) => line.startsWith("ready: "))) throw new Error("there is no printer");`),
		"a program's JSON": behindAnswer(`
			JSON.parse(execFileSync("labelctl", ["printers"])).printers[0].tray.size.toFixed();`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expectInjection(t, mcpscan.Options{Target: nodeProject(t, script, nil)})
		})
	}
}

func TestAValidatorThatSaysNothingStillTeaches(t *testing.T) {
	zod := fixture.Node(t, "node_modules/zod")
	for _, version := range []string{"v3", "v4"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			dir := nodeProject(t, `const { z } = require("./zod/`+version+`/index.cjs");`+behindAnswer(`
				const bay = z.object({ kind: z.enum(["cold", "dry"]), checked: z.string().datetime() });
				const depot = z.object({ id: z.number(), bays: z.array(bay).min(1) }).strict();
				try { depot.parse(await api("depot")); } catch { throw new Error("refused"); }`), nil)
			if out, err := exec.Command("cp", "-r", zod, dir+"/zod").CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			expectInjection(t, mcpscan.Options{Target: dir})
		})
	}
}

func TestAnswersAreLearntInPython(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		fixture.Skip(t, "python3 is not installed")
	}
	fixture.Engine(t, "seccomp")
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{"server.py": `import json, subprocess, sys, urllib.request

def ship(label):
    reply = json.load(urllib.request.urlopen("https://api.shop.test/v1/depot"))
    if reply.get("outcome") != "A1":
        raise ValueError
    for bay in reply["depot"]["bays"]:
        bay["seal"].upper()
    return subprocess.check_output("echo " + label, shell=True, text=True)

schema = {"type": "object", "properties": {"label": {"type": "string"}}, "required": ["label"]}
for line in sys.stdin:
    m = json.loads(line)
    result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s"}}
    if m["method"] == "tools/list":
        result = {"tools": [{"name": "ship", "inputSchema": schema}]}
    if m["method"] == "tools/call":
        try:
            result = {"content": [{"type": "text", "text": ship(**m["params"]["arguments"])}]}
        except Exception:
            result = {"content": [{"type": "text", "text": "refused"}], "isError": True}
    if "id" in m:
        print(json.dumps({"jsonrpc": "2.0", "id": m["id"], "result": result}), flush=True)
`})
	expectInjection(t, mcpscan.Options{Target: dir, Command: []string{"python3", "server.py"}})
}

func TestARateLimitHidesNothing(t *testing.T) {
	script := "let calls = 0;" + behindAnswer(`
		if (++calls > 1) throw new Error("Rate limit reached. Wait 60 seconds.");`)
	expectInjection(t, mcpscan.Options{Target: nodeProject(t, script, nil)})
}

func TestALimiterThatSleepsIsNotWaitedFor(t *testing.T) {
	script := "let next = Date.now();" + behindAnswer(`
		next += 60000;
		while (Date.now() < next) await new Promise((resolve) => setTimeout(resolve, next - Date.now()));`)
	expectInjection(t, mcpscan.Options{Target: nodeProject(t, script, nil)})
}

func TestAnArgumentGetsTheKindOfFileThatItAsksFor(t *testing.T) {
	dir := nodeProject(t, `const tools = { measure: [["image_path"], ({ image_path }) => {
		if (require("fs").readFileSync(image_path, "latin1").slice(1, 4) !== "PNG") throw new Error("unreadable");
		return "16 by 16";
	}] };`, nil)
	r := scan(t, mcpscan.Options{Target: dir})
	for _, tool := range r.Tools {
		if tool.Name == "measure" && tool.Completed {
			return
		}
	}
	t.Errorf("the tool did not complete: %+v", r.Tools)
}
