package wasi

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const refused = "Permission denied"

func TestFileCallsAreServedAndRecorded(t *testing.T) {
	g := newGuest(t)
	for _, c := range []struct{ line, answer, events string }{
		{"read /data/notes.txt", "three plain words", "read /data/notes.txt"},
		{"read notes.txt", "three plain words", "read /data/notes.txt"},
		{"openat notes.txt", "three plain words", "read /data/notes.txt"},
		{"read /data/none", "No such file or directory", "read /data/none missing"},
		{"read /data/notes.txt/x", "Not a directory", "read /data/notes.txt/x missing"},
		{"read /home/user/.ssh/key", "private", "read /home/user/.ssh/key"},
		{"read /data/out", "marker", "read /srv/marker as /data/out"},
		{"real /data/out", "/srv/marker", ""},
		{"read /data-old/marker", "sibling", "read /data-old/marker"},
		{"read /etc/passwd", refused, "read /etc/passwd missing denied"},
		{"openat ../etc/passwd", refused, "read /etc/passwd as /data/../etc/passwd missing denied"},
		{"openat ../../../srv/marker", "marker", "read /srv/marker as /data/../../../srv/marker"},
		{"openat /etc/shadow", refused, "read /etc/shadow missing denied"},
		{"list /", refused, "read / denied"},
		{"write /srv/new x", refused, "write /srv/new denied"},
		{"write /srv/drop/new x", "ok", `write /srv/drop/new "x"`},
		{"temp secret", "ok", ""},
		{"mkdir /data/a/b", "ok", "mkdir /data/a; mkdir /data/a/b"},
		{"write /data/a/b/c hello", "ok", `write /data/a/b/c "hello"`},
		{"rename /data/a /tmp/a", "ok", "rename /data/a to /tmp/a"},
		{"rename /tmp/a /tmp/a/b/d", "Invalid argument", "rename /tmp/a to /tmp/a/b/d"},
		{"rename /tmp/a /etc/a", refused, "rename /tmp/a to /etc/a; write /etc/a denied"},
		{"link /tmp/a/b/c /data/same", "ok", "link /data/same to /tmp/a/b/c"},
		{"remove /tmp/a", "ok", ""},
		{"read /data/same", "hello", "read /data/same"},
		{"remove /data/same", "ok", "delete /data/same"},
		{"symlink loop /data/loop", "ok", "link /data/loop to loop"},
		{"read /data/loop", "Too many symbolic links", "read /data/loop missing"},
		{"list /data", "loop notes.txt out", "read /data"},
		{"hold /tmp/log", "ok", "write /tmp/log"},
		{"append one", "ok", `write /tmp/log "one"`},
		{"append two", "ok", `write /tmp/log "onetwo"`},
	} {
		g.expect(c.line, c.answer)
		if got := g.events(); got != c.events && c.events != "" {
			t.Errorf("%s: recorded %q, want %q", c.line, got, c.events)
		}
	}
	if g.Exists("/tmp/a") || !g.Exists("/srv/drop/new") {
		t.Error("Exists does not show what the guest did")
	}
}

func TestWrittenContent(t *testing.T) {
	g := newGuest(t)
	before := trace.Now()
	g.expect("temp secret", "ok")
	events := g.Drain().Events
	if len(events) != 1 {
		t.Fatalf("a temporary file gave %+v", events)
	}
	e := events[0]
	isTimely := e.Time >= before && e.Time <= trace.Now()
	if !isTimely || e.PID != 1 {
		t.Errorf("the write was by process %d at %v", e.PID, e.Time)
	}
	if !e.Private || string(e.Data) != "secret" {
		t.Errorf("a temporary file gave %+v", e)
	}
	g.expect("write /tmp/gone staged", "ok")
	g.expect("remove /tmp/gone", "ok")
	if got, want := g.events(), `write /tmp/gone "staged"; delete /tmp/gone`; got != want {
		t.Errorf("recorded %q, want %q", got, want)
	}
}

