package launcher_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
)

func command(t *testing.T, line, dir string) launcher.Command {
	argv, err := shellquote.Split(line)
	if err != nil {
		t.Fatal(err)
	}
	return launcher.Command{Argv: argv, Dir: dir, Inherited: []string{"HOME=/h", "PATH=/bin", "T=a b"}}
}

func describe(c launcher.Command, dir string) string {
	return strings.ReplaceAll(fmt.Sprint(strings.Join(c.Argv, "|"), " in ", c.Dir, " ", c.Set), dir, "DIR")
}

func TestUnwrap(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{
		".env": "export A=1\nPATH=/elsewhere\n", "setup.sh": "A=$(id)\n", "v/pyvenv.cfg": "", "v/bin/activate": "",
	})
	const left = "left"
	for line, want := range map[string]string{
		`/usr/bin/env -u T -C sub A=1 B=2 node s.js`:            "node|s.js in DIR/sub [A=1 B=2]",
		`env -uT -Csub node s.js`:                               "node|s.js in DIR/sub []",
		`sh -c 'node s.js $$'`:                                  left,
		`env -S 'A=1 node' s.js`:                                "node|s.js in DIR [A=1]",
		`bash -lc 'cd ~/a && export A=$T; exec node "$A" $A'`:   "node|a b|a|b in /h/a [A=a b]",
		`sh -c 'L=1; A=${U:-2} env node $L "$@" 2>>log' sh x y`: "node|1|x|y in DIR [A=2]",
		`bash -ec 'set -a; . ./.env; node s.js'`:                "node|s.js in DIR [A=1]",
		`bash -c 'source v/bin/activate && python s.py'`: "python|s.py in DIR [VIRTUAL_ENV=DIR/v " +
			"PATH=DIR/v/bin:/bin]",
		`sh -c 'node s.js | tee log'`:        left,
		`sh -c 'npm run build && node s.js'`: left,
		`sh -c 'A=$(cat key) node s.js'`:     left,
		`sh -c 'node <(id)'`:                 left,
		`sh -c 'node s.js >out'`:             left,
		`sh -c '. ./setup.sh; node s.js'`:    left,
		`sh -c 'node {1..99999999}'`:         left,
		`sh script.sh`:                       left,
		`./env A=1 node`:                     left,
	} {
		c := command(t, line, dir)
		if want == left {
			want = describe(c, dir)
		}
		if got := describe(launcher.Unwrap(c), dir); got != want {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

func TestASymbolicCommandTakesNoValue(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{".env": "KEY=real\n"})
	c := command(t, `sh -c '. ./.env; A=$KEY node ~/s.js $TOKEN'`, dir)
	c.Symbolic, c.Inherited = true, nil
	if got := describe(launcher.Unwrap(c), dir); got != "node|${HOME}/s.js|${TOKEN} in DIR [A=${KEY}]" {
		t.Errorf("got %s", got)
	}
}

func TestParseUV(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{"own.py": "# /// script\n# dependencies = [\n#   'a>=1',\n# ]\n# ///\n"})
	for line, want := range map[string]string{
		"uvx a@1.2 -x": "a|-x in DIR [] [a==1.2] <nil>",
		"uv tool run -p 3.12 --from 'a[x,y]>=1,<2' b":   "b in DIR [] [a[x,y]>=1,<2] <nil>",
		"pipx run a@latest":                             "a in DIR [] [a] <nil>",
		"uv --directory p run --frozen --with a,b -m c": "-m|c in DIR/p [] [a b] <nil>",
		"uv run own.py":                                 "own.py in DIR [] [a>=1] <nil>",
		"uvx --from git+https://git.test/a b":           "git, URL and file requirements are refused",
		"uvx --python ./evil a":                         "its --python is not a version",
		"uvx --index-url https://index.test a":          "it passes --index-url",
		"uvx --with '-r other.txt' a":                   "git, URL and file requirements are refused",
	} {
		uv, ok := launcher.ParseUV(command(t, line, dir))
		got := fmt.Sprint(describe(uv.Command, dir), " ", uv.Requirements, " ", uv.CheckForeign())
		if !ok || !strings.Contains(got, want) {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

func TestVariablesAreThoseOfARealShell(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no shell")
	}
	own := func(pairs []string) []string {
		isOther := func(pair string) bool { return !strings.HasPrefix(pair, "X") }
		return slices.Sorted(slices.Values(slices.DeleteFunc(pairs, isOther)))
	}
	for _, text := range []string{
		"export XA=1 XB=true", "XA=1; XB=2", "XA=${U:-true}\nXB=$HOME/data\nXC=~/data\nXD=$T", "export XA\nexport XB=1",
		"export XA\nXA=1", "XA=1\nexport XA=2 XB=$XA", `XA='a $b' XB="a\"b\n" # note`, "XA=\nXI=new",
	} {
		for _, start := range []string{
			`-c '. ./v`, `-ac '. ./v`, `-c 'set -ea; . ./v; set +a; XZ=1; unset XB; XY=$XB`,
		} {
			dir := t.TempDir()
			fixture.Write(t, dir, map[string]string{"v": text + "\n"})
			c := command(t, "sh "+start+"; exec /usr/bin/env'", dir)
			c.Inherited = append(c.Inherited, "XI=old")
			bare := exec.Command(c.Argv[0], c.Argv[1:]...)
			bare.Dir, bare.Env = dir, c.Inherited
			out, err := bare.Output()
			inner := launcher.Unwrap(c)
			got, want := own(inner.Environ()), own(strings.Split(string(out), "\n"))
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("%s with %q: got %q, want %q, %v", start, text, got, want, err)
			}
		}
	}
}

func TestUVsFilesOfVariables(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{"a": "T=file\nA=${HOME}/d\nB=1\n", "b": "B=2\n", "bad": "A=1\n!\nB=1\n"})
	for line, want := range map[string]string{
		"uv run --env-file a --env-file b s":       "[B=2 A=/h/d] 0",
		"env UV_ENV_FILE=b uv run s":               "[UV_ENV_FILE=b B=2] 0",
		"env UV_ENV_FILE=b uv run --no-env-file s": "[UV_ENV_FILE=b] 0",
		"uv run --env-file bad s":                  "[A=1] 1",
	} {
		uv, _ := launcher.ParseUV(launcher.Unwrap(command(t, line, dir)))
		if got := fmt.Sprint(uv.Set, len(uv.Notes)); got != want {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

func TestLoaded(t *testing.T) {
	for _, line := range []string{
		"node --env-file=v s.js", "node --env-file-if-exists v s.js", `sh -c '. ./v; echo hi; node s.js'`,
		`sh -c 'F=v; cat | node --env-file=$F s.js'`, `sh -c 'cat | bash -c "source v; node s.js | cat"'`,
	} {
		if got := launcher.Loaded(command(t, line, "/d")); !slices.Equal(got, []string{"/d/v"}) {
			t.Errorf("%s: got %q", line, got)
		}
	}
}
