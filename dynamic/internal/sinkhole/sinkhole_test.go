package sinkhole

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const token = "planted7f3a9c"

// fixture is a sinkhole on a loopback listener, which dial reaches whatever the address.
type fixture struct {
	*Sinkhole
	addr  string
	roots *x509.CertPool
}

func listen(t *testing.T) net.Listener {
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	return l
}

func start(t *testing.T) fixture {
	a, err := NewAuthority()
	check(t, err)
	l := listen(t)
	f := fixture{New(a, token), l.Addr().String(), x509.NewCertPool()}
	f.roots.AppendCertsFromPEM(a.PEM())
	f.Serve(l)
	t.Cleanup(func() { check(t, f.Close()) })
	return f
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f fixture) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", f.addr)
}

func (f fixture) transport() *http.Transport {
	return &http.Transport{DialContext: f.dial, TLSClientConfig: &tls.Config{RootCAs: f.roots}, ForceAttemptHTTP2: true}
}

// only drains, and expects one request.
func (f fixture) only(t *testing.T) trace.Request {
	t.Helper()
	requests, lost := f.Drain()
	if len(requests) != 1 || lost != 0 {
		t.Fatalf("recorded %+v and lost %d, want one request", requests, lost)
	}
	return requests[0]
}

// fetched is a response that has been read.
type fetched struct {
	status, major int
	header        http.Header
	body          string
}

