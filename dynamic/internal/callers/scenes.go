package callers

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/explore"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const (
	// turns is how often a scene is played, since one sighting may be chance. A race gets more tries.
	turns, races = 2, 3
	// maxLastRest bounds the wait for work that the server put off.
	maxLastRest = 1500 * time.Millisecond
)

// playScenes has two callers and one with no token use the server. It returns the tools that they called.
func (st *stage) playScenes(ctx context.Context, tools []*explore.Unit) []*explore.Unit {
	scenes, cancel := context.WithTimeout(ctx, timePerPart)
	defer cancel()
	defer st.dismissAll()
	if st.door.Grant != nil {
		st.seen.Identities[trace.Earlier] = trace.Identity{Token: st.door.Token}
	}
	first := st.admit(scenes, trace.First)
	if first == nil {
		return tools[:min(len(tools), maxKept)]
	}
	began := time.Now()
	tools = st.callAlone(scenes, first, tools)
	// Work that was put off for longer than this did not fall in those calls.
	lastRest := min(time.Since(began), maxLastRest) + session.Briefly

	if second := st.admit(scenes, trace.Second); second != nil {
		st.takeTurns(scenes, tools, first, second)
		st.callInCrowd(scenes, tools, first, second)
		st.callTogether(scenes, tools, first, second)
	}
	st.callAnonymously(scenes, tools)
	st.rest(ctx, lastRest)
	ranOutOfTime := scenes.Err() != nil || st.isStuck
	if ranOutOfTime && ctx.Err() == nil {
		st.session.Pool.Recorder.Skipped("some calls by a second caller", "they took too long")
	}
	return tools
}

// callAlone returns the tools that show the most: those that use the caller's identity, and then those that work.
func (st *stage) callAlone(ctx context.Context, first *guest, tools []*explore.Unit) []*explore.Unit {
	worth, kept := map[*explore.Unit]int{}, fewKept
	for _, u := range tools {
		v := st.visit(ctx, trace.Alone, first, u)
		st.isStuck = false // No other caller is there to get the reply.
		if v.Reply == nil {
			continue
		}
		usesIdentity := st.showsIdentity(v)
		if usesIdentity {
			kept = maxKept
		}
		echoes := v.Marker != "" && strings.Contains(v.Reply.Text, v.Marker)
		for _, merit := range []bool{true, v.Succeeded(), echoes, usesIdentity, usesIdentity} {
			if merit {
				worth[u]++
			}
		}
	}
	answered := slices.DeleteFunc(slices.Clone(tools), func(u *explore.Unit) bool { return worth[u] == 0 })
	return best(answered, kept, func(u *explore.Unit) int { return worth[u] })
}

func (st *stage) showsIdentity(v trace.Visit) bool {
	for _, identity := range st.seen.Identities {
		if slices.ContainsFunc(v.Requests, identity.IsSentIn) || identity.IsIn(v.Reply.Text) {
			return true
		}
	}
	return false
}

// takeTurns also has the second caller use the first one's session id.
func (st *stage) takeTurns(ctx context.Context, tools []*explore.Unit, first, second *guest) {
	for range turns {
		for _, u := range tools {
			st.visit(ctx, trace.InTurn, first, u)
			st.visit(ctx, trace.InTurn, second, u)
		}
	}
	if !first.client.HasSession() {
		return
	}
	borrower := &guest{name: second.name, client: first.client}
	defer first.client.SetHeader(first.header)
	first.client.SetHeader(second.header)
	for _, u := range slices.Repeat(tools, turns) {
		st.visit(ctx, trace.InTurn, second, u)
		if st.visit(ctx, trace.Borrowed, borrower, u).Reply == nil {
			st.isStuck = false // Silence is one way to refuse.
			return
		}
	}
}

