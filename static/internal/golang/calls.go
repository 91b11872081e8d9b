package golang

import (
	"cmp"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/mcpscan/mcpscan/static/internal/taint"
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
			return value{text: taint.Hole, items: extend(f.elements(args[0]), f.elements(args[1]))}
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

// targets returns the functions that a call may enter.
func (f *frame) targets(site ssa.CallInstruction) []closure {
	common := site.Common()
	out := f.get(common.Value).closures
	if common.IsInvoke() {
		if f.role(common.Method).Role != 0 {
			return nil
		}
		out = f.methods(f.get(common.Value), common.Method)
	}
	if len(out) == 0 && f.needsCallGraph(common) {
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

// methods returns an interface's method for each type that the receiver is known to have.
func (f *frame) methods(receiver value, method *types.Func) (out []closure) {
	for _, t := range receiver.dynamic {
		if selection := f.ssa.MethodSets.MethodSet(t).Lookup(method.Pkg(), method.Name()); selection != nil {
			if fn := f.ssa.MethodValue(selection); fn != nil {
				out = append(out, closure{fn: fn})
			}
		}
	}
	return out
}

// needsCallGraph reports whether a call with no known target is worth making the call graph for.
func (f *frame) needsCallGraph(call *ssa.CallCommon) bool {
	if f.tool == nil {
		return false
	}
	if call.IsInvoke() {
		// It is not for err.Error() or ctx.Done().
		return call.Method.Pkg() != nil && call.Method.Pkg().Path() != "context"
	}
	// Nor is it for a wrapper's call of the handler in it, which is followed by itself.
	load, isLoad := call.Value.(*ssa.UnOp)
	isWrapper := f.caller == nil && len(f.tool.handlers) > 1
	callsCaptured := isLoad && slices.ContainsFunc(f.fn.FreeVars, func(v *ssa.FreeVar) bool { return v == load.X })
	return !isWrapper || !callsCaptured
}

func (f *frame) invoke(c closure, args []value, signature *types.Signature) []value {
	fn := c.fn
	if origin := fn.Origin(); origin != nil && origin.Blocks == nil {
		fn = origin
	}
	object, _ := fn.Object().(*types.Func)
	isModelled := object != nil && fn.Synthetic == "" && f.isModelled(object)
	if fn.Blocks == nil || isModelled {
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
		hasParts := len(v.taints)+len(v.cells)+len(v.items)+len(v.closures)+len(v.dynamic) > 0
		return hasParts || v.text != taint.Hole || v.outside != nil
	})
	results, done := f.plain[fn]
	if plain && done {
		return results
	}
	passed := slices.Clone(args)
	for i := range passed {
		if fn.Synthetic == "" {
			passed[i] = passed[i].via(f.pos, "It is passed to `"+fn.Name()+"`.")
		}
	}
	results = f.enter(f, c, passed)
	if plain && len(f.facts) == 0 && !slices.ContainsFunc(results, func(v value) bool { return len(v.cells) > 0 }) {
		f.plain[fn] = results
	}
	return results
}

// isModelled reports whether a function is known by its name, even where its source is at hand.
func (p *program) isModelled(fn *types.Func) bool {
	return p.role(fn).Role != 0 || isSDK(fn.Pkg().Path())
}

func (p *program) role(fn *types.Func) libraryFunction {
	known, ok := p.roles[fn]
	if !ok && fn != nil {
		known = libraryFunctions[unversioned(receiverMarks.Replace(fn.Origin().FullName()))]
		p.roles[fn] = known
	}
	return known
}

// external models a call of a function whose body is not the project's.
func (f *frame) external(fn *types.Func, args []value, signature *types.Signature) []value {
	if known := f.role(fn); known.Role != 0 && known.Argument < max(1, len(args)) {
		results := f.model(known, fn.Name(), args)
		if results == nil {
			panic("no model for the role of " + fn.FullName())
		}
		return results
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
	results := signature.Results()
	if fn == nil || results.Len() == 0 || !isTransparent(path, fn.Name()) {
		return nil
	}
	if results.Len() == 1 && types.Identical(results.At(0).Type(), types.Universe.Lookup("error").Type()) {
		return nil
	}
	return one(f.passedThrough(path, args))
}

// model returns the results of a function that the tables describe.
func (f *frame) model(known libraryFunction, name string, args []value) []value {
	c := libraryCall{f, name, append(args, unknown, unknown, unknown), known.Argument}
	models := []func(functionRole) []value{c.sink, c.interpret, c.readOutside, c.source, c.transform, c.check}
	for _, model := range models {
		if results := model(known.Role); results != nil {
			return results
		}
	}
	return nil
}

// isTransparent reports whether an unlisted function returns what it is given, in some form.
func isTransparent(path, name string) bool {
	switch {
	case path == "": // the method of error
		return true
	case path == "os":
		return name == "ExpandEnv"
	case isSDK(path): // only the functions that build content count
		return strings.HasPrefix(name, "New")
	}
	return listed(transparentPackages, path)
}

// passedThrough is the result of a transparent function of a package.
func (f *frame) passedThrough(path string, args []value) value {
	out := unknown
	for i, arg := range args {
		arg = f.textOf(arg)
		if i == 0 && len(arg.taints) > 0 && arg.text != "" {
			out.text = arg.text[:1] + taint.Hole
		} else if i > 0 && path == "net/url" {
			arg = concat(literal(taint.Hole+"/"), arg) // JoinPath and the like add to a base
		}
		if path == "strconv" {
			arg = arg.marked(taint.SafeCode) // it quotes
		}
		if path == "regexp" || path == "strings" {
			arg = takenApart(arg)
		}
		out.taints = union(out.taints, arg.taints, sameTaint)
		out.outside = cmp.Or(out.outside, arg.outside)
	}
	return out
}

var receiverMarks = strings.NewReplacer("(", "", ")", "", "*", "")

// libraryCall is a call of a function that the tables describe. Each of its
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

func (c libraryCall) transform(role functionRole) []value {
	x := c.operand(0)
	rewrites := role == roleSplit || role == roleReplace || role == roleReplaceMatches
	parses := role == roleSame && strings.HasPrefix(c.callee, "Parse")
	if rewrites || parses {
		x = takenApart(x)
	}
	switch role {
	case roleSame:
		if len(x.cells) > 0 && (c.callee == "String" || c.callee == "Bytes") {
			return one(c.serialized(x))
		}
		return one(x)
	case roleFormat:
		return one(c.format(x, c.operand(1)))
	case roleError:
		out := c.format(x, c.operand(1))
		out.no.never = true
		return one(out)
	case roleJoinText:
		return one(c.join(x, c.operand(1)))
	case roleSplit:
		if c.callee == "Fields" {
			c.mind(x, "\n")
		}
		// The first part of a variable is its name.
		rest := value{text: x.text, taints: x.taints}
		rest = rest.changed(func(t *tainted) { t.part, t.before = taint.Fragment, "" })
		first := rest.marked(taint.SafeSecret)
		if c.callee == "Cut" {
			return []value{first, rest}
		}
		return one(tuple(first, rest))
	case roleFragment:
		return one(x.changed(func(t *tainted) { t.part, t.marks = taint.Fragment, t.marks|taint.LocalPath }))
	case roleHost:
		return one(x.changed(func(t *tainted) { t.part = taint.HostPart }))
	case roleReplace:
		count, _ := c.operand(3).constant()
		isFixed := len(c.operand(1).taints)+len(c.operand(2).taints) == 0
		if c.callee == "Replace" && count == "1" && isFixed {
			return one(x) // the second occurrence stays
		}
		return one(c.replace(x, c.operand(1), c.operand(2)))
	case roleReplaceMatches:
		pattern, _ := c.operand(-1).constant()
		c.mind(x, pattern)
		with, isConstant := c.operand(1).constant()
		compiled, _ := regexp.Compile(pattern) // One that is not known shows nothing.
		x = x.marked(taint.ReplacingQuotes(compiled, with))
		if isConstant && !strings.Contains(with, "$") {
			return one(value{text: taint.Input, taints: x.marked(refused(pattern) &^ taint.SafeOption).taints})
		}
		return one(concat(x, c.operand(1)))
	case roleWrite:
		c.writeText(x, c.operand(1))
	case rolePrint:
		text := c.format(c.operand(1), c.operand(2))
		c.writeText(x, text)
		c.writtenTo(x, text)
	case roleDecode:
		// A decoded secret file gives settings too, and which is which is unknown.
		encoded := c.flatten(x).marked(taint.SafeSecret)
		c.store(c.operand(1).cells, value{text: taint.Input, taints: encoded.taints, outside: encoded.outside})
	case roleGetEntry:
		return one(c.narrow(c.flatten(x), keyOf(c.operand(1))))
	case roleJoinPath:
		return one(clean(c.join(x, literal("/"))))
	case roleCleanPath:
		return one(clean(x))
	case roleRelative:
		return one(x.changed(func(t *tainted) { t.marks, t.before = t.marks|taint.Normalised|taint.NotAbsolute, "" }))
	case roleBase:
		name := value{text: taint.Input, taints: x.taints}
		return one(name.changed(func(t *tainted) { t.marks, t.before = t.marks|taint.LocalPath, "" }))
	case roleEscapeURL:
		return one(c.flatten(x).marked(taint.SafeSegment | taint.SafeShell | taint.LocalPath))
	case roleEncodeBytes:
		return one(value{text: taint.Input, taints: c.flatten(x).marked(taint.SafeAll).taints})
	case roleQuoteShell:
		return one(quotedForShell(c.flatten(x)))
	case roleQuoteSQL:
		return one(c.flatten(x).marked(taint.SafeSQL))
	default:
		return nil
	}
	return one(unknown)
}

func quotedForShell(v value) value {
	v.text = taint.QuotedForShell(v.text)
	return v.changed(func(t *tainted) {
		t.marks, t.before = t.marks.AfterQuoting(t.before), taint.QuotedForShell(t.before)
	})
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
			switch verbs[i-1] {
			case 'x', 'X':
				item = item.marked(harmless &^ taint.SafeSecret)
			case 'q':
				item = item.marked(taint.SafeCode)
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
	return path.changed(func(t *tainted) {
		t.marks |= taint.Normalised
		if t.before == "/" || t.before == "//" {
			t.marks |= taint.LocalPath // nothing climbs above the root, and it is joined to another
		}
	})
}

func (f *frame) replace(text, old, replacement value) value {
	from, _ := old.constant()
	to, _ := replacement.constant()
	f.mind(text, from)
	var s taint.Marks
	switch {
	case len(old.taints) > 0:
		s = taint.SafeSecret
	case from == "'" && listed(`'\'' '"'"' ''`, to):
		s = taint.SingleQuotesEscaped
	case taint.DoublesNameQuote(from, to):
		s = taint.SafeSQL
	case from == `"` && to == `\"`:
		s = taint.SafeCode
	case from == "/" && !strings.Contains(to, "/"):
		s = taint.LocalPath
	case from == "..":
		s = taint.NoDots
	case from == "../":
		s = taint.BrokenPath // "....//" survives it
	}
	out := text.marked(s)
	if len(replacement.taints) > 0 {
		before, _, _ := strings.Cut(text.text, from)
		out = concat(literal(before), replacement, out)
	}
	return out
}
