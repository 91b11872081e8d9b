package e2e

import (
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
		"server.js": toyServer + `const stall = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1200);
			stall();
			tool('count', 'Counts jars.', {}, stall);`,
	})
	if why := strings.Join(scan(t, o).Incomplete, "\n"); !strings.Contains(why, "within 300ms. If it needs longer") {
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
