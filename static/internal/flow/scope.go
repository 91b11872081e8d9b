package flow

import (
	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

type scope struct {
	vars     map[string]*variable
	parent   *scope
	function *scope // the nearest function's or module's scope, which may be itself
	module   *module
	owner    *object // the class whose method this is
}

type variable struct {
	value *value
	home  *scope
	// A linked variable is a member of a module, looked up when it is read.
	from *value
	key  string
}

func (s *scope) block() *scope { return &scope{parent: s, function: s.function, module: s.module} }

func (s *scope) frame() *scope {
	out := s.block()
	out.function = out
	return out
}

func (s *scope) declare(name string, v *value) *variable {
	if s.vars == nil {
		s.vars = map[string]*variable{}
	}
	s.vars[name] = &variable{value: v, home: s.function}
	return s.vars[name]
}

func (s *scope) find(name string) *variable {
	for ; s != nil; s = s.parent {
		if v := s.vars[name]; v != nil {
			return v
		}
	}
	return nil
}

func (e *engine) read(v *variable, n *ir.Node) *value {
	if v.from != nil {
		e.nesting++
		defer func() { e.nesting-- }()
		if e.nesting > maxNesting { // modules can re-export one another
			return unknown
		}
		return e.member(v.from, v.key, n)
	}
	// A module's flag or empty slot may have been set by code that was not followed.
	if v.home != e.scope.function && v.home.parent == nil && v.value.kind < kindText {
		return v.value.inexact()
	}
	return v.value
}

func (e *engine) name(n *ir.Node) *value {
	if v := e.scope.find(n.Text); v != nil {
		return e.frame.narrowed(e.read(v, n))
	}
	if n.Text == "super" {
		return e.super()
	}
	return e.library(e.language().builtinPrefix+n.Text, n)
}

// write is a record of an assignment, kept so that a branch can be undone.
type write struct {
	variable *variable
	value    *value
}

func (e *engine) store(v *variable, to *value) {
	if e.branches > 0 {
		e.journal = append(e.journal, write{v, v.value})
	}
	v.value, v.from = to, nil
}

type binding uint8

const (
	assigning binding = iota
	declaring
	declaringVar
)

// bind gives a value to a pattern.
func (e *engine) bind(p *ir.Node, v *value, how binding) {
	if p == nil {
		return
	}
	e.frame.forget(p)
	switch p.Op {
	case ir.Name:
		e.bindName(p.Text, v, how)
	case ir.Member:
		e.setField(e.eval(p.First), p.Text, v)
	case ir.Index:
		target := e.eval(p.First)
		if key, ok := e.eval(p.Second).constant(); ok {
			e.setField(target, key, v)
		} else if target.obj != nil {
			target.obj.open, target.obj.rest = true, merge(target.obj.rest, v.changed(doubtSecrets))
		}
	case ir.Default:
		if p.Second != nil && v == null {
			v = e.eval(p.Second)
		} else if p.Second != nil && !v.exact {
			v = merge(v, e.eval(p.Second))
		}
		e.bind(p.First, v, how)
	case ir.Object:
		e.bindFields(p, v, how)
	case ir.Array:
		for i, part := range p.List {
			if part != nil && part.Op == ir.Spread {
				e.bind(part.First, v, how)
			} else {
				e.bind(part, e.item(v, i, p), how)
			}
		}
	}
}

func doubtSecrets(t *tainted) {
	if t.origin.isSecret() {
		t.marks |= taint.Doubtful
	}
}

func (e *engine) bindName(name string, v *value, how binding) {
	home := e.scope
	if !e.language().hasBlockScope {
		how = declaringVar
	}
	var existing *variable
	switch how {
	case assigning:
		existing = home.find(name)
	case declaringVar:
		home = home.function
		existing = home.vars[name]
	}
	if existing == nil {
		home.declare(name, v)
	} else {
		e.store(existing, v)
	}
}

func (e *engine) bindFields(p *ir.Node, v *value, how binding) {
	taken := map[string]bool{}
	for _, part := range p.List {
		switch {
		case part.Op == ir.Pair:
			key, _ := e.key(part)
			taken[key] = true
			e.bind(part.First, e.member(v, key, part), how)
		case v.kind == kindObject:
			rest := e.newObject()
			rest.obj.open, rest.obj.rest = v.obj.open, v.obj.rest
			for _, key := range v.obj.keys {
				if !taken[key] {
					rest.obj.set(key, v.obj.fields[key])
				}
			}
			e.bind(part.First, rest, how)
		default:
			e.bind(part.First, v.changed(doubtSecrets), how)
		}
	}
}

func (e *engine) key(pair *ir.Node) (string, bool) {
	if pair.Second == nil {
		return pair.Text, true
	}
	return e.textOf(e.eval(pair.Second)).constant()
}

func (e *engine) setField(target *value, key string, v *value) {
	// Replacing a field of the arguments by a cleaned copy cleans that argument.
	for _, t := range target.taints {
		if t.isWholeArgument() && len(v.taints) == 1 && v.taints[0].origin == t.origin.child(key) {
			e.facts = e.facts.with(fact{origin: v.taints[0].origin, marks: v.taints[0].marks & taint.SafeAll})
		}
	}
	for _, alt := range target.alternatives() {
		if alt.obj == nil {
			continue
		}
		stored := v
		if v.kind < kindText { // a field that is assigned is state, which other calls change too
			stored = v.inexact()
		}
		if old := alt.obj.fields[key]; old != nil && e.branches > e.frame.branches && alt.obj.module == nil {
			stored = merge(stored, old.changed(doubtSecrets))
		}
		alt.obj.set(key, stored)
	}
}
