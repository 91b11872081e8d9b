// Package driver decides what to call. It starts a server, learns how to reach
// its tools, probes them, and records it all in a trace. It gives no verdict.
package driver

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Options say what to drive.
type Options struct {
	Engine   engine.Engine
	Target   *target.Target
	World    *decoy.World
	Hints    hint.Hints
	Settings config.Settings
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
	// SpeaksMCP is set for a WASI module that is known to be a server.
	SpeaksMCP bool
}

// maxWorkers bounds the sandboxes that probe at once.
const maxWorkers = 6

// plan is how the server is started.
type plan struct {
	launch target.Launch
	// protocol is the revision that it is known to speak, if any.
	protocol string
	outage   engine.Outage
	arrays   bool
	// current ends when the plan is given up.
	current context.Context
	abandon func()
}

func (d *driver) currentPlan() plan {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.plan
}

func (d *driver) replan(p plan) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.plan.abandon != nil {
		d.plan.abandon()
	}
	d.plan = p
	d.plan.current, d.plan.abandon = context.WithCancel(context.Background())
}

type driver struct {
	Options
	startedIn time.Duration
	// shellUsers are the units whose ordinary call starts a shell.
	shellUsers []*unit
	budget     budget

	// mu guards what follows, and the world, which changes as the server asks for things.
	mu    sync.Mutex
	trace *trace.Trace
	plan  plan
	// extras are the stand-ins and files that the server turned out to need,
	// and ports the ones that it expects an answer on.
	extras []decoy.File
	ports  []int
	// own holds the ports that the server binds.
	own map[int]bool
	// missed is set when something went to one of ports before the sinkhole listened
	// there, and causes repeat the calls in which that happened.
	missed bool
	causes []func(context.Context, *server)
	// setUp holds the calls that a fresh process needs before others work.
	setUp []*unit
}

func newDriver(o Options) *driver {
	t := &trace.Trace{
		Server: o.Target.Name, Dependencies: o.Target.Dependencies, Project: o.Target.Project, Dir: o.Target.Dir,
		Home: decoy.Home, Workspace: o.World.Workspace, Originals: map[string][]byte{},
	}
	t.Runtime, t.Variables, t.Mentioned = o.Target.Runtime, slices.Clone(o.Hints.Env), o.Hints.Hosts
	if kind := o.Target.Kind; kind == target.Node || kind == target.Python || kind == target.Go {
		t.Language = string(kind)
	}
	for _, s := range o.Target.Settings {
		t.Variables = append(t.Variables, s.Name)
	}
	for _, pair := range o.Launches[0].Env {
		name, _, _ := strings.Cut(pair, "=")
		t.Variables = append(t.Variables, name)
	}
	for _, f := range o.World.WorkspaceFiles {
		if f.Mode.IsRegular() && f.Link == "" {
			t.Originals[f.Path] = f.Data
		}
	}
	d := &driver{Options: o, trace: t, own: map[int]bool{}}
	d.replan(plan{launch: o.Launches[0]})
	d.supplyDeclared()
	return d
}

// Run exercises the server. An error means that no sandbox could be made: all
// that the server does wrong is in the trace.
func Run(ctx context.Context, o Options) (*trace.Trace, error) {
	d := newDriver(o)
	ctx, release := d.budget.within(ctx)
	defer release()
	main, err := d.open(ctx)
	if err != nil {
		return nil, err
	}
	// A second sandbox starts at once, in the hope that the first launch works.
	queue := make(chan *unit)
	var workers sync.WaitGroup
	helping, dismiss := context.WithCancel(ctx)
	defer dismiss()
	hire := func() { workers.Go(func() { d.work(helping, queue) }) }
	hire()
	if !main.boot(ctx) {
		dismiss()
		close(queue)
		workers.Wait()
		err := d.runOnce(ctx)
		return d.finish(ctx), err
	}
	defer main.close()
	main.checkTransport(ctx)
	units := main.exploreAll(ctx, d.withoutSkipped(d.unitsOf(main.definitions)))

	// A server that must be watched in real time idles undisturbed while the
	// others probe. Otherwise it takes its share first.
	shares := d.Idle == 0
	for range max(d.workersFor(units)-boolInt(shares), 1) - 1 {
		hire()
	}
	workers.Go(func() { d.callInOtherEra(ctx, units) })
	probed := make(chan struct{})
	go func() {
		d.hand(units, queue)
		workers.Wait()
		close(probed)
	}()
	main.round(ctx, units, repeats, briefly)
	if main.list(ctx); shares {
		for u := range queue {
			main.probeUnit(ctx, u)
		}
	}
	main.watch(ctx, units, probed)
	<-probed
	d.hearAgain(ctx, units)
	return d.finish(ctx), nil
}

// cost estimates how long a unit's probes take.
func (u *unit) cost() time.Duration {
	const callsPerArgument = 10
	return time.Duration(callsPerArgument*len(u.schema.Leaves)*(1+len(u.branches))) * min(u.took+time.Millisecond, time.Second)
}

// workersFor weighs the time to start a server against the probes to share. It
// goes beyond the number of processors only for work that is mostly waiting.
func (d *driver) workersFor(units []*unit) int {
	var total time.Duration
	for _, u := range units {
		total += u.cost()
	}
	perStart := int(total / (d.startedIn + time.Millisecond))
	return min(max(min(perStart/4, runtime.GOMAXPROCS(0)), int(total/time.Minute), 1), maxWorkers)
}

// hand queues the costliest units first, so that the workers end together, and
// those that destroy things last.
func (d *driver) hand(units []*unit, queue chan<- *unit) {
	defer close(queue)
	for i, u := range slices.SortedStableFunc(slices.Values(units), func(a, b *unit) int {
		return cmp.Or(boolInt(a.rank == destroys)-boolInt(b.rank == destroys), cmp.Compare(b.cost(), a.cost()))
	}) {
		queue <- u
		d.Progress(fmt.Sprintf("probing %d of %d: %s", i+1, len(units), u.name))
	}
}

func (d *driver) work(ctx context.Context, queue <-chan *unit) {
	s, err := d.open(ctx)
	if err != nil {
		for u := range queue {
			d.addGap(trace.Gap{What: "probes of " + u.name, Why: err.Error(), Serious: true, Unprobed: u.name})
		}
		return
	}
	defer s.close()
	// A launch that hangs must not hold this sandbox up once another is found.
	hopeful, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(d.currentPlan().current, cancel)
	_ = s.start(hopeful) // the first call tries again, and reports a failure
	stop()
	cancel()
	s.finishWork(ctx, 0)
	for u := range queue {
		s.probeUnit(ctx, u)
	}
	if s.process != nil { // probes may wait in a queue of the server's
		s.idle(ctx, briefly)
	}
	s.shutDown(ctx)
}

func (d *driver) gap(what, why string, serious bool) {
	d.addGap(trace.Gap{What: what, Why: why, Serious: serious})
}

func (d *driver) addGap(g trace.Gap) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.Contains(d.trace.Gaps, g) {
		d.trace.Gaps = append(d.trace.Gaps, g)
	}
}

func (d *driver) finish(ctx context.Context) *trace.Trace {
	if ctx.Err() != nil {
		d.gap("the rest of the run", context.Cause(ctx).Error(), true)
	}
	d.trace.Decoys = d.World.Decoys
	d.plan.abandon()
	return d.trace
}
