// Package proxy relays MCP messages between a client and a server, and holds both
// to a policy. What it has no reason to touch passes byte for byte.
package proxy

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mcpscan/mcpscan/guard/internal/frame"
	"github.com/mcpscan/mcpscan/guard/internal/screen"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

// Config says what a proxy checks and whom it tells.
type Config struct {
	Policy *policy.Policy
	Place  policy.Place
	// Listed turns on the policy layer, and Screen the arguments layer.
	Listed bool
	Screen *screen.Screen
	// Audit logs and lets everything pass.
	Audit bool
	// Log records an event and returns it with its id. Remedy says how to allow it.
	Log    func(audit.Event) audit.Event
	Remedy func(audit.Event) string
	// Flush returns once the kernel's refusals so far have been reported.
	Flush func()
	// Stray is given the server's output that is no message.
	Stray func(line []byte)
}

// Proxy is one session.
type Proxy struct {
	Config
	client, server output
	// checks is unset when only the kernel layer is on, and strict when only logging.
	checks, strict bool
	unsent         atomic.Int64

	mu sync.Mutex
	// pending holds the requests that await a reply, by idKey.
	pending   map[string]*request
	cancelled []*request
	// tasks gives the tool that started each task.
	tasks          map[string]string
	tools, prompts catalogue
	// held are the client's lines that wait, in order, for a listing.
	held    [][]byte
	holding sync.WaitGroup
	// logged holds the events that are recorded once.
	logged map[audit.Event]audit.Event
	// gone is closed when the server's output has ended.
	gone chan struct{}
}

// request is one that the server has been sent.
type request struct {
	key, method string
	// tool is set, or runs alone, when it runs the server's own code.
	tool      string
	runs      bool
	refusals  []audit.Event
	cancelled bool
	// own takes the next cursor, or nil, when the proxy itself asked for a list.
	own chan []byte
}

// output writes whole lines from several goroutines.
type output struct {
	mu sync.Mutex
	w  io.Writer
}

func (o *output) write(line []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, _ = o.w.Write(line) // A side that has gone shows as the end of its own output.
}

func (o *output) send(message []byte) { o.write(append(message, '\n')) }

// New returns a proxy that writes to a client and a server.
func New(c Config, client, server io.Writer) *Proxy {
	checks := c.Listed || c.Screen != nil
	return &Proxy{
		Config: c, client: output{w: client}, server: output{w: server}, checks: checks, strict: checks && !c.Audit,
		pending: map[string]*request{},
		tasks:   map[string]string{},
		logged:  map[audit.Event]audit.Event{},
		gone:    make(chan struct{}),
		tools:   catalogue{method: listTools, member: "tools", entries: map[string]*entry{}},
		prompts: catalogue{method: listPrompts, member: "prompts", entries: map[string]*entry{}},
	}
}

// FromClient relays the client's messages until they end.
func (p *Proxy) FromClient(r io.Reader) {
	p.relay(r, func(doc *frame.Doc, line []byte, err error) { p.clientLine(doc, line, err, true) })
	p.holding.Wait()
}

// FromServer relays the server's messages until they end.
func (p *Proxy) FromServer(r io.Reader) {
	p.relay(r, p.serverLine)
	close(p.gone)
}

func (p *Proxy) relay(r io.Reader, handle func(*frame.Doc, []byte, error)) {
	var doc frame.Doc
	for lines := frame.NewLines(r); ; {
		line, err := lines.Next()
		if err != nil && !errors.Is(err, frame.ErrLong) {
			return
		}
		handle(&doc, line, err)
	}
}

func blank(line []byte) bool { return len(bytes.Trim(line, " \t\r\n")) == 0 }

// verdict is what becomes of one message. The zero value passes it as it is.
type verdict struct {
	changed bool
	// message takes its place, and answer goes back to its sender.
	message, answer []byte
}

// pass judges a message, or each one of a batch, and forwards what is left. It
// returns the line to send back, if any.
func (p *Proxy) pass(line []byte, root frame.Value, to *output, judge func(frame.Value) verdict) []byte {
	var all verdict
	if root.Kind() != frame.Array {
		all = judge(root)
	} else {
		var messages, answers [][]byte
		for item := range root.Items() {
			v := judge(item)
			all.changed = all.changed || v.changed
			if !v.changed {
				v.message = item.Raw()
			}
			if v.message != nil {
				messages = append(messages, v.message)
			}
			if v.answer != nil {
				answers = append(answers, v.answer)
			}
		}
		if messages != nil {
			all.message = frame.List(messages)
		}
		if answers != nil {
			all.answer = frame.List(answers)
		}
	}
	if !all.changed {
		to.write(line)
	} else if all.message != nil {
		to.send(all.message)
	}
	return all.answer
}

// running returns the call in flight, if there is just one. The lock must be held.
func (p *Proxy) running() (only *request) {
	for _, r := range p.pending {
		if r.runs && !r.cancelled {
			if only != nil {
				return nil
			}
			only = r
		}
	}
	return only
}

const maxRefusals = 64

// Refused records what the kernel layer refused, against the one call in flight.
func (p *Proxy) Refused(rule, resource string) {
	e := audit.Event{Layer: audit.Kernel, Rule: rule, Resource: resource}
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.running()
	if r == nil {
		p.record(e)
		return
	}
	isSame := func(old audit.Event) bool { return old.Rule == rule && old.Resource == resource }
	if slices.ContainsFunc(r.refusals, isSame) {
		return
	}
	e.Tool = r.tool
	e = p.record(e)
	if len(r.refusals) < maxRefusals {
		r.refusals = append(r.refusals, e)
	}
}
