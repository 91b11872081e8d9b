package golang

import (
	"context"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"sync"

	"golang.org/x/tools/go/callgraph/vta"
	"golang.org/x/tools/go/ssa"

	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// Bounds on the work for one tool, and for the code that runs before any.
const (
	maxDepth  = 16
	toolFuel  = 400_000
	setupFuel = 2_000_000
)

// program is a project in SSA form, and the state that its set-up code leaves.
type program struct {
	*project
	ctx       context.Context
	name      string
	ssa       *ssa.Program
	own       []*ssa.Package
	functions map[*ssa.Function]bool
	bySyntax  map[ast.Node]*ssa.Function
	orders    map[*ssa.Function][]*ssa.BasicBlock
	callees   map[ssa.CallInstruction][]*ssa.Function // made when first needed
	handlers  map[ast.Node]bool                       // of every tool
	traits    taint.Traits
	roles     map[*types.Func]libraryFunction

	globals  map[*ssa.Global]*cell
	fields   map[*types.Var]*cell // everything that set-up stores in a field
	captured map[*ssa.Function][]value
}

// run is the interpretation of one tool's handlers, or of the set-up code.
type run struct {
	*program
	tool      *tool // nil for set-up
	fuel      int
	flows     []taint.Flow
	constants map[string][]string
	// plain holds the results of calls that were given nothing of interest.
	plain map[*ssa.Function][]value
	// authenticates and checksAddress are set by what the tool does anywhere.
	authenticates, checksAddress bool
	// hasOutsideContent is set once it has opened a caller's file or made a request, and unpacks
	// once it has then opened an archive.
	hasOutsideContent, unpacks bool
	// minded holds what the tool has in mind about each value, wherever it tests that.
	minded  facts
	problem string
}

// build turns the packages that have types into SSA form.
func build(ctx context.Context, p *project, name string) *program {
	prog := &program{
		project:   p,
		ctx:       ctx,
		name:      name,
		ssa:       ssa.NewProgram(p.fset, ssa.InstantiateGenerics|ssa.BuildSerially),
		functions: map[*ssa.Function]bool{},
		bySyntax:  map[ast.Node]*ssa.Function{},
		orders:    map[*ssa.Function][]*ssa.BasicBlock{},
		roles:     map[*types.Func]libraryFunction{},
		globals:   map[*ssa.Global]*cell{},
		fields:    map[*types.Var]*cell{},
		captured:  map[*ssa.Function][]value{},
	}
	for _, text := range p.sources {
		prog.traits.Read(text)
	}
	for _, u := range p.packages {
		if u.typed {
			prog.own = append(prog.own, prog.ssa.CreatePackage(u.types, u.files, &u.info, true))
		}
	}
	for _, pkg := range prog.own {
		prog.declare(pkg.Pkg.Imports())
	}
	for _, pkg := range prog.own {
		pkg.Build()
	}
	for _, u := range p.packages {
		for _, file := range u.files {
			for _, decl := range file.Decls {
				if d, ok := decl.(*ast.FuncDecl); ok && u.typed {
					if f, ok := p.info.Defs[d.Name].(*types.Func); ok {
						prog.collect(prog.ssa.FuncValue(f))
					}
				}
			}
		}
	}
	return prog
}

// startBuilding builds while the caller reads syntax. The function that it
// returns waits, and passes any panic on to its own caller.
func startBuilding(ctx context.Context, p *project, name string) func() *program {
	built := sync.OnceValue(func() *program { return build(ctx, p, name) })
	isSDKPackage := func(pkg *types.Package) bool { return isSDK(pkg.Path()) }
	usesSDK := func(u *unit) bool { return u.typed && slices.ContainsFunc(u.types.Imports(), isSDKPackage) }
	if slices.ContainsFunc(p.packages, usesSDK) {
		go func() {
			defer func() { _ = recover() }() // built repeats it
			built()
		}()
	}
	return built
}

// setUp interprets the code that runs before any tool.
func (p *program) setUp(tools []*tool) {
	p.handlers = map[ast.Node]bool{}
	for _, t := range tools {
		for _, handler := range t.handlers {
			p.handlers[handler] = true
		}
	}
	setup := p.newRun(nil, setupFuel)
	for _, entry := range []string{"init", "main"} {
		for _, pkg := range p.own {
			if fn := pkg.Func(entry); fn != nil {
				p.collect(fn)
				setup.enter(nil, closure{fn: fn}, nil)
			}
		}
	}
}

func (p *program) declare(packages []*types.Package) {
	for _, pkg := range packages {
		if p.ssa.Package(pkg) == nil {
			p.ssa.CreatePackage(pkg, nil, nil, true)
			p.declare(pkg.Imports())
		}
	}
}

// collect notes a function, and the closures, wrappers and instances that it uses.
func (p *program) collect(fn *ssa.Function) {
	if fn == nil || fn.Blocks == nil || p.functions[fn] {
		return
	}
	p.functions[fn] = true
	if syntax := fn.Syntax(); syntax != nil && (p.bySyntax[syntax] == nil || len(fn.TypeArgs()) == 0) {
		p.bySyntax[syntax] = fn
	}
	var operands []*ssa.Value
	for _, block := range fn.Blocks {
		for _, instruction := range block.Instrs {
			operands = instruction.Operands(operands[:0])
			for _, operand := range operands {
				if used, ok := (*operand).(*ssa.Function); ok {
					p.collect(used)
				}
			}
		}
	}
}

// capture keeps what a closure holds after set-up. The functions among that are
// left out, since one wrapper holds a different one for each tool.
func (p *program) capture(c closure) {
	bindings := slices.Clone(c.bindings)
	for i, variable := range c.fn.FreeVars {
		t := variable.Type()
		if pointer, ok := t.(*types.Pointer); ok {
			t = pointer.Elem()
		}
		if _, ok := t.Underlying().(*types.Signature); ok {
			bindings[i] = unknown
		}
	}
	p.captured[c.fn] = bindings
}

// possibleCallees answers from the call graph where the value itself is unknown.
func (p *program) possibleCallees(call ssa.CallInstruction) []*ssa.Function {
	if p.callees == nil {
		p.callees = map[ssa.CallInstruction][]*ssa.Function{}
		for _, node := range vta.CallGraph(p.functions, nil).Nodes {
			for _, edge := range node.Out {
				p.callees[edge.Site] = append(p.callees[edge.Site], edge.Callee.Func)
			}
		}
		for _, callees := range p.callees {
			slices.SortFunc(callees, func(a, b *ssa.Function) int { return int(a.Pos() - b.Pos()) })
		}
	}
	return p.callees[call]
}

// order lists a function's blocks so that each follows its predecessors, loops
// aside, and a loop's body comes before its exit.
func (p *program) order(fn *ssa.Function) []*ssa.BasicBlock {
	if p.orders[fn] == nil {
		var out []*ssa.BasicBlock
		seen := make([]bool, len(fn.Blocks))
		var visit func(b *ssa.BasicBlock)
		visit = func(b *ssa.BasicBlock) {
			seen[b.Index] = true
			for _, next := range slices.Backward(b.Succs) {
				if !seen[next.Index] {
					visit(next)
				}
			}
			out = append(out, b)
		}
		visit(fn.Blocks[0])
		slices.Reverse(out)
		p.orders[fn] = out
	}
	return p.orders[fn]
}

func (p *program) newRun(t *tool, fuel int) *run {
	return &run{program: p, tool: t, fuel: fuel, minded: facts{}, plain: map[*ssa.Function][]value{}}
}

// follow interprets a tool's handlers with tainted arguments.
func (p *program) follow(t *tool) *run {
	t.traits = p.traits
	r := p.newRun(t, toolFuel)
	r.problem = "its handler was not found in the source"
	for _, handler := range t.handlers {
		fn := p.bySyntax[handler]
		if fn == nil {
			continue
		}
		r.problem = ""
		args := make([]value, len(fn.Params))
		for i, parameter := range fn.Params {
			args[i] = unknown
			name := sdkType(parameter.Type())
			isRequest := listed("CallToolRequest GetPromptRequest ReadResourceRequest ServerRequest", name)
			isTypedInput := i == len(args)-1 && name == "" && t.kind == "Tool"
			if isRequest && t.kind != "Resource" || isTypedInput {
				args[i] = r.arguments(parameter.Type(), parameter.Pos())
			}
		}
		r.enter(nil, closure{fn, r.capturedBy(fn)}, args)
	}
	if r.fuel < 0 {
		r.problem = "it reaches too much code to be followed to the end"
	}
	return r
}

// capturedBy returns what a handler holds, with the functions that it wraps for this tool.
func (r *run) capturedBy(handler *ssa.Function) []value {
	bindings := slices.Repeat([]value{unknown}, len(handler.FreeVars))
	copy(bindings, r.captured[handler])
	for i, variable := range handler.FreeVars {
		syntax := r.tool.wrapped[variable.Pos()]
		fn := r.bySyntax[syntax]
		if isFollowedByItself := slices.Contains(r.tool.handlers, syntax); fn == nil || isFollowedByItself {
			continue
		}
		held := value{text: taint.Hole, closures: []closure{{fn, r.captured[fn]}}}
		bindings[i] = pointerTo(&cell{writes: []write{{value: held, frame: &frame{run: r}}}})
	}
	return bindings
}

func (r *run) arguments(t types.Type, pos token.Pos) value {
	all := value{text: taint.Input, taints: []tainted{{trail: &step{pos, "The caller supplies the arguments.", nil}}}}
	if _, ok := t.Underlying().(*types.Pointer); ok {
		return pointerTo(&cell{writes: []write{{value: all, frame: &frame{run: r}}}})
	}
	return all
}
