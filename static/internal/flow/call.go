package flow

import (
	"slices"

	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/static/internal/ir"
)

type call struct {
	node     *ir.Node
	name     string // as it is written
	args     []*value
	keywords *value
	isNew    bool
	// supply gives a handler's parameters their values.
	supply func(i int, parameter *ir.Node) *value
}

// arg returns a positional argument, else the first of the keyword arguments that is given.
func (c *call) arg(i int, keywords ...string) *value {
	if i >= 0 && i < len(c.args) {
		return c.args[i]
	}
	if c.keywords == nil {
		return unknown
	}
	return c.keywords.field(keywords...)
}

func (c *call) option(keys ...string) *value {
	for _, v := range slices.Backward(c.args) {
		if f := v.field(keys...); f != unknown {
			return f
		}
	}
	return c.arg(-1, keys...)
}

func (c *call) shifted(by int) *call {
	out := *c
	out.args = c.args[min(by, len(c.args)):]
	return &out
}

type frame struct {
	function *ir.Node
	caller   *frame
	depth    int
	idle     int // how many enclosing calls hold nothing that defines a tool
	branches int
	outcomes []outcome
	choices  map[*value]choice
	settled  []settled
}

type outcome struct {
	value *value
	facts *facts
	site  site
}

func (e *engine) evalCall(n *ir.Node) *value {
	callee := n.A
	for callee != nil && callee.Op == ir.Sequence && len(callee.List) == 2 && callee.List[0].Op == ir.Number {
		callee = callee.List[1] // compilers write (0, module.f)(x)
	}
	if callee == nil {
		return unknown
	}
	c := &call{node: n, name: callee.Text, isNew: n.Text == "new"}
	var receiver, f *value
	if callee.Op == ir.Member {
		receiver = e.eval(callee.A)
	} else {
		f = e.eval(callee)
	}
	e.arguments(c)
	if out := e.intercept(receiver, f, c); out != nil {
		return out
	}
	if receiver != nil {
		return e.callMethod(receiver, c)
	}
	return e.invoke(f, c)
}

func (e *engine) arguments(c *call) {
	for _, a := range c.node.List {
		switch {
		case a.Op == ir.Pair, a.Op == ir.Spread && a.Text == "**":
			if c.keywords == nil {
				c.keywords = e.newObject()
			}
			if a.Op == ir.Pair {
				c.keywords.obj.set(a.Text, e.eval(a.A))
			} else {
				e.copyFields(c.keywords.obj, e.eval(a.A))
			}
		case a.Op == ir.Spread:
			c.args = append(c.args, e.spread(e.eval(a.A), a)...)
		default:
			c.args = append(c.args, e.eval(a))
		}
	}
}

func (e *engine) callMethod(receiver *value, c *call) *value {
	var out *value
	for _, v := range receiver.alternatives() {
		var result *value
		switch {
		case v.kind == kindSchema:
			result = e.schemaMethod(v.schema, c)
		case v.kind == kindFunc && has("call apply bind", c.name), v.kind == kindLibrary && has("call bind", c.name) && !e.python():
			result = e.indirect(v, c)
		case v.kind == kindLibrary && len(v.taints) == 0 && !has("then catch finally map flatMap forEach filter find some every includes has", c.name),
			v.obj != nil && (v.obj.module != nil && !has("then catch", c.name) || v.field(c.name) != unknown):
			result = e.invoke(e.member(v, c.name, c.node), c)
		default:
			result = e.builtinMethod(v, c)
		}
		out = merge(out, result)
	}
	return out
}

func (e *engine) indirect(f *value, c *call) *value {
	if f.fn != nil && f.fn.node != nil && c.arg(0).obj != nil {
		bound := *f.fn
		bound.self = c.arg(0)
		f = &value{kind: kindFunc, exact: true, fn: &bound}
	}
	switch c.name {
	case "bind":
		return e.partial(f, c.shifted(1))
	case "apply":
		return e.invoke(f, &call{node: c.node, args: e.spread(c.arg(1), c.node)})
	}
	return e.invoke(f, c.shifted(1))
}

func (e *engine) partial(f *value, given *call) *value {
	if len(given.args) == 0 && given.keywords == nil {
		return f
	}
	return native(func(c *call) *value {
		full := *c
		if full.args = slices.Concat(given.args, c.args); given.keywords != nil {
			full.keywords = given.keywords
		}
		return e.invoke(f, &full)
	})
}

func (e *engine) invoke(f *value, c *call) *value {
	if e.nesting++; e.nesting > maxNesting || e.spent() {
		e.nesting--
		return unknown
	}
	defer func() { e.nesting-- }()
	switch f.kind {
	case kindEither:
		var out *value
		arms := make([]arm, len(f.alts))
		for i, alt := range f.alts {
			arms[i] = arm{e.facts, func() exit { out = merge(out, e.invoke(alt, c)); return goesOn }}
		}
		e.fork(arms...)
		return out
	case kindClass:
		return e.construct(f, c)
	case kindLibrary:
		return e.callLibrary(f.text, c)
	case kindFunc:
		if f.fn.native != nil {
			return f.fn.native(c)
		}
		return e.callClosure(f.fn, c)
	}
	return e.callUnknown(c)
}

// callUnknown assumes that code which is not read calls the functions it is given.
func (e *engine) callUnknown(c *call) *value {
	var out *value
	for _, a := range c.args {
		if a.callable() && (e.run.tool != nil || e.marked(a.fn)) {
			out = merge(out, e.invoke(a, &call{node: c.node, args: []*value{unknown, unknown, unknown}}))
		}
	}
	return orUnknown(out).inexact()
}

