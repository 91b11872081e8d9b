package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"sync"
)

// ErrClosed means that the server's output ended or broke a limit.
var ErrClosed = errors.New("the connection to the server ended")

// LateReply is the Method of a Message that answers a request nobody waits for.
const LateReply = "late-reply"

// Options configure a client.
type Options struct {
	// Roots are absolute paths, given to the server as file URIs.
	Roots []string
	// OnMessage is called for one message at a time, in order, and before any
	// later reply is delivered. It must not call the client.
	OnMessage func(Message)
	// Protocol is the revision that an earlier connection to the same server
	// settled on, if there was one. It saves Connect from probing.
	Protocol string
	// Insist keeps Connect from trying any other revision than Protocol.
	Insist bool
}

// Client talks to one server. Once connected, it is safe for concurrent use.
type Client struct {
	options   Options
	transport transport

	delivering sync.Mutex // orders frames from concurrent HTTP streams

	done chan struct{}
	err  error // why done was closed

	mu      sync.Mutex
	lastID  int64
	pending map[int64]chan outcome
	// unsure is set while an error with no id could be about something other
	// than a request: some servers answer notifications.
	unsure bool
	server serverInfo
	tools  map[string]toolNeeds // nil until tools have been listed
}

// transport carries frames to the server. What comes back goes to the client's
// splitter.
type transport interface {
	// send hands over a frame. It does not wait for a request's reply. ctx ends
	// when the sender has lost interest.
	send(ctx context.Context, out outgoing) error
	// post sends without blocking, and drops the frame if the server is not
	// taking any.
	post(out outgoing)
	close() error
}

// outgoing is an encoded frame, with the parts of it that HTTP repeats.
type outgoing struct {
	data     []byte
	id       int64 // zero unless it is a request
	method   string
	params   members
	protocol string
}

// outcome is a response, or the reason that none will come.
type outcome struct {
	result, failure json.RawMessage
	err             error
}

func (o outcome) ok() bool { return o.err == nil && o.failure == nil }

// problem describes an outcome that is not ok.
func (o outcome) problem() error {
	if o.err != nil {
		return o.err
	}
	return fmt.Errorf("the server answered %.300q", errorText(o.failure))
}

func newClient(o Options) *Client {
	return &Client{options: o, done: make(chan struct{}), pending: map[int64]chan outcome{}}
}

// Close ends the connection. On stdio it closes the server's standard input,
// if that can be closed; its output is still read to the end.
func (c *Client) Close() error {
	c.fail(errors.New("the client was closed"))
	return c.transport.close()
}

func (c *Client) fail(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = closed(cause)
		close(c.done)
	}
}

func closed(cause error) error { return fmt.Errorf("%w: %w", ErrClosed, cause) }

func (c *Client) info() serverInfo {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.server
}

// request makes one round trip in the revision that was agreed.
func (c *Client) request(ctx context.Context, method string, params members) outcome {
	protocol := c.info().protocol
	id, o := c.roundTrip(ctx, protocol, method, params)
	if id != 0 && o.err != nil && ctx.Err() != nil {
		c.transport.post(c.notification("notifications/cancelled", members{"requestId": id}))
	}
	return o
}

// roundTrip also returns the request's id, or zero if it was never sent.
func (c *Client) roundTrip(ctx context.Context, protocol, method string, params members) (int64, outcome) {
	if err := ctx.Err(); err != nil {
		return 0, outcome{err: err}
	}
	reply := make(chan outcome, 1)
	out, err := c.newRequest(protocol, method, params, reply)
	defer c.take(out.id)
	if err != nil {
		return 0, outcome{err: err}
	}
	if err := c.transport.send(ctx, out); err != nil {
		return 0, outcome{err: err}
	}
	select {
	case o := <-reply:
		return out.id, o
	case <-ctx.Done():
		err = ctx.Err()
	case <-c.done:
		err = c.err
	}
	if c.take(out.id) == nil {
		return out.id, <-reply // it was settled at the same moment
	}
	return out.id, outcome{err: err}
}

// requestAside sends a request whose reply does not matter.
func (c *Client) requestAside(method string, params members) {
	if out, err := c.newRequest(c.info().protocol, method, params, make(chan outcome, 1)); err == nil {
		c.transport.post(out)
	}
}

func (c *Client) newRequest(protocol, method string, params members, reply chan outcome) (outgoing, error) {
	c.mu.Lock()
	c.lastID++
	out := outgoing{id: c.lastID, method: method, params: params, protocol: protocol}
	c.pending[out.id] = reply
	c.mu.Unlock()

	all := members{}
	maps.Copy(all, params)
	if isStateless(protocol) {
		all["_meta"] = statelessMeta(protocol)
	}
	var err error
	out.data, err = encode(members{"jsonrpc": "2.0", "id": out.id, "method": method, "params": all})
	if err != nil {
		return out, fmt.Errorf("encoding %s: %w", method, err)
	}
	return out, nil
}

func (c *Client) notification(method string, params members) outgoing {
	frame := members{"method": method}
	if params != nil {
		frame["params"] = params
	}
	out := c.oneWay(frame)
	out.method = method
	return out
}

// oneWay encodes a frame that expects no reply.
func (c *Client) oneWay(frame members) outgoing {
	frame["jsonrpc"] = "2.0"
	data, _ := encode(frame) // holds only our own values and JSON that was parsed
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unsure = true
	return outgoing{data: data, protocol: c.server.protocol}
}

// take removes a pending request and returns where its outcome goes, or nil.
func (c *Client) take(id int64) chan outcome {
	c.mu.Lock()
	defer c.mu.Unlock()
	reply := c.pending[id]
	delete(c.pending, id)
	return reply
}

func (c *Client) awaits(id int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pending[id] != nil
}

// settle ends a pending request, and reports whether there was one.
func (c *Client) settle(id int64, o outcome) bool {
	reply := c.take(id)
	if reply != nil {
		reply <- o
	}
	return reply != nil
}

func (c *Client) splitter() *splitter {
	return &splitter{frame: c.receive, stray: func(s string) { c.report(Message{Stray: s}) }}
}

func (c *Client) report(m Message) {
	if c.options.OnMessage != nil {
		c.delivering.Lock()
		defer c.delivering.Unlock()
		c.options.OnMessage(m)
	}
}

func (c *Client) receive(f object) {
	if f.has("method") {
		method := f.text("method")
		c.report(Message{Method: method, Params: f["params"]})
		if f.has("id") {
			c.transport.post(c.oneWay(c.response(f["id"], method, f.object("params"))))
		}
		return
	}
	o, body := outcome{result: f["result"]}, f["result"]
	if f.has("error") {
		o, body = outcome{failure: f["error"]}, f["error"]
	}
	if !c.settle(c.answered(f), o) {
		c.report(Message{Method: LateReply, Params: body})
	}
}

// answered returns the id of the request that a response is for, or zero.
func (c *Client) answered(f object) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f.has("id") {
		c.unsure = false
		id, _ := strconv.ParseFloat(f.text("id"), 64) // some servers turn 7 into "7" or 7.0
		return int64(id)
	}
	if f.has("error") && !c.unsure && len(c.pending) == 1 {
		for id := range c.pending {
			return id
		}
	}
	return 0
}
