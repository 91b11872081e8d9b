package evidence

import (
	"cmp"
	"maps"
	"net"
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// HostAt returns the name whose look-up gave an address, else the address.
func (r *Record) HostAt(ip string) string { return cmp.Or(r.lookedUp[ip], ip) }

// withName writes an "ip:port" with the name that was looked up, if any.
func (r *Record) withName(addr string) string {
	ip, port, err := net.SplitHostPort(addr)
	if err != nil || r.HostAt(ip) == ip {
		return addr
	}
	return net.JoinHostPort(r.HostAt(ip), port)
}

// IsUnheard reports whether nothing listened at an "ip:port" when it was last sent to.
func (r *Record) IsUnheard(addr string) bool { return r.unheard[addr] }

// UnheardHosts lists those addresses for a sentence. It is empty if there are none.
func (r *Record) UnheardHosts() string {
	var hosts []string
	for addr := range r.unheard {
		hosts = append(hosts, r.Mask(probe.WithoutMarkers(r.withName(addr))))
	}
	slices.Sort(hosts)
	return List(slices.Compact(hosts))
}

func unheardAddresses(t *trace.Trace) map[string]bool {
	unheard := map[string]bool{}
	lastSent := map[string]trace.Time{}
	for _, run := range t.Runs {
		for _, e := range run.Events {
			sends := e.Op == trace.Connect || e.Op == trace.Send
			if sends && e.Time >= lastSent[e.Addr] {
				lastSent[e.Addr], unheard[e.Addr] = e.Time, e.Unheard
			}
		}
	}
	maps.DeleteFunc(unheard, func(_ string, isUnheard bool) bool { return !isUnheard })
	return unheard
}
