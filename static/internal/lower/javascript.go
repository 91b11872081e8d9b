package lower

import (
	"bytes"
	"slices"
	"sync"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/syntax"
)

// javascript lowers JavaScript and TypeScript, whose grammars share their names.
type javascript struct{ *builder }

func (j javascript) node(n syntax.Node) *ir.Node {
	switch n.Kind() {
	case "identifier", "this", "super", "type_identifier":
		return leaf(ir.Name, n)
	case "string", "template_string":
		start, end := n.Span()
		decode := func(s string) string { return unescape(s, false) }
		return pieces(n, start+1, end-1, decode, func(child syntax.Node) (*ir.Node, bool) {
			if child.Kind() != "template_substitution" {
				return nil, false
			}
			return j.of(child.First()), true
		})
	case "number":
		return leaf(ir.Number, n)
	case "true", "false":
		return leaf(ir.Bool, n)
	case "null", "undefined":
		return named(ir.Null, n, "")
	case "regex":
		return named(ir.Regex, n, n.Field("pattern").Text())
	case "member_expression":
		return at(n, ir.Node{Op: ir.Member, First: j.field(n, "object"), Text: n.Field("property").Text()})
	case "subscript_expression":
		return at(n, ir.Node{Op: ir.Index, First: j.field(n, "object"), Second: j.field(n, "index")})
	case "call_expression":
		return j.call(n)
	case "new_expression":
		return at(n, ir.Node{
			Op:    ir.Call,
			Text:  "new",
			First: j.field(n, "constructor"),
			List:  j.children(n.Field("arguments")),
		})
	case "parenthesized_expression", "await_expression", "as_expression", "satisfies_expression", "non_null_expression",
		"expression_statement", "yield_expression", "else_clause", "computed_property_name", "instantiation_expression":
		return j.of(n.First())
	case "type_assertion", "labeled_statement":
		return j.of(n.Last())
	case "sequence_expression", "ERROR":
		return j.list(ir.Sequence, n)
	case "binary_expression":
		return binary(n, j.field(n, "left"), n.Field("operator").Text(), j.field(n, "right"))
	case "unary_expression":
		return j.unary(n)
	case "update_expression":
		return at(n, ir.Node{Op: ir.Assign, First: j.field(n, "argument"), Second: at(n, ir.Node{})})
	case "ternary_expression":
		return at(n, ir.Node{
			Op:     ir.Choice,
			First:  j.field(n, "condition"),
			Second: j.field(n, "consequence"),
			Third:  j.field(n, "alternative"),
		})
	case "assignment_expression":
		return at(n, ir.Node{Op: ir.Assign, First: j.field(n, "left"), Second: j.field(n, "right")})
	case "augmented_assignment_expression":
		return j.update(n)
	case "object", "object_pattern":
		return j.list(ir.Object, n)
	case "array", "array_pattern":
		return j.list(ir.Array, n)
	case "pair", "pair_pattern":
		return j.pair(n, n.Field("key"), j.field(n, "value"))
	case "shorthand_property_identifier", "shorthand_property_identifier_pattern":
		return j.pair(n, n, leaf(ir.Name, n))
	case "object_assignment_pattern":
		left := n.Field("left")
		return j.pair(n, left, at(n, ir.Node{Op: ir.Default, First: leaf(ir.Name, left), Second: j.field(n, "right")}))
	case "assignment_pattern":
		return at(n, ir.Node{Op: ir.Default, First: j.field(n, "left"), Second: j.field(n, "right")})
	case "required_parameter", "optional_parameter":
		if n.Field("pattern").Kind() == "this" {
			return nil
		}
		if !n.Field("value").Exists() {
			return j.field(n, "pattern")
		}
		return at(n, ir.Node{Op: ir.Default, First: j.field(n, "pattern"), Second: j.field(n, "value")})
	case "spread_element", "rest_pattern":
		return at(n, ir.Node{Op: ir.Spread, First: j.of(n.First())})
	case "arrow_function", "function", "function_expression", "generator_function":
		return j.function(n)
	case "method_definition":
		return j.member(n, n.Field("name"), j.function(n))
	case "field_definition", "public_field_definition":
		name := n.Field("property")
		if !name.Exists() {
			name = n.Field("name")
		}
		if !n.Field("value").Exists() {
			return nil
		}
		out := j.member(n, name, j.field(n, "value"))
		out.Flags |= ir.Field
		return out
	case "class":
		return j.class(n)
	}
	return j.statement(n)
}

