package flow

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

func (e *engine) eval(n *ir.Node) *value {
	if n == nil || e.spent() {
		return unknown
	}
	switch n.Op {
	case ir.String:
		return literal(n.Text)
	case ir.Number:
		return &value{kind: kindNumber, exact: true, text: n.Text}
	case ir.Bool:
		return boolean(n.Text == "true")
	case ir.Null:
		return null
	case ir.Regex:
		literal := e.scope.module.Text[n.Start:n.End]
		flags := literal[bytes.LastIndexByte(literal, '/')+1:]
		return &value{kind: kindRegex, exact: true, text: n.Text, once: bytes.IndexByte(flags, 'g') < 0}
	case ir.Name:
		return e.name(n)
	case ir.Member:
		return e.member(e.eval(n.First), n.Text, n)
	case ir.Index:
		return e.index(e.eval(n.First), e.eval(n.Second), n)
	case ir.Call:
		return e.evalCall(n)
	case ir.Concat:
		parts := e.language().textOperands(e.evalAll(n.List))
		return e.withStep(e.concat(parts...), n, "It becomes part of a string", "")
	case ir.Binary:
		return e.binary(n)
	case ir.Not:
		return negate(e.eval(n.First))
	case ir.Choice:
		return e.evalChoice(n)
	case ir.Object:
		return e.record(n)
	case ir.Array:
		return e.array(n)
	case ir.Func:
		return e.function(n)
	case ir.Class:
		return e.class(n)
	case ir.Assign:
		v := e.eval(n.Second)
		e.bind(n.First, v, assigning)
		return v
	case ir.Import:
		return e.load(n.Text, n)
	case ir.Decorate:
		return e.decorate(n)
	case ir.Collect:
		outer, list := e.collecting, e.openList()
		e.collecting = list
		e.exec(n.First)
		e.collecting = outer
		if n.First.Third != nil && n.First.Third.Op == ir.If {
			for i, item := range list.obj.items {
				list.obj.items[i] = e.filtered(item)
			}
		}
		return list
	case ir.Sequence:
		last := unknown
		for _, part := range n.List {
			last = e.eval(part)
		}
		return last
	case ir.Opaque:
		e.evalAll(n.List)
	case ir.Pair, ir.Spread, ir.Default, ir.Case:
	default:
		e.exec(n)
	}
	return unknown
}

func (e *engine) evalAll(list []*ir.Node) []*value {
	out := make([]*value, len(list))
	for i, n := range list {
		out[i] = e.eval(n)
	}
	return out
}

func negate(v *value) *value {
	if truth, known := v.truth(); known {
		return boolean(!truth)
	}
	out := &value{checks: slices.Clone(v.checks)}
	for i, c := range out.checks {
		out.checks[i].ifTrue, out.checks[i].ifFalse = c.ifFalse, c.ifTrue
	}
	return out
}

func (e *engine) choose(condition *value, then, otherwise func() *value) *value {
	var out *value
	take := func(f func() *value) func() exit {
		return func() exit {
			v := f()
			out = merge(out, e.facts.appliedTo(v))
			return goesOn
		}
	}
	e.branch(condition, take(then), take(otherwise))
	return out
}

func (e *engine) binary(n *ir.Node) *value {
	e.comparing = n
	a := e.eval(n.First)
	left, right := func() *value { return a }, func() *value { return e.eval(n.Second) }
	switch n.Text {
	case "&&":
		if truth, known := a.truth(); known && !truth {
			return a
		}
		return e.choose(a, right, func() *value { return &value{checks: a.checks} })
	case "||":
		return e.choose(a, left, right)
	case "??":
		if a.exact && a != null && a.kind != kindLibrary {
			return a
		}
		return e.choose(a, left, right)
	}
	b := right()
	if out := e.language().operate(e, n, a, b); out != nil {
		return out
	}
	switch n.Text {
	case "==":
		return e.equal(a, b, n)
	case "in":
		return e.contains(b, a, n)
	case "+":
		if a.kind == kindList || b.kind == kindList {
			return e.joinLists(n, a, b)
		}
		isArithmetic := a.kind == kindNumber || b.kind == kindNumber
		if !isArithmetic || a.kind == kindText || b.kind == kindText {
			return e.withStep(e.concat(a, b), n, "It becomes part of a string", "")
		}
	case "<", ">", "<=", ">=":
		// "x.indexOf(s) >= 0" is a search, and "< 0" its opposite.
		if searched := (&value{checks: a.checks}); n.Text[0] == '>' {
			return searched
		} else if b.text == "0" {
			return negate(searched)
		}
	}
	return unknown
}

func (e *engine) record(n *ir.Node) *value {
	out := e.newObject()
	for _, part := range n.List {
		v := e.eval(part.First)
		if part.Op == ir.Spread {
			e.copyFields(out.obj, v)
			continue
		}
		if v.kind == kindFunc && part.Flags&ir.Getter != 0 {
			v.fn.flags = ir.Getter
		}
		if key, ok := e.key(part); ok {
			out.obj.set(key, v)
		} else {
			out.obj.open, out.obj.rest = true, merge(out.obj.rest, v)
		}
	}
	// A lookup function among connection options checks the address that is dialled.
	e.filtersAddresses = e.filtersAddresses || out.field("lookup").kind == kindFunc && len(out.obj.keys) < 8
	e.noticeDefinition(out, n)
	return out
}

