package flow

import (
	"slices"

	"github.com/mcpscan/mcpscan/static/internal/ir"
)

// items lists what iterating a value gives, and whether that is exactly all of it.
func (e *engine) items(v *value, n *ir.Node) (items []*value, complete bool) {
	for _, alt := range v.alternatives() {
		switch alt.kind {
		case kindClass:
			alt = e.entries(alt, "values", n)
		case kindObject:
			alt = e.entries(alt, "entries", n)
		}
		if alt.kind == kindList {
			items = append(items, alt.obj.items...)
			if alt.obj.rest != nil {
				items = append(items, alt.obj.rest)
			}
			complete = v.exact && !alt.obj.open && len(items) > 0
		}
	}
	e.steps += len(items)
	if len(v.taints) > 0 {
		return append(items, e.part(v, "[]", n)), false
	}
	if len(items) == 0 && v.outside != nil {
		v.outside.isInspected = true
		return []*value{{outside: v.outside}}, false
	}
	if len(items) == 0 {
		return []*value{unknown}, false
	}
	return items, complete
}

func (e *engine) spread(v *value, n *ir.Node) []*value {
	if v.kind == kindList && len(v.taints) == 0 {
		return slices.Clone(v.obj.items)
	}
	if v.kind == kindText {
		return []*value{v}
	}
	items, _ := e.items(v, n)
	return items
}

func (e *engine) extend(list *object, v *value, n *ir.Node) {
	list.open = list.open || v.kind != kindList || v.obj.open
	if v.kind == kindList && len(v.obj.items) == 0 && len(v.taints) == 0 {
		return
	}
	items, _ := e.items(v, n)
	startsWithPair := len(items) == 2 || v.obj != nil && v.obj.paired[1]
	for i, item := range items {
		if i == 1 && startsWithPair {
			list.pair()
		}
		list.push(e.facts.appliedTo(item))
	}
}

// pair notes that the next item belongs with the last one, as a value does with its option.
func (o *object) pair() {
	if o.paired == nil {
		o.paired = map[int]bool{}
	}
	o.paired[len(o.items)] = true
}

func (e *engine) joinLists(n *ir.Node, lists ...*value) *value {
	out := e.newList()
	for _, list := range lists {
		if list.kind == kindText || list.kind == kindObject {
			out.obj.push(list)
		} else {
			e.extend(out.obj, list, n)
		}
	}
	return out
}

// entries lists the "keys", "values" or "entries" of a record.
func (e *engine) entries(v *value, which string, n *ir.Node) *value {
	if v.kind == kindList && which == "values" {
		return v
	}
	out := e.newList()
	add := func(key, item *value) {
		switch which {
		case "keys":
			out.obj.push(key)
		case "values":
			out.obj.push(item)
		default:
			out.obj.push(e.newList(key, item))
		}
	}
	for _, alt := range v.alternatives() {
		for _, key := range e.keys(alt) {
			e.steps++
			add(literal(key), e.member(alt, key, n))
		}
		if alt.obj != nil && alt.obj.rest != nil {
			add(unknown, alt.obj.rest)
		}
		isRecord := alt.kind == kindObject || alt.kind == kindClass
		out.obj.open = out.obj.open || !isRecord || alt.obj.open
	}
	if len(v.taints) > 0 {
		element := e.part(v, "[]", n)
		add(e.withoutSecrets(element), element)
	}
	return out
}

func (e *engine) collectionMethod(v *value, c *call) *value {
	isList := v.kind == kindList
	switch c.name {
	case "push", "append", "add", "unshift", "insert", "splice":
		if !isList {
			return nil
		}
		v.obj.open = v.obj.open || e.branches > 0
		at := len(v.obj.items)
		for i, a := range c.args {
			if i == 1 && len(c.args) == 2 {
				v.obj.pair()
			}
			v.obj.push(e.facts.appliedTo(a))
		}
		if c.name == "unshift" {
			v.obj.items, v.obj.paired = slices.Concat(v.obj.items[at:], v.obj.items[:at]), nil
		}
		return unknown
	case "extend", "update":
		if isList {
			e.extend(v.obj, c.arg(0), c.node)
		} else if v.kind == kindObject {
			e.copyFields(v.obj, c.arg(0))
		}
		return unknown
	case "set", "setdefault":
		if key, ok := c.arg(0).constant(); ok {
			e.setField(v, key, c.arg(1))
		} else if v.kind == kindObject {
			v.obj.rest = merge(v.obj.rest, c.arg(1).changed(doubtSecrets))
		}
		return c.arg(1)
	case "get", "pop", "shift", "at":
		e.mindEscapeTable(v, c.arg(0))
		return e.take(v, c)
	case "keys", "values", "entries", "items":
		return e.entries(v, c.name, c.node)
	case "concat":
		if isList {
			return e.joinLists(c.node, append([]*value{v}, c.args...)...)
		}
	case "flat":
		items, _ := e.items(v, c.node)
		return e.joinLists(c.node, items...)
	case "slice", "sort", "reverse", "copy", "toSorted":
		if isList || c.name != "slice" {
			return v
		}
	}
	return nil
}

// take handles the methods that return one item or entry. It gives nil if the receiver is no collection.
func (e *engine) take(v *value, c *call) *value {
	isList := v.kind == kindList
	isSplitPath := isList && v.obj.last != nil && len(v.obj.items) == 1
	switch {
	case isSplitPath && c.name == "pop" && len(c.args) == 0:
		return v.obj.last
	case len(c.args) == 0 || isList:
		return e.item(v, -1, c.node)
	case v.obj == nil && len(v.taints) == 0:
		return nil
	case len(c.args) > 1:
		return merge(e.index(v, c.arg(0), c.node), c.arg(1))
	}
	return e.index(v, c.arg(0), c.node)
}

func (e *engine) callbackMethod(v *value, c *call) *value {
	if !has("map flatMap forEach filter find findLast some every reduce", c.name) || len(c.args) == 0 {
		return nil
	}
	if v.kind == kindObject {
		v = e.entries(v, "values", c.node)
	}
	items, complete := e.items(v, c.node)
	out, accumulated := e.newList(), c.arg(1)
	out.obj.open = !complete
	var checks []check
	for _, item := range items {
		args := []*value{item, unknown}
		if c.name == "reduce" {
			args = []*value{accumulated, item}
		}
		result := e.invoke(c.arg(0), &call{node: c.node, args: args})
		truth, known := result.truth()
		checks, accumulated = joinChecks(checks, result.checks), result
		switch c.name {
		case "map":
			out.obj.push(result)
		case "flatMap":
			e.extend(out.obj, e.joinLists(c.node, result), c.node)
		case "filter", "find", "findLast":
			if known && truth && c.name != "filter" {
				return item
			} else if truth || !known {
				out.obj.push(e.filtered(e.facts.assuming(result, true).appliedTo(item)))
			}
		}
	}
	switch c.name {
	case "some", "every":
		return &value{checks: forWhole(checks)}
	case "find", "findLast":
		return mergeAll(out.obj.items).inexact().withChecks(checks)
	case "reduce":
		return accumulated
	}
	return out
}

// filtered marks the secrets in an item that has passed a filter, which may be there to hold them back.
func (e *engine) filtered(item *value) *value {
	if item.kind != kindList {
		return item.changed(doubtSecrets)
	}
	out := e.newList()
	for _, part := range item.obj.items {
		out.obj.push(part.changed(doubtSecrets))
	}
	return out
}
