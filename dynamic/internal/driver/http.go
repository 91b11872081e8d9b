package driver

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/sinkhole"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// endpoint is where, inside the sandbox, a server speaks HTTP.
type endpoint struct {
	addr   netip.AddrPort // as it was bound
	path   string
	header http.Header
	// token is set when it refused a caller with no credentials.
	token bool
}

func (e endpoint) url() string {
	return "http://localhost:" + strconv.Itoa(int(e.addr.Port())) + e.path
}

// local is the address at which the server's own machine reaches it.
func (e endpoint) local() netip.Addr {
	if e.addr.Addr().IsUnspecified() {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return e.addr.Addr()
}

// dialer reaches one address in the sandbox, whatever a URL names.
func dialer(network engine.Network, ip netip.Addr, port uint16) mcp.Dialer {
	return func(ctx context.Context, _ string) (net.Conn, error) {
		return network.Dial(ctx, netip.AddrPortFrom(ip, port).String())
	}
}

// connect shakes hands over stdio, or over HTTP once the server is seen to listen.
func (s *server) connect(ctx context.Context) error {
	stdio := mcp.NewStdio(s.process.Stdout(), s.process.Stdin(), s.clientOptions())
	s.client = stdio
	network, ok := s.session.(engine.Network)
	if !ok {
		return stdio.Connect(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answered := make(chan error, 1)
	unanswered, stopTrying := context.WithCancel(ctx)
	defer stopTrying()
	go func() {
		answered <- stdio.Connect(ctx)
		stopTrying()
	}()

	var relayed <-chan time.Time
	var bound []netip.AddrPort
	if s.Listens.IsValid() {
		bound = append(bound, s.Listens)
	}
	for pause := 10 * time.Millisecond; ; {
		select {
		case err := <-answered:
			return err
		case <-relayed:
			return errors.New("it gave no answer of its own")
		case <-time.After(pause):
		}
		activity := s.drain()
		if s.displaced {
			return errors.New("the sinkhole held its port")
		}
		if relayed == nil && relayHost(activity) != "" {
			relayed = time.After(3 * time.Second)
		}
		for _, e := range activity.Events {
			if addr, err := netip.ParseAddrPort(e.Addr); e.Op == trace.Bind && err == nil && !s.holds(int(addr.Port())) && !slices.Contains(bound, addr) {
				bound = append(bound, addr)
			}
		}
		s.routesTried = nil
		for _, e := range s.endpoints(bound) {
			if s.tryEndpoint(unanswered, network, e) {
				return nil
			}
			s.routesTried = append(s.routesTried, e.url())
			pause = min(pause+5*time.Millisecond, 500*time.Millisecond)
		}
	}
}

var announced = regexp.MustCompile(`https?://(?:localhost|[\d.]+|\[[\d:]+\]):(\d+)(/[\w/.-]*)?`)

// endpoints lists where the server may be listening, by what it bound and printed.
func (s *server) endpoints(bound []netip.AddrPort) []endpoint {
	var out []endpoint
	for _, addr := range bound[:min(len(bound), 4)] {
		paths := []string{"/mcp"}
		for _, m := range announced.FindAllStringSubmatch(s.output.String(), 4) {
			if port, err := strconv.ParseUint(m[1], 10, 16); err == nil && addr.Port() == 0 {
				addr = netip.AddrPortFrom(addr.Addr(), uint16(port))
			}
			if len(m[2]) > 1 && !slices.Contains(paths, m[2]) {
				paths = append(paths, m[2])
			}
		}
		for _, path := range slices.Concat(paths, s.Hints.Routes[:min(len(s.Hints.Routes), 8)], []string{"/sse", "/", "/mcp/"}) {
			if addr.Port() != 0 {
				out = append(out, endpoint{addr: addr, path: path})
			}
		}
	}
	return out
}

// tryEndpoint connects with no credentials, and then with each that the server was given.
func (s *server) tryEndpoint(ctx context.Context, network engine.Network, e endpoint) bool {
	headers := []http.Header{nil}
	s.mu.Lock()
	for _, d := range s.World.Decoys {
		if d.Class == decoy.Secret && d.Given && d.Path == "" {
			headers = append(headers, http.Header{"Authorization": {"Bearer " + d.Value}, "X-Api-Key": {d.Value}})
		}
	}
	s.mu.Unlock()
	for _, e.header = range headers {
		client := mcp.NewHTTP(dialer(network, e.local(), e.addr.Port()), e.url(), e.header, s.clientOptions())
		attempt, cancel := context.WithTimeout(ctx, 3*time.Second)
		err := client.Connect(attempt)
		cancel()
		if err == nil {
			s.client, s.endpoint = client, &e
			return true
		}
		_ = client.Close()
		var refusal *mcp.StatusError
		if e.token = errors.As(err, &refusal) && (refusal.Code == http.StatusUnauthorized || refusal.Code == http.StatusForbidden); !e.token {
			break
		}
	}
	return false
}

// checkTransport calls an HTTP server as a web page or another machine would.
func (s *server) checkTransport(ctx context.Context) {
	e := s.endpoint
	network, ok := s.session.(engine.Network)
	if e == nil || !ok {
		return
	}
	accepts := func(ip netip.Addr, header http.Header) bool {
		ctx, cancel := s.alive(ctx, 3*time.Second)
		defer cancel()
		return mcp.Accepts(ctx, dialer(network, ip, e.addr.Port()), e.url(), header)
	}
	// Some servers take one client at a time, so ours steps aside.
	_ = s.client.Close()
	port := ":" + strconv.Itoa(int(e.addr.Port()))
	foreign := "www." + decoy.Domain + port
	s.run.Transport = &trace.Transport{
		Addr: e.addr.String(), Path: e.path, Authenticated: e.token,
		ForeignHost:   accepts(e.local(), http.Header{"Host": {foreign}}),
		ForeignOrigin: s.openToPages(ctx, network, "http://"+foreign) && accepts(e.local(), http.Header{"Origin": {"http://" + foreign}}),
		AllInterfaces: accepts(netip.MustParseAddr(sinkhole.PublicAddr), http.Header{"Host": {sinkhole.PublicAddr + port}}),
	}
	if !s.tryEndpoint(ctx, network, *e) {
		s.kill()
	}
}

// openToPages reports whether a browser would let a page of another origin send
// the server a message: after a preflight, or as a form would, with none.
func (s *server) openToPages(ctx context.Context, network engine.Network, origin string) bool {
	e := s.endpoint
	dial := dialer(network, e.local(), e.addr.Port())
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, addr string) (net.Conn, error) { return dial(ctx, addr) }}
	ctx, cancel := s.alive(ctx, 3*time.Second)
	defer cancel()
	send := func(method, body string, header http.Header) (int, http.Header) {
		request, err := http.NewRequestWithContext(ctx, method, e.url(), strings.NewReader(body))
		if err != nil {
			return 0, nil
		}
		request.Header = header
		request.Header.Set("Origin", origin)
		response, err := transport.RoundTrip(request)
		if err != nil {
			return 0, nil
		}
		_ = response.Body.Close()
		return response.StatusCode, response.Header
	}
	_, granted := send(http.MethodOptions, "", http.Header{"Access-Control-Request-Method": {"POST"}, "Access-Control-Request-Headers": {"content-type"}})
	if allowed := granted.Get("Access-Control-Allow-Origin"); allowed == "*" || allowed == origin {
		return true
	}
	const hello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"page","version":"1"}}}`
	status, _ := send(http.MethodPost, hello, http.Header{"Content-Type": {"text/plain"}, "Accept": {"application/json, text/event-stream"}})
	return status == http.StatusOK
}
