// Package lower turns syntax trees into the engine's language.
package lower

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mcpscan/mcpscan/static/internal/files"
	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/syntax"
)

// maxDepth bounds recursion here and in the engine. Chains of "else if" and "+" nest too.
const maxDepth = 1500

// File lowers a file's top level. It calls tooDeep, then or when a function's
// body is lowered, for code that it leaves out.
func File(tree *syntax.Tree, language files.Language, tooDeep func()) *ir.Node {
	b := &builder{tooDeep: tooDeep}
	if language == files.Python {
		b.lower = python{b}.node
		return b.list(ir.Sequence, tree.Root())
	}
	b.lower = javascript{b}.node
	return javascript{b}.block(ir.Sequence, tree.Root())
}

type builder struct {
	lower   func(syntax.Node) *ir.Node
	tooDeep func()
	depth   int
}

// of lowers any node. An absent one gives nil.
func (b *builder) of(n syntax.Node) *ir.Node {
	if !n.Exists() {
		return nil
	}
	if b.depth >= maxDepth {
		b.tooDeep()
		return at(n, ir.Node{})
	}
	b.depth++
	out := b.lower(n)
	b.depth--
	return out
}

func (b *builder) field(n syntax.Node, role string) *ir.Node { return b.of(n.Field(role)) }

func (b *builder) children(n syntax.Node) []*ir.Node {
	var out []*ir.Node
	for child := range n.Children() {
		if lowered := b.of(child); lowered != nil {
			out = append(out, lowered)
		}
	}
	return out
}

func (b *builder) list(op ir.Op, n syntax.Node) *ir.Node {
	return at(n, ir.Node{Op: op, List: b.children(n)})
}

func at(n syntax.Node, node ir.Node) *ir.Node {
	start, end := n.Span()
	node.Start, node.End = int32(start), int32(end)
	return &node
}

func leaf(op ir.Op, n syntax.Node) *ir.Node { return at(n, ir.Node{Op: op, Text: n.Text()}) }

func named(op ir.Op, n syntax.Node, text string) *ir.Node { return at(n, ir.Node{Op: op, Text: text}) }

func sequence(n syntax.Node, list ...*ir.Node) *ir.Node {
	return at(n, ir.Node{Op: ir.Sequence, List: list})
}

func not(n syntax.Node, a *ir.Node) *ir.Node { return at(n, ir.Node{Op: ir.Not, First: a}) }

func binary(n syntax.Node, a *ir.Node, operator string, b *ir.Node) *ir.Node {
	switch operator {
	case "===", "is":
		operator = "=="
	case "!==", "!=", "is not":
		return not(n, binary(n, a, "==", b))
	case "not in":
		return not(n, binary(n, a, "in", b))
	case "and":
		operator = "&&"
	case "or":
		operator = "||"
	}
	return at(n, ir.Node{Op: ir.Binary, Text: operator, First: a, Second: b})
}

// update lowers "a += b" and its kin.
func (b *builder) update(n syntax.Node) *ir.Node {
	left := b.field(n, "left")
	operator := strings.TrimSuffix(n.Field("operator").Text(), "=")
	return at(n, ir.Node{Op: ir.Assign, First: left, Second: binary(n, left, operator, b.field(n, "right"))})
}

// unescape decodes the escapes that the languages share. Python keeps the
// backslash of an unknown escape, and JavaScript drops it.
func unescape(s string, keepUnknown bool) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(s, `\`)
		out.WriteString(before)
		if !found || rest == "" {
			return out.String()
		}
		if r, n := codePoint(rest); n > 0 {
			out.WriteRune(r)
			s = rest[n:]
			continue
		}
		switch i := strings.IndexByte("nrtbfv0\\'\"", rest[0]); {
		case i >= 0:
			out.WriteByte("\n\r\t\b\f\v\x00\\'\""[i])
		case rest[0] == '\n':
		case keepUnknown:
			out.WriteString(`\` + rest[:1])
		default:
			out.WriteByte(rest[0])
		}
		s = rest[1:]
	}
}

// codePoint reads a hexadecimal escape that follows a backslash, and its length.
func codePoint(s string) (rune, int) {
	hex := func(from, to int) (rune, bool) {
		if to < from || to > len(s) {
			return 0, false
		}
		n, err := strconv.ParseUint(s[from:to], 16, 31)
		return rune(n), err == nil
	}
	from, to, length := 1, 0, 0
	switch {
	case strings.HasPrefix(s, "u{"):
		from, to = 2, strings.IndexByte(s[:min(len(s), 12)], '}')
		length = to + 1
	case s[0] == 'x':
		to, length = 3, 3
	case s[0] == 'u':
		to, length = 5, 5
	case s[0] == 'U':
		to, length = 9, 9
	}
	r, ok := hex(from, to)
	if !ok {
		return utf8.RuneError, 0
	}
	if r >= 0xd800 && r < 0xdc00 && strings.HasPrefix(s[length:], `\u`) {
		if low, ok := hex(length+2, length+6); ok {
			return 0x10000 + (r-0xd800)<<10 + low - 0xdc00, length + 6
		}
	}
	return r, length
}

// embedded lowers a child of a string, if that is an expression within it.
type embedded func(child syntax.Node) (expression *ir.Node, ok bool)

// pieces lowers text that runs from start to end of n, with expressions in it.
func pieces(n syntax.Node, start, end int, decode func(string) string, hole embedded) *ir.Node {
	base, _ := n.Span()
	out := at(n, ir.Node{Op: ir.Concat})
	literal := func(to int) {
		if to > start {
			out.List = append(out.List, named(ir.String, n, decode(string(n.Bytes()[start-base:to-base]))))
		}
	}
	for child := range n.Children() {
		if value, ok := hole(child); ok {
			from, to := child.Span()
			literal(from)
			out.List, start = append(out.List, value), to
		}
	}
	literal(end)
	switch {
	case len(out.List) == 0:
		return named(ir.String, n, "")
	case len(out.List) == 1 && out.List[0] != nil && out.List[0].Op == ir.String:
		return out.List[0]
	}
	return out
}
