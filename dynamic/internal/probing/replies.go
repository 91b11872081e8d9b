package probing

import (
	"context"
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/explore"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/dynamic/internal/sinkhole"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// probeReplies repeats the ordinary call while the tool's services give hostile replies. Each part
// of a reply is probed as an argument is, by the checks whose sink its control reaches.
func (p *Prober) probeReplies(ctx context.Context, ordinary trace.Activity) {
	answered := slices.DeleteFunc(slices.Clone(ordinary.Requests), func(r trace.Request) bool {
		return r.Protocol != trace.HTTP || !r.Answered
	})
	if len(answered) == 0 {
		return
	}
	if slices.ContainsFunc(answered, p.holdsCredential) {
		p.newReplyPart(trace.ReplyRedirect, args.URL, sinkhole.Elsewhere).sendControl(ctx)
	}
	p.newReplyPart(trace.ReplyAddress, args.URL, sinkhole.Elsewhere).probeReply(ctx)
	if !p.worksHere(ordinary) {
		return
	}
	p.newReplyPart(trace.ReplyName, args.Text, args.Plain).probeReply(ctx)

	// A tool fails on the first file that is not of its format, so that request is its last.
	last := answered[len(answered)-1]
	body := p.newReplyPart(trace.ReplyBody, args.Text, args.Plain)
	body.download = last.Host + last.Route()
	body.probeReply(ctx)
}

func (p *Prober) holdsCredential(r trace.Request) bool {
	r.Body = nil // A redirect drops it.
	text := r.Text()
	return p.session.Pool.World.Mask(text) != text
}

// worksHere reports whether the tool may do more with a reply than return it and make requests.
func (p *Prober) worksHere(ordinary trace.Activity) bool {
	runsStatement := slices.ContainsFunc(ordinary.Requests, func(r trace.Request) bool { return r.Statement != "" })
	isKnownToWork := runsStatement || p.doesMoreThanRequest()
	mayHaveFailedOnIt := p.unit.Score != explore.Completed
	return isKnownToWork || mayHaveFailedOnIt || fallsBack(ordinary, p.session.Pool.World.Workspace)
}

func (p *Prober) newReplyPart(part trace.ReplyPart, meaning args.Meaning, value string) *argument {
	slot := p.newSlot()
	slot.Reply, slot.Meaning, slot.Value = part, meaning, value
	return &argument{
		prober:  p,
		recipe:  p.unit.Recipe,
		leaf:    &args.Node{Path: string(part)},
		slot:    slot,
		control: probe.Control(slot),
		settled: map[string]bool{},
	}
}

func (a *argument) probeReply(ctx context.Context) {
	defer a.log()
	a.tryControl(ctx, a.control)
	if a.slot.Reply == trace.ReplyAddress && !a.reach.Any() {
		return // An argument that is an address gets its probes unseen, and a reply's does not.
	}
	further := slices.DeleteFunc(a.furtherProbes(), func(next planned) bool {
		return !slices.Contains(next.check.Probes.Replies, a.slot.Reply)
	})
	first := slices.DeleteFunc(a.firstProbes(), func(next planned) bool {
		isOfItsRule := func(other planned) bool { return other.check.Rule == next.check.Rule }
		return !slices.ContainsFunc(further, isOfItsRule) || a.slot.Reply == trace.ReplyBody
	})
	a.sendUntilCodeRuns(ctx, append(first, further...))
}
