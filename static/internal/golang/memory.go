package golang

import (
	"cmp"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// anyKey names the elements of a slice or map whose index is not constant.
const anyKey = "[]"

// maxNesting bounds how deep values are looked into.
const maxNesting = 8

// cell is a variable, or a field or element of one.
type cell struct {
	parent   *cell
	key      selector
	children map[string]*cell
	writes   []write
	// address is where the HTTP request that the cell holds goes.
	address *value
	// credentials are the names of the secrets that have been added to that request.
	credentials []string
	// input is what the command that the cell holds takes its standard input for.
	input taint.Kind
}

// selector picks a field, entry or element.
type selector struct {
	name  string
	owner *types.Struct // nil unless it is a field
	index int
	of    types.Type // the struct's named type
}

type write struct {
	value value
	frame *frame
	block *ssa.BasicBlock
}

func fieldOf(t types.Type, index int) selector {
	s := structOf(t)
	if s == nil {
		return selector{name: strconv.Itoa(index)}
	}
	return selector{s.Field(index).Name(), s, index, t}
}

func keyOf(v value) selector {
	if text, ok := v.constant(); ok {
		return selector{name: text}
	}
	return selector{name: anyKey}
}

func (c *cell) child(key selector) *cell {
	if c.children == nil {
		c.children = map[string]*cell{}
	}
	if c.children[key.name] == nil {
		c.children[key.name] = &cell{parent: c, key: key}
	}
	return c.children[key.name]
}

func pointerTo(c *cell) value {
	return value{text: taint.Hole, cells: []*cell{c}, no: outcome{never: true}}
}

func (f *frame) store(cells []*cell, v value) {
	for _, c := range cells {
		// What one tool left behind is not another's argument.
		c.writes = slices.DeleteFunc(c.writes, func(w write) bool { return !f.sees(w) })
		if len(c.writes) >= maxItems {
			c.writes = slices.Delete(c.writes, 1, 2)
		}
		c.writes = append(c.writes, write{v.given(f.facts), f, f.block})
	}
}

func (f *frame) sees(w write) bool { return w.frame.run == f.run || w.frame.tool == nil }

// contents returns what a cell may hold: the last write that is sure to have
// happened, and all since. Without one, it inherits from what holds it.
func (f *frame) contents(c *cell, depth int) (found []value) {
	f.fuel--
	if depth > maxNesting || f.fuel < 0 {
		return nil
	}
	for _, w := range slices.Backward(c.writes) {
		if !f.sees(w) {
			continue
		}
		found = append(found, w.value)
		if c.key.name != anyKey && w.frame.block != nil && w.block.Dominates(w.frame.block) {
			return found
		}
	}
	if c.parent != nil {
		for _, outer := range f.contents(c.parent, depth+1) {
			found = append(found, f.pick(outer, c.key, depth+1)...)
		}
	}
	return found
}

// pick returns what a part of a value may hold.
func (f *frame) pick(v value, key selector, depth int) (found []value) {
	if narrowed := f.narrow(v, key); len(narrowed.taints) > 0 {
		found = append(found, narrowed)
	}
	if v.outside != nil {
		found = append(found, f.outsidePart(v.outside, key))
	}
	if i, err := strconv.Atoi(key.name); err == nil && i >= 0 && i < len(v.items) {
		found = append(found, v.items[i])
	} else if key.owner == nil {
		found = append(found, v.items...)
	}
	for _, c := range v.cells {
		found = append(found, f.contents(c.child(key), depth)...)
		for _, name := range slices.Sorted(maps.Keys(c.children)) {
			mayBeSame := name != key.name && (key.name == anyKey || name == anyKey)
			if key.owner == nil && mayBeSame {
				found = append(found, f.contents(c.children[name], depth)...)
			}
		}
	}
	return found[:min(len(found), maxItems)]
}

// narrow turns the taints of a whole into those of one part of it.
func (f *frame) narrow(v value, key selector) value {
	out := value{text: taint.Input, taints: v.taints}
	if key.owner == nil {
		if _, err := strconv.Atoi(key.name); err == nil {
			return f.readArgument(out, anyKey)
		}
		return f.readArgument(out, key.name)
	}
	field := key.owner.Field(key.index)
	// The field tells, since its struct may have no name.
	if field.Pkg() != nil && isSDK(field.Pkg().Path()) || f.isOtherSDK(field.Pkg()) {
		switch {
		case key.name == "URI" && f.tool != nil && f.tool.openURI:
			return f.readArgument(out, "uri")
		case listed("Params Arguments RawArguments CallToolParams", key.name):
			return out
		}
		return unknown
	}
	if strings.HasSuffix(key.of.String(), "net/url.URL") {
		part := taint.Fragment
		if key.name == "Host" {
			part = taint.HostPart
		}
		return out.changed(func(t *tainted) { t.part = part })
	}
	name := jsonName(key.owner, key.index)
	isNotDecoded := name == "-" || name != "" && !field.Exported()
	if isScalar(field.Type()) || isNotDecoded {
		return unknown
	}
	return f.readArgument(out, name)
}

// readArgument adds a field's name to the path of each argument in a value. An embedded struct has none.
func (f *frame) readArgument(v value, name string) value {
	if name == "" {
		return v
	}
	return v.changed(func(t *tainted) {
		depth := strings.Count(t.name, ".") + strings.Count(t.name, anyKey)
		if t.kind != taint.FromArgument || !t.isWhole() || depth > maxNesting {
			return
		}
		if name != anyKey && t.name != "" {
			t.name += "."
		}
		t.name += name
		if f.tool != nil {
			t.marks |= f.tool.schema[t.name]
		}
		t.trail = &step{pos: f.pos, message: "The caller supplies `" + t.name + "`."}
	})
}

// load reads through a pointer.
func (f *frame) load(pointer value, t types.Type) value {
	switch t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return pointer
	}
	var found []value
	if len(pointer.taints) > 0 {
		found = append(found, value{text: taint.Input, taints: pointer.taints})
	}
	if pointer.outside != nil {
		found = append(found, value{text: taint.Hole, outside: pointer.outside})
	}
	for _, c := range pointer.cells {
		found = append(found, f.contents(c, 0)...)
	}
	out := either(found...)
	if len(found) == 0 && len(pointer.cells) == 1 && pointer.cells[0].isPartOfRequest() {
		out.cells = pointer.cells // a request's headers
	}
	return out
}

