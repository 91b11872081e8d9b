package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

// TestManual follows each page as its reader would. docs/architecture.md says how a page is written for it.
func TestManual(t *testing.T) {
	fixture.Engine(t, "seccomp")
	for _, program := range []string{"bash", "git", "node", "npm", "python3"} {
		if _, err := exec.LookPath(program); err != nil {
			fixture.Skip(t, "the manual's examples need %s", program)
		}
	}
	for _, page := range []string{
		"README.md", "docs/first-scan.md", "docs/fix-a-finding.md", "docs/incomplete-scan.md",
		"docs/set-up-the-gate.md", "docs/vet-a-server.md", "docs/guard-a-server.md",
	} {
		t.Run(filepath.Base(page), func(t *testing.T) {
			if page == "docs/guard-a-server.md" {
				fixture.Engine(t, "guard")
			}
			text, err := os.ReadFile(fixture.Path(page))
			if err != nil {
				t.Fatal(err)
			}
			reader := newManualReader(t)
			for _, block := range manualBlock.FindAllStringSubmatch(string(text), -1) {
				reader.follow(block[1], block[2], block[3], block[4])
			}
			if reader.commands == 0 {
				t.Error("the page has no example")
			}
		})
	}
}

func TestManualNoticesOtherOutput(t *testing.T) {
	for _, c := range []struct {
		shown, printed string
		fits           bool
	}{
		{"a\n…\nd\n", "a\nb\nc\nd\n", true},
		{"a … d\n", "a b c d\n", true},
		{"mkzaaaaaaaaa; 5 calls under ebpf, 1.1s\n", "mkzbbbbbbbbb; 61 calls under seccomp, 566ms\n", true},
		{"a\nd\n", "a\nb\nd\n", false},
		{"a … d\n", "a b\nc d\n", false},
		{"a\n…\n", "b\na\n", false},
		{"", "a\n", false},
	} {
		if fitsManual(c.shown, c.printed) != c.fits {
			t.Errorf("%q against %q: want %v", c.shown, c.printed, c.fits)
		}
	}
}

var (
	// A fenced block, with the instruction in the comment above it if there is one.
	manualBlock = regexp.MustCompile("(?ms)^(?:<!-- test: (\\w+) ([^\n]+) -->\n)?```(\\w*)\n(.*?)^```$")
	// A terminal shows these lines only while the scan runs.
	manualProgress = regexp.MustCompile(
		`(?m)^mcpscan: (\S+: )?(reading|building|fetching|starting|calling|probing) .*\n`)
	// Markers, the guard's event ids, and what depends on the machine's engine and speed.
	manualVarying = regexp.MustCompile(`mkz[a-z]{9}|\b[0-9a-f]{12}\b|(\d+ calls )?under (ebpf|seccomp)(, [\d.ms]+)?`)
	manualPrompt  = regexp.MustCompile(`(?m)^\$ `)
)

// fitsManual says whether a page shows what was printed. A line that is only "…" stands for
// any lines, and "…" within a line for any text in that line.
func fitsManual(shown, printed string) bool {
	var pattern strings.Builder
	for line := range strings.Lines(manualVarying.ReplaceAllString(shown, "VARIES")) {
		if strings.TrimSpace(line) == "…" {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*"))
		}
	}
	printed = manualVarying.ReplaceAllString(printed, "VARIES")
	return regexp.MustCompile("^" + pattern.String() + "$").MatchString(printed)
}

// manualReader has a home of its own, with a clone that holds the examples.
type manualReader struct {
	t         *testing.T
	home, dir string
	exitCode  int
	commands  int
}

func newManualReader(t *testing.T) *manualReader {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	r := &manualReader{t: t, home: home, dir: filepath.Join(home, "mcpscan")}
	if err := os.CopyFS(filepath.Join(r.dir, "examples"), os.DirFS(fixture.Path("examples"))); err != nil {
		t.Fatal(err)
	}
	// With the machine's cache, the Go example does not compile the standard library again.
	if cache, err := os.UserCacheDir(); err == nil && os.MkdirAll(cache, 0o700) == nil {
		if err := os.Symlink(cache, filepath.Join(home, ".cache")); err != nil {
			t.Fatal(err)
		}
	}
	if out := r.run("git init --quiet --initial-branch main"); r.exitCode != 0 {
		t.Fatal(out)
	}
	return r
}

func (r *manualReader) follow(instruction, operand, language, text string) {
	r.t.Helper()
	switch {
	case instruction == "write":
		fixture.Write(r.t, r.dir, map[string]string{operand: text})
	case instruction == "edit":
		r.edit(operand, text)
	case instruction == "output":
		r.check(operand, text)
	case instruction != "":
		r.t.Fatalf("unknown instruction %q", instruction)
	case language == "console":
		for _, step := range manualPrompt.Split(text, -1)[1:] {
			command, shown, _ := strings.Cut(step, "\n")
			r.check(command, shown)
		}
	}
}

// edit applies a diff of one hunk that has no header.
func (r *manualReader) edit(name, diff string) {
	r.t.Helper()
	var before, after strings.Builder
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before.WriteString(line[1:])
		}
		if line[0] != '-' {
			after.WriteString(line[1:])
		}
	}
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	if err != nil || strings.Count(string(text), before.String()) != 1 {
		r.t.Fatalf("the diff does not fit %s: %v\n%s", name, err, diff)
	}
	edited := strings.Replace(string(text), before.String(), after.String(), 1)
	fixture.Write(r.t, r.dir, map[string]string{name: edited})
}

func (r *manualReader) check(command, shown string) {
	r.t.Helper()
	r.commands++
	if dir, ok := strings.CutPrefix(command, "cd ~/"); ok {
		r.dir = filepath.Join(r.home, dir)
		return
	}
	printed := manualProgress.ReplaceAllString(r.run(command), "")
	printed = strings.ReplaceAll(printed, r.home, "/home/you")
	if !fitsManual(shown, printed) {
		r.t.Errorf("$ %s\nThe page shows:\n%s\nIt prints:\n%s", command, shown, printed)
	}
}

// run gives the command the last one's exit code as $?, as an interactive shell does.
func (r *manualReader) run(command string) string {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "bash", "-c", "(exit "+strconv.Itoa(r.exitCode)+"); "+command)
	cmd.Dir = r.dir
	cmd.Env = []string{
		"HOME=" + r.home,
		"PATH=" + filepath.Dir(fixture.Binary(r.t)) + ":" + os.Getenv("PATH"),
		"DOCKER_HOST=unix://" + filepath.Join(r.home, "absent.sock"),
		"npm_config_offline=true",
		"npm_config_update_notifier=false",
	}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		r.t.Fatalf("%s: %v", command, err)
	}
	r.exitCode = cmd.ProcessState.ExitCode()
	return string(out)
}
