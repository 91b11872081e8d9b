// Package driver decides what to call. It starts a server, learns how to reach
// its tools, probes them, and records it all in a trace. It gives no verdict.
package driver

import (
	"context"
	"fmt"
	"net/netip"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/args"
	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/decoy"
	"github.com/mcpscan/mcpscan/internal/hint"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Options say what to drive.
type Options struct {
	Engine engine.Engine
	Target *target.Target
	World  *decoy.World
	Hints  hint.Hints
	// Launches are the ways to try. Program, if set, goes before their arguments.
	Launches []target.Launch
	Program  string
	// Files are planted beside the world's.
	Files []decoy.File
	// WASI is set for an engine that has no programs or network, and whose
	// target may be a tool that prints and exits.
	WASI bool
	// Idle is how long, at least, the server is watched with no call in flight.
	Idle     time.Duration
	Progress func(status string)
	// Listens is where the server binds, for an engine that cannot see that.
	Listens netip.AddrPort
}

// maxWorkers bounds the sandboxes that probe at once, beside the one that idles.
const maxWorkers = 4

type driver struct {
	Options
	// launch is the one that works, and protocol the revision that it speaks.
	launch   target.Launch
	protocol string
	known    args.Known

	// mu guards what follows, and the world, which changes as the server asks for things.
	mu    sync.Mutex
	trace *trace.Trace
	// extras are the stand-ins and files that the server turned out to need,
	// and ports the ones that it expects an answer on.
	extras []decoy.File
	ports  []int
	// setUp holds the calls that a fresh process needs before others work.
	setUp []*unit
}

func newDriver(o Options) *driver {
	t := &trace.Trace{
		Server: o.Target.Name, Dependencies: o.Target.Dependencies, Project: o.Target.Project, Dir: o.Target.Dir,
		Home: decoy.Home, Workspace: o.World.Workspace, Originals: map[string][]byte{},
	}
	for _, f := range o.World.WorkspaceFiles {
		if f.Mode.IsRegular() && f.Link == "" {
			t.Originals[f.Path] = f.Data
		}
	}
	return &driver{Options: o, trace: t}
}

// Run exercises the server. An error means that no sandbox could be made: all
// that the server does wrong is in the trace.
func Run(ctx context.Context, o Options) (*trace.Trace, error) {
	d := newDriver(o)
	main, err := d.boot(ctx)
	if main == nil {
		return d.finish(ctx), err
	}
	defer main.close()
	main.checkTransport(ctx)
	units := d.unitsOf(main.definitions)

	// Probing happens in other sandboxes, which start while this one finds out
	// how each tool is reached. This one then idles undisturbed.
	queue, explored := make(chan *unit), make(chan struct{})
	var workers sync.WaitGroup
	for range workersFor(units) {
		workers.Go(func() { d.work(ctx, explored, queue) })
	}
	units = main.exploreAll(ctx, units)
	close(explored)
	probed := make(chan struct{})
	go func() {
		d.hand(units, queue)
		workers.Wait()
		close(probed)
	}()
	main.watch(ctx, units, probed)
	<-probed
	return d.finish(ctx), nil
}

// workersFor weighs the cost of starting a server against the probes to share.
func workersFor(units []*unit) int {
	const slotsPerWorker = 25
	slots := 0
	for _, u := range units {
		slots += len(u.schema.Leaves)
	}
	return min(1+slots/slotsPerWorker, maxWorkers, max(runtime.GOMAXPROCS(0), 2))
}

// hand queues the costliest units first, so that the workers end together, and
// those that destroy things last.
func (d *driver) hand(units []*unit, queue chan<- *unit) {
	defer close(queue)
	cost := func(u *unit) int {
		if u.rank == destroys {
			return 0
		}
		return len(u.schema.Leaves) * int(u.took.Microseconds()+1000)
	}
	for i, u := range slices.SortedStableFunc(slices.Values(units), func(a, b *unit) int { return cost(b) - cost(a) }) {
		queue <- u
		d.Progress(fmt.Sprintf("probing %d of %d: %s", i+1, len(units), u.name))
	}
}

func (d *driver) work(ctx context.Context, explored <-chan struct{}, queue <-chan *unit) {
	s, err := d.open(ctx)
	if err == nil {
		defer s.close()
		_ = s.start(ctx) // the first call tries again, and reports a failure
	}
	<-explored
	for u := range queue {
		if err != nil {
			d.gap("probes of "+u.name, err.Error(), true)
		} else if ctx.Err() == nil {
			s.probeUnit(ctx, u)
		}
	}
	if err == nil {
		s.list(ctx)
		s.shutDown(ctx)
	}
}

func (d *driver) gap(what, why string, serious bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if g := (trace.Gap{What: what, Why: why, Serious: serious}); !slices.Contains(d.trace.Gaps, g) {
		d.trace.Gaps = append(d.trace.Gaps, g)
	}
}

func (d *driver) finish(ctx context.Context) *trace.Trace {
	if ctx.Err() != nil {
		d.gap("the rest of the run", context.Cause(ctx).Error(), true)
	}
	d.trace.Decoys = d.World.Decoys
	return d.trace
}
