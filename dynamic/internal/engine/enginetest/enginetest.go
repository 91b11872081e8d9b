// Package enginetest is an engine for tests. Its servers are Go functions that report their
// own system calls, so nothing is run and no sandbox is needed.
package enginetest

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/runtimes"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/dynamic/internal/shape"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Workspace is the decoy workspace.
const Workspace = "/ws"

// Server is a fake MCP server.
type Server struct {
	// Start, if set, runs first. An error is printed, and ends the process.
	Start func(*Process) error
	Tools []Tool
}

// Tool is one of its tools. All its arguments are required strings.
type Tool struct {
	Name      string
	Arguments []string
	// Offered, if set, says whether the process lists it.
	Offered func(*Process) bool
	// Call returns the reply's text, or its error.
	Call func(p *Process, arguments map[string]string) (string, error)
}

// Options returns those of a run of the server, with one launch for each program that is named.
func (s Server) Options(programs ...string) session.Options {
	launches := []target.Launch{{Argv: []string{"/bin/server"}}}
	if len(programs) > 0 {
		launches = nil
	}
	for _, program := range programs {
		launches = append(launches, target.Launch{Argv: []string{program}})
	}
	return session.Options{
		Engine:   fakeEngine{s},
		Runtime:  runtimes.For(&target.Target{Kind: target.Go}),
		Target:   &target.Target{Name: "fake", Dir: "/project", Project: "/project"},
		Decoys:   decoy.NewWorld(Workspace),
		Launches: launches,
		Progress: func(string) {},
		Log:      slog.New(slog.DiscardHandler),
	}
}

type fakeEngine struct{ server Server }

func (fakeEngine) Capabilities() engine.Capabilities {
	return engine.Capabilities{Name: "fake", Processes: true, StartTimeout: 10 * time.Second}
}

func (e fakeEngine) Open(_ context.Context, files []decoy.File) (engine.Sandbox, error) {
	s := &sandbox{server: e.server, files: map[string]decoy.File{}, ports: slices.Clone(engine.UsualPorts)}
	return s, s.Plant(files...)
}

func (fakeEngine) Close() error { return nil }

// sandbox is a set of files and ports. It implements engine.Network.
type sandbox struct {
	server Server

	mu       sync.Mutex
	files    map[string]decoy.File
	ports    []int
	activity trace.Activity
}

func (s *sandbox) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
}

func (s *sandbox) Plant(files ...decoy.File) error {
	for _, f := range files {
		s.change(func() { s.files[f.Path] = f })
	}
	return nil
}

func (s *sandbox) Remove(path string) error {
	isInside := func(file string, _ decoy.File) bool { return paths.SlashHolds(path, file) }
	s.change(func() { maps.DeleteFunc(s.files, isInside) })
	return nil
}

func (s *sandbox) Exists(path string) (exists bool) {
	s.change(func() { _, exists = s.files[path] })
	return exists
}

func (s *sandbox) Drain() (activity trace.Activity) {
	s.change(func() { activity, s.activity = s.activity, trace.Activity{} })
	return activity
}

func (s *sandbox) Answer(port int) error {
	s.change(func() { s.ports = append(s.ports, port) })
	return nil
}

func (s *sandbox) Release(port int) {
	s.change(func() { s.ports = slices.DeleteFunc(s.ports, func(held int) bool { return held == port }) })
}

func (*sandbox) Dial(context.Context, string) (net.Conn, error) {
	return nil, errors.New("a fake server speaks no HTTP")
}

func (*sandbox) HearsIPv6() bool         { return true }
func (*sandbox) SetOutage(engine.Outage) {}
func (*sandbox) SetShapes(shape.View)    {}
func (*sandbox) OnPolling(func())        {}
func (*sandbox) Close() error            { return nil }
