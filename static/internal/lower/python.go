package lower

import (
	"slices"
	"strings"
	"sync"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/syntax"
)

type python struct{ *builder }

func (p python) node(n syntax.Node) *ir.Node {
	switch n.Kind() {
	case "identifier":
		return leaf(ir.Name, n)
	case "string":
		return p.text(n)
	case "concatenated_string":
		return p.list(ir.Concat, n)
	case "integer", "float":
		return leaf(ir.Number, n)
	case "true", "false":
		return named(ir.Bool, n, n.Kind())
	case "none":
		return named(ir.Null, n, "")
	case "attribute":
		return at(n, ir.Node{Op: ir.Member, First: p.field(n, "object"), Text: n.Field("attribute").Text()})
	case "dotted_name":
		out := p.of(n.First())
		for _, part := range strings.SplitN(n.Text(), ".", 16)[1:] {
			out = at(n, ir.Node{Op: ir.Member, First: out, Text: part})
		}
		return out
	case "subscript":
		parts := p.children(n)
		if n.Last().Kind() == "slice" && len(parts) > 0 {
			return method(n, parts[0], "slice")
		}
		return subscript(n, parts)
	case "generic_type":
		return subscript(n, append([]*ir.Node{p.of(n.First())}, p.children(n.Last())...))
	case "union_type":
		return binary(n, p.of(n.First()), "|", p.of(n.Last()))
	case "call":
		out := at(n, ir.Node{Op: ir.Call, First: p.field(n, "function")})
		if arguments := n.Field("arguments"); arguments.Kind() == "argument_list" {
			out.List = p.children(arguments)
		} else {
			out.List = []*ir.Node{p.of(arguments)}
		}
		return out
	case "keyword_argument":
		return at(n, ir.Node{Op: ir.Pair, Text: n.Field("name").Text(), First: p.field(n, "value")})
	case "list_splat", "list_splat_pattern":
		return at(n, ir.Node{Op: ir.Spread, First: p.of(n.First())})
	case "dictionary_splat", "dictionary_splat_pattern":
		return at(n, ir.Node{Op: ir.Spread, Text: "**", First: p.of(n.First())})
	case "parenthesized_expression", "await", "type", "expression_statement", "as_pattern_target", "decorator":
		return p.of(n.First())
	case "binary_operator", "boolean_operator":
		return binary(n, p.field(n, "left"), n.Field("operator").Text(), p.field(n, "right"))
	case "comparison_operator":
		var operator []string
		for child := range n.Children() {
			if child.Role() == "operators" {
				operator = append(operator, child.Kind())
			}
		}
		return binary(n, p.of(n.First()), strings.Join(slices.Compact(operator), " "), p.of(n.Last()))
	case "not_operator":
		return not(n, p.field(n, "argument"))
	case "conditional_expression":
		if parts := p.children(n); len(parts) == 3 {
			return at(n, ir.Node{Op: ir.Choice, First: parts[1], Second: parts[0], Third: parts[2]})
		}
	case "named_expression":
		return at(n, ir.Node{Op: ir.Assign, First: p.field(n, "name"), Second: p.field(n, "value")})
	case "assignment":
		if !n.Field("right").Exists() {
			return nil
		}
		return at(n, ir.Node{Op: ir.Assign, First: p.field(n, "left"), Second: p.field(n, "right")})
	case "augmented_assignment":
		return p.update(n)
	case "dictionary":
		return p.list(ir.Object, n)
	case "pair":
		return at(n, ir.Node{Op: ir.Pair, Second: p.field(n, "key"), First: p.field(n, "value")})
	case "list", "tuple", "set", "expression_list", "pattern_list", "tuple_pattern", "list_pattern":
		return p.list(ir.Array, n)
	case "list_comprehension", "set_comprehension", "generator_expression":
		return p.comprehension(n, p.field(n, "body"))
	case "dictionary_comprehension":
		pair := n.Field("body")
		entry := at(n, ir.Node{Op: ir.Array, List: []*ir.Node{p.field(pair, "key"), p.field(pair, "value")}})
		return at(n, ir.Node{
			Op:    ir.Call,
			First: named(ir.Name, n, "dict"),
			List:  []*ir.Node{p.comprehension(n, entry)},
		})
	case "lambda":
		return p.function(n)
	case "yield":
		// Code after a yield still runs, so this is a return that may not happen.
		yield := at(n, ir.Node{Op: ir.Return, First: p.of(n.First())})
		return at(n, ir.Node{Op: ir.If, First: at(n, ir.Node{}), Second: yield})
	case "typed_parameter", "default_parameter", "typed_default_parameter":
		name := p.of(n.First())
		if name != nil && name.Op == ir.Spread {
			return name
		}
		return at(n, ir.Node{Op: ir.Default, First: name, Second: p.field(n, "value"), Third: p.field(n, "type")})
	case "keyword_separator", "positional_separator", "pass_statement", "future_import_statement":
		return nil
	}
	return p.statement(n)
}

