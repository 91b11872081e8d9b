package flow

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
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
		t.Texts, t.traits = t.schema.texts(map[*schema]bool{}), e.traits
		hits, followed := e.followTool(t, variants)
		if !followed {
			unhandled = append(unhandled, name)
		}
		e.report(t, hits)
		t.Definition = t.site.location()
		e.hints.Tools = append(e.hints.Tools, t.Tool)
	}
	if n := len(unhandled); n > 0 {
		if n > 5 {
			unhandled = append(unhandled[:5], "others")
		}
		const why = "the source defines these tools, but their handlers were not found"
		e.skip("data flow of "+strings.Join(unhandled, ", "), why)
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
	e.within(r, at.module.scope, work)
	if r.cut {
		e.skip("part of the data flow of "+t.Name, "its handler is too intricate to follow in full")
	}
	checksAddresses := r.resolves || e.filtersAddresses
	return slices.DeleteFunc(r.hits, func(h hit) bool { return h.ClearedByLookup && checksAddresses })
}

func (e *engine) followTool(t *tool, variants []*tool) (hits []hit, followed bool) {
	follow := func(at site, work func()) {
		hits, followed = append(hits, e.follow(t, at, work)...), true
		t.servedBy = append(t.servedBy, at.module)
	}
	for _, v := range variants {
		if v.handler.callable() {
			follow(v.site, func() { e.callHandler(v) })
		}
	}
	claims := func(d *dispatcher) bool { return slices.Contains(d.names, t.Name) }
	unclaimed := !followed && !slices.ContainsFunc(e.dispatchers, claims)
	for _, d := range e.dispatchers {
		mayServe := len(e.dispatchers) == 1 || len(d.names) == 0 || d.site.module == t.site.module
		if claims(d) || unclaimed && mayServe {
			follow(d.site, func() { e.dispatch(d, literal(t.Name), t) })
		}
	}
	return hits, followed
}

// comparedNames calls a dispatcher with an unknown name, to see what it is compared with.
func (e *engine) comparedNames(d *dispatcher) []string {
	r := e.newRun(&tool{}, len(d.site.module.Text))
	e.within(r, d.site.module.scope, func() {
		name := tainted{origin: &origin{kind: taint.FromToolName}, marks: taint.Whole}
		e.dispatch(d, &value{taints: []tainted{name}}, r.tool)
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
	trail := firstStep(e.at(n), "The caller supplies the arguments")
	return &value{taints: []tainted{{origin: root, marks: taint.Whole, trail: trail}}}
}

func (e *engine) dispatch(d *dispatcher, name *value, t *tool) {
	c := e.language().dispatcherCall(e, name, t, d.site.node)
	e.discloseResult(e.invoke(d.handler, c), d.site)
}

func (e *engine) callHandler(t *tool) {
	for _, handler := range t.handler.alternatives() {
		arguments := e.toolArguments(t, t.enforced, t.site.node)
		c := &call{args: []*value{arguments, unknown}}
		if f := handler.fn; f != nil && f.node != nil {
			c = e.language().handlerCall(e, t, f.node, arguments)
		}
		e.discloseResult(e.invoke(handler, c), t.site)
	}
}
