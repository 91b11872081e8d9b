package cli_test

import (
	"context"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpscan/mcpscan/cmd/mcpscan/internal/cli"
	"github.com/mcpscan/mcpscan/dynamic"
	"github.com/mcpscan/mcpscan/internal/fixture"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"mcpscan": func() { os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr)) }})
}

// exits runs mcpscan and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec("mcpscan", args[1:]...); err != nil {
		code, _ = strconv.Atoi(strings.TrimPrefix(err.Error(), "exit status "))
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// reproduce runs the line that the last report gave for a tool, which must fail the gate.
func reproduce(ts *testscript.TestScript, _ bool, args []string) {
	for line := range strings.Lines(ts.ReadFile(args[0])) {
		_, command, ok := strings.Cut(line, "reproduce  mcpscan ")
		if ok && strings.Contains(command, " "+args[1]+" ") {
			words, err := shellquote.Split(command)
			ts.Check(err)
			exits(ts, false, append([]string{"1"}, words...))
			return
		}
	}
	ts.Fatalf("no line reproduces %s", args[1])
}

func TestScripts(t *testing.T) {
	fixture.Slow(t, "runs every command, with real servers")
	native := dynamic.Check(context.Background(), "seccomp")
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "reproduce": reproduce},
		Condition: func(string) (bool, error) {
			return native == nil || os.Getenv("MCPSCAN_TEST_STRICT") != "", nil
		},
		Setup: func(env *testscript.Env) error {
			cache, err := os.UserCacheDir()
			env.Setenv("XDG_CACHE_HOME", cache)
			env.Setenv("REPO", fixture.Path("."))
			return err
		},
	})
}
