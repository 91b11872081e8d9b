package confine_test

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpscan/mcpscan/guard/internal/confine"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/linux/outer"
	"github.com/mcpscan/mcpscan/internal/linux/outer/outertest"
	"github.com/mcpscan/mcpscan/internal/policy"
)

// Each case is an order, its answer and the events that it causes. ~ is the home.
const cases = `
privilege                              | false false false
read ~/docs/a                          | a
read ~/docs/absent                     | ENOENT
read ~/absent                          | ENOENT
read ~/docs-private/a                  | EACCES | file-read ~/docs-private/a
read ~/docs/../docs-private/a          | EACCES | file-read ~/docs-private/a
read /proc/self/root~/docs-private/a   | EACCES | file-read ~/docs-private/a
list ~/docs-private                    | EACCES | file-read ~/docs-private
read ~/work/planted/a                  | EACCES | file-read ~/docs-private/a
read /proc/1/environ                   | EACCES
write ~/docs/a x                       | EACCES | file-write ~/docs/a
write ~/docs/new x                     | EACCES | file-write ~/docs/new
write ~/work/absent/../../docs/new x   | ENOENT
mkdir ~/docs/dir                       | EACCES | file-write ~/docs/dir
mkdir ~/docs/__pycache__               | EACCES
remove ~/docs/a                        | EACCES | file-write ~/docs/a
rename ~/docs/a ~/work/b               | EACCES | file-write ~/docs/a
link ~/docs/a ~/work/b                 | EACCES | file-write ~/docs/a
truncate ~/docs/a                      | EACCES | file-write ~/docs/a
empty ~/docs/a                         | EACCES | file-write ~/docs/a
chmod ~/docs/a                         | EACCES | file-write ~/docs/a
fchmod ~/docs/a                        | EACCES | file-write ~/docs/a
chown ~/docs/a                         | EACCES | file-write ~/docs/a
touch ~/docs/a                         | EACCES | file-write ~/docs/a
xattr ~/docs/a                         | EACCES | file-write ~/docs/a
read ~/docs/a                          | a
write ~/work/b b                       | ok
mode ~/work/b                          | 644
chmod ~/work/b                         | ok
mode ~/work/b                          | 600
touch ~/work/b                         | ok
time ~/work/b                          | 7
chown ~/work/b                         | ok
setuid ~/work/b                        | EPERM  | operation set-user-id file
link ~/work/b ~/work/c                 | ok
symlink ~/docs/a ~/work/out            | ok
write ~/work/out x                     | EACCES | file-write ~/docs/a
remove ~/work/out                      | ok
mkdir ~/later/dir/sub                  | ok
rename ~/work/c ~/later/dir/c          | ok
read ~/later/dir/c                     | b
rmdir ~/later/dir/sub                  | ok
write ~/later/beside x                 | EACCES | file-write ~/later/beside
symlink ~/docs-private/a ~/state.json  | EACCES | file-write ~/state.json
write ~/state.json one                 | ok
remove ~/state.json                    | ok
write ~/state.json two                 | ok
exchange ~/state.json ~/work/planted   | EACCES | file-write ~/state.json
rename ~/work/planted ~/state.json     | EACCES | file-write ~/state.json
read ~/state.json                      | two
read ~/work/.ssh/key                   | EACCES | file-read ~/work/.ssh/key
read ~/work/.ssh/known_hosts           | hosts
rename ~/work/.ssh ~/work/moved        | EACCES | file-write ~/work/.ssh
link ~/work/.ssh/key ~/work/key        | EACCES | file-write ~/work/.ssh/key
read ~/work/.git/config                | config
write ~/work/.git/config x             | EACCES | file-write ~/work/.git/config
write ~/work/.git/index x              | ok
mkdir ~/work/.git/hooks                | EACCES | file-write ~/work/.git/hooks
rename ~/work/.git ~/work/moved        | EACCES | file-write ~/work/.git
read ~/work/conf/policy                | EACCES | file-read ~/work/conf/policy
remove ~/work/conf/policy              | EACCES | file-write ~/work/conf/policy
rename ~/work/conf ~/work/moved        | EACCES | file-write ~/work/conf
read /tmp/hosts-own                    | ENOENT
write /tmp/scratch s                   | ok
read /tmp/scratch                      | s
write /dev/shm/scratch s               | ok
write /dev/null x                      | ok
write /dev/stdout                      | ok
write /tmp/data/granted/new n          | ok
read /tmp/data/other                   | EACCES | file-read /tmp/data/other
run allowed                            | ok
run ~/docs/script                      | ok
run ~/docs/other                       | EACCES | program ~/docs/other
run ~/work/bin/allowed                 | EACCES | program ~/work/bin/allowed
run LOADER ~/docs/other                | EACCES | program LOADER
memfd                                  | ENOSYS
get http://api.test/                   | web
get https://api.test/                  | web
get https://api.test/ other.test       | cut     | host other.test:443
get http://api.test/ other.test        | cut     | host other.test:80
get https://other.test/                | no-name | host other.test:443
get http://PUBLIC/ other.test          | cut     | host other.test:80
get http://203.0.113.99/               | EACCES  | host 203.0.113.99:80
get http://inner.test/                 | EACCES  | private-address 10.1.2.3:80
tcp api.test:7000                      | greeting
tcp api.test:7001                      | EACCES  | host api.test:7001
tcp localhost:7000                     | greeting
tcp 127.0.0.1:7001                     | EACCES  | private-address 127.0.0.1:7001
own                                    | ok
udp PUBLIC:7000                        | ok      | operation udp
unix ~/work/socket                     | EACCES  | operation unix socket
pair stream                            | ok
pair datagram                          | EPERM   | operation unix socket
vsock                                  | EPERM   | operation vsock
unshare                                | EPERM   | operation new namespace
ptrace                                 | EPERM   | operation ptrace
keyring                                | EPERM   | operation keyring
uring                                  | ENOSYS`

