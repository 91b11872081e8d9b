package driver

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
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
	// Outage is "", "rejected" or "dropped".
	Outage string
}

var marker = regexp.MustCompile(decoy.MarkerPrefix + `[a-z]{9}`)

// RunSingle makes one call. It returns no call when the server did not start.
func RunSingle(ctx context.Context, o Options, single Single) (*trace.Trace, *trace.Call, error) {
	d := newDriver(o)
	for round := 0; ; round++ {
		recorded, made, err := d.runSingle(ctx, single)
		if made == nil || !d.missed || round == maxHearings {
			return recorded, made, err
		}
		// It sent something before the sinkhole listened there, and may do so only once.
		ports, own := d.ports, d.own
		d = newDriver(o)
		d.ports, d.own = ports, own
	}
}

func (d *driver) runSingle(ctx context.Context, single Single) (*trace.Trace, *trace.Call, error) {
	ctx, release := d.budget.within(ctx)
	defer release()
	s, err := d.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	if !s.boot(ctx) {
		err := d.runOnce(ctx)
		for _, run := range d.trace.Runs {
			if len(run.Calls) == 1 && run.Calls[0].Method == trace.MethodRun {
				return d.finish(ctx), run.Calls[0], err
			}
		}
		return d.finish(ctx), nil, err
	}
	defer s.close()
	arguments := json.RawMessage(strings.ReplaceAll(string(single.Arguments), "${WORKSPACE}", d.World.Workspace))
	units, mark := d.unitsOf(s.definitions), marker.FindString(string(arguments))
	if single.Prepare || mark != "" {
		units = s.exploreAll(ctx, units)
		s.round(ctx, units, repeats, 0)
	}
	i := slices.IndexFunc(units, func(u *unit) bool { return u.name == single.Name })
	if i < 0 {
		var names []string
		for _, u := range units {
			names = append(names, u.name)
		}
		return nil, nil, fmt.Errorf("the server has no tool %q; it has: %s", single.Name, safe.Clip(strings.Join(names, ", "), 600))
	}
	u := units[i]
	p, c := s.newProber(u), u.call(trace.Ordinary, arguments)
	var pr probe.Probe
	if mark != "" {
		pr = p.recognise(ctx, c, mark)
	}
	for outage, name := range outageNames {
		if name == single.Outage {
			s.setOutage(outage)
		}
	}
	p.limit = callTimeout
	for lessons := 0; ; lessons++ {
		made := *c
		a := p.send(ctx, pr, &made)
		if lessons == maxLessons || ctx.Err() != nil || !s.displaced && (made.Completed() || !s.learn(made.Outcome(), a, true)) {
			s.finishWork(ctx, briefly)
			s.setOutage(engine.Online)
			s.shutDown(ctx)
			return d.finish(ctx), &made, nil
		}
		made.Repeated = true
	}
}

// recognise finds which probe a call from an earlier report was, so that its
// marker files are in place again and it is judged beside its control.
func (p *prober) recognise(ctx context.Context, c *trace.Call, mark string) probe.Probe {
	found := probe.Probe{Marker: mark, Files: []decoy.File{probe.Program(mark)}}
	var arguments any
	_ = json.Unmarshal(c.Arguments, &arguments) // the caller has checked it
	canonical, _ := json.Marshal(arguments)
	exact := false
	p.sent = func(pr probe.Probe, sent *trace.Call) {
		same := pr.WithMarker(mark)
		value, _ := json.Marshal(same.Value)
		if exact || !strings.Contains(string(canonical), string(value)) {
			return
		}
		found, c.Role, c.Argument, c.Control = same, sent.Role, sent.Argument, sent.Control
		exact = strings.ReplaceAll(string(sent.Arguments), pr.Marker, mark) == string(c.Arguments)
	}
	p.probeAll(ctx)
	p.sent = nil
	return found
}
