package explore

import (
	"context"
	"errors"
	"path"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/sample"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Order says what decides the order of a caller's calls.
type Order int

// The orders.
const (
	// Fixed calls come in the same order in every scan.
	Fixed Order = iota
	// Shared calls are shared out among sandboxes, so it is chance which came before.
	Shared
)

// Caller makes calls in one session. Before each it sees that a process is serving, and
// has had the set-up calls.
type Caller struct {
	Session *session.Session
	Memory  *Memory
	Order   Order

	// setUpProcess is the number of the process whose set-up calls still hold, or 0.
	setUpProcess int
	// renamed pairs the ids in recipes with those that this process gave instead.
	renamed []string
	// lastPrepared is the unit that it last prepared for, and lastCalled that of the last call.
	lastPrepared, lastCalled *Unit
}

// Call makes one call, and returns what happened while it was in flight.
func (c *Caller) Call(ctx context.Context, u *Unit, call *trace.Call, limit time.Duration) trace.Activity {
	if err := c.Prepare(ctx, u); err != nil {
		call.Failure = err.Error()
		return trace.Activity{}
	}
	arguments := call.Arguments
	send := func() trace.Activity {
		call.Arguments = arguments // A new process may have other ids to put in them.
		return c.send(ctx, u, call, limit)
	}
	activity := send()
	if wasLimited(call, activity) && !c.Memory.isLimited(u) {
		return c.passLimit(ctx, u, call, send)
	}
	return activity
}

// CallWith makes an ordinary call with a recipe, whose input files it plants.
func (c *Caller) CallWith(ctx context.Context, u *Unit, recipe args.Recipe) (*trace.Call, trace.Activity) {
	c.plantInputs(u, recipe)
	call := u.NewCall(trace.Ordinary, recipe.JSON())
	return call, c.Call(ctx, u, call, c.Session.Pool.CallTimeout())
}

// Prepare makes the server ready for a call of the unit.
func (c *Caller) Prepare(ctx context.Context, u *Unit) error {
	if c.lastPrepared != nil && c.lastPrepared != u && c.lastPrepared.Destroys() {
		c.RepeatSetUp()
	}
	c.lastPrepared = u
	return c.Ready(ctx)
}

// RepeatSetUp has the set-up calls made again before the next call, which may find them undone.
func (c *Caller) RepeatSetUp() { c.setUpProcess = 0 }

// Ready makes sure that a process is serving, and has had the set-up calls.
func (c *Caller) Ready(ctx context.Context) error {
	if err := c.Session.Ready(ctx); err != nil {
		return err
	}
	if c.setUpProcess != c.Session.Starts() {
		c.setUp(ctx)
	}
	if c.Session.State() != session.Serving {
		return errors.New("the server ended during its set-up calls")
	}
	return nil
}

func (c *Caller) setUp(ctx context.Context) {
	c.setUpProcess, c.renamed = c.Session.Starts(), nil
	for _, u := range c.Memory.setUpUnits() {
		if c.Session.State() != session.Serving {
			return
		}
		call := u.OrdinaryCall()
		c.send(ctx, u, call, c.Session.Pool.CallTimeout())
		c.renamed = append(c.renamed, args.Renamed(u.reply, call.Outcome())...)
	}
}

func (c *Caller) send(ctx context.Context, u *Unit, call *trace.Call, limit time.Duration) trace.Activity {
	if len(c.renamed) > 0 {
		call.Arguments = []byte(strings.NewReplacer(c.renamed...).Replace(string(call.Arguments)))
	}
	if c.lastCalled != nil && c.lastCalled != u {
		c.Session.Settle(ctx, 0) // The last unit's work must not fall in this call.
	}
	c.lastCalled = u
	call.Probing = c.Order == Shared
	request := session.Request{Call: call, Name: u.wireName(call.Arguments), Limit: limit}
	return c.Session.Exchange(ctx, request)
}

// plantInputs creates the input files that a recipe names and the workspace lacks.
func (c *Caller) plantInputs(u *Unit, recipe args.Recipe) {
	world := c.Session.Pool.World
	for _, leaf := range u.Schema.Leaves {
		if leaf.Meaning != args.File || !recipe.Sends(leaf) {
			continue
		}
		name := path.Base(recipe.Text(leaf))
		file := world.Workspace + "/" + name
		if strings.HasPrefix(name, "data.") && !c.Session.Sandbox.Exists(file) {
			world.AddFile(decoy.File{Path: file, Data: sample.For(name), Mode: 0o644})
		}
	}
}
