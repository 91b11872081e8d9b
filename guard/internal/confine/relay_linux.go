package confine

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

// Bounds on what a server can make the guard hold.
const (
	maxListeners   = 2048
	maxConnections = 1024
)

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// relay is the server's only way out. Its listeners are in the server's network, and
// it dials in the guard's.
type relay struct {
	access  policy.Access
	audit   bool
	reports *reports
	proxy   func(*url.URL) (*url.URL, error)
	ctx     context.Context
	close   func()
	slots   chan struct{}

	mu        sync.Mutex
	sockets   int
	listening map[netip.AddrPort]bool
	answered  map[netip.Addr]destination
	standIns  map[string]netip.Addr
}

// destination is what an address that the server dials stands for.
type destination struct {
	// names led to it, the latest first.
	names []string
	// real is invalid where only the user's proxy can resolve the name.
	real netip.Addr
}

func newRelay(spec Spec, reports *reports) *relay {
	r := &relay{
		access:    spec.Access,
		audit:     spec.Audit,
		reports:   reports,
		proxy:     proxyOf(spec.Env),
		slots:     make(chan struct{}, maxConnections),
		listening: map[netip.AddrPort]bool{}, answered: map[netip.Addr]destination{}, standIns: map[string]netip.Addr{},
	}
	r.ctx, r.close = context.WithCancel(context.Background())
	return r
}

func (r *relay) hasRoom() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sockets < maxListeners
}

func (r *relay) listens(at netip.AddrPort) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.listening[at]
}

func (r *relay) own(socket io.Closer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sockets++
	context.AfterFunc(r.ctx, func() { _ = socket.Close() })
}

func (r *relay) destination(addr netip.Addr) destination {
	r.mu.Lock()
	defer r.mu.Unlock()
	if d, ok := r.answered[addr]; ok {
		return d
	}
	return destination{real: addr}
}

// refuse reports a host, and returns whether to go on all the same.
func (r *relay) refuse(rule, host string, port int) bool {
	r.reports.add(rule, net.JoinHostPort(host, strconv.Itoa(port)))
	return r.audit
}

func (r *relay) listed(d destination, port int) bool {
	return d.real.IsValid() && r.access.Reaches(d.real.String(), port)
}

// admit judges an address by itself, and by the names that led to it.
func (r *relay) admit(to netip.AddrPort) bool {
	d, port := r.destination(to.Addr()), int(to.Port())
	named := slices.ContainsFunc(d.names, func(name string) bool { return r.access.Reaches(name, port) })
	switch {
	case r.listed(d, port):
		return true
	case len(d.names) > 0 && !named:
		return r.refuse(audit.Host, d.names[0], port)
	case d.real.IsValid() && !r.access.Dials(d.real, port):
		return r.refuse(audit.PrivateAddress, d.real.String(), port)
	}
	return named || r.refuse(audit.Host, d.real.String(), port)
}

func (r *relay) serve(at netip.AddrPort, l net.Listener) {
	r.own(l)
	r.mu.Lock()
	r.listening[at] = true
	r.mu.Unlock()
	go func() {
		for {
			conn, err := l.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				time.Sleep(20 * time.Millisecond) // Descriptors have run out for now.
				continue
			}
			r.slots <- struct{}{}
			go func() {
				defer func() { <-r.slots }()
				if tcp, ok := conn.(*net.TCPConn); ok && !r.carry(tcp, at) {
					_ = tcp.SetLinger(0) // A reset tells the client that this was no answer.
				}
				_ = conn.Close()
			}()
		}
	}()
}

// carry joins a connection to its destination, and reports whether that ended well.
func (r *relay) carry(client *net.TCPConn, to netip.AddrPort) bool {
	if !r.admit(to) {
		return false
	}
	d, port := r.destination(to.Addr()), int(to.Port())
	web := port == 80 || port == 443
	// One address may serve many sites, so the name that the client asks for counts too.
	check := func() (hello, bool) {
		h := readHello(client, web)
		switch {
		case r.listed(d, port) || len(d.names) == 0 || len(h.read) == 0:
			return h, true
		case h.name == "":
			return h, !web || r.refuse(audit.Host, to.Addr().String(), port)
		}
		return h, r.access.Reaches(h.name, port) || r.refuse(audit.Host, h.name, port)
	}
	var h hello
	if web { // Elsewhere the far side may be the one to speak first.
		var ok bool
		h, ok = check()
		if !ok || len(h.read) == 0 {
			return false
		}
	}
	far, send, err := r.dial(d, port, h)
	if err != nil {
		return false
	}
	defer func() { _ = far.Close() }()
	// What the server sent just before it ended is still on its way.
	defer context.AfterFunc(r.ctx, func() { _ = far.SetDeadline(time.Now().Add(time.Second)) })()
	sent := make(chan bool, 1)
	go func() {
		ok := true
		if !web {
			h, ok = check()
		}
		ok = ok && send(h.read, client) == nil
		if half, can := far.(interface{ CloseWrite() error }); can && ok {
			_ = half.CloseWrite()
		} else if !ok {
			_ = far.Close()
		}
		sent <- ok
	}()
	if _, err := io.Copy(client, far); err != nil {
		return false
	}
	_ = client.CloseWrite()
	return <-sent
}