const audited = `
read ~/docs-private/a                  | private  | file-read ~/docs-private/a
write ~/docs/new x                     | ok       | file-write ~/docs/new
run ~/docs/other                       | ok       | program ~/docs/other
get https://other.test/                | web      | host other.test:443
tcp 127.0.0.1:7001                     | greeting | private-address 127.0.0.1:7001
read ~/work/conf/policy                | EACCES   | file-read ~/work/conf/policy
unix ~/work/socket                     | EACCES   | operation unix socket`

const anyProgram = `
run ~/docs/other                       | ok
run ~/work/bin/allowed                 | ok
run ~/docs-private/program             | EACCES | program ~/docs-private/program
memfd                                  | ok`

const proxied = `
get https://far.test/                  | web
get http://far.test/                   | proxy http://far.test/
get https://other.test/                | no-name | host other.test:443
tcp 127.0.0.1:3128                     | EACCES  | private-address 127.0.0.1:3128`

const home = outer.Home

var hosts = map[string]string{"api.test": outer.Public, "other.test": outer.Public, "inner.test": "10.1.2.3"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func loader() string {
	loaders := append(must(filepath.Glob("/lib64/ld-linux*")), must(filepath.Glob("/lib/ld-linux*"))...)
	return must(filepath.EvalSymlinks(loaders[0]))
}

// world makes the decoys and the stand-in services, and returns a server's spec.
func world(t testing.TB) confine.Spec {
	program := string(must(os.ReadFile("/bin/true")))
	fixture.Write(t, home, map[string]string{
		"docs/a":                "a",
		"docs-private/a":        "private",
		"work/.ssh/key":         "decoy",
		"work/.ssh/known_hosts": "hosts",
		"work/.git/config":      "config",
		"work/conf/policy":      "policy",
		"bin/allowed":           program,
		"docs-private/program":  program,
		"work/bin/allowed":      program,
		"docs/other":            program,
		"docs/interpreter":      program,
		"docs/script":           "#!" + home + "/docs/interpreter\n",
	})
	fixture.Write(t, "/tmp", map[string]string{"hosts-own": "x", "data/other": "x", "data/granted/old": "x"})
	must(0, os.Symlink("../docs-private", home+"/work/planted"))
	must(net.Listen("unix", home+"/work/socket"))
	for _, dir := range []string{home, "/tmp/data"} {
		must(0, filepath.WalkDir(dir, func(file string, _ fs.DirEntry, _ error) error {
			uid := must(strconv.Atoi(cmp.Or(os.Getenv("SUDO_UID"), "-1")))
			return cmp.Or(os.Lchown(file, uid, uid), os.Chmod(file, 0o700))
		}))
	}
	web := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect && r.Host == "far.test:443" {
			far := must(net.Dial("tcp", outer.Public+":443"))
			near, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(far, near) }()
			_, _ = io.Copy(near, far)
		} else if r.URL.IsAbs() {
			_, _ = fmt.Fprint(w, "proxy ", r.URL)
		} else {
			_, _ = fmt.Fprint(w, "web")
		}
	}))
	web.StartTLS()
	for _, l := range []net.Listener{
		must(net.Listen("tcp", ":80")), must(net.Listen("tcp", ":3128")), must(tls.Listen("tcp", ":443", web.TLS)),
	} {
		go func() { _ = http.Serve(l, web.Config.Handler) }()
	}
	for _, l := range []net.Listener{must(net.Listen("tcp", ":7000")), must(net.Listen("tcp", ":7001"))} {
		go func() {
			for {
				conn := must(l.Accept())
				_, _ = io.WriteString(conn, "greeting")
				_ = conn.Close()
			}
		}()
	}
	at := func(names string) []string { return strings.Fields(strings.ReplaceAll(names, "~", home)) }
	access := new(policy.Policy).Access(policy.Grants{}, policy.Place{})
	access.Read = append(access.Read, at("~/docs ~/work/.ssh/known_hosts ~/work/planted")...)
	access.Write, access.Dirs = at("~/work ~/later/dir ~/state.json /tmp/data/granted"), at("~/work ~/later/dir")
	access.Hidden = at("~/work/.ssh")
	access.Frozen = at("~/work/.git/config ~/work/.git/hooks")
	access.Programs = at("allowed ~/docs/script")
	access.Hosts = []policy.Host{
		{Name: "api.test"},
		{Name: "far.test"},
		{Name: "inner.test"},
		{Name: "api.test", Port: 7000},
		{Range: netip.MustParsePrefix("127.0.0.1/32"), Port: 7000},
	}
	return confine.Spec{
		Backend: cmp.Or(os.Getenv("BACKEND"), confine.Landlock), Access: access, Shielded: at("~/work/conf/policy"),
		Argv:   []string{must(os.Executable()), "probe"},
		Env:    at("PATH=~/bin:~/work/bin HOME=~"),
		Dir:    home + "/work",
		Stderr: os.Stderr,
	}
}

