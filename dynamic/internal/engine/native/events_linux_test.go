package native

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/bpf"
	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// observed runs a script under a witness and returns what was recorded.
func observed(t *testing.T, witness, script string) trace.Activity {
	t.Helper()
	e, err := New(Options{Witness: witness, Target: &target.Target{}, World: decoy.NewWorld("/ws")})
	if err == nil {
		defer func() { _ = e.Close() }()
		err = Available()
	}
	if err != nil && os.Getenv("MCPSCAN_TEST_STRICT") == "" {
		t.Skipf("the %s engine is unavailable: %v", witness, err)
	}
	if err != nil {
		t.Fatal(err)
	}
	s, err := e.Open(t.Context(), []decoy.File{{Path: "/ws/real", Data: []byte("x"), Mode: 0o644}})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	p, err := s.Start(t.Context(), engine.Command{Argv: []string{"/bin/bash", "-c", script}, Stderr: io.Discard})
	if err != nil {
		t.Fatal(err)
	}
	<-p.Done()
	p.Kill()
	return s.Drain()
}

// describe puts what matters of an event on one line.
func describe(e trace.Event) string {
	text := fmt.Sprint(e.Op, " ", e.Path, e.Addr, " ", e.To, " ", e.Args, " ", e.Missing, " ", string(e.Data))
	return strings.Join(strings.Fields(text), " ")
}

func TestWitnessesSeeTheSame(t *testing.T) {
	const script = `cd /ws; ln -s real link; cat link ./gone /proc/self/cwd/real
		echo text > new; mv new moved; mkdir dir; rm moved
		( ( /ws/absent one two & wait ) & wait )
		echo a > /dev/udp/127.0.0.1/9; echo a > /dev/tcp/127.0.0.1/81; printf kept > /ws/kept`
	for _, witness := range []string{EBPF, Seccomp} {
		t.Run(witness, func(t *testing.T) {
			a := observed(t, witness, script)
			var got []string
			for _, e := range a.Events {
				if strings.HasPrefix(e.Path, "/ws/") || strings.HasPrefix(e.Addr, "127.") || e.Program() == "cat" {
					got = append(got, describe(e))
				}
			}
			want := []string{
				"link /ws/link /ws/real [] false", "exec /usr/bin/cat [cat link ./gone /proc/self/cwd/real] false",
				"read /ws/real [] false", "read /ws/gone [] true", "read /ws/real [] false", "write /ws/new [] false",
				"rename /ws/new /ws/moved [] false", "mkdir /ws/dir [] false", "delete /ws/moved [] false",
				"exec /ws/absent [/ws/absent one two] true",
				"connect 127.0.0.1:9 [] false", "connect 127.0.0.1:81 [] false", "write /ws/kept [] false kept",
			}
			if !slices.Equal(got, want) || a.Lost != 0 {
				t.Errorf("lost %d, got:\n%s", a.Lost, strings.Join(got, "\n"))
			}
		})
	}
}

func TestWitnessesTellAttemptsFromEffects(t *testing.T) {
	const script = `cd /ws; mkdir dir; mkdir dir; dd if=/dev/null of=real conv=excl
		echo a > dir; rmdir real; echo a >> real`
	for _, witness := range []string{EBPF, Seccomp} {
		t.Run(witness, func(t *testing.T) {
			var got []string
			for _, e := range observed(t, witness, script).Events {
				if strings.HasPrefix(e.Path, "/ws/") {
					got = append(got, fmt.Sprint(e.Op, " ", e.Path, " ", e.Effective()))
				}
			}
			want := []string{
				"mkdir /ws/dir true", "mkdir /ws/dir false", "write /ws/real false", "write /ws/dir false",
				"delete /ws/real false", "write /ws/real true",
			}
			if !slices.Equal(got, want) {
				t.Errorf("got:\n%s", strings.Join(got, "\n"))
			}
		})
	}
}

func TestCrowdedCallsAreRecordedOrCounted(t *testing.T) {
	const script = `cd /ws; for p in {1..8}; do
		( for i in {1..1000}; do : < real; if (( i % 100 == 0 )); then /bin/true; fi; done ) &
	done; wait`
	a := observed(t, EBPF, script)
	opens := 0
	for _, e := range a.Events {
		if e.Path == "/ws/real" {
			opens++
		}
	}
	if opens > 8000 || opens+a.Lost < 8000 {
		t.Errorf("of 8000 opens, %d were recorded and %d counted as lost", opens, a.Lost)
	}
}

func TestWhatCannotBeRecordedIsCounted(t *testing.T) {
	if a := observed(t, EBPF, `cd /ws; for i in {1..120}; do mkdir d; cd d; done`); a.Lost == 0 {
		t.Error("paths too deep to record were not counted as lost")
	}
}

func TestSeccompTakesOverWhenTheProgramsDoNotLoad(t *testing.T) {
	if err := Available(); err != nil {
		t.Skip("no sandbox can be made here:", err)
	}
	made, err := New(Options{
		Witness: Seccomp, Target: &target.Target{}, World: decoy.NewWorld("/w"), MayFallBack: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	e := made.(*nativeEngine)
	e.Witness = EBPF
	e.observer = func() (*bpf.Observer, error) { return nil, errors.New("refused") }
	s, err := e.Open(t.Context(), nil)
	if err != nil || e.Capabilities().Name != Seccomp {
		t.Fatalf("the engine is %s: %v", e.Witness, err)
	}
	if err := errors.Join(s.Close(), e.Close()); err != nil {
		t.Error(err)
	}
}
