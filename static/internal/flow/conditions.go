package flow

import (
	"maps"
	"slices"

	"github.com/mcpscan/mcpscan/static/internal/ir"
)

// After "x = flag ? a : b", code under "if (!flag)" sees only b. A frame keeps
// such choices, and the flags that its enclosing conditions have settled.

type choice struct {
	flag            string
	ifTrue, ifFalse *value
}

type settled struct {
	flag  string
	truth bool
}

// flagOf spells a name or a chain of fields, and gives "" for anything else.
func flagOf(n *ir.Node) string {
	var fields string
	for depth := 0; n != nil && n.Op == ir.Member && depth < 4; depth++ {
		fields, n = "."+n.Text+fields, n.First
	}
	if n == nil || n.Op != ir.Name {
		return ""
	}
	return n.Text + fields
}

// settles lists the flags whose truth follows from a condition's.
func settles(n *ir.Node, truth bool) []settled {
	switch {
	case n == nil:
	case n.Op == ir.Not:
		return settles(n.First, !truth)
	case n.Op == ir.Binary && n.Text == "&&" && truth, n.Op == ir.Binary && n.Text == "||" && !truth:
		return append(settles(n.First, truth), settles(n.Second, truth)...)
	case flagOf(n) != "":
		return []settled{{flagOf(n), truth}}
	}
	return nil
}

func (e *engine) execIf(n *ir.Node) exit {
	side := func(body *ir.Node, truth bool) func() exit {
		return func() exit {
			if f, outer := e.frame, e.frame.settled; len(f.choices) > 0 {
				f.settled = append(slices.Clip(outer), settles(n.First, truth)...)
				defer func() { f.settled = outer }()
			}
			return e.exec(body)
		}
	}
	return e.branch(e.eval(n.First), side(n.Second, true), side(n.Third, false))
}

func (e *engine) evalChoice(n *ir.Node) *value {
	var c choice
	out := e.choose(e.eval(n.First),
		func() *value { c.ifTrue = e.facts.appliedTo(e.eval(n.Second)); return c.ifTrue },
		func() *value { c.ifFalse = e.facts.appliedTo(e.eval(n.Third)); return c.ifFalse })
	const most = 16
	c.flag = flagOf(n.First)
	isUndecided := c.ifTrue != nil && c.ifFalse != nil && out != unknown
	hasRoom := e.run.tool != nil && len(e.frame.choices) < most
	if c.flag != "" && isUndecided && hasRoom {
		if e.frame.choices == nil {
			e.frame.choices = map[*value]choice{}
		}
		own := *out // the choice is known by the value's identity
		out, e.frame.choices[&own] = &own, c
	}
	return out
}

// narrowed gives the side of a choice that the enclosing conditions leave.
func (f *frame) narrowed(v *value) *value {
	for _, s := range f.settled {
		if c := f.choices[v]; c.flag == s.flag && s.truth {
			return c.ifTrue
		} else if c.flag == s.flag {
			return c.ifFalse
		}
	}
	return v
}

// forget drops the choices made on a flag that is being assigned.
func (f *frame) forget(target *ir.Node) {
	if len(f.choices) > 0 {
		flag := flagOf(target)
		maps.DeleteFunc(f.choices, func(_ *value, c choice) bool { return c.flag == flag })
	}
}
