package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/fixture"
)

func expectReached(t *testing.T, r *mcpscan.Report, want ...string) {
	t.Helper()
	c := r.Coverage
	reachedMost := c.ToolsListed > 0 && 100*c.ToolsReached >= 85*c.ToolsListed
	if !reachedMost || len(r.Incomplete) > 0 || !slices.Equal(confirmed(r), want) {
		t.Errorf("findings %q, coverage %+v, incomplete %q", confirmed(r), c, r.Incomplete)
	}
}

func TestPublishedPythonServer(t *testing.T) {
	fixture.Engine(t, "seccomp")
	dirs, _ := filepath.Glob(filepath.Dir(fixture.Python(t, "fetch")) + "/../lib/*/site-packages/mcp_server_fetch")
	if len(dirs) == 0 {
		t.Fatal("mcp-server-fetch is not in its environment")
	}
	expectReached(t, scan(t, mcpscan.Options{Target: dirs[0]}),
		"medium request-forgery fetch", "medium untrusted-content fetch")
}

func TestSDKExampleServer(t *testing.T) {
	fixture.Engine(t, "seccomp")
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/modelcontextprotocol/go-sdk").Output()
	if err != nil {
		t.Fatal(err)
	}
	// The example's own module names dependency versions that ours need not have fetched.
	download := exec.Command("go", "mod", "download")
	download.Dir = strings.TrimSpace(string(dir))
	if out, err := download.CombinedOutput(); err != nil {
		fixture.Skip(t, "the SDK's dependencies cannot be downloaded: %s", out)
	}
	expectReached(t, scan(t, mcpscan.Options{Target: download.Dir + "/examples/server/memory"}))
}
