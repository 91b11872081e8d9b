package golang

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// tool is a tool's definition and the functions that serve it.
type tool struct {
	hint.Tool
	pos      token.Pos  // of the expression that defines it
	handlers []ast.Node // each a *ast.FuncDecl or *ast.FuncLit
	// wrapped holds the functions that its handlers capture, by where the variable is declared.
	wrapped map[token.Pos]ast.Node
	// schema says what the schema alone makes an argument safe from.
	schema map[string]taint.Marks
	// kind is the SDK's type for it. Prompts and resources are followed as tools are.
	kind string
	// openURI is set for a resource template that lets reserved characters through.
	openURI bool
	traits  taint.Traits
}

// registration is a place where a definition stands beside what may be its handler.
type registration struct {
	beside  []ast.Expr
	binding binding // of the function that made the definition
}

// tools finds every tool, and the definitions whose names could not be worked out.
func (x *index) tools() (found []*tool, unnamed []rules.Location) {
	registrations := x.registrations()
	for c := range x.root.Preorder((*ast.CallExpr)(nil), (*ast.CompositeLit)(nil)) {
		definition := c.Node().(ast.Expr)
		name, kind := x.nameOf(definition)
		if name == nil {
			continue
		}
		sites, byName := registrations[definition], map[string]*tool{}
		if len(sites) == 0 {
			sites = []registration{{}}
		}
		x.expand(name, func(text string, q *question) {
			t := byName[text]
			if t == nil {
				t = &tool{schema: map[string]taint.Marks{}, kind: kind, pos: definition.Pos()}
				t.Name, t.Definition = text, x.locate(definition.Pos(), name.End())
				if q.binding != nil {
					at := q.origin(name)
					t.Definition = x.locate(at.Pos(), at.End())
				}
				byName[text], found = t, append(found, t)
				q.describe(t, definition)
				t.openURI = kind == "ResourceTemplate" && strings.Contains(q.text(templateOf(definition), 0), "{+")
			}
			for _, site := range sites {
				if agree(site.binding, q.binding) {
					for _, e := range site.beside {
						q.fuel = maxExpansions
						q.handlers(t, e, 0)
					}
				}
			}
			if len(t.handlers) == 0 && kind == "Tool" {
				t.handlers = x.siblingHandlers(c)
			}
			if len(t.handlers) == 0 && kind == "Tool" {
				t.handlers = x.dispatchers(text)
			}
		})
		if len(byName) == 0 && kind == "Tool" && len(registrations[definition]) > 0 {
			unnamed = append(unnamed, x.locate(definition.Pos(), token.NoPos))
		}
	}
	if len(found)+len(unnamed) == 0 {
		found = x.tableTools()
	}
	for _, t := range found {
		for _, handler := range t.handlers {
			x.readHandler(t, handler)
		}
	}
	return found, unnamed
}

func agree(a, b binding) bool {
	for obj, e := range a {
		if other := b[obj]; other != nil && other != e {
			return false
		}
	}
	return true
}

func isKind(name string) bool { return listed("Tool Prompt Resource ResourceTemplate", name) }

// nameOf returns the name in a definition and its kind, or nil for any other expression.
func (x *index) nameOf(e ast.Expr) (name ast.Expr, kind string) {
	switch n := e.(type) {
	case *ast.CallExpr:
		kind, isNew := strings.CutPrefix(strings.TrimSuffix(x.sdkName(n.Fun), "WithRawSchema"), "New")
		at := 0
		if strings.HasPrefix(kind, "Resource") {
			at = 1 // after the address
		}
		if isNew && isKind(kind) && len(n.Args) > at {
			return n.Args[at], kind
		}
	case *ast.CompositeLit:
		kind = x.sdkName(n.Type)
		if kind == "" {
			kind = x.kindOf(x.info.TypeOf(n))
		}
		if isKind(kind) {
			return member(n, "Name"), kind
		}
	}
	return nil, ""
}

func templateOf(definition ast.Expr) ast.Expr {
	if literal, ok := definition.(*ast.CompositeLit); ok {
		return member(literal, "URITemplate")
	}
	return definition.(*ast.CallExpr).Args[0]
}

// kindOf is sdkType, and also knows the Tool of any other SDK.
func (x *index) kindOf(t types.Type) string {
	if pkg, name := declarationOf(t); name == "Tool" && x.isOtherSDK(pkg) {
		return name
	}
	return sdkType(t)
}

// sdkType returns the name of a type of an SDK, or "".
func sdkType(t types.Type) string {
	if pkg, name := declarationOf(t); pkg != nil && isSDK(pkg.Path()) {
		return name
	}
	return ""
}

// declarationOf returns the package and the name of a type, or of what it points to.
func declarationOf(t types.Type) (*types.Package, string) {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Obj().Pkg(), named.Obj().Name()
	}
	return nil, ""
}

func member(literal *ast.CompositeLit, name string) ast.Expr {
	for _, e := range literal.Elts {
		if pair, ok := e.(*ast.KeyValueExpr); ok {
			if key, ok := pair.Key.(*ast.Ident); ok && key.Name == name {
				return pair.Value
			}
		}
	}
	return nil
}

