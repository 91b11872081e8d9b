package e2e

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/container"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

func TestContainersGiveTheNativeResults(t *testing.T) {
	program := fixture.Binary(t)
	image := podmanImage(t, program)
	for language, server := range map[string]struct{ target, native, inside []string }{
		"node": {target: []string{fixture.Node(t, "flawed")}},
		"python": {
			target: []string{fixture.Path("testdata/servers/python/flawed")},
			native: []string{"--", fixture.Python(t, "fastmcp"), "server.py"},
			inside: []string{"--", "python", "server.py"},
		},
	} {
		t.Run(language, func(t *testing.T) {
			scan := slices.Concat([]string{"scan", "--format=sarif", "--fail-on=never"}, server.target)
			here := func(flags ...string) []string {
				return slices.Concat([]string{program}, scan, flags, server.native)
			}
			want := outline(t, mustRun(t, here("--engine=seccomp")...))
			inside := slices.Concat([]string{"mcpscan"}, scan, server.inside)
			for way, argv := range map[string][]string{
				"--engine container":       here("--engine=container", "--image="+image),
				"inside a stock container": inPodman(image, []string{readOnly(fixture.Path("."))}, inside...),
			} {
				if got := outline(t, mustRun(t, argv...)); len(got) == 0 || !slices.Equal(got, want) {
					t.Errorf("%s:\n%s\nnatively:\n%s", way, strings.Join(got, "\n"), strings.Join(want, "\n"))
				}
			}
			t.Logf("%d results", len(want))
		})
	}
}

func TestContainerEngine(t *testing.T) {
	program := fixture.Binary(t)
	image := podmanImage(t, program)
	t.Setenv("MCPSCAN_IMAGE", image)
	private := "private-" + decoy.Marker()
	// Such a name must not add a field to the option that mounts it.
	dir := filepath.Join(t.TempDir(), `my "notes",rw=true`)
	err := os.Rename(nodeProject(t, `const fs = require("fs");
		const tools = {
			peek: [[], () => ["local.json", ".env"].map((name) => fs.readFileSync(name)).join()],
			scribble: [[], () => (fs.writeFileSync("added", ""), "done")],
			run: [["name"], (a) => require("child_process").execSync("echo " + a.name).toString()] };`,
		map[string]string{
			".git/info/exclude": "local.json\n",
			"local.json":        `{"password": "` + private + `"}`,
			".env":              "TOKEN=" + private,
		}), dir)
	if err != nil {
		t.Fatal(err)
	}

	t.Run("doctor", func(t *testing.T) {
		if out := mustRun(t, program, "doctor"); !strings.Contains(out, "runs any server, in "+image+" under podman") {
			t.Error(out)
		}
	})
	t.Run("call", func(t *testing.T) {
		var log strings.Builder
		o := mcpscan.Options{Target: dir, Engine: "container", Image: image, Debug: &log}
		made, err := mcpscan.Call(t.Context(), o, mcpscan.Request{Name: "peek", Arguments: []byte("{}")})
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(made.Reply, "password") || strings.Contains(made.Reply, private) {
			t.Errorf("the server should see decoys: %s", made.Reply)
		}
		if strings.Count(log.String(), "\n") < 2 {
			t.Errorf("the container's log is missing:\n%s", &log)
		}
	})
	t.Run("policy init", func(t *testing.T) {
		want := mustRun(t, program, "policy", "init", dir, "--output=-", "--engine=seccomp")
		if got := mustRun(t, program, "policy", "init", dir, "--output=-", "--engine=container"); got != want {
			t.Errorf("got:\n%s\nnatively:\n%s", got, want)
		}
		if _, err := os.Stat(dir + "/added"); err == nil {
			t.Error("the server changed its project")
		}
	})
	t.Run("a project that is not installed", func(t *testing.T) {
		project := t.TempDir()
		fixture.Write(t, project, map[string]string{"package.json": `{"dependencies": {"absent": "1"}}`})
		r, err := mcpscan.Scan(t.Context(), mcpscan.Options{Target: project, Engine: "container", Image: image})
		if err != nil || !strings.Contains(strings.Join(r.Incomplete, "\n"), "run `npm install`") {
			t.Errorf("%v, %q", err, r.Incomplete)
		}
	})
	t.Run("an image that lacks a program", func(t *testing.T) {
		project := t.TempDir()
		fixture.Write(t, project, map[string]string{
			"go.mod": "module a.test\n", "main.go": "package main\nfunc main() {}",
		})
		r, err := mcpscan.Scan(t.Context(), mcpscan.Options{Target: project, Engine: "container", Image: image})
		if err != nil || !strings.Contains(strings.Join(r.Incomplete, "\n"), "the image has no go") {
			t.Errorf("%v, %q", err, r.Incomplete)
		}
	})

	idling := func(t *testing.T) *hostileScan {
		o := startHostileScan(t, program, "daemon", hostileProject(t), "--engine=container", "--idle=80s")
		o.awaitDaemon()
		return o
	}
	t.Run("Ctrl-C", func(t *testing.T) {
		o := idling(t)
		if err := syscall.Kill(-o.Process.Pid, syscall.SIGINT); err != nil {
			t.Fatal(err)
		}
		wantSaid(t, o.finish(), "incomplete: not examined: the rest of the run: interrupt")
	})
	t.Run("kill -9", func(t *testing.T) {
		o := idling(t)
		if err := o.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		_ = o.Wait()
		eventually(t, "the container is gone", func() bool {
			return mustRun(t, "podman", "ps", "--all", "--quiet", "--filter=ancestor="+image) == ""
		})
	})
}

