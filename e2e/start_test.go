package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/fixture"
)

// project writes a Node project whose entry point is server.js, and returns options that scan it.
func project(t *testing.T, files map[string]string) mcpscan.Options {
	t.Helper()
	fixture.Engine(t, "seccomp")
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{"package.json": `{"name": "pantry", "bin": "server.js"}`})
	fixture.Write(t, dir, files)
	return mcpscan.Options{Target: dir, Engine: "seccomp"}
}

func TestTimeoutsComeFromFlagsBeforeTheConfig(t *testing.T) {
	o := project(t, map[string]string{
		"mcpscan.yaml": "version: 1\nstartTimeout: 300ms\ncallTimeout: 300ms\n",
		"server.js": toyServer + `
			const stall = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1200);
			stall();
			tool('count', 'Counts jars.', {}, stall);`,
	})
	why := strings.Join(scan(t, o).Incomplete, "\n")
	if !strings.Contains(why, "no answer within 300ms") || !strings.Contains(why, "raise --start-timeout") {
		t.Errorf("a slow start is reported as %q", why)
	}
	o.StartTimeout = time.Minute
	if r := scan(t, o); r.Coverage.ToolsListed != 1 || r.Coverage.ToolsCompleted != 0 {
		t.Errorf("with time to start, the coverage is %+v", r.Coverage)
	}
	o.CallTimeout = time.Minute
	if r := scan(t, o); r.Coverage.ToolsCompleted != 1 {
		t.Errorf("with time to answer, the coverage is %+v", r.Coverage)
	}
}

func TestOneClientEntryIsTakenWhole(t *testing.T) {
	entry := func(env string) string {
		return "```json\n{\n\"command\": \"npx\", \"args\": [\"pantry\"],\n\"env\": {" + env + "}\n}\n```\n"
	}
	r := scan(t, project(t, map[string]string{
		"README.md": entry(`"PANTRY_SITE": "https://pantry.example.test", "GOOGLE_CREDENTIALS": "/path/to/key.json"`) +
			entry(`"PANTRY_SHOP_A_NAME": "a", "PANTRY_SHOP_A_KEY": "<key>"`),
		"server.js": toyServer + `const { PANTRY_SITE, GOOGLE_CREDENTIALS } = process.env;
			if (Object.keys(process.env).filter((name) => name.includes("_SHOP_")).length === 1) process.exit(1);
			const account = JSON.parse(require("fs").readFileSync(GOOGLE_CREDENTIALS));
			require("crypto").createPrivateKey(account.private_key);
			tool('count', 'Counts jars.', {}, async () => (await fetch(PANTRY_SITE)).status);
			tool('status', 'Says the status.', {}, () => account.private_key);`,
	}))
	if !slices.Equal(confirmed(r), []string{"high secret-exposure status"}) || r.Coverage.ToolsCompleted != 2 {
		t.Errorf("found %q, with the coverage %+v: %q", confirmed(r), r.Coverage, r.Incomplete)
	}
}

func TestADeathAndALogOnStdoutAreReported(t *testing.T) {
	r := scan(t, project(t, map[string]string{"server.js": toyServer + `console.log("open for business");
		tool('count', 'Counts jars.', {}, () => { console.error("fatal: the shelf fell"); process.exit(3); });`}))
	if problem := r.Tools[0].Problem; problem != "the server ended (exit status 3): fatal: the shelf fell" {
		t.Errorf("the problem is %q", problem)
	}
	if len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "logs to standard output") {
		t.Errorf("the warnings are %q", r.Warnings)
	}
}
