package golang

import (
	"go/token"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/mcpscan/mcpscan/static/internal/expression"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// proof returns the facts that follow when a check shows s of the value.
func proof(v value, s taint.Marks) facts {
	out := facts{}
	for _, t := range v.taints {
		switch {
		case t.isWhole():
			out[t.origin] |= s &^ taint.MayBeLauncher
		case t.part == taint.HostPart && s.Has(taint.SafeHost):
			out[t.origin] |= taint.SafeHost | taint.SafeSegment
		case t.part == taint.HostPart && s.Has(taint.LiteralHostCheck):
			out[t.origin] |= taint.LiteralHostCheck
		case t.part == taint.Fragment && s.HasAll(harmless) && !t.marks.HasAll(taint.LocalPath):
			// Only the first word of a command is on the list.
			out[t.origin] |= taint.BrokenShell | s&taint.MayBeLauncher
		}
	}
	return out
}

func condition(v value, ifTrue, ifFalse taint.Marks) value {
	return value{text: taint.Hole, yes: outcome{facts: proof(v, ifTrue)}, no: outcome{facts: proof(v, ifFalse)}}
}

func (f *frame) binary(n *ssa.BinOp) value {
	x, y := f.get(n.X), f.get(n.Y)
	if n.Op == token.ADD && isString(n.Type()) {
		return concat(x, y)
	}
	if n.Op != token.EQL && n.Op != token.NEQ {
		return unknown
	}
	out := unknown
	first, indexed := n.X.(*ssa.Index)
	switch {
	case isNil(n.Y):
		out.yes, out.no = x.no, x.yes
	case indexed && keyOf(f.get(first.Index)).name == "0" && keyOf(y).name == "45": // a dash
		out = condition(f.get(first.X), 0, taint.SafeOption)
	default:
		out = f.equality(x, y)
	}
	if n.Op == token.NEQ {
		out.yes, out.no = out.no, out.yes
	}
	return out
}

func (f *frame) equality(x, y value) value {
	x, y = asKnownTo(x, y), asKnownTo(y, x)
	if len(x.taints) == 0 {
		x, y = y, x
	}
	if len(y.taints) > 0 {
		// Text that equals a sanitised copy of itself is as safe as the copy.
		return condition(x, (x.taints[0].marks|y.taints[0].marks)&harmless, 0)
	}
	f.compared(x, y.options...)
	var ifDifferent taint.Marks
	if slices.ContainsFunc(y.options, taint.NamesPrivateHost) {
		ifDifferent = taint.LiteralHostCheck
	}
	out := condition(x, harmless|taint.Listing(y.options), ifDifferent)
	for _, t := range x.taints {
		if text, _ := y.constant(); t.part == taint.Fragment && text == ".." {
			out.no.facts[t.origin] |= taint.NoDots
		}
	}
	return out
}

// compared notes constants that the tool may be waiting for.
func (f *frame) compared(v value, constants ...string) {
	f.mind(v, constants...)
	for _, t := range v.taints {
		for _, text := range constants {
			if t.kind == taint.FromArgument && t.before == "" && t.isWhole() {
				f.constants = addConstant(f.constants, strings.TrimSuffix(t.name, anyKey), text)
			}
		}
	}
}

func (f *frame) comparedWithKeys(key value, table *cell) {
	if len(key.taints) > 0 {
		keys := slices.Sorted(maps.Keys(table.children))
		f.compared(key, slices.DeleteFunc(keys, func(name string) bool { return name == anyKey })...)
	}
}

func (c libraryCall) check(role functionRole) []value {
	x := c.operand(0)
	switch role {
	case roleHasPrefix:
		return one(c.hasPrefix(x, c.operand(1)))
	case roleHasSuffix:
		out := condition(value{}, 0, 0)
		for _, t := range x.taints {
			if t.part == taint.HostPart && strings.HasPrefix(c.operand(1).text, ".") {
				out.yes.facts[t.origin] |= taint.SafeHost | taint.SafeSegment
			}
		}
		return one(out)
	case roleContains:
		return one(c.contains(x, c.operand(1)))
	case roleMember:
		if c.at == 0 {
			return one(c.equality(x, c.operand(1)))
		}
		return one(c.equality(x, either(c.elements(c.args[0])...)))
	case roleMatch:
		pattern, ok := c.operand(-1).constant()
		c.pattern(c.operand(-1))
		c.mind(x, pattern)
		if !ok {
			return one(condition(x, harmless, 0))
		}
		return one(condition(x, admitted(pattern), refused(pattern)))
	case roleIsLocal:
		return one(condition(x, taint.LocalPath, 0))
	case roleIsAbs:
		return one(condition(x, 0, taint.NotAbsolute))
	case roleParse:
		failed := condition(x, 0, harmless)
		if c.callee == "Validate" {
			return one(failed)
		}
		return []value{unknown, failed}
	case roleParseIP:
		return one(condition(x, harmless&^(taint.SafeHost|taint.SafeSecret), 0))
	case roleEachRune:
		// The project's own test of each character counts as a loop over them does.
		c.mind(x, "\n")
		var vetted taint.Marks
		if slices.ContainsFunc(c.args[1-c.at].closures, func(test closure) bool { return test.fn.Blocks != nil }) {
			vetted = harmless &^ taint.SafeSecret
		}
		if c.callee == "Map" {
			return one(x.marked(vetted))
		}
		c.facts = c.facts.and(proof(x, vetted))
		return one(unknown)
	case roleCheckIP:
		c.checksAddress = true
		return one(unknown)
	}
	return nil
}

func (f *frame) hasPrefix(x, prefix value) value {
	text, fixed := prefix.constant()
	f.mind(x, prefix.options...)
	isClean := !slices.ContainsFunc(x.taints, func(t tainted) bool { return !t.marks.Has(taint.Normalised) })
	_, afterScheme, isURL := strings.Cut(prefix.text, "://")
	switch {
	case strings.HasPrefix(text, "-"):
		if text == "-" {
			return condition(x, 0, taint.SafeOption)
		}
		return unknown
	case text == "/":
		return condition(x, 0, taint.NotAbsolute)
	case text == ".." || text == "../":
		if isClean {
			return condition(x, 0, taint.NoDots)
		}
		return condition(x, 0, taint.BrokenPath)
	case isURL && strings.Contains(afterScheme, "/"):
		return condition(x, taint.SafeHost|taint.SafeSegment|taint.SafeOption, 0)
	case fixed && afterScheme != "" && !taint.NamesPrivateHost(text):
		f.compared(x, text)
		return condition(x, taint.BrokenHost|taint.SafeOption|taint.SafeSecret, 0) // a longer name has the same prefix
	case isClean && (strings.HasSuffix(prefix.text, "/") || strings.HasSuffix(prefix.text, `\`)):
		return condition(x, taint.LocalPath|taint.SafeOption, 0)
	case !fixed && len(prefix.taints) == 0, strings.HasPrefix(text, "/"):
		return condition(x, taint.BrokenPath|taint.SafeOption|taint.SafeSecret, 0)
	}
	f.compared(x, text)
	return condition(x, taint.SafeOption|taint.SafeSecret, 0)
}

func (c libraryCall) contains(x, needle value) value {
	text, _ := needle.constant()
	c.mind(x, text)
	if c.callee == "ContainsRune" && text == "47" {
		text = "/"
	}
	switch {
	case c.callee == "ContainsAny":
		return condition(x, 0, forbidding(func(r rune) bool { return strings.ContainsRune(text, r) })&^taint.SafeOption)
	case text == "..":
		return condition(x, 0, taint.NoDots)
	case text == "/":
		return condition(x, 0, taint.LocalPath)
	case len(text) > 2 && !strings.Contains(text, "/"):
		c.compared(x, text)
	}
	// A variable that has been told apart by its name has been filtered.
	ifAbsent := taint.Forbidding(text) & (taint.Broken | taint.Doubtful)
	return condition(x, taint.SafeSecret, taint.SafeSecret|ifAbsent)
}

// dangers are the characters that each kind of attack cannot do without.
var dangers = map[taint.Marks]string{
	taint.SafeShell:   ";|&$`",
	taint.SafeCode:    ";|&$`' ",
	taint.SafeSQL:     "' ",
	taint.LocalPath:   "/",
	taint.SafeSegment: "/?",
	taint.SafeHost:    ":/",
	taint.SafeOption:  "-",
}

// without returns what text is safe from if it lacks the characters that absent accepts.
func without(absent func(rune) bool) (s taint.Marks) {
	for kind, characters := range dangers {
		if !strings.ContainsFunc(characters, func(r rune) bool { return !absent(r) }) {
			s |= kind
		}
	}
	if absent('.') {
		s |= taint.NoDots
	}
	return s
}

// forbidding is what a list of forbidden characters shows. One that stops some shell syntax was meant to stop all.
func forbidding(isForbidden func(rune) bool) taint.Marks {
	s := without(isForbidden)
	if !s.Has(taint.SafeShell) && (isForbidden(';') || isForbidden('|')) {
		s |= taint.BrokenShell
	}
	return s
}

// admitted returns what text is safe from if it matches the pattern.
func admitted(pattern string) taint.Marks {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0
	}
	var s taint.Marks
	if anchored(re, syntax.OpBeginText) {
		if anchored(re, syntax.OpEndText) {
			s = without(func(r rune) bool { return !expression.Admits(re, r) })
		}
		if dash, _ := mayStart(re, '-'); !dash {
			s |= taint.SafeOption
		}
	}
	return s
}

// refused returns what text is safe from if it does not match the pattern.
func refused(pattern string) taint.Marks {
	re, err := regexp.Compile(pattern)
	if err != nil || re.MatchString("aa") {
		return 0
	}
	s := forbidding(func(r rune) bool { return re.MatchString("a" + string(r) + "a") })
	if re.MatchString("-a") {
		s |= taint.SafeOption
	}
	return s
}

func anchored(re *syntax.Regexp, anchor syntax.Op) bool {
	switch re.Op {
	case syntax.OpConcat, syntax.OpCapture:
		if anchor == syntax.OpBeginText {
			return anchored(re.Sub[0], anchor)
		}
		return anchored(re.Sub[len(re.Sub)-1], anchor)
	case syntax.OpAlternate:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !anchored(sub, anchor) })
	}
	return re.Op == anchor
}

func repeatsFromZero(re *syntax.Regexp) bool { return re.Op == syntax.OpRepeat && re.Min == 0 }

// mayStart reports whether a match may start with r, and whether it may be empty.
func mayStart(re *syntax.Regexp, r rune) (starts, empty bool) {
	switch re.Op {
	case syntax.OpLiteral:
		return re.Rune[0] == r, false
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpCharClass:
		return expression.Admits(re, r), false
	}
	isOptional := re.Op == syntax.OpStar || re.Op == syntax.OpQuest
	empty = len(re.Sub) == 0 || isOptional || repeatsFromZero(re)
	for _, sub := range re.Sub {
		subStarts, subEmpty := mayStart(sub, r)
		starts = starts || subStarts
		if re.Op == syntax.OpConcat && !subEmpty {
			return starts, false
		}
		empty = empty || subEmpty
	}
	return starts, empty
}
