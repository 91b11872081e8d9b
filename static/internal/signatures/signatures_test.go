package signatures

import (
	"fmt"
	"slices"
	"testing"

	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/static/internal/files"
)

func TestFindGivesTheFirstHitInItsOwnLanguage(t *testing.T) {
	var got []string
	for _, f := range Find([]files.File{
		{Path: "a.py", Language: files.Python, Text: []byte("process.env\n'~/.aws/credentials'")},
		{Path: "b.js", Language: files.JavaScript, Text: []byte("\n\nBun.env\nprocess.env")},
		{Path: "c.go", Language: files.Go, Text: []byte("os.Getenv(name)")},
	}) {
		got = append(got, fmt.Sprintf("%s %s:%d", f.Subject, f.Location.File, f.Location.Line))
	}
	if want := []string{"environment-read b.js:3", "sensitive-path a.py:2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHints(t *testing.T) {
	var h hint.Hints
	Hints(&h, []byte(`process.env.A; process.env.hasOwnProperty(x); os.getenv("B"); requireEnv('SOME_C');
		fetch("https://api.example.test/v1"); exec.Command("git"); os.ReadFile("/etc/app.conf")`))
	const want = "[A B SOME_C] [api.example.test] [git] [/etc/app.conf]"
	if got := fmt.Sprint(h.Env, h.Hosts, h.Programs, h.Paths); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestModuleHintsCutRunTogetherNames(t *testing.T) {
	got := Module{
		data: []byte("xGITHUB_TOKENAWS_SECRET_ACCESS_KEYAPP_CREDENTIALSyMAX_TOKEN_COUNT zHOME_PATH"),
	}.Hints().Env
	if want := []string{"GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "APP_CREDENTIALS"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDamagedModules(t *testing.T) {
	const header = "\x00asm\x01\x00\x00\x00"
	m, err := ParseModule([]byte(header + "\x02\x07\x01\x01w\x01f\x00\x00" + "\x0b\x7f"))
	if err == nil || !slices.Equal(m.imports, []string{"f"}) {
		t.Errorf("got imports %q and %v, want those before the damage and an error", m.imports, err)
	}
	if _, err := ParseModule([]byte("\x00asm\x0d\x00\x01\x00")); err == nil {
		t.Error("a component was read as a core module")
	}
}

func TestEverySignatureIsWhole(t *testing.T) {
	seen := map[string]bool{}
	for _, s := range table() {
		literals := slices.Concat(s.JS, s.Python, s.Go, s.WasmImports, s.WasmData)
		matchesSomething := len(literals) > 0 && !slices.Contains(literals, "")
		if seen[s.ID] || s.Title == "" || !matchesSomething {
			t.Errorf("%s is repeated, is untitled, or matches nothing or everything", s.ID)
		}
		seen[s.ID] = true
	}
}
