package flow

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
)

func (e *engine) function(n *ir.Node) *value {
	f := &closure{node: n, scope: e.scope}
	if e.run.tool == nil {
		e.postpone(f)
	}
	return &value{kind: kindFunc, exact: true, fn: f}
}

func (e *engine) decorate(n *ir.Node) *value {
	decorator, f := e.eval(n.A), e.eval(n.B)
	c := &call{node: n.A, args: []*value{f}}
	if n.A != nil && n.A.Op == ir.Member { // "@server.tool", without a call
		c.name = n.A.Text
		e.register(c)
	} else if decorator.kind == kindFunc {
		e.invoke(decorator, c)
	}
	// A wrapper hides the signature that says what a tool takes, so the function stands for itself.
	return f
}

func (e *engine) class(n *ir.Node) *value {
	out := &value{kind: kindClass, exact: true, obj: &object{run: e.run, body: &closure{node: n, scope: e.scope}}}
	class := out.obj
	class.schema = &schema{fields: map[string]*schema{}}
	for _, base := range e.evalAll(n.List) {
		if base.kind == kindClass && class.class == nil && base.obj.ancestors() < maxCallDepth {
			class.class, class.bases = base.obj, append(class.bases, base.obj.bases...)
			class.schema = base.obj.schema.extended(nil)
		} else if base.kind == kindLibrary {
			class.bases = append(class.bases, lastName(base.text))
		}
	}
	for _, m := range n.A.List {
		key, ok := e.key(m)
		if !ok || m.Op != ir.Pair || m.Flags&(ir.Field|ir.Static) == ir.Field {
			continue
		}
		v := e.eval(m.A)
		if v.kind == kindFunc && v.fn.node != nil && v.fn.scope == e.scope {
			v.fn.owner, v.fn.flags = class, m.Flags
		}
		if v.kind == kindLibrary && v.text == "enum.auto()" && class.extends("StrEnum") {
			v = literal(strings.ToLower(key))
		}
		if m.C != nil {
			class.schema.add(key, e.fieldSchema(e.eval(m.C), v))
		}
		if m.A != nil && v.kind != kindSchema {
			class.set(key, v)
		}
	}
	if slices.ContainsFunc(n.A.List, isValidator) {
		for _, key := range class.schema.keys {
			field := *class.schema.fields[key]
			field.safe |= doubtful
			class.schema.add(key, &field)
		}
	}
	if class.extends("BaseSettings") {
		e.noteSettings(out)
	}
	if e.run.tool == nil {
		e.classes = append(e.classes, out)
	}
	return out
}

// isValidator reports whether a member is one of pydantic's validators, which are not followed.
func isValidator(member *ir.Node) bool {
	for d := member.A; d != nil && d.Op == ir.Decorate; d = d.B {
		if d.A != nil && d.A.A != nil && strings.HasSuffix(d.A.A.Text, "validator") {
			return true
		}
	}
	return false
}

func (o *object) ancestors() (n int) {
	for ; o != nil; o = o.class {
		n++
	}
	return n
}

func (o *object) extends(names string) bool {
	return slices.ContainsFunc(o.bases, func(base string) bool { return has(names, base) })
}

// noteSettings records the variables that a pydantic settings class reads.
func (e *engine) noteSettings(class *value) {
	prefix, _ := class.field("model_config", "Config").field("env_prefix").constant()
	for _, key := range class.obj.schema.keys {
		name := prefix + key
		if alias := class.obj.schema.fields[key].alias; alias != "" {
			name = alias
		}
		e.hints.Env = append(e.hints.Env, strings.ToUpper(name))
	}
}

func (e *engine) construct(class *value, c *call) *value {
	if class.obj.extends("Enum StrEnum IntEnum") {
		e.assertValid(c.arg(0), c.node)
		return c.arg(0)
	}
	self := e.newObject()
	self.obj.class = class.obj
	e.entered[class.obj.body.node] = true
	if !e.initialise(self, class.obj, c) {
		if c.keywords != nil && class.obj.extends("BaseModel") && c.keywords.obj.spread {
			return e.validate(class.obj.schema, c.keywords.obj.rest, c.node)
		}
		for i, key := range class.obj.schema.keys {
			if i < len(c.args) {
				self.obj.set(key, c.args[i])
			}
		}
		if c.keywords != nil {
			e.copyFields(self.obj, c.keywords)
		}
	}
	e.noticeDefinition(self, class.obj.body.node)
	return self
}

// initialise sets a new instance's fields, and reports whether a constructor ran.
func (e *engine) initialise(self *value, class *object, c *call) bool {
	outer := e.scope
	var chain []*object
	for o := class; o != nil; o = o.class {
		chain = append(chain, o)
	}
	for _, o := range slices.Backward(chain) {
		if e.frame.depth > maxCallDepth || e.run.calls[o.body.node] > 200 && e.run.tool == nil && !e.marked(o.body) {
			break
		}
		e.run.calls[o.body.node]++
		e.scope = o.body.scope.frame()
		e.scope.declare("this", self)
		for _, m := range o.body.node.A.List {
			if m.Flags&(ir.Field|ir.Static) == ir.Field {
				e.setField(self, m.Text, e.eval(m.A))
			}
		}
	}
	e.scope = outer
	return e.runConstructor(self, class, c)
}

func (e *engine) runConstructor(self *value, class *object, c *call) bool {
	constructor := (&value{obj: class}).field("constructor", "__init__")
	if constructor.fn == nil || constructor.fn.node == nil {
		return false
	}
	bound := *constructor.fn
	bound.self = self
	e.callClosure(&bound, c)
	return true
}

// super stands for the parent class: calling it runs that constructor, or in
// Python gives an object whose methods are the parent's.
func (e *engine) super() *value {
	s, this := e.scope, e.scope.find("this")
	for s != nil && s.owner == nil {
		s = s.parent
	}
	if s == nil || this == nil || this.value.obj == nil || s.owner.class == nil {
		return unknown
	}
	self, parent, python := this.value, s.owner.class, e.python()
	return native(func(c *call) *value {
		if !python {
			e.runConstructor(self, parent, c)
			return self
		}
		view := e.newObject()
		for _, key := range parent.keys {
			if f := parent.fields[key]; f.fn != nil {
				bound := *f.fn
				bound.self = self
				view.obj.set(key, &value{kind: kindFunc, exact: true, fn: &bound})
			}
		}
		return view
	})
}
