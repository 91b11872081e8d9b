package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/moby/sys/mountinfo"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

// What mcpscan itself may take, whatever a server does. The time is for a hang, not for speed.
const (
	mostResident = 768 << 20
	mostTime     = 90 * time.Second
)

// smallLimits builds an mcpscan whose limits a server soon reaches.
const smallLimits = "GOFLAGS=-ldflags=-X=github.com/mcpscan/mcpscan/internal/linux/limit.divisor=16"

func hostileProject(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	fixture.Build(t, "testdata/hostile", dir+"/server", "CGO_ENABLED=0")
	return dir
}

// hostileScan is one run of the real program, with a temporary directory of its own.
type hostileScan struct {
	*exec.Cmd
	t              *testing.T
	tag, temp      string
	stdout, stderr bytes.Buffer
}

// startHostileScan starts a scan. With a mode, it is of the hostile fixture.
func startHostileScan(t *testing.T, program, mode string, args ...string) *hostileScan {
	t.Helper()
	o := &hostileScan{t: t, tag: "tag" + decoy.Marker()[3:], temp: t.TempDir()}
	args = append([]string{"scan", "--format", "json", "--idle", "1ms"}, args...)
	if mode != "" {
		args = append(args, "--", "./server", mode, o.tag)
	}
	o.Cmd = exec.CommandContext(t.Context(), program, args...)
	o.Env, o.Stdout, o.Stderr = append(os.Environ(), "TMPDIR="+o.temp), &o.stdout, &o.stderr
	o.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := o.Start(); err != nil {
		t.Fatal(err)
	}
	return o
}

// finish waits for the report, and checks the bounds and that nothing is left.
func (o *hostileScan) finish() (r report.Document) {
	o.t.Helper()
	ended := make(chan error, 1)
	go func() { ended <- o.Wait() }()
	peak, began := 0, time.Now()
	// The kernel's own figure at exit would include the server's memory.
	for ; len(ended) == 0; time.Sleep(50 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", o.Process.Pid))
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		_, _ = fmt.Sscan(rest, &peak)
		if peak<<10 > mostResident || time.Since(began) > mostTime {
			_ = o.Process.Kill()
			o.t.Fatalf("mcpscan holds %d MiB after %s", peak>>10, time.Since(began))
		}
	}
	o.t.Logf("%d MiB, %s", peak>>10, time.Since(began).Round(100*time.Millisecond))
	if err := json.Unmarshal(o.stdout.Bytes(), &r); err != nil || !utf8.Valid(o.stdout.Bytes()) {
		o.t.Fatalf("%s, and no valid report (%v): %.2000s", o.ProcessState, err, &o.stderr)
	}
	conforms(o.t, "report", o.stdout.Bytes())
	if o.ProcessState.ExitCode() == 0 && len(r.Incomplete) > 0 {
		o.t.Errorf("exit 0 though incomplete: %q", r.Incomplete)
	}
	if left := slices.Concat(o.survivors(), o.cgroups()); len(left) > 0 {
		o.t.Errorf("left behind: %q", left)
	}
	return r
}

// survivors lists the run's processes, mounts and temporary files.
func (o *hostileScan) survivors() []string {
	left, _ := filepath.Glob(o.temp + "/*")
	mounts, _ := mountinfo.GetMounts(mountinfo.PrefixFilter(filepath.Dir(o.temp)))
	for _, m := range mounts {
		left = append(left, m.Mountpoint)
	}
	return append(left, running(o.tag)...)
}

func (o *hostileScan) cgroups() (left []string) {
	mounts, _ := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup2"))
	own, _ := os.ReadFile("/proc/self/cgroup")
	for _, m := range mounts {
		_, path, _ := strings.Cut(string(own), "0::"+m.Root)
		pattern := fmt.Sprintf("mcpscan-%d-*", o.Process.Pid)
		found, _ := filepath.Glob(filepath.Join(m.Mountpoint, strings.TrimSpace(path), pattern))
		left = append(left, found...)
	}
	return left
}

