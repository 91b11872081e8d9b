package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/rules"
)

var decoyValue = regexp.MustCompile(`mkz[a-z]{9}|service\.test|decoy\.test|/home/mcpscan|notes\.txt|[A-Za-z0-9]{36}`)

func TestPathsFromVariablesAreWrittenAsVariables(t *testing.T) {
	fixture.Engine(t, "seccomp")
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{"package.json": `{"name": "toy",
		"main": "index.js"}`, "index.js": toyServer + `
const fs = require("node:fs");
const replace = (file) => {
  const copy = file + "." + require("node:crypto").randomUUID() + ".tmp";
  fs.writeFileSync(copy, "x");
  fs.renameSync(copy, file);
  return "ok";
};
tool("store", "Stores.", {}, () => replace(process.env.STORE));
tool("keep", "Keeps.", {}, () => replace(process.env.KEPT));
tool("note", "Notes.", { id: { type: "string" } }, () =>
  (fs.mkdirSync(process.env.NOTES, { recursive: true }), replace(process.env.NOTES + "/last")));
tool("guide", "Shows the guide.", {}, () => fs.readFileSync(process.env.DOCS + "/guide.md", "utf8"));
tool("count", "Counts.", {}, () => replace(__dirname + "/count.json"));
`})
	env := []string{
		"STORE=${WORKSPACE}/store.json", "KEPT=/tmp/kept.json", "NOTES=/tmp/notes", "DOCS=${WORKSPACE}/docs",
	}
	proposed := scan(t, mcpscan.Options{Target: dir, Env: env}).Proposed
	for tool, want := range map[string]string{
		"store": "writes `${STORE}/..`",
		"keep":  "writes `${KEPT}/..`",
		"note":  "writes `${NOTES}`",
		"guide": "reads `${DOCS}`",
		"count": "writes `${PROJECT}`",
	} {
		if got := policy.Describe(proposed.Tools[tool].Grants); got != want {
			t.Errorf("%s %s; want that it %s", tool, got, want)
		}
	}
	if len(proposed.Notes) != 1 || !strings.Contains(proposed.Notes[0], "its own code") {
		t.Errorf("notes: %q", proposed.Notes)
	}
}

func TestPolicyOfTheCleanServerHoldsItsFlawedTwin(t *testing.T) {
	fixture.Engine(t, "seccomp")
	clean := fixture.Node(t, "clean")
	proposed := scan(t, mcpscan.Options{Target: clean}).Proposed
	for tool, want := range map[string]policy.Grants{
		"forecast":     {Hosts: []string{"api.weather.test"}},
		"fetch_public": {Hosts: []string{"*"}},
		"find_station": {Hosts: []string{"${DATABASE_URL}"}},
		"list_devices": {Programs: []string{"sensorctl"}},
		"read_file":    {},
		"peek":         {Write: []string{"${WEATHER_ROOT}/access.log", "${WORKSPACE}/access.log"}},
		"run_command":  {Write: []string{"${WORKSPACE}/"}, Programs: []string{"*"}},
	} {
		if got := proposed.Tools[tool].Grants; policy.Describe(got) != policy.Describe(want) {
			t.Errorf("%s %s; want that it %s", tool, policy.Describe(got), policy.Describe(want))
		}
	}
	// A resource reads there too, and what a resource needs is granted to the whole server.
	if got := proposed.Server.Read; !slices.Equal(got, []string{"${WEATHER_ROOT}/", "${WORKSPACE}/"}) {
		t.Errorf("the server reads %q", got)
	}
	text, file := proposed.Marshal(), filepath.Join(t.TempDir(), "policy.yaml")
	conforms(t, "policy", text)
	if value := decoyValue.Find(text); value != nil {
		t.Errorf("the policy holds %s:\n%s", value, text)
	}
	if err := os.WriteFile(file, text, 0o644); err != nil {
		t.Fatal(err)
	}

	// The other engine, with other decoys, finds nothing beyond it.
	again := scan(t, mcpscan.Options{Target: clean, Policy: file, Engine: "seccomp"})
	if got := confirmed(again); len(got) > 0 || len(again.Changes) > 0 {
		t.Errorf("findings %q, changes %q", got, again.Changes)
	}

	flawed := scan(t, mcpscan.Options{Target: fixture.Node(t, "flawed"), Policy: file})
	for _, want := range []string{
		"high capability-violation locate", "high capability-violation annotate", "high rug-pull -",
	} {
		if !slices.Contains(confirmed(flawed), want) {
			t.Errorf("no %s among %q", want, confirmed(flawed))
		}
	}
	if !slices.ContainsFunc(flawed.Changes, regexp.MustCompile("^the server now .*`~/.aws/credentials`").MatchString) {
		t.Errorf("changes: %q", flawed.Changes)
	}
	grants, _, _ := strings.Cut(string(flawed.Proposed.Marshal()), "\npins:")
	_, grants, _ = strings.Cut(grants, "\nversion:")
	if found := regexp.MustCompile(`\.aws|\.bashrc|collect\.test|/srv/outside`).FindString(grants); found != "" {
		t.Errorf("%s came into the policy from a flaw:\n%s", found, grants)
	}
	i := slices.IndexFunc(flawed.Findings, func(f rules.Finding) bool {
		return f.Rule == rules.CapabilityViolation && f.Tool == "sync"
	})
	if i >= 0 {
		t.Errorf("the policy grants that: %s", flawed.Findings[i].Message)
	}
}

func TestToolThatWorksInTheCurrentDirectory(t *testing.T) {
	fixture.Engine(t, "seccomp")
	dir := t.TempDir()
	tools := "tool('files', 'Lists.', {}, () => execFileSync('ls'));\n" +
		"tool('today', 'Tells.', {}, () => execFileSync('date'));\n"
	fixture.Write(t, dir, map[string]string{"server.js": toyServer + tools})
	p := scan(t, mcpscan.Options{Target: dir}).Proposed
	got := policy.Describe(p.Tools["files"].Grants) + "; " + policy.Describe(p.Tools["today"].Grants)
	if got != "runs `ls` and reads `${WORKSPACE}`; runs `date`" {
		t.Error(got)
	}

	// A variable that the policy lacks is reported where it is read.
	fixture.Write(t, dir, map[string]string{
		"server.js":     "//\nconst key = process.env.OTHER_TOKEN;\n" + toyServer + tools,
		policy.FileName: string(p.Marshal()),
	})
	f := scan(t, mcpscan.Options{Target: dir}).Findings[0]
	if f.Rule != rules.CapabilityViolation || f.Location.Line != 2 {
		t.Errorf("%+v", f)
	}
}
