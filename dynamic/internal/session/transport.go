package session

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/sinkhole"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// CallAsStranger calls an HTTP server as a web page or another machine would, and records how that went.
func (s *Session) CallAsStranger(ctx context.Context) {
	if s.state != Serving || s.process.endpoint == nil {
		return
	}
	e := *s.process.endpoint
	accepts := func(ip netip.Addr, name, value string) bool {
		ctx, cancel := s.process.whileAlive(ctx, httpTimeout)
		defer cancel()
		return mcp.Accepts(ctx, e.dialer(ip), e.url(), http.Header{name: {value}})
	}
	_ = s.process.client.Close() // Some servers take one client at a time, so ours steps aside.
	foreignHost := "www." + decoy.Domain + ":" + e.port()
	foreignOrigin := "http://" + foreignHost
	s.run.Transport = &trace.Transport{
		Addr:          e.addr.String(),
		Path:          e.path,
		Authenticated: e.needsToken,
		ForeignHost:   accepts(e.local(), "Host", foreignHost),
		ForeignOrigin: s.isOpenToPages(ctx, e, foreignOrigin) && accepts(e.local(), "Origin", foreignOrigin),
		AllInterfaces: accepts(netip.MustParseAddr(sinkhole.PublicAddr), "Host", sinkhole.PublicAddr+":"+e.port()),
	}
	if !s.tryEndpoint(ctx, e) {
		s.Kill()
	}
}

const helloFromPage = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":` +
	`{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"page","version":"1"}}}`

// isOpenToPages reports whether a browser would let a page of another origin send
// the server a message: after a preflight, or as a form would, with none.
func (s *Session) isOpenToPages(ctx context.Context, e endpoint, origin string) bool {
	ctx, cancel := s.process.whileAlive(ctx, httpTimeout)
	defer cancel()
	preflight := e.send(ctx, http.MethodOptions, e.path, "", http.Header{
		"Origin":                         {origin},
		"Access-Control-Request-Method":  {"POST"},
		"Access-Control-Request-Headers": {"content-type"},
	})
	if allowed := preflight.header.Get("Access-Control-Allow-Origin"); allowed == "*" || allowed == origin {
		return true
	}
	asForm := e.send(ctx, http.MethodPost, e.path, helloFromPage, http.Header{
		"Origin":       {origin},
		"Content-Type": {"text/plain"},
		"Accept":       {"application/json, text/event-stream"},
	})
	return asForm.status == http.StatusOK
}

// answer is an HTTP response. It is empty if none came.
type answer struct {
	status int
	header http.Header
	// body is read only for a GET, since the answer to a POST may be a stream that never ends.
	body []byte
}

// send makes one request for a route of the server's.
func (e endpoint) send(ctx context.Context, method, route, body string, header http.Header) answer {
	const maxBody = 64 << 10
	e.path = route
	request, err := http.NewRequestWithContext(ctx, method, e.url(), strings.NewReader(body))
	if err != nil {
		return answer{}
	}
	request.Header = header
	dial := func(ctx context.Context, _, addr string) (net.Conn, error) { return e.dialer(e.local())(ctx, addr) }
	response, err := (&http.Transport{DisableKeepAlives: true, DialContext: dial}).RoundTrip(request)
	if err != nil {
		return answer{}
	}
	defer func() { _ = response.Body.Close() }()
	got := answer{status: response.StatusCode, header: response.Header}
	if method == http.MethodGet {
		got.body, _ = io.ReadAll(io.LimitReader(response.Body, maxBody)) // Part of a document parses as none.
	}
	return got
}
