package driver

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/explore"
	"github.com/mcpscan/mcpscan/dynamic/internal/modes"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/dynamic/internal/world"
	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/text/safe"
)

const (
	// maxGuesses bounds the modes that are tried in the hope of more tools.
	maxGuesses = 6
	// maxRetriesOfGuess is small, since a guess that fails is mostly wrong.
	maxRetriesOfGuess = 2
	maxModeName       = 200
)

// mode is another way to start the server.
type mode struct {
	name string
	plan world.Plan
	env  []string
	// isNamed is set for one of the config's, which is scanned whole. Of a guess, only what it adds is.
	isNamed bool
}

// visit is how the server behaved in a mode.
type visit struct {
	// failure says why it did not start.
	failure string
	// listens is set when it spoke HTTP, if only to refuse us.
	listens bool
	// added counts the units that no earlier mode had, and lost the usual tools that it lacks.
	added, lost int
}

// scopeRole is what is known of whether a token's scopes decide which tools are listed.
type scopeRole int

const (
	untried scopeRole = iota
	decisive
	irrelevant
)

// tour starts a server in each of its other modes, one after the other.
type tour struct {
	scan
	usual     world.Plan
	startTime time.Duration
	// usualUnits are those of the usual launch, and known also those of the modes so far.
	usualUnits, known []*explore.Unit
	// explored holds the units whose arguments have been sought.
	explored   []*explore.Unit
	hasNetwork bool
	scopes     scopeRole
	// work is done in each mode that has new units, and returns false to end the tour.
	work   func(ctx context.Context, main *explore.Caller, fresh []*explore.Unit) bool
	isOver bool
	// spokeHTTP is set once a launch has, and failedHTTP once the trace says why one could not.
	spokeHTTP, failedHTTP bool
	// guessed names the sets of switches that were tried.
	guessed []string
}

// newTour takes a session in which the usual launch has just started.
func newTour(s scan, first *session.Session, startTime time.Duration) *tour {
	_, hasNetwork := first.Sandbox.(engine.Network)
	units := explore.Units(first)
	scopes := irrelevant
	if first.Since(session.Position{}).Answered() && modes.ReadsScopes(s.pool.Hints) {
		scopes = untried
	}
	return &tour{
		scan:       s,
		usual:      s.pool.World.Plan(),
		startTime:  startTime,
		usualUnits: units,
		known:      slices.Clone(units),
		hasNetwork: hasNetwork,
		scopes:     scopes,
		spokeHTTP:  first.SpokeHTTP(),
	}
}

// run makes the tour. Every other sandbox must be closed, since they all share one world.
func (t *tour) run(ctx context.Context) {
	for _, variant := range t.pool.Settings.Variants {
		if seen := t.visit(ctx, t.variant(variant)); seen.failure != "" && ctx.Err() == nil {
			t.pool.Recorder.Incomplete("the variant "+variant.Name, seen.failure)
		}
	}
	t.seekTools(ctx)
	if t.hasNetwork {
		t.tryTransports(ctx)
	}
}

func (t *tour) tryTransports(ctx context.Context) {
	for _, transport := range modes.Transports(t.pool.Target, t.pool.Hints, t.usual.Launch) {
		t.tryTransport(ctx, transport)
	}
	isUnaccounted := !t.spokeHTTP && !t.failedHTTP && t.pool.Hints.ServesHTTP()
	if isUnaccounted && !t.isOver {
		t.pool.Recorder.Skipped("the HTTP transport in its source",
			"no launch turned it on; if a setting or a flag does, add it to `variants` in mcpscan.yaml")
	}
}

func (t *tour) variant(v config.Variant) mode {
	m := t.guess(modes.Mode{{Args: v.Args, Env: v.Pairs()}})
	m.name, m.isNamed = "the variant "+v.Name, true
	return m
}

func (t *tour) guess(switches modes.Mode) mode {
	m := mode{name: safe.Clip(switches.String(), maxModeName), plan: t.usual}
	m.plan.Launch, m.env = switches.Apply(t.usual.Launch)
	m.plan.Revision = "" // Another transport may speak another.
	return m
}

// isUsersChoice reports whether a switch would change a command or a variable that the user gave.
func (t *tour) isUsersChoice(s modes.Switch) bool {
	return t.pool.Target.Explicit && s.ChangesCommand() || slices.ContainsFunc(s.Variables(), t.pool.World.IsSettled)
}

