package e2e

import (
	"encoding/json"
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

type actionStep struct {
	Name, ID, If, Run, Uses string
	Env, With               map[string]string
	Tolerant                bool `json:"continue-on-error"`
}

// runner runs the Action's steps as GitHub's does. Other actions are played by what
// they do to the job: the cache works, and code scanning refuses the upload.
type runner struct {
	t          *testing.T
	dir, temp  string
	inputs     map[string]struct{ Default string }
	steps      []actionStep
	cache      map[string][]byte
	alreadyRan bool
}

// job is what one run left.
type job struct {
	code, log, summary, sarif, reports string
}

const jobToken = "ghs_OnlyTheFetchMaySeeThis0123456789"

func newRunner(t *testing.T, dir string) *runner {
	fixture.Slow(t, "scans whole servers")
	if runtime.GOOS == "windows" {
		t.Skip("the steps need bash")
	}
	if _, err := exec.LookPath("jq"); err != nil {
		fixture.Skip(t, "the steps need jq")
	}
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct{ Steps []actionStep }
	}
	data, err := os.ReadFile(fixture.Path("action.yml"))
	if err != nil || yaml.Unmarshal(data, &action) != nil {
		t.Fatalf("action.yml does not parse: %v", err)
	}
	return &runner{
		t:      t,
		dir:    dir,
		temp:   t.TempDir(),
		inputs: action.Inputs,
		steps:  action.Runs.Steps,
		cache:  map[string][]byte{},
	}
}

var (
	expression = regexp.MustCompile(`\$\{\{ *(.*?) *\}\}`)
	comparison = regexp.MustCompile(`^(\S+) (==|!=) '(.*)'$`)
)

func (r *runner) run(eventName string, event any, sha string, inputs map[string]string) (j job) {
	t := r.t
	t.Helper()
	values := map[string]string{"inputs.token": jobToken}
	for name, input := range r.inputs {
		if given, ok := inputs[name]; ok {
			values["inputs."+name] = given
		} else if name != "token" {
			values["inputs."+name] = input.Default
		}
	}
	expand := func(text string) string {
		return expression.ReplaceAllStringFunc(text, func(e string) string { return values[strings.Trim(e, "${} ")] })
	}
	files := t.TempDir()
	payload, _ := json.Marshal(event)
	fixture.Write(t, files, map[string]string{"event": string(payload)})
	read := func(file string) string { data, _ := os.ReadFile(file); return string(data) }

steps:
	for i, step := range r.steps {
		for condition := range strings.SplitSeq(step.If, " && ") {
			if m := comparison.FindStringSubmatch(condition); m == nil && condition != "" {
				t.Fatalf("cannot evaluate %q", condition)
			} else if m != nil && (values[m[1]] == m[3]) != (m[2] == "==") {
				continue steps
			}
		}
		switch path, key := expand(step.With["path"]), expand(step.With["key"]); {
		case i == 0 && r.alreadyRan: // the build
		case strings.Contains(step.Uses, "cache/restore") && r.cache[key] != nil:
			fixture.Write(t, "/", map[string]string{path: string(r.cache[key])})
		case strings.Contains(step.Uses, "cache/save"):
			r.cache[key] = []byte(read(path))
		case strings.Contains(step.Uses, "upload-sarif"):
			values["steps.upload.outcome"] = "failure"
			if !step.Tolerant {
				t.Fatal("a refused upload fails the job")
			}
		case step.Run != "":
			outputs := filepath.Join(files, "outputs"+step.ID)
			cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
			system := ""
			if runtime.GOOS == "linux" {
				system = "Linux"
			}
			cmd.Dir = r.dir
			cmd.Env = append(os.Environ(),
				"GITHUB_ACTION_PATH="+fixture.Path("."), "RUNNER_TEMP="+r.temp, "RUNNER_OS="+system,
				"GITHUB_OUTPUT="+outputs, "GITHUB_STEP_SUMMARY="+files+"/summary",
				"GITHUB_EVENT_PATH="+files+"/event", "GITHUB_EVENT_NAME="+eventName,
				"GITHUB_SHA="+sha, "GITHUB_TOKEN="+jobToken)
			for name, value := range step.Env {
				cmd.Env = append(cmd.Env, name+"="+expand(value))
			}
			out, err := cmd.CombinedOutput()
			j.log += string(out)
			if step.Name == "Gate" {
				j.code = cmd.ProcessState.String()
			} else if err != nil {
				t.Fatalf("%s: %v\n%s", step.Name, err, out)
			}
			for _, m := range regexp.MustCompile(`(?m)^([\w-]+)=(.*)$`).FindAllStringSubmatch(read(outputs), -1) {
				values["steps."+step.ID+".outputs."+m[1]] = m[2]
			}
		}
	}
	r.alreadyRan = true
	j.summary = read(files + "/summary")
	j.sarif = read(values["steps.scan.outputs.sarif"])
	j.reports = values["steps.scan.outputs.reports"]
	return j
}

func TestActionTakesInputsOnlyThroughTheEnvironment(t *testing.T) {
	r := newRunner(t, fixture.Path("."))
	for _, step := range r.steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("step %q pastes an expression into its script", step.Name)
		}
		if step.Uses != "" && !regexp.MustCompile(`@[0-9a-f]{40}$`).MatchString(step.Uses) {
			t.Errorf("%s is not pinned by commit", step.Uses)
		}
	}

	inputs := map[string]string{
		"target":  "examples/toolbox",
		"engine":  "wasi",
		"command": "go run . $(touch " + r.temp + "/ran)",
		"label":   "`touch " + r.temp + "/ran`",
	}
	j := r.run("workflow_dispatch", struct{}{}, "", inputs)
	if j.code != "exit status 1" || !strings.Contains(j.sarif, `"secret-exposure"`) {
		t.Errorf("%s\n%s", j.code, j.log)
	}
	if _, err := os.Stat(r.temp + "/ran"); err == nil {
		t.Error("an input was run as shell")
	}
}