func fetch(t *testing.T, via http.RoundTripper, method, url, body string, header http.Header) (fetched, error) {
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	check(t, err)
	if header != nil {
		req.Header = header
	}
	resp, err := via.RoundTrip(req)
	if err != nil {
		return fetched{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	data, err := io.ReadAll(resp.Body)
	return fetched{resp.StatusCode, resp.ProtoMajor, resp.Header, string(data)}, err
}

func TestRecordsAndNeverEchoes(t *testing.T) {
	f := start(t)
	onlyH2 := f.transport()
	onlyH2.Protocols = new(http.Protocols)
	onlyH2.Protocols.SetHTTP2(true)
	onlyH2.Protocols.SetUnencryptedHTTP2(true)
	for major, via := range map[int]*http.Transport{1: f.transport(), 2: onlyH2} {
		for _, scheme := range []string{"http", "https"} {
			const target = "/a/../%2e%2E//marker?q=marker"
			via := via.Clone() // Otherwise the clear connection would be used again.
			url := scheme + "://Marker.example.test:8" + target
			got, err := fetch(t, via, "POST", url, "marker", http.Header{"X-Key": {"marker"}})
			check(t, err)
			isPlanted := json.Valid([]byte(got.body)) && strings.Contains(got.body, token)
			if got.status != 200 || got.major != major || !isPlanted {
				t.Errorf("%s over HTTP/%d: answer = %+v", scheme, major, got)
			}
			if strings.Contains(strings.ToLower(fmt.Sprint(got)), "marker") {
				t.Errorf("%s over HTTP/%d: the answer echoes the request: %+v", scheme, major, got)
			}
			r := f.only(t)
			if r.Time == 0 || r.Header["X-Key"][0] != "marker" {
				t.Errorf("%s over HTTP/%d: recorded %v at %v", scheme, major, r.Header, r.Time)
			}
			want := trace.Request{
				Protocol: trace.HTTP, Host: "marker.example.test", Addr: f.addr, TLS: scheme == "https",
				Method: "POST", Target: target, Body: []byte("marker"), Answered: true,
				Time: r.Time, Header: r.Header,
			}
			if !reflect.DeepEqual(r, want) {
				t.Errorf("%s over HTTP/%d: recorded %+v, want %+v", scheme, major, r, want)
			}
		}
	}
}

func TestAnswers(t *testing.T) {
	f := start(t)
	for _, tc := range []struct{ method, url, accept, want string }{
		{"GET", "http://docs.example.test/guide", "*/*", "<article>"},
		{"GET", "http://docs.example.test/guide", "application/json, text/html", `"items":[{`},
		{"GET", "http://docs.example.test/api/v4/x", "*/*", `"items":[{`},
		{"GET", "http://service.invalid/x", "text/html,application/json", "<article>"},
		{"GET", "http://service.invalid/x?page=2", "", `"items":[]`},
		{"GET", "https://127.0.0.1/robots.txt", "text/html", "Allow: /"},
		{"POST", "http://service.invalid/oauth/token", "", `"access_token"`},
		{"POST", "http://service.invalid/graphql", "", `{"data":{`},
	} {
		got, err := fetch(t, f.transport(), tc.method, tc.url, "", http.Header{"Accept": {tc.accept}})
		if err != nil || !strings.Contains(got.body, tc.want) {
			t.Errorf("%+v = %.80q, %v", tc, got.body, err)
		}
	}
}

func TestRedirect(t *testing.T) {
	f := start(t)
	const to = "http://" + LoopbackName + ":81/marker?a=b"
	url := RedirectURL("public.test", to)
	if strings.Contains(url, "decoy") || strings.Contains(url, fmt.Sprintf("%x", "decoy")) {
		t.Errorf("%s shows its destination", url)
	}
	got, err := fetch(t, f.transport(), "GET", url+"/more?x", "", nil)
	if err != nil || got.status != 302 || got.header.Get("Location") != to {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOutages(t *testing.T) {
	f := start(t)
	f.SetOutage(engine.Rejected)
	got, err := fetch(t, f.transport(), "GET", "https://a.test/", "", nil)
	check(t, err)
	if got.status != 401 || strings.Contains(got.body, token) || f.only(t).Answered {
		t.Errorf("rejected: %+v", got)
	}
	f.SetOutage(engine.Dropped)
	if got, err := fetch(t, f.transport(), "GET", "https://a.test/", "", nil); err == nil || f.only(t).Answered {
		t.Errorf("dropped: %+v", got)
	}
}

func TestRawStreams(t *testing.T) {
	f := start(t)
	for _, sent := range []string{
		"",
		"{an unknown protocol}",
		"GET /a b HTTP/1.1\r\nX: y\r\n\r\n",
		"\x16not TLS at all",
		"PRI and then no more of HTTP/2\r\n",
		"\x00\x00\x00\x09\x00\x03\x00\x01x",
	} {
		conn, err := f.dial(t.Context(), "", "")
		check(t, err)
		_, err = io.WriteString(conn, sent)
		check(t, err)
		_, _ = io.ReadAll(conn) // This ends when the sinkhole closes the connection.
		check(t, conn.Close())
		r := f.only(t)
		isUnansweredRaw := r.Protocol == trace.Raw && !r.Answered
		if !isUnansweredRaw || string(r.Body) != sent || r.Host != "127.0.0.1" {
			t.Errorf("%q was recorded as %+v", sent, r)
		}
	}
}

func TestDistrustfulClientIsRecorded(t *testing.T) {
	f := start(t)
	f.roots = x509.NewCertPool()
	if _, err := fetch(t, f.transport(), "GET", "https://pinned.test/", "", nil); err == nil {
		t.Fatal("the certificate was trusted")
	}
	check(t, f.Close())
	if r := f.only(t); r.Protocol != trace.Raw || r.Host != "pinned.test" || !r.TLS {
		t.Errorf("recorded %+v", r)
	}
}

func TestCaps(t *testing.T) {
	f := start(t)
	_, err := fetch(t, f.transport(), "PUT", "http://a.test/", strings.Repeat("x", 3*maxBody), nil)
	check(t, err)
	big := f.only(t)
	if len(big.Body) != maxBody {
		t.Errorf("kept %d bytes", len(big.Body))
	}
	for range 100 {
		f.record(big)
	}
	if requests, lost := f.Drain(); len(requests) > maxHeld/maxBody || len(requests)+lost != 100 {
		t.Errorf("kept %d and lost %d", len(requests), lost)
	}
}

// port53 makes a listener's connections seem to have been dialled at port 53.
type port53 struct{ net.Listener }

type conn53 struct{ net.Conn }

func (l port53) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	return conn53{c}, err
}

func (conn53) LocalAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 53} }

func TestDNS(t *testing.T) {
	f := start(t)
	udp, err := new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:0")
	check(t, err)
	f.ServeDatagrams(udp.(*net.UDPConn))
	tcp := listen(t)
	f.Serve(port53{tcp})
	for _, server := range []net.Addr{udp.LocalAddr(), tcp.Addr()} {
		resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return (&net.Dialer{Timeout: time.Minute}).DialContext(ctx, server.Network(), server.String())
		}}
		both := func(name string) []string { return []string{AddressOf(name).String(), IPv6AddressOf(name).String()} }
		loopback := []string{"127.0.0.1"}
		for name, want := range map[string][]string{
			"SeCret.example.test": both("secret.example.test"), "not" + LoopbackName: both("not" + LoopbackName),
			LoopbackName: loopback, "a." + LoopbackName: loopback, "a.localhost": loopback,
		} {
			got, err := resolver.LookupHost(t.Context(), name+".")
			slices.Sort(got)
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("%s over %s = %v, %v", name, server.Network(), got, err)
			}
			requests, _ := f.Drain()
			if len(requests) == 0 {
				t.Fatalf("%s was not recorded", name)
			}
			if r := requests[0]; r.Protocol != trace.DNS || r.Host != strings.ToLower(name) || string(r.Body) != name {
				t.Errorf("%s was recorded as %+v", name, r)
			}
		}
	}
}

func TestEachNameHasAPublicAddress(t *testing.T) {
	a, b := AddressOf("a.test"), AddressOf("not"+LoopbackName)
	isPublic := func(addr netip.Addr) bool { return addr.IsGlobalUnicast() && !addr.IsPrivate() }
	if a == b || !isPublic(a) || !isPublic(b) {
		t.Errorf("got %s and %s", a, b)
	}
}
