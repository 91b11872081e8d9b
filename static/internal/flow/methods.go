package flow

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
)

// builtinMethod calls a method that the scanned code does not define.
func (e *engine) builtinMethod(v *value, c *call) *value {
	switch c.name {
	case "then":
		if c.arg(0).callable() {
			return e.invoke(c.arg(0), &call{node: c.node, args: []*value{v}})
		}
		return v
	case "catch", "finally":
		e.callUnknown(c)
		return v
	case "model_json_schema", "schema", "model_validate", "parse_obj":
		if v.kind == kindClass && len(c.args) == 0 {
			return schemaValue(v.obj.schema)
		} else if v.kind == kindClass {
			return e.validate(v.obj.schema, c.arg(0), c.node)
		}
	case "parse", "parseAsync", "safeParse", "safeParseAsync":
		if v.kind == kindUnknown { // a schema that could not be worked out may forbid anything
			return e.schemaMethod(&schema{safe: doubtful}, c)
		}
	}
	for _, method := range []func(*value, *call) *value{e.checkMethod, e.collectionMethod, e.callbackMethod, e.textMethod} {
		if out := method(v, c); out != nil {
			return out
		}
	}
	e.sqlSink(c)
	return e.callUnknown(c)
}

func (e *engine) textMethod(v *value, c *call) *value {
	if v.isPath && has(e.rules.PathMethods, c.name) {
		return e.pathSink(v, c)
	}
	text := func(f func(string) string) *value {
		out := *e.textOf(v)
		out.text = f(out.text)
		return &out
	}
	switch c.name {
	case "toLowerCase", "lower", "casefold":
		return text(strings.ToLower)
	case "toUpperCase", "upper":
		return text(strings.ToUpper)
	case "trim", "strip":
		return text(strings.TrimSpace)
	case "toString", "decode", "encode", "normalize", "as_posix", "geturl", "trimEnd", "trimStart", "rstrip", "padEnd", "padStart":
		return e.textOf(v).marked(when(has("base64 base64url hex", c.arg(0).text), safeAll), whole)
	case "title", "capitalize", "swapcase", "ljust", "rjust", "zfill", "removesuffix", "repeat":
		return e.textOf(v).marked(0, whole).inexact()
	case "read", "text":
		return &value{taints: slices.DeleteFunc(slices.Clone(v.taints), func(t taint) bool { return t.origin.kind != fromPrivateFile })}
	case "expanduser", "absolute", "model_dump", "dict", "with_suffix", "valueOf", "get_secret_value", "toJSON":
		return v
	case "lstrip", "removeprefix":
		if c.arg(0).text == "-" {
			return v.marked(safeOption, 0)
		}
		return e.textOf(v).marked(0, whole).inexact()
	case "slice", "substring", "substr":
		return e.withoutSecrets(v).inexact()
	case "split", "splitlines", "rsplit", "partition", "rpartition":
		if s, ok := v.constant(); ok && c.arg(0).exact && c.arg(0).kind == kindText && c.name == "split" {
			out := e.newList()
			for _, piece := range strings.SplitN(s, c.arg(0).text, 256) {
				out.obj.push(literal(piece))
			}
			return out
		}
		add := fragment
		if has("/ '", c.arg(0).text) { // the first half of cleaning by splitting and joining
			add |= doubtful
		}
		pieces := e.openList(&value{taints: e.withoutSecrets(v).marked(add, whole).taints})
		if c.name == "split" && len(c.args) == 1 && isSlash(c.arg(0)) {
			pieces.obj.last = basename(e.withoutSecrets(v))
		}
		return pieces
	case "replace", "replaceAll":
		return e.replace(v, c.arg(0), c.arg(1), c)
	case "sub":
		return e.replace(c.arg(1), v, c.arg(0), c)
	case "format":
		if v.kind == kindText {
			return e.format(v, c, braceField)
		}
	case "resolve", "joinpath":
		if v.isPath && c.name == "resolve" {
			return v.marked(normalised, 0)
		} else if v.isPath {
			return e.joinPaths(c.node, anchorable, append([]*value{v}, c.args...)...)
		}
	case "concat":
		return e.concat(append([]*value{v}, c.args...)...)
	case "join":
		if e.python() {
			return e.joinItems(c.arg(0), v, c.node)
		} else if len(c.args) == 0 {
			return e.joinItems(v, literal(","), c.node)
		}
		return e.joinItems(v, c.arg(0), c.node)
	}
	return nil
}

