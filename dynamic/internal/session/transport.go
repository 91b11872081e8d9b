package session

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/sinkhole"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// CallAsStranger calls an HTTP server as a web page or another machine would, and records how that went.
// It is also for one that shook hands and then failed, since that may serve a stranger's first request.
func (s *Session) CallAsStranger(ctx context.Context) {
	if s.greeted == nil {
		return
	}
	e := *s.greeted
	if s.state == Serving {
		_ = s.process.client.Close() // Some servers take one client at a time, so ours steps aside.
		s.run.Transport = s.tryStrangers(ctx, e, func() bool { return true })
		if s.tryEndpoint(ctx, e) {
			return
		}
	}
	// Others take one client in their life, so they would have refused any stranger who came second.
	defer s.Phase(trace.StartUp)()
	defer s.Kill()
	s.run.Transport = s.tryStrangers(ctx, e, func() bool { return s.startUnspoken(ctx, e) })
	if s.run.Transport == nil && ctx.Err() == nil {
		s.Pool.Recorder.Skipped("whom its HTTP endpoint serves", "it takes one client, and did not listen there again")
	}
}

// tryStrangers calls prepare before each of them, and returns nil if that fails.
func (s *Session) tryStrangers(ctx context.Context, e endpoint, prepare func() bool) *trace.Transport {
	isPrepared := true
	ready := func() bool {
		isPrepared = isPrepared && prepare()
		return isPrepared
	}
	accepts := func(ip netip.Addr, header http.Header) bool {
		if !ready() {
			return false
		}
		ctx, cancel := s.process.whileAlive(ctx, httpTimeout)
		defer cancel()
		return mcp.Accepts(ctx, e.dialer(ip), e.url(), header)
	}
	foreignHost := "www." + decoy.Domain + ":" + e.port()
	foreignOrigin := "http://" + foreignHost
	seen := &trace.Transport{Addr: e.addr.String(), Path: e.path, Authenticated: e.needsToken}
	// A browser sends a page's origin with every POST, so a check of either header stops DNS rebinding.
	seen.ForeignHost = accepts(e.local(), http.Header{"Host": {foreignHost}, "Origin": {foreignOrigin}})
	isOpen := ready() && s.isOpenToPages(ctx, e, foreignOrigin)
	seen.ForeignOrigin = isOpen && accepts(e.local(), http.Header{"Origin": {foreignOrigin}})
	public := netip.AddrPortFrom(netip.MustParseAddr(sinkhole.PublicAddr), e.addr.Port())
	// Another machine is no browser, so it can send whichever Host the server wants.
	seen.AllInterfaces = accepts(public.Addr(), http.Header{"Host": {public.String()}}) ||
		!e.addr.Addr().IsLoopback() && accepts(public.Addr(), http.Header{"Host": {"localhost:" + e.port()}})
	if !isPrepared {
		return nil
	}
	return seen
}

// startUnspoken starts a fresh process, and waits until it listens without sending it anything.
func (s *Session) startUnspoken(ctx context.Context, e endpoint) bool {
	s.Kill()
	if s.launch(ctx) != nil {
		return false
	}
	output := s.process.Stdout()
	go func() { _, _ = io.Copy(io.Discard, output) }()
	ctx, cancel := s.process.whileAlive(ctx, s.Pool.StartTimeout())
	defer cancel()
	for ctx.Err() == nil {
		s.drain()
		if conn, err := e.dialer(e.local())(ctx, ""); err == nil {
			_ = conn.Close()
			return true
		}
		time.Sleep(20 * time.Millisecond)
	}
	return false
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
