package golang

import (
	"go/token"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/expression"
)

// proof returns the facts that follow when a check shows s of the value.
func proof(v value, s safety) facts {
	out := facts{}
	for _, t := range v.taints {
		switch {
		case t.part == whole:
			out[t.origin] |= s
		case t.part == hostPart && s&safeHost != 0:
			out[t.origin] |= safeHost | safeSegment
		}
	}
	return out
}

func condition(v value, ifTrue, ifFalse safety) value {
	return value{text: hole, yes: outcome{facts: proof(v, ifTrue)}, no: outcome{facts: proof(v, ifFalse)}}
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
		out = condition(f.get(first.X), 0, safeOption)
	default:
		out = f.equality(x, y)
	}
	if n.Op == token.NEQ {
		out.yes, out.no = out.no, out.yes
	}
	return out
}

func (f *frame) equality(x, y value) value {
	if len(x.taints) == 0 {
		x, y = y, x
	}
	if len(y.taints) > 0 {
		// Text that equals a sanitised copy of itself is as safe as the copy.
		return condition(x, (x.taints[0].safe|y.taints[0].safe)&safeAll, 0)
	}
	f.compared(x, y.options...)
	out := condition(x, safeAll, 0)
	for _, t := range x.taints {
		if text, _ := y.constant(); t.part == fragment && text == ".." {
			out.no.facts[t.origin] |= noDots
		}
	}
	return out
}

// compared notes constants that the tool may be waiting for.
func (f *frame) compared(v value, constants ...string) {
	for _, t := range v.taints {
		for _, text := range constants {
			if t.kind == fromArgument && t.before == "" && t.part == whole {
				f.constants = addConstant(f.constants, strings.TrimSuffix(t.name, anyKey), text)
			}
		}
	}
}

func (f *frame) comparedWithKeys(key value, table *cell) {
	if len(key.taints) > 0 {
		f.compared(key, slices.DeleteFunc(slices.Sorted(maps.Keys(table.children)), func(name string) bool { return name == anyKey })...)
	}
}

func (c libraryCall) check(role rules.GoRole) []value {
	x := c.operand(0)
	switch role {
	case rules.GoHasPrefix:
		return one(c.hasPrefix(x, c.operand(1)))
	case rules.GoHasSuffix:
		out := condition(value{}, 0, 0)
		for _, t := range x.taints {
			if t.part == hostPart && strings.HasPrefix(c.operand(1).text, ".") {
				out.yes.facts[t.origin] |= safeHost | safeSegment
			}
		}
		return one(out)
	case rules.GoContains:
		return one(c.contains(x, c.operand(1)))
	case rules.GoMember:
		if c.at == 0 {
			return one(c.equality(x, c.operand(1)))
		}
		return one(c.equality(x, either(c.elements(c.args[0])...)))
	case rules.GoMatch:
		pattern, ok := c.operand(-1).constant()
		if !ok {
			return one(condition(x, safeAll, 0))
		}
		return one(condition(x, admitted(pattern), refused(pattern)))
	case rules.GoIsLocal:
		return one(condition(x, safePath, 0))
	case rules.GoIsAbs:
		return one(condition(x, 0, noRoot))
	case rules.GoParse:
		failed := condition(x, 0, safeAll)
		if c.callee == "Validate" {
			return one(failed)
		}
		return []value{unknown, failed}
	case rules.GoParseIP:
		return one(condition(x, safeAll&^(safeHost|safeSecret), 0))
	case rules.GoEachRune:
		// The project's own test of each character counts as a loop over them does.
		var vetted safety
		if slices.ContainsFunc(c.args[1-c.at].closures, func(test closure) bool { return test.fn.Blocks != nil }) {
			vetted = safeAll &^ safeSecret
		}
		if c.callee == "Map" {
			return one(x.marked(vetted))
		}
		c.facts = c.facts.and(proof(x, vetted))
		return one(unknown)
	case rules.GoCheckIP:
		c.checksAddress = true
		return one(unknown)
	}
	return nil
}

