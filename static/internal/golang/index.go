package golang

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"path"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// Bounds on following names to their values.
const (
	maxHops       = 10
	maxExpansions = 5000
)

// index answers questions about syntax. It works with incomplete types.
type index struct {
	*project
	root      inspector.Cursor
	values    map[types.Object]ast.Expr // a variable's first value
	functions map[types.Object]*ast.FuncDecl
	// uses lists, for a parameter or field, the values that it and its fellows
	// get at each call or in each composite literal.
	uses map[types.Object][]binding
	// fuel bounds the work of one question.
	fuel int
}

// binding gives values to parameters or fields.
type binding map[types.Object]ast.Expr

func (b binding) with(more binding) binding {
	out := binding{}
	maps.Copy(out, b)
	maps.Copy(out, more)
	return out
}

func newIndex(p *project) *index {
	var files []*ast.File
	for _, u := range p.packages {
		files = append(files, u.files...)
	}
	x := &index{
		project:   p,
		root:      inspector.New(files).Root(),
		values:    map[types.Object]ast.Expr{},
		functions: map[types.Object]*ast.FuncDecl{},
		uses:      map[types.Object][]binding{},
	}
	for c := range x.root.Preorder((*ast.FuncDecl)(nil), (*ast.AssignStmt)(nil), (*ast.ValueSpec)(nil)) {
		switch n := c.Node().(type) {
		case *ast.FuncDecl:
			if obj := x.object(n.Name); obj != nil && n.Body != nil {
				x.functions[obj] = n
			}
		case *ast.AssignStmt:
			for i, left := range n.Lhs {
				x.assign(left, n.Rhs, i)
			}
		case *ast.ValueSpec:
			for i, name := range n.Names {
				x.assign(name, n.Values, i)
			}
		}
	}
	for c := range x.root.Preorder((*ast.CallExpr)(nil), (*ast.CompositeLit)(nil)) {
		b := x.bind(c.Node())
		for obj := range b {
			x.uses[obj] = append(x.uses[obj], b)
		}
	}
	return x
}

func (x *index) assign(left ast.Expr, values []ast.Expr, i int) {
	if name, ok := left.(*ast.Ident); ok && i < len(values) {
		if obj := x.object(name); obj != nil && x.values[obj] == nil {
			x.values[obj] = values[i]
		}
	}
}

// bind pairs a call's arguments with parameters, or a literal's values with fields.
func (x *index) bind(n ast.Node) binding {
	var b binding
	switch n := n.(type) {
	case *ast.CallExpr:
		if parameters := x.parameters(n.Fun); parameters != nil {
			b = binding{}
			for i, arg := range n.Args[:min(len(n.Args), parameters.Len())] {
				b[parameters.At(i)] = arg
			}
		}
	case *ast.CompositeLit:
		fields := structOf(x.info.TypeOf(n))
		b = binding{}
		for i := 0; fields != nil && i < len(n.Elts); i++ {
			if pair, ok := n.Elts[i].(*ast.KeyValueExpr); ok {
				b[x.object(pair.Key)] = pair.Value
			} else if i < fields.NumFields() {
				b[fields.Field(i)] = n.Elts[i]
			}
		}
	}
	delete(b, nil)
	return b
}

// parameters returns those of a function or closure of the project.
func (x *index) parameters(fun ast.Expr) *types.Tuple {
	obj := x.object(fun)
	t := types.Type(nil)
	if literal, ok := x.values[obj].(*ast.FuncLit); ok {
		t = x.info.TypeOf(literal)
	} else if x.functions[obj] != nil {
		t = obj.Type()
	}
	if signature, ok := t.(*types.Signature); ok {
		return signature.Params()
	}
	return nil
}

func structOf(t types.Type) *types.Struct {
	if t == nil {
		return nil
	}
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	s, _ := t.Underlying().(*types.Struct)
	return s
}

// bare strips parentheses, address operators and type arguments.
func bare(e ast.Expr) ast.Expr {
	for {
		switch n := e.(type) {
		case *ast.ParenExpr:
			e = n.X
		case *ast.UnaryExpr:
			e = n.X
		case *ast.StarExpr:
			e = n.X
		case *ast.IndexExpr:
			e = n.X
		case *ast.IndexListExpr:
			e = n.X
		default:
			return e
		}
	}
}

func (x *index) object(e ast.Expr) types.Object {
	var obj types.Object
	switch n := bare(e).(type) {
	case *ast.Ident:
		obj = x.info.ObjectOf(n)
	case *ast.SelectorExpr:
		obj = x.info.ObjectOf(n.Sel)
	}
	if f, ok := obj.(*types.Func); ok {
		return f.Origin()
	}
	return obj
}