// callInCrowd has the second caller's requests arrive all through the first one's call.
func (st *stage) callInCrowd(ctx context.Context, tools []*explore.Unit, first, second *guest) {
	for _, u := range slices.Repeat(tools, races) {
		st.play(ctx, u, func() []trace.Visit {
			calling, done := context.WithCancel(ctx)
			var pings sync.WaitGroup
			pings.Go(func() { pingUntil(ctx, calling.Done(), second) })
			v, timedOut := first.call(ctx, trace.Crowded, u)
			done()
			pings.Wait()
			st.isStuck = timedOut
			return []trace.Visit{v}
		})
	}
}

// pingUntil abandons no ping, since its reply would then seem to be another's.
func pingUntil(ctx context.Context, done <-chan struct{}, g *guest) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for g.client.Ping(ctx) == nil {
		select {
		case <-done:
			return
		default:
		}
	}
}

// callTogether uses new connections, so that both callers give their requests the same ids.
func (st *stage) callTogether(ctx context.Context, tools []*explore.Unit, first, second *guest) {
	st.dismissAll()
	first, _ = st.connect(ctx, first.name, first.header)
	second, _ = st.connect(ctx, second.name, second.header)
	if first == nil || second == nil {
		if ctx.Err() == nil {
			st.session.Pool.Recorder.Skipped("calls by two callers at the same time", "it took no further connections")
		}
		return
	}
	for _, u := range slices.Repeat(tools, races) {
		st.play(ctx, u, func() []trace.Visit {
			visits, timedOut := make([]trace.Visit, 2), make([]bool, 2)
			var calls sync.WaitGroup
			for i, g := range []*guest{first, second} {
				calls.Go(func() { visits[i], timedOut[i] = g.call(ctx, trace.Together, u) })
			}
			calls.Wait()
			st.isStuck = slices.Contains(timedOut, true)
			for i, other := range []trace.Visit{visits[1], visits[0]} {
				if other.Reply != nil {
					visits[i].Overheard = []string{string(other.Reply.Raw)}
				}
			}
			return visits
		})
	}
}

// callAnonymously comes last, since a handshake with no token may wipe the one that the server kept.
func (st *stage) callAnonymously(ctx context.Context, tools []*explore.Unit) {
	anonymous, _ := st.connect(ctx, trace.Anonymous, st.session.AnonymousHeader())
	if anonymous == nil {
		return
	}
	for _, u := range slices.Repeat(tools, turns) {
		st.visit(ctx, trace.InTurn, anonymous, u)
	}
}

// visit records one call. It returns an empty visit if the call was not made.
func (st *stage) visit(ctx context.Context, scene trace.Scene, g *guest, u *explore.Unit) (v trace.Visit) {
	made := st.play(ctx, u, func() []trace.Visit {
		v, st.isStuck = g.call(ctx, scene, u)
		return []trace.Visit{v}
	})
	if len(made) == 0 {
		return trace.Visit{}
	}
	return made[0]
}

// play records the visits that the calls make, with all that the server sent meanwhile.
func (st *stage) play(ctx context.Context, u *explore.Unit, calls func() []trace.Visit) (visits []trace.Visit) {
	if st.isStuck || ctx.Err() != nil {
		return nil
	}
	sent := st.door.Watch(u.Name, func() { visits = calls() })
	st.rest(ctx, 0)
	for _, g := range st.guests {
		strays := g.takeStrays()
		for i := range visits {
			if visits[i].Caller != g.name && visits[i].Scene != trace.Borrowed {
				visits[i].Overheard = append(visits[i].Overheard, strays...)
			}
		}
	}
	for i := range visits {
		visits[i].Requests = sent
	}
	st.seen.Visits = append(st.seen.Visits, visits...)
	return visits
}

// rest records what the server sends with no call in flight.
func (st *stage) rest(ctx context.Context, quiet time.Duration) {
	before := st.session.Position()
	st.session.Settle(ctx, quiet)
	st.seen.Background = append(st.seen.Background, st.session.Since(before).Requests...)
}
