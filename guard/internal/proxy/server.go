package proxy

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mcpscan/mcpscan/guard/internal/frame"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

const (
	maxTasks = 4096
	// maxNamed is how many of the kernel's refusals a failed call's error names.
	maxNamed = 3
	// maxUnsent bounds the memory of answers that wait for the server to read them.
	maxUnsent, goroutineSize = 8 << 20, 8 << 10
)

func (p *Proxy) serverLine(doc *frame.Doc, line []byte, err error) {
	var root frame.Value
	if err == nil {
		root, err = doc.Parse(line)
	}
	if err != nil {
		p.unreadableReply(line, err)
		return
	}
	judge := func(v frame.Value) verdict { return p.fromServer(doc, v) }
	if answer := p.pass(line, root, &p.client, judge); answer != nil {
		p.answerLater(answer)
	}
}

// answerLater does not wait, as the server may not read until it has been read.
// One that never reads loses its answers, and cannot fill the guard's memory.
func (p *Proxy) answerLater(answer []byte) {
	size := int64(len(answer)) + goroutineSize
	if p.unsent.Add(size) > maxUnsent {
		p.unsent.Add(-size)
		return
	}
	go func() {
		p.server.send(answer)
		p.unsent.Add(-size)
	}()
}

// unreadableReply keeps such a line from the client, which might join it with the
// next one into a message that was never judged.
func (p *Proxy) unreadableReply(line []byte, err error) {
	long := errors.Is(err, frame.ErrLong)
	var e audit.Event
	if long || p.checks && !blank(line) {
		e = p.recordOnce(p.malformed(err))
	}
	if !long && (!p.strict || blank(line)) {
		p.client.write(line)
	} else if answer := p.fail(guessID(line), e); answer != nil {
		p.client.send(answer)
	} else if !long {
		p.Stray(line)
	}
}

// fail ends the request that a message which cannot be passed on was to answer.
func (p *Proxy) fail(id frame.Value, e audit.Event) []byte {
	switch r := p.take(idKey(id)); {
	case r == nil:
	case r.own != nil:
		r.own <- nil
	default:
		return p.withheldError(id, r, e, false)
	}
	return nil
}

// take ends a request, once the kernel has said what it refused meanwhile.
func (p *Proxy) take(key string) *request {
	p.Flush()
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.pending[key]
	delete(p.pending, key)
	return r
}

func (p *Proxy) fromServer(doc *frame.Doc, v frame.Value) verdict {
	m, err := open(doc, v)
	if err != nil && p.checks {
		e := p.recordOnce(p.malformed(err))
		if p.strict && m.result.Kind() == frame.Absent && !m.failure.Set() {
			return verdict{changed: true}
		} else if p.strict {
			return verdict{changed: true, message: p.fail(m.id, e)}
		}
	}
	if m.method != "" {
		return p.serverInitiated(v, m)
	}
	r := p.take(idKey(m.id))
	switch {
	case r != nil:
		return p.reply(doc, v, m, r)
	case !m.id.Set() && m.failure.Set():
		return p.serverInitiated(v, m) // The server could not read some request.
	case p.checks && err == nil:
		return p.refuse(m, p.recordOnce(p.malformed(errUnasked)))
	}
	return verdict{}
}

// serverInitiated judges a notification or a request of the server's.
func (p *Proxy) serverInitiated(v frame.Value, m message) verdict {
	p.mu.Lock()
	switch m.method {
	case toolsChanged:
		p.tools.edition++
	case promptsChanged:
		p.prompts.edition++
	}
	var tool string
	if r := p.running(); r != nil {
		tool = r.tool
	}
	p.mu.Unlock()
	injected, edits := p.screenOutput(tool, v, frame.Value{}, frame.Value{})
	if injected {
		return p.refuse(m, p.record(injection(tool)))
	}
	p.noteRedaction(tool, edits)
	return p.edited(v, edits)
}

func (p *Proxy) edited(v frame.Value, edits frame.Edits) verdict {
	if len(edits) == 0 || p.Audit {
		return verdict{}
	}
	return verdict{changed: true, message: edits.Apply(v)}
}