func (e *engine) mayEnter(f *closure, c *call) bool {
	active := 0
	for fr := e.frame; fr != nil; fr = fr.caller {
		if fr.function == f.node {
			active++
		}
	}
	switch {
	case active > 1 || active > 0 && e.run.tool == nil:
		return false
	case e.run.tool == nil && !e.marked(f):
		return e.frame.idle < maxIdleDepth && e.steps < e.run.soft
	case e.frame.depth >= maxCallDepth:
		e.run.cut = e.run.cut || slices.ContainsFunc(c.args, func(v *value) bool { return len(v.taints) > 0 })
		return false
	}
	return true
}

func (e *engine) enter(f *closure, c *call) *value {
	args := slices.Clone(c.args)
	if name := f.node.Text; c.node != nil && name != "" {
		for i, a := range args {
			args[i] = e.hop(a, c.node, "It is passed to", name)
		}
	}
	outer, caller, before := e.scope, e.frame, e.facts
	e.scope = f.scope.frame()
	e.scope.owner = f.owner
	e.frame = &frame{function: f.node, caller: caller, depth: caller.depth + 1, branches: e.branches}
	if e.run.tool == nil && !e.marked(f) {
		e.frame.idle = caller.idle + 1
	}
	e.entered[f.node] = true
	switch {
	case e.python() && f.self != nil && f.flags&ir.Static == 0:
		args = append([]*value{f.self}, args...)
		e.scope.declare("this", f.self)
	case !e.python() && f.node.Flags&ir.Arrow == 0:
		e.scope.declare("this", orUnknown(f.self))
		if len(args) > len(f.node.List) {
			e.scope.declare("arguments", e.newList(args...))
		}
	}
	e.bindParameters(f.node, args, c)
	if e.exec(f.node.Body()) < returns {
		e.frame.outcomes = append(e.frame.outcomes, outcome{null, e.facts, site{}})
	}
	out := e.conclude(before, e.frame.outcomes)
	e.scope, e.frame = outer, caller
	return out
}

func (e *engine) bindParameters(function *ir.Node, args []*value, c *call) {
	for i, p := range function.List {
		v := null
		switch name := parameterName(p); {
		case p.Op == ir.Spread && p.Text == "**":
			p, v = p.A, orUnknown(c.keywords)
		case p.Op == ir.Spread && c.supply == nil:
			p, v, args = p.A, e.newList(slices.Clone(args[min(i, len(args)):])...), nil
		case p.Op == ir.Spread:
			p, v = p.A, e.newList(c.supply(i, p))
		case i < len(args):
			v = args[i]
		case c.supply != nil:
			v = c.supply(i, p)
		case c.keywords != nil && (c.keywords.obj.open || c.keywords.obj.fields[name] != nil):
			v = e.objectField(c.keywords, name, p)
		}
		e.bind(p, v, declaring)
	}
}

func parameterName(p *ir.Node) string {
	if (p.Op == ir.Default || p.Op == ir.Spread) && p.A != nil {
		p = p.A
	}
	return p.Text
}

// conclude merges a function's ways of returning. A fact that holds on all of
// them stays; any other is tied to the truth of the value that is returned.
func (e *engine) conclude(before *facts, outcomes []outcome) *value {
	var out *value
	var checks []check
	e.facts = before
	for _, o := range slices.Backward(outcomes) {
		v := o.value
		if e.run.tool != nil && o.site.node != nil && slices.ContainsFunc(e.taintsOf(v), func(t taint) bool { return t.origin.isSecret() }) {
			e.run.lastReturn = o.site
		}
		out = merge(out, v)
		for _, f := range o.facts.since(before) {
			e.steps += len(outcomes)
			if slices.ContainsFunc(checks, func(c check) bool { return c.origin == f.origin && c.marks == f.marks }) {
				continue
			}
			// An early return of nothing is an assertion's way to say "no need to check".
			lacking := slices.ContainsFunc(outcomes, func(other outcome) bool {
				return !other.facts.holds(f) && (other.value != v || v != null || f.marks == safeAll && o.site.node != nil)
			})
			if !lacking {
				e.facts = e.facts.with(f)
				continue
			}
			truth, known := v.truth()
			checks = append(checks, check{f, truth || !known, known && !truth || v.kind == kindObject})
		}
	}
	return orUnknown(out).withChecks(checks)
}

// judgeByName gives the benefit of the doubt to a function that says it cleans
// or checks its argument, when the way it does so was not recognised.
func (e *engine) judgeByName(name string, c *call, out *value, recognised bool) *value {
	w, known := e.names[name]
	if !known {
		w = words.Of(name)
		e.names[name] = w
	}
	if w.Has("redact redacted mask masked scrub obfuscate hash sanitize sanitise") {
		out = e.withoutSecrets(out)
	}
	recognised = recognised || len(out.checks) > 0 || slices.ContainsFunc(out.taints, func(t taint) bool { return t.marks&(safeAll|broken|singleQuotesEscaped|shellQuoted) != 0 })
	if !recognised && w.Has("validate sanitize sanitise escape quote assert verify safe allowed valid") {
		for _, t := range c.arg(0).taints {
			if t.origin.name != "" {
				e.facts = e.facts.with(fact{origin: t.origin, marks: doubtful})
			}
		}
	}
	return out
}
