package screen

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"

	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

// schemePorts are the schemes that lead to a host, beyond those that a policy knows.
var schemePorts = map[string]int{
	"http": 80, "ws": 80, "https": 443, "wss": 443, "ftp": 21, "ftps": 990, "sftp": 22, "scp": 22, "git": 9418,
	"gopher": 70, "dict": 2628,
	"ldap": 389, "ldaps": 636, "telnet": 23, "tftp": 69, "smb": 445, "smtp": 25, "imap": 143, "pop3": 110,
}

// endpoint is a host and a port, which is 0 when it is not known.
type endpoint struct {
	host string
	port int
}

var dropControls = strings.NewReplacer("\t", "", "\n", "", "\r", "")

func trimURL(text string) string {
	text = dropControls.Replace(strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }))
	return strings.TrimPrefix(text, "view-source:")
}

// endpoints returns where a URL leads. Browsers end the host at a backslash and
// other parsers do not, so there may be two answers.
func endpoints(text string) []endpoint {
	scheme, rest, _ := strings.Cut(text, ":")
	scheme = strings.ToLower(scheme)
	_, port := policy.SplitURL(&url.URL{Scheme: scheme})
	port = cmp.Or(port, schemePorts[scheme[strings.LastIndex(scheme, "+")+1:]])
	switch {
	case port != 0:
	case strings.HasPrefix(text, "//"):
		rest = text
	case strings.HasPrefix(text, "/"), !strings.ContainsAny(scheme, ".[") && !strings.HasPrefix(scheme, "localhost"):
		return nil // It is a route, a word, or a scheme of the server's own.
	default:
		rest = text
	}
	rest = strings.TrimLeft(rest, `/\`)
	var out []endpoint
	for _, enders := range []string{`/?#\`, "/?#"} {
		authority := rest
		if i := strings.IndexAny(rest, enders); i >= 0 {
			authority = rest[:i]
		}
		hostAndPort := authority[strings.LastIndex(authority, "@")+1:]
		if e := splitHost(hostAndPort, port); e.host != "" && !slices.Contains(out, e) {
			out = append(out, e)
		}
	}
	return out
}

func splitHost(authority string, port int) endpoint {
	if host, digits, err := net.SplitHostPort(authority); err == nil {
		given, _ := strconv.Atoi(digits) // Anything else leaves the scheme's port.
		authority, port = host, cmp.Or(given, port)
	}
	host := strings.ToLower(strings.Trim(unescape(authority), "[]"))
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	host = strings.TrimRight(host, ".")
	if addr, ok := address(host); ok {
		host = addr.String()
	}
	return endpoint{host, port}
}

// address reads an IP address, also as inet_aton does: in one to four parts, each
// decimal, octal or hexadecimal.
func address(host string) (netip.Addr, bool) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.Unmap().WithZone(""), true
	}
	parts := strings.Split(host, ".")
	if len(parts) > 4 || strings.ContainsAny(host, "_o") {
		return netip.Addr{}, false
	}
	var sum uint64
	for i, part := range parts {
		if part == "0x" {
			part = "0"
		}
		bits, shift := 8, 24-8*i
		if i == len(parts)-1 {
			bits, shift = 32-8*i, 0
		}
		n, err := strconv.ParseUint(part, 0, bits)
		if err != nil {
			return netip.Addr{}, false
		}
		sum |= n << shift
	}
	return netip.AddrFrom4([4]byte{byte(sum >> 24), byte(sum >> 16), byte(sum >> 8), byte(sum)}), true
}

// reach judges an endpoint against the tool's hosts. No name is looked up.
func (t *Tool) reach(e endpoint) Violation {
	if t.access.Reaches(e.host, e.port) {
		return Violation{}
	}
	v := Violation{audit.Host, net.JoinHostPort(e.host, strconv.Itoa(cmp.Or(e.port, schemePorts["https"])))}
	if addr, ok := address(e.host); ok && policy.IsPrivate(addr) {
		v.Rule = audit.PrivateAddress
	}
	return v
}

func (t *Tool) host(text string) Violation {
	if strings.Contains(text, "://") {
		return t.url(text, &field{})
	}
	return t.reach(splitHost(strings.TrimSpace(text), 0))
}

func (t *Tool) url(text string, f *field) Violation {
	text = trimURL(text)
	if isFileURL(text) || strings.HasPrefix(text, "~") || strings.HasPrefix(text, ".") {
		return t.path(text, false, false)
	}
	if strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "//") {
		return t.path(text, false, true)
	}
	// A link that is only stored or passed on is not visited.
	if !t.fetches && len(t.access.Hosts) == 0 {
		return Violation{}
	}
	passedOn := !t.fetches && f.name.Has("homepage website link href avatar icon logo redirect callback html profile")
	for _, e := range endpoints(text) {
		if v := t.reach(e); v.Rule != "" && (!passedOn || v.Rule != audit.Host) {
			return v
		}
	}
	return Violation{}
}
