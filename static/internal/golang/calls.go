package golang

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/mcpscan/mcpscan/rules"
)

// maxCallees bounds how many targets of one dynamic call are followed.
const maxCallees = 8

func (f *frame) call(site ssa.CallInstruction) value {
	common := site.Common()
	var args []value
	if common.IsInvoke() {
		args = append(args, f.get(common.Value))
	}
	for _, arg := range common.Args {
		args = append(args, f.get(arg))
	}
	if builtin, ok := common.Value.(*ssa.Builtin); ok {
		if builtin.Name() == "append" && len(args) == 2 {
			return value{text: hole, items: extend(f.elements(args[0]), f.elements(args[1]))}
		}
		return unknown
	}
	var outcomes [][]value
	for _, c := range f.targets(site) {
		outcomes = append(outcomes, f.invoke(c, args, common.Signature()))
	}
	if len(outcomes) == 0 {
		outcomes = append(outcomes, f.external(common.Method, args, common.Signature()))
	}
	results := make([]value, common.Signature().Results().Len())
	for i := range results {
		var possible []value
		for _, o := range outcomes {
			if i < len(o) {
				possible = append(possible, o[i])
			}
		}
		results[i] = either(possible...)
	}
	if len(results) == 1 {
		return results[0]
	}
	return tuple(results...)
}

func (f *frame) targets(site ssa.CallInstruction) (out []closure) {
	common := site.Common()
	callee := f.get(common.Value)
	if !common.IsInvoke() {
		out = callee.closures
	} else {
		if f.role(common.Method).Role != 0 {
			return nil
		}
		for _, t := range callee.dynamic {
			if selection := f.ssa.MethodSets.MethodSet(t).Lookup(common.Method.Pkg(), common.Method.Name()); selection != nil {
				if fn := f.ssa.MethodValue(selection); fn != nil {
					out = append(out, closure{fn: fn})
				}
			}
		}
	}
	// The call graph is not worth making for err.Error() or ctx.Done().
	standard := common.IsInvoke() && (common.Method.Pkg() == nil || common.Method.Pkg().Path() == "context")
	// Nor for a wrapper's call of the handler in it, which is followed by itself.
	load, _ := common.Value.(*ssa.UnOp)
	wrapped := load != nil && !common.IsInvoke() && f.caller == nil && f.tool != nil && len(f.tool.handlers) > 1 &&
		slices.ContainsFunc(f.fn.FreeVars, func(v *ssa.FreeVar) bool { return v == load.X })
	if len(out) == 0 && f.tool != nil && !standard && !wrapped {
		callees := f.possibleCallees(site)
		// A wrapper that many tools share calls all their handlers, in the graph.
		if len(callees) > 1 && !common.IsInvoke() {
			return nil
		}
		for _, fn := range callees {
			out = append(out, closure{fn, f.captured[fn]})
		}
	}
	if len(out) > 1 && f.tool != nil {
		out = slices.DeleteFunc(slices.Clone(out), func(c closure) bool {
			return f.handlers[c.fn.Syntax()] && !slices.Contains(f.tool.handlers, c.fn.Syntax())
		})
	}
	return out[:min(len(out), maxCallees)]
}

func (f *frame) invoke(c closure, args []value, signature *types.Signature) []value {
	fn := c.fn
	if origin := fn.Origin(); origin != nil && origin.Blocks == nil {
		fn = origin
	}
	object, _ := fn.Object().(*types.Func)
	if fn.Blocks == nil || fn.Synthetic == "" && object != nil && (f.role(object).Role != 0 || isSDK(object.Pkg().Path())) {
		return f.external(object, args, signature)
	}
	if fn.Synthetic == "package initializer" {
		return nil // each is entered once, in order
	}
	for outer := f; outer != nil; outer = outer.caller {
		if outer.fn == fn {
			return nil
		}
	}
	if f.depth >= maxDepth {
		f.problem = "its calls nest too deeply to be followed to the end"
		return nil
	}
	plain := len(c.bindings) == 0 && !slices.ContainsFunc(args, func(v value) bool {
		return len(v.taints)+len(v.cells)+len(v.items)+len(v.closures)+len(v.dynamic) > 0 || v.text != hole
	})
	results, done := f.plain[fn]
	if plain && done {
		return results
	}
	passed := slices.Clone(args)
	for i := range passed {
		if fn.Synthetic == "" {
			passed[i] = passed[i].via(f.pos, "it is passed to `"+fn.Name()+"`")
		}
	}
	results = f.enter(f, c, passed)
	if plain && len(f.facts) == 0 && !slices.ContainsFunc(results, func(v value) bool { return len(v.cells) > 0 }) {
		f.plain[fn] = results
	}
	return results
}