// registrations finds the calls, literals and returns that hold a definition
// among other things. That covers AddTool, ServerTool, constructors that return
// a tool and its handler, and a project's own wrappers of them all.
func (x *index) registrations() map[ast.Expr][]registration {
	out := map[ast.Expr][]registration{}
	for c := range x.root.Preorder((*ast.CallExpr)(nil), (*ast.CompositeLit)(nil), (*ast.ReturnStmt)(nil)) {
		var operands []ast.Expr
		switch n := c.Node().(type) {
		case *ast.CallExpr:
			operands = n.Args
		case *ast.ReturnStmt:
			operands = n.Results
		case *ast.CompositeLit:
			for _, e := range n.Elts {
				if pair, ok := e.(*ast.KeyValueExpr); ok {
					e = pair.Value
				}
				operands = append(operands, e)
			}
		}
		const most = 8
		for i := 0; len(operands) > 1 && len(operands) <= most && i < len(operands); i++ {
			if definition, b := x.definition(operands[i]); definition != nil {
				others := slices.Delete(slices.Clone(operands), i, i+1)
				out[definition] = append(out[definition], registration{others, b})
			}
		}
	}
	return out
}

// definition follows an expression to the definition that it stands for.
func (x *index) definition(e ast.Expr) (ast.Expr, binding) {
	q := &question{index: x}
	for range 3 {
		if t := x.info.TypeOf(e); t != nil && !isKind(x.kindOf(t)) && !isInvalid(t) {
			break
		}
		e = q.origin(e)
		if name, _ := x.nameOf(e); name != nil {
			return e, q.binding
		}
		call, ok := e.(*ast.CallExpr)
		if !ok || x.functions[x.object(call.Fun)] == nil {
			break
		}
		returned := results(x.functions[x.object(call.Fun)].Body)
		if len(returned) != 1 {
			break
		}
		e, q.binding = returned[0], q.binding.with(x.bind(call))
	}
	return nil, nil
}

// isInvalid reports whether a type, or what it points to or starts with, comes from a missing package.
func isInvalid(t types.Type) bool {
	if tuple, ok := t.(*types.Tuple); ok && tuple.Len() > 0 {
		t = tuple.At(0).Type()
	}
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return t == types.Typ[types.Invalid]
}

// handlers adds the functions that an expression stands for. For a call, those
// are what it returns and what it wraps.
func (q *question) handlers(t *tool, e ast.Expr, depth int) {
	q.fuel--
	if depth > 4 || q.fuel < 0 {
		return
	}
	if kind := q.info.TypeOf(e); kind != nil && kind != types.Typ[types.Invalid] {
		if _, ok := kind.Underlying().(*types.Signature); !ok && kind.Underlying() != types.Typ[types.Invalid] {
			return
		}
	}
	var handler ast.Node
	switch n := q.origin(e).(type) {
	case *ast.FuncLit:
		handler = n
	case *ast.CallExpr:
		inner := n.Args
		if f := q.functions[q.object(n.Fun)]; f != nil {
			inner = slices.Concat(inner, results(f.Body))
		}
		for _, e := range inner {
			q.handlers(t, e, depth+1)
		}
	default:
		if f := q.functions[q.object(n)]; f != nil {
			handler = f
		}
	}
	if handler != nil && !slices.Contains(t.handlers, handler) {
		if signature, _ := partsOf(handler); len(signature.Params.List) > 0 && !q.isFactory(signature) {
			t.handlers = append(t.handlers, handler)
			q.noteWrapped(t, handler)
		}
	}
}

// noteWrapped finds the functions that were given to a helper which registers one handler for all its tools.
func (q *question) noteWrapped(t *tool, handler ast.Node) {
	for node := range ast.Preorder(handler) {
		name, isName := node.(*ast.Ident)
		if !isName || q.binding[q.object(name)] == nil {
			continue
		}
		if t.wrapped == nil {
			t.wrapped = map[token.Pos]ast.Node{}
		}
		given, declared := q.origin(name), q.object(name).Pos()
		if literal, ok := given.(*ast.FuncLit); ok {
			t.wrapped[declared] = literal
		} else if f := q.functions[q.object(given)]; f != nil {
			t.wrapped[declared] = f
		}
	}
}

// isFactory tells a function that makes a client from a context from a handler.
func (x *index) isFactory(signature *ast.FuncType) bool {
	importPath, _ := x.qualified(signature.Params.List[len(signature.Params.List)-1].Type)
	return importPath == "context"
}

func partsOf(handler ast.Node) (*ast.FuncType, *ast.BlockStmt) {
	if f, ok := handler.(*ast.FuncDecl); ok {
		return f.Type, f.Body
	}
	return handler.(*ast.FuncLit).Type, handler.(*ast.FuncLit).Body
}

// siblingHandlers serves a type with one method for the definition and one for calls.
func (x *index) siblingHandlers(definition inspector.Cursor) (out []ast.Node) {
	for c := range definition.Enclosing((*ast.FuncDecl)(nil)) {
		f, ok := x.object(c.Node().(*ast.FuncDecl).Name).(*types.Func)
		if !ok || f.Signature().Recv() == nil {
			return nil
		}
		receiver := f.Signature().Recv().Type()
		if pointer, ok := receiver.(*types.Pointer); ok {
			receiver = pointer.Elem()
		}
		named, ok := receiver.(*types.Named)
		isRequest := func(p *ast.Field) bool { return x.sdkName(p.Type) == "CallToolRequest" }
		for i := 0; ok && i < named.NumMethods(); i++ {
			method := x.functions[named.Method(i).Origin()]
			if method != nil && slices.ContainsFunc(method.Type.Params.List, isRequest) {
				out = append(out, method)
			}
		}
	}
	if len(out) > 1 {
		return nil
	}
	return out
}
