package lower

import (
	"bytes"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/syntax"
)

// statement gives nil for what has no effect at run time, such as a type.
func (j javascript) statement(n syntax.Node) *ir.Node {
	switch n.Kind() {
	case "statement_block":
		return j.block(ir.Block, n)
	case "lexical_declaration", "variable_declaration":
		out := sequence(n)
		kind := string(n.Bytes()[:min(3, len(n.Bytes()))])
		for d := range n.Children() {
			if d.Kind() == "variable_declarator" {
				out.List = append(out.List, at(d, ir.Node{
					Op:     ir.Declare,
					Text:   kind,
					First:  j.field(d, "name"),
					Second: j.field(d, "value"),
				}))
			}
		}
		return out
	case "function_declaration", "generator_function_declaration":
		return declare(n, j.function(n))
	case "class_declaration", "abstract_class_declaration":
		return declare(n, j.class(n))
	case "enum_declaration":
		members := at(n, ir.Node{Op: ir.Object})
		for m := range n.Field("body").Children() {
			if m.Kind() == "enum_assignment" {
				members.List = append(members.List, j.pair(m, m.First(), j.field(m, "value")))
			}
		}
		return declare(n, members)
	case "if_statement":
		return at(n, ir.Node{
			Op:     ir.If,
			First:  j.field(n, "condition"),
			Second: j.field(n, "consequence"),
			Third:  j.field(n, "alternative"),
		})
	case "switch_statement":
		return at(n, ir.Node{Op: ir.Switch, First: j.field(n, "value"), List: j.children(n.Field("body"))})
	case "switch_case", "switch_default":
		out := at(n, ir.Node{Op: ir.Case, First: j.field(n, "value")})
		for child := range n.Children() {
			if child.Role() != "value" {
				out.List = append(out.List, j.of(child))
			}
		}
		return out
	case "for_in_statement":
		out := at(n, ir.Node{
			Op:     ir.Loop,
			First:  j.field(n, "left"),
			Second: j.field(n, "right"),
			Third:  j.field(n, "body"),
		})
		if n.Field("operator").Text() == "in" {
			out.Text = "keys"
		}
		return out
	case "for_statement":
		// The body runs once for all rounds, so the counter is stepped first to make it unknown.
		loop := at(n, ir.Node{Op: ir.Loop, Second: j.field(n, "condition"), Third: j.field(n, "body")})
		return at(n, ir.Node{Op: ir.Block, List: []*ir.Node{j.field(n, "initializer"), j.field(n, "increment"), loop}})
	case "while_statement", "do_statement":
		return at(n, ir.Node{Op: ir.Loop, Second: j.field(n, "condition"), Third: j.field(n, "body")})
	case "try_statement":
		out := at(n, ir.Node{Op: ir.Try, First: j.field(n, "body"), Second: j.field(n.Field("finalizer"), "body")})
		if handler := n.Field("handler"); handler.Exists() {
			caught := at(handler, ir.Node{
				Op:     ir.Declare,
				First:  j.field(handler, "parameter"),
				Second: at(handler, ir.Node{}),
			})
			block := at(handler, ir.Node{Op: ir.Block, List: []*ir.Node{caught, j.field(handler, "body")}})
			out.List = []*ir.Node{block}
		}
		return out
	case "return_statement":
		return at(n, ir.Node{Op: ir.Return, First: j.of(n.First())})
	case "throw_statement":
		return at(n, ir.Node{Op: ir.Throw, First: j.of(n.First())})
	case "break_statement":
		return named(ir.Break, n, "")
	case "continue_statement":
		return named(ir.Break, n, "continue")
	case "import_statement":
		return j.imports(n)
	case "export_statement":
		return j.exports(n)
	case "meta_property", "jsx_element", "jsx_self_closing_element":
		return at(n, ir.Node{})
	}
	return nil
}

func declare(n syntax.Node, value *ir.Node) *ir.Node {
	return at(n, ir.Node{Op: ir.Declare, First: leaf(ir.Name, n.Field("name")), Second: value})
}

