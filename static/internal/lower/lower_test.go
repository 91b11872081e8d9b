package lower

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/static/internal/files"
	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/syntax"
)

func lowered(t *testing.T, language files.Language, text string, tooDeep func()) *ir.Node {
	t.Helper()
	if !syntax.Available {
		t.Skip("the script parsers need cgo")
	}
	tree, err := syntax.Parse(t.Context(), files.File{Language: language, Text: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return File(tree, language, tooDeep)
}

var opNames = map[ir.Op]string{
	ir.String: "string", ir.Null: "null", ir.Member: "member", ir.Call: "call", ir.Concat: "concat",
	ir.Binary: "binary", ir.Not: "not", ir.Choice: "choice", ir.Object: "object", ir.Pair: "pair",
	ir.Array: "array", ir.Spread: "spread", ir.If: "if", ir.Assign: "assign",
}

// show writes a node as a list in brackets, and leaves out a sequence or block of one statement.
func show(n *ir.Node) string {
	isGroup := n.Op == ir.Sequence || n.Op == ir.Block
	if isGroup && len(n.List) == 1 {
		return show(n.List[0])
	}
	if n.Op == ir.Name {
		return n.Text
	}
	parts := []string{opNames[n.Op], n.Text}
	for _, operand := range append([]*ir.Node{n.First, n.Second, n.Third}, n.List...) {
		if operand != nil {
			parts = append(parts, show(operand))
		}
	}
	return "(" + strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ") + ")"
}

func TestLanguagesLowerAlike(t *testing.T) {
	for _, c := range []struct{ typescript, python, want string }{
		{`await a.b(c as D)`, `await a.b(c)`, `(call (member b a) c)`},
		{"`x${a}`", `f"x{a}"`, `(concat (string x) a)`},
		{`"\x41\u0042"`, `"\x41\u0042"`, `(string AB)`},
		{`a !== null`, `a is not None`, `(not (binary == a (null)))`},
		{`a && !b`, `a and not b`, `(binary && a (not b))`},
		{`a ? b : c`, `b if a else c`, `(choice a b c)`},
		{`[a, ...b]`, `[a, *b]`, `(array a (spread b))`},
		{`a += b`, `a += b`, `(assign a (binary + a b))`},
		{`if (a) b; else if (c) d`, "if a:\n  b\nelif c:\n  d", `(if a b (if c d))`},
	} {
		for language, text := range map[files.Language]string{files.TypeScript: c.typescript, files.Python: c.python} {
			if got := show(lowered(t, language, text, t.Fail)); got != c.want {
				t.Errorf("%s gives %s, want %s", text, got, c.want)
			}
		}
	}
}

func TestDeepCodeIsReported(t *testing.T) {
	reported := false
	nested := strings.Repeat("[", 2*maxDepth) + strings.Repeat("]", 2*maxDepth)
	lowered(t, files.JavaScript, nested, func() { reported = true })
	if !reported {
		t.Error("code was left out in silence")
	}
}