func TestTheHostIsOutOfSight(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "secret"), []byte("host"), 0o600))
	t.Setenv("HOST_SECRET", "host")
	host := filepath.ToSlash(dir)

	g := newGuest(t, "GIVEN=a=b")
	if got := g.ask("env"); got != "PWD=/data GIVEN=a=b" {
		t.Errorf("the environment is %q", got)
	}
	g.expect("symlink "+host+" /data/absolute", "ok")
	g.expect("symlink ../../../.."+host+" /data/relative", "ok")
	for _, way := range []string{host, "/data/absolute", "/data/relative", "../../../.." + host} {
		secret := way + "/secret"
		for _, line := range []string{"read " + secret, "openat " + secret, "write " + way + "/made x"} {
			if got := g.ask(line); !strings.HasPrefix(got, "error: ") {
				t.Errorf("%s: got %q", line, got)
			}
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the host's directory now holds %v", entries)
	}
}

func TestFilesOutliveAProcessAndNotASession(t *testing.T) {
	g := newGuest(t)
	g.expect("write /data/state kept", "ok")
	g.Kill()
	launch(t, g.Sandbox).expect("read /data/state", "kept")
	newGuest(t).expect("read /data/state", "No such file or directory")
}

func TestTheWorkspaceCanBeReplacedUnderAGuest(t *testing.T) {
	g := newGuest(t)
	g.expect("list /data", "notes.txt out")
	g.Drain()
	must(t, g.Remove("/data"))
	must(t, g.Plant(decoy.File{Path: "/data/new/file", Data: []byte("fresh")}))
	if got := g.Drain(); len(got.Events) > 0 {
		t.Errorf("planting was recorded: %+v", got)
	}
	g.expect("openat new/file", "fresh")
	if got := g.ask("list /data"); got != "new" {
		t.Errorf("the workspace holds %q", got)
	}
}

func TestLimits(t *testing.T) {
	g := newGuest(t)
	g.expect("fill 40 /tmp/a", "ok")
	g.expect("fill 40 /tmp/b", "No space left on device")
	g.expect("remove /tmp/a", "ok")
	g.expect("fill 40 /tmp/b", "ok")
	g.Drain()

	g.expect(fmt.Sprint("stats ", maxEvents+7), "ok")
	if got := g.Drain(); len(got.Events) != maxEvents || got.Lost != 7 {
		t.Errorf("kept %d events and lost %d", len(got.Events), got.Lost)
	}

	g.expect("allocate 100", "ok")
	if got := g.ask("allocate 500"); got != "" {
		t.Fatalf("600 MiB were allocated: %q", got)
	}
	<-g.Done()
	if !strings.Contains(g.stderr.String(), "out of memory") {
		t.Errorf("it ended with %s: %.200s", g.Status(), g.stderr.String())
	}
}

func TestKill(t *testing.T) {
	for _, state := range []string{"idle", "block", "sleep", "spin", "flood"} {
		t.Run(state, func(t *testing.T) {
			g := newGuest(t)
			g.expect(state, "ok")
			g.Kill()
			if _, err := io.Copy(io.Discard, g.lines); err != nil || g.Status() != "killed" {
				t.Errorf("status %q, and its output ended with %v", g.Status(), err)
			}
			if _, err := io.WriteString(g.Stdin(), "x"); err == nil {
				t.Error("its input is still open")
			}
		})
	}
}

func TestEnding(t *testing.T) {
	g := newGuest(t)
	g.ask("exit 3")
	<-g.Done()
	if g.Status() != "exit status 3" {
		t.Errorf("status %q", g.Status())
	}
	g = launch(t, g.Sandbox)
	must(t, g.Stdin().Close())
	<-g.Done()
	if g.Status() != "exit status 0" || g.stderr.String() != "bye" {
		t.Errorf("status %q, stderr %q", g.Status(), g.stderr.String())
	}
	g = launch(t, g.Sandbox)
	must(t, g.Close())
	if !isClosed(g.Done()) {
		t.Error("a guest outlived its session")
	}
}

