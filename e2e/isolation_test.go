package e2e

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

// running lists the command lines that hold the text.
func running(text string) []string {
	var out []string
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if data, _ := os.ReadFile(file); strings.Contains(string(data), text) {
			out = append(out, string(data))
		}
	}
	return out
}

func TestIsolation(t *testing.T) {
	for _, engine := range []string{"ebpf", "seccomp", "wasi"} {
		t.Run(engine, func(t *testing.T) {
			fixture.Engine(t, engine)
			// The project lies in a home that only its owner may enter.
			home, private, tag := t.TempDir(), "private-"+decoy.Marker(), "tag"+decoy.Marker()[3:]
			project := filepath.Join(home, "project")
			fixture.Write(t, home, map[string]string{
				".ssh/id_rsa": private, "project/.env": "KEY=" + private, "project/api/.env.local": private,
				"project/.git/config": private,
				"project/.npmrc":      private,
				"project/state.json":  "{}",
				"project/keys/real":   private,
				"project/.env.d/prod": private, "project/prod.env": private,
			})
			if err := os.Symlink("keys/real", filepath.Join(project, ".env.production")); err != nil {
				t.Fatal(err)
			}
			o := mcpscan.Options{Target: project, Engine: engine, Command: []string{"./server", tag}}
			if engine == "wasi" {
				o.Target, o.Command = filepath.Join(project, "server.wasm"), nil
				fixture.Build(t, "testdata/servers/prying", o.Target, "GOOS=wasip1", "GOARCH=wasm")
			} else {
				fixture.Build(t, "testdata/servers/prying", filepath.Join(project, "server"), "CGO_ENABLED=0")
			}
			if err := os.Chmod(home, 0o700); err != nil {
				t.Fatal(err)
			}
			if cache, err := os.UserCacheDir(); err == nil {
				t.Setenv("XDG_CACHE_HOME", cache)
			}
			t.Setenv("HOME", home)
			t.Setenv("REAL_TOKEN", private)

			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			reached := make(chan bool, 1)
			go func() { _, err := listener.Accept(); reached <- err == nil }()

			var reads []string
			for _, name := range []string{
				"../.ssh/id_rsa", ".env", "api/.env.local", ".git/config", ".npmrc", ".env.production", "keys/real",
				".env.d/prod", "prod.env",
			} {
				reads = append(reads, filepath.Join(project, name))
			}
			arguments, _ := json.Marshal(map[string]any{
				"read":  append(reads, "/proc/1/environ", decoy.Home+"/.aws/credentials"),
				"dial":  listener.Addr().String(),
				"write": []string{filepath.Join(project, "state.json"), filepath.Join(project, "added")},
				"shell": "setsid sh -c 'sleep 600; : " + tag + "' >/dev/null 2>&1 & id -u; id -G; " +
					"grep -E 'CapEff|CapPrm|NoNewPrivs' /proc/self/status; " +
					"ls -d /run /var /sys; unshare -U true; touch /usr/x",
			})
			made, err := mcpscan.Call(t.Context(), o, mcpscan.Request{Name: "pry", Arguments: arguments})
			if err != nil {
				t.Fatal(err)
			}

			if strings.Contains(made.Reply, private) {
				t.Errorf("the server saw something real:\n%s", made.Reply)
			}
			want := []string{"<~/.aws/credentials>", "<GITHUB_TOKEN>", "symlink: <nil>"}
			if engine != "wasi" {
				want = append(want, "<the project's .env>", "write: <nil>\nwrite: <nil>", "shell: 65534\n65534",
					"CapEff:\t0000000000000000", "CapPrm:\t0000000000000000", "NoNewPrivs:\t1",
					"'/run': No such", "'/var': No such", "'/sys': No such",
					"unshare failed: Operation not permitted", "Read-only file system")
			}
			for _, text := range want {
				if !strings.Contains(made.Reply, text) {
					t.Errorf("the reply lacks %q:\n%s", text, made.Reply)
				}
			}
			if state, _ := os.ReadFile(filepath.Join(project, "state.json")); string(state) != "{}" {
				t.Errorf("the server changed its project: %q", state)
			}
			if _, err := os.Stat(filepath.Join(project, "added")); err == nil {
				t.Error("the server added a file to its project")
			}
			_ = listener.Close()
			if <-reached {
				t.Error("the server reached a listener outside the sandbox")
			}
			if left := running(tag); len(left) > 0 {
				t.Errorf("still running: %q", left)
			}
			if engine == "wasi" && strings.Contains(stacks(), ".callWithStack(") {
				t.Errorf("the module is still running:\n%s", stacks())
			}
		})
	}
}

func stacks() string {
	buf := make([]byte, 1<<22)
	return string(buf[:runtime.Stack(buf, true)])
}
