package golang

import (
	"go/ast"
	"go/types"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// row is an entry of a project's own table of tools.
type row struct {
	name, description ast.Expr
	others            []ast.Expr // its handler and its schema are among these
}

// tableTools finds the tools of a server that speaks the protocol without an SDK.
// Commands of a command line have the same shape, so a row counts only in a
// project that answers tools/list.
func (x *index) tableTools() (found []*tool) {
	if !x.answersListing() {
		return nil
	}
	for c := range x.root.Preorder((*ast.CompositeLit)(nil)) {
		literal := c.Node().(*ast.CompositeLit)
		r := x.rowOf(literal)
		if entry, ok := c.Parent().Node().(*ast.KeyValueExpr); ok && r.name == nil && x.isText(entry.Key) {
			r.name = entry.Key
		}
		if r.name == nil || r.description == nil {
			continue
		}
		x.expand(r.name, func(name string, q *question) {
			at := q.origin(r.name)
			t := &tool{Tool: hint.Tool{Name: name, Definition: x.locate(at.Pos(), at.End())}, kind: "Tool"}
			t.pos, t.schema = literal.Pos(), map[string]taint.Marks{}
			q.describe(t, literal)
			q.fuel = maxExpansions
			t.Description = strings.ReplaceAll(q.text(r.description, 0), taint.Hole, "")
			for _, e := range r.others {
				q.handlers(t, e, 0)
			}
			if len(t.handlers) > 0 {
				found = append(found, t)
			}
		})
	}
	return found
}

func (x *index) answersListing() bool {
	for c := range x.root.Preorder((*ast.BasicLit)(nil)) {
		if c.Node().(*ast.BasicLit).Value == `"tools/list"` {
			return true
		}
	}
	return false
}

func (x *index) isText(e ast.Expr) bool { return x.info.Types[e].Value != nil }

func (x *index) rowOf(literal *ast.CompositeLit) (r row) {
	fields := structOf(x.info.TypeOf(literal))
	if fields == nil {
		return r
	}
	values := x.bind(literal)
	for field := range fields.Fields() {
		value := values[types.Object(field)]
		switch name := strings.ToLower(field.Name()); {
		case value == nil:
		case name == "name":
			r.name = value
		case name == "description" || name == "desc":
			r.description = value
		default:
			r.others = append(r.others, value)
		}
	}
	return r
}
