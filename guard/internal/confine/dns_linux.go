package confine

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

const (
	dnsPort = 53
	// lookupTimeout is less than the five seconds that resolvers wait.
	lookupTimeout = 4 * time.Second
	maxLookups    = 64
	maxAnswers    = 8
	maxAnswered   = 1 << 16
	maxNames      = 64 // for one address
)

func (r *relay) serveDNS(conn net.PacketConn) {
	r.own(conn)
	lookups := make(chan struct{}, maxLookups)
	go func() {
		for {
			packet := make([]byte, 1500)
			n, from, err := conn.ReadFrom(packet)
			if errors.Is(err, net.ErrClosed) {
				return
			}
			var query dnsmessage.Message
			if err != nil || query.Unpack(packet[:n]) != nil {
				continue
			}
			if query.Response || len(query.Questions) != 1 {
				continue
			}
			lookups <- struct{}{}
			go func() {
				defer func() { <-lookups }()
				reply := r.answer(query)
				if packed, err := reply.Pack(); err == nil {
					_, _ = conn.WriteTo(packed, from) // The asker may be gone.
				}
			}()
		}
	}()
}

// answer looks up only allowed names, and only their addresses.
func (r *relay) answer(query dnsmessage.Message) dnsmessage.Message {
	q := query.Questions[0]
	reply := dnsmessage.Message{Questions: query.Questions, Header: dnsmessage.Header{
		ID:                 query.ID,
		Response:           true,
		Authoritative:      true,
		RecursionDesired:   query.RecursionDesired,
		RecursionAvailable: true,
	}}
	name := strings.ToLower(strings.TrimSuffix(q.Name.String(), "."))
	var addrs []netip.Addr
	switch {
	case name == "localhost" || strings.HasSuffix(name, ".localhost"):
		addrs = []netip.Addr{loopback}
	case strings.HasSuffix(name, ".in-addr.arpa") || strings.HasSuffix(name, ".ip6.arpa"):
		reply.RCode = dnsmessage.RCodeNameError
	case !r.access.Reaches(name, 0) && !r.refuse(audit.Host, name, 443): // A lookup has no port.
		reply.RCode = dnsmessage.RCodeNameError
	case q.Type == dnsmessage.TypeA:
		addrs, reply.RCode = r.lookUp(name)
	}
	for _, addr := range addrs {
		if q.Type == dnsmessage.TypeA {
			reply.Answers = append(reply.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: q.Name, Class: dnsmessage.ClassINET, TTL: 30},
				Body:   &dnsmessage.AResource{A: addr.As4()},
			})
		}
	}
	return reply
}

// lookUp returns a name's real IPv4 addresses, since servers check them. A name that
// has none but can be reached, by IPv6 or by the proxy, gets a stand-in.
func (r *relay) lookUp(name string) (addrs []netip.Addr, code dnsmessage.RCode) {
	ctx, cancel := context.WithTimeout(r.ctx, lookupTimeout)
	defer cancel()
	found, err := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.answered) >= maxAnswered {
		return nil, dnsmessage.RCodeServerFailure
	}
	note := func(addr, real netip.Addr) {
		others := slices.Clone(r.answered[addr].names)
		others = slices.DeleteFunc(others, func(other string) bool { return other == name })
		names := append([]string{name}, others[:min(len(others), maxNames)]...)
		r.answered[addr] = destination{names: names, real: real}
		addrs = append(addrs, addr)
	}
	var other netip.Addr
	for _, addr := range found {
		addr = addr.Unmap()
		if !addr.Is4() {
			other = addr
		} else if len(addrs) < maxAnswers {
			note(addr, addr)
		}
	}
	var failure *net.DNSError
	switch {
	case len(addrs) > 0:
	case other.IsValid() || r.proxyFor(name, 443) != nil || r.proxyFor(name, 80) != nil:
		if _, known := r.standIns[name]; !known {
			n := len(r.standIns) + 1
			r.standIns[name] = netip.AddrFrom4([4]byte{198, 19, byte(n >> 8), byte(n)})
		}
		note(r.standIns[name], other)
	case errors.As(err, &failure) && failure.IsNotFound:
		code = dnsmessage.RCodeNameError
	default:
		code = dnsmessage.RCodeServerFailure
	}
	return addrs, code
}