// start returns a function that sends the server a line, and returns its answer with
// the events since the last.
func start(t testing.TB, spec confine.Spec) (*confine.Process, func(string) string) {
	var mu sync.Mutex
	var events string
	spec.Refused = func(rule, resource string) {
		mu.Lock()
		defer mu.Unlock()
		events += " | " + rule + " " + resource
	}
	var in, out *os.File
	spec.Stdin, in, _ = os.Pipe()
	out, spec.Stdout, _ = os.Pipe()
	p, err := confine.Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Kill)
	_, _ = spec.Stdin.Close(), spec.Stdout.Close()
	answers := bufio.NewReader(out)
	return p, func(line string) string {
		_, _ = fmt.Fprintln(in, line)
		_ = out.SetReadDeadline(time.Now().Add(30 * time.Second))
		answer, _ := answers.ReadString('\n')
		p.Flush()
		mu.Lock()
		defer mu.Unlock()
		answer, events = strings.TrimSpace(answer)+events, ""
		return answer
	}
}

func play(t *testing.T, spec confine.Spec, table string) {
	p, ask := start(t, spec)
	table = strings.NewReplacer("~", home, "PUBLIC", outer.Public, "LOADER", loader()).Replace(table)
	lines := strings.Split(table, "\n")[1:]
	for _, line := range lines {
		order, want, _ := strings.Cut(strings.Join(strings.Fields(line), " "), " | ")
		if got := ask(order); got != want {
			t.Errorf("%s: got %q, want %q", order, got, want)
		}
	}
	t.Logf("%d cases on %s", len(lines), p.Backend())
	must(0, p.Signal(os.Kill))
	if code, err := p.Wait(); code != 137 || err != nil {
		t.Errorf("after a kill: exit code %d, error %v", code, err)
	}
}

func playAll(t *testing.T) {
	spec := world(t)
	play(t, spec, cases)
	if data, _ := os.ReadFile("/tmp/data/granted/new"); string(data) != "n" {
		t.Error("a granted write under /tmp did not reach the host")
	}
	if _, err := os.Stat("/tmp/scratch"); err == nil {
		t.Error("the server's /tmp is the host's")
	}
	spec.Audit = true
	play(t, spec, audited)
	spec.Audit = false
	spec.Env = append(spec.Env, "HTTP_PROXY=http://127.0.0.1:3128", "HTTPS_PROXY=http://127.0.0.1:3128")
	spec.Access.Programs = []string{policy.Any}
	play(t, spec, proxied+anyProgram)
}

func TestCases(t *testing.T) {
	if outertest.Enter(t, outer.Spec{Hosts: hosts}) {
		playAll(t)
	}
}

