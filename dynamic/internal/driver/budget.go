package driver

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/mcpscan/mcpscan/internal/linux/limit"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// maxTraceBytes bounds what all of a run's calls together make us keep.
var maxTraceBytes = limit.Of(1 << 30)

// perRecord is roughly what a call, an event or a request takes beside its text.
const perRecord = 200

// budget ends a run whose trace has grown too large.
type budget struct {
	kept atomic.Int64
	end  context.CancelCauseFunc
}

// within returns a context that ends when the budget is spent.
func (b *budget) within(ctx context.Context) (context.Context, func()) {
	ctx, b.end = context.WithCancelCause(ctx)
	return ctx, func() { b.end(nil) }
}

func (b *budget) keep(size int) {
	if b.kept.Add(int64(size)) > int64(maxTraceBytes) && b.end != nil {
		b.end(fmt.Errorf("the server's replies and activity came to over %s", maxTraceBytes))
	}
}

func (b *budget) keepActivity(a trace.Activity) {
	size := perRecord * (len(a.Events) + len(a.Requests))
	for _, e := range a.Events {
		size += len(e.Path) + len(e.Asked) + len(e.To) + len(e.Data) + length(e.Args)
	}
	for _, r := range a.Requests {
		size += len(r.Host) + len(r.Target) + len(r.Body) + len(r.Statement) + length(r.Parameters)
		for name, values := range r.Header {
			size += len(name) + length(values)
		}
	}
	b.keep(size)
}

func (b *budget) keepCall(c *trace.Call) {
	if b.keep(perRecord + len(c.Arguments)); c.Reply != nil {
		b.keep(len(c.Reply.Raw) + len(c.Reply.Text))
	}
}

// keepDefinitions counts each entry twice: as it was sent, and as it was decoded.
func (b *budget) keepDefinitions(d mcp.Definitions) {
	size := len(d.Instructions)
	for _, t := range d.Tools {
		size += 2 * len(t.Raw)
	}
	for _, p := range d.Prompts {
		size += 2 * len(p.Raw)
	}
	for _, r := range d.Resources {
		size += 2 * len(r.Raw)
	}
	b.keep(size)
}

func length(texts []string) (n int) {
	for _, text := range texts {
		n += len(text)
	}
	return n
}