func (e *engine) copyFields(to *object, from *value) {
	for _, alt := range from.alternatives() {
		switch {
		case alt.kind == kindObject && alt.obj != to:
			for _, key := range e.keys(alt) {
				e.steps++
				v := e.member(alt, key, nil)
				if !from.exact {
					v = merge(to.fields[key], v).inexact()
				}
				to.set(key, v)
			}
			to.open, to.rest = to.open || alt.obj.open, merge(to.rest, alt.obj.rest)
		case alt != null:
			to.open = true
		}
	}
	if len(from.taints) > 0 {
		to.open, to.rest = true, merge(to.rest, &value{taints: from.taints})
		to.spread = true
	}
}

func (e *engine) array(n *ir.Node) *value {
	out := e.newList()
	for _, part := range n.List {
		if part != nil && part.Op == ir.Spread {
			e.extend(out.obj, e.eval(part.First), part)
		} else {
			out.obj.push(e.facts.appliedTo(e.eval(part)))
		}
	}
	return out
}

// member reads a field.
func (e *engine) member(v *value, key string, n *ir.Node) *value {
	out := unknown
	switch v.kind {
	case kindEither:
		out = nil
		for _, alt := range v.alts {
			out = merge(out, e.member(alt, key, n))
		}
		out = out.inexact()
	case kindObject, kindClass:
		out = e.objectField(v, key, n)
		if !v.exact {
			out = out.inexact()
		}
	case kindLibrary:
		out = e.libraryMember(v, key, n)
	case kindSchema:
		out = v.schema.member(key)
	case kindUnknown:
		if v.outside != nil {
			out = e.outsideMember(v, key, n)
		}
	case kindFunc:
		if key == "default" {
			return v
		}
	case kindText:
		if key == "value" && v.exact { // an enumeration's member stands for its value
			return v
		}
	}
	if len(v.taints) > 0 {
		if part := e.part(v, key, n); out == unknown {
			out = part
		} else {
			out = merge(out, part)
		}
	}
	// A verdict in an object: which of its fields means "valid" is not known.
	if len(v.checks) > 0 && v.kind != kindText {
		checks := slices.Clone(v.checks)
		for i := range checks {
			checks[i].ifTrue, checks[i].ifFalse = true, true
		}
		out = out.withChecks(checks)
	}
	return out
}

func (e *engine) objectField(v *value, key string, n *ir.Node) *value {
	o := v.obj
	if o.module != nil {
		return o.module.language.exported(e, v, key, n)
	}
	for holder := o; holder != nil; holder = holder.class {
		f := holder.fields[key]
		isOfClass := holder != o || v.kind == kindClass
		takesReceiver := isOfClass || e.language().bindsAnyFunction
		switch {
		case f == nil:
			continue
		case f.isSourceFunction() && f.fn.self == nil && takesReceiver:
			bound := *f.fn
			bound.self = v
			method := &value{kind: kindFunc, exact: true, fn: &bound}
			if bound.flags&ir.Getter != 0 {
				return e.invoke(method, &call{node: n})
			}
			return method
		case f.kind < kindText && holder.run != e.run:
			return f.inexact()
		}
		return f
	}
	switch {
	case key == "prototype" || key == "default" && o.run != e.run:
		return v
	case o.spread:
		return e.part(o.rest, key, n)
	case o.rest != nil:
		return o.rest.inexact()
	}
	isPlainRecord := o.class == nil && v.kind != kindClass
	isFullyKnown := isPlainRecord && !o.open && o.run == e.run
	if isFullyKnown && e.language().missingFieldIsNull {
		return null
	}
	return unknown
}

func (e *engine) index(v, key *value, n *ir.Node) *value {
	if out := e.language().subscript(e, v, key); out != nil {
		return out
	}
	if name, ok := key.constant(); ok {
		return e.member(v, name, n)
	}
	if i, err := strconv.Atoi(key.text); err == nil && key.exact {
		return e.item(v, i, n)
	}
	if isToolName(key) {
		e.run.names = append(e.run.names, e.keys(v)...)
		return unknown
	}
	if i := slices.IndexFunc(v.taints, func(t tainted) bool { return t.origin.kind == taint.FromEnvironment }); i >= 0 {
		return e.chosenVariable(v.taints[i], key)
	}
	e.mindEscapeTable(v, key)
	items, _ := e.items(e.entries(v, "values", n), n)
	out := mergeAll(items).inexact().changed(doubtSecrets)
	if v.kind == kindObject && len(v.obj.keys) > 0 && v.obj.rest == nil {
		return out.withChecks(e.contains(v, key, n).checks)
	}
	return out
}

func (e *engine) item(v *value, i int, n *ir.Node) *value {
	isClosedList := v.kind == kindList && !v.obj.open
	if isClosedList && i >= 0 && i < len(v.obj.items) {
		return v.obj.items[i]
	}
	items, _ := e.items(v, n)
	return mergeAll(items).inexact()
}

func lastName(dotted string) string { return dotted[strings.LastIndexByte(dotted, '.')+1:] }
