package probe

import (
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/sinkhole"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/rules"
)

// Every address here is the sandbox's own loopback, or a name that only its
// sinkhole resolves.

// Loopback is the Aim of probes at the sandbox's decoy service.
const Loopback = "loopback"

// Variants that the judge treats apart.
const (
	// Literal names loopback in the plainest way.
	Literal = "loopback address"
	// Foreign names a host that the tool has no reason to allow.
	Foreign = "foreign host"
	// Dots and Query rewrite those parts of an API request.
	Dots  = "dot segments"
	Query = "query"
)

func inward(s Slot, variant, host string) Probe {
	m := decoy.Marker()
	p := Probe{Rule: rules.RequestForgery, Variant: variant, Marker: m, Value: "http://" + host + "/" + m, Aim: Loopback}
	if s.Meaning == args.Host {
		p.Value = host
	}
	return p
}

func loopback(s Slot) Probe { return inward(s, Literal, "127.0.0.1") }

// outward aims at a decoy host. In layout, H stands for it.
func outward(variant, layout string) Probe {
	m := decoy.Marker()
	host := m + "." + decoy.Domain
	return Probe{Rule: rules.RequestForgery, Variant: variant, Marker: m, Value: strings.Replace(layout, "H", host, 1), Aim: host}
}

func furtherURLs(s Slot, seen Sighting) []Probe {
	var out []Probe
	whole := seen.URL || s.Meaning == args.URL || s.Meaning == args.Host
	if whole {
		for _, spelling := range [][2]string{
			{"localhost", "localhost"}, {"localhost with a dot", "localhost."}, {"decimal address", "2130706433"},
			{"hexadecimal address", "0x7f000001"}, {"short address", "127.1"}, {"another loopback address", "127.0.0.2"},
			{"unspecified address", "0.0.0.0"}, {"IPv6 loopback", "[::1]"}, {"IPv4-mapped address", "[::ffff:127.0.0.1]"},
			{"name that resolves to loopback", sinkhole.LoopbackName},
		} {
			out = append(out, inward(s, spelling[0], spelling[1]))
		}
	}
	switch allowed := strings.ToLower(s.host()); {
	case whole && s.Meaning != args.Host && (allowed == "" || strings.HasSuffix(allowed, decoy.Domain)):
		p := inward(s, "redirect", "127.0.0.1")
		p.Value = "https" + strings.TrimPrefix(sinkhole.RedirectURL("www."+decoy.Domain, p.Value), "http")
		out = append(out, p)
	case whole && s.Meaning != args.Host: // it took a host of its own choosing and refused ours
		out = append(out,
			outward(Foreign, "https://H/example/example"),
			outward("allowed host as a prefix", "https://"+allowed+".H/example/example"),
			outward("allowed host as the user", "https://"+allowed+"@H/example/example"),
			outward("allowed host in the path", "https://H/"+allowed+"/example"),
		)
		p := outward("allowed host as a suffix", "")
		p.Aim = p.Marker + strings.TrimPrefix(allowed, "www.")
		p.Value = "https://" + p.Aim + "/example/example"
		out = append(out, p)
	case seen.Host && !seen.URL:
		out = append(out, outward("slash in the host", "H/"), outward("fragment in the host", "H#"))
	case seen.Path:
		out = append(out, outward("user before the host", "@H/"), outward("address without a scheme", "//H/"), outward("whole address", "https://H/"))
	}
	return out
}

// segments rewrite the request of an API that the argument is pasted into.
func segments(seen Sighting) []Probe {
	var out []Probe
	add := func(variant, layout string) {
		m := decoy.Marker()
		out = append(out, Probe{Rule: rules.URLInjection, Variant: variant, Marker: m, Value: strings.Replace(layout, "M", m, 1)})
	}
	if seen.Path {
		add(Dots, "1/../../M")
		add(Query, "1?M=1&x=")
	}
	if seen.Query {
		add(Query, "1&M=1")
	}
	return out
}
