package session

import (
	"context"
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
	preflight := e.send(ctx, http.MethodOptions, "", http.Header{
		"Origin":                         {origin},
		"Access-Control-Request-Method":  {"POST"},
		"Access-Control-Request-Headers": {"content-type"},
	})
	if allowed := preflight.Header.Get("Access-Control-Allow-Origin"); allowed == "*" || allowed == origin {
		return true
	}
	asForm := e.send(ctx, http.MethodPost, helloFromPage, http.Header{
		"Origin":       {origin},
		"Content-Type": {"text/plain"},
		"Accept":       {"application/json, text/event-stream"},
	})
	return asForm.StatusCode == http.StatusOK
}

// send returns the response without its body. It is empty if none came.
func (e endpoint) send(ctx context.Context, method, body string, header http.Header) *http.Response {
	request, err := http.NewRequestWithContext(ctx, method, e.url(), strings.NewReader(body))
	if err != nil {
		return &http.Response{}
	}
	request.Header = header
	dial := func(ctx context.Context, _, addr string) (net.Conn, error) { return e.dialer(e.local())(ctx, addr) }
	response, err := (&http.Transport{DisableKeepAlives: true, DialContext: dial}).RoundTrip(request)
	if err != nil {
		return &http.Response{}
	}
	_ = response.Body.Close()
	return response
}