func (j javascript) call(n syntax.Node) *ir.Node {
	callee, arguments := n.Field("function"), n.Field("arguments")
	switch {
	case arguments.Kind() == "template_string":
		// A tag receives the values apart from the text, which is how it keeps them safe. These only join them.
		if slices.Contains([]string{"String.raw", "dedent", "outdent", "gql"}, callee.Text()) {
			return j.of(arguments)
		}
		return at(n, ir.Node{List: []*ir.Node{j.of(arguments)}})
	case callee.Kind() == "import":
		return at(n, ir.Node{Op: ir.Call, First: named(ir.Name, callee, "require"), List: j.children(arguments)})
	}
	return at(n, ir.Node{Op: ir.Call, First: j.of(callee), List: j.children(arguments)})
}

func (j javascript) unary(n syntax.Node) *ir.Node {
	argument := j.field(n, "argument")
	switch operator := n.Field("operator").Text(); {
	case operator == "!":
		return not(n, argument)
	case operator == "void":
		return sequence(n, argument, named(ir.Null, n, ""))
	case operator == "typeof":
		return at(n, ir.Node{Op: ir.Call, First: named(ir.Name, n, "typeof"), List: []*ir.Node{argument}})
	case argument != nil && argument.Op == ir.Number:
		return leaf(ir.Number, n)
	}
	return at(n, ir.Node{List: []*ir.Node{argument}})
}

func (j javascript) pair(n, key syntax.Node, value *ir.Node) *ir.Node {
	out := at(n, ir.Node{Op: ir.Pair, First: value})
	if kind := key.Kind(); kind == "string" || kind == "computed_property_name" {
		out.Second = j.of(key)
	} else {
		out.Text = key.Text()
	}
	return out
}

func (j javascript) member(n, name syntax.Node, value *ir.Node) *ir.Node {
	out := j.pair(n, name, value)
	start, _ := n.Span()
	end, _ := name.Span()
	for word := range bytes.FieldsSeq(n.Bytes()[:max(0, end-start)]) {
		switch string(word) {
		case "static":
			out.Flags |= ir.Static
		case "get":
			out.Flags |= ir.Getter
		case "set":
			out.Text, out.Second = "set "+out.Text, nil
		}
	}
	return out
}

func (j javascript) function(n syntax.Node) *ir.Node {
	out := at(n, ir.Node{Op: ir.Func, Text: n.Field("name").Text(), List: j.children(n.Field("parameters"))})
	if only := j.field(n, "parameter"); only != nil {
		out.List = []*ir.Node{only}
	}
	if n.Kind() == "arrow_function" {
		out.Flags = ir.Arrow
	}
	out.Body = sync.OnceValue(func() *ir.Node {
		body := n.Field("body")
		if body.Kind() != "statement_block" {
			return at(body, ir.Node{Op: ir.Return, First: j.of(body)})
		}
		block := j.block(ir.Sequence, body)
		if out.Text == "constructor" {
			block.List = append(parameterProperties(n), block.List...)
		}
		return block
	})
	return out
}

// parameterProperties spells out what "constructor(private x)" means.
func parameterProperties(constructor syntax.Node) (out []*ir.Node) {
	for p := range constructor.Field("parameters").Children() {
		if name := p.Field("pattern"); name.Kind() == "identifier" && !bytes.HasPrefix(p.Bytes(), name.Bytes()) {
			field := at(p, ir.Node{Op: ir.Member, First: named(ir.Name, p, "this"), Text: name.Text()})
			out = append(out, at(p, ir.Node{Op: ir.Assign, First: field, Second: leaf(ir.Name, name)}))
		}
	}
	return out
}

func (j javascript) class(n syntax.Node) *ir.Node {
	out := at(n, ir.Node{Op: ir.Class, Text: n.Field("name").Text(), First: j.list(ir.Object, n.Field("body"))})
	for child := range n.Children() {
		if base := child.First(); child.Kind() == "class_heritage" && base.Kind() != "implements_clause" {
			if base.Kind() == "extends_clause" {
				base = base.First()
			}
			out.List = append(out.List, j.of(base))
		}
	}
	return out
}