// changesNothing reports whether a switch only sets a variable as it is set already.
func (t *tour) changesNothing(s modes.Switch) bool {
	if len(s.Env) != 1 {
		return false
	}
	_, env := t.pool.World.Command()
	name, value, _ := strings.Cut(s.Env[0], "=")
	return slices.Contains(env, s.Env[0]) || value == decoy.Invented && t.pool.World.HasVariable(name)
}

// sourceHasMore compares the tools so far with those that reading found. If it missed most of them,
// it cannot tell.
func (t *tour) sourceHasMore() (hasMore, canTell bool) {
	var listed []string
	found := 0
	for _, u := range t.known {
		if u.Method != mcp.MethodCallTool {
			continue
		}
		listed = append(listed, u.Name)
		if t.pool.Hints.Tool(u.Name).Name != "" {
			found++
		}
	}
	return len(t.pool.Hints.Unlisted(listed)) > 0, 2*found > len(listed)
}

func (t *tour) mayFindMore() bool {
	hasMore, canTell := t.sourceHasMore()
	return (hasMore || !canTell) && len(t.guessed) < maxGuesses
}

// seekTools turns on many switches at once, and halves a set that breaks the server or hides tools.
func (t *tour) seekTools(ctx context.Context) {
	hasMore, _ := t.sourceHasMore()
	switches := modes.Tools(t.pool.Target, t.pool.Hints, t.usual.Launch, hasMore)
	queue := modes.Group(slices.DeleteFunc(slices.DeleteFunc(switches, t.isUsersChoice), t.changesNothing))
	// The first set is always tried, since reading can miss a tool that a default turns off.
	for len(queue) > 0 && (t.guessed == nil || t.mayFindMore()) {
		m := queue[0]
		queue = queue[1:]
		if slices.Contains(t.guessed, m.String()) {
			continue
		}
		t.guessed = append(t.guessed, m.String())
		seen := t.visit(ctx, t.guess(m))
		if seen.failure == "" {
			t.seekWithoutScopes(ctx, m)
		}
		if didHarm := seen.failure != "" || seen.lost > 0; didHarm && len(m) > 1 {
			queue = append(queue, m[:len(m)/2], m[len(m)/2:])
		}
	}
	if t.scopes == untried {
		t.seekWithoutScopes(ctx, nil)
	}
	t.seekInEntries(ctx)
}

// seekInEntries tries the README's other client entries, whose credentials may bring tools of their own.
func (t *tour) seekInEntries(ctx context.Context) {
	for _, entry := range modes.Entries(t.pool.Target, t.pool.World.HasVariable) {
		if hasMore, canTell := t.sourceHasMore(); (hasMore || !canTell) && !t.isUsersChoice(entry) {
			t.visit(ctx, t.guess(modes.Mode{entry}))
		}
	}
}

// seekWithoutScopes is for a server that asks its service what its token may do, and hides the
// other tools. The sinkhole grants nothing, and a server that cannot ask mostly hides none.
func (t *tour) seekWithoutScopes(ctx context.Context, switches modes.Mode) {
	hasMore, canTell := t.sourceHasMore()
	if t.scopes == irrelevant || canTell && !hasMore {
		return
	}
	m := t.guess(switches)
	m.name = strings.TrimPrefix(m.name+", a token whose scopes are unknown", ", ")
	m.plan.Outage = engine.Dropped
	if t.visit(ctx, m).added > 0 {
		t.scopes = decisive
	} else if t.scopes == untried {
		t.scopes = irrelevant
	}
}

func (t *tour) tryTransport(ctx context.Context, transport modes.Transport) {
	var failure string
	for _, way := range slices.DeleteFunc(transport.Ways, t.isUsersChoice) {
		m := t.guess(modes.Mode{way})
		if isUsual := len(m.env) == 0 && sameLaunch(m.plan.Launch, t.usual.Launch); isUsual {
			return
		}
		seen := t.visit(ctx, m)
		if seen.listens && seen.failure != "" {
			t.pool.Recorder.Skipped("its tools over "+transport.Name, seen.failure)
		}
		if seen.listens {
			return
		}
		if failure == "" {
			failure = seen.failure
		}
	}
	if failure != "" && ctx.Err() == nil {
		t.pool.Recorder.Skipped("its "+transport.Name+" transport", failure)
		t.failedHTTP = true
	}
}

