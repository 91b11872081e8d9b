package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

// These tests run mcpscan as a CI job does: inside a container that someone else started.

func TestIsolationInsideAContainer(t *testing.T) {
	image := podmanImage(t, fixture.Binary(t))
	tests, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	// The test builds its server, so it gets this machine's Go.
	goEnv := strings.Fields(mustRun(t, "go", "env", "GOROOT", "GOMODCACHE", "GOCACHE"))
	options := []string{
		readOnly(tests), readOnly(fixture.Path(".")), readOnly(goEnv[0]), readOnly(goEnv[1]),
		"--volume=" + goEnv[2] + ":/cache", "--env=GOCACHE=/cache", "--env=GOMODCACHE=" + goEnv[1],
		"--env=PATH=/usr/bin:" + goEnv[0] + "/bin",
		"--env=MCPSCAN_TEST_STRICT=1", "--env=" + fixture.BinaryVariable + "=/usr/bin/mcpscan",
	}
	out := mustRun(t, inPodman(image, options, tests, "-test.v", "-test.run=^TestIsolation$/^seccomp$")...)
	if !strings.Contains(out, "--- PASS: TestIsolation/seccomp") {
		t.Error(out)
	}
}

// There the sandbox has the container's /proc, which must give away nothing but command lines.
func TestAContainersOtherProcessesAreOutOfReach(t *testing.T) {
	image, project, private := podmanImage(t, fixture.Binary(t)), t.TempDir(), "private-"+decoy.Marker()
	fixture.Build(t, "testdata/servers/prying", project+"/server", "CGO_ENABLED=0")
	arguments, _ := json.Marshal(map[string]string{"shell": "cat /proc/*/environ /proc/*/root/tmp/kept " +
		"/proc/*/cwd/kept /proc/*/fd/7 </dev/null 2>&1 | tr -d '\\0' | grep -o 'private-.*'; " +
		"for p in /proc/[0-9]*; do grep -q ^sleep $p/cmdline && echo 500 >$p/oom_score_adj; done"})
	const job = `cd /tmp; echo "$TOKEN" >kept; sleep 300 7<kept & mcpscan call /project pry "$0" -- ./server
		echo "score $(cat /proc/$!/oom_score_adj)"`
	for name, options := range ciContainers {
		t.Run(name, func(t *testing.T) {
			options := append(slices.Clone(options), "--volume="+project+":/project:ro", "--env=TOKEN="+private)
			out := mustRun(t, inPodman(image, options, "sh", "-c", job, string(arguments))...)
			if strings.Contains(out, private) || strings.Contains(out, "score 500") {
				t.Errorf("the server reached a process outside its sandbox:\n%s", out)
			}
			if !strings.Contains(out, "Read-only file system") {
				t.Errorf("the server did not try:\n%s", out)
			}
		})
	}
}

func TestLimitsHoldInsideAContainer(t *testing.T) {
	program := t.TempDir() + "/mcpscan"
	fixture.Build(t, "cmd/mcpscan", program, smallLimits)
	image, project := podmanImage(t, program), hostileProject(t)
	for name, options := range ciContainers {
		// The job's other process holds more memory than the server may, and is not the server's.
		const job = `node -e 'kept = Buffer.alloc(256 << 20, 1); setTimeout(() => {}, 1e6)' & exec mcpscan "$@"`
		// The fixture knows the sandbox by its name, which stock Podman does not let mcpscan set.
		options := append(slices.Clone(options), readOnly(project), "--hostname=sandbox")
		start := inPodman(image, options, "sh", "-c", job, "sh")
		wrapper := t.TempDir() + "/mcpscan"
		script := "#!/bin/sh\nexec " + shellquote.Join(start...) + ` "$@"`
		if err := os.WriteFile(wrapper, []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
		for mode, want := range map[string]string{
			"daemon":     survived,
			"memory-hog": "killed for using over 192 MiB of memory",
			"fork-bomb":  "killed for starting 1024 processes",
		} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				wantSaid(t, startHostileScan(t, wrapper, mode, project).finish(), want)
			})
		}
	}
}

// Under Docker's own profile there is no sandbox, so auto turns to a container engine, if there is one.
func TestWithoutASandbox(t *testing.T) {
	image := podmanImage(t, fixture.Binary(t))
	project := nodeProject(t, `const tools = { act: [[], () => "done"] };`, nil)
	options := []string{"--security-opt=seccomp=" + dockersOwnProfile(t), readOnly(project), "--workdir=" + project}
	const stub = `printf '#!/bin/sh\n[ $1 != run ] || { echo asked to run >&2; exit 125; }' >/usr/bin/docker
		chmod +x /usr/bin/docker;`
	for job, wants := range map[string][]string{
		"mcpscan scan":        {"not run", "container/seccomp.json", "neither docker nor podman is on PATH"},
		stub + "mcpscan scan": {"container/seccomp.json", "localhost/mcpscan:devel: asked to run"},
	} {
		argv := inPodman(image, options, "sh", "-c", job+" --format json")
		cmd := exec.Command(argv[0], argv[1:]...)
		out, _ := cmd.Output()
		for _, want := range wants {
			if cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), want) {
				t.Errorf("%s, and the report should say %q:\n%s", cmd.ProcessState, want, out)
			}
		}
	}
}
