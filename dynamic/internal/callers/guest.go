package callers

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/mcpscan/mcpscan/dynamic/internal/explore"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// How much is kept of what one guest is sent.
const (
	maxStrayReplies = 8
	maxReplyLength  = 64 << 10
)

// guest is one caller's connection.
type guest struct {
	name   trace.Caller
	header http.Header
	client *mcp.Client

	mu sync.Mutex
	// strays are the replies to nothing that it asked.
	strays []string
}

func (g *guest) receive(m mcp.Message) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if m.Method == mcp.LateReply && len(g.strays) < maxStrayReplies {
		g.strays = append(g.strays, string(m.Params[:min(len(m.Params), maxReplyLength)]))
	}
}

func (g *guest) takeStrays() (strays []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	strays, g.strays = g.strays, nil
	return strays
}

// call makes one call, and leaves the requests for the stage to fill in.
func (g *guest) call(ctx context.Context, scene trace.Scene, u *explore.Unit) (v trace.Visit, timedOut bool) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	recipe, marker := marked(u)
	reply, err := g.client.Call(ctx, u.Method, u.Name, recipe.JSON())
	if reply != nil && len(reply.Raw) > maxReplyLength {
		reply = &mcp.Reply{IsError: reply.IsError}
	}
	v = trace.Visit{Scene: scene, Caller: g.name, Tool: u.Name, Marker: marker, Reply: reply}
	return v, errors.Is(err, context.DeadlineExceeded)
}

// connect returns nil if the server does not take the guest. It also returns what the server sent meanwhile.
func (st *stage) connect(ctx context.Context, name trace.Caller, header http.Header) (*guest, []trace.Request) {
	g := &guest{name: name, header: header}
	var err error
	sent := st.door.Watch("", func() { g.client, err = st.door.Connect(ctx, header, g.receive) })
	if err != nil {
		return nil, sent
	}
	st.guests = append(st.guests, g)
	return g, sent
}

// dismissAll closes every guest's connection.
func (st *stage) dismissAll() {
	st.door.Watch("", func() {
		for _, g := range st.guests {
			_ = g.client.Close() // The server may be gone.
		}
	})
	st.guests = nil
}

// admit connects a caller with a token of its own. Where the server wants one key from all, the
// caller sends that, and its own token in any other header.
func (st *stage) admit(ctx context.Context, name trace.Caller) *guest {
	identity := st.newIdentity()
	st.seen.Identities[name] = identity
	header := st.session.HeaderWith(identity.Token)
	g, _ := st.connect(ctx, name, header)
	st.seen.LoggedInApart = g != nil && st.door.NeedsToken
	for _, mixed := range st.mixedHeaders(header) {
		if g == nil {
			g, _ = st.connect(ctx, name, mixed)
		}
	}
	return g
}

// mixedHeaders has the key that worked in Authorization, then in the other headers, and then in all.
func (st *stage) mixedHeaders(own http.Header) []http.Header {
	const bearer = "Authorization"
	everywhere := own.Clone()
	maps.Copy(everywhere, st.door.Header)
	asBearer, elsewhere := own.Clone(), everywhere.Clone()
	asBearer[bearer], elsewhere[bearer] = everywhere[bearer], own[bearer]
	return []http.Header{asBearer, elsewhere, everywhere}
}

// newIdentity returns a signed token if the server took one before, and else an opaque one.
func (st *stage) newIdentity() trace.Identity {
	if st.door.Grant != nil {
		grant := *st.door.Grant
		grant.Subject = randomWord()
		if token, err := grant.Sign(); err == nil {
			return trace.Identity{Token: token, Subject: grant.Subject}
		}
	}
	return trace.Identity{Token: randomWord()}
}

func randomWord() string { return strings.ToLower(rand.Text()) }
