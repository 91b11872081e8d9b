package flow

import (
	"slices"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// exit says how a statement ended. Where branches differ, the lesser one stands.
type exit uint8

const (
	goesOn exit = iota
	breaks
	continues
	returns
	throws
)

func (e *engine) exec(n *ir.Node) exit {
	if n == nil || e.spent() {
		return goesOn
	}
	switch n.Op {
	case ir.Sequence:
		return e.execAll(n.List)
	case ir.Block:
		outer := e.scope
		e.scope = outer.block()
		defer func() { e.scope = outer }()
		return e.execAll(n.List)
	case ir.Declare:
		e.declare(n)
	case ir.Link:
		v := e.scope.declare(n.Text, unknown)
		v.from, v.key = e.eval(n.First), n.Second.Text
	case ir.Outer:
		if v := e.scope.find(n.Text); v != nil {
			e.scope.declare(n.Text, unknown)
			e.scope.vars[n.Text] = v
		}
	case ir.Export:
		e.export(n)
	case ir.If:
		return e.execIf(n)
	case ir.Switch:
		return e.execSwitch(n)
	case ir.Loop:
		return e.loop(n)
	case ir.Try:
		return e.try(n)
	case ir.Yield:
		e.collecting.obj.push(e.facts.appliedTo(e.eval(n.First)))
	case ir.Return:
		v := null
		if n.First != nil {
			v = e.eval(n.First)
		}
		e.frame.outcomes = append(e.frame.outcomes, outcome{e.facts.appliedTo(v), e.facts, e.at(n)})
		return returns
	case ir.Throw:
		if thrown := e.eval(n.First); e.tries == 0 {
			e.disclose(thrown, e.at(n), "an error")
		}
		return throws
	case ir.Break:
		if n.Text == "continue" {
			return continues
		}
		return breaks
	default:
		e.eval(n)
	}
	return goesOn
}

func (e *engine) execAll(list []*ir.Node) exit {
	for _, n := range list {
		// A module that gives up at start-up still defines what follows.
		if how := e.exec(n); how != goesOn && (e.scope.parent != nil || e.branches > e.frame.branches) {
			return how
		}
	}
	return goesOn
}

func (e *engine) declare(n *ir.Node) {
	how := declaring
	if n.Text == "var" {
		how = declaringVar
	}
	switch {
	case n.Second != nil:
		e.bind(n.First, e.eval(n.Second), how)
	case how == declaring || n.First != nil && e.scope.function.vars[n.First.Text] == nil:
		e.bind(n.First, null, how)
	}
}

// arm is one way through a branch, with what is known on entering it.
type arm struct {
	facts *facts
	run   func() exit
}

func (e *engine) branch(condition *value, then, otherwise func() exit) exit {
	if truth, known := condition.truth(); known && truth {
		return then()
	} else if known {
		return otherwise()
	}
	return e.fork(arm{e.facts.assuming(condition, true), then}, arm{e.facts.assuming(condition, false), otherwise})
}

// fork runs each arm from the same state, then merges the states of those that go on.
func (e *engine) fork(arms ...arm) exit {
	type ending struct {
		entry, facts *facts
		values       map[*variable]*value
	}
	var endings []ending
	var changed []*variable
	before, mark, result := e.facts, len(e.journal), throws
	e.branches++
	for _, a := range arms {
		e.facts = a.facts
		how := a.run()
		end := ending{entry: a.facts, facts: e.facts}
		for _, w := range slices.Backward(e.journal[mark:]) {
			if end.values[w.variable] == nil && (how < returns || w.variable.home != e.scope.function) {
				if end.values == nil {
					end.values = map[*variable]*value{}
				}
				end.values[w.variable] = w.variable.value
				changed = append(changed, w.variable)
			}
			w.variable.value = w.value
		}
		e.steps += len(e.journal) - mark
		e.journal, result = e.journal[:mark], min(result, how)
		if how == goesOn || how == breaks {
			endings = append(endings, end)
		} else {
			// What the arm stored outside this function is still there afterwards.
			for v, stored := range end.values {
				v.value = merge(v.value, stored)
			}
		}
	}
	e.branches--
	e.facts = before
	for _, end := range endings {
		if len(endings) == 1 {
			e.facts = end.facts
		} else { // a guard within an arm usually covers the arm's own case, such as a value being present
			gained := slices.DeleteFunc(end.facts.since(end.entry), func(f fact) bool { return f.marks == 0 })
			e.facts = e.facts.with(gained...)
		}
	}
	if len(endings) == 2 {
		for i, end := range endings {
			other := endings[1-i]
			e.noticeAbsolute(end.entry.since(before), end.facts.since(end.entry), other.facts.since(before))
		}
	}
	done := map[*variable]bool{}
	for _, v := range changed {
		if done[v] || len(endings) == 0 {
			continue
		}
		done[v] = true
		var merged *value
		for _, end := range endings {
			final := end.values[v]
			if final == nil {
				final = v.value
			}
			merged = merge(merged, end.facts.appliedTo(final))
		}
		e.store(v, merged)
	}
	return result
}

// noticeAbsolute handles a branch on whether a path is absolute, where only relative ones are then checked.
func (e *engine) noticeAbsolute(assumed, gained, elsewhere []fact) {
	for _, f := range assumed {
		checks := func(g fact) bool { return g.origin == f.origin && g.marks.Has(taint.BrokenPath|taint.SafePath) }
		isCheckedOnlyHere := slices.ContainsFunc(gained, checks) && !slices.ContainsFunc(elsewhere, checks)
		if f.marks == taint.NotAbsolute && isCheckedOnlyHere {
			e.facts = e.facts.with(fact{f.origin, taint.AcceptsAbsolute, f.site})
		}
	}
}

func goOn() exit { return goesOn }

func (e *engine) execSwitch(n *ir.Node) exit {
	subject := e.eval(n.First)
	from := func(i int) func() exit {
		return func() exit {
			for _, c := range n.List[i:] {
				if how := e.execAll(c.List); how == breaks {
					break
				} else if how != goesOn {
					return how
				}
			}
			return goesOn
		}
	}
	var arms []arm
	fallback := goOn
	for i, c := range n.List {
		if c.First == nil {
			fallback = from(i)
			continue
		}
		matches := e.equal(subject, e.eval(c.First), c)
		if truth, known := matches.truth(); known && truth {
			fallback = from(i)
			break
		} else if !known {
			arms = append(arms, arm{e.facts.assuming(matches, true), from(i)})
		}
	}
	if len(arms) == 0 {
		return fallback()
	}
	return e.fork(append(arms, arm{e.facts, fallback})...)
}

func (e *engine) loop(n *ir.Node) exit {
	over := e.eval(n.Second)
	if n.First == nil {
		e.branch(over.inexact(), func() exit { return e.round(n, nil) }, goOn)
		return goesOn
	}
	if n.Text == "keys" || over.kind == kindObject && e.language().loopsOverKeys {
		over = e.entries(over, "keys", n)
	}
	items, complete := e.items(over, n)
	if before := e.facts; len(over.taints) > 0 {
		defer e.extendToWhole(over, before)
	}
	for _, item := range items {
		if !complete {
			e.fork(arm{e.facts, func() exit { return e.round(n, item) }}, arm{e.facts, goOn})
		} else if how := e.round(n, item); how == breaks {
			break
		} else if how >= returns {
			return how
		}
	}
	return goesOn
}

// extendToWhole notes that what a loop has checked of every element or character holds for what it went over.
func (e *engine) extendToWhole(over *value, before *facts) {
	for _, f := range e.facts.since(before) {
		isContainer := func(t tainted) bool { return t.origin == f.origin.parent }
		if f.origin.key == "[]" && slices.ContainsFunc(over.taints, isContainer) {
			e.facts = e.facts.with(fact{f.origin.parent, f.marks, f.site})
		}
	}
}

func (e *engine) round(loop *ir.Node, item *value) exit {
	outer := e.scope
	e.scope = outer.block()
	defer func() { e.scope = outer }()
	if item != nil {
		e.bind(loop.First, item, declaring)
	}
	return e.exec(loop.Third)
}

func (e *engine) try(n *ir.Node) exit {
	body := func() exit {
		e.tries++
		defer func() { e.tries-- }()
		return e.exec(n.First)
	}
	arms := []arm{{e.facts, body}}
	for _, handler := range n.List {
		arms = append(arms, arm{e.facts, func() exit { return e.exec(handler) }})
	}
	return max(e.fork(arms...), e.exec(n.Second))
}
