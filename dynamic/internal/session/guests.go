package session

import (
	"context"
	"net/http"

	"github.com/mcpscan/mcpscan/dynamic/internal/issuer"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Login is a way into an HTTP server.
type Login struct {
	Header http.Header
	// Token is the one in the header, if we put it there, and Grant what it says, if we signed it.
	Token string
	Grant *issuer.Grant
	// NamesIssuer is set when the server published whose tokens it wants.
	NamesIssuer bool
}

// Door is an HTTP server that is open to other clients than the session's own.
type Door struct {
	// Login is how the session's client got in, and NeedsToken whether it was refused without.
	Login
	NeedsToken bool

	session  *Session
	endpoint endpoint
}

// StepAside closes the session's client, so that others have the server to themselves. It returns
// nil unless the server is Serving over HTTP. The session makes no more calls of that process.
func (s *Session) StepAside() *Door {
	if s.state != Serving || s.process.endpoint == nil {
		return nil
	}
	_ = s.process.client.Close()
	e := *s.process.endpoint
	return &Door{Login: e.login, NeedsToken: e.needsToken, session: s, endpoint: e}
}

// Connect shakes hands as one more client, which the caller must close.
func (d *Door) Connect(ctx context.Context, header http.Header, onMessage func(mcp.Message)) (*mcp.Client, error) {
	options := d.session.clientOptions()
	options.OnMessage = onMessage
	client := mcp.NewHTTP(d.endpoint.dialer(d.endpoint.local()), d.endpoint.url(), header, options)
	ctx, cancel := context.WithTimeout(ctx, httpTimeout)
	defer cancel()
	if err := client.Connect(ctx); err != nil {
		_ = client.Close()
		return nil, err
	}
	return client, nil
}

// Watch gives the sinkhole a tool's answers, and returns what the server sends while the work is done.
func (d *Door) Watch(tool string, work func()) []trace.Request {
	d.session.answerFor(tool, true, nil)
	work()
	return d.session.drain().Requests
}

// HeaderWith returns what the config says to send, and the token wherever the server may look for one.
func (s *Session) HeaderWith(token string) http.Header {
	if s.keyHeaders == nil {
		s.keyHeaders = issuer.KeyHeaders(s.Pool.Hints, s.Pool.Target.Readme)
	}
	header := s.configuredHeader()
	header.Set("Authorization", "Bearer "+token)
	for _, name := range s.keyHeaders {
		header.Set(name, token)
	}
	return header
}

// AnonymousHeader returns what the config says to send, less any token.
func (s *Session) AnonymousHeader() http.Header {
	header := s.HeaderWith("")
	header.Del("Authorization")
	for _, name := range s.keyHeaders {
		header.Del(name)
	}
	return header
}
