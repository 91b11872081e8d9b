package e2e

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/rules"
)

// In a privileged container, mcpscan runs in a PID namespace of its own.
func TestInAPIDNamespaceOnlyTheServerIsWatched(t *testing.T) {
	fixture.Engine(t, "ebpf")
	program := filepath.Join(t.TempDir(), "mcpscan")
	fixture.Build(t, "cmd/mcpscan", program)
	dir := nodeProject(t, `const tools = {
		echo: [["path"], (a) => a.path],
		pry: [[], () => require("fs").readFileSync(process.env.HOME + "/.ssh/id_rsa").length] };`, nil)
	argv := []string{
		"--pid", "--fork", "--mount-proc", program, "scan", dir, "--engine=ebpf", "--format=json", "--fail-on=never",
	}
	out, err := exec.Command("unshare", argv...).Output()
	var got struct{ Findings []rules.Finding }
	if err != nil || json.Unmarshal(out, &got) != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var found []string
	for _, f := range got.Findings {
		if f.Severity > rules.Info && f.Confidence == rules.Confirmed {
			found = append(found, describe(f))
		}
	}
	if len(found) != 1 || found[0] != "high capability-violation pry" {
		t.Errorf("got %q", found)
	}
}
