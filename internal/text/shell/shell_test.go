package shell

import (
	"strings"
	"testing"
)

func names(s Script) string {
	var out []string
	for _, c := range s.Commands {
		out = append(out, c.Name())
	}
	return strings.Join(out, " ")
}

func TestParse(t *testing.T) {
	for line, want := range map[string]string{
		`ls -l 'a; rm' | "c"\at`:                     "ls cat",
		`A=1 $'\x72m' x`:                             "rm",
		`rm${IFS}x; {cp,a,b}`:                        "rm cp",
		"if true; then f() { rm x; }; fi # ; cp":     "true rm",
		"cat <<E\nit's $(rm x)\nE":                   "cat rm",
		"cat <<'E'\n$(rm x)\nE":                      "cat",
		`diff <(sort a) "${B:-$(id)}"`:               "diff sort id",
		`env A=1 timeout 5 sh -ec 'eval "rm x"'`:     "env timeout sh eval rm",
		`echo ${a@k} ${a@K}; rm x`:                   "echo rm",
		`env -u A xargs -I % timeout -s KILL 5 rm %`: "env xargs timeout rm",
		"sh -c -- 'rm x'; bash <<< 'cp a b'":         "sh rm cp bash",
		"sh <<'E'\nrm x\nE\n":                        "rm sh",
		`command -v rm`:                              "command",
		`"$EDITOR" a; $(echo rm) x; ~/bin/a; ~bob/b`: "$EDITOR $? echo ~/bin/a ~bob/b",
		"rm x\necho 'open":                           "rm",
	} {
		if got := names(Parse(line)); got != want {
			t.Errorf("%s starts %q, want %q", line, got, want)
		}
	}
}

func TestRedirections(t *testing.T) {
	s := Parse(`sort < "$HOME/a" >> b 2>&1 <<< c`)
	if got := strings.Join(s.Reads, " ") + " to " + strings.Join(s.Writes, " "); got != "~/a to b" {
		t.Error(got)
	}
}

func TestWhatCannotBeReadIsBroken(t *testing.T) {
	lines := []string{
		"echo 'a",
		strings.Repeat("(", 1<<20),
		strings.Repeat("eval ", 100) + "rm",
		strings.Repeat("env ", 100) + "rm",
	}
	for _, line := range lines {
		if !Parse(line).Broken {
			t.Errorf("%.40s… is not broken", line)
		}
	}
}

func TestShellsAreKnownByNameOrPath(t *testing.T) {
	for program, want := range map[string]struct{ shell, posix bool }{
		"sh":          {true, true},
		"/bin/bash":   {true, true},
		"pwsh":        {true, false},
		"cmd":         {true, false},
		"/bin/shasum": {false, false},
		"":            {false, false},
	} {
		if IsShell(program) != want.shell || IsPOSIX(program) != want.posix {
			t.Errorf("%q: shell %t, POSIX %t; want %+v", program, IsShell(program), IsPOSIX(program), want)
		}
	}
}

// FuzzParse holds that nothing which follows a command hides it.
func FuzzParse(f *testing.F) {
	seeds := []string{"{1..999999999}", "$((2**63/-1)) ${a:1:-9} ${!b@} ${c[@]^^}", "cat <<E", "~+ ~-", "0&0\x8b"}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		if s := Parse("touch x\n" + rest); !s.Broken && s.Commands[0].Name() != "touch" {
			t.Errorf("it starts %q", names(s))
		}
	})
}
