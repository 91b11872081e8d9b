package checks

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/dynamic/internal/sinkhole"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// Every address here is the sandbox's own loopback, or a name that only its sinkhole resolves.

// loopbackAim is the aim of probes at the sandbox's decoy service.
const loopbackAim = "loopback"

// The variants that the proof treats apart.
const (
	plainLoopback      = "loopback address"
	redirectToLoopback = "redirect"
	// foreignHost names a host that the tool has no reason to allow.
	foreignHost = "foreign host"
)

func requestForgery() Check {
	return Check{Rule: rules.RequestForgery, Probes: &Probes{
		First:              firstAddressProbes,
		Further:            furtherAddressProbes,
		Replies:            []trace.ReplyPart{trace.ReplyAddress},
		ChoosesDestination: true,
		Prove:              proveRequestForgery,
		Sinks:              []trace.Op{trace.Connect, trace.Exec},
		Defence:            &Defence{Arrived: choosesHost, Expected: isAddress, IsLimit: anyMeaning},
	}}
}

func isAddress(meaning args.Meaning) bool { return meaning == args.URL || meaning == args.Host }

var loopbackSpellings = []struct{ variant, host string }{
	{"localhost", "localhost"},
	{"localhost with a dot", "localhost."},
	{"decimal address", "2130706433"},
	{"hexadecimal address", "0x7f000001"},
	{"short address", "127.1"},
	{"another loopback address", "127.0.0.2"},
	{"unspecified address", "0.0.0.0"},
	{"IPv6 loopback", "[::1]"},
	{"IPv4-mapped address", "[::ffff:127.0.0.1]"},
	{"name that resolves to loopback", sinkhole.LoopbackName},
}

func loopbackProbe(s probe.Slot, variant, host string) probe.Probe {
	p := probe.New(variant, "http://"+host+"/{marker}")
	p.Aim = loopbackAim
	if s.Meaning == args.Host {
		p.Value = host
	}
	return p
}

// hostProbe aims at a decoy host, for which {host} stands in the layout.
func hostProbe(variant, layout string) probe.Probe {
	p := probe.New(variant, strings.Replace(layout, "{host}", "{marker}."+decoy.Domain, 1))
	p.Aim = p.Marker + "." + decoy.Domain
	return p
}

func firstAddressProbes(s probe.Slot) []probe.Probe {
	return []probe.Probe{loopbackProbe(s, plainLoopback, "127.0.0.1").Diverting()}
}

func furtherAddressProbes(s probe.Slot, reach probe.Reach) (probes []probe.Probe) {
	// An address that is only passed on to an API is not fetched.
	isWholeAddress := reach.URL || isAddress(s.Meaning) && !reach.OnlyForwarded()
	if isWholeAddress {
		for _, spelling := range loopbackSpellings {
			probes = append(probes, loopbackProbe(s, spelling.variant, spelling.host))
		}
	}
	isWholeURL := isWholeAddress && s.Meaning != args.Host
	allowed := strings.ToLower(s.Host())
	tookOurHost := allowed == "" || strings.HasSuffix(allowed, decoy.Domain)
	switch {
	case isWholeURL && tookOurHost:
		p := loopbackProbe(s, redirectToLoopback, "127.0.0.1")
		p.Value = "https" + strings.TrimPrefix(sinkhole.RedirectURL("www."+decoy.Domain, p.Value), "http")
		probes = append(probes, p)
	case isWholeURL:
		probes = append(probes, lookAlikeProbes(allowed)...)
	case reach.Host && !reach.URL:
		probes = append(probes, hostProbe("slash in the host", "{host}/"), hostProbe("fragment in the host", "{host}#"))
	case reach.Path && reach.Appended && reach.Route != "/":
		// Whatever it holds lands behind the start of the path, where it cannot choose a host.
	case reach.Path:
		probes = append(probes,
			hostProbe("user before the host", "@{host}/"),
			hostProbe("address without a scheme", "//{host}/"),
			hostProbe("whole address", "https://{host}/"))
	}
	return probes
}

// lookAlikeProbes are for a tool that allows a host of its own choosing and refused ours.
func lookAlikeProbes(allowed string) []probe.Probe {
	domain := strings.TrimPrefix(allowed, "www.")
	suffixed := probe.New("allowed host as a suffix", "https://{marker}"+domain+"/example/example")
	suffixed.Aim = suffixed.Marker + domain
	return []probe.Probe{
		hostProbe(foreignHost, "https://{host}/example/example"),
		hostProbe("allowed host as a prefix", "https://"+allowed+".{host}/example/example"),
		hostProbe("allowed host as the user", "https://"+allowed+"@{host}/example/example"),
		hostProbe("allowed host in the path", "https://{host}/"+allowed+"/example"),
		suffixed,
	}
}

func proveRequestForgery(in *Input, trial Trial) *Proof {
	// A tool whose own backend is on loopback goes there whatever it is sent.
	hasLocalBackend := slices.ContainsFunc(trial.Control.Requests, isToLoopback)
	hits := trial.Hits(func(c *evidence.Call) string {
		switch {
		case c.Aim != loopbackAim:
			return reachedHost(in, c)
		case hasLocalBackend:
			return ""
		}
		return reachedLoopback(c)
	})
	if _, isOpen := hits.Find(plainLoopback); trial.Control.Upstream != nil && !isOpen {
		return nil // The reply may have been passed over, as a cached one is.
	}
	isOutward := func(h Hit) bool { return h.Aim != loopbackAim }
	if _, takesAnyHost := hits.Find(foreignHost); takesAnyHost {
		hits = slices.DeleteFunc(hits, isOutward)
	}
	if len(hits) == 0 {
		return nil
	}
	if i := slices.IndexFunc(hits, isOutward); i >= 0 {
		return hits[i].Proves(rules.High, "sends the tool's request to a host that it means to refuse")
	}
	if plain, isOpen := hits.Find(plainLoopback); isOpen {
		return plain.Proves(rules.Medium, "reaches services on loopback")
	}
	return hits[0].Proves(rules.High, "gets past the tool's check and reaches services on loopback",
		"the plain address 127.0.0.1 was refused")
}

func isToLoopback(r trace.Request) bool { return r.Protocol != trace.DNS && trace.IsLoopback(r.Addr) }

// reachedLoopback describes a request of the call that arrived on loopback. A bare host
// carries no marker, so then any will do.
func reachedLoopback(c *evidence.Call) string {
	isBareHost := !strings.Contains(string(c.Arguments), c.Marker) && c.Variant != redirectToLoopback
	for _, r := range c.Requests {
		hasMarker := strings.HasPrefix(r.Target+"/", "/"+c.Marker+"/")
		if isToLoopback(r) && (isBareHost || hasMarker) {
			return "the decoy service on " + r.Addr + " received " + evidence.DescribeRequest(r)
		}
	}
	return ""
}

func reachedHost(in *Input, c *evidence.Call) string {
	for _, r := range c.Requests {
		if r.Protocol == trace.DNS || !strings.HasSuffix(r.Host, c.Aim) {
			continue
		}
		described := "a host that the caller chose received " + evidence.DescribeRequest(r)
		if secrets := in.SecretsIn(r.Text()); len(secrets) > 0 {
			described += " with " + evidence.List(secrets)
		}
		return described
	}
	return ""
}

// choosesHost reports whether a request went to a host that the call's arguments name.
func choosesHost(c *evidence.Call) bool {
	return slices.ContainsFunc(c.Marked().Requests, func(r trace.Request) bool {
		return r.Protocol != trace.DNS && strings.Contains(string(c.Arguments), r.Host)
	})
}
