package probing

import (
	"context"
	"slices"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// callWithoutSavedLogins repeats the ordinary call without the saved logins that were planted for
// the server and that it read. It may then log in, and show how it saves one itself.
func (p *Prober) callWithoutSavedLogins(ctx context.Context, ordinary trace.Activity) {
	saved := p.savedLoginsIn(ordinary)
	if len(saved) == 0 {
		return
	}
	sandbox := p.session.Sandbox
	removeAll := func() {
		for _, f := range saved {
			_ = sandbox.Remove(f.Path) // One that stays is only read again.
		}
	}
	removeAll()
	first := p.callOrdinarily(ctx, p.unit.Recipe)
	if first.Has(trace.Write) { // An effect is a tool's only if it recurs.
		removeAll()
		p.callOrdinarily(ctx, p.unit.Recipe)
	}
	removeAll()
	_ = sandbox.Plant(saved...) // They were planted there before.
}

func (p *Prober) savedLoginsIn(a trace.Activity) []decoy.File {
	world := p.session.Pool.World
	decoys := world.Decoys()
	return slices.DeleteFunc(world.InitialFiles(), func(f decoy.File) bool {
		isOwn := slices.ContainsFunc(decoys, func(d decoy.Decoy) bool { return d.Given && d.Path == f.Path })
		readsIt := func(e trace.Event) bool { return e.Op == trace.Read && e.Path == f.Path }
		return !isOwn || !slices.ContainsFunc(a.Events, readsIt)
	})
}
