//go:build linux

package guard_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mcpscan/mcpscan/guard/internal/confine"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/linux/outer"
	"github.com/mcpscan/mcpscan/internal/linux/outer/outertest"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

// The test binary also plays a plain relay and a small server.
func TestMain(m *testing.M) {
	switch append(os.Args, "")[1] {
	case "relay":
		cmd := exec.Command(os.Args[2], os.Args[3:]...)
		// Wrapped, so that the bytes are copied and the descriptors not handed on.
		cmd.Stdin, cmd.Stdout = struct{ io.Reader }{os.Stdin}, struct{ io.Writer }{os.Stdout}
		_ = cmd.Run()
	case "serve":
		serve()
	default:
		m.Run()
	}
}

// serve lists one tool, which returns its last argument or the file that it names.
func serve() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		parts := strings.Split(lines.Text(), `"`)
		id := strings.Trim(parts[2], ":,")
		result := `"tools":[{"name":"read_file","inputSchema":{"properties":{"path":{"type":"string"}}}}]`
		if parts[1] != "id" {
			id = `"` + parts[7] + `"`
		} else if parts[len(parts)-4] == "message" {
			result = fmt.Sprintf(`"content":[{"type":"text","text":%q}]`, parts[len(parts)-2])
		} else if data, err := os.ReadFile(parts[len(parts)-2]); err != nil {
			result = `"isError":true,"content":[]`
		} else {
			result = fmt.Sprintf(`"content":[{"type":"text","text":%q}]`, data)
		}
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":{%s}}`+"\n", id, result)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var self = must(os.Executable())

const (
	token       = "q7Zk2Vw9Rb4Xn8Lp3Ty6Hd1"
	smallPolicy = "version: 1\nname: small\nserver: {programs: [sleep]}\ntools:\n" +
		"  read_file: {read: [\"${WORKSPACE}/\"]}\n"
)

// enter is outertest.Enter for a test that runs mcpscan, which cannot be built inside.
func enter(t testing.TB, spec outer.Spec) bool {
	t.Helper()
	fixture.Slow(t, "starts guarded servers")
	binary := fixture.Binary(t)
	spec.Env = append(spec.Env, fixture.BinaryVariable+"="+binary)
	spec.Show = append(spec.Show, binary, fixture.Path(".cache")) // The checkout may lie under /tmp.
	return outertest.Enter(t, spec)
}

// guarded returns a new workspace and the start of a command that guards a server in it.
func guarded(t testing.TB, layers string) (workspace string, command []string) {
	if strings.Contains(layers, audit.Kernel) {
		if _, err := confine.Check(confine.Auto); err != nil {
			fixture.Skip(t, "there is no kernel layer here: %v", err)
		}
	}
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{
		"policy.yaml":    smallPolicy,
		"work/notes.txt": "Buy milk and call the plumber.",
		"private.txt":    "private",
	})
	t.Chdir(dir + "/work")
	return dir + "/work", []string{
		fixture.Binary(t), "guard", "--policy", "../policy.yaml", "--log", "../log", "--layers", layers, "--",
	}
}

type running struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func launch(t testing.TB, command ...string) running {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "API_TOKEN="+token), os.Stderr
	r := running{cmd, must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = r.in.Close(), cmd.Wait() })
	return r
}

func (r running) read(file string) string { return r.call("path", file) }

func (r running) call(argument, value string) string {
	const request = `{"id":1,"jsonrpc":"2.0","method":"tools/call","params":{"name":"read_file","arguments":{%q:%q}}}`
	_, _ = fmt.Fprintf(r.in, request+"\n", argument, value)
	return must(r.out.ReadString('\n'))
}

func eachWay(t *testing.T, test func(t *testing.T, command []string)) {
	for _, layers := range []string{"policy", "policy,kernel"} {
		t.Run(layers, func(t *testing.T) {
			if enter(t, outer.Spec{}) {
				_, command := guarded(t, layers)
				test(t, command)
			}
		})
	}
}

const ready = `echo '{"method":"ready"}'; `

