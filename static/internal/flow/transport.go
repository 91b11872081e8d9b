package flow

import (
	"bytes"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/syntax"
)

// checkTransports reports an HTTP transport in a project that nowhere looks at
// who is calling. Middleware can sit anywhere, so the whole syntax is surveyed.
func (e *engine) checkTransports() {
	const message = "The source serves MCP over HTTP and checks neither Host, Origin nor credentials. " +
		"A web page could reach its tools through DNS rebinding."
	for _, s := range e.sources {
		if transport := findTransport(s); transport != nil {
			if !slices.ContainsFunc(e.sources, e.guardsTransport) {
				e.exposed(site{e.modules[s], transport}, message)
			}
			return
		}
	}
}

// findTransport returns the place where a file first makes an HTTP transport, if it does.
func findTransport(s *Source) *ir.Node {
	if !bytes.Contains(s.Text, []byte("ServerTransport")) && !bytes.Contains(s.Text, []byte("SessionManager")) {
		return nil
	}
	for n := range s.Tree.All() {
		if kind := n.Kind(); kind != "new_expression" && kind != "call" {
			continue
		}
		if callee := n.First().Bytes(); len(callee) < 100 && has(transports, lastName(string(callee))) {
			start, end := n.Span()
			return &ir.Node{Start: int32(start), End: int32(end)}
		}
	}
	return nil
}

var serverWords = strings.Fields(`ServerTransport SessionManager req.header request.header req.get(
	express hono fastify starlette fastapi`)

func (e *engine) guardsTransport(s *Source) bool {
	// Elsewhere, a list of allowed hosts is about the requests that the server makes.
	if !slices.ContainsFunc(serverWords, func(word string) bool { return bytes.Contains(s.Text, []byte(word)) }) {
		return false
	}
	switchedOff := map[syntax.Node]bool{}
	for n := range s.Tree.All() {
		switch n.Kind() {
		case "pair":
			if v := n.Last().Bytes(); string(v) == "false" || string(v) == "!1" {
				switchedOff[n.First()] = true
			}
		case "identifier", "property_identifier", "shorthand_property_identifier":
			if isDefence(n, switchedOff[n]) {
				return true
			}
		case "member_expression", "subscript_expression", "subscript", "call_expression", "call":
			if readsCallerHeader(n) {
				return true
			}
		}
	}
	return false
}

// isDefence reports whether a name uses one of the SDKs' guards, or switches on one of their options.
func isDefence(n syntax.Node, switchedOff bool) bool {
	const shortest = 11 // most names can be passed over without making a string
	if len(n.Bytes()) < shortest {
		return false
	}
	name := string(n.Bytes())
	if has(transportOptions, name) {
		// A bundled SDK reads its own options, whether or not anyone sets them.
		return n.Role() != "property" && !switchedOff
	}
	return has(transportGuards, name)
}

// readsCallerHeader recognises req.headers.origin, request.headers.get("authorization") and the like.
// Host does not count, because servers read it to rebuild the request's URL.
func readsCallerHeader(n syntax.Node) bool {
	holder, key := n.First().Bytes(), n.Last().Bytes()
	if len(holder) > 40 || len(key) > 60 || !bytes.Contains(holder, []byte("req")) {
		return false
	}
	if !bytes.Contains(holder, []byte(".header")) && !bytes.HasSuffix(holder, []byte(".get")) {
		return false
	}
	name := words.Of(string(key)) // a constant may stand for the header, as in HEADERS.AUTHORIZATION
	return name.Has("origin authorization") || name.Has("api") && name.Has("key")
}

func (e *engine) exposed(at site, message string) {
	if !slices.ContainsFunc(e.findings, func(f rules.Finding) bool { return f.Rule == rules.ExposedTransport }) {
		e.findings = append(e.findings, rules.Finding{
			Rule: rules.ExposedTransport, Severity: rules.Medium, Confidence: rules.Likely,
			Message: message, Location: at.location(),
		})
	}
}
