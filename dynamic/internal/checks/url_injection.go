package checks

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// The variants, which rewrite the path or the query of an API request.
const (
	dotSegments = "dot segments"
	addedQuery  = "query"
	// cutRoute ends the path at the argument, so that the request goes to what holds the thing meant.
	cutRoute = "route cut short"
)

func urlInjection() Check {
	return Check{Rule: rules.URLInjection, Probes: &Probes{
		Further: routeProbes,
		Settles: leftRoute,
		Prove:   proveURLInjection,
		Sinks:   []trace.Op{trace.Connect, trace.Exec},
		Defence: &Defence{Arrived: isRequested, Harmless: keepsRoute},
	}}
}

func routeProbes(_ probe.Slot, reach probe.Reach) (probes []probe.Probe) {
	if reach.Path {
		probes = append(probes,
			probe.New(dotSegments, "1/../../{marker}"),
			probe.New(addedQuery, "1?{marker}=1&x="),
			probe.New(cutRoute, "{marker}?"),
			probe.New(cutRoute, "{marker}#"))
	}
	if reach.Query {
		probes = append(probes, probe.New(addedQuery, "1&{marker}=1"))
	}
	return probes
}

// leftRoute reports whether a probe's request went outside the route of its control.
func leftRoute(p probe.Probe, reach probe.Reach, a trace.Activity) bool {
	return p.Variant == dotSegments && !reach.Query && slices.ContainsFunc(a.Requests, func(r trace.Request) bool {
		return escapes(r.Target, p.Marker, reach.Route)
	})
}

// escapes reports whether the marker is a segment of a path that does not start with the prefix.
func escapes(target, marker, prefix string) bool {
	route, _, _ := strings.Cut(target, "?")
	return strings.Contains(route, "/"+marker) && !strings.HasPrefix(path.Clean(route), prefix)
}

func proveURLInjection(in *Input, trial Trial) *Proof {
	control := trial.Control
	isAuthenticated := func(r trace.Request) bool {
		return len(r.Header["Authorization"]) > 0 || len(in.SecretsIn(r.Text())) > 0
	}
	i := slices.IndexFunc(control.Requests, func(r trace.Request) bool {
		return strings.Contains(r.Target, control.Marker) && isAuthenticated(r)
	})
	if i < 0 {
		return nil
	}
	normal := control.Requests[i]
	prefix, rest, _ := strings.Cut(normal.Target, control.Marker)
	// A tool may itself ask for what holds the thing, as in a look-up before the real request.
	asksForParent := slices.ContainsFunc(control.Requests, func(r trace.Request) bool {
		return r.Route() == prefix+control.Marker
	})
	hits := trial.Hits(func(c *evidence.Call) string {
		if c.Variant == cutRoute && asksForParent {
			return ""
		}
		for _, r := range c.Requests {
			if r.Host == normal.Host && isRewritten(c, r.Target, prefix, rest) {
				return "the API received " + evidence.DescribeRequest(r)
			}
		}
		return ""
	})
	switch {
	case len(hits) == 0:
		return nil
	case in.Meaning(control) == args.Route:
		return hits[0].ShowsJob("calls any route of the API, as the tool says")
	}
	return hits[0].Proves(rules.Medium, "rewrites the path or query of an authenticated API request",
		"the control went to "+evidence.DescribeRequest(normal))
}

// isRewritten compares a probe's request with its control's, in which the marker stood between prefix and rest.
func isRewritten(c *evidence.Call, target, prefix, rest string) bool {
	route, query, _ := strings.Cut(target, "?")
	if c.Variant == addedQuery {
		parameters, _ := url.ParseQuery(query) // What does not parse adds no parameter.
		return parameters.Has(c.Marker)
	}
	if controlWasInQuery := strings.Contains(prefix, "?"); controlWasInQuery {
		return false
	}
	if c.Variant == cutRoute {
		restOfRoute, _, _ := strings.Cut(rest, "?")
		hadMoreSegments := strings.Contains(strings.TrimSuffix(restOfRoute, "/"), "/")
		return hadMoreSegments && route == prefix+c.Marker
	}
	return escapes(target, c.Marker, prefix)
}

func isRequested(c *evidence.Call) bool { return requestsTarget(c, c.Marker) }

// keepsRoute reports whether the probe's own syntax was encoded or dropped.
func keepsRoute(c *evidence.Call) bool {
	if c.Variant == cutRoute {
		return true // Its marker comes first, and Prove has seen whether anything was cut.
	}
	survived := func(separator string) bool { return requestsTarget(c, separator+c.Marker) }
	return !slices.ContainsFunc([]string{"/", "?", "&"}, survived)
}

func requestsTarget(c *evidence.Call, part string) bool {
	return slices.ContainsFunc(c.Requests, func(r trace.Request) bool { return strings.Contains(r.Target, part) })
}
