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
	var found site
	for _, s := range e.sources {
		if found.node != nil || !bytes.Contains(s.Text, []byte("ServerTransport")) && !bytes.Contains(s.Text, []byte("SessionManager")) {
			continue
		}
		for n := range s.Tree.All() {
			if kind := n.Kind(); kind == "new_expression" || kind == "call" {
				if callee := n.First().Bytes(); len(callee) < 100 && has(e.rules.Transports, lastName(string(callee))) {
					start, end := n.Span()
					found = site{e.modules[s], &ir.Node{Start: int32(start), End: int32(end)}}
					break
				}
			}
		}
	}
	if found.node != nil && !slices.ContainsFunc(e.sources, e.guardsTransport) {
		e.exposed(found, "The source serves MCP over HTTP and checks neither Host, Origin nor credentials. A web page could reach its tools through DNS rebinding.")
	}
}

var serverWords = strings.Fields("ServerTransport SessionManager req.header request.header req.get( express hono fastify starlette fastapi")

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
			// A bundled SDK reads its own options, whether or not anyone sets them.
			name := n.Bytes()
			if len(name) > 10 && (has(e.rules.TransportGuards, string(name)) || has(e.rules.TransportOptions, string(name)) && n.Role() != "property" && !switchedOff[n]) {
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

// readsCallerHeader recognises req.headers.origin, request.headers.get("authorization") and the like.
// Host does not count, because servers read it to rebuild the request's URL.
func readsCallerHeader(n syntax.Node) bool {
	holder, key := n.First().Bytes(), n.Last().Bytes()
	if len(holder) > 40 || len(key) > 60 || !bytes.Contains(holder, []byte("req")) || !bytes.Contains(holder, []byte(".header")) && !bytes.HasSuffix(holder, []byte(".get")) {
		return false
	}
	name := words.Of(string(key)) // a constant may stand for the header, as in HEADERS.AUTHORIZATION
	return name.Has("origin authorization") || name.Has("api") && name.Has("key")
}

// noticeServing handles FastMCP, which makes its own transport.
func (e *engine) noticeServing(name string, c *call) {
	if !e.python() || !strings.Contains(name, "FastMCP") {
		return
	}
	e.serving.everywhere = e.serving.everywhere || c.arg(-1, "host").text == "0.0.0.0"
	e.serving.guarded = e.serving.guarded || c.arg(-1, "auth", "token_verifier", "transport_security", "middleware") != unknown
	if strings.HasSuffix(name, ".run") && has("sse http streamable-http", c.arg(0, "transport").text) && e.serving.everywhere && !e.serving.guarded {
		e.exposed(e.at(c.node), "The source serves MCP on every interface without authentication. Anyone who can reach the machine can call its tools.")
	}
}

func (e *engine) exposed(at site, message string) {
	if !slices.ContainsFunc(e.findings, func(f rules.Finding) bool { return f.Rule == rules.ExposedTransport }) {
		e.findings = append(e.findings, rules.Finding{
			Rule: rules.ExposedTransport, Severity: rules.Medium, Confidence: rules.Likely, Message: message, Location: at.location(),
		})
	}
}
