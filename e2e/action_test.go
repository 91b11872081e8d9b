package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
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
	t         *testing.T
	dir, temp string
	inputs    map[string]struct{ Default string }
	steps     []actionStep
	cache     map[string][]byte
	// ref is the one by which the workflow names the Action. It is empty for the repository's own.
	ref string
}

// job is what one run left.
type job struct {
	code, log, summary, sarif, reports string
	// ran names the steps that were not skipped.
	ran []string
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
	values := map[string]string{
		"inputs.token": jobToken, "runner.temp": r.temp,
		"github.action_repository": "owner/mcpscan", "github.action_ref": r.ref,
	}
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
	for _, step := range r.steps {
		for condition := range strings.SplitSeq(step.If, " && ") {
			if m := comparison.FindStringSubmatch(condition); m == nil && condition != "" {
				t.Fatalf("cannot evaluate %q", condition)
			} else if m != nil && (values[m[1]] == m[3]) != (m[2] == "==") {
				continue steps
			}
		}
		j.ran = append(j.ran, step.Name)
		switch path, key := expand(step.With["path"]), expand(step.With["key"]); {
		case strings.Contains(step.Uses, "cache/restore") && r.cache[key] != nil:
			if err := os.WriteFile(path, r.cache[key], 0o755); err != nil {
				t.Fatal(err)
			}
			values["steps."+step.ID+".outputs.cache-hit"] = "true"
		case strings.Contains(step.Uses, "cache/save"):
			r.cache[key] = []byte(read(path))
		case strings.Contains(step.Uses, "upload-sarif"):
			values["steps.upload.outcome"] = "failure"
			checkHasNoSource(t, expand(step.With["checkout_path"]), r.dir)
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
				"RUNNER_ARCH=X64", "GITHUB_WORKSPACE="+r.dir,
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
	if left, _ := filepath.Glob(r.dir + "/.mcpscan.*"); len(left) > 0 {
		t.Errorf("the job left %q in the checkout", left)
	}
	j.summary = read(files + "/summary")
	j.sarif = read(values["steps.scan.outputs.sarif"])
	j.reports = values["steps.scan.outputs.reports"]
	return j
}

// checkHasNoSource checks the place where upload-sarif looks: it must find the commit there, and no file to hash.
func checkHasNoSource(t *testing.T, dir, checkout string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) > 0 || filepath.Dir(dir) != checkout {
		t.Errorf("%q is not an empty directory of the checkout: %v", dir, err)
	}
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

// fakeGH is a gh that knows one release, whose signature is for the commit in $SIGNED_COMMIT.
const fakeGH = `#!/bin/sh
case "$*" in
  "api --paginate repos/owner/mcpscan/tags") echo '[{"name": "v1.2.3", "commit": {"sha": "abc"}}]' ;;
  "release download v1.2.3 --repo owner/mcpscan --pattern mcpscan_1.2.3_linux_amd64.tar.gz --dir "*)
    tar -cf "$9/$7" -I 'gzip -1' -C "$RELEASED" mcpscan ;;
  "attestation verify "*" --repo owner/mcpscan --source-digest $SIGNED_COMMIT --signer-workflow owner/mcpscan/"*) ;;
  *) exit 1 ;;
esac
`

func TestActionGetsItsBinary(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the release is one for Linux")
	}
	r := newRunner(t, t.TempDir())
	fixture.Write(t, r.dir, map[string]string{"tools.json": `{"tools": [{"name": "a", "description": "Adds."}]}`})
	bin := t.TempDir()
	if err := os.WriteFile(bin+"/gh", []byte(fakeGH), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("RELEASED", filepath.Dir(fixture.Binary(t)))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	run := func(what, ref, signedCommit string, want ...string) {
		t.Helper()
		t.Setenv("SIGNED_COMMIT", signedCommit)
		r.ref, r.temp = ref, t.TempDir()
		j := r.run("workflow_dispatch", struct{}{}, "", map[string]string{"target": "tools.json", "engine": "none"})
		got := j.ran[1:slices.Index(j.ran, "Find the base commit")]
		if j.code != "exit status 0" || !slices.Equal(got, want) {
			t.Errorf("%s: %s after %q, want %q\n%s", what, j.code, got, want, j.log)
		}
	}
	const restore = "Restore an earlier build"
	run("a signature for another commit", "v1.2.3", "def", restore, "Build mcpscan", "Keep the build")

	if err := os.WriteFile(bin+"/go", []byte("#!/bin/sh\nexit 127"), 0o755); err != nil {
		t.Fatal(err)
	}
	run("a branch, without Go", "main", "abc", restore)
	run("a release's tag", "v1.2.3", "abc")
	run("a release's commit", "abc", "abc")
}

func TestActionKeepsAnIncompleteScanFromCodeScanning(t *testing.T) {
	r := newRunner(t, t.TempDir())
	fixture.Write(t, r.dir, map[string]string{"server.js": "throw new Error('broken')"})
	j := r.run("push", struct{}{}, "", nil)
	wasPassedOn := slices.Contains(j.ran, "Upload SARIF") ||
		slices.Contains(j.ran, "Keep the report for later pull requests")
	if j.code != "exit status 2" || wasPassedOn || !strings.Contains(j.log, "its alerts stay as they are") {
		t.Errorf("%s after %q\n%s", j.code, j.ran, j.log)
	}
}
