package golang

import (
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ssa"

	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// frame is one call of a function. Each block is interpreted once: what a loop
// adds to a variable is seen after the loop, but not by its next round.
type frame struct {
	*run
	caller *frame
	fn     *ssa.Function
	depth  int
	values map[ssa.Value]value
	// exits holds the facts on each way out of each block that has been done.
	exits   map[*ssa.BasicBlock][]facts
	block   *ssa.BasicBlock // nil once the call has returned
	facts   facts
	pos     token.Pos
	results []value
}

// enter interprets a call and returns its results.
func (r *run) enter(caller *frame, c closure, args []value) []value {
	size := len(c.fn.Params) + len(c.fn.FreeVars)
	for _, block := range c.fn.Blocks {
		size += len(block.Instrs)
	}
	f := &frame{
		run:    r,
		caller: caller,
		fn:     c.fn,
		values: make(map[ssa.Value]value, size),
		exits:  make(map[*ssa.BasicBlock][]facts, len(c.fn.Blocks)),
	}
	if caller != nil {
		f.depth, f.facts = caller.depth+1, caller.facts
	}
	if r.ctx.Err() != nil {
		r.fuel = -1
	}
	for i, arg := range args[:min(len(args), len(c.fn.Params))] {
		f.values[c.fn.Params[i]] = arg
	}
	for i, bound := range c.bindings[:min(len(c.bindings), len(c.fn.FreeVars))] {
		f.values[c.fn.FreeVars[i]] = bound
	}
	for _, block := range r.order(c.fn) {
		r.fuel -= len(block.Instrs)
		if r.fuel < 0 {
			break
		}
		f.interpret(block)
	}
	f.block = nil
	return f.results
}

// edge returns the facts on the way from one block to another, if it has been taken.
func (f *frame) edge(from, to *ssa.BasicBlock) (facts, bool) {
	exits, done := f.exits[from]
	if !done || f.isForOtherTools(from, to) {
		return nil, false
	}
	known := exits[slices.Index(from.Succs, to)]
	// What every round of a loop checks is taken to hold after the loop.
	for _, latch := range from.Preds {
		leavesLoop := latch != from && from.Dominates(latch) && !to.Dominates(latch)
		if rounds, done := f.exits[latch]; done && leavesLoop {
			for o, s := range rounds[slices.Index(latch.Succs, from)] {
				known = known.and(facts{o: s & f.everyRound(from, o)})
			}
			break
		}
	}
	return known, true
}

func (f *frame) everyRound(header *ssa.BasicBlock, o origin) taint.Marks {
	s := ^taint.Marks(0)
	for _, latch := range header.Preds {
		if rounds, done := f.exits[latch]; done && header.Dominates(latch) {
			s &= rounds[slices.Index(latch.Succs, header)][o]
		}
	}
	return s
}

func (f *frame) interpret(block *ssa.BasicBlock) {
	f.block = block
	entry := outcome{never: len(block.Preds) > 0, facts: f.facts}
	for _, previous := range block.Preds {
		if known, taken := f.edge(previous, block); taken {
			entry = entry.or(outcome{facts: known})
		}
	}
	if entry.never {
		return
	}
	f.facts = entry.facts
	for _, instruction := range block.Instrs {
		if instruction.Pos().IsValid() {
			f.pos = instruction.Pos()
		}
		if v, ok := instruction.(ssa.Value); ok {
			f.values[v] = typed(f.evaluate(v), v.Type())
		} else {
			f.execute(instruction)
		}
	}
	f.exits[block] = []facts{f.facts, f.facts}
	if branch, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If); ok {
		condition := f.get(branch.Cond)
		f.exits[block] = []facts{f.facts.and(condition.yes.facts), f.facts.and(condition.no.facts)}
	}
	for _, header := range block.Succs {
		for i := 0; header.Dominates(block) && i < len(header.Instrs); i++ {
			if phi, ok := header.Instrs[i].(*ssa.Phi); ok {
				f.values[phi] = f.merge(phi)
			}
		}
	}
}

// typed drops the taints of what can hold no text.
func typed(v value, t types.Type) value {
	if _, tuple := t.(*types.Tuple); !tuple && isScalar(t) {
		return value{text: taint.Hole, options: v.options, yes: v.yes, no: v.no}
	}
	return v
}

