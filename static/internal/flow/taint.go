package flow

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// origin is where a value that is followed comes from.
type origin struct {
	kind     taint.Source
	name     string // an argument's path, or a variable's or file's name
	run      *run
	parent   *origin
	key      string
	children map[string]*origin
	declared *schema // what the tool advertises
	enforced *schema // what a validator has let through
}

func (o *origin) isSecret() bool { return o.kind.IsSecret() }

func (o *origin) secret(m taint.Marks) taint.Secret {
	return taint.Secret{Source: o.kind, Name: o.name, Marks: m}
}

// child is the origin of a field, or with "[]" of an element.
func (o *origin) child(key string) *origin {
	if len(o.name) > 80 {
		return o
	}
	if o.children[key] == nil {
		name := o.name + "." + key
		if key == "[]" || o.name == "" {
			name = o.name + key
		}
		if o.children == nil {
			o.children = map[string]*origin{}
		}
		o.children[key] = &origin{name: name, run: o.run, parent: o, key: key}
	}
	return o.children[key]
}

// schemas returns what is advertised and what is enforced for this part of the arguments.
func (o *origin) schemas() (declared, enforced *schema) {
	if o.parent != nil {
		declared, enforced = o.parent.schemas()
		declared, enforced = declared.at(o.key), enforced.at(o.key)
	}
	if o.declared != nil {
		declared = o.declared
	}
	if o.enforced != nil {
		enforced = o.enforced
	}
	return declared, enforced
}

// tainted is the presence of an origin's data in a value.
type tainted struct {
	origin *origin
	marks  taint.Marks
	before string // the shape of the text that precedes it
	trail  *step
	// stands is the kind of content that an argument stands for, at a reader.
	stands taint.Source
}

func (t tainted) isWholeArgument() bool {
	return t.marks.Has(taint.Whole) && t.origin.kind == taint.FromArgument
}

// isUntrusted reports whether checks on it matter.
func (t tainted) isUntrusted() bool {
	return t.origin.kind == taint.FromArgument || t.origin.kind.IsOutsideName()
}

func (t tainted) argument() taint.Argument {
	if t.origin.kind.IsOutsideName() {
		return taint.Argument{Marks: t.marks, Before: t.before, Source: t.origin.kind, IsOutsideName: true}
	}
	return taint.Argument{Name: t.origin.name, Marks: t.marks, Before: t.before, Source: t.stands}
}

func (t tainted) isToolName() bool {
	return t.marks.Has(taint.Whole) && t.origin.kind == taint.FromToolName
}

func (t tainted) isSecret() bool { return t.origin.isSecret() }

// anyMarked reports whether any of the taints has any of the marks.
func anyMarked(taints []tainted, some taint.Marks) bool {
	return slices.ContainsFunc(taints, func(t tainted) bool { return t.marks.Has(some) })
}

type site struct {
	module *module
	node   *ir.Node
}

// step is the latest stop of a value; what and name make up its message.
type step struct {
	site
	what, name string
	previous   *step
	length     int
}

const maxTrail = 24

func firstStep(at site, what string) *step { return &step{site: at, what: what} }

func (s *step) then(at site, what, name string) *step {
	if s == nil {
		return &step{site: at, what: what, name: name}
	}
	if s.length >= maxTrail || s.node == at.node {
		return s
	}
	return &step{at, what, name, s, s.length + 1}
}

func (e *engine) withStep(v *value, n *ir.Node, what, name string) *value {
	return v.changed(func(t *tainted) { t.trail = t.trail.then(e.at(n), what, name) })
}

func (v *value) marked(add, remove taint.Marks) *value {
	return v.changed(func(t *tainted) { t.marks = t.marks&^remove | add })
}

func joinTaints(a, b []tainted) []tainted {
	if len(a) == 0 {
		return b
	}
	a = slices.Clip(a)
	for _, t := range b {
		same := func(u tainted) bool {
			return u.origin == t.origin && u.marks == t.marks && (u.before == "") == (t.before == "")
		}
		if len(a) < maxTaints && !slices.ContainsFunc(a, same) {
			a = append(a, t)
		}
	}
	return a
}

// fact is what a check has shown about an origin, and so about all that is made from it.
type fact struct {
	origin *origin
	marks  taint.Marks
	site   site
}

// check is a fact that holds where a value is true, or false, or either once it has been tested.
type check struct {
	fact
	ifTrue, ifFalse bool
}

func (c check) holdsWhen(truth bool) bool {
	if truth {
		return c.ifTrue
	}
	return c.ifFalse
}

