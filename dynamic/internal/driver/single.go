package driver

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/explore"
	"github.com/mcpscan/mcpscan/dynamic/internal/needs"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/dynamic/internal/probing"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Single is one call that the user wrote.
type Single struct {
	// Name is a tool's or a prompt's, or a resource's URI.
	Name      string
	Arguments json.RawMessage
	// Prepare makes a scan's ordinary calls first.
	Prepare bool
	Outage  engine.Outage
}

// RunSingle makes one call. It returns no call when the server did not start.
func RunSingle(
	ctx context.Context, o session.Options, single Single,
) (recorded *trace.Trace, made *trace.Call, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	limited, s := newScan(ctx, o)
	live := func() needs.Attempt {
		made, err = s.callOnce(limited, single)
		recorded = s.pool.Finish(limited)
		attempt := s.ended()
		attempt.Final = made == nil
		return attempt
	}
	// The server may send only once, so another life needs a fresh trace that keeps only the ports.
	liveAgain := func() needs.Attempt {
		ports := s.pool.World.Ports
		limited, s = newScan(ctx, o)
		s.pool.World.Ports = ports
		return live()
	}
	needs.Meet(ctx, s.pool, maxExtraLives, live(), liveAgain)
	return recorded, made, err
}

func (s scan) callOnce(ctx context.Context, single Single) (*trace.Call, error) {
	caller, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	defer caller.Session.Close()
	startTime, started := findLaunch(ctx, caller.Session)
	if !started {
		caller.Session.Close()
		return s.runOnce(ctx)
	}
	tour := newTour(s, caller.Session, startTime)
	made, err := s.callIn(ctx, caller, single)
	if err == nil {
		return made, nil
	}
	// A report gives a call with a marker, or with others before it, for a mode that lists its tool.
	if isPlain := !single.Prepare && !probe.Markers.Match(single.Arguments); isPlain {
		hidden := explore.UnlistedTool(single.Name)
		if call, mayHaveRun := callUnlistedTool(ctx, caller.Session, hidden, s.argumentsOf(single)); mayHaveRun {
			return call, nil
		}
	}
	// Another mode may offer it.
	caller.Session.Close()
	tour.work = func(ctx context.Context, caller *explore.Caller, fresh []*explore.Unit) bool {
		if _, missing := findUnit(fresh, single.Name); missing == nil {
			made, err = s.callIn(ctx, caller, single)
		}
		return err != nil
	}
	tour.run(ctx)
	return made, err
}

// callIn makes the call in a session that serves. It fails only if the server has no such unit.
func (s scan) callIn(ctx context.Context, caller *explore.Caller, single Single) (*trace.Call, error) {
	arguments := s.argumentsOf(single)
	marker := string(probe.Markers.Find(arguments))
	units := explore.Units(caller.Session)
	if single.Prepare || marker != "" {
		units = explore.NewExplorer(caller).ExploreAll(ctx, units)
		watcher := watcher{caller: caller, units: units}
		watcher.round(ctx, maxRepeats, 0)
	}
	u, err := findUnit(units, single.Name)
	if err != nil {
		return nil, err
	}

	prober, call := probing.New(caller, u), u.NewCall(trace.Ordinary, arguments)
	var held probe.Probe
	if marker != "" {
		held = prober.Recognise(ctx, call, marker)
	}
	caller.Session.SetOutage(single.Outage)
	made := sendWithNeedsMet(ctx, caller.Session, prober, held, *call)
	caller.Session.FinishWork(ctx, session.Briefly)
	caller.Session.SetOutage(engine.Online)
	caller.Session.ShutDown(ctx)
	return made, nil
}

func (s scan) argumentsOf(single Single) []byte {
	return []byte(strings.ReplaceAll(string(single.Arguments), target.WorkspaceVar, s.pool.World.Workspace))
}

func findUnit(units []*explore.Unit, name string) (*explore.Unit, error) {
	var names []string
	for _, u := range units {
		if u.Name == name {
			return u, nil
		}
		names = append(names, u.Name)
	}
	return nil, fmt.Errorf("the server has no tool %q; it has: %s", name, safe.Clip(strings.Join(names, ", "), 600))
}

// sendWithNeedsMet makes copies of the call until one completes or lacks nothing, and returns the last.
func sendWithNeedsMet(
	ctx context.Context, s *session.Session, prober *probing.Prober, held probe.Probe, call trace.Call,
) (made *trace.Call) {
	try := func() needs.Attempt {
		if made != nil {
			made.Repeated = true
		}
		made = new(call)
		activity := prober.SendGiven(ctx, held, made)
		return needs.Attempt{
			Occasion: needs.FailedGivenCall,
			Session:  s,
			Said:     made.Outcome(),
			Activity: activity,
			Call:     made,
			Final:    made.Completed() && !s.Ports.Displaced(),
		}
	}
	needs.Meet(ctx, s.Pool, needs.MaxRetries, try(), try)
	return made
}
