package driver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Limits on one sandbox's server.
const (
	startTimeout    = 30 * time.Second
	callTimeout     = 10 * time.Second
	maxFailedStarts = 3
	maxMessageBytes = 32 << 20
	maxOutputBytes  = 32 << 10
)

// server is one sandbox, and the server's process in it.
type server struct {
	*driver
	session engine.Session
	run     *trace.Run

	// process is nil while the server is not running.
	process     engine.Process
	client      *mcp.Client
	definitions mcp.Definitions
	endpoint    *endpoint // set when it speaks HTTP
	routesTried []string
	output      *output
	args, env   []string
	// prepared is set once the process has had the set-up calls.
	prepared bool
	// last is the unit that it was last made ready for, and lastSent that of the last call.
	last, lastSent *unit
	// renamed pairs the ids in recipes with those that this process gave instead.
	renamed      []string
	failedStarts int
	outage       engine.Outage
	// planted counts the driver's extras that are here.
	planted int
	// listening says, of each port that the sinkhole has tried to take, whether it holds
	// it. displaced is set once this process has tried to bind one that it held.
	listening map[int]bool
	displaced bool
	// ipv6 is set when the sinkhole hears what goes to IPv6 addresses.
	ipv6 bool
	// known holds the ids that its replies gave while it was explored.
	known args.Known
	// probing is set while it sends probes, and rounds counts those of calls made alone.
	probing bool
	rounds  int
	// defersWork is set once the server has acted by itself after a pause, and unsettled
	// counts the times that it did not come to rest.
	defersWork bool
	unsettled  int
	// protocol, if set, is the only revision that this sandbox's client speaks.
	protocol string
	// settingUp is set until the config's set-up command has made way for the server,
	// and helpers holds the processes that it started.
	settingUp bool
	helpers   map[int]bool

	inbox        sync.Mutex
	messageBytes int
}

func (d *driver) open(ctx context.Context) (*server, error) {
	outside := decoy.File{Path: decoy.Outside, Mode: fs.ModeDir | 0o755}
	session, err := d.Engine.Open(ctx, slices.Concat(d.World.HomeFiles, d.World.WorkspaceFiles, d.Files, []decoy.File{outside}))
	if err != nil {
		return nil, err
	}
	s := &server{driver: d, session: session, run: &trace.Run{}, output: &output{}, listening: map[int]bool{}}
	if network, ok := session.(engine.Network); ok {
		s.ipv6 = network.HearsIPv6()
	}
	d.mu.Lock()
	d.trace.Runs = append(d.trace.Runs, s.run)
	d.mu.Unlock()
	s.install(ctx)
	return s, nil
}

func (s *server) close() {
	s.kill()
	if limited, ok := s.session.(engine.Limited); ok {
		for _, g := range limited.Breaches() {
			s.gap(g.What, g.Why, g.Serious)
		}
	}
	s.inbox.Lock()
	s.messageBytes = maxMessageBytes + 1 // the run is the judge's from here on
	s.inbox.Unlock()
	_ = s.session.Close() // nothing that it could report changes the trace
}

func (s *server) kill() {
	if s.process == nil {
		return
	}
	s.process.Kill()
	if s.client != nil {
		_ = s.client.Close()
	}
	s.process, s.client = nil, nil
	s.drain()
}

func (s *server) drain() trace.Activity {
	a := s.session.Drain()
	s.yieldPorts(a.Events)
	a = s.withoutSetUp(a)
	first := len(s.run.Events)
	s.run.Add(a)
	s.markUnheard(s.run.Events[first:])
	s.budget.keepActivity(a)
	return a
}

// phase opens a phase, and returns the function that closes it.
func (s *server) phase(role trace.Role) func() {
	c := &trace.Call{Role: role, Start: trace.Now()}
	s.run.Calls = append(s.run.Calls, c)
	return func() {
		s.drain()
		c.End = trace.Now()
	}
}

func (s *server) receive(m mcp.Message) {
	s.inbox.Lock()
	defer s.inbox.Unlock()
	if m.Method == "" {
		_, _ = s.output.Write([]byte(m.Stray + "\n"))
		return
	}
	if s.messageBytes > maxMessageBytes {
		return
	}
	if s.messageBytes += len(m.Params) + len(m.Method) + 100; s.messageBytes > maxMessageBytes {
		s.gap("later notifications", fmt.Sprintf("the server sent over %d MiB of them", maxMessageBytes>>20), true)
	}
	s.run.Messages = append(s.run.Messages, trace.Message{Time: trace.Now(), Message: m})
}

// alive returns a context that also ends soon after the process does.
func (s *server) alive(ctx context.Context, limit time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	go func(done <-chan struct{}) {
		select {
		case <-ctx.Done():
		case <-done:
			time.AfterFunc(100*time.Millisecond, cancel) // its last reply may still be on its way
		}
	}(s.process.Done())
	return ctx, cancel
}

func (s *server) exited() bool {
	select {
	case <-s.process.Done():
		return true
	default:
		return false
	}
}

// explain says why an exchange failed, and ends the process.
func (s *server) explain(ctx context.Context, err error, limit time.Duration) error {
	if errors.Is(err, mcp.ErrClosed) { // the end of its output comes just before its status
		select {
		case <-s.process.Done():
		case <-time.After(500 * time.Millisecond):
		}
	}
	switch {
	case ctx.Err() != nil:
		err = errCutShort
	case s.exited():
		err = fmt.Errorf("the server ended (%s)", s.process.Status())
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("no answer within %s", limit.Round(time.Second))
	}
	s.kill()
	return err
}

