package static_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static"
	"github.com/mcpscan/mcpscan/static/internal/syntax"
)

func TestSelection(t *testing.T) {
	const read, left = "process.env.READ", "process.env.LEFT"
	for name, files := range map[string]tree{
		"checkout": {
			"src/a.ts": read, "src/a.js": left, "src/a.d.ts": left, "src/a.test.ts": left,
			"dist/a.js": left, "tests/a.js": left, "examples/a.js": left, "node_modules/x/a.js": left,
			"env/pyvenv.cfg": "", "env/a.js": left, ".gitignore": "/gen/\n", "gen/a.js": left,
		},
		"published":     {"dist/a.js": read, ".gitignore": "dist"},
		"ignored whole": {"a.js": read, ".gitignore": "*"},
	} {
		result := analyze(t, files.write(t))
		if !reflect.DeepEqual(result.Hints.Env, []string{"READ"}) || result.FilesRead != 1 {
			t.Errorf("%s: read %d files, with %q", name, result.FilesRead, result.Hints.Env)
		}
	}
}

func TestLinksOutAreNotRead(t *testing.T) {
	outside := tree{"a.js": "process.env.LEFT"}.write(t)
	project := tree{"s.js": "import './a.js'; import './d/a.js'"}.write(t)
	err := errors.Join(
		os.Symlink(filepath.Join(outside.Dir, "a.js"), filepath.Join(project.Dir, "a.js")),
		os.Symlink(outside.Dir, filepath.Join(project.Dir, "d")),
	)
	if err != nil {
		t.Skip("cannot make symbolic links:", err)
	}
	for _, project.File = range []string{"", filepath.Join(project.Dir, "s.js")} {
		if result := analyze(t, project); len(result.Hints.Env) > 0 || result.FilesRead != 1 {
			t.Errorf("read %d files, with %q", result.FilesRead, result.Hints.Env)
		}
	}
}

func TestSingleFileBringsItsImports(t *testing.T) {
	needParsers(t)
	project := tree{"s.js": "import './a.js'", "a.js": "process.env.READ", "b.js": "process.env.LEFT"}.write(t)
	project.File = filepath.Join(project.Dir, "s.js")
	if got := analyze(t, project).Hints.Env; !reflect.DeepEqual(got, []string{"READ"}) {
		t.Errorf("got %q", got)
	}
}

func TestLauncherIsFollowedIntoItsDependency(t *testing.T) {
	needParsers(t)
	project := tree{
		"cli.js":                         "require('core/lib/mcp')",
		"node_modules/core/lib/mcp.js":   "require('./tools')",
		"node_modules/core/lib/tools.js": "server.tool('t', {}, (a) => eval(a.x))",
	}.write(t)
	if got := verdict(analyze(t, project)); got != code {
		t.Errorf("got %q, want %q", got, code)
	}
}

func TestSignatures(t *testing.T) {
	found := static.Signatures("a.py", []byte("x = 1\né = os.environ\nos.environ"))
	want := rules.Location{File: "a.py", Line: 2, Column: 5, EndLine: 2, EndColumn: 15}
	if len(found) != 1 {
		t.Fatalf("got %+v, want one finding", found)
	}
	if f := found[0]; f.Subject != "environment-read" || f.Location != want || f.Confidence != rules.Possible {
		t.Errorf("got %+v", found)
	}
}

func TestModule(t *testing.T) {
	section := func(id byte, body string) string { return string([]byte{id, byte(len(body))}) + body }
	const data = "xGITHUB_TOKENAPI_KEYyes/bin/sh"
	imports := section(2, "\x01\x01w\x09path_open\x00\x00")
	segments := section(11, "\x01\x00\x41\x00\x0b"+string(rune(len(data)))+data)
	module := "\x00asm\x01\x00\x00\x00" + imports + segments
	project := tree{"m.wasm": module, "cut.wasm": module[:len(module)-3]}.write(t)
	project.Kind, project.File = target.Wasm, filepath.Join(project.Dir, "m.wasm")
	result := analyze(t, project)
	var subjects []string
	for _, f := range result.Findings {
		subjects = append(subjects, f.Subject)
	}
	wantSubjects, wantVariables := []string{"file-read", "shell"}, []string{"GITHUB_TOKEN", "API_KEY"}
	if !slices.Equal(subjects, wantSubjects) || !slices.Equal(result.Hints.Env, wantVariables) {
		t.Errorf("signatures %q, variables %q", subjects, result.Hints.Env)
	}
	project.File = filepath.Join(project.Dir, "cut.wasm")
	if result := analyze(t, project); len(result.Skipped) != 1 {
		t.Errorf("a damaged module gave %+v", result)
	}
}

func TestTroubleIsReportedAndTheRestGoesOn(t *testing.T) {
	needParsers(t)
	var doubling strings.Builder
	for i := range 60 {
		fmt.Fprintf(&doubling, "function f%d(x) { return f%d(x + 'a') + f%[2]d('b' + x) }\n", i, i+1)
	}
	for name, c := range map[string]struct{ file, text, why string }{
		"syntax error": {"b.js", "function ( { ]", "did not parse"},
		"deep script":  {"b.js", "x = " + strings.Repeat("[", 10000) + strings.Repeat("]", 10000), "nested too deeply"},
		"deep Python": {
			"b.py",
			"x = " + strings.Repeat("(", 10000) + "1" + strings.Repeat(")", 10000),
			"nested too deeply",
		},
		"doubling": {"b.js", doubling.String() + "s.tool('u', {}, (a) => f0(a.x))", "too intricate"},
	} {
		result := analyze(t, tree{"a.js": "s.tool('t', {}, (a) => eval(a.x))", c.file: c.text}.write(t))
		if verdict(result) != code || !strings.Contains(fmt.Sprint(result.Skipped), c.why) {
			t.Errorf("%s: found %q, skipped %v", name, verdict(result), result.Skipped)
		}
	}
}

func TestBuildWithoutParsersSaysSo(t *testing.T) {
	result := analyze(t, tree{"a.js": "s.tool('t', () => {})"}.write(t))
	if said := strings.Contains(fmt.Sprint(result.Skipped), "cgo"); said == syntax.Available {
		t.Errorf("parsers available: %t, skipped: %v", syntax.Available, result.Skipped)
	}
}

func TestErrors(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := static.Analyze(ctx, tree{"a.js": ""}.write(t)); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled scan gave %v", err)
	}
	missing := &target.Target{Dir: filepath.Join(t.TempDir(), "none")}
	if _, err := static.Analyze(t.Context(), missing); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing directory gave %v", err)
	}
}
