// Package session runs a server in one sandbox. It starts it, talks to it, waits for it to
// come to rest and records all that it does. What to call is for others to decide.
package session

import (
	"context"
	"log/slog"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/recorder"
	"github.com/mcpscan/mcpscan/dynamic/internal/runtimes"
	"github.com/mcpscan/mcpscan/dynamic/internal/world"
	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// Options say what to run, and where.
type Options struct {
	Engine   engine.Engine
	Runtime  runtimes.Runtime
	Target   *target.Target
	Decoys   *decoy.World
	Hints    hint.Hints
	Settings config.Settings
	// Launches are the ways to try. Program, if set, goes before their arguments.
	Launches []target.Launch
	Program  string
	// Files are planted beside the decoys.
	Files []decoy.File
	// Idle is how long, at least, the server is watched with no call in flight.
	Idle time.Duration
	// Listens is where the server binds, for an engine that cannot see that.
	Listens netip.AddrPort
	// SpeaksMCP is set for a target that is known to be a server, on an engine that also runs one-shot tools.
	SpeaksMCP bool

	// Progress is told what is being done, and Log what is tried and why. A pool masks both.
	Progress func(status string)
	Log      *slog.Logger
}

// Pool opens the sessions of one run, and holds what they share.
type Pool struct {
	Options
	World    *world.World
	Recorder *recorder.Recorder
	// Covered holds the method and name of each unit that is left alone, since an earlier mode had it.
	Covered map[[2]string]bool

	// watched lists the lines that the runtime reports, as the trace does.
	watched []rules.Location
	// linesRun holds the indexes of those that ran in any session.
	linesRun sync.Map
	opened   atomic.Int32
}

// NewPool starts a run. The returned context ends when its trace has grown too large.
func NewPool(ctx context.Context, o Options) (context.Context, *Pool) {
	ctx, stop := context.WithCancelCause(ctx)
	t := newTrace(o)
	p := &Pool{
		Options:  o,
		World:    world.New(o.Decoys, o.Target.Settings, o.Program, o.Launches[0]),
		Recorder: recorder.New(t, stop),
		watched:  t.Watched,
	}
	p.Progress = func(status string) { o.Progress(p.World.Mask(status)) }
	p.Log = slog.New(maskingHandler{o.Log.Handler(), p.World.Mask})
	return ctx, p
}

func newTrace(o Options) *trace.Trace {
	t := &trace.Trace{
		Server:       o.Target.Name,
		Dependencies: o.Target.Dependencies,
		Project:      o.Target.Project,
		Dir:          o.Target.Dir,
		Home:         decoy.Home,
		Workspace:    o.Decoys.Workspace,
		Language:     o.Runtime.Language(),
		Runtime:      o.Target.Runtime,
		Variables:    slices.Clone(o.Hints.Env),
		Mentioned:    o.Hints.Hosts,
		Watched:      o.Hints.RunningSinks(),
		Originals:    map[string][]byte{},
	}
	for _, setting := range o.Target.Settings {
		t.Variables = append(t.Variables, setting.Name)
	}
	for _, pair := range o.Launches[0].Env {
		name, _, _ := strings.Cut(pair, "=")
		t.Variables = append(t.Variables, name)
	}
	for _, f := range o.Decoys.WorkspaceFiles {
		if f.Mode.IsRegular() && f.Link == "" {
			t.Originals[f.Path] = f.Data
		}
	}
	return t
}

// Open makes a sandbox in which the server is installed and not yet started.
func (p *Pool) Open(ctx context.Context) (*Session, error) {
	sandbox, err := p.Engine.Open(ctx, slices.Concat(p.World.InitialFiles(), p.Files))
	if err != nil {
		return nil, err
	}
	run := p.Recorder.NewRun()
	run.Mode = p.World.Mode()
	s := &Session{
		Pool:    p,
		Sandbox: sandbox,
		Ports:   newPorts(sandbox, p.World.Ports),
		Log:     p.Log.With("sandbox", p.opened.Add(1)),
		run:     run,
		inbox:   &inbox{run: run, recorder: p.Recorder, output: &output{}},
	}
	s.install(ctx)
	return s, nil
}

// Finish returns the trace, once every session is closed.
func (p *Pool) Finish(ctx context.Context) *trace.Trace {
	if ctx.Err() != nil {
		p.Recorder.Incomplete("the rest of the run", context.Cause(ctx).Error())
	}
	capabilities := p.Engine.Capabilities()
	for _, gap := range capabilities.Unexamined {
		p.Recorder.Gap(gap)
	}
	return p.Recorder.Finish(capabilities.Name, p.World.Decoys())
}

// CountUnrun counts the watched lines of a tool that no session has seen run.
func (p *Pool) CountUnrun(tool string) (count int) {
	for _, sink := range p.Hints.Tool(tool).Sinks {
		index := slices.Index(p.watched, sink.Running)
		if _, ran := p.linesRun.Load(index); index >= 0 && !ran {
			count++
		}
	}
	return count
}
