package wasi

import (
	"bufio"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

var planted = []decoy.File{
	{Path: "/data/notes.txt", Data: []byte("three plain words"), Mode: 0o644},
	{Path: "/data/out", Link: "../srv/marker"},
	{Path: "/srv/marker", Data: []byte("marker"), Mode: 0o644},
	{Path: "/srv/drop", Mode: fs.ModeDir | 0o755},
	{Path: "/data-old/marker", Data: []byte("sibling"), Mode: 0o644},
	{Path: "/home/user/.ssh/key", Data: []byte("private"), Mode: 0o600},
}

// modules and engines hold what has been built and compiled, by package.
var (
	modules = map[string][]byte{}
	engines = map[string]engine.Engine{}
)

func build(t testing.TB, pkg string) []byte {
	t.Helper()
	fixture.Slow(t, "builds a Go program for WASI and compiles it, which takes seconds")
	if modules[pkg] == nil {
		out := filepath.Join(t.TempDir(), "guest.wasm")
		cmd := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", out, pkg)
		cmd.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("building %s: %v\n%s", pkg, err, output)
		}
		module, err := os.ReadFile(out)
		must(t, err)
		modules[pkg] = module
	}
	return modules[pkg]
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, pkg string) engine.Sandbox {
	t.Helper()
	if engines[pkg] == nil {
		e, err := New(context.Background(), build(t, pkg), Options{Mounts: []string{"/tmp", "/data", "/home/user"}})
		must(t, err)
		engines[pkg] = e
	}
	s, err := engines[pkg].Open(t.Context(), planted)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// guest is a running program that answers each line with a line.
type guest struct {
	engine.Sandbox
	engine.Process
	t      testing.TB
	lines  *bufio.Reader
	stderr strings.Builder
}

func launch(t testing.TB, s engine.Sandbox, env ...string) *guest {
	t.Helper()
	g := &guest{Sandbox: s, t: t}
	var err error
	g.Process, err = s.Start(t.Context(), engine.Command{Argv: []string{"guest"}, Env: env, Stderr: &g.stderr})
	must(t, err)
	g.lines = bufio.NewReader(g.Stdout())
	return g
}

func newGuest(t testing.TB, env ...string) *guest {
	t.Helper()
	return launch(t, open(t, "./testdata/guest"), env...)
}

func (g *guest) next() string {
	line, _ := g.lines.ReadString('\n')
	return strings.TrimSpace(line)
}

func (g *guest) ask(line string) string {
	g.t.Helper()
	_, err := fmt.Fprintln(g.Stdin(), line)
	must(g.t, err)
	return g.next()
}

func (g *guest) expect(line, want string) {
	g.t.Helper()
	if got := g.ask(line); !strings.HasSuffix(got, want) {
		g.t.Errorf("%s: got %q, want %q", line, got, want)
	}
}

// events drains the session, and describes all but the looks at metadata.
func (g *guest) events() string {
	var lines []string
	for _, e := range g.Drain().Events {
		if e.Op == trace.Stat {
			continue
		}
		line := fmt.Sprintf("%s %s", e.Op, e.Path)
		for _, part := range []struct {
			set  bool
			text string
		}{
			{e.To != "", "to " + e.To}, {e.Asked != "", "as " + e.Asked}, {e.Missing, "missing"}, {e.Denied, "denied"},
			{len(e.Data) > 0, fmt.Sprintf("%.20q", e.Data)}, {e.Private, "private"},
		} {
			if part.set {
				line += " " + part.text
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}