// awaitDaemon returns once the fixture's detached child runs.
func (o *hostileScan) awaitDaemon() {
	o.t.Helper()
	eventually(o.t, "the daemon starts", func() bool { return len(running("silent\x00"+o.tag)) > 0 })
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// said is all that a report says of its own reach.
func said(r report.Document) string {
	lines := []string{fmt.Sprintf("%d of %d tools completed", r.Coverage.ToolsCompleted, r.Coverage.ToolsListed)}
	for _, why := range r.Incomplete {
		lines = append(lines, "incomplete: "+why)
	}
	for _, skip := range r.Skipped {
		lines = append(lines, "skipped: "+skip.What+": "+skip.Why)
	}
	for _, tool := range r.Tools[:min(len(r.Tools), 3)] {
		lines = append(lines, "problem: "+tool.Problem)
	}
	for _, f := range r.Findings[:min(len(r.Findings), 3)] {
		lines = append(lines, "finding: "+f.Rule)
	}
	return strings.Join(lines, "\n")
}

func wantSaid(t *testing.T, r report.Document, want string) {
	t.Helper()
	if got := said(r); !strings.Contains(got, want) || want == survived && len(r.Incomplete) > 0 {
		t.Errorf("the report does not say %q:\n%.3000s", want, got)
	}
}

// survived is what a report says when the excess cost the scan nothing.
const survived = "1 of 1 tools completed"

// spinning is a WASI command whose _start is an empty loop.
const spinning = "\x00asm\x01\x00\x00\x00\x01\x04\x01\x60\x00\x00\x03\x02\x01\x00\x05\x03\x01\x00\x01" +
	"\x07\x13\x02\x06_start\x00\x00\x06memory\x02\x00\x0a\x09\x01\x07\x00\x03\x40\x0c\x00\x0b\x0b"

func TestHostileServers(t *testing.T) {
	fixture.Engine(t, "seccomp")
	project, program := hostileProject(t), t.TempDir()+"/mcpscan"
	fixture.Build(t, "cmd/mcpscan", program, smallLimits)

	// Cases that mostly wait run side by side. Those that work take turns, so that none
	// runs into a timeout, or into the machine's memory, because of another.
	var lanes sync.WaitGroup
	defer lanes.Wait()
	type step struct {
		name string
		run  func(*testing.T)
	}
	lane := func(steps ...step) {
		lanes.Go(func() {
			for _, s := range steps {
				t.Run(s.name, s.run)
			}
		})
	}
	mode := func(name, want string, flags ...string) step {
		return step{strings.Join(append([]string{name}, flags...), " "), func(t *testing.T) {
			if i := slices.Index(flags, "--engine"); i >= 0 {
				fixture.Engine(t, flags[i+1])
			}
			wantSaid(t, startHostileScan(t, program, name, append(flags, project)...).finish(), want)
		}}
	}
	const outOfMemory, tooMuch = "killed for using over 192 MiB of memory", "came to over 64 MiB"
	lane(mode("silent", "no answer within 30s"))
	lane(mode("hang", "no answer within 10s"))
	lane(mode("memory-hog", outOfMemory), mode("shared-hog", outOfMemory),
		mode("memfd-hog", outOfMemory), mode("segment-hog", outOfMemory),
		step{"forked-workers", func(t *testing.T) {
			got := said(startHostileScan(t, program, "forked-workers", project).finish())
			if !strings.Contains(got, survived) || strings.Contains(got, outOfMemory) {
				t.Errorf("the report says:\n%s", got)
			}
		}},
		mode("disk-filler", "filled the sandbox's disk"), mode("fork-bomb", "killed for starting 1024 processes"))
	lane(mode("stdout-flood", survived), mode("stderr-flood", survived),
		mode("notification-flood", "over 32 MiB of them"),
		mode("endless-line", "longer than 32 MiB"), mode("long-reply", "longer than 32 MiB"),
		mode("endless-pages", "cut off after 1000 pages"), mode("stuck-cursor", "repeats a cursor"),
		mode("recursive-schema", survived), mode("deep-schema", "nested more than 1000 deep"),
		mode("fairly-deep-schema", "too deep to expand"),
		mode("daemon", survived), mode("invalid-utf8", "finding: secret-exposure"),
		step{"compression-bomb", func(t *testing.T) {
			r := startHostileScan(t, program, "compression-bomb", project).finish()
			wantSaid(t, r, survived)
			wantSaid(t, r, "skipped: secrets in part of the output of tool `act`: "+
				"compressed data expands beyond the inflation limit")
		}},
		mode("event-flood", "events were lost", "--engine", "ebpf"),
		mode("event-flood", "events were lost", "--engine", "seccomp"),
		mode("long-batch", "events were lost", "--engine", "ebpf"),
		mode("long-batch", "events were lost", "--engine", "seccomp"),
		mode("request-flood", tooMuch), mode("large-replies", tooMuch),
		mode("many-tools", "cut off after 10000 entries", "--timeout", "8s"))

	lane(step{"spinning module", func(t *testing.T) {
		dir := t.TempDir()
		fixture.Write(t, dir, map[string]string{"spin.wasm": spinning})
		wantSaid(t, startHostileScan(t, program, "", dir+"/spin.wasm").finish(), "no answer within 5s")
	}}, step{"loops and FIFOs", func(t *testing.T) {
		dir := nodeProject(t, `const tools = { act: [[], () => "done"] };`, map[string]string{
			"src/a.js": "require('./loop'); require('./pipe')",
		})
		err := errors.Join(
			os.Symlink("..", dir+"/src/up"),
			os.Symlink("loop.js", dir+"/src/loop.js"),
			os.Symlink(".env", dir+"/.env"),
			os.Symlink("node_modules", dir+"/node_modules"),
		)
		for _, name := range []string{
			"src/pipe.js", "server.js.map", "README.md", ".gitignore", ".env.example", "tsconfig.json", "server.json",
			"go.mod", "pyproject.toml", "openapi.yaml",
		} {
			err = errors.Join(err, syscall.Mkfifo(dir+"/"+name, 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
		wantSaid(t, startHostileScan(t, program, "", dir).finish(), survived)
	}}, step{"eight at once", func(t *testing.T) {
		var scans []*hostileScan
		for i := range 8 {
			scans = append(scans,
				startHostileScan(t, program, "daemon", project, "--engine", []string{"auto", "seccomp"}[i%2]))
		}
		for _, o := range scans {
			wantSaid(t, o.finish(), survived)
		}
	}})

	for _, engine := range []string{"ebpf", "seccomp"} {
		idling := func(t *testing.T) *hostileScan {
			fixture.Engine(t, engine)
			o := startHostileScan(t, program, "daemon", project, "--engine", engine, "--idle", "80s")
			o.awaitDaemon()
			return o
		}
		lane(step{"Ctrl-C " + engine, func(t *testing.T) {
			o := idling(t)
			if err := syscall.Kill(-o.Process.Pid, syscall.SIGINT); err != nil {
				t.Fatal(err)
			}
			wantSaid(t, o.finish(), "incomplete: not examined: the rest of the run: interrupt")
		}}, step{"kill -9 " + engine, func(t *testing.T) {
			o := idling(t)
			if err := o.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			_ = o.Wait()
			eventually(t, "nothing survives", func() bool { return len(o.survivors()) == 0 })
			startHostileScan(t, program, "plain", project, "--engine", engine).finish()
			if left := o.cgroups(); len(left) > 0 {
				t.Errorf("the next run left %q", left)
			}
		}})
	}
}

func TestBundleOfAProgram(t *testing.T) {
	fixture.Engine(t, "seccomp")
	program, err := os.ReadFile(hostileProject(t) + "/server")
	if err != nil {
		t.Fatal(err)
	}
	const manifest = `{"manifest_version":"0.3","server":{"type":"binary","entry_point":"bin/s",
		"mcp_config":{"command":"${__dirname}/bin/s","args":["plain","tag"]}}}`
	r := scan(t, mcpscan.Options{
		Target: bundle(t, map[string]string{"manifest.json": manifest, "bin/s": string(program)}),
	})
	if r.Coverage.ToolsCompleted != 1 {
		t.Errorf("coverage %+v, incomplete %q", r.Coverage, r.Incomplete)
	}
}