func (c *cell) isPartOfRequest() bool { return c.parent != nil && c.parent.address != nil }

// address returns a pointer to a part of what v points to.
func (f *frame) address(v value, key selector) value {
	out := value{text: taint.Hole}
	for _, c := range v.cells {
		out.cells = append(out.cells, c.child(key))
	}
	isOnlyPointer := len(v.cells) > 0 && len(v.items)+len(v.taints) == 0 && v.outside == nil
	if !isOnlyPointer || key.owner == nil && key.name == anyKey {
		copied := &cell{parent: &cell{}, key: key}
		f.store([]*cell{copied.parent}, v)
		out.cells = append(out.cells, copied)
	}
	if key.owner != nil && len(v.cells)+len(v.taints) == 0 {
		// The struct was made before the call: any of its type may be the one.
		out.cells = append(out.cells, f.summary(key))
	}
	return out
}

func (p *program) summary(key selector) *cell {
	field := key.owner.Field(key.index)
	if p.fields[field] == nil {
		p.fields[field] = &cell{key: selector{name: anyKey}}
	}
	return p.fields[field]
}

// elements returns a slice's items in order, as far as that is known.
func (f *frame) elements(v value) []value {
	unordered := value{taints: v.taints, cells: v.cells, outside: v.outside}
	return extend(v.items, f.pick(unordered, selector{name: anyKey}, 0))
}

// flatten returns everything that a value holds or points to as one string.
func (f *frame) flatten(v value) value {
	out, seen := value{text: v.text, options: v.options}, map[*cell]bool{}
	var visit func(v value, depth int)
	var open func(c *cell, depth int)
	visit = func(v value, depth int) {
		f.fuel--
		if depth > maxNesting || f.fuel < 0 {
			return
		}
		out.taints = union(out.taints, v.taints, sameTaint)
		out.outside = cmp.Or(out.outside, v.outside)
		for _, item := range v.items {
			visit(item, depth+1)
		}
		for _, c := range v.cells {
			open(c, depth+1)
		}
	}
	open = func(c *cell, depth int) {
		if seen[c] {
			return
		}
		seen[c] = true
		for _, held := range f.contents(c, 0) {
			visit(held, depth)
		}
		for _, name := range slices.Sorted(maps.Keys(c.children)) {
			// What is hidden from JSON is not sent when the struct is.
			if !c.children[name].key.isHiddenFromJSON() {
				open(c.children[name], depth)
			}
		}
	}
	visit(v, 0)
	return out.given(f.facts)
}

func (s selector) isHiddenFromJSON() bool {
	return s.owner != nil && (!s.owner.Field(s.index).Exported() || jsonName(s.owner, s.index) == "-")
}

// textOf returns the text of a string, or of the buffer that v points to.
func (f *frame) textOf(v value) value {
	if len(v.cells) == 1 {
		if written := v.cells[0].children[bufferKey.name]; written != nil {
			return either(f.contents(written, 0)...)
		}
	}
	return f.flatten(v)
}

var bufferKey = selector{name: "(text)"}

func (f *frame) writeText(buffer, text value) {
	for _, c := range buffer.cells {
		written, old := c.child(bufferKey), literal("")
		if n := len(written.writes); n > 0 && f.sees(written.writes[n-1]) {
			old = written.writes[n-1].value
		}
		written.writes = []write{{concat(old, text), f, f.block}}
	}
}
