package proxy

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpscan/mcpscan/guard/internal/frame"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

// maxCancelled is how many cancelled requests may still be answered.
const maxCancelled = 1024

// clientLine handles a line as it arrives or, unless fresh, after it was held.
func (p *Proxy) clientLine(doc *frame.Doc, line []byte, err error, fresh bool) {
	var root frame.Value
	if err == nil {
		root, err = doc.Parse(line)
		if err == nil && !utf8.Valid(line) && p.strict {
			err = errUTF8
		}
	}
	if err != nil {
		p.unreadableRequest(line, err)
		return
	}
	if p.checks && fresh && p.hold(line, root) {
		return
	}
	judge := func(v frame.Value) verdict { return p.fromClient(doc, v) }
	if answer := p.pass(line, root, &p.server, judge); answer != nil {
		p.client.send(answer)
	}
}

func (p *Proxy) unreadableRequest(line []byte, err error) {
	long := errors.Is(err, frame.ErrLong)
	var e audit.Event
	if long || p.checks && !blank(line) {
		e = p.record(p.malformed(err))
	}
	if !long && (!p.strict || blank(line)) {
		p.server.write(line)
	} else if id := guessID(line); id.Set() && bytes.Contains(line, []byte(`"method"`)) {
		p.client.send(p.denial(id, e))
	}
}

func (p *Proxy) fromClient(doc *frame.Doc, v frame.Value) verdict {
	m, err := open(doc, v)
	if err == nil && m.method == "" {
		return verdict{} // It answers the server.
	}
	r := &request{key: idKey(m.id), method: m.method}
	s, runs := p.subjectOf(m.method, m.params)
	r.runs = runs
	switch {
	case s.catalogue != nil:
		r.tool = s.catalogue.key(s.name)
	case m.method == cancellation:
		p.cancel(idKey(m.params.Get("requestId")))
	case strings.HasPrefix(m.method, "tasks/"):
		p.mu.Lock()
		r.tool, r.runs = p.tasks[m.params.Get("taskId").Text()]
		p.mu.Unlock()
	}
	switch {
	case err != nil || !p.checks:
	case doc.Ambiguous || s.arguments.Repeats() || s.completed.Repeats():
		err = frame.ErrAmbiguous
	case r.runs && m.params.Kind() != frame.Object, s.arguments.Set() && s.arguments.Kind() != frame.Object:
		err = errShape
	case runs:
		if events := p.judge(r, s); len(events) > 0 && p.strict {
			return p.refuse(m, events[0])
		}
	}
	isForwarded := err == nil || !p.strict
	if isForwarded && r.key != "" && !p.expect(r) {
		err = errID
	}
	if err != nil && p.checks {
		return p.refuse(m, p.record(p.malformed(err)))
	}
	return verdict{}
}

// expect notes a request, unless a reply to it could be taken for another's.
func (p *Proxy) expect(r *request) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if old := p.pending[r.key]; old != nil && !old.cancelled {
		return false
	}
	p.pending[r.key] = r
	return true
}

func (p *Proxy) cancel(key string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r := p.pending[key]; r != nil && !r.cancelled {
		r.cancelled, p.cancelled = true, append(p.cancelled, r)
	}
	if len(p.cancelled) > maxCancelled {
		if oldest := p.cancelled[0]; p.pending[oldest.key] == oldest {
			delete(p.pending, oldest.key)
		}
		p.cancelled = p.cancelled[1:]
	}
}

// hold queues a line that needs a listing first, and those behind it. Answers to
// the server go ahead, since it may want them before it lists anything.
func (p *Proxy) hold(line []byte, root frame.Value) bool {
	unlisted := len(p.needs(root)) > 0
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.held) == 0 && !unlisted {
		return false
	}
	hasMethod := func(v frame.Value) bool { return v.Get("method").Set() }
	if !slices.ContainsFunc(messages(root), hasMethod) {
		return false
	}
	p.held = append(p.held, slices.Clone(line))
	if len(p.held) == 1 {
		p.holding.Go(p.release)
	}
	return true
}

func messages(root frame.Value) []frame.Value {
	if root.Kind() == frame.Array {
		return slices.Collect(root.Items())
	}
	return []frame.Value{root}
}

// release handles the held lines. Each stays in the queue until it has been sent.
func (p *Proxy) release() {
	var doc frame.Doc
	for more := true; more; {
		p.mu.Lock()
		line := p.held[0]
		p.mu.Unlock()
		root, _ := doc.Parse(line) // It was read before.
		for c, params := range p.needs(root) {
			p.list(c, params.Get("_meta"))
		}
		p.clientLine(&doc, line, nil, false)
		p.mu.Lock()
		p.held[0], p.held = nil, p.held[1:]
		more = len(p.held) > 0
		p.mu.Unlock()
	}
}