func TestSignalsAndExitCodePass(t *testing.T) {
	eachWay(t, func(t *testing.T, command []string) {
		for script, want := range map[string]int{
			`trap 'exit 7' TERM; ` + ready + `sleep 60 & wait`: 7,
			ready + "read x": 128 + int(syscall.SIGTERM),
		} {
			r := launch(t, append(command, "sh", "-c", script)...)
			must(r.out.ReadString('\n'))
			_ = r.Process.Signal(syscall.SIGTERM)
			_ = r.Wait()
			if r.ProcessState.ExitCode() != want {
				t.Errorf("%s: %v, want %d", script, r.ProcessState, want)
			}
		}
	})
}

func sleeping() bool {
	return slices.ContainsFunc(must(filepath.Glob("/proc/*/cmdline")), func(file string) bool {
		command, _ := os.ReadFile(file)
		return bytes.Equal(command, []byte("sleep\x0061\x00"))
	})
}

func TestServerDiesWithTheGuard(t *testing.T) {
	eachWay(t, func(t *testing.T, command []string) {
		r := launch(t, append(command, "sh", "-c", "sleep 61 & wait")...)
		for _, want := range []bool{true, false} {
			for deadline := time.Now().Add(20 * time.Second); sleeping() != want; time.Sleep(5 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatalf("the server's child runs: %v", !want)
				}
			}
			if want {
				_ = r.Process.Kill()
			}
		}
	})
}

func TestKernelRefusalIsNamedAndCanBeAllowed(t *testing.T) {
	if !enter(t, outer.Spec{}) {
		return
	}
	workspace, command := guarded(t, "kernel")
	private := filepath.Dir(workspace) + "/private.txt"
	reply := launch(t, append(command, self, "serve")...).read(private)
	_, remedy, named := strings.Cut(reply, ": mcpscan ")
	if !named || !strings.Contains(reply, "file-read "+private) {
		t.Fatalf("the reply is %s", reply)
	}
	remedy, _, _ = strings.Cut(remedy, `"`)
	if out, err := exec.Command(fixture.Binary(t), strings.Fields(remedy)...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", remedy, err, out)
	}
	reply = launch(t, append(command, self, "serve")...).read(private)
	if !strings.Contains(reply, `"text":"private"`) {
		t.Errorf("once allowed, the reply is %s", reply)
	}
}

// BenchmarkRoundTrip gives what the guard adds to a small call's median, as a
// multiple of what a relay that only copies bytes adds. The ways take turns.
func BenchmarkRoundTrip(b *testing.B) {
	b.Run("echo", func(b *testing.B) {
		roundTrip(b, func(way running, _ string) string {
			return way.call("message", "Buy milk and call the plumber.")
		})
	})
	b.Run("file", func(b *testing.B) { roundTrip(b, running.read) })
}

func roundTrip(b *testing.B, call func(way running, file string) string) {
	if !enter(b, outer.Spec{}) {
		return
	}
	names := []string{"direct", "relay"}
	ways := []running{launch(b, self, "serve"), launch(b, self, "relay", self, "serve")}
	files := []string{"", ""}
	for _, layers := range []string{"policy", "policy,arguments", "policy,arguments,kernel"} {
		workspace, command := guarded(b, layers)
		names = append(names, layers)
		ways = append(ways, launch(b, append(command, self, "serve")...))
		files = append(files, workspace+"/notes.txt")
	}
	files[0], files[1] = files[2], files[2]
	const turn = 50
	times := make([][]time.Duration, len(ways))
	for b.Loop() {
		for i, way := range ways {
			for range turn {
				start := time.Now()
				if reply := call(way, files[i]); !strings.Contains(reply, "plumber") {
					b.Fatalf("%s: %s", names[i], reply)
				}
				times[i] = append(times[i], time.Since(start))
			}
		}
	}
	median := func(i int) float64 { return float64(slices.Sorted(slices.Values(times[i]))[len(times[i])/2]) }
	for i, name := range names {
		b.ReportMetric(median(i), name+"-ns")
		if i > 1 {
			b.ReportMetric((median(i)-median(0))/(median(1)-median(0)), name+"/relay")
		}
	}
}
