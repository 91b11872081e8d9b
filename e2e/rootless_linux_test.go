package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/rules"
)

// An unprivileged user scans a project that belongs to someone else.
func TestWithoutRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("changing user needs root; without it every seccomp test is rootless already")
	}
	dir, err := os.MkdirTemp("", "mcpscan-rootless-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	fixture.Build(t, "cmd/mcpscan", dir+"/mcpscan")
	for _, argv := range [][]string{
		{"cp", "-a", filepath.Dir(fixture.Node(t, "flawed")), dir + "/node"},
		{"chmod", "-R", "a+rX", dir},
	} {
		if out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v %s", err, out)
		}
	}
	fingerprints := func(findings []rules.Finding) (out []string) {
		for _, f := range findings {
			out = append(out, describe(f)+" "+f.Fingerprint())
		}
		return slices.Sorted(slices.Values(out))
	}
	cmd := exec.Command(dir+"/mcpscan", "scan", dir+"/node/flawed", "--format", "json", "--fail-on", "never")
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	out, err := cmd.Output()
	var got struct {
		Findings []rules.Finding
		Coverage struct{ Engine string }
	}
	if err != nil || json.Unmarshal(out, &got) != nil || got.Coverage.Engine != "seccomp" {
		t.Fatalf("%v\n%s", err, out)
	}
	want := fingerprints(scan(t, mcpscan.Options{Target: dir + "/node/flawed"}).Findings)
	if got := fingerprints(got.Findings); !slices.Equal(got, want) {
		t.Errorf("without root:\n%s\nwith root:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