func (p *program) role(fn *types.Func) rules.GoFunction {
	known, ok := p.roles[fn]
	if !ok && fn != nil {
		known = library.Functions[unversioned(receiverMarks.Replace(fn.Origin().FullName()))]
		p.roles[fn] = known
	}
	return known
}

// external models a call of a function whose body is not the project's.
func (f *frame) external(fn *types.Func, args []value, signature *types.Signature) []value {
	if known := f.role(fn); known.Role != 0 && known.Argument < max(1, len(args)) {
		c := libraryCall{f, fn.Name(), append(args, unknown, unknown, unknown), known.Argument}
		for _, model := range []func(rules.GoRole) []value{c.sink, c.source, c.transform, c.check} {
			if results := model(known.Role); results != nil {
				return results
			}
		}
	}
	path := ""
	if fn != nil && fn.Pkg() != nil {
		path = fn.Pkg().Path()
	}
	if !isSDK(path) {
		for _, arg := range args {
			for _, callback := range arg.closures {
				f.invoke(callback, nil, callback.fn.Signature)
			}
		}
	}
	// Of an SDK's functions only those that build content count.
	transparent := listed(library.Transparent, path) && (path != "os" || fn.Name() == "ExpandEnv") || isSDK(path) && strings.HasPrefix(fn.Name(), "New") ||
		fn != nil && fn.Pkg() == nil
	if !transparent || signature.Results().Len() == 0 {
		return nil
	}
	out := unknown
	for i, arg := range args {
		if arg = f.textOf(arg); i == 0 && len(arg.taints) > 0 && arg.text != "" {
			out.text = arg.text[:1] + hole
		} else if i > 0 && path == "net/url" {
			arg = concat(literal(hole+"/"), arg) // JoinPath and the like add to a base
		}
		if path == "regexp" || path == "strings" {
			arg = takenApart(arg)
		}
		out.taints = union(out.taints, arg.taints, sameTaint)
	}
	if types.Identical(signature.Results().At(signature.Results().Len()-1).Type(), types.Universe.Lookup("error").Type()) && signature.Results().Len() == 1 {
		return nil
	}
	return []value{out}
}

var receiverMarks = strings.NewReplacer("(", "", ")", "", "*", "")

// libraryCall is a call of a function that the rules describe. Each of its
// models returns nil for a role that is not its own.
type libraryCall struct {
	*frame
	callee string
	args   []value // padded, so that a few past the last may be read
	at     int
}

// operand returns an operand, counted from the one that the role is about.
func (c libraryCall) operand(offset int) value { return c.args[c.at+offset] }

func one(v value) []value { return []value{v} }