// block hoists function declarations.
func (j javascript) block(op ir.Op, n syntax.Node) *ir.Node {
	var hoisted, rest []*ir.Node
	for child := range n.Children() {
		switch lowered := j.of(child); {
		case lowered == nil:
		case child.Kind() == "function_declaration",
			child.Kind() == "export_statement" && child.Field("declaration").Kind() == "function_declaration":
			hoisted = append(hoisted, lowered)
		default:
			rest = append(rest, lowered)
		}
	}
	return at(n, ir.Node{Op: op, List: append(hoisted, rest...)})
}

func unquoted(n syntax.Node) string { return strings.Trim(n.Text(), `"'`) }

func link(n syntax.Node, local string, module *ir.Node, member string) *ir.Node {
	return at(n, ir.Node{Op: ir.Link, Text: local, First: module, Second: named(ir.String, n, member)})
}

// specifier reads "name as alias".
func specifier(n syntax.Node) (name, alias string) { return unquoted(n.First()), unquoted(n.Last()) }

func (j javascript) imports(n syntax.Node) *ir.Node {
	if bytes.HasPrefix(n.Bytes(), []byte("import type ")) {
		return nil
	}
	clause := n.First()
	if clause.Kind() == "import_require_clause" {
		return at(n, ir.Node{
			Op:     ir.Declare,
			First:  j.of(clause.First()),
			Second: named(ir.Import, n, unquoted(clause.Last())),
		})
	}
	module := named(ir.Import, n, unquoted(n.Field("source")))
	out := sequence(n, module)
	for part := range clause.Children() {
		switch part.Kind() {
		case "identifier":
			out.List = append(out.List, link(part, part.Text(), module, "default"))
		case "namespace_import":
			out.List = append(out.List, at(part, ir.Node{Op: ir.Declare, First: j.of(part.First()), Second: module}))
		case "named_imports":
			for s := range part.Children() {
				name, alias := specifier(s)
				out.List = append(out.List, link(s, alias, module, name))
			}
		}
	}
	return out
}

func (j javascript) exports(n syntax.Node) *ir.Node {
	out := sequence(n)
	export := func(local, as string) {
		out.List = append(out.List, at(n, ir.Node{Op: ir.Export, Text: as, First: named(ir.Name, n, local)}))
	}
	// A name with a space cannot clash with one of the module's own.
	hidden := func(as string, value *ir.Node) {
		out.List = append(out.List, at(n, ir.Node{
			Op:     ir.Declare,
			First:  named(ir.Name, n, "export "+as),
			Second: value,
		}))
		export("export "+as, as)
	}
	if value := j.field(n, "value"); value != nil {
		hidden("default", value)
		return out
	}
	if declaration := j.field(n, "declaration"); declaration != nil {
		out.List = append(out.List, declaration)
		for _, name := range declared(declaration) {
			if bytes.HasPrefix(n.Bytes(), []byte("export default")) {
				export(name, "default")
			} else {
				export(name, name)
			}
		}
		return out
	}
	var module *ir.Node
	if source := n.Field("source"); source.Exists() {
		module = named(ir.Import, n, unquoted(source))
	}
	switch clause := n.First(); clause.Kind() {
	case "export_clause":
		for s := range clause.Children() {
			name, alias := specifier(s)
			if module != nil {
				out.List = append(out.List, link(s, "export "+alias, module, name))
				name = "export " + alias
			}
			export(name, alias)
		}
	case "namespace_export":
		hidden(unquoted(clause.First()), module)
	case "string":
		out.List = append(out.List, at(n, ir.Node{Op: ir.Export, First: module}))
	}
	return out
}

// declared lists the names that a declaration or pattern binds.
func declared(n *ir.Node) (names []string) {
	switch {
	case n == nil:
	case n.Op == ir.Name:
		names = append(names, n.Text)
	case n.Op == ir.Sequence || n.Op == ir.Object || n.Op == ir.Array:
		for _, child := range n.List {
			names = append(names, declared(child)...)
		}
	default:
		return declared(n.First)
	}
	return names
}
