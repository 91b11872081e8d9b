package session_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine/enginetest"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/trace"
)

func open(t *testing.T, server enginetest.Server) *session.Session {
	t.Helper()
	ctx, pool := session.NewPool(t.Context(), server.Options())
	s, err := pool.Open(ctx)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// withTool returns a server with the one tool t.
func withTool(do func(*enginetest.Process)) enginetest.Server {
	call := func(p *enginetest.Process, _ map[string]string) (string, error) {
		do(p)
		return "done", nil
	}
	return enginetest.Server{Tools: []enginetest.Tool{{Name: "t", Call: call}}}
}

func exchange(t *testing.T, s *session.Session) (*trace.Call, trace.Activity) {
	t.Helper()
	if err := s.Ready(t.Context()); err != nil {
		t.Fatal(err)
	}
	call := &trace.Call{Method: mcp.MethodCallTool, Name: "t", Arguments: []byte("{}")}
	return call, s.Exchange(t.Context(), session.Request{Call: call, Name: "t", Limit: s.Pool.CallTimeout()})
}

func expectState(t *testing.T, s *session.Session, state session.State, starts int) {
	t.Helper()
	if s.State() != state || s.Starts() != starts {
		t.Fatalf("state %d after %d starts, want %d after %d", s.State(), s.Starts(), state, starts)
	}
}

func TestCrashStopsAndReadyRestarts(t *testing.T) {
	s := open(t, withTool((*enginetest.Process).Crash))
	expectState(t, s, session.Stopped, 0)
	if call, _ := exchange(t, s); !strings.Contains(call.Failure, "the server ended") {
		t.Errorf("the call failed with %q", call.Failure)
	}
	expectState(t, s, session.Stopped, 1)
	if err := s.Ready(t.Context()); err != nil {
		t.Fatal(err)
	}
	expectState(t, s, session.Serving, 2)
	s.Close()
	expectState(t, s, session.Closed, 2)
}

func TestOnlyAChangeRestarts(t *testing.T) {
	s := open(t, withTool(func(*enginetest.Process) {}))
	exchange(t, s)
	exchange(t, s)
	expectState(t, s, session.Serving, 1)
	s.Pool.World.AddVariable("VENDOR_URL")
	exchange(t, s)
	expectState(t, s, session.Serving, 2)
}

func TestServerThatKeepsFailingIsLeftAlone(t *testing.T) {
	s := open(t, enginetest.Server{Start: func(*enginetest.Process) error { return errors.New("no") }})
	for range 5 {
		if s.Ready(t.Context()) == nil {
			t.Fatal("it is ready")
		}
	}
	expectState(t, s, session.Broken, 3)
	if gaps := s.Pool.Finish(t.Context()).Gaps; len(gaps) != 1 || !gaps[0].Serious {
		t.Errorf("gaps %v", gaps)
	}
}

func TestWorkspaceIsRestoredAfterACall(t *testing.T) {
	s := open(t, withTool(func(p *enginetest.Process) { p.Delete(enginetest.Notes) }))
	if _, activity := exchange(t, s); !activity.Has(trace.Delete) || !s.Sandbox.Exists(enginetest.Notes) {
		t.Errorf("the file is gone after %v", activity)
	}
}

func TestSinkholeFollowsTheServerToANewPort(t *testing.T) {
	s := open(t, withTool(func(p *enginetest.Process) { p.Send("192.0.2.1:2525", "hello") }))
	_, first := exchange(t, s)
	_, second := exchange(t, s)
	if !first.Events[0].Unheard || second.Events[0].Unheard || len(second.Requests) != 1 {
		t.Errorf("first %+v, then %+v", first, second)
	}
}
