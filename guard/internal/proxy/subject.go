package proxy

import (
	"time"

	"github.com/mcpscan/mcpscan/guard/internal/frame"
	"github.com/mcpscan/mcpscan/guard/internal/screen"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

// subject is what a request hands to the server's own code.
type subject struct {
	// catalogue lists the tool or the prompt, and name is its name. Without a
	// catalogue, name is a resource's URI.
	catalogue *catalogue
	name      string
	arguments frame.Value
	// completed is the argument that a completion is asked for.
	completed frame.Value
	// isTemplate is set when the URI is a template, with no values in it.
	isTemplate bool
}

// subjectOf reports false for a request that runs none of the server's own code.
func (p *Proxy) subjectOf(method string, params frame.Value) (subject, bool) {
	switch method {
	case mcp.MethodCallTool:
		return subject{catalogue: &p.tools, name: params.Get("name").Text(), arguments: params.Get("arguments")}, true
	case mcp.MethodGetPrompt:
		return subject{catalogue: &p.prompts, name: params.Get("name").Text(), arguments: params.Get("arguments")}, true
	case mcp.MethodReadResource, subscribe:
		return subject{name: params.Get("uri").Text()}, true
	case mcp.MethodComplete:
		ref := params.Get("ref")
		s := subject{arguments: params.Get("context").Get("arguments"), completed: params.Get("argument")}
		if ref.Get("type").Text() == "ref/prompt" {
			s.catalogue, s.name = &p.prompts, ref.Get("name").Text()
		} else {
			s.name, s.isTemplate = ref.Get("uri").Text(), true
		}
		return s, true
	}
	return subject{}, false
}

// judge records all that is wrong with a request.
func (p *Proxy) judge(r *request, s subject) (events []audit.Event) {
	now := time.Now()
	var tool *screen.Tool
	if s.catalogue != nil {
		known := p.entry(s.catalogue, s.name)
		if e := p.denialOf(s.catalogue, s.name, known, now); e.Rule != "" {
			events = append(events, p.record(e))
			if p.strict {
				return events
			}
		}
		tool = known.tool
	}
	if p.Screen == nil {
		return events
	}
	var violations []screen.Violation
	switch {
	case s.isTemplate:
		tool = p.Screen.Tool("", frame.Value{})
	case s.catalogue == nil:
		violations = p.Screen.CheckResource(s.name, now)
	}
	if tool != nil {
		violations = tool.Check(s.arguments, now)
	}
	if s.completed.Set() {
		name, value := s.completed.Get("name").Text(), s.completed.Get("value")
		violations = append(violations, tool.CheckValue(name, value, now)...)
	}
	for _, v := range violations {
		e := audit.Event{Tool: r.tool, Layer: audit.Arguments, Rule: v.Rule, Resource: v.Resource}
		events = append(events, p.record(e))
	}
	return events
}
