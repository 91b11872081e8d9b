package lower

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/syntax"
)

func (p python) statement(n syntax.Node) *ir.Node {
	switch n.Kind() {
	case "block", "ERROR", "with_statement", "with_clause":
		return p.list(ir.Sequence, n)
	case "with_item":
		return p.of(n.First())
	case "as_pattern":
		return at(n, ir.Node{Op: ir.Assign, First: p.of(n.Last()), Second: p.of(n.First())})
	case "function_definition", "class_definition", "decorated_definition":
		name, value, _ := p.definition(n)
		return at(n, ir.Node{Op: ir.Assign, First: leaf(ir.Name, name), Second: value})
	case "if_statement":
		out := at(n, ir.Node{Op: ir.If, First: p.field(n, "condition"), Second: p.field(n, "consequence")})
		var arms []*ir.Node
		for clause := range n.Children() {
			switch clause.Kind() {
			case "elif_clause":
				arms = append(arms, at(clause, ir.Node{
					Op:     ir.If,
					First:  p.field(clause, "condition"),
					Second: p.field(clause, "consequence"),
				}))
			case "else_clause":
				arms = append(arms, p.field(clause, "body"))
			}
		}
		return p.chain(out, arms)
	case "match_statement":
		return p.match(n)
	case "for_statement":
		return at(n, ir.Node{
			Op:     ir.Loop,
			First:  p.field(n, "left"),
			Second: p.field(n, "right"),
			Third:  p.field(n, "body"),
		})
	case "while_statement":
		return at(n, ir.Node{Op: ir.Loop, Second: p.field(n, "condition"), Third: p.field(n, "body")})
	case "try_statement":
		out := at(n, ir.Node{Op: ir.Try, First: p.field(n, "body")})
		for clause := range n.Children() {
			switch clause.Kind() {
			case "except_clause", "except_group_clause":
				out.List = append(out.List, p.of(clause.Last()))
			case "else_clause":
				out.First = sequence(n, out.First, p.of(clause.Last()))
			case "finally_clause":
				out.Second = p.of(clause.Last())
			}
		}
		return out
	case "return_statement":
		return at(n, ir.Node{Op: ir.Return, First: p.of(n.First())})
	case "raise_statement":
		return at(n, ir.Node{Op: ir.Throw, First: p.of(n.First())})
	case "assert_statement":
		return at(n, ir.Node{Op: ir.If, First: p.of(n.First()), Third: at(n, ir.Node{Op: ir.Throw})})
	case "break_statement":
		return named(ir.Break, n, "")
	case "continue_statement":
		return named(ir.Break, n, "continue")
	case "global_statement", "nonlocal_statement":
		out := sequence(n)
		for name := range n.Children() {
			out.List = append(out.List, leaf(ir.Outer, name))
		}
		return out
	case "import_statement", "import_from_statement":
		return p.imports(n)
	}
	return p.list(ir.Opaque, n)
}

// chain hangs each arm on the "else" of the one before.
func (p python) chain(first *ir.Node, arms []*ir.Node) *ir.Node {
	if room := max(0, maxDepth-p.depth); len(arms) > room {
		p.tooDeep()
		arms = arms[:room]
	}
	last := first
	for _, arm := range slices.DeleteFunc(arms, func(n *ir.Node) bool { return n == nil }) {
		last.Third, last = arm, arm
	}
	return first
}

func (p python) match(n syntax.Node) *ir.Node {
	subject := p.field(n, "subject")
	var arms []*ir.Node
	for clause := range n.Field("body").Children() {
		if clause.Kind() != "case_clause" {
			continue
		}
		condition := at(clause, ir.Node{})
		pattern := clause.First().First()
		options := []syntax.Node{pattern}
		if pattern.Kind() == "union_pattern" {
			options = slices.Collect(pattern.Children())
		}
		labels := at(clause, ir.Node{Op: ir.Array})
		for _, option := range options {
			if option.Kind() == "string" || option.Kind() == "dotted_name" && strings.Contains(option.Text(), ".") {
				labels.List = append(labels.List, p.of(option))
			}
		}
		if len(labels.List) == len(options) {
			condition = binary(clause, subject, "in", labels)
		}
		arms = append(arms, at(clause, ir.Node{Op: ir.If, First: condition, Second: p.field(clause, "consequence")}))
	}
	if len(arms) == 0 {
		return subject
	}
	return p.chain(arms[0], arms[1:])
}

func (p python) imports(n syntax.Node) *ir.Node {
	out := sequence(n)
	from := n.Field("module_name")
	for child := range n.Children() {
		name, alias := child.Text(), child.Text()
		if child.Kind() == "aliased_import" {
			name, alias = child.Field("name").Text(), child.Field("alias").Text()
		}
		switch {
		case child.Kind() == "wildcard_import":
			out.List = append(out.List, at(n, ir.Node{Op: ir.Export, First: named(ir.Import, n, from.Text())}))
		case child.Role() != "name":
		case from.Exists():
			out.List = append(out.List, link(child, alias, named(ir.Import, n, from.Text()), name))
		default:
			if name == alias { // "import a.b" binds a
				out.List = append(out.List, named(ir.Import, n, name))
				name, _, _ = strings.Cut(name, ".")
				alias = name
			}
			out.List = append(out.List, at(child, ir.Node{
				Op:     ir.Assign,
				First:  named(ir.Name, child, alias),
				Second: named(ir.Import, n, name),
			}))
		}
	}
	return out
}