func (c libraryCall) transform(role rules.GoRole) []value {
	x := c.operand(0)
	if role == rules.GoSplit || role == rules.GoReplace || role == rules.GoReplaceMatches || role == rules.GoSame && strings.HasPrefix(c.callee, "Parse") {
		x = takenApart(x)
	}
	switch role {
	case rules.GoSame:
		if len(x.cells) > 0 && (c.callee == "String" || c.callee == "Bytes") {
			return one(c.serialized(x))
		}
		return one(x)
	case rules.GoFormat:
		return one(c.format(x, c.operand(1)))
	case rules.GoError:
		out := c.format(x, c.operand(1))
		out.no.never = true
		return one(out)
	case rules.GoJoinText:
		return one(c.join(x, c.operand(1)))
	case rules.GoSplit:
		// The first part of a variable is its name.
		rest := value{text: x.text, taints: x.taints}.changed(func(t *taint) { t.part, t.before = fragment, "" })
		first := rest.marked(safeSecret)
		if c.callee == "Cut" {
			return []value{first, rest}
		}
		return one(tuple(first, rest))
	case rules.GoFragment:
		return one(x.changed(func(t *taint) { t.part, t.safe = fragment, t.safe|safePath }))
	case rules.GoHost:
		return one(x.changed(func(t *taint) { t.part = hostPart }))
	case rules.GoReplace:
		if count, _ := c.operand(3).constant(); c.callee == "Replace" && count == "1" && len(c.operand(1).taints)+len(c.operand(2).taints) == 0 {
			return one(x) // the second occurrence stays
		}
		return one(c.replace(x, c.operand(1), c.operand(2)))
	case rules.GoReplaceMatches:
		pattern, _ := c.operand(-1).constant()
		if with, ok := c.operand(1).constant(); ok && !strings.Contains(with, "$") {
			return one(value{text: input, taints: x.marked(refused(pattern) &^ safeOption).taints})
		}
		return one(concat(x, c.operand(1)))
	case rules.GoWrite:
		c.writeText(x, c.operand(1))
	case rules.GoPrint:
		c.writeText(x, c.format(c.operand(1), c.operand(2)))
	case rules.GoDecode:
		// A decoded secret file gives settings too, and which is which is unknown.
		c.store(c.operand(1).cells, value{text: input, taints: c.flatten(x).marked(safeSecret).taints})
	case rules.GoGetEntry:
		return one(c.narrow(c.flatten(x), keyOf(c.operand(1))))
	case rules.GoJoinPath:
		return one(clean(c.join(x, literal("/"))))
	case rules.GoCleanPath:
		return one(clean(x))
	case rules.GoRelative:
		return one(x.changed(func(t *taint) { t.safe, t.before = t.safe|cleaned|noRoot, "" }))
	case rules.GoBase:
		return one(value{text: input, taints: x.taints}.changed(func(t *taint) { t.safe, t.before = t.safe|safePath, "" }))
	case rules.GoEscapeURL:
		return one(c.flatten(x).marked(safeSegment | safeHost | safeShell | safePath))
	case rules.GoQuoteShell:
		return one(c.flatten(x).marked(safeShell))
	case rules.GoQuoteSQL:
		return one(c.flatten(x).marked(safeSQL))
	default:
		return nil
	}
	return one(unknown)
}

// serialized returns the text of a buffer, or of a URL that was built field by field.
func (f *frame) serialized(v value) value {
	if fields := v.cells[0].children; fields["Host"] != nil && len(fields["Host"].writes) > 0 {
		parts := []value{literal("https://")}
		for _, name := range []string{"Host", "Path", "RawQuery"} {
			if fields[name] != nil {
				parts = append(parts, either(f.contents(fields[name], 0)...), literal("/"))
			}
		}
		return concat(parts...)
	}
	return f.textOf(v)
}

func (f *frame) format(format, operands value) value {
	text, ok := format.constant()
	if !ok {
		return concat(format, f.join(operands, literal(" ")))
	}
	var parts []value
	items := f.elements(operands)
	pieces, verbs := splitFormat(text)
	for i, piece := range pieces {
		if i > 0 && i <= len(items) {
			item := f.textOf(items[i-1])
			if verbs[i-1] == 'x' || verbs[i-1] == 'X' {
				item = item.marked(safeAll &^ safeSecret)
			}
			parts = append(parts, item)
		}
		parts = append(parts, literal(piece))
	}
	return concat(parts...)
}

func (f *frame) join(list, separator value) value {
	var parts []value
	for i, item := range f.elements(list) {
		if i > 0 {
			parts = append(parts, separator)
		}
		parts = append(parts, f.flatten(item))
	}
	if len(parts) == 0 {
		return unknown
	}
	return concat(parts...)
}

func clean(path value) value {
	return path.changed(func(t *taint) {
		if t.safe |= cleaned; t.before == "/" || t.before == "//" {
			t.safe |= safePath // nothing climbs above the root, and it is joined to another
		}
	})
}

func (f *frame) replace(text, old, replacement value) value {
	from, _ := old.constant()
	to, _ := replacement.constant()
	var s safety
	switch {
	case len(old.taints) > 0:
		s = safeSecret
	case from == "'" && (to == `'\''` || to == `'"'"'`):
		s = safeShell
	case (from == "'" || from == `"` || from == "`") && to == from+from:
		s = safeSQL
	case from == "/" && !strings.Contains(to, "/"):
		s = safePath
	case from == "..":
		s = noDots | guarded
	case from == "../":
		s = guarded // "....//" survives it
	}
	out := text.marked(s)
	if len(replacement.taints) > 0 {
		before, _, _ := strings.Cut(text.text, from)
		out = concat(literal(before), replacement, out)
	}
	return out
}
