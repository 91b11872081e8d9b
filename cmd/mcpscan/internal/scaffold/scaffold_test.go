package scaffold_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/mcpscan/mcpscan/cmd/mcpscan/internal/scaffold"
	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/fixture"
)

const (
	nodeServer   = `{"dependencies": {"@modelcontextprotocol/sdk": "1"}, "scripts": {"build": "tsc"}}`
	pythonServer = "[project]\nname = 'a'\ndependencies = ['mcp']\n"
	goServer     = "module a.test\n\nrequire github.com/modelcontextprotocol/go-sdk v1.0.0\n"
)

type files = map[string]string

func repository(t *testing.T, content files) string {
	t.Helper()
	dir := t.TempDir()
	if out, err := exec.Command("git", "init", "-q", "-b", "trunk", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	fixture.Write(t, dir, content)
	return dir
}

func write(o scaffold.Options) (*scaffold.Plan, error) {
	plan, err := scaffold.Make(o)
	if err != nil {
		return nil, err
	}
	return plan, plan.Write()
}

func TestWorkflows(t *testing.T) {
	for name, c := range map[string]struct {
		files                        files
		tools, target, build, listed string
	}{
		"npm": {files: files{"package.json": nodeServer, "package-lock.json": "{}"}, build: "npm ci && npm run build"},
		"a manifest that Windows saved": {
			files: files{"package.json": "\ufeff" + nodeServer + "\r\n"}, build: "npm install && npm run build",
		},
		"a lone script": {files: files{"server.js": ""}},
		"uv": {
			files: files{"pyproject.toml": pythonServer, "uv.lock": ""}, tools: "pipx install uv",
			build: "uv sync --locked",
		},
		"pip": {
			files: files{"requirements.txt": "mcp\n"},
			build: "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt",
		},
		"one server in a folder, and an example": {
			files:  files{"my server/go.mod": goServer, "examples/a/package.json": nodeServer},
			target: "my server", build: "(cd 'my server' && go mod download)",
		},
		"a workspace with one server": {
			files: files{"package.json": `{"workspaces": ["*"]}`, "a/package.json": nodeServer},
			build: "npm install && (cd a && npm run build)",
		},
		"a workspace with several": {
			files: files{
				"package.json": `{"scripts": {"build": "pnpm -r build"},
					"dependencies": {"@modelcontextprotocol/server-a": "*"}}`,
				"pnpm-workspace.yaml": "packages: [p/*]",
				"p/a/package.json":    nodeServer, "p/b/package.json": nodeServer, "p/library/package.json": "{}",
				"py/pyproject.toml": pythonServer,
			},
			tools: "npm install --global pnpm", listed: "py p/a p/b",
			build: "(cd py && python3 -m venv .venv && .venv/bin/pip install -e .) && pnpm install && pnpm run build",
		},
		"several that a scan finds by itself": {
			files: files{
				"a/go.mod": goServer, "a/main.go": "var s = mcp.NewServer(nil, nil)", "library/go.mod": goServer,
				"b/Cargo.toml": "", "b/src/main.rs": "impl ServerHandler for Notes {}",
			},
			build: "(cd a && go mod download) && (cd b && cargo build --release)",
		},
		"a config that lists them": {
			files: files{
				"mcpscan.yaml": "version: 1\nservers: [{path: b}]", "a/go.mod": goServer, "b/go.mod": goServer,
			},
			listed: "b", build: "(cd b && go mod download)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := repository(t, c.files)
			if _, err := write(scaffold.Options{Dir: dir, Action: "owner/mcpscan@v1"}); err != nil {
				t.Fatal(err)
			}
			got := readWorkflow(t, dir)
			want := workflow{"trunk", c.tools, "owner/mcpscan@v1", filepath.ToSlash(filepath.Clean(c.target)), c.build}
			if got != want {
				t.Errorf("got  %q\nwant %q", got, want)
			}
			if got := listedServers(t, dir); got != c.listed {
				t.Errorf("the config lists %q, want %q", got, c.listed)
			}
		})
	}
}

type workflow struct{ branch, tools, action, target, build string }

func readWorkflow(t *testing.T, dir string) (w workflow) {
	t.Helper()
	var file struct {
		On   struct{ Push struct{ Branches []string } }
		Jobs map[string]struct {
			Steps []struct {
				Uses, Run string
				With      struct{ Target, Build string }
			}
		}
	}
	data, _ := os.ReadFile(filepath.Join(dir, ".github/workflows/mcpscan.yml"))
	if err := yaml.Unmarshal(data, &file); err != nil {
		t.Fatal(err)
	}
	w.branch = strings.Join(file.On.Push.Branches, " ")
	for _, step := range file.Jobs["scan"].Steps {
		w.tools += step.Run
		w.action, w.target, w.build = step.Uses, step.With.Target, step.With.Build
	}
	return w
}

func listedServers(t *testing.T, dir string) string {
	t.Helper()
	settings, err := config.Find(dir)
	if err != nil {
		t.Fatal(err)
	} else if settings == nil {
		return ""
	}
	var paths []string
	for _, server := range settings.Servers {
		paths = append(paths, server.Path)
	}
	return strings.Join(paths, " ")
}

func TestAnExistingPipelineIncludesTheJobs(t *testing.T) {
	const own = "test: {script: make}\n"
	dir := repository(t, files{"go.mod": goServer, ".gitlab-ci.yml": own})
	plan, err := write(scaffold.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	kept, _ := os.ReadFile(filepath.Join(dir, ".gitlab-ci.yml"))
	jobs, _ := os.ReadFile(filepath.Join(dir, ".gitlab/mcpscan.yml"))
	if string(kept) != own || !strings.Contains(string(jobs), "build() { go mod download; }") {
		t.Errorf("the pipeline is:\n%s\nand the jobs are:\n%s", kept, jobs)
	}
	if notes := strings.Join(plan.Notes, "\n"); !strings.Contains(notes, "- local: .gitlab/mcpscan.yml") {
		t.Error(notes)
	}
}

func TestRefusalsWriteNothing(t *testing.T) {
	for want, content := range map[string]files{
		"found no MCP server": {"README.md": ""},
		"is there already": {
			"a/go.mod": goServer, "b/go.mod": goServer, ".github/workflows/mcpscan.yml": "",
		},
		"cannot be put into a job safely": {"a/go.mod": goServer, "${{ secrets.A }}/go.mod": goServer},
	} {
		dir := repository(t, content)
		if _, err := write(scaffold.Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if listedServers(t, dir) != "" {
			t.Errorf("%s, and a config was written", want)
		}
	}
}

func TestNoLinkLeadsOutOfTheRepository(t *testing.T) {
	dir, outside := repository(t, files{"go.mod": goServer}), t.TempDir()
	if err := os.Symlink(outside, filepath.Join(dir, ".github")); err != nil {
		t.Skip("this system makes no symlinks:", err)
	}
	_, err := write(scaffold.Options{Dir: dir})
	if written, _ := os.ReadDir(outside); err == nil || len(written) > 0 {
		t.Errorf("%v, and outside there is %v", err, written)
	}
}
