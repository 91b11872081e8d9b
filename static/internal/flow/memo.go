package flow

import (
	"hash/maphash"
	"slices"

	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// Helpers that are called over and over would cost exponential time, and those
// that every tool calls would be followed once for each tool.
const (
	freshCalls  = 3  // in one run, before results are reused
	costlySteps = 60 // what a call must cost to be worth sharing between tools
)

type memoKey struct {
	function  *ir.Node
	scope     *scope
	arguments uint64
}

type memo struct {
	value  *value
	gained []fact
}

// sharedCall is what a call gave one tool, and would give any other.
type sharedCall struct {
	value    *value
	requests []hint.Request
}

func (e *engine) callClosure(f *closure, c *call) *value {
	if !e.mayEnter(f, c) {
		return unknown
	}
	r := e.run
	r.calls[f.node]++
	if r.tool == nil {
		return e.enter(f, c)
	}
	var key memoKey
	shareable := false
	if repeated := r.calls[f.node] > freshCalls; repeated || e.costly[f.node] {
		key, shareable = e.fingerprint(f, c)
		if done, ok := e.shared[key]; ok && shareable {
			r.tool.AddRequests(done.requests...)
			return done.value
		}
		if m, ok := r.memos[key]; ok && repeated {
			e.facts = e.facts.with(m.gained...)
			return m.value
		}
	}
	before, start, hits, resolved := e.facts, e.steps, len(r.hits), r.resolves
	requests := len(r.tool.Requests)
	out := e.enter(f, c)
	if len(c.args) > 0 {
		out = e.judgeByName(f.node.Text, c, out, e.facts != before)
	}
	if key.function != nil {
		r.memos[key] = memo{out, e.facts.since(before)}
	}
	if e.steps-start > costlySteps {
		e.costly[f.node] = true
		hadEffect := len(r.hits) != hits || r.resolves != resolved || r.cut
		if shareable && !hadEffect && e.isShareable(out) {
			e.shared[key] = sharedCall{out, slices.Clone(r.tool.Requests[requests:])}
		}
	}
	return out
}

// isShareable reports whether a result is the same for every tool. A list is not,
// because callers add their own arguments to it.
func (e *engine) isShareable(v *value) bool {
	isArgument := func(t tainted) bool { return !t.isSecret() }
	return v.kind != kindList && !v.callable() && !slices.ContainsFunc(e.taintsOf(v), isArgument)
}

// fingerprint sums up what a call is given. It is shareable if none of that belongs to the current tool.
func (e *engine) fingerprint(f *closure, c *call) (key memoKey, shareable bool) {
	var h maphash.Hash
	h.SetSeed(e.seed)
	shareable = f.scope.function.parent == nil
	var add func(v *value, depth int)
	add = func(v *value, depth int) {
		maphash.WriteComparable(&h, [2]bool{v.exact, v.kind == kindNull})
		_, _ = h.WriteString(v.text[:min(len(v.text), taint.MaxShape)])
		switch {
		case v.fn != nil:
			shareable = false
			maphash.WriteComparable(&h, v.fn)
		case v.obj == nil:
		case v.obj.run != e.run:
			maphash.WriteComparable(&h, v.obj)
		case depth < 2:
			for _, key := range v.obj.keys[:min(len(v.obj.keys), 16)] {
				add(v.obj.fields[key], depth+1)
			}
			for _, item := range v.obj.items[:min(len(v.obj.items), 16)] {
				add(item, depth+1)
			}
		}
	}
	for _, v := range slices.Concat(c.args, []*value{orUnknown(f.self), orUnknown(c.keywords)}) {
		add(v, 0)
		for _, t := range e.taintsOf(v) {
			if t.origin.run == e.run || t.origin.run == nil {
				shareable = shareable && t.origin.isSecret()
				e.facts.apply(&t)
				t.trail = nil
				maphash.WriteComparable(&h, t)
			}
		}
	}
	return memoKey{f.node, f.scope, h.Sum64()}, shareable
}
