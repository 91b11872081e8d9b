package mcpscan_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

// TestAction runs the Action's shell steps as a runner would.
func TestAction(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the steps need bash")
	}
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Name, Run string
				Env       map[string]string
			}
		}
	}
	data, err := os.ReadFile("action.yml")
	if err != nil || yaml.Unmarshal(data, &action) != nil {
		t.Fatalf("action.yml does not parse: %v", err)
	}
	temp := t.TempDir()
	outputs := filepath.Join(temp, "outputs")
	values := map[string]string{"inputs.target": "examples/toolbox", "inputs.engine": "wasi", "inputs.command": "go run . $(touch " + temp + "/ran)"}
	for name, input := range action.Inputs {
		if _, given := values["inputs."+name]; !given {
			values["inputs."+name] = input.Default
		}
	}
	var failed []string
	for _, step := range action.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("step %q pastes an expression into its script", step.Name)
		}
		cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
		cmd.Env = append(os.Environ(), "GITHUB_ACTION_PATH="+fixture.Path("."), "RUNNER_TEMP="+temp, "RUNNER_OS=test", "GITHUB_OUTPUT="+outputs)
		for name, expression := range step.Env {
			cmd.Env = append(cmd.Env, name+"="+values[strings.Trim(expression, "${} ")])
		}
		if out, err := cmd.CombinedOutput(); err != nil {
			failed = append(failed, step.Name+": "+err.Error()+string(out))
		}
		written, _ := os.ReadFile(outputs)
		for _, m := range regexp.MustCompile(`(?m)^([\w-]+)=(.*)$`).FindAllStringSubmatch(string(written), -1) {
			values["steps.scan.outputs."+m[1]] = m[2]
		}
	}
	if len(failed) != 1 || failed[0] != "Gate: exit status 1" {
		t.Errorf("failed steps: %q", failed)
	}
	if sarif, _ := os.ReadFile(values["steps.scan.outputs.sarif"]); !strings.Contains(string(sarif), `"secret-exposure"`) {
		t.Errorf("the SARIF lacks the finding:\n%s", sarif)
	}
	if _, err := os.Stat(temp + "/ran"); err == nil {
		t.Error("an input was run as shell")
	}
}
