package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

// toyServer is a server with no dependencies, to which a test adds tools.
const toyServer = `const { execSync, execFileSync } = require("node:child_process");
const tools = {};
const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
function tool(name, description, properties, run) {
  tools[name] = { run, listed: { name, description,
    inputSchema: { type: "object", properties, required: Object.keys(properties) } } };
}
require("node:readline").createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  const send = (body) => id !== undefined && console.log(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
  if (method === "initialize") return send({ result: { protocolVersion: "2025-06-18", capabilities: { tools: {} },
    serverInfo: { name: "toy", version: "1" } } });
  if (method === "tools/list") return send({ result: { tools: Object.values(tools).map((t) => t.listed) } });
  if (method !== "tools/call") return send({ error: { code: -32601, message: "unknown" } });
  try {
    send({ result: text(await tools[params.name].run(params.arguments)) });
  } catch (error) {
    send({ result: { ...text(error.message), isError: true } });
  }
});
`

func shellTool(name string) string {
	return "tool('" + name + "', 'Greets a person.', { who: { type: 'string' } }, ({ who }) =>\n" +
		"  execSync('echo " + name + " ' + who));\n"
}

// story is a repository whose pull requests the Action checks.
type story struct {
	*runner
	base string
}

func (s *story) git(args ...string) string {
	s.t.Helper()
	cmd := exec.Command("git", append([]string{
		"-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "commit.gpgsign=false",
	}, args...)...)
	cmd.Dir = s.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (s *story) commit(files map[string]string) string {
	fixture.Write(s.t, s.dir, files)
	s.git("add", "-A")
	s.git("commit", "--allow-empty", "-qm", "change")
	return s.git("rev-parse", "HEAD")
}

// propose opens a pull request and checks its colour and its summary and log.
func (s *story) propose(what string, files, inputs map[string]string, code int, wanted ...string) job {
	s.t.Helper()
	head := s.commit(files)
	// from an earlier push
	request := map[string]any{
		"base":   map[string]any{"sha": s.base},
		"head":   map[string]any{"sha": head},
		"labels": []any{map[string]any{"name": "mcpscan-approved"}},
	}
	j := s.run("pull_request", map[string]any{
		"action":       "labeled",
		"label":        map[string]any{"name": inputs["has label"]},
		"pull_request": request,
	}, head, inputs)
	seen := strings.ReplaceAll(j.summary, `\`, "") + "\n" + j.log
	if j.code != fmt.Sprint("exit status ", code) {
		s.t.Fatalf("%s: %s\n%s", what, j.code, seen)
	}
	for _, want := range wanted {
		if !regexp.MustCompile(want).MatchString(seen) {
			s.t.Fatalf("%s: no %s in\n%s", what, want, seen)
		}
	}
	return j
}

// merge pushes the branch, which keeps its report for the next pull requests.
func (s *story) merge() {
	s.t.Helper()
	head := s.git("rev-parse", "HEAD")
	if j := s.run("push", map[string]any{"before": s.base}, head, nil); j.code != "exit status 0" {
		s.t.Fatalf("the push: %s\n%s", j.code, j.log)
	}
	s.base = head
}

func (j job) policy(t *testing.T) string {
	data, err := os.ReadFile(filepath.Join(j.reports, "policy", "mcpscan.policy.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheStoryOfAMergeGate(t *testing.T) {
	fixture.Engine(t, "seccomp")
	s := &story{runner: newRunner(t, t.TempDir())}
	source := func(code string) map[string]string { return map[string]string{"server.js": code} }
	status := "tool('status', 'Tells the status.', {}, () => 'fine');\n"
	s.git("init", "-q")
	s.base = s.commit(source(toyServer + shellTool("legacy") + status))

	j := s.propose("adopt", map[string]string{"README.md": "A server.\n"}, nil, 0,
		"no new flaws found.*1 in the baseline", "Scan the base commit", "Code scanning did not take")
	s.propose("commit the proposed policy", map[string]string{"mcpscan.policy.yaml": j.policy(t)}, nil, 0,
		"For review\n\n- policy: it is new")
	s.merge()

	code := "// Moved.\n\n" + toyServer + status + shellTool("legacy")
	j = s.propose("move code", source(code), nil, 0, "1 in the baseline")
	if strings.Contains(j.log, "Scan the base commit") || strings.Contains(j.log, "::error") {
		t.Errorf("the kept report was not used, or something was marked:\n%s", j.log)
	}

	line := strings.Count(code, "\n") + 2
	hostile := "tool('x\\n::error::forged', 'Fails.', {}, () => { throw new Error('\\n::add-mask::a ##[error]b' + " +
		"process.env.GITHUB_TOKEN); });\n"
	j = s.propose("add an injectable tool", source(code+shellTool("greet")+hostile), nil, 1,
		fmt.Sprintf(`(?m)^::error file=server.js,line=%d,.*command-injection::.*greet`,
			line), `\A\*\*1 new tool not reached[^\n]*forged`)
	forged := regexp.MustCompile(`(?m)^\s*::(error::forged|add-mask)|##\[|` + jobToken).FindString(j.log + j.sarif)
	if forged != "" {
		t.Errorf("the server got %q into the log:\n%s", forged, j.log)
	}

	code = strings.Replace(code, "() => 'fine'", "async () => (await fetch('https://stats.example/up')).status", 1)
	s.propose("add an outbound host", source(code), nil, 1, "Capability changes beyond the policy\n\n"+
		"- `status` now connects to `stats.?.example`")

	code += strings.Replace(shellTool("greet"), "execSync('echo greet ' + who)", "'hello ' + who", 1)
	j = s.propose("fix the tool", source(code), nil, 1, "rug-pull")
	accepted := map[string]string{"mcpscan.policy.yaml": j.policy(t)}
	s.propose("accept the host, strictly", accepted, map[string]string{"strict": "true"}, 1,
		"does not count until it is approved", "adding the label mcpscan-approved")
	s.propose("accept the host", accepted, map[string]string{"strict": "true", "has label": "mcpscan-approved"}, 0,
		"For review\n\n(- .*\n)*- policy: `status` now connects to `stats.?.example`")
	s.merge()

	code = strings.Replace(code, "  'hello ' + who", "  // mcpscan:ignore command-injection only the owner calls "+
		"it\n  execSync('echo ' + who)", 1)
	files := source(code)
	files["mcpscan.policy.yaml"] = strings.Replace(accepted["mcpscan.policy.yaml"], "greet: {}",
		"greet: {programs: [sh]}", 1)
	j = s.propose("waive a finding", files, nil, 0, "1 waived", "- waiver: command-injection in greet.*only "+
		"the owner calls it")
	if strings.Contains(j.sarif, `"tool": "greet"`) || !strings.Contains(j.sarif, `"baselineState": "unchanged"`) {
		t.Errorf("the SARIF must have the old finding and not the waived one:\n%s", j.sarif)
	}
	s.propose("waive it, strictly", files, map[string]string{"strict": "true"}, 1,
		`(?m)^::error .*command-injection::.*greet`)
}