func (p *Proxy) reply(doc *frame.Doc, v frame.Value, m message, r *request) verdict {
	// definitions is the part that is judged as such, and not as output.
	var definitions frame.Value
	var catalogue *catalogue
	switch r.method {
	case listTools:
		catalogue = &p.tools
	case listPrompts:
		catalogue = &p.prompts
	case initialize, discover:
		definitions = m.result.Get("instructions")
	case mcp.MethodCallTool:
		p.noteTask(r.tool, m.result)
	}
	if catalogue != nil {
		definitions = m.result.Get(catalogue.member)
	}
	if catalogue != nil && definitions.Set() && definitions.Kind() != frame.Array {
		doc.Ambiguous = true
	}
	ambiguous := doc.Ambiguous && !r.runs
	var kept []frame.Value
	var withheld bool
	if catalogue != nil && p.checks && !ambiguous {
		kept, withheld = p.learn(doc, catalogue, definitions)
	}
	if r.own != nil {
		var cursor []byte
		if next := m.result.Get("nextCursor"); next.Set() {
			cursor = slices.Clone(next.Raw())
		}
		r.own <- cursor
		return verdict{changed: true}
	}
	injected, edits := p.screenOutput(r.tool, v, m.id, definitions)
	var denialOf audit.Event
	if ambiguous && p.checks {
		denialOf = p.record(p.malformed(frame.ErrAmbiguous))
	} else if injected {
		denialOf = p.record(injection(r.tool))
	}
	if denialOf.Rule != "" && p.strict {
		return verdict{changed: true, message: p.withheldError(m.id, r, denialOf, m.failed())}
	}
	p.noteRedaction(r.tool, edits)
	if withheld {
		var items [][]byte
		for _, definition := range kept {
			items = append(items, edits.Apply(definition))
		}
		edits[definitions] = frame.List(items)
	} else if catalogue == nil && definitions.Set() && !p.approvesInstructions(definitions) {
		edits[definitions] = []byte(`""`)
	}
	p.nameRefusals(m, r, edits)
	return p.edited(v, edits)
}

func (p *Proxy) approvesInstructions(text frame.Value) bool {
	e := audit.Event{Tool: policy.InstructionsKey}
	switch {
	case string(text.Raw()) == `""`:
	case p.pinned():
		if digest := p.unapproved(e.Tool, text); digest != "" {
			e.Layer, e.Rule, e.Resource = audit.Policy, audit.ChangedDefinition, digest
		}
	case p.injected(e.Tool, text):
		e.Layer, e.Rule, e.Resource = audit.Arguments, audit.Instructions, audit.Reply
	}
	if e.Rule != "" {
		p.recordOnce(e)
	}
	return e.Rule == ""
}

// noteTask remembers whose output a task's result will be.
func (p *Proxy) noteTask(tool string, result frame.Value) {
	id := result.Get("task").Get("taskId").Text()
	if id == "" {
		id = result.Get("taskId").Text()
	}
	if id == "" {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.tasks) >= maxTasks {
		clear(p.tasks)
	}
	p.tasks[id] = tool
}

// nameRefusals adds what the kernel refused to the error of a call that failed.
func (p *Proxy) nameRefusals(m message, r *request, edits frame.Edits) {
	if len(r.refusals) == 0 {
		return
	}
	var note string
	for _, e := range r.refusals[max(0, len(r.refusals)-maxNamed):] {
		note += "\n" + p.explain(e)
	}
	if text := m.failure.Get("message"); text.Kind() == frame.String {
		quoted := edits.Apply(text)
		edits[text] = append(quoted[:len(quoted)-1], frame.Quote(note)[1:]...)
	} else if content := m.result.Get("content"); content.Kind() == frame.Array && m.failed() {
		var items [][]byte
		for item := range content.Items() {
			items = append(items, edits.Apply(item))
		}
		edits[content] = frame.List(append(items, fmt.Appendf(nil, `{"type":"text","text":%s}`, frame.Quote(note[1:]))))
	}
}
