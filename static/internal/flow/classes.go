package flow

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

func (e *engine) function(n *ir.Node) *value {
	f := &closure{node: n, scope: e.scope}
	if e.run.tool == nil {
		e.postpone(f)
	}
	return &value{kind: kindFunc, exact: true, fn: f}
}

func (e *engine) decorate(n *ir.Node) *value {
	decorator, f := e.eval(n.First), e.eval(n.Second)
	c := &call{node: n.First, args: []*value{f}}
	if n.First != nil && n.First.Op == ir.Member { // "@server.tool", without a call
		c.name = n.First.Text
		e.language().intercept(e, nil, decorator, c)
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
	for _, m := range n.First.List {
		key, ok := e.key(m)
		if !ok || m.Op != ir.Pair || m.Flags&(ir.Field|ir.Static) == ir.Field {
			continue
		}
		v := e.eval(m.First)
		if v.kind == kindFunc && v.fn.node != nil && v.fn.scope == e.scope {
			v.fn.owner, v.fn.flags = class, m.Flags
		}
		if v.kind == kindLibrary && v.text == "enum.auto()" && class.extends("StrEnum") {
			v = literal(strings.ToLower(key))
		}
		if m.Third != nil {
			class.schema.add(key, e.fieldSchema(e.eval(m.Third), v))
		}
		if m.First != nil && v.kind != kindSchema {
			class.set(key, v)
		}
	}
	if slices.ContainsFunc(n.First.List, isValidator) {
		for _, key := range class.schema.keys {
			field := *class.schema.fields[key]
			field.safe |= taint.Doubtful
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

func (o *object) ancestors() (n int) {
	for ; o != nil; o = o.class {
		n++
	}
	return n
}

func (o *object) extends(names string) bool {
	return slices.ContainsFunc(o.bases, func(base string) bool { return has(names, base) })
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
	if class.obj.extends("BaseSettings") {
		for _, key := range class.obj.schema.keys {
			self.obj.set(key, self.field(key).inexact()) // The environment may replace any default.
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
		const mostIdleInstances = 200
		isIdle := e.run.tool == nil && !e.hasLandmark(o.body)
		if e.frame.depth > maxCallDepth || isIdle && e.run.calls[o.body.node] > mostIdleInstances {
			break
		}
		e.run.calls[o.body.node]++
		e.scope = o.body.scope.frame()
		e.scope.declare("this", self)
		for _, m := range o.body.node.First.List {
			if m.Flags&(ir.Field|ir.Static) == ir.Field {
				e.setField(self, m.Text, e.eval(m.First))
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

// super stands for the parent class of the method that is running.
func (e *engine) super() *value {
	s, this := e.scope, e.scope.find("this")
	for s != nil && s.owner == nil {
		s = s.parent
	}
	hasParent := s != nil && s.owner.class != nil
	if !hasParent || this == nil || this.value.obj == nil {
		return unknown
	}
	self, parent, language := this.value, s.owner.class, e.language()
	return native(func(c *call) *value { return language.callSuper(e, self, parent, c) })
}
