package probing

import (
	"context"
	"encoding/json"
	"path"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// sentProbe is a probe with the call that carried it.
type sentProbe struct {
	probe probe.Probe
	call  *trace.Call
}

// send plants the probe's files, makes its call and clears the workspace of them.
func (p *Prober) send(ctx context.Context, sent probe.Probe, call *trace.Call) trace.Activity {
	call.Marker, call.Variant, call.Aim = sent.Marker, sent.Variant, sent.Aim
	call.Unplanted = !p.plant(sent)
	activity := p.caller.Call(ctx, p.unit, call, p.timeout)
	for _, f := range sent.Files {
		isInWorkspace := paths.SlashHolds(p.session.Pool.World.Workspace, f.Path)
		if isInWorkspace && strings.Contains(f.Path, decoy.MarkerPrefix) || f.Link == decoy.Outside {
			_ = p.session.Sandbox.Remove(f.Path) // Other tools would come across it.
		}
	}
	if call.Reply != nil {
		p.replyBytes += len(call.Reply.Raw)
	}
	p.sent = append(p.sent, sentProbe{sent, call})
	return activity
}

// plant reports whether all that lies at the probe's aim could be planted.
func (p *Prober) plant(sent probe.Probe) (atAim bool) {
	sandbox := p.session.Sandbox
	for _, file := range sent.Remove {
		_ = sandbox.Remove(file) // What stays is only in the way of this probe.
	}
	if sandbox.Plant(sent.Files...) == nil {
		return true
	}
	// Some places are read-only, so each file gets its own try.
	atAim = true
	for _, f := range sent.Files {
		isAtAim := sent.Aim != "" && strings.HasPrefix(f.Path, path.Dir(sent.Aim))
		if sandbox.Plant(f) != nil && isAtAim {
			atAim = false
		}
	}
	return atAim
}

// SendGiven makes a call that the user wrote, with the files of the probe that it holds, if any.
func (p *Prober) SendGiven(ctx context.Context, held probe.Probe, call *trace.Call) trace.Activity {
	p.timeout = p.session.Pool.CallTimeout()
	return p.send(ctx, held, call)
}

// Recognise probes the unit to find which probe a call from an earlier report was. It gives the
// call that probe's role, so that it is judged beside its control, and returns the probe.
func (p *Prober) Recognise(ctx context.Context, call *trace.Call, marker string) probe.Probe {
	p.Run(ctx)
	var arguments any
	_ = json.Unmarshal(call.Arguments, &arguments) // The caller has checked them.
	canonical, _ := json.Marshal(arguments)

	found := probe.Probe{Marker: marker}.WithProgram()
	for _, sent := range p.sent {
		candidate := sent.probe.WithMarker(marker)
		value, _ := json.Marshal(candidate.Value)
		remarked := strings.ReplaceAll(string(sent.call.Arguments), sent.probe.Marker, marker)
		isSameCall := remarked == string(call.Arguments)
		wasOfGroup := sent.call.Argument == ""
		holdsValue := isSameCall || strings.Contains(string(canonical), string(value))
		if wasOfGroup || !holdsValue {
			continue
		}
		found = candidate
		call.Role, call.Rule = sent.call.Role, sent.call.Rule
		call.Argument, call.Control = sent.call.Argument, sent.call.Control
		if isSameCall {
			break
		}
	}
	return found
}