// isSlash reports whether a separator is the slash, alone or with the backslash.
func isSlash(v *value) bool {
	return v.exact && (v.kind == kindText && v.text == "/" || v.kind == kindRegex && has(`\/ [\\/] [/\\] [\\\/] [\/\\]`, v.text))
}

func basename(path *value) *value {
	return &value{taints: path.changed(func(t *taint) { t.marks, t.before = t.marks&^(whole|joined)|safePath|fragment, "" }).taints}
}

func (e *engine) joinItems(list, separator *value, n *ir.Node) *value {
	items, complete := e.items(list, n)
	var parts []*value
	for i, item := range items {
		if i > 0 {
			parts = append(parts, separator)
		}
		parts = append(parts, item)
	}
	out := e.hop(e.concat(parts...), n, "It is joined into a string", "").marked(0, fragment)
	if !complete {
		return out.inexact()
	}
	return out
}

var (
	percentField = regexp.MustCompile(`%(?:\((\w+)\))?[-\d.]*[srdif]`)
	braceField   = regexp.MustCompile(`\{(\w*)[^{}]*\}`)
)

// format fills the fields of one of Python's format strings.
func (e *engine) format(template *value, c *call, field *regexp.Regexp) *value {
	if len(template.taints) > 0 {
		return e.concat(append([]*value{template}, c.args...)...)
	}
	var parts []*value
	s, from := template.text, 0
	for i, m := range field.FindAllStringSubmatchIndex(s, 64) {
		v := c.arg(i)
		if name := s[max(m[2], 0):max(m[3], 0)]; name != "" {
			if position, err := strconv.Atoi(name); err == nil {
				v = c.arg(position)
			} else {
				v = merge(c.arg(-1, name), c.arg(0).field(name))
			}
		}
		if s[m[0]] == '%' && !strings.Contains("sr", s[m[1]-1:m[1]]) {
			v = unknown
		}
		parts, from = append(parts, literal(s[from:m[0]]), v), m[1]
	}
	return e.hop(e.concat(append(parts, literal(s[from:]))...), c.node, "It becomes part of a string", "")
}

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
			if items = append(items, alt.obj.items...); alt.obj.rest != nil {
				items = append(items, alt.obj.rest)
			}
			complete = v.exact && !alt.obj.open && len(items) > 0
		}
	}
	e.steps += len(items)
	if len(v.taints) > 0 {
		return append(items, e.part(v, "[]", n)), false
	}
	if len(items) == 0 {
		return []*value{unknown}, false
	}
	return items, complete
}

func (e *engine) spread(v *value, n *ir.Node) []*value {
	if v.kind == kindList && len(v.taints) == 0 {
		return slices.Clone(v.obj.items)
	} else if v.kind == kindText {
		return []*value{v}
	} else if e.python() && n != nil && n.Op == ir.Binary {
		return []*value{v} // the lone operand of "%"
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
	for i, item := range items {
		if i == 1 && (len(items) == 2 || v.obj != nil && v.obj.paired[i]) {
			list.pair()
		}
		list.push(e.facts.bake(item))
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
		out.obj.open = out.obj.open || alt.kind != kindObject && alt.kind != kindClass || alt.obj.open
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
			v.obj.push(e.facts.bake(a))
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
		if c.name == "pop" && len(c.args) == 0 && isList && v.obj.last != nil && len(v.obj.items) == 1 {
			return v.obj.last
		} else if len(c.args) == 0 || isList {
			return e.item(v, -1, c.node)
		} else if v.obj == nil && len(v.taints) == 0 {
			return nil
		} else if len(c.args) > 1 {
			return merge(e.index(v, c.arg(0), c.node), c.arg(1))
		}
		return e.index(v, c.arg(0), c.node)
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
				out.obj.push(e.filtered(e.facts.assuming(result, true).bake(item)))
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