func (f *frame) hasPrefix(x, prefix value) value {
	text, fixed := prefix.constant()
	isClean := !slices.ContainsFunc(x.taints, func(t taint) bool { return t.safe&cleaned == 0 })
	_, afterScheme, isURL := strings.Cut(prefix.text, "://")
	switch {
	case strings.HasPrefix(text, "-"):
		if text == "-" {
			return condition(x, 0, safeOption)
		}
		return unknown
	case text == "/":
		return condition(x, 0, noRoot)
	case text == ".." || text == "../":
		if isClean {
			return condition(x, 0, noDots|guarded)
		}
		return condition(x, 0, guarded)
	case isURL && strings.Contains(afterScheme, "/"):
		return condition(x, safeHost|safeSegment|safeOption, 0)
	case isClean && (strings.HasSuffix(prefix.text, "/") || strings.HasSuffix(prefix.text, `\`)):
		return condition(x, safePath|safeOption, 0)
	case !fixed && len(prefix.taints) == 0, strings.HasPrefix(text, "/"):
		return condition(x, guarded|safeOption|safeSecret, 0)
	}
	f.compared(x, text)
	return condition(x, safeOption|safeSecret, 0)
}

func (c libraryCall) contains(x, needle value) value {
	text, _ := needle.constant()
	if c.callee == "ContainsRune" && text == "47" {
		text = "/"
	}
	switch {
	case c.callee == "ContainsAny":
		return condition(x, 0, without(func(r rune) bool { return strings.ContainsRune(text, r) })&^safeOption)
	case text == "..":
		return condition(x, 0, noDots|guarded)
	case text == "/":
		return condition(x, 0, safePath)
	case len(text) > 2 && !strings.Contains(text, "/"):
		c.compared(x, text)
	}
	// A variable that has been told apart by its name has been filtered.
	return condition(x, safeSecret, safeSecret)
}

// dangers are the characters that each kind of attack cannot do without.
var dangers = map[safety]string{
	safeShell: ";|&$`", safeSQL: "' ", safePath: "/", safeSegment: "/?", safeHost: ":/", safeOption: "-",
}

// without returns what text is safe from if it lacks the characters that absent accepts.
func without(absent func(rune) bool) (s safety) {
	for kind, characters := range dangers {
		if !strings.ContainsFunc(characters, func(r rune) bool { return !absent(r) }) {
			s |= kind
		}
	}
	if absent('.') {
		s |= noDots
	}
	return s
}

// admitted returns what text is safe from if it matches the pattern.
func admitted(pattern string) safety {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0
	}
	var s safety
	if anchored(re, syntax.OpBeginText) {
		if anchored(re, syntax.OpEndText) {
			s = without(func(r rune) bool { return !expression.Admits(re, r) })
		}
		if dash, _ := mayStart(re, '-'); !dash {
			s |= safeOption
		}
	}
	return s
}

// refused returns what text is safe from if it does not match the pattern.
func refused(pattern string) safety {
	re, err := regexp.Compile(pattern)
	if err != nil || re.MatchString("aa") {
		return 0
	}
	s := without(func(r rune) bool { return re.MatchString("a" + string(r) + "a") })
	if re.MatchString("-a") {
		s |= safeOption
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

// mayStart reports whether a match may start with r, and whether it may be empty.
func mayStart(re *syntax.Regexp, r rune) (starts, empty bool) {
	switch re.Op {
	case syntax.OpLiteral:
		return re.Rune[0] == r, false
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpCharClass:
		return expression.Admits(re, r), false
	}
	empty = len(re.Sub) == 0 || re.Op == syntax.OpStar || re.Op == syntax.OpQuest || re.Op == syntax.OpRepeat && re.Min == 0
	for _, sub := range re.Sub {
		s, e := mayStart(sub, r)
		if starts = starts || s; re.Op == syntax.OpConcat && !e {
			return starts, false
		}
		empty = empty || e
	}
	return starts, empty
}
