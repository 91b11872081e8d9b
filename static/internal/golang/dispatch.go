package golang

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// dispatchers finds the handlers that serve several tools, and tell this one by the name in the request.
func (x *index) dispatchers(name string) (found []ast.Node) {
	isRequest := func(p *ast.Field) bool { return x.sdkName(p.Type) == "CallToolRequest" }
	for c := range x.root.Preorder((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		signature, body := partsOf(c.Node())
		if body != nil && slices.ContainsFunc(signature.Params.List, isRequest) && x.asksForName(body, name) {
			found = append(found, c.Node())
		}
	}
	return found
}

// asksForName reports whether a body reads the name in a request, and holds the given one.
func (x *index) asksForName(body *ast.BlockStmt, name string) bool {
	readsName, holdsName := false, false
	for node := range ast.Preorder(body) {
		if field, ok := node.(*ast.SelectorExpr); ok && field.Sel.Name == "Name" {
			readsName = readsName || strings.HasSuffix(types.ExprString(field.X), ".Params")
		}
		if e, ok := node.(ast.Expr); ok {
			holdsName = holdsName || spells(x.info.Types[e].Value, name)
		}
	}
	return readsName && holdsName
}

func spells(v constant.Value, text string) bool {
	return v != nil && v.Kind() == constant.String && constant.StringVal(v) == text
}

// isForOtherTools reports whether a test of the name in the request keeps this tool from going one way.
func (f *frame) isForOtherTools(from, to *ssa.BasicBlock) bool {
	branch, ok := from.Instrs[len(from.Instrs)-1].(*ssa.If)
	if !ok || f.tool == nil || f.tool.kind != "Tool" {
		return false
	}
	test, ok := branch.Cond.(*ssa.BinOp)
	if !ok || test.Op != token.EQL && test.Op != token.NEQ {
		return false
	}
	name, ok := test.Y.(*ssa.Const)
	if !ok || !isCalledName(test.X) {
		return false
	}
	holds := spells(name.Value, f.tool.Name) == (test.Op == token.EQL)
	if holds {
		return to != from.Succs[0]
	}
	return to != from.Succs[1]
}

// isCalledName reports whether a value is the tool's name, as a request gives it.
func isCalledName(v ssa.Value) bool {
	load, ok := v.(*ssa.UnOp)
	if !ok {
		return false
	}
	field, ok := load.X.(*ssa.FieldAddr)
	if !ok || !strings.HasPrefix(sdkType(field.X.Type()), "CallToolParams") {
		return false
	}
	return fieldOf(field.X.Type(), field.Field).name == "Name"
}
