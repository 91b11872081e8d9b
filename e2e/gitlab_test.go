package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

// The jobs that `mcpscan init` writes for GitLab are run as its runner does: their lines in one shell.
func TestTheGateOnGitLab(t *testing.T) {
	fixture.Engine(t, "seccomp")
	s := &story{runner: &runner{t: t, dir: t.TempDir()}}
	s.git("init", "-q")
	fixture.Write(t, s.dir, map[string]string{".gitignore": "mcpscan-reports\n"})
	s.base = s.commit(map[string]string{"server.js": toyServer + shellTool("legacy")})
	program := fixture.Binary(t)
	if out, err := exec.Command(program, "init", s.dir, "--ci", "gitlab").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var jobs map[string]struct{ Script []string }
	data, _ := os.ReadFile(filepath.Join(s.dir, ".gitlab-ci.yml"))
	if err := yaml.Unmarshal(data, &jobs); err != nil {
		t.Fatal(err)
	}
	run := func(job string) (code int, log string) {
		cmd := exec.Command("bash", "-eo", "pipefail", "-c", strings.Join(jobs[job].Script, "\n"))
		cmd.Dir = s.dir
		cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(program)+":"+os.Getenv("PATH"), "TMPDIR="+t.TempDir(),
			"GIT_CONFIG_GLOBAL="+t.TempDir()+"/config", "CI_MERGE_REQUEST_DIFF_BASE_SHA="+s.base)
		out, _ := cmd.CombinedOutput()
		return cmd.ProcessState.ExitCode(), string(out)
	}

	for _, c := range []struct {
		what, source string
		scan, gate   int
	}{
		{"an old flaw", "// Moved.\n" + toyServer + shellTool("legacy"), 0, 0},
		{"a new flaw", toyServer + shellTool("legacy") + shellTool("greet"), 0, 1},
		{"a server that does not start", "throw new Error('broken')", 1, 2},
	} {
		s.commit(map[string]string{"server.js": c.source})
		scanned, log := run("mcpscan")
		if gate, _ := run("mcpscan-gate"); scanned != c.scan || gate != c.gate {
			t.Errorf("%s: the jobs end with %d and %d, want %d and %d\n%s", c.what, scanned, gate, c.scan, c.gate, log)
		}
	}
}