func joinChecks(a, b []check) []check {
	if len(a) == 0 {
		return b
	}
	a = slices.Clip(a)
	for _, c := range b {
		if len(a) < maxChecks && !slices.Contains(a, c) {
			a = append(a, c)
		}
	}
	return a
}

// forWhole extends checks made on every element to the list or text that holds them.
func forWhole(checks []check) []check {
	out := slices.Clone(checks)
	for _, c := range checks {
		if c.origin.key == "[]" {
			c.origin = c.origin.parent
			out = append(out, c)
		}
	}
	return out
}

// facts is a list that is only added to at its head, so that a branch can be left cheaply.
type facts struct {
	fact
	next   *facts
	length int
}

const maxFacts = 256

func (f *facts) holds(x fact) bool {
	for ; f != nil; f = f.next {
		if f.origin == x.origin && f.marks == x.marks {
			return true
		}
	}
	return false
}

func (f *facts) with(xs ...fact) *facts {
	for _, x := range xs {
		if f == nil {
			f = &facts{fact: x}
		} else if f.length < maxFacts && !f.holds(x) {
			f = &facts{x, f, f.length + 1}
		}
	}
	return f
}

// since lists what was added to base, oldest first.
func (f *facts) since(base *facts) (out []fact) {
	for ; f != nil && f != base; f = f.next {
		out = append(out, f.fact)
	}
	slices.Reverse(out)
	return out
}

func (f *facts) assuming(v *value, truth bool) *facts {
	for _, c := range v.checks {
		if c.holdsWhen(truth) {
			f = f.with(c.fact)
		}
	}
	return f
}

// apply writes the facts into a taint. A faulty check becomes a step of its trail.
func (f *facts) apply(t *tainted) {
	if f == nil {
		return
	}
	f.next.apply(t)
	for o := t.origin; o != nil; o = o.parent {
		if o == f.origin && (o.name != "" || f.marks == taint.Doubtful) {
			if f.marks&taint.Broken&^t.marks != 0 {
				t.trail = t.trail.then(f.site, faultyCheck, "")
			}
			t.marks |= f.marks
		}
		// The argument that was checked under an unknown name may be this one.
		mayBeChecked := f.origin.isSomeArgument() && f.origin.parent == o.parent && o != f.origin
		if mayBeChecked && f.marks != 0 {
			t.marks |= taint.Doubtful
		}
	}
}

// isSomeArgument reports whether it stands for one of a tool's arguments, without saying which.
func (o *origin) isSomeArgument() bool { return o.key == "[]" && o.parent.name == "" }

// appliedTo returns the value with the facts written into its taints, so that they outlast the branch.
func (f *facts) appliedTo(v *value) *value {
	if f == nil {
		return v
	}
	return v.changed(f.apply)
}

// part takes a field, or with "[]" an element, of a value that is followed but not otherwise known.
func (e *engine) part(v *value, key string, n *ir.Node) *value {
	// The arguments themselves may have a field of any name.
	isAllArguments := func(t tainted) bool { return t.marks.Has(taint.Whole) && t.origin.name == "" }
	if has("length size byteLength ok status", key) && !slices.ContainsFunc(v.taints, isAllArguments) {
		return unknown
	}
	out := &value{isPath: v.isPath && key == "parent"}
	for _, t := range v.taints {
		switch {
		case t.origin.kind == taint.FromEnvironment && key != "[]":
			out.taints = joinTaints(out.taints, e.variable(key, n).taints)
			continue
		case t.origin.isSecret():
			t.marks |= taint.Doubtful
		case t.marks.Has(taint.ParsedURL) && has("hostname host netloc origin", key):
			t.marks = t.marks&^taint.ParsedURL | taint.HostPart
		case t.marks.Has(taint.ParsedURL) && has("searchParams port", key):
			continue
		case t.marks.Has(taint.ParsedURL) && key != "href", v.isPath && key == "suffix":
			t.marks |= taint.Fragment | taint.SafeHost
		case v.isPath && key == "parent":
			t.marks = t.marks&^taint.Whole | taint.ParentPart
		case v.isPath && has("name stem", key):
			t.marks, t.before = t.marks&^taint.Joined|taint.SafePath, ""
		case t.isWholeArgument():
			if t.origin.name == "" {
				e.run.readsArguments()
				t.trail = nil
			}
			t.origin = t.origin.child(key)
			if t.trail == nil {
				t.trail = t.trail.then(e.at(n), "The caller supplies", strings.TrimPrefix(t.origin.name, "[]"))
			}
		}
		out.taints = append(out.taints, t)
	}
	return out
}
