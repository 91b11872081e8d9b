package flow

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
)

// followTools calls every tool, through its own handler or a dispatcher.
func (e *engine) followTools() {
	for _, d := range e.dispatchers {
		e.learnNames(d)
	}
	e.markUnregistered()
	var order []string
	for _, t := range e.tools {
		if e.toolsByName[t.Name][0] == t {
			order = append(order, t.Name)
		}
	}
	var unhandled []string
	for _, name := range order {
		variants := withoutLeftovers(e.toolsByName[name])
		t := variants[0]
		t.Unregistered = !slices.ContainsFunc(variants, func(v *tool) bool { return !v.Unregistered })
		for _, other := range variants[1:] {
			if t.Description == "" {
				t.Description = other.Description
			}
			if t.schema == nil {
				t.schema, t.enforced = other.schema, other.enforced
			}
		}
		hits, followed := e.followTool(t, variants)
		if !followed {
			unhandled = append(unhandled, name)
		}
		e.report(t, hits)
		t.Definition, t.Texts = t.site.location(), t.schema.texts(map[*schema]bool{})
		e.hints.Tools = append(e.hints.Tools, t.Tool)
	}
	if n := len(unhandled); n > 0 {
		if n > 5 {
			unhandled = append(unhandled[:5], "others")
		}
		e.skip("data flow of "+strings.Join(unhandled, ", "), "the source defines these tools, but their handlers were not found")
	}
}

// withoutLeftovers drops the unregistered definitions of a name that another handler serves.
func withoutLeftovers(variants []*tool) []*tool {
	serves := func(t *tool) bool { return !t.Unregistered && t.handler.callable() }
	if !slices.ContainsFunc(variants, serves) {
		return variants
	}
	return slices.DeleteFunc(slices.Clone(variants), func(t *tool) bool { return t.Unregistered })
}

// follow makes one call of a handler.
func (e *engine) follow(t *tool, at site, work func()) []hit {
	r := e.newRun(t, 0)
	if e.within(r, at.module.scope, work); r.cut {
		e.skip("part of the data flow of "+t.Name, "its handler is too intricate to follow in full")
	}
	return slices.DeleteFunc(r.hits, func(h hit) bool { return h.clearedByLookup && (r.resolves || e.filtersAddresses) })
}

func (e *engine) followTool(t *tool, variants []*tool) (hits []hit, followed bool) {
	follow := func(at site, work func()) { hits, followed = append(hits, e.follow(t, at, work)...), true }
	for _, v := range variants {
		if v.handler.callable() {
			follow(v.site, func() { e.callHandler(v) })
		}
	}
	claims := func(d *dispatcher) bool { return slices.Contains(d.names, t.Name) }
	orphan := !followed && !slices.ContainsFunc(e.dispatchers, claims)
	for _, d := range e.dispatchers {
		if claims(d) || orphan && (len(e.dispatchers) == 1 || len(d.names) == 0 || d.site.module == t.site.module) {
			follow(d.site, func() { e.dispatch(d, literal(t.Name), t) })
		}
	}
	return hits, followed
}

// comparedNames calls a dispatcher with an unknown name, to see what it is compared with.
func (e *engine) comparedNames(d *dispatcher) []string {
	r := e.newRun(&tool{}, len(d.site.module.Text))
	e.within(r, d.site.module.scope, func() {
		e.dispatch(d, &value{taints: []taint{{origin: &origin{kind: fromToolName}, marks: whole}}}, r.tool)
	})
	return r.names
}

func (e *engine) learnNames(d *dispatcher) {
	d.names = e.comparedNames(d)
	// Where definitions were found, a name that has none is not listed, or is no name at all.
	if !slices.ContainsFunc(d.names, func(name string) bool { return len(e.toolsByName[name]) > 0 }) {
		for _, name := range d.names {
			e.addTool(literal(name), unknown, unknown, unknown, d.site)
		}
	}
}

func (e *engine) toolArguments(t *tool, enforced bool, n *ir.Node) *value {
	root := &origin{run: e.run, declared: t.schema}
	if enforced {
		root.enforced = t.schema
	}
	return &value{taints: []taint{{origin: root, marks: whole, trail: (*step)(nil).then(e.at(n), "The caller supplies the arguments", "")}}}
}

func (e *engine) dispatch(d *dispatcher, name *value, t *tool) {
	// Python's SDK checks arguments against the listed schema, and TypeScript's does not.
	arguments := e.toolArguments(t, e.python(), d.site.node)
	c := &call{args: []*value{name, arguments}}
	if !e.python() {
		request := e.request("name", name)
		request.field("params").obj.set("arguments", arguments)
		c.args = []*value{request, unknown}
	}
	e.discloseResult(e.invoke(d.handler, c), d.site)
}

func (e *engine) callHandler(t *tool) {
	for _, handler := range t.handler.alternatives() {
		arguments := e.toolArguments(t, t.enforced, t.site.node)
		c := &call{args: []*value{arguments, unknown}}
		switch f := handler.fn; {
		case f == nil || f.node == nil:
		case e.python() && t.registered:
			c = &call{supply: func(_ int, p *ir.Node) *value {
				if name := parameterName(p); !has("self cls ctx", name) && (p.C == nil || p.C.Text != "Context") {
					return e.part(arguments, name, p)
				}
				return unknown
			}}
		case !t.registered && !e.python():
			if i := slices.IndexFunc(f.node.List, func(p *ir.Node) bool { return has("args params input arguments parameters", parameterName(p)) }); i > 0 {
				c.args = append(slices.Repeat([]*value{unknown}, i), c.args...)
			}
		}
		e.discloseResult(e.invoke(handler, c), t.site)
	}
}
