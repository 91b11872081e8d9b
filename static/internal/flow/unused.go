package flow

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
)

// This file finds the top-level declarations that no running code names, as a
// bundler does. It goes by names and not by evaluation, because evaluation gives
// up on intricate code, and a registration that it missed proves nothing. All
// declarations of one name count as one, which can only keep more of them in use.

const (
	// A larger file is a bundle, from which unused code has been removed already.
	maxUsageBytes = 1 << 20

	entryFiles = "index main server cli app __init__ __main__"
	// reflection names the ways to reach a declaration without spelling its name.
	reflection = "import_module __import__ spec_from_file_location iter_modules walk_packages " +
		"getmembers globals __subclasses__ __init_subclass__"
)

// startsServer matches code that a manifest or a host program may call from outside.
var startsServer = regexp.MustCompile(`\b(McpServer|MCPServer|Server|FastMCP)\(|\.(run|connect|listen|start)\(`)

// declaration is a top-level name whose value does nothing until it is used.
type declaration struct {
	site
	used bool
}

type usage struct {
	*engine
	named      map[string][]*declaration
	inModule   map[*module][]*declaration
	namespaces map[string][]*module // the modules that a name may stand for
	toolNodes  map[*ir.Node]bool
	usedNames  map[string]bool
	usedWhole  map[*module]bool
	queue      []site // code that runs, and has yet to be searched for names
	reflects   bool
}

// markUnregistered sets Unregistered on each definition that lies in unused code.
func (e *engine) markUnregistered() {
	u := e.findUsage()
	inUse := func(t *tool) bool { return !u.isUnused(t.site) }
	// With no tool in use, the server is started by code that was not read.
	if u.reflects || !slices.ContainsFunc(e.tools, inUse) {
		return
	}
	for _, t := range e.tools {
		t.Unregistered = u.isUnused(t.site) && !u.isDispatched(t.Name)
	}
	for _, o := range e.offers {
		o.Unregistered = u.isUnused(o.site)
	}
}

func (u *usage) isDispatched(name string) bool {
	return slices.ContainsFunc(u.dispatchers, func(d *dispatcher) bool {
		return slices.Contains(d.names, name) && !u.isUnused(d.site)
	})
}

func (u *usage) isUnused(at site) bool {
	return at.node != nil && slices.ContainsFunc(u.inModule[at.module], func(d *declaration) bool {
		return !d.used && holds(d.node, at.node) && !runsAtOnce(d.node, at.node)
	})
}

func holds(outer, inner *ir.Node) bool { return outer.Start <= inner.Start && inner.End <= outer.End }

// runsAtOnce reports whether part lies in code that is run to make a declaration's value.
func runsAtOnce(value, part *ir.Node) bool {
	return slices.ContainsFunc(eagerParts(value), func(eager *ir.Node) bool { return holds(eager, part) })
}

// eagerParts lists the parts of a value that may have an effect as soon as it is made.
func eagerParts(n *ir.Node) (eager []*ir.Node) {
	if n == nil {
		return nil
	}
	switch n.Op {
	case ir.Func, ir.Name, ir.String, ir.Number, ir.Bool, ir.Null, ir.Regex:
		return nil
	case ir.Object, ir.Array, ir.Pair, ir.Spread, ir.Member, ir.Class:
		for _, part := range append([]*ir.Node{n.First, n.Second}, n.List...) {
			eager = append(eager, eagerParts(part)...)
		}
		return eager
	}
	return []*ir.Node{n}
}

