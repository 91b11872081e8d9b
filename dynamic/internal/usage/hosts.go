package usage

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/ownership"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

func (f finder) hostUses(c *evidence.Call) (uses []Use) {
	add := func(u Use) {
		u.Kind, u.Grants = policy.Hosts, f.hostGrants(c, u.Target, u.Port)
		uses = append(uses, u)
	}
	for _, r := range c.AllRequests() {
		addr, _ := netip.ParseAddrPort(r.Addr) // A request that names no address has port 0.
		port := int(addr.Port())
		if r.Protocol == trace.DNS {
			// A look-up needs a grant of its own only if nothing else was sent there.
			if !strings.Contains(r.Host, ".") || f.contacted[r.Host] {
				continue
			}
			port = 0
		}
		host, sent := cmp.Or(r.Host, addr.Addr().String()), "sent "+evidence.DescribeRequest(r)
		add(Use{Target: host, Port: port, Late: c.SentLate(r), Evidence: sent, time: r.Time})
	}
	for _, e := range c.Events {
		u := Use{Port: e.Port(), time: e.Time}
		switch {
		case f.dialsLocalService(e):
			u.Target, u.Evidence = "localhost", evidence.DescribeEvent(e)
		case f.record.IsUnheard(e.Addr):
			u.Target, u.Evidence = f.record.HostAt(e.IP().String()), f.record.DescribeWithHost(e)
		default:
			continue
		}
		u.Late = c.IsLate(e)
		add(u)
	}
	return uses
}

// dialsLocalService reports whether the event connects to something on loopback that is
// neither the resolver nor the server itself.
func (f finder) dialsLocalService(e trace.Event) bool {
	const dnsPort = 53
	if e.Op != trace.Connect || !trace.IsLoopback(e.Addr) {
		return false
	}
	port := e.Port()
	bindsIt := func(other trace.Event) bool { return other.Op == trace.Bind && other.Port() == port }
	return port != dnsPort && port != 0 && !slices.ContainsFunc(f.trace.Runs[0].Events, bindsIt)
}

func contactedHosts(r *evidence.Record) map[string]bool {
	hosts := map[string]bool{}
	for _, c := range r.Calls {
		if c.Marker != "" {
			continue
		}
		for _, request := range c.Requests {
			if request.Protocol != trace.DNS {
				hosts[request.Host] = true
			}
		}
		for _, e := range c.Events {
			if e.Unheard {
				hosts[r.HostAt(e.IP().String())] = true
			}
		}
	}
	return hosts
}

// hostGrants turns a host that one call contacted into the entries that cover its like.
func (f finder) hostGrants(c *evidence.Call, host string, port int) (grants []string) {
	for _, d := range f.record.Given {
		variable := "${" + d.Name + "}"
		if d.Value == host {
			grants = append(grants, f.withPort(variable, port))
		} else if policy.HostOf(d.Value) == host {
			grants = append(grants, variable)
		}
	}
	domain := ownership.DomainOf(host)
	switch {
	case len(grants) > 0:
		return grants
	case domain == decoy.Domain:
		return []string{f.withPort(policy.Any, port)}
	case strings.Contains(host, decoy.ServiceDomain):
		return nil
	case slices.Contains(f.trace.Mentioned, host), domain == host && !f.startsWithSetting(host):
		return []string{f.withPort(host, port)}
	}
	return []string{f.withPort(f.hostPattern(c, host), port)}
}

// hostPattern replaces the labels of a host that a setting or an argument chose.
func (f finder) hostPattern(c *evidence.Call, host string) string {
	labels := strings.Split(host, ".")
	for i := len(labels) - 2; i >= 0; i-- {
		setting := slices.IndexFunc(f.record.Given, func(d decoy.Decoy) bool {
			return d.Class == decoy.Setting && d.Value == labels[i]
		})
		isSubdomain := i < len(labels)-2
		if setting >= 0 {
			labels[i] = "${" + f.record.Given[setting].Name + "}"
		} else if isSubdomain && f.varies(c, labels[i]) {
			return "*." + strings.Join(labels[i+1:], ".")
		}
	}
	return strings.Join(labels, ".")
}

// withPort adds a port that is not the web's, by the name of its variable if it has one.
func (f finder) withPort(host string, port int) string {
	if port == 0 || port == 80 || port == 443 {
		return host
	}
	for _, d := range f.record.Given {
		if d.Value == strconv.Itoa(port) {
			return host + ":${" + d.Name + "}"
		}
	}
	return net.JoinHostPort(host, strconv.Itoa(port))
}

// startsWithSetting reports whether a host's first label is the value of a variable.
func (f finder) startsWithSetting(host string) bool {
	return slices.ContainsFunc(f.record.Given, func(d decoy.Decoy) bool { return strings.HasPrefix(host, d.Value+".") })
}