func method(n syntax.Node, receiver *ir.Node, name string) *ir.Node {
	return at(n, ir.Node{Op: ir.Call, First: at(n, ir.Node{Op: ir.Member, First: receiver, Text: name})})
}

func subscript(n syntax.Node, parts []*ir.Node) *ir.Node {
	switch len(parts) {
	case 0, 1:
		return at(n, ir.Node{})
	case 2:
		return at(n, ir.Node{Op: ir.Index, First: parts[0], Second: parts[1]})
	}
	return at(n, ir.Node{Op: ir.Index, First: parts[0], Second: at(n, ir.Node{Op: ir.Array, List: parts[1:]})})
}

func (p python) text(n syntax.Node) *ir.Node {
	prefix := strings.ToLower(n.First().Text())
	_, start := n.First().Span()
	end, _ := n.Last().Span()
	decode := func(s string) string {
		if strings.Contains(prefix, "f") {
			s = strings.ReplaceAll(strings.ReplaceAll(s, "{{", "{"), "}}", "}")
		}
		if strings.Contains(prefix, "r") {
			return s
		}
		return unescape(s, true)
	}
	return pieces(n, start, end, decode, func(child syntax.Node) (*ir.Node, bool) {
		if child.Kind() != "interpolation" {
			return nil, false
		}
		return p.of(child.First()), true
	})
}

func (p python) comprehension(n syntax.Node, element *ir.Node) *ir.Node {
	body := at(n, ir.Node{Op: ir.Yield, First: element})
	clauses := slices.Collect(n.Children())
	if len(clauses) > maxDepth/100 {
		p.tooDeep()
		return at(n, ir.Node{})
	}
	for _, clause := range slices.Backward(clauses) {
		switch clause.Kind() {
		case "for_in_clause":
			body = at(clause, ir.Node{
				Op:     ir.Loop,
				First:  p.field(clause, "left"),
				Second: p.field(clause, "right"),
				Third:  body,
			})
		case "if_clause":
			body = at(clause, ir.Node{Op: ir.If, First: p.of(clause.First()), Second: body})
		}
	}
	return at(n, ir.Node{Op: ir.Collect, First: body})
}

func (p python) function(n syntax.Node) *ir.Node {
	body := n.Field("body")
	out := at(n, ir.Node{Op: ir.Func, Text: n.Field("name").Text(), List: p.children(n.Field("parameters"))})
	startsWithExpression := n.Kind() != "lambda" && body.First().Kind() == "expression_statement"
	if doc := body.First().First(); startsWithExpression && doc.Kind() == "string" {
		out.First = p.of(doc)
	}
	out.Body = sync.OnceValue(func() *ir.Node {
		if n.Kind() == "lambda" {
			return at(body, ir.Node{Op: ir.Return, First: p.of(body)})
		}
		return p.of(body)
	})
	return out
}

// definition lowers a function or class with its decorators, and what those say about a method.
func (p python) definition(n syntax.Node) (name syntax.Node, value *ir.Node, flags ir.Flag) {
	switch n.Kind() {
	case "function_definition":
		return n.Field("name"), p.function(n), 0
	case "class_definition":
		return n.Field("name"), p.class(n), 0
	case "decorated_definition":
		name, value, _ = p.definition(n.Field("definition"))
		children := slices.Collect(n.Children())
		for _, d := range slices.Backward(children[max(0, len(children)-maxDepth/10):]) {
			if d.Kind() != "decorator" {
				continue
			}
			switch d.First().Text() {
			case "staticmethod":
				flags |= ir.Static
			case "property", "cached_property", "functools.cached_property":
				flags |= ir.Getter
			default:
				value = at(d, ir.Node{Op: ir.Decorate, First: p.of(d), Second: value})
			}
		}
	}
	return name, value, flags
}

func (p python) class(n syntax.Node) *ir.Node {
	members := at(n, ir.Node{Op: ir.Object})
	for m := range n.Field("body").Children() {
		switch inner := m.First(); {
		case m.Kind() == "expression_statement" && inner.Kind() == "assignment":
			field := ir.Node{
				Op:    ir.Pair,
				Flags: ir.Static,
				Text:  inner.Field("left").Text(),
				First: p.field(inner, "right"),
				Third: p.field(inner, "type"),
			}
			members.List = append(members.List, at(m, field))
		case strings.HasSuffix(m.Kind(), "_definition") && p.depth < maxDepth:
			p.depth++
			name, value, flags := p.definition(m)
			p.depth--
			members.List = append(members.List, at(m, ir.Node{
				Op:    ir.Pair,
				Flags: flags,
				Text:  name.Text(),
				First: value,
			}))
		}
	}
	return at(n, ir.Node{
		Op:    ir.Class,
		Text:  n.Field("name").Text(),
		First: members,
		List:  p.children(n.Field("superclasses")),
	})
}