func (e *engine) findUsage() *usage {
	u := &usage{
		engine: e, named: map[string][]*declaration{}, inModule: map[*module][]*declaration{},
		namespaces: map[string][]*module{}, toolNodes: map[*ir.Node]bool{},
		usedNames: map[string]bool{}, usedWhole: map[*module]bool{},
	}
	for _, t := range e.tools {
		u.toolNodes[t.site.node] = true
	}
	imported := map[*Source]bool{}
	for _, source := range e.sources {
		m := e.modules[source]
		for _, other := range m.imports {
			imported[other] = true
		}
		if isSearchable(m) {
			u.readStatement(m, m.body)
		}
	}
	for _, source := range e.sources {
		u.useFromOutside(e.modules[source], imported[source])
	}
	u.useName("default")
	u.useName("main")
	for len(u.queue) > 0 {
		next := u.queue[0]
		u.queue = u.queue[1:]
		u.search(next.module, next.node)
	}
	return u
}

func isSearchable(m *module) bool { return len(m.Text) <= maxUsageBytes && !m.Tree.Damaged }

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// useFromOutside uses what code that is not searched may take from a module, or through it.
func (u *usage) useFromOutside(m *module, isImported bool) {
	isEntry := !isImported && has(entryFiles, stem(m.Path))
	if !isSearchable(m) || isEntry && stem(m.Path) == "__init__" {
		for _, source := range m.imports {
			u.useWhole(u.modules[source])
		}
	}
	if isEntry && m.language.hasExplicitExports {
		for _, name := range slices.Concat(u.keys(m.value), u.keys(m.commonJS.field("exports"))) {
			u.useName(name)
		}
	}
	for _, d := range u.inModule[m] {
		isCode := d.node.Op == ir.Func || d.node.Op == ir.Class
		if isCode && !u.toolNodes[d.node] && startsServer.Match(m.Text[d.node.Start:d.node.End]) {
			u.use(d)
		}
	}
}

// readStatement sorts a top-level statement into declarations and code that runs.
func (u *usage) readStatement(m *module, n *ir.Node) {
	if n == nil {
		return
	}
	if n == m.body && !m.language.hasExplicitExports {
		u.namespaces[stem(m.Path)] = append(u.namespaces[stem(m.Path)], m)
	}
	switch n.Op {
	case ir.Sequence:
		for _, statement := range n.List {
			u.readStatement(m, statement)
		}
	case ir.Link:
		u.alias(m, n.Text, n.Second.Text)
		isCommonJS := func(from *module) bool { return from != nil && len(from.names) == 0 }
		if from := u.loaded(m, n.First); n.Second.Text == "default" && isCommonJS(from) {
			u.namespaces[n.Text] = append(u.namespaces[n.Text], from)
		}
	case ir.Export:
		if n.Text != "" {
			u.alias(m, n.Text, n.First.Text)
		}
	case ir.Declare, ir.Assign:
		u.readAssignment(m, n)
	case ir.Import:
		// A module that is imported for its effects has statements of its own.
	default:
		u.queue = append(u.queue, site{m, n})
	}
}

func (u *usage) readAssignment(m *module, n *ir.Node) {
	target, value := n.First, n.Second
	if target == nil || value == nil {
		return
	}
	from := u.loaded(m, value)
	switch {
	case target.Op == ir.Name && from != nil:
		u.namespaces[target.Text] = append(u.namespaces[target.Text], from)
	case target.Op == ir.Name:
		u.declare(m, target.Text, value)
	case target.Op == ir.Object && from != nil && listsNames(target):
		for _, pair := range target.List {
			u.alias(m, pair.First.Text, pair.Text)
		}
	case target.Op == ir.Member && has("exports module.exports", flagOf(target.First)):
		u.declare(m, target.Text, value)
	case flagOf(target) == "module.exports" && value.Op == ir.Object && listsNames(value):
		for _, pair := range value.List {
			u.declare(m, pair.Text, pair.First)
		}
	default:
		u.queue = append(u.queue, site{m, n})
	}
}

// listsNames reports whether a record or pattern only pairs fixed keys with names.
func listsNames(record *ir.Node) bool {
	return !slices.ContainsFunc(record.List, func(pair *ir.Node) bool {
		hasFixedKey := pair != nil && pair.Op == ir.Pair && pair.Second == nil
		return !hasFixedKey || !isOp(pair.First, ir.Name)
	})
}

