package session

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// httpTimeout bounds one try at an HTTP endpoint.
const httpTimeout = 3 * time.Second

// endpoint is where, inside the sandbox, a server speaks HTTP.
type endpoint struct {
	network engine.Network
	// addr is as the server bound it.
	addr netip.AddrPort
	path string
	// needsToken is set when it refused a caller with no credentials.
	needsToken bool
	// login is what let us in.
	login Login
}

func (e endpoint) port() string { return strconv.Itoa(int(e.addr.Port())) }

func (e endpoint) url() string { return "http://localhost:" + e.port() + e.path }

// local is the address at which the server's own machine reaches it.
func (e endpoint) local() netip.Addr {
	if e.addr.Addr().IsUnspecified() {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return e.addr.Addr()
}

// dialer reaches the endpoint's port at one address in the sandbox, whatever a URL names.
func (e endpoint) dialer(ip netip.Addr) mcp.Dialer {
	return func(ctx context.Context, _ string) (net.Conn, error) {
		return e.network.Dial(ctx, netip.AddrPortFrom(ip, e.addr.Port()).String())
	}
}

// Listens returns the address of a server that speaks HTTP. It is not valid for any other.
func (s *Session) Listens() netip.AddrPort {
	if !s.Running() || s.process.endpoint == nil {
		return netip.AddrPort{}
	}
	return s.process.endpoint.addr
}

// SpokeHTTP reports whether the last start got as far as a handshake over HTTP, or the refusal of one.
func (s *Session) SpokeHTTP() bool { return s.greeted != nil || s.refusal != nil }

// RelayHost returns the hosted MCP server that the activity tried to greet, if any.
func RelayHost(a trace.Activity) string {
	for _, r := range a.Requests {
		if body := string(r.Body); strings.Contains(body, `"jsonrpc"`) && strings.Contains(body, `"initialize"`) {
			return r.Host
		}
	}
	return ""
}

// connect shakes hands over stdio, or over HTTP once the server is seen to listen.
func (s *Session) connect(ctx context.Context) error {
	const relayPatience = 3 * time.Second
	stdio := mcp.NewStdio(s.process.Stdout(), s.process.Stdin(), s.clientOptions())
	s.process.client = stdio
	network, ok := s.Sandbox.(engine.Network)
	if !ok {
		return stdio.Connect(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stdioResult := make(chan error, 1)
	untilStdioAnswers, stopTryingHTTP := context.WithCancel(ctx)
	defer stopTryingHTTP()
	go func() {
		stdioResult <- stdio.Connect(ctx)
		stopTryingHTTP()
	}()

	var relayGivenUp, loginGivenUp <-chan time.Time
	var bound []netip.AddrPort
	if s.Pool.Listens.IsValid() {
		bound = append(bound, s.Pool.Listens)
	}
	for pause := 10 * time.Millisecond; ; {
		select {
		case err := <-stdioResult:
			return err
		case <-relayGivenUp:
			return errors.New("it gave no answer of its own")
		case <-loginGivenUp:
			return s.refusal
		case <-time.After(pause):
		}
		activity := s.drain()
		if s.Ports.displaced {
			return errors.New("the sinkhole held its port")
		}
		if relayGivenUp == nil && RelayHost(activity) != "" {
			relayGivenUp = time.After(relayPatience)
		}
		bound = s.addBound(bound, activity)
		s.routesTried = nil
		for _, e := range s.endpoints(network, bound) {
			if s.tryEndpoint(untilStdioAnswers, e) {
				return nil
			}
			s.routesTried = append(s.routesTried, e.url())
			pause = min(pause+5*time.Millisecond, 500*time.Millisecond)
		}
		if loginGivenUp == nil && s.refusal != nil {
			loginGivenUp = time.After(s.refusal.patience())
		}
	}
}

// addBound adds the addresses that the activity bound, and that are not the sinkhole's.
func (s *Session) addBound(bound []netip.AddrPort, a trace.Activity) []netip.AddrPort {
	for _, e := range a.Events {
		addr, err := netip.ParseAddrPort(e.Addr)
		if e.Op != trace.Bind || err != nil {
			continue
		}
		if !s.Ports.holds(e.Port()) && !slices.Contains(bound, addr) {
			bound = append(bound, addr)
		}
	}
	return bound
}

var announcedURL = regexp.MustCompile(`https?://(?:localhost|[\d.]+|\[[\d:]+\]):(\d+)(/[\w/.-]*)?`)

// endpoints lists where the server may be listening, by what it bound and printed and by its source.
func (s *Session) endpoints(network engine.Network, bound []netip.AddrPort) (endpoints []endpoint) {
	const maxAddresses, maxAnnounced, maxRoutes = 4, 4, 8
	inSource := s.Pool.Hints.Routes[:min(len(s.Pool.Hints.Routes), maxRoutes)]
	for _, addr := range bound[:min(len(bound), maxAddresses)] {
		routes := []string{"/mcp"}
		for _, match := range announcedURL.FindAllStringSubmatch(s.Printed(), maxAnnounced) {
			if port, err := strconv.ParseUint(match[1], 10, 16); err == nil && addr.Port() == 0 {
				addr = netip.AddrPortFrom(addr.Addr(), uint16(port))
			}
			if route := match[2]; len(route) > 1 && !slices.Contains(routes, route) {
				routes = append(routes, route)
			}
		}
		if addr.Port() == 0 {
			continue
		}
		for _, route := range slices.Concat(routes, inSource, []string{"/sse", "/", "/mcp/"}) {
			endpoints = append(endpoints, endpoint{network: network, addr: addr, path: route})
		}
	}
	return endpoints
}

// tryEndpoint connects as the config says, and logs in if the server asks for that.
func (s *Session) tryEndpoint(ctx context.Context, e endpoint) bool {
	err := s.connectWith(ctx, e, Login{Header: s.configuredHeader()})
	if err == nil {
		s.logInIfOffered(ctx, e)
		return true
	}
	status := refusalStatus(err)
	if status == 0 {
		return false
	}
	e.needsToken = true
	loggedIn, wantsBearer := s.logIn(ctx, e)
	if !loggedIn && s.refusal == nil {
		s.refusal = &Refusal{URL: e.url(), Status: status, wantsBearer: wantsBearer}
	}
	return loggedIn
}

func (s *Session) connectWith(ctx context.Context, e endpoint, login Login) error {
	e.login = login
	client := mcp.NewHTTP(e.dialer(e.local()), e.url(), login.Header, s.clientOptions())
	ctx, cancel := context.WithTimeout(ctx, httpTimeout)
	defer cancel()
	if err := client.Connect(ctx); err != nil {
		_ = client.Close()
		return err
	}
	s.process.client, s.process.endpoint, s.greeted = client, &e, &e
	return nil
}