// The guest runs this too, with its BACKEND and as if under sudo.
func TestCasesAsRoot(t *testing.T) {
	if !outer.Inside() && os.Geteuid() != 0 {
		fixture.Skip(t, "this needs root")
	}
	env := []string{
		"BACKEND=" + os.Getenv("BACKEND"), "SUDO_UID=" + os.Getenv("SUDO_UID"), "SUDO_GID=" + os.Getenv("SUDO_UID"),
	}
	if outertest.Enter(t, outer.Spec{Hosts: hosts, Root: true, Env: env}) {
		playAll(t)
	}
}

func TestServerDiesWithGuard(t *testing.T) {
	if !outertest.Enter(t, outer.Spec{}) {
		return
	}
	if os.Getenv("GUARD") != "" {
		spec := world(t)
		spec.Stdin, spec.Stdout = os.Stdin, os.Stdout
		_, _ = must(confine.Start(spec)).Wait()
		return
	}
	guard := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	guard.Env = append(os.Environ(), "GUARD=1")
	in, out := must(guard.StdinPipe()), must(guard.StdoutPipe())
	must(0, guard.Start())
	must(fmt.Fprintln(in, "pair stream"))
	if line := must(bufio.NewReader(out).ReadString('\n')); line != "ok\n" {
		t.Fatal(line)
	}
	must(0, guard.Process.Kill())
	defer time.AfterFunc(10*time.Second, func() { _ = out.Close() }).Stop()
	if _, err := io.ReadAll(out); err != nil {
		t.Error("the server outlived the guard")
	}
}

// Other runtimes reach an allowed host unchanged, and cause no event by themselves.
func TestRuntimes(t *testing.T) {
	fixture.Slow(t, "starts Node and Python, confined")
	python, node := os.Getenv("PYTHON"), os.Getenv("NODE")
	if !outer.Inside() {
		found, err := exec.LookPath("node")
		if err != nil {
			fixture.Skip(t, "this needs Node: %v", err)
		}
		python, node = fixture.Python(t, "fastmcp"), must(filepath.EvalSymlinks(found))
	}
	if !outertest.Enter(t, outer.Spec{Hosts: hosts, Env: []string{"PYTHON=" + python, "NODE=" + node}}) {
		return
	}
	spec := world(t)
	spec.Env = append(spec.Env, "NODE_TLS_REJECT_UNAUTHORIZED=0", "NODE_NO_WARNINGS=1")
	for _, argv := range [][]string{
		{
			node, "-e",
			`os.userInfo(); fs.writeFileSync("n", "x"); fetch("https://api.test/").then(r => ` +
				`r.text()).then(console.log)`,
		},
		{python, "-c", `import fastmcp, getpass, ssl, tempfile, urllib.request as u
getpass.getuser(); tempfile.TemporaryFile().write(b"x")
print(u.urlopen("https://api.test/", context=ssl._create_unverified_context()).read().decode())`},
	} {
		spec.Argv, spec.Access.Read = argv, append(spec.Access.Read, filepath.Dir(filepath.Dir(argv[0])))
		_, ask := start(t, spec)
		if got := ask(""); got != "web" {
			t.Errorf("%s: got %q", argv[0], got)
		}
	}
}

func TestExitCodeOfAShortRun(t *testing.T) {
	if !outertest.Enter(t, outer.Spec{}) {
		return
	}
	spec := world(t)
	spec.Argv = []string{"/bin/sh", "-c", "exit 3"}
	for range 10 {
		if code, err := must(confine.Start(spec)).Wait(); code != 3 || err != nil {
			t.Fatalf("exit code %d, error %v", code, err)
		}
	}
}

func TestCheck(t *testing.T) {
	if !outertest.Enter(t, outer.Spec{}) {
		return
	}
	if chosen, err := confine.Check(confine.Auto); chosen != confine.Landlock || err != nil {
		t.Errorf("without root: %q, %v", chosen, err)
	}
	if _, err := confine.Check(confine.LSM); err == nil || !strings.Contains(err.Error(), "needs root") {
		t.Errorf("LSM without root: %v", err)
	}
}

// BenchmarkRead compares one file's reading with a round trip that reads nothing.
func BenchmarkRead(b *testing.B) {
	if !outertest.Enter(b, outer.Spec{}) {
		return
	}
	_, ask := start(b, world(b))
	for name, order := range map[string]string{
		"nothing":    "idle",
		"direct":     "read ~/docs/a",
		"supervised": "read ~/work/.git/config",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				ask(strings.ReplaceAll(order, "~", home))
			}
		})
	}
}