func (u *usage) declare(m *module, name string, value *ir.Node) {
	d := &declaration{site: site{m, value}}
	u.named[name] = append(u.named[name], d)
	u.inModule[m] = append(u.inModule[m], d)
	for _, eager := range eagerParts(value) {
		u.queue = append(u.queue, site{m, eager})
	}
}

func (u *usage) alias(m *module, name, original string) {
	if name != original {
		u.declare(m, name, &ir.Node{Op: ir.Name, Text: original})
	}
}

func isOp(n *ir.Node, op ir.Op) bool { return n != nil && n.Op == op }

func isLoad(n *ir.Node) bool {
	return n.Op == ir.Call && n.First != nil && has("require import", n.First.Text)
}

// loaded gives the project's module that an expression imports, or nil.
func (u *usage) loaded(m *module, n *ir.Node) *module {
	switch {
	case n == nil:
	case n.Op == ir.Import:
		return u.modules[u.resolve(m.Source, n.Text)]
	case isLoad(n) && len(n.List) > 0 && n.List[0].Op == ir.String:
		return u.modules[u.resolve(m.Source, n.List[0].Text)]
	}
	return nil
}

func (u *usage) use(d *declaration) {
	if !d.used {
		d.used = true
		u.queue = append(u.queue, d.site)
	}
}

func (u *usage) useName(name string) {
	if u.usedNames[name] {
		return
	}
	u.usedNames[name] = true
	u.reflects = u.reflects || has(reflection, name)
	for _, d := range u.named[name] {
		u.use(d)
	}
}

// useWhole is for a module that is passed around as a value, so that any part may be taken from it.
func (u *usage) useWhole(m *module) {
	if m == nil || u.usedWhole[m] {
		return
	}
	u.usedWhole[m] = true
	for _, d := range u.inModule[m] {
		u.use(d)
	}
	for _, name := range u.keys(m.value) {
		u.useName(name)
	}
}

// search uses all that a piece of code names.
func (u *usage) search(m *module, n *ir.Node) {
	if n == nil {
		return
	}
	u.useWhole(u.loaded(m, n))
	parts := append([]*ir.Node{n.First, n.Second, n.Third}, n.List...)
	switch {
	case n.Op == ir.Name:
		u.useName(n.Text)
		for _, namespace := range u.namespaces[n.Text] {
			u.useWhole(namespace)
		}
	case n.Op == ir.Member && isOp(n.First, ir.Name):
		u.useName(n.Text)
		u.useName(n.First.Text)
		return
	case n.Op == ir.Member, n.Op == ir.Pair:
		u.useName(n.Text)
	case n.Op == ir.Link:
		u.useName(n.Second.Text)
	case n.Op == ir.Func:
		parts = append(parts, n.Body())
	case n.Op == ir.Assign && isOp(n.First, ir.Member) && flagOf(n.First.First) == "exports":
		parts = []*ir.Node{n.Second} // Compilers start a module by clearing every export.
	case isLoad(n) && len(n.List) > 0 && n.List[0].Op != ir.String:
		u.reflects = true
	case u.borrowsHandler(n):
		parts = n.List
	}
	for _, part := range parts {
		u.search(m, part)
	}
}

// borrowsHandler reports whether code calls a tool's handler as a plain function, which registers nothing.
func (u *usage) borrowsHandler(n *ir.Node) bool {
	callsHandler := n.Op == ir.Call && isOp(n.First, ir.Member) && slices.Contains(handlerKeys, n.First.Text)
	if !callsHandler || u.untraced {
		return false
	}
	isOtherThanTool := func(d *declaration) bool { return d.node.Op != ir.Object || !u.toolNodes[d.node] }
	owners := u.named[flagOf(n.First.First)]
	return len(owners) > 0 && !slices.ContainsFunc(owners, isOtherThanTool)
}
