package recorder

import (
	"fmt"

	"github.com/mcpscan/mcpscan/internal/linux/limit"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// maxTraceBytes bounds what all of a run's calls together make us keep.
var maxTraceBytes = limit.Of(1 << 30)

// perRecord is roughly what a call, an event or a request takes beside its text.
const perRecord = 200

func (r *Recorder) count(size int) {
	if r.kept.Add(int64(size)) > int64(maxTraceBytes) {
		r.stop(fmt.Errorf("the server's replies and activity came to over %s", maxTraceBytes))
	}
}

// CountActivity adds activity that a run keeps to the trace's size.
func (r *Recorder) CountActivity(a trace.Activity) {
	size := perRecord * (len(a.Events) + len(a.Requests))
	for _, e := range a.Events {
		size += len(e.Path) + len(e.Asked) + len(e.To) + len(e.Data) + len(e.Input) + totalLength(e.Args)
	}
	for _, log := range a.Logs {
		size += perRecord + len(log.Data)
	}
	for _, request := range a.Requests {
		size += len(request.Host) + len(request.Target) + len(request.Body)
		size += len(request.Statement) + totalLength(request.Parameters)
		for name, values := range request.Header {
			size += len(name) + totalLength(values)
		}
	}
	r.count(size)
}

// CountCall adds a call to the trace's size.
func (r *Recorder) CountCall(c *trace.Call) {
	size := perRecord + len(c.Arguments)
	if c.Reply != nil {
		size += len(c.Reply.Raw) + len(c.Reply.Text)
	}
	r.count(size)
}

// CountDefinitions counts each entry twice: as it was sent, and as it was decoded.
func (r *Recorder) CountDefinitions(d mcp.Definitions) {
	size := len(d.Instructions)
	for _, tool := range d.Tools {
		size += 2 * len(tool.Raw)
	}
	for _, prompt := range d.Prompts {
		size += 2 * len(prompt.Raw)
	}
	for _, resource := range d.Resources {
		size += 2 * len(resource.Raw)
	}
	r.count(size)
}

func totalLength(texts []string) (n int) {
	for _, text := range texts {
		n += len(text)
	}
	return n
}
