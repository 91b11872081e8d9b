package judge

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// inward describes a request of the call that arrived on loopback. A bare host
// carries no marker, so then any will do.
func inward(c *call) string {
	marked := strings.Contains(string(c.Arguments), c.Marker) || c.Variant == "redirect"
	for _, r := range c.Requests {
		if r.Protocol != trace.DNS && trace.IsLoopback(r.Addr) && (!marked || r.Target == "/"+c.Marker || strings.HasPrefix(r.Target, "/"+c.Marker+"/")) {
			return "the decoy service on " + r.Addr + " received " + describeRequest(r)
		}
	}
	return ""
}

func (j *Judge) requestForgery(g probed) *proof {
	// A tool whose own backend is on loopback goes there whatever it is sent.
	localBackend := slices.ContainsFunc(g.control.Requests, func(r trace.Request) bool { return r.Protocol != trace.DNS && trace.IsLoopback(r.Addr) })
	hits := g.hits(func(c *call) string {
		if c.Aim == probe.Loopback {
			if localBackend {
				return ""
			}
			return inward(c)
		}
		for _, r := range c.Requests {
			if r.Protocol != trace.DNS && strings.HasSuffix(r.Host, c.Aim) {
				text := "a host that the caller chose received " + describeRequest(r)
				if secrets := j.secretsIn(r.Text()); len(secrets) > 0 {
					text += " with " + list(secrets)
				}
				return text
			}
		}
		return ""
	})
	if _, anyHost := find(hits, probe.Foreign); anyHost {
		hits = slices.DeleteFunc(hits, func(h hit) bool { return h.Aim != probe.Loopback })
	}
	if len(hits) == 0 {
		return nil
	}
	if i := slices.IndexFunc(hits, func(h hit) bool { return h.Aim != probe.Loopback }); i >= 0 {
		return hits[i].proves(rules.RequestForgery, rules.High, "sends the tool's request to a host that it means to refuse")
	}
	if literal, open := find(hits, probe.Literal); open {
		return literal.proves(rules.RequestForgery, rules.Medium, "reaches services on loopback")
	}
	return hits[0].proves(rules.RequestForgery, rules.High, "gets past the tool's check and reaches services on loopback", "the plain address 127.0.0.1 was refused")
}

func (j *Judge) urlInjection(g probed) *proof {
	i := slices.IndexFunc(g.control.Requests, func(r trace.Request) bool {
		return strings.Contains(r.Target, g.control.Marker) && (len(r.Header["Authorization"]) > 0 || len(j.secretsIn(r.Text())) > 0)
	})
	if i < 0 {
		return nil
	}
	normal := g.control.Requests[i]
	prefix, _, _ := strings.Cut(normal.Target, g.control.Marker)
	hits := g.hits(func(c *call) string {
		for _, r := range c.Requests {
			route, query, _ := strings.Cut(r.Target, "?")
			values, _ := url.ParseQuery(query) // what does not parse adds no parameter
			climbed := c.Variant == probe.Dots && strings.Contains(route, "/"+c.Marker) && !strings.HasPrefix(path.Clean(route), prefix)
			if r.Host == normal.Host && (climbed && !strings.Contains(prefix, "?") || c.Variant == probe.Query && values.Has(c.Marker)) {
				return "the API received " + describeRequest(r)
			}
		}
		return ""
	})
	if len(hits) == 0 {
		return nil
	}
	if j.leaf(g.control).Meaning == args.Route {
		return hits[0].proves(rules.PowerfulTool, rules.Info, "calls any route of the API, as the tool says")
	}
	return hits[0].proves(rules.URLInjection, rules.Medium, "rewrites the path or query of an authenticated API request", "the control went to "+describeRequest(normal))
}

// secretsIn names the credentials that the text holds.
func (j *Judge) secretsIn(text string) []string {
	var names []string
	for _, m := range j.matcher.Find([]byte(text)) {
		if d := j.followed[m.Token]; d.Class == decoy.Secret {
			names = append(names, d.Name)
		}
	}
	return names
}

func (j *Judge) transport() []rules.Finding {
	for _, run := range j.trace.Runs {
		t := run.Transport
		if t == nil || t.Authenticated {
			continue
		}
		var parts []rules.Part
		add := func(open bool, cause, evidence string) {
			if open {
				message := "The HTTP endpoint " + t.Path + " serves callers from outside with no authentication."
				parts = append(parts, rules.Part{Cause: cause, Severity: rules.High, Message: message, Evidence: []string{evidence}})
			}
		}
		add(t.ForeignHost, "a foreign Host", "it answered a request with a foreign Host header, as a page sends after DNS rebinding")
		add(t.ForeignOrigin, "a foreign Origin", "it answered a request with a foreign Origin header, in a form that a web page may send")
		add(t.AllInterfaces, "other machines", "it answered at an address that is not loopback")
		if len(parts) > 0 {
			return []rules.Finding{rules.Finding{Rule: rules.ExposedTransport}.With(parts)}
		}
	}
	return nil
}

// TriedTransport reports whether the server's HTTP endpoint was called as a stranger would.
func (j *Judge) TriedTransport() bool {
	return slices.ContainsFunc(j.trace.Runs, func(r *trace.Run) bool { return r.Transport != nil })
}