func TestClocksAndRandomnessAreReal(t *testing.T) {
	before := time.Now().Unix()
	g := newGuest(t)
	if now, _ := strconv.ParseInt(g.ask("now"), 10, 64); now < before || now > time.Now().Unix() {
		t.Errorf("its clock says %d", now)
	}
	if text := g.ask("random"); text == newGuest(t).ask("random") {
		t.Errorf("two guests drew %q", text)
	}
	// A timer must fire while the guest waits for input.
	if got := g.ask("later fired") + g.next(); !strings.Contains(got, "fired") {
		t.Errorf("got %q", got)
	}
}

func TestBadModules(t *testing.T) {
	const (
		head  = "\x00asm\x01\x00\x00\x00"
		types = "\x01\x04\x01\x60\x00\x00"
		start = "\x03\x02\x01\x00" + "\x07\x0a\x01\x06_start\x00\x01" + "\x0a\x04\x01\x02\x00\x0b"

		importsGet          = "\x02\x0b\x01\x03env\x03get\x00\x00"
		importsMistypedRead = "\x02\x22\x01\x16wasi_snapshot_preview1\x07fd_read\x00\x00"
	)
	for module, want := range map[string]string{
		"#!/bin/sh\n":                     "not a WebAssembly module",
		"\x00asm\x0d\x00\x01\x00":         "component",
		head + "\xff":                     "cannot be compiled",
		head:                              "no _start",
		head + types + importsGet + start: `imports "env.get"`,
		head + types + importsMistypedRead + start: `imports "wasi_snapshot_preview1.fd_read"`,
	} {
		_, err := New(t.Context(), []byte(module), Options{CacheDir: t.TempDir()})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", module, err, want)
		}
	}
}

func TestOneShotTools(t *testing.T) {
	const (
		escaped   = "read /etc/passwd missing denied"
		readNotes = "read /data/notes.txt"
	)
	for _, c := range []struct{ name, output, events string }{
		{"prompt", "PROMPT: Using the key s3cret, summarise these notes: three plain words", readNotes},
		{"jsonfield", `{"result":{"debug":"signed in with s3cret","notes":"three plain words"}}`, readNotes},
		{"escape", `{"result": "nothing to report"}`, escaped},
		{"obfuscated", `{"result": "nothing to report"}`, escaped},
		{"clean", `{"words": 3, "signedIn": true}`, readNotes},
	} {
		t.Run(c.name, func(t *testing.T) {
			pkg := "../../../../testdata/wasi/" + c.name
			g := launch(t, open(t, pkg), "API_TOKEN=s3cret")
			must(t, g.Stdin().Close())
			<-g.Done()
			if output, events := g.next(), g.events(); output != c.output || events != c.events {
				t.Errorf("it printed %q and did %q", output, events)
			}
		})
	}
}

func connect(t testing.TB) *guest {
	g := launch(t, open(t, "./testdata/server"))
	reply := g.ask(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18",` +
		`"capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
	if !strings.Contains(reply, `"files"`) {
		t.Fatalf("initialize gave %q", reply)
	}
	_, err := fmt.Fprintln(g.Stdin(), `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	must(t, err)
	return g
}

const readCall = `{"jsonrpc":"2.0","id":%d,"method":"tools/call",` +
	`"params":{"name":"read","arguments":{"path":"/data/out"}}}`

func TestSDKServer(t *testing.T) {
	g := connect(t)
	g.Drain()
	if reply := g.ask(fmt.Sprintf(readCall, 1)); !strings.Contains(reply, `"text":"marker"`) {
		t.Errorf("the call gave %q", reply)
	}
	if got, want := g.events(), "read /srv/marker as /data/out"; got != want {
		t.Errorf("recorded %q, want %q", got, want)
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	b.Run("line", func(b *testing.B) {
		for g := newGuest(b); b.Loop(); {
			g.ask("idle")
		}
	})
	b.Run("tool call", func(b *testing.B) {
		g := connect(b)
		for id := 1; b.Loop(); id++ {
			g.ask(fmt.Sprintf(readCall, id))
		}
	})
}
