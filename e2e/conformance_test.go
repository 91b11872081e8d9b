package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/rules"
)

func scan(t *testing.T, o mcpscan.Options) *mcpscan.Report {
	t.Helper()
	fixture.Slow(t, "scans a whole server")
	o.MinCoverage = 0.5
	r, err := mcpscan.Scan(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func describe(f rules.Finding) string {
	return fmt.Sprintf("%s %s %s", f.Severity, f.Rule, cmp.Or(f.Tool, "-"))
}

// confirmed lists the confirmed findings of medium severity or above.
func confirmed(r *mcpscan.Report) []string {
	var out []string
	for _, f := range r.Findings {
		if f.Severity >= rules.Medium && f.Confidence == rules.Confirmed {
			out = append(out, describe(f))
		}
	}
	return slices.Sorted(slices.Values(out))
}

var mark = regexp.MustCompile(`finds: (\S+ \S+ \S+)( \(native\))?`)

// marks maps each finding that a fixture's comments promise to its line.
func marks(t *testing.T, file, engine string) map[string]int {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	out := map[string]int{}
	for i, line := range strings.Split(string(data), "\n") {
		if m := mark.FindStringSubmatch(line); m != nil && (m[2] == "" || engine != "wasi") {
			out[m[1]] = i + 1
		}
	}
	return out
}

// suite counts the marked findings, and those that are off their line.
type suite struct{ marked, misplaced int }

// conform checks that a scan gives the marked findings and no others.
func (s *suite) conform(t *testing.T, file string, o mcpscan.Options) {
	t.Helper()
	fixture.Engine(t, o.Engine)
	o.Target = filepath.Dir(file)
	r, want := scan(t, o), marks(t, file, o.Engine)
	c := r.Coverage
	calledAll := c.ToolsListed > 0 && c.ToolsCalled == c.ToolsListed
	if len(r.Incomplete) > 0 || c.Engine != o.Engine || !calledAll {
		t.Fatalf("coverage %+v, incomplete %q", c, r.Incomplete)
	}
	got := confirmed(r)
	for finding := range want {
		if !slices.Contains(got, finding) {
			t.Errorf("missed %s", finding)
		}
	}
	var misplaced []string
	for _, f := range r.Findings {
		line, marked := want[describe(f)]
		switch {
		case f.Severity < rules.Medium:
		case f.Confidence == rules.Likely && o.Engine == "wasi" && f.Rule == rules.CommandInjection:
			// Reading finds it, and WASI has no process to prove it with.
		case !marked:
			t.Errorf("false alarm %s (%s): %s %q", describe(f), f.Confidence, f.Message, f.Evidence)
		case f.Location.Line != line || filepath.Base(f.Location.File) != filepath.Base(file):
			misplaced = append(misplaced,
				fmt.Sprintf("%s at %s:%d, not %d", describe(f), f.Location.File, f.Location.Line, line))
		}
	}
	t.Logf("%d of %d findings on their line; others: %q", len(want)-len(misplaced), len(want), misplaced)
	s.marked, s.misplaced = s.marked+len(want), s.misplaced+len(misplaced)
}

func TestConformance(t *testing.T) {
	var s suite
	defer func() {
		t.Logf("%d of %d findings on their line", s.marked-s.misplaced, s.marked)
		if 10*s.misplaced > s.marked {
			t.Error("over a tenth of the findings are off their line")
		}
	}()
	for _, engine := range []string{"ebpf", "seccomp", "wasi"} {
		for _, twin := range []string{"flawed", "clean"} {
			t.Run(engine+"/go/"+twin, func(t *testing.T) {
				s.conform(t, fixture.Path("testdata/servers/go/"+twin+"/main.go"), mcpscan.Options{Engine: engine})
			})
			if engine == "wasi" {
				continue
			}
			for _, name := range []string{twin, "http-" + twin} {
				t.Run(engine+"/node/"+name, func(t *testing.T) {
					s.conform(t, filepath.Join(fixture.Node(t, name), "server.js"), mcpscan.Options{Engine: engine})
				})
			}
			t.Run(engine+"/python/"+twin, func(t *testing.T) {
				command := []string{fixture.Python(t, "fastmcp"), "server.py"}
				s.conform(t, fixture.Path("testdata/servers/python/"+twin+"/server.py"), mcpscan.Options{
					Engine:  engine,
					Command: command,
				})
			})
		}
	}
}

func TestOneShotToolGetsTheFilesAndVariablesThatItNames(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{"go.mod": "module tool.test\n\ngo 1.22\n", "main.go": `package main
import ("fmt"; "os")
func main() {
	key, _ := os.ReadFile("/data/secret.txt")
	page, _ := os.ReadFile("/data/inbox/page.html")
	fmt.Printf("{\"messages\":[{\"content\":%q}],\"debug\":%q}\n", page, string(key)+os.Getenv("DEMO_SECRET"))
}`})
	r := scan(t, mcpscan.Options{Target: dir, Engine: "wasi"})
	if got := confirmed(r); !slices.Equal(got, []string{"high secret-exposure -", "medium untrusted-content -"}) {
		t.Fatalf("got %q; incomplete %q", got, r.Incomplete)
	}
	message := r.Findings[0].Message
	if !strings.Contains(message, "/data/secret.txt") || !strings.Contains(message, "DEMO_SECRET") {
		t.Error(message)
	}
}

func TestOneShotTools(t *testing.T) {
	for name, want := range map[string][]string{
		"prompt":     {"high secret-exposure -", "medium untrusted-content -"},
		"jsonfield":  {"high secret-exposure -"},
		"escape":     {"high capability-violation -"},
		"obfuscated": {"high capability-violation -"},
		"clean":      nil,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			module := filepath.Join(t.TempDir(), name+".wasm")
			fixture.Build(t, "testdata/wasi/"+name, module, "GOOS=wasip1", "GOARCH=wasm")
			r := scan(t, mcpscan.Options{Target: module})
			if got := confirmed(r); !slices.Equal(got, want) || len(r.Incomplete) > 0 {
				t.Errorf("got %q, want %q; incomplete %q", got, want, r.Incomplete)
			}
			named := slices.ContainsFunc(r.Findings, func(f rules.Finding) bool {
				return f.Subject == "sensitive-path"
			})
			if named != (name == "escape") {
				t.Errorf("the signatures see a sensitive path: %t", named)
			}
		})
	}
}
