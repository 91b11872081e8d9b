package flow

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

type python struct{}

func newPython() *language {
	return &language{
		behaviour: python{}, builtinPrefix: "builtins.",
		hasPathObjects: true, loopsOverKeys: true, enforcesJSONSchema: true,
	}
}

func (python) prepareModule(*module) {}

func (python) importAll(e *engine, from *value) {
	for _, key := range e.keys(from) {
		v := e.scope.declare(key, unknown)
		v.from, v.key = from, key
	}
}

// exported looks for a variable, and in a package then for a file of that name.
func (python) exported(e *engine, module *value, key string, n *ir.Node) *value {
	m := module.obj.module
	if variable := m.scope.vars[key]; variable != nil && (variable.from == nil || variable.from.obj != module.obj) {
		return e.read(variable, n)
	}
	if source := e.resolve(m.Source, "."+key); source != nil && strings.HasSuffix(m.Path, "__init__.py") {
		return e.open(source).value
	}
	return unknown
}

func (python) exportedNames(_ *engine, m *module) []string {
	return slices.Sorted(maps.Keys(m.scope.vars))
}

func (python) bindReceiver(e *engine, f *closure, args []*value) []*value {
	if f.self == nil || f.flags&ir.Static != 0 {
		return args
	}
	e.scope.declare("this", f.self)
	return append([]*value{f.self}, args...)
}

// callSuper gives an object whose methods are the parent's.
func (python) callSuper(e *engine, self *value, parent *object, _ *call) *value {
	view := e.newObject()
	for _, key := range parent.keys {
		if f := parent.fields[key]; f.fn != nil {
			bound := *f.fn
			bound.self = self
			view.obj.set(key, &value{kind: kindFunc, exact: true, fn: &bound})
		}
	}
	return view
}

func (python) operate(e *engine, n *ir.Node, left, right *value) *value {
	switch n.Text {
	case "%":
		if left.kind == kindText {
			return e.format(left, &call{node: n, args: formatOperands(right)}, percentField)
		}
	case "/":
		if left.kind != kindNumber && right.kind != kindNumber {
			return e.joinPaths(n, taint.Anchorable, left, right)
		}
	case "|":
		if left.kind == kindObject {
			return merge(left, right)
		}
		return schemaValue(union(e.annotation(left), e.annotation(right)))
	case "<=":
		if right.kind == kindText { // set(v) <= set(alphabet)
			return e.contains(right, left, n)
		}
	case "in":
		isAncestry := n.Second != nil && n.Second.Text == "parents" && right.kind != kindObject
		if isAncestry && len(left.taints) == 0 && len(e.taintsOf(right)) > 0 { // root in path.parents
			return e.checked(right, n, true, confined)
		}
	}
	return nil
}

// formatOperands lists what follows "%": a tuple's items, or one value.
func formatOperands(v *value) []*value {
	if v.kind == kindList && len(v.taints) == 0 {
		return slices.Clone(v.obj.items)
	}
	return []*value{v}
}

func (python) subscript(e *engine, v, key *value) *value {
	if v.kind == kindLibrary && len(v.taints) == 0 {
		return e.generic(v.text, key)
	}
	return nil
}

func (python) textOperands(parts []*value) []*value { return parts }

func (python) join(e *engine, separator *value, c *call) *value {
	return e.joinItems(c.arg(0), separator, c.node)
}

func (python) callStandard(e *engine, name string, c *call) *value {
	first := c.arg(0)
	switch name {
	case "importlib.import_module":
		return e.loadNamed(c)
	case "builtins.dict":
		return e.fromEntries(c)
	case "re.compile", "re.findall", "re.finditer", "re.split":
		e.patternSink(first, c)
		if name == "re.compile" {
			return asRegex(first)
		}
	case "re.match", "re.fullmatch", "re.search", "re.sub":
		e.patternSink(first, c)
		rest := c.shifted(1)
		rest.name = lastName(name)
		return e.builtinMethod(asRegex(first), rest)
	case "builtins.any", "builtins.all":
		items, _ := e.items(first, c.node)
		return &value{checks: forWhole(mergeAll(items).checks)}
	case "builtins.map", "builtins.filter":
		return e.callbackMethod(c.arg(1), &call{node: c.node, name: lastName(name), args: []*value{first}})
	case "builtins.enumerate":
		return e.openList(e.newList(unknown, e.item(first, -1, c.node)))
	case "builtins.getattr":
		return e.index(first, c.arg(1), c.node)
	case "builtins.bool":
		return negate(negate(first))
	case "functools.partial":
		return e.partial(first, c.shifted(1))
	case "asyncio.to_thread", "anyio.to_thread.run_sync":
		return e.invoke(first, c.shifted(1))
	case "pydantic.Field", "dataclasses.field":
		return e.pydanticField(c)
	case "pathlib.Path.home":
		return &value{kind: kindText, text: "~", isPath: true}
	case "os.getcwd", "pathlib.Path.cwd":
		return &value{kind: kindText, text: taint.WorkingDirectory, isPath: true}
	}
	if strings.HasSuffix(name, ".run_in_executor") {
		return e.invoke(c.arg(1), c.shifted(2))
	}
	return e.callPythonSDK(name, c)
}
