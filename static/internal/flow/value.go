package flow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

type kind uint8

const (
	kindUnknown kind = iota
	kindNull
	kindBool
	kindNumber
	kindText
	kindRegex
	kindObject
	kindList
	kindFunc
	kindClass
	kindLibrary // something from code that is not read, known by its dotted name
	kindSchema
	kindEither
)

// Bounds on what one value remembers.
const (
	maxTaints       = 48
	maxChecks       = 48
	maxAlternatives = 12
	maxItems        = 2000
	maxText         = 64 << 10
)

// value is what is known about a value. It is never changed once made, though
// the object that it points to may be.
type value struct {
	kind   kind
	exact  bool // it is this and nothing else, so a branch on it can be decided
	isPath bool // a Python path, which "/" joins
	once   bool // a pattern that replaces only its first match
	text   string
	obj    *object
	fn     *closure
	schema *schema
	alts   []*value
	taints []tainted
	// outside is set for content that the server did not write.
	outside *outside
	checks  []check // what its truth or falsehood shows
}

var (
	unknown = &value{}
	null    = &value{kind: kindNull, exact: true}
	yes     = &value{kind: kindBool, exact: true, text: "true"}
	no      = &value{kind: kindBool, exact: true, text: "false"}
)

// object is a record, list, class, instance or module.
type object struct {
	keys   []string
	fields map[string]*value
	items  []*value
	rest   *value // what a key or index that is not listed may hold
	last   *value // of a path split at its slashes, the base name
	class  *object
	body   *closure // of a class
	bases  []string // library classes that a class extends
	schema *schema  // a class's annotated fields
	module *module
	run    *run         // the run that made it
	open   bool         // it may have fields or items that are not listed
	spread bool         // rest is a followed object whose fields were copied in
	paired map[int]bool // items that were added together with the one before
}

type closure struct {
	node   *ir.Node
	scope  *scope
	self   *value
	owner  *object // the class of a method
	flags  ir.Flag
	native func(c *call) *value
}

func literal(s string) *value { return &value{kind: kindText, exact: true, text: s} }

func boolean(b bool) *value {
	if b {
		return yes
	}
	return no
}

func native(f func(c *call) *value) *value {
	return &value{kind: kindFunc, exact: true, fn: &closure{native: f}}
}

func (e *engine) newObject() *value {
	return &value{kind: kindObject, exact: true, obj: &object{run: e.run}}
}

func (e *engine) newList(items ...*value) *value {
	return &value{kind: kindList, exact: true, obj: &object{run: e.run, items: items}}
}

// openList is a list of unknown length.
func (e *engine) openList(items ...*value) *value {
	list := e.newList(items...)
	list.obj.open = true
	return list
}

func (o *object) set(key string, v *value) {
	if o.fields == nil {
		o.fields = map[string]*value{}
	}
	if _, ok := o.fields[key]; !ok {
		o.keys = append(o.keys, key)
	}
	o.fields[key] = v
}

func (o *object) push(v *value) {
	if len(o.items) < maxItems {
		o.items = append(o.items, v)
	} else {
		o.open, o.items[maxItems-1] = true, merge(o.items[maxItems-1], v)
	}
}

// field looks in an object and its classes for the first of the keys, without running a getter.
func (v *value) field(keys ...string) *value {
	for _, key := range keys {
		for o := v.obj; o != nil; o = o.class {
			if f := o.fields[key]; f != nil {
				return f
			}
		}
	}
	return unknown
}

func (v *value) constant() (string, bool) { return v.text, v.kind == kindText && v.exact }

func (v *value) isScalar() bool { return v.kind >= kindNull && v.kind <= kindText }

func (v *value) isExactScalar() bool { return v.exact && v.isScalar() }

// isSourceFunction reports whether it is a function that the scanned code defines.
func (v *value) isSourceFunction() bool { return v.kind == kindFunc && v.fn.node != nil }

func (v *value) callable() bool {
	return v.kind == kindFunc || slices.ContainsFunc(v.alts, (*value).callable)
}

// shape is the value as text, with holes.
func (v *value) shape() string {
	if v.kind == kindText || v.kind == kindNumber && v.exact {
		return v.text
	}
	return taint.Hole
}

func (v *value) truth() (truth, known bool) {
	switch {
	case !v.exact || v.kind == kindLibrary:
		return false, false
	case v.kind == kindNull:
		return false, true
	case v.kind == kindBool:
		return v.text == "true", true
	case v.kind == kindText:
		return v.text != "", true
	}
	isFilledObject := v.kind == kindObject && len(v.obj.keys) > 0
	return true, v.kind == kindFunc || v.kind == kindClass || isFilledObject
}

func (v *value) inexact() *value {
	if !v.exact {
		return v
	}
	out := *v
	out.exact = false
	return &out
}

func (v *value) withChecks(checks []check) *value {
	if len(checks) == 0 {
		return v
	}
	out := *v
	out.checks = joinChecks(v.checks, checks)
	return &out
}