// qualified splits pkg.Name into import path and name, even if the package is missing.
func (x *index) qualified(e ast.Expr) (importPath, name string) {
	if selector, ok := bare(e).(*ast.SelectorExpr); ok {
		if pkg, ok := x.object(selector.X).(*types.PkgName); ok {
			return unversioned(pkg.Imported().Path()), selector.Sel.Name
		}
	}
	return "", ""
}

// sdkName returns the name of an SDK's function or type, or "".
func (x *index) sdkName(e ast.Expr) string {
	if importPath, name := x.qualified(e); isSDK(importPath) {
		return name
	}
	return ""
}

func (x *index) known(call *ast.CallExpr) libraryFunction {
	importPath, name := x.qualified(call.Fun)
	return libraryFunctions[importPath+"."+name]
}

// results returns the expressions that a function returns.
func results(body *ast.BlockStmt) (out []ast.Expr) {
	ast.Inspect(body, func(n ast.Node) bool {
		if r, ok := n.(*ast.ReturnStmt); ok {
			out = append(out, r.Results...)
		}
		_, nested := n.(*ast.FuncLit)
		return !nested
	})
	return out
}

// question resolves expressions under one binding.
type question struct {
	*index
	binding binding
	// open is a parameter or field that stood in the way of an answer.
	open types.Object
}

// origin follows names to the expression that gives their value.
func (q *question) origin(e ast.Expr) ast.Expr {
	for range maxHops {
		e = bare(e)
		obj := q.object(e)
		next := q.binding[obj]
		if next == nil {
			next = q.values[obj]
		}
		if next == nil {
			if q.open == nil && len(q.uses[obj]) > 0 {
				q.open = obj
			}
			break
		}
		e = next
	}
	return e
}

// text returns a string's value, with a hole for each part that is unknown.
func (q *question) text(e ast.Expr, depth int) string {
	q.fuel--
	if e == nil || depth > maxHops || q.fuel < 0 {
		return taint.Hole
	}
	e = q.origin(e)
	if c := q.info.Types[e].Value; c != nil && c.Kind() == constant.String {
		return constant.StringVal(c)
	}
	switch n := e.(type) {
	case *ast.BasicLit:
		if s, err := strconv.Unquote(n.Value); err == nil {
			return s
		}
	case *ast.BinaryExpr:
		if n.Op == token.ADD {
			return bounded(q.text(n.X, depth) + q.text(n.Y, depth+1))
		}
	case *ast.CallExpr:
		return bounded(q.callText(n, depth+1))
	}
	return taint.Hole
}

func bounded(s string) string {
	const longest = 64 << 10
	return s[:min(len(s), longest)]
}

func (q *question) callText(call *ast.CallExpr, depth int) string {
	var parts []string
	for _, arg := range call.Args {
		parts = append(parts, q.text(arg, depth))
	}
	switch role := q.known(call).Role; {
	case role == roleHome, role == roleGetenv && len(parts) == 1 && parts[0] == "HOME":
		return "~"
	case len(parts) == 0:
	case role == roleJoinPath:
		return path.Join(parts...)
	case role == roleFormat:
		pieces, _ := splitFormat(parts[0])
		for i := range pieces[1:] {
			if i+1 < len(parts) {
				pieces[i] += parts[i+1]
			} else {
				pieces[i] += taint.Hole
			}
		}
		return strings.Join(pieces, "")
	case role == roleSame, role == roleCleanPath:
		return parts[0]
	case q.info.Types[call.Fun].IsType(), strings.HasSuffix(types.ExprString(call.Fun), "RawMessage"): // a conversion
		return parts[0]
	}
	if f := q.functions[q.object(call.Fun)]; f != nil {
		if returned := results(f.Body); len(returned) == 1 {
			return (&question{index: q.index, binding: q.binding.with(q.bind(call))}).text(returned[0], depth)
		}
	}
	return taint.Hole
}

// expand calls found with each value that a string takes: once if it is
// constant, else once for each call of the wrapper or row of the table that
// supplies it. It reports whether there was any.
func (x *index) expand(e ast.Expr, found func(text string, q *question)) bool {
	queue, some := []binding{nil}, false
	for i := 0; i < len(queue) && i < maxExpansions; i++ {
		q := &question{index: x, binding: queue[i]}
		x.fuel = maxExpansions
		if text := q.text(e, 0); !strings.Contains(text, taint.Hole) {
			found(text, q)
			some = true
		} else if len(queue) < maxExpansions {
			for _, use := range x.uses[q.open] {
				queue = append(queue, queue[i].with(use))
			}
		}
	}
	return some
}