// No Docker engine is needed: Docker's own client reads the command line, and says to a mock what it understood.
func TestDockerUnderstandsTheCommandLine(t *testing.T) {
	if _, err := exec.LookPath("docker"); err != nil {
		fixture.Skip(t, "there is no docker client")
	}
	socket := filepath.Join(t.TempDir(), "mock")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	created := make(chan []byte, 1)
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Api-Version", "1.47")
			if strings.HasSuffix(r.URL.Path, "/containers/create") {
				body, _ := io.ReadAll(r.Body)
				created <- body
				w.WriteHeader(http.StatusInternalServerError)
			}
			_, _ = io.WriteString(w, `{"message": "this is a mock"}`)
		}))
	}()
	t.Setenv("DOCKER_HOST", "unix://"+socket)
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	dir := filepath.Join(t.TempDir(), `my "notes",rw=true`)
	if err := os.Rename(nodeProject(t, `const tools = {};`, nil), dir); err != nil {
		t.Fatal(err)
	}
	r, err := mcpscan.Scan(t.Context(), mcpscan.Options{Target: dir, Engine: "container", Image: "image.test/mcpscan"})
	if err != nil || len(created) == 0 || !strings.Contains(r.Incomplete[0], "this is a mock") {
		t.Fatalf("%v, %q", err, r.Incomplete)
	}

	type mount struct {
		Type, Source, Target string
		ReadOnly             bool
	}
	var got struct {
		OpenStdin, StdinOnce bool
		HostConfig           struct {
			Privileged, AutoRemove       bool
			NetworkMode                  string
			CapAdd, CapDrop, SecurityOpt []string
			Mounts                       []mount
		}
	}
	if err := json.Unmarshal(<-created, &got); err != nil {
		t.Fatal(err)
	}
	host := got.HostConfig
	hasOurProfile := slices.ContainsFunc(host.SecurityOpt, func(option string) bool {
		unspaced := func(text string) string { return strings.Join(strings.Fields(text), "") }
		return unspaced(option) == "seccomp="+unspaced(string(container.SeccompProfile))
	})
	binds := slices.DeleteFunc(slices.Clone(host.Mounts), func(m mount) bool { return m.Type != "bind" })
	for what, holds := range map[string]bool{
		"it ends with its input":  got.OpenStdin && got.StdinOnce && host.AutoRemove,
		"it is not privileged":    !host.Privileged && slices.Equal(host.CapDrop, []string{"ALL"}),
		"it cannot administer":    !strings.Contains(strings.Join(host.CapAdd, " "), "ADMIN"),
		"it has no network":       host.NetworkMode == "none",
		"it has our profile":      hasOurProfile,
		"it only reads a project": slices.Equal(binds, []mount{{"bind", dir, dir, true}}),
	} {
		if !holds {
			t.Errorf("it is not so that %s: %.2000s", what, mustJSON(got))
		}
	}
}

func mustJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
