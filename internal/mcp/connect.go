package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
)

const (
	// StatelessRevision is the first that has no handshake.
	StatelessRevision = "2026-07-28"
	metaPrefix        = "io.modelcontextprotocol/"

	// discoverAfter is how long initialize may go unanswered before
	// server/discover is sent too. It is long because an old server that is
	// merely slow to start may crash on a method that it does not know.
	discoverAfter = 10 * time.Second
	// courtesy is how long a running server is given for a request that it is
	// free to ignore.
	courtesy = 2 * time.Second
)

// sessionRevisions are those that begin with initialize, newest first.
var sessionRevisions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// clientInfo does not name the scanner, which a server could behave well for.
var clientInfo = members{"name": "mcp-client", "version": "1.0.0"}

type serverInfo struct {
	name, version, protocol, instructions string
	capabilities                          object
	about                                 json.RawMessage
}

func isStateless(protocol string) bool { return protocol == StatelessRevision }

func capabilities(protocol string) members {
	c := members{"roots": members{}, "sampling": members{}, "elicitation": members{}}
	if protocol >= sessionRevisions[0] {
		c["elicitation"] = members{"form": members{}, "url": members{}}
	}
	if isStateless(protocol) {
		c["extensions"] = members{metaPrefix + "tasks": members{}}
	}
	return c
}

func statelessMeta(protocol string) members {
	return members{
		metaPrefix + "protocolVersion":    protocol,
		metaPrefix + "clientInfo":         clientInfo,
		metaPrefix + "clientCapabilities": capabilities(protocol),
		metaPrefix + "logLevel":           "debug",
	}
}

// Connect agrees on a revision with the server. Over HTTP it may be tried again
// after a failure.
func (c *Client) Connect(ctx context.Context) error {
	web, _ := c.transport.(*httpTransport)
	err := c.handshake(ctx)
	if web != nil && mayBeOldTransport(err) && web.openEventStream(ctx) == nil {
		err = c.handshake(ctx)
	}
	if err != nil {
		return err
	}
	server := c.info()
	if isStateless(server.protocol) {
		c.subscribe(server.capabilities)
		return nil
	}
	// A refusal of the notification does not stop most servers from working.
	err = c.transport.send(ctx, c.notification("notifications/initialized", nil))
	if ctx.Err() != nil || errors.Is(err, ErrClosed) {
		return err
	}
	if web != nil {
		web.listen()
	}
	if server.capabilities.has("logging") {
		brief, cancel := context.WithTimeout(ctx, courtesy)
		defer cancel()
		c.roundTrip(brief, server.protocol, "logging/setLevel", members{"level": "debug"})
	}
	return nil
}

// mayBeOldTransport reports whether a POST was refused for a reason other than
// who sent it.
func mayBeOldTransport(err error) bool {
	var status *StatusError
	return errors.As(err, &status) && !refusesCaller(status.Code)
}

func refusesCaller(code int) bool {
	return code == http.StatusUnauthorized || code == http.StatusForbidden || code == http.StatusMisdirectedRequest
}

// offer is the outcome of proposing one revision.
type offer struct {
	protocol string
	outcome
}

// handshake proposes revisions until one is taken. server/discover runs beside
// initialize, never before it, and only once that was refused or ignored.
func (c *Client) handshake(ctx context.Context) error {
	offering, cancel := context.WithCancel(ctx)
	defer cancel()
	offers := make(chan offer, len(sessionRevisions)+1)
	open := 0
	untried := append([]string{StatelessRevision}, sessionRevisions...)
	propose := func(protocol string) {
		if i := slices.Index(untried, protocol); i >= 0 {
			untried = slices.Delete(untried, i, i+1)
			open++
			go func() { offers <- offer{protocol, c.propose(offering, protocol)} }()
		}
	}

	if c.options.Insist {
		untried = []string{c.options.Protocol}
	}
	var silence, giveUp <-chan time.Time
	if slices.Contains(untried, c.options.Protocol) {
		propose(c.options.Protocol)
	} else {
		propose(sessionRevisions[0])
		silence = time.After(discoverTimeout(ctx))
	}
	var first error
	for open > 0 {
		select {
		case <-silence:
			propose(StatelessRevision)
		case <-giveUp:
			return first
		case o := <-offers:
			open--
			if o.ok() && c.acceptOffer(o) {
				return nil
			}
			if o.err != nil && !mayBeOldTransport(o.err) {
				return o.err
			}
			if first == nil && o.ok() {
				first = errors.New("the server's answer to the handshake is not MCP")
			} else if first == nil {
				first = fmt.Errorf("the handshake was refused: %w", o.problem())
			}
			if !isStateless(o.protocol) {
				giveUp = time.After(courtesy)
			}
			// The oldest servers get their own revision before a method that
			// may crash them.
			stateful := slices.IndexFunc(untried, func(p string) bool { return !isStateless(p) })
			if stateful >= 0 && !isStateless(o.protocol) {
				propose(untried[stateful])
			} else {
				propose(StatelessRevision)
			}
		}
	}
	return first
}

// discoverTimeout leaves server/discover half of the time that there is.
func discoverTimeout(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return min(discoverAfter, time.Until(deadline)/2)
	}
	return discoverAfter
}

func (c *Client) propose(ctx context.Context, protocol string) outcome {
	if isStateless(protocol) {
		_, o := c.roundTrip(ctx, protocol, "server/discover", nil)
		return o
	}
	_, o := c.roundTrip(ctx, "", "initialize", members{
		"protocolVersion": protocol, "capabilities": capabilities(protocol), "clientInfo": clientInfo,
	})
	return o
}

// acceptOffer records what the server said of itself, if that is an object.
func (c *Client) acceptOffer(o offer) bool {
	result := asObject(o.result)
	// Some older servers answer any method with an empty result.
	if result == nil || c.options.Insist && !result.has("supportedVersions") {
		return false
	}
	rawAbout := result["serverInfo"]
	if asObject(rawAbout) == nil {
		rawAbout = result.object("_meta")[metaPrefix+"serverInfo"]
	}
	about := asObject(rawAbout)
	if v := result.text("protocolVersion"); v != "" && !isStateless(o.protocol) {
		o.protocol = v
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.server = serverInfo{
		name: about.text("name"), version: about.text("version"), protocol: o.protocol,
		instructions: result.text("instructions"), capabilities: result.object("capabilities"), about: rawAbout,
	}
	return true
}

// subscribe asks a stateless server for the list changes that others send unasked.
func (c *Client) subscribe(capabilities object) {
	wanted := members{}
	for _, list := range []string{"tools", "prompts", "resources"} {
		if capabilities.object(list).isTrue("listChanged") {
			wanted[list+"ListChanged"] = true
		}
	}
	if len(wanted) > 0 {
		c.requestAside("subscriptions/listen", members{"notifications": wanted})
	}
}

// Ping makes the cheapest round trip that the revision has. Any answer will do.
func (c *Client) Ping(ctx context.Context) error {
	method := "ping"
	if isStateless(c.info().protocol) {
		method = "server/discover"
	}
	_, o := c.roundTrip(ctx, c.info().protocol, method, nil)
	var status *StatusError
	if errors.As(o.err, &status) && !errors.Is(o.err, ErrClosed) {
		return nil
	}
	return o.err
}
