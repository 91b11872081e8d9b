package flow

import (
	"slices"

	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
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
	callee := n.First
	for isUnbinding(callee) {
		callee = callee.List[1]
	}
	if callee == nil {
		return unknown
	}
	c := &call{node: n, name: callee.Text, isNew: n.Text == "new"}
	var receiver, f *value
	if callee.Op == ir.Member {
		receiver = e.eval(callee.First)
	} else {
		f = e.eval(callee)
	}
	e.arguments(c)
	if out := e.language().intercept(e, receiver, f, c); out != nil {
		return out
	}
	if receiver != nil {
		return e.callMethod(receiver, c)
	}
	return e.invoke(f, c)
}

// isUnbinding recognises the (0, module.f) that compilers write to call f without a receiver.
func isUnbinding(n *ir.Node) bool {
	isPair := n != nil && n.Op == ir.Sequence && len(n.List) == 2
	return isPair && n.List[0].Op == ir.Number
}

func (e *engine) arguments(c *call) {
	for _, a := range c.node.List {
		switch {
		case a.Op == ir.Pair, a.Op == ir.Spread && a.Text == "**":
			if c.keywords == nil {
				c.keywords = e.newObject()
			}
			if a.Op == ir.Pair {
				c.keywords.obj.set(a.Text, e.eval(a.First))
			} else {
				e.copyFields(c.keywords.obj, e.eval(a.First))
			}
		case a.Op == ir.Spread:
			c.args = append(c.args, e.spread(e.eval(a.First), a)...)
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
		case e.callsItself(v, c.name):
			result = e.indirect(v, c)
		case hasOwnMethod(v, c.name):
			result = e.invoke(e.member(v, c.name, c.node), c)
		default:
			result = e.builtinMethod(v, c)
		}
		out = merge(out, result)
	}
	return out
}

// callsItself reports whether the method is one by which a function is called or bound.
func (e *engine) callsItself(v *value, method string) bool {
	if v.kind == kindLibrary {
		return e.language().hasCallAndBind && has("call bind", method)
	}
	return v.kind == kindFunc && has("call apply bind", method)
}

// hasOwnMethod reports whether the method is a member of the value, and not one of the language's.
func hasOwnMethod(v *value, method string) bool {
	const ofPromisesAndLists = "then catch finally map flatMap forEach filter find some every includes has"
	if v.kind == kindLibrary && len(v.taints) == 0 && !has(ofPromisesAndLists, method) {
		return true
	}
	if v.obj == nil {
		return false
	}
	isExport := v.obj.module != nil && !has("then catch", method)
	return isExport || v.field(method) != unknown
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
		full.args = slices.Concat(given.args, c.args)
		if given.keywords != nil {
			full.keywords = given.keywords
		}
		return e.invoke(f, &full)
	})
}

func (e *engine) invoke(f *value, c *call) *value {
	e.nesting++
	defer func() { e.nesting-- }()
	if e.nesting > maxNesting || e.spent() {
		return unknown
	}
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
		if a.callable() && (e.run.tool != nil || e.hasLandmark(a.fn)) {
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
	case e.run.tool == nil && !e.hasLandmark(f):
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
			args[i] = e.withStep(a, c.node, "It is passed to", name)
		}
	}
	outer, caller, before := e.scope, e.frame, e.facts
	e.scope = f.scope.frame()
	e.scope.owner = f.owner
	e.frame = &frame{function: f.node, caller: caller, depth: caller.depth + 1, branches: e.branches}
	if e.run.tool == nil && !e.hasLandmark(f) {
		e.frame.idle = caller.idle + 1
	}
	e.entered[f.node] = true
	args = e.language().bindReceiver(e, f, args)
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
			p, v = p.First, orUnknown(c.keywords)
		case p.Op == ir.Spread && c.supply == nil:
			p, v, args = p.First, e.newList(slices.Clone(args[min(i, len(args)):])...), nil
		case p.Op == ir.Spread:
			p, v = p.First, e.newList(c.supply(i, p))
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
	if (p.Op == ir.Default || p.Op == ir.Spread) && p.First != nil {
		p = p.First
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
		if o.site.node != nil && len(e.secretsIn(v)) > 0 {
			e.run.lastReturn = o.site
		}
		out = merge(out, v)
		for _, f := range o.facts.since(before) {
			e.steps += len(outcomes)
			if slices.ContainsFunc(checks, func(c check) bool { return c.origin == f.origin && c.marks == f.marks }) {
				continue
			}
			// An early return of nothing is an assertion's way to say "no need to check".
			isFromAllowlist := f.marks == taint.SafeAll && o.site.node != nil
			lacking := slices.ContainsFunc(outcomes, func(other outcome) bool {
				isWaived := v == null && other.value == null && !isFromAllowlist
				return !other.facts.holds(f) && !isWaived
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
	const cleaned = taint.SafeAll | taint.Broken | taint.SingleQuotesEscaped | taint.ShellQuoted
	recognised = recognised || len(out.checks) > 0 || anyMarked(out.taints, cleaned)
	if !recognised && w.Has("validate sanitize sanitise escape quote assert verify safe allowed valid") {
		for _, t := range c.arg(0).taints {
			if t.origin.name != "" {
				e.facts = e.facts.with(fact{origin: t.origin, marks: taint.Doubtful})
			}
		}
	}
	return out
}