func sameLaunch(a, b target.Launch) bool {
	return slices.Equal(a.Argv, b.Argv) && slices.Equal(a.Env, b.Env)
}

// visit starts the server in a mode, and works on what is new there. A mode that shows nothing
// new leaves no mark in the trace.
func (t *tour) visit(ctx context.Context, m mode) (seen visit) {
	if t.isOver || ctx.Err() != nil {
		return seen
	}
	keep := false
	leave := t.pool.World.Enter(m.name, m.plan, m.env)
	defer func() { leave(keep) }()
	main, err := t.open(ctx)
	if err != nil {
		t.pool.Recorder.Incomplete("the server with "+m.name, err.Error())
		return seen
	}
	s := main.Session
	defer s.Close()

	seen.failure = t.start(ctx, s, m)
	seen.listens = s.SpokeHTTP()
	t.spokeHTTP = t.spokeHTTP || seen.listens
	var fresh []*explore.Unit
	if seen.failure == "" {
		listed := explore.Units(s)
		fresh, seen.lost = missingFrom(t.known, listed), countLost(t.usualUnits, listed)
		seen.added, t.known = len(fresh), append(t.known, fresh...)
		if m.isNamed {
			fresh = listed
		} else if !seen.listens {
			fresh = append(fresh, t.unlocked(ctx, main, listed)...)
		}
	}
	s.Log.Debug("another mode", "with", m.name, "worked", seen.failure == "", "http", seen.listens, "new", seen.added)
	keep = seen.listens || len(fresh) > 0
	switch {
	case len(fresh) > 0:
		t.isOver = !t.work(ctx, main, fresh)
	case seen.listens:
		var beside sync.WaitGroup
		if seen.failure == "" {
			beside.Go(func() { t.callAsSeveral(ctx, t.known) })
		}
		s.CallAsStranger(ctx)
		beside.Wait()
	default:
		s.Close()
		s.Forget()
	}
	return seen
}

// unlocked returns the known tools that get to a new dangerous line in this mode, as one does
// that is always listed and looks at a setting when it is called.
func (t *tour) unlocked(ctx context.Context, main *explore.Caller, listed []*explore.Unit) (units []*explore.Unit) {
	for _, known := range t.known {
		unrun, i := t.pool.CountUnrun(known.Name), slices.IndexFunc(listed, known.IsSame)
		if unrun == 0 || i < 0 || known.Score == explore.Unanswered {
			continue
		}
		main.CallWith(ctx, known, known.Recipe)
		if t.pool.CountUnrun(known.Name) < unrun {
			units = append(units, listed[i])
		}
	}
	return units
}

// start says why the server did not start in the mode, if it did not.
func (t *tour) start(ctx context.Context, s *session.Session, m mode) (failure string) {
	st := &starter{session: s}
	retries := maxRetriesOfLaunch
	if !m.isNamed {
		// A wrong guess may leave the server waiting for ever.
		retries, s.StartLimit = maxRetriesOfGuess, min(5*t.startTime+5*time.Second, t.pool.StartTimeout())
		defer func() { s.StartLimit = 0 }()
	}
	if !st.meetNeeds(ctx, retries) {
		return st.failure
	}
	t.pool.World.SetRevision(s.Definitions().Protocol)
	return ""
}

func missingFrom(known, listed []*explore.Unit) []*explore.Unit {
	return slices.DeleteFunc(slices.Clone(listed), func(u *explore.Unit) bool {
		return slices.ContainsFunc(known, u.IsSame)
	})
}

func countLost(usual, listed []*explore.Unit) (lost int) {
	for _, u := range usual {
		if !slices.ContainsFunc(listed, func(other *explore.Unit) bool { return other.Name == u.Name }) {
			lost++
		}
	}
	return lost
}

// exerciseFresh explores and probes some of the units that the server lists, and leaves the others alone.
func (t *tour) exerciseFresh(ctx context.Context, main *explore.Caller, fresh []*explore.Unit) bool {
	t.pool.Covered = map[[2]string]bool{}
	for _, u := range missingFrom(fresh, explore.Units(main.Session)) {
		t.pool.Covered[[2]string{u.Method, u.Name}] = true
	}
	t.earlier = t.known
	t.explored = append(t.explored, t.exercise(ctx, main, newWorkers(ctx, t.scan), t.startTime)...)
	return true
}
