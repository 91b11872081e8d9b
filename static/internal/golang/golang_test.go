package golang

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/source"
)

// fixture writes the test module, with more files, and returns its own Go files.
func fixture(t testing.TB, more ...txtar.File) (*target.Target, []string) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/server.txtar")
	if err != nil {
		t.Fatal(err)
	}
	archive.Files = append(archive.Files, more...)
	tree, err := txtar.FS(archive)
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(t.TempDir(), "notes")
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	tg, err := target.Resolve(dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	var files []string
	for _, f := range archive.Files {
		if strings.HasSuffix(f.Name, ".go") && !strings.HasPrefix(f.Name, "third/") {
			files = append(files, filepath.Join(tg.Dir, f.Name))
		}
	}
	return tg, files
}

func TestTwins(t *testing.T) {
	if testing.Short() {
		t.Skip("it has go list compile net/http and database/sql")
	}
	tg, files := fixture(t)
	result := Analyze(t.Context(), tg, files)
	if len(result.Skipped) > 0 {
		t.Errorf("skipped %v", result.Skipped)
	}
	want := map[string]bool{}
	for _, file := range files {
		text, _ := os.ReadFile(file)
		for i, line := range strings.Split(string(text), "\n") {
			if _, finding, ok := strings.Cut(line, "// want "); ok {
				want[fmt.Sprintf("%s:%d %s", filepath.Base(file), i+1, finding)] = true
			}
		}
	}
	for _, f := range result.Findings {
		place := fmt.Sprintf("%s:%d", filepath.Base(f.Location.File), f.Location.Line)
		arguments := strings.Join(append([]string{f.Argument}, f.OtherArguments...), " ")
		got := strings.TrimSpace(fmt.Sprintf("%s %s %s %s %s", place, f.Tool, f.Rule, f.Severity, arguments))
		if !want[got] {
			t.Errorf("unexpected: %s", got)
		}
		delete(want, got)
		if f.Tool == "git_log" {
			checkFlow(t, f)
		}
	}
	for missing := range want {
		t.Errorf("missing: %s", missing)
	}
	checkHints(t, result)
	if result.Hints.Tool("diff").Name != "" {
		t.Error("a prompt is listed as a tool")
	}
	constants := map[string][]string{"switch": {"start", "stop"}, "map": {"down", "up"}, "member": {"a", "b"}}
	for tool, want := range constants {
		if got := result.Hints.Tool(tool).Constants["v"]; !slices.Equal(got, want) {
			t.Errorf("%s compares v with %q, want %q", tool, got, want)
		}
	}
}

func checkFlow(t *testing.T, f rules.Finding) {
	var steps []string
	for _, s := range f.Flow {
		steps = append(steps, filepath.Base(s.Location.File)+": "+s.Message)
	}
	want := []string{
		"main.go: The caller supplies `branch`.",
		"main.go: It is passed to `Run`.",
		"run.go: It reaches a shell.",
	}
	if !slices.Equal(steps, want) {
		t.Errorf("got steps %q, want %q", steps, want)
	}
	if !strings.HasPrefix(f.Message, "Argument `branch` of `git_log` reaches a shell.") {
		t.Errorf("got message %q", f.Message)
	}
	if f.Location.Column != 17 || f.Location.EndColumn != 47 {
		t.Errorf("got location %+v", f.Location)
	}
}

func checkHints(t *testing.T, result source.Result) {
	t.Helper()
	h := result.Hints
	log, ping := h.Tool("git_log"), h.Tool("ping")
	for what, c := range map[string]struct{ got, want any }{
		"git_log's description": {log.Description, "Shows commits."},
		"git_log's texts":       {log.Texts, []string{"the branch to show"}},
		"git_log's constants":   {log.Constants, map[string][]string{"mode": {"sesame"}}},
		"git_log reads":         {log.ReadsArguments, true},
		"ping's description":    {ping.Description, "Pings."},
		"ping's texts":          {ping.Texts, []string{"The host."}},
		"ping reads":            {ping.ReadsArguments, true},
		"row_fixed reads":       {h.Tool("row_fixed").ReadsArguments, false},
		"paths":                 {h.Paths, []string{"~/.notes/config", "~/.ssh/id_rsa"}},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", what, c.got, c.want)
		}
	}
	for _, name := range strings.Fields("debug raw pointer typed bound run_command row_flawed row_fixed number steal") {
		if h.Tool(name).Definition.Line == 0 {
			t.Errorf("tool %s was not found", name)
		}
	}
	hasNames := slices.Contains(h.Env, "NOTES_TOKEN") && slices.Contains(h.Hosts, "api.notes.test")
	if !hasNames || !slices.Contains(h.Programs, "git") {
		t.Errorf("got variables %q, hosts %q and programs %q", h.Env, h.Hosts, h.Programs)
	}
}