// changed returns the value with each of its own taints edited.
func (v *value) changed(edit func(*tainted)) *value {
	if len(v.taints) == 0 {
		return v
	}
	out := *v
	out.taints = slices.Clone(v.taints)
	for i := range out.taints {
		edit(&out.taints[i])
	}
	return &out
}

// merge describes a value that is either of two. Nil stands for no value yet.
func merge(a, b *value) *value {
	switch {
	case a == nil || a == b:
		return b
	case b == nil:
		return a
	case a.isExactScalar() && b.exact && a.sameAs(b):
		return a.withChecks(b.checks)
	}
	if rank(b) > rank(a) {
		a, b = b, a
	}
	out := *a
	out.exact, out.isPath = false, a.isPath || b.isPath
	out.outside = cmp.Or(a.outside, b.outside)
	out.taints, out.checks = joinTaints(a.taints, b.taints), joinChecks(a.checks, b.checks)
	switch {
	case b.kind > kindRegex:
		alts := slices.Clone(a.alternatives())
		for _, alt := range b.alternatives() {
			if len(alts) < maxAlternatives && !slices.ContainsFunc(alts, alt.sameAs) {
				alts = append(alts, alt)
			}
		}
		if len(alts) > 1 {
			return &value{kind: kindEither, alts: alts, taints: out.taints, checks: out.checks}
		}
	case a.kind == kindText && b.kind == kindText && len(b.text) > len(a.text):
		out.text = b.text
	}
	return &out
}

// rank orders kinds by how much is lost when one is dropped in a merge.
func rank(v *value) int {
	if v.kind == kindLibrary {
		return 2*int(kindRegex) + 1
	}
	return 2 * int(v.kind)
}

func (v *value) alternatives() []*value {
	if v.kind == kindEither {
		return v.alts
	}
	return []*value{v}
}

func (v *value) sameAs(w *value) bool {
	samePointers := v.obj == w.obj && v.fn == w.fn && v.schema == w.schema
	return samePointers && v.kind == w.kind && v.text == w.text
}

func mergeAll(values []*value) *value {
	var out *value
	for _, v := range values {
		out = merge(out, v)
	}
	return orUnknown(out)
}

func orUnknown(v *value) *value {
	if v == nil {
		return unknown
	}
	return v
}

// taintsOf collects the taints in a value and in what it contains.
func (e *engine) taintsOf(v *value) []tainted {
	if v.obj == nil && v.alts == nil || e.run.tool == nil {
		return v.taints
	}
	var out []tainted
	seen := map[*object]bool{}
	var walk func(v *value, depth int)
	walk = func(v *value, depth int) {
		e.steps++
		out = joinTaints(out, v.taints)
		for _, alt := range v.alts {
			walk(alt, depth)
		}
		o := v.obj
		if o == nil || o.module != nil || v.kind == kindClass {
			return
		}
		const deepest, mostObjects = 8, 200
		if seen[o] || depth > deepest || len(seen) > mostObjects {
			return
		}
		seen[o] = true
		for _, key := range o.keys {
			walk(o.fields[key], depth+1)
		}
		for _, item := range o.items {
			walk(item, depth+1)
		}
		if o.rest != nil {
			walk(o.rest, depth+1)
		}
	}
	walk(v, 0)
	return out
}

// textOf is the value turned into text.
func (e *engine) textOf(v *value) *value {
	if v.kind == kindText {
		return v
	}
	return &value{kind: kindText, text: v.shape(), exact: v.exact && v.kind == kindNumber, taints: e.taintsOf(v)}
}

// concat joins values as text, and tells each taint what now precedes it.
func (e *engine) concat(parts ...*value) *value {
	out := &value{kind: kindText, exact: true}
	for _, part := range parts {
		part = e.textOf(part)
		before := out.text
		out.taints = joinTaints(out.taints, part.changed(func(t *tainted) {
			t.marks &^= taint.Whole
			t.before = shorten(before + t.before)
		}).taints)
		out.exact = out.exact && part.exact && len(out.text)+len(part.text) <= maxText
		out.text += part.text
		if len(out.taints) > 0 || len(out.text) > maxText {
			out.text = shorten(out.text)
		}
		e.steps += len(out.text) / 256
	}
	return out
}

// shorten keeps both ends of a shape, which is where its meaning lies.
func shorten(s string) string {
	if len(s) <= taint.MaxShape {
		return s
	}
	return s[:taint.MaxShape/2-1] + taint.Hole + s[len(s)-taint.MaxShape/2:]
}

// has reports whether a space-separated set holds a word.
func has(set, word string) bool {
	for rest := set; word != ""; {
		i := strings.Index(rest, word)
		if i < 0 {
			break
		}
		start, end := len(set)-len(rest)+i, i+len(word)
		startsWord := start == 0 || set[start-1] == ' '
		endsWord := end == len(rest) || rest[end] == ' '
		if startsWord && endsWord {
			return true
		}
		rest = rest[i+1:]
	}
	return false
}