func (f *frame) get(v ssa.Value) value {
	switch v := v.(type) {
	case *ssa.Const:
		return constantValue(v)
	case *ssa.Function:
		return value{text: taint.Hole, closures: []closure{{fn: v}}}
	case *ssa.Global:
		if f.globals[v] == nil {
			f.globals[v] = &cell{}
		}
		return pointerTo(f.globals[v])
	}
	if known, ok := f.values[v]; ok {
		return known.given(f.facts)
	}
	return unknown
}

func constantValue(c *ssa.Const) value {
	switch {
	case c.Value == nil:
		return value{yes: outcome{never: true}}
	case c.Value.Kind() == constant.String:
		return literal(constant.StringVal(c.Value))
	case c.Value.Kind() == constant.Bool:
		truth := constant.BoolVal(c.Value)
		return value{text: taint.Hole, yes: outcome{never: !truth}, no: outcome{never: truth}}
	}
	return literal(c.Value.String())
}

// leaving returns a value as it leaves a block: whatever is later learnt about
// it implies the facts that hold there.
func (f *frame) leaving(v ssa.Value, block *ssa.BasicBlock, known facts) value {
	outer := f.facts
	f.facts = known
	out := f.get(v)
	f.facts = outer
	out.yes.facts, out.no.facts = out.yes.facts.and(known), out.no.facts.and(known)
	out.no.never = out.no.never || isNotNil(v, block)
	if len(out.items) > 0 {
		out.items = slices.Clone(out.items)
		for i, item := range out.items {
			out.items[i] = item.given(known)
		}
	}
	return out
}

// isNotNil reports whether v is a sentinel error, or the block runs only if v != nil.
func isNotNil(v ssa.Value, block *ssa.BasicBlock) bool {
	if load, ok := v.(*ssa.UnOp); ok && types.IsInterface(v.Type()) {
		_, sentinel := load.X.(*ssa.Global)
		return sentinel
	}
	if v.Referrers() == nil {
		return false
	}
	for _, user := range *v.Referrers() {
		if test, ok := user.(*ssa.BinOp); ok && test.Op == token.NEQ && isNil(test.Y) {
			for _, user := range *test.Referrers() {
				if branch, ok := user.(*ssa.If); ok && runsOnlyIfTrue(block, branch) {
					return true
				}
			}
		}
	}
	return false
}

func runsOnlyIfTrue(block *ssa.BasicBlock, branch *ssa.If) bool {
	then := branch.Block().Succs[0]
	return len(then.Preds) == 1 && then.Dominates(block)
}

func isNil(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.Value == nil
}

func (f *frame) merge(phi *ssa.Phi) value {
	var incoming []value
	for i, previous := range phi.Block().Preds {
		if known, taken := f.edge(previous, phi.Block()); taken {
			incoming = append(incoming, f.leaving(phi.Edges[i], previous, known))
		}
	}
	return either(incoming...)
}

func (f *frame) execute(instruction ssa.Instruction) {
	switch n := instruction.(type) {
	case *ssa.Store:
		cells := f.get(n.Addr).cells
		if field, ok := n.Addr.(*ssa.FieldAddr); ok && f.tool == nil && structOf(field.X.Type()) != nil {
			cells = append(slices.Clip(cells), f.summary(fieldOf(field.X.Type(), field.Field)))
		}
		for _, c := range cells {
			if c.key.name == "Stdin" && c.parent != nil {
				f.feed(c.parent, f.textOf(f.get(n.Val)))
			}
		}
		f.store(cells, f.get(n.Val))
	case *ssa.MapUpdate:
		for _, c := range f.get(n.Map).cells {
			f.store([]*cell{c.child(keyOf(f.get(n.Key)))}, f.get(n.Value))
		}
	case *ssa.Send:
		f.store(f.get(n.Chan).cells, f.get(n.X))
	case ssa.CallInstruction: // go and defer
		f.call(n)
	case *ssa.Return:
		for i, result := range n.Results {
			v := f.leaving(result, f.block, f.facts)
			if f.caller == nil {
				f.returned(v)
			}
			if i < len(f.results) {
				f.results[i] = either(f.results[i], v)
			} else {
				f.results = append(f.results, v)
			}
		}
	}
}