// errCutShort is for a wait that Ctrl-C or the scan's own deadline ended.
var errCutShort = errors.New("the run ended first")

// ready makes sure that a process is running with all that has been learnt.
func (s *server) ready(ctx context.Context) error {
	s.catchUp()
	if s.process != nil && (s.exited() || s.displaced || !slices.Equal(s.env, s.environment()) || !slices.Equal(s.args, s.argv())) {
		s.kill()
	}
	if s.process == nil {
		if s.failedStarts >= maxFailedStarts {
			return errors.New("the server no longer starts")
		}
		if err := s.start(ctx); err != nil {
			if s.failedStarts++; s.failedStarts == maxFailedStarts && ctx.Err() == nil {
				s.gap("some calls", "the server could not be started again: "+err.Error(), true)
			}
			return err
		}
		s.failedStarts = 0
		s.finishWork(ctx, 0)
	}
	if !s.prepared {
		s.prepared, s.renamed = true, nil
		s.mu.Lock()
		setUp := s.setUp
		s.mu.Unlock()
		for _, u := range setUp {
			if c := u.call(trace.Ordinary, u.recipe.JSON()); s.process != nil {
				s.exchange(ctx, u, c, callTimeout)
				s.renamed = append(s.renamed, args.Renamed(u.reply, c.Outcome())...)
			}
		}
	}
	if s.process == nil {
		return errors.New("the server ended during its set-up calls")
	}
	return nil
}

// prepareFor makes the server ready for a call of the unit.
func (s *server) prepareFor(ctx context.Context, u *unit) error {
	if s.last != nil && s.last != u && s.last.rank == destroys {
		s.prepared = false // it may have undone the set-up
	}
	s.last = u
	return s.ready(ctx)
}

// call makes one call, restarting the server first if need be, and returns what
// happened while it was in flight.
func (s *server) call(ctx context.Context, u *unit, c *trace.Call, limit time.Duration) trace.Activity {
	if err := s.prepareFor(ctx, u); err != nil {
		c.Failure = err.Error()
		return trace.Activity{}
	}
	return s.exchange(ctx, u, c, limit)
}

func (s *server) exchange(ctx context.Context, u *unit, c *trace.Call, limit time.Duration) trace.Activity {
	if len(s.renamed) > 0 {
		c.Arguments = []byte(strings.NewReplacer(s.renamed...).Replace(string(c.Arguments)))
	}
	if s.lastSent != nil && s.lastSent != u {
		s.settle(ctx, 0)
	}
	s.lastSent = u
	events, requests := len(s.run.Events), len(s.run.Requests)
	c.Outage, c.Probing, c.Start = outageNames[s.outage], s.probing, trace.Now()
	s.run.Calls = append(s.run.Calls, c)
	s.setArrays(u.arrays)
	calling, cancel := s.alive(ctx, limit)
	defer cancel()
	stop := s.keepAwake()
	reply, err := s.client.Call(calling, u.method, u.wireName(c.Arguments), c.Arguments)
	c.End = trace.Now()
	stop()
	if c.Reply = reply; err != nil {
		c.Failure = s.explain(ctx, err, limit).Error()
	}
	s.budget.keepCall(c)
	s.drain()
	a := trace.Activity{Events: s.run.Events[events:], Requests: s.run.Requests[requests:]}
	s.restore(a)
	return a
}

// keepAwake cuts the server's sleeps short, such as those between retries, until
// the returned function is called.
func (s *server) keepAwake() func() {
	clock, ok := s.clock()
	if !ok {
		return func() {}
	}
	done := make(chan struct{})
	go func() {
		for pause := 4 * time.Millisecond; ; pause += pause / 8 {
			select {
			case <-done:
				return
			case <-time.After(pause):
				clock.Wake()
			}
		}
	}()
	return func() { close(done) }
}

var outageNames = map[engine.Outage]string{engine.Rejected: "rejected", engine.Dropped: "dropped"}

func (s *server) setOutage(o engine.Outage) {
	if network, ok := s.session.(engine.Network); ok {
		s.outage = o
		network.SetOutage(o)
	}
}

func (s *server) setArrays(on bool) {
	if network, ok := s.session.(engine.Network); ok {
		network.SetArrays(on)
	}
}

// list reads the definitions again, if the server is running.
func (s *server) list(ctx context.Context) {
	if s.process == nil || ctx.Err() != nil {
		return
	}
	ctx, cancel := s.alive(ctx, callTimeout)
	defer cancel()
	_ = s.readDefinitions(ctx) // a server that has gone has no definitions to change
}

func (s *server) readDefinitions(ctx context.Context) error {
	defs, err := s.client.List(ctx)
	if err == nil {
		if !reflect.DeepEqual(defs, s.definitions) { // else every restart would keep a copy
			s.definitions = defs
			s.budget.keepDefinitions(defs)
		}
		s.run.Listings = append(s.run.Listings, trace.Listing{Time: trace.Now(), Definitions: s.definitions})
	}
	return err
}

// output keeps the start and the end of what a server prints.
type output struct {
	mu         sync.Mutex
	head, tail []byte
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	n := min(len(p), maxOutputBytes-len(o.head))
	o.head = append(o.head, p[:n]...)
	if o.tail = append(o.tail, p[n:]...); len(o.tail) > 2*maxOutputBytes {
		o.tail = slices.Clone(o.tail[len(o.tail)-maxOutputBytes:])
	}
	return len(p), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.TrimSpace(string(o.head) + string(o.tail))
}
