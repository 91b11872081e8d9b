package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

var baseImage = sync.OnceValues(func() ([]byte, error) { return exec.Command(fixture.Path(".ci/image")).Output() })

// podmanImage returns an image that holds the program as mcpscan. It lasts as long as the test.
func podmanImage(t *testing.T, program string) string {
	t.Helper()
	fixture.Slow(t, "starts containers")
	if _, err := exec.LookPath("podman"); err != nil || os.Geteuid() != 0 {
		fixture.Skip(t, "the container tests need podman and root")
	}
	fixture.Python(t, "fastmcp")
	t.Setenv("CONTAINERS_CONF", fixture.Path(".ci/containers.conf"))
	t.Setenv("DOCKER_HOST", "unix://"+t.TempDir()+"/none") // This machine's own Docker is no part of the test.
	base, err := baseImage()
	if err != nil {
		t.Fatalf(".ci/image: %v", err)
	}
	dir, image := t.TempDir(), "localhost/mcpscan-test:"+decoy.Marker()
	fixture.Write(t, dir, map[string]string{"Containerfile": "FROM " + string(base) + "COPY mcpscan /usr/bin/\n"})
	mustRun(t, "cp", program, dir+"/mcpscan")
	mustRun(t, "podman", "build", "--quiet", "--pull-never", "--tag", image, dir)
	t.Cleanup(func() { _ = exec.Command("podman", "rmi", "--force", image).Run() })
	return image
}

func mustRun(t *testing.T, argv ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s\n%s", argv, err, out, &stderr)
	}
	return string(out)
}

// readOnly is Podman's option that shows a path at its own place.
func readOnly(path string) string { return "--volume=" + path + ":" + path + ":ro" }

// ciContainers are the options of the containers in which mcpscan must be able to build its sandbox.
var ciContainers = map[string][]string{
	"stock Podman": nil,
	"Docker's profile with ours, as a user": {
		"--security-opt=seccomp=" + fixture.Path("container/seccomp.json"),
		"--cap-drop=ALL", "--user=1000:1000", "--env=HOME=/tmp/home",
	},
}

// inPodman is the command line that runs a command in the image.
func inPodman(image string, options []string, command ...string) []string {
	return slices.Concat([]string{"podman", "run", "--rm"}, options, []string{image}, command)
}

// dockersOwnProfile writes our profile without the rule that we add.
func dockersOwnProfile(t *testing.T) string {
	t.Helper()
	var profile map[string]any
	data, _ := os.ReadFile(fixture.Path("container/seccomp.json"))
	if err := json.Unmarshal(data, &profile); err != nil {
		t.Fatal(err)
	}
	rules := profile["syscalls"].([]any)
	profile["syscalls"] = rules[:len(rules)-1]
	data, _ = json.Marshal(profile)
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{"default.json": string(data)})
	return filepath.Join(dir, "default.json")
}

// outline is what two scans of one server must agree on: each result's fingerprint, rule and place.
func outline(t *testing.T, sarif string) (results []string) {
	t.Helper()
	var log struct {
		Runs []struct {
			Invocations []struct{ ExecutionSuccessful bool }
			Results     []struct {
				RuleID              string
				PartialFingerprints map[string]string
				Locations           json.RawMessage
				Properties          struct{ Confidence string }
			}
		}
	}
	if err := json.Unmarshal([]byte(sarif), &log); err != nil || !log.Runs[0].Invocations[0].ExecutionSuccessful {
		t.Fatalf("the scan is incomplete (%v):\n%s", err, sarif[max(0, len(sarif)-3000):])
	}
	for _, r := range log.Runs[0].Results {
		place := strings.Join(strings.Fields(string(r.Locations)), "")
		words := []string{r.PartialFingerprints["mcpscan/v1"], r.RuleID, r.Properties.Confidence, place}
		results = append(results, strings.Join(words, " "))
	}
	return slices.Sorted(slices.Values(results))
}
