package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

// This is the one scan that -short keeps: the built program, a real server and a real sandbox.
func TestAQuickScanProvesAnInjection(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		fixture.Skip(t, "node is not installed")
	}
	fixture.QuickEngine(t, "seccomp")
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{"server.js": toyServer + shellTool("greet")})
	cmd := exec.CommandContext(t.Context(), fixture.Binary(t), "scan", dir, "--engine", "seccomp")
	out, err := cmd.CombinedOutput()
	isProved := strings.Contains(string(out), "critical[command-injection] confirmed")
	if cmd.ProcessState.ExitCode() != 1 || !isProved {
		t.Errorf("%v\n%s", err, out)
	}
}
