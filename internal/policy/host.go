package policy

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Host is one entry of a policy's hosts.
type Host struct {
	// Name is a host name, "*.domain" or Any. It is empty for a Range.
	Name  string
	Range netip.Prefix
	// Port is 0 for the web's two, 80 and 443.
	Port int
}

var (
	hostName = regexp.MustCompile(`^(\*|(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*)$`)
	// schemePorts are the ports that a URL leaves unsaid.
	schemePorts = map[string]int{
		"postgres": 5432, "postgresql": 5432, "mysql": 3306, "redis": 6379, "rediss": 6379, "mongodb": 27017,
		"amqp": 5672, "amqps": 5671, "ssh": 22,
	}
)

func canonicalHost(host string) string {
	return strings.TrimSuffix(strings.Trim(strings.ToLower(host), "[]"), ".")
}

// SplitURL returns the host of a URL, and its port or the usual one of its scheme.
// The port is 0 for a scheme of the web.
func SplitURL(u *url.URL) (host string, port int) {
	port, _ = strconv.Atoi(u.Port()) // A URL that parses has digits there, or nothing.
	scheme, _, _ := strings.Cut(u.Scheme, "+")
	return canonicalHost(u.Hostname()), cmp.Or(port, schemePorts[scheme])
}

// parseHost reads a name, an address or a range, with or without a port. A
// variable's value may also be a URL.
func parseHost(text string) (h Host, err error) {
	if u, err := url.Parse(text); err == nil && strings.Contains(text, "://") {
		text, h.Port = SplitURL(u)
	} else if name, port, err := net.SplitHostPort(text); err == nil {
		h.Port, err = strconv.Atoi(port)
		if err != nil || h.Port < 1 || h.Port > 65535 {
			return h, fmt.Errorf("%q has no port from 1 to 65535", text)
		}
		text = name
	}
	text = canonicalHost(text)
	if addr, err := netip.ParseAddr(text); err == nil {
		h.Range = netip.PrefixFrom(addr.Unmap(), addr.Unmap().BitLen())
		return h, nil
	}
	h.Range, err = netip.ParsePrefix(text)
	if err == nil {
		return h, nil
	}
	h.Name = text
	if !hostName.MatchString(text) {
		return h, fmt.Errorf("%q is not a host name, *.domain, address or range", text)
	}
	return h, nil
}

// HostOf returns the name in a variable's value, such as a URL, or "".
func HostOf(value string) string {
	h, err := parseHost(value)
	if err == nil && h.Range.IsSingleIP() {
		return h.Range.Addr().String()
	} else if err != nil {
		return ""
	}
	return h.Name
}

func (h Host) ports() []int {
	if h.Port == 0 {
		return []int{80, 443}
	}
	return []int{h.Port}
}

func (h Host) matches(host string, port int) bool {
	if port != 0 && !slices.Contains(h.ports(), port) {
		return false
	}
	local := host == "localhost" || strings.HasSuffix(host, ".localhost")
	if addr, err := netip.ParseAddr(host); err == nil {
		addr = addr.Unmap()
		isLocalhost := h.Name == "localhost" && addr.IsLoopback()
		isAnyPublic := h.Name == Any && !IsPrivate(addr)
		return h.Range.Contains(addr) || isLocalhost || isAnyPublic
	}
	if domain, wild := strings.CutPrefix(h.Name, "*"); wild {
		return strings.HasSuffix(host, domain) && !local
	}
	grantsLoopback := h.Range.IsValid() && h.Range.Addr().IsLoopback()
	return h.Name == host || local && grantsLoopback
}

// reserved are the ranges that are neither private nor loopback by name, and still
// lead to no public host, or can be made to lead to a private one.
var reserved = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"),
	netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("168.63.129.16/32"),
	netip.MustParsePrefix("::/96"),
	netip.MustParsePrefix("64:ff9b:1::/48"),
	netip.MustParsePrefix("2002::/16"),
	netip.MustParsePrefix("fec0::/10"),
}

var translated = netip.MustParsePrefix("64:ff9b::/96")

// IsPrivate reports whether an address is this machine's, its network's or reserved.
func IsPrivate(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	if translated.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	isReserved := slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(addr) })
	return !addr.IsGlobalUnicast() || addr.IsPrivate() || isReserved
}
