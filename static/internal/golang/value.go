package golang

import (
	"cmp"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// Bounds on the size of one value.
const (
	maxText  = 400
	maxItems = 48
)

// harmless is all that a check or an encoding can show of a value. A path is safe
// here through two marks, since Go code often rules out dots and roots in separate steps.
const harmless = taint.SafeAll&^taint.SafePath | taint.LocalPath | taint.SafeSecret

// origin is where tainted data comes from.
type origin struct {
	// name is an argument's path, a variable's name or a file's path.
	name string
	kind taint.Source
}

// tainted is the presence of an origin's data in a value.
type tainted struct {
	origin
	marks taint.Marks
	// part is Fragment or HostPart if the value holds only some of the origin, which limits what a check proves.
	part   taint.Marks
	before string // the text that precedes it
	trail  *step
	// stands is what arrives in an argument's place, if that only says where the content is.
	stands taint.Source
}

func (t tainted) isWhole() bool { return t.part == 0 }

// step is a place that tainted data passed, linked to the one before.
type step struct {
	pos      token.Pos
	message  string
	previous *step
}

// facts is what checks have shown about origins. It is never changed in place.
type facts map[origin]taint.Marks

func (f facts) and(more facts) facts {
	if len(more) == 0 {
		return f
	}
	out := maps.Clone(more)
	for o, s := range f {
		out[o] |= s
	}
	return out
}

func (f facts) or(other facts) facts {
	out := facts{}
	for o, s := range f {
		// Where one way in shows a path to be safe, the other says if that was meant.
		if both := s&other[o] | guardOf(s, other[o]) | guardOf(other[o], s); both != 0 {
			out[o] = both
		}
	}
	return out
}

func guardOf(a, b taint.Marks) taint.Marks {
	if b&taint.LocalPath == taint.LocalPath {
		return a & taint.BrokenPath
	}
	return 0
}

// outcome is what follows from a condition being true, or from its being false.
type outcome struct {
	never bool
	facts facts
}

func (a outcome) or(b outcome) outcome {
	switch {
	case a.never:
		return b
	case b.never:
		return a
	}
	return outcome{facts: a.facts.or(b.facts)}
}

// value is what is known of an SSA value. It is never changed in place.
type value struct {
	text     string
	options  []string // the constants that it may be
	taints   []tainted
	items    []value // of a tuple, or of a slice as far as they are known
	cells    []*cell // what it points to; a struct or map is its cell too
	closures []closure
	dynamic  []types.Type // of an interface
	outside  *outside
	// yes and no hold for a bool that is true or false, and for anything else
	// that is other than nil or nil.
	yes, no outcome
}

type closure struct {
	fn       *ssa.Function
	bindings []value
}

var unknown = value{text: taint.Hole}

func literal(text string) value { return value{text: shorten(text), options: []string{text}} }

// shorten keeps a text's start and end, which are what sinks look at.
func shorten(text string) string {
	if len(text) > maxText {
		return text[:maxText/2] + taint.Hole + text[len(text)-maxText/4:]
	}
	return text
}

func (v value) constant() (string, bool) {
	if len(v.options) == 1 && !strings.ContainsAny(v.text, taint.Hole+taint.Input) {
		return v.options[0], true
	}
	return "", false
}

// changed returns v with each taint passed through change.
func (v value) changed(change func(*tainted)) value {
	v.taints = slices.Clone(v.taints)
	for i := range v.taints {
		change(&v.taints[i])
	}
	return v
}

func (v value) marked(s taint.Marks) value { return v.changed(func(t *tainted) { t.marks |= s }) }

// given returns v with what the facts say about its taints.
func (v value) given(f facts) value {
	if len(f) == 0 {
		return v
	}
	return v.changed(func(t *tainted) { t.marks |= f[t.origin] &^ taint.Normalised })
}

func (v value) via(pos token.Pos, message string) value {
	if !pos.IsValid() {
		return v
	}
	return v.changed(func(t *tainted) { t.trail = &step{pos, message, t.trail} })
}

func union[T any](a, b []T, same func(T, T) bool) []T {
	a = slices.Clip(a)
	for _, item := range b {
		if len(a) < maxItems && !slices.ContainsFunc(a, func(old T) bool { return same(old, item) }) {
			a = append(a, item)
		}
	}
	return a
}

func equal[T comparable](a, b T) bool { return a == b }

func sameTaint(a, b tainted) bool {
	a.trail, b.trail = nil, nil
	return a == b
}

// either returns a value that may be any of the given ones.
func either(values ...value) value {
	if len(values) == 0 {
		return unknown
	}
	out := values[0]
	for _, v := range values[1:] {
		out = value{
			text:     eitherText(out.text, v.text),
			options:  union(out.options, v.options, equal),
			taints:   union(out.taints, v.taints, sameTaint),
			items:    eitherItems(out.items, v.items),
			cells:    union(out.cells, v.cells, equal),
			closures: union(out.closures, v.closures, func(a, b closure) bool { return a.fn == b.fn }),
			dynamic:  union(out.dynamic, v.dynamic, types.Identical),
			outside:  cmp.Or(out.outside, v.outside),
			yes:      out.yes.or(v.yes),
			no:       out.no.or(v.no),
		}
	}
	return out
}

// eitherText keeps the start and end that two texts share. An empty string is
// mostly what comes with an error, and is disregarded.
func eitherText(a, b string) string {
	if a == b || a == "" || b == "" {
		return max(a, b)
	}
	start, end := 0, 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for end < min(len(a), len(b))-start && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	middle := taint.Hole
	if strings.HasPrefix(a[start:], taint.Input) || strings.HasPrefix(b[start:], taint.Input) {
		middle = taint.Input
	}
	return shorten(a[:start] + middle + a[len(a)-end:])
}

// eitherItems merges two lists that mostly grew from one: what they share at the
// start, then the rest of each.
func eitherItems(a, b []value) []value {
	shared := 0
	same := func(a, b value) bool {
		return a.text == b.text && slices.EqualFunc(a.taints, b.taints, sameTaint) && slices.Equal(a.cells, b.cells)
	}
	for shared < min(len(a), len(b)) && same(a[shared], b[shared]) {
		shared++
	}
	return extend(a, b[shared:])
}

// extend appends to a list. Past the bound, items are merged into the last.
func extend(a, b []value) []value {
	out := slices.Concat(a, b)
	for len(out) > maxItems {
		last, extra := &out[maxItems-1], out[len(out)-1]
		*last = value{text: eitherText(last.text, extra.text), taints: union(last.taints, extra.taints, sameTaint)}
		out = out[:len(out)-1]
	}
	return out
}

// concat joins strings, and keeps track of what precedes each taint.
func concat(parts ...value) value {
	var out value
	for _, p := range parts {
		p = p.changed(func(t *tainted) { t.before = shorten(out.text + t.before) })
		out.text, out.taints = shorten(out.text+p.text), union(out.taints, p.taints, sameTaint)
	}
	if !strings.ContainsAny(out.text, taint.Hole+taint.Input) {
		out.options = []string{out.text}
	}
	return out
}

var verb = regexp.MustCompile(`%%|%[-+# 0-9.*\[\]]*[a-zA-Z]`)

// splitFormat returns the text around a format's verbs, and their letters.
func splitFormat(format string) (pieces []string, verbs []byte) {
	pieces, done := []string{""}, 0
	for _, at := range verb.FindAllStringIndex(format, -1) {
		pieces[len(pieces)-1] += format[done:at[0]]
		done = at[1]
		if format[at[0]:at[1]] == "%%" {
			pieces[len(pieces)-1] += "%"
		} else {
			pieces, verbs = append(pieces, ""), append(verbs, format[done-1])
		}
	}
	pieces[len(pieces)-1] += format[done:]
	return pieces, verbs
}

// isScalar reports whether a type can hold only a number or a truth value.
func isScalar(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&(types.IsNumeric|types.IsBoolean) != 0
}

func isString(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}