func TestWithoutTypes(t *testing.T) {
	if testing.Short() {
		t.Skip("it has go list compile a module four times")
	}
	for advice, damage := range map[string]func(*target.Target) error{
		"install Go": func(tg *target.Target) error { tg.GoRoot = ""; return nil },
		"go mod download": func(tg *target.Target) error {
			const manifest = "module notes.test/notes\ngo 1.24\nrequire absent.test/sdk v1.0.0\n"
			return os.WriteFile(filepath.Join(tg.Dir, "go.mod"), []byte(manifest), 0o644)
		},
		"go mod init": func(tg *target.Target) error { return os.Remove(filepath.Join(tg.Dir, "go.mod")) },
		"go build": func(tg *target.Target) error {
			return os.WriteFile(filepath.Join(tg.Dir, "broken.go"), []byte("package main\nfunc ("), 0o644)
		},
	} {
		t.Run(advice, func(t *testing.T) {
			tg, files := fixture(t)
			if err := damage(tg); err != nil {
				t.Fatal(err)
			}
			result := Analyze(t.Context(), tg, files)
			skipped := fmt.Sprint(result.Skipped)
			if !strings.Contains(skipped, "data flow in Go") || !strings.Contains(skipped, advice) {
				t.Errorf("skipped %s", skipped)
			}
			checkHints(t, result)
		})
	}
}

func TestSDKExamples(t *testing.T) {
	if testing.Short() {
		t.Skip("it has go list compile the SDK")
	}
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/modelcontextprotocol/go-sdk").Output()
	if err != nil {
		t.Fatal(err)
	}
	tg, _ := fixture(t)
	// The examples are read as packages of a module with this one's requirements.
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join("../../..", name))
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(tg.Dir, name), text, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var files []string
	for _, example := range strings.Fields("hello memory sequentialthinking toolschemas everything") {
		dir := filepath.Join(tg.Dir, example)
		original := filepath.Join(strings.TrimSpace(string(out)), "examples", "server", example)
		if err := os.CopyFS(dir, os.DirFS(original)); err != nil {
			t.Fatal(err)
		}
		found, _ := filepath.Glob(filepath.Join(dir, "*.go"))
		files = append(files, found...)
	}
	result := Analyze(t.Context(), tg, files)
	if len(result.Skipped)+len(result.Findings) > 0 {
		t.Errorf("skipped %v, found %+v", result.Skipped, result.Findings)
	}
	for _, name := range strings.Fields("greet create_entities read_graph start_thinking ping") {
		if result.Hints.Tool(name).Name == "" {
			t.Errorf("tool %s was not found", name)
		}
	}
}

// generated returns a file with that many tools, of 25 lines each.
func generated(tools int) txtar.File {
	var b strings.Builder
	b.WriteString("package main\n")
	b.WriteString(`import ("fmt"; "os/exec"; "strings"; "github.com/modelcontextprotocol/go-sdk/mcp")` + "\n")
	for i := range tools {
		fmt.Fprintf(&b, "func register%d(s *mcp.Server) {\n", i)
		fmt.Fprintf(&b, " add(s, \"tool%[1]d\", func(in args) any {\n return help%[1]d(in.V, in.N)\n })\n}\n", i)
		fmt.Fprintf(&b, "func help%d(v string, n int) any {\n", i)
		b.WriteString(strings.Repeat("if n > 3 {\n v = fmt.Sprintf(\"%s\", strings.TrimSpace(v))\n n--\n}\n", 4))
		b.WriteString("v += \"x\"\nreturn exec.Command(\"git\", v)\n}\n")
	}
	return txtar.File{Name: "generated.go", Data: []byte(b.String())}
}

// BenchmarkAnalyze reports the whole cost as a multiple of loading with types.
func BenchmarkAnalyze(b *testing.B) {
	for _, lines := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(lines, "-lines"), func(b *testing.B) {
			tg, files := fixture(b, generated(lines/25))
			m := modules(tg, files)[0]
			load(b.Context(), tg, m) // fills the build cache
			var loading time.Duration
			b.ReportAllocs()
			for b.Loop() {
				start := time.Now()
				p := load(b.Context(), tg, m)
				loading += time.Since(start)
				var result source.Result
				examine(b.Context(), tg, p, &result)
				if len(result.Findings) < lines/25 {
					b.Fatalf("%d findings; skipped %.300v", len(result.Findings), fmt.Sprint(result.Skipped))
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(loading), "x-load")
		})
	}
}