func (f *frame) evaluate(v ssa.Value) value {
	switch n := v.(type) {
	case *ssa.Alloc, *ssa.MakeMap, *ssa.MakeSlice, *ssa.MakeChan:
		return pointerTo(&cell{})
	case *ssa.Phi:
		return f.merge(n)
	case *ssa.Call:
		return f.call(n)
	case *ssa.BinOp:
		return f.binary(n)
	case *ssa.UnOp:
		return f.unary(n)
	case *ssa.FieldAddr:
		field := fieldOf(n.X.Type(), n.Field)
		if name, isFollowed := f.entryField(field); isFollowed {
			return name
		}
		return f.address(f.get(n.X), field)
	case *ssa.IndexAddr:
		return f.address(f.get(n.X), keyOf(f.get(n.Index)))
	case *ssa.Field:
		return f.load(f.address(f.get(n.X), fieldOf(n.X.Type(), n.Field)), n.Type())
	case *ssa.Index:
		return either(f.pick(f.get(n.X), keyOf(f.get(n.Index)), 0)...)
	case *ssa.Lookup:
		return f.lookup(n)
	case *ssa.Slice:
		return f.slice(n)
	case *ssa.Extract:
		if items := f.get(n.Tuple).items; n.Index < len(items) {
			return items[n.Index]
		}
	case *ssa.Range:
		if isString(n.X.Type()) {
			// Code that goes through text character by character is vetting it.
			f.facts = f.facts.and(proof(f.get(n.X), harmless&^taint.SafeSecret))
		}
		return f.get(n.X)
	case *ssa.Next:
		over := f.get(n.Iter)
		return tuple(unknown, f.narrow(over, selector{name: anyKey}), either(f.elements(over)...))
	case *ssa.MakeClosure:
		c := closure{fn: n.Fn.(*ssa.Function)}
		for _, bound := range n.Bindings {
			c.bindings = append(c.bindings, f.get(bound))
		}
		if f.tool == nil {
			f.capture(c)
		}
		return value{text: taint.Hole, closures: []closure{c}}
	case *ssa.MakeInterface:
		out := f.get(n.X)
		out.dynamic, out.yes, out.no = []types.Type{n.X.Type()}, outcome{}, outcome{never: true}
		return out
	case *ssa.TypeAssert:
		if n.CommaOk {
			return tuple(f.get(n.X), unknown)
		}
		return f.get(n.X)
	case *ssa.Convert:
		return f.get(n.X)
	case *ssa.ChangeType:
		return f.get(n.X)
	case *ssa.ChangeInterface:
		return f.get(n.X)
	case *ssa.MultiConvert:
		return f.get(n.X)
	}
	return unknown
}

func tuple(items ...value) value { return value{text: taint.Hole, items: items} }

func (f *frame) unary(n *ssa.UnOp) value {
	x := f.get(n.X)
	global, isGlobal := n.X.(*ssa.Global)
	switch {
	case isGlobal && global.String() == "os.Stderr":
		return value{text: standardError}
	case n.Op == token.NOT:
		x.yes, x.no = x.no, x.yes
		return x
	case n.CommaOk:
		return tuple(f.load(x, types.Typ[types.String]), unknown)
	case n.Op == token.ARROW:
		return f.load(x, types.Typ[types.String])
	case n.Op == token.MUL:
		return f.load(x, n.Type())
	}
	return unknown
}

func (f *frame) lookup(n *ssa.Lookup) value {
	table, key := f.get(n.X), f.get(n.Index)
	out := either(f.pick(table, keyOf(key), 0)...)
	shown := harmless
	for _, c := range table.cells {
		f.comparedWithKeys(key, c)
		if len(key.taints) > 0 {
			shown |= taint.Listing(slices.Collect(maps.Keys(c.children)))
		}
	}
	present := value{text: taint.Hole, yes: outcome{facts: proof(key, shown)}}
	out.yes, out.no = present.yes, outcome{}
	if n.CommaOk {
		return tuple(out, present)
	}
	return out
}

func (f *frame) slice(n *ssa.Slice) value {
	x := f.get(n.X)
	if pointer, ok := n.X.Type().Underlying().(*types.Pointer); ok {
		if array, ok := pointer.Elem().Underlying().(*types.Array); ok && n.High == nil {
			out := value{text: taint.Hole}
			for i := range min(array.Len(), 4*maxItems) {
				element := f.address(x, selector{name: strconv.FormatInt(i, 10)})
				out.items = append(out.items, f.load(element, array.Elem()))
			}
			out.items = extend(nil, out.items)
			return out
		}
	}
	if isString(n.X.Type()) && (n.Low != nil || n.High != nil) {
		// A few characters of a key are how it is masked.
		x.options = nil
		return x.changed(func(t *tainted) { t.marks, t.part = t.marks|taint.SafeSecret, taint.Fragment })
	}
	if n.Low != nil {
		if low, err := strconv.Atoi(keyOf(f.get(n.Low)).name); err == nil && low >= 0 && low < len(x.items) {
			x.items = x.items[low:]
		}
	}
	return x
}
