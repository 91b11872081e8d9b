package flow

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// javascript serves TypeScript too.
type javascript struct{}

func newJavaScript() *language {
	return &language{
		behaviour:              javascript{},
		hasBlockScope:          true,
		hasExplicitExports:     true,
		hasCallAndBind:         true,
		bindsAnyFunction:       true,
		missingFieldIsNull:     true,
		replacesFirstMatch:     true,
		clientsHoldCredentials: true,
		hasOwnStyles:           true,
	}
}

func (javascript) prepareModule(m *module) {
	m.commonJS.obj.set("exports", m.value)
	m.scope.declare("module", m.commonJS)
	m.scope.declare("exports", m.value)
}

func (javascript) importAll(e *engine, from *value) {
	e.scope.module.all = append(e.scope.module.all, from)
}

func (javascript) exported(e *engine, module *value, key string, n *ir.Node) *value {
	m := module.obj.module
	if variable := m.scope.vars[m.names[key]]; variable != nil {
		return e.read(variable, n)
	}
	if f := module.obj.fields[key]; f != nil {
		if f.fn != nil && f.fn.flags&ir.Getter != 0 {
			return e.invoke(f, &call{node: n})
		}
		return f
	}
	if key == "default" {
		return module
	}
	all := m.all
	m.all = nil // modules may pass on one another's exports
	defer func() { m.all = all }()
	for _, other := range all {
		if other.obj != nil && !e.spent() {
			if found := e.member(other, key, n); found != unknown {
				return found
			}
		}
	}
	return unknown
}

func (javascript) exportedNames(e *engine, m *module) []string {
	names := slices.Concat(m.value.obj.keys, slices.Sorted(maps.Keys(m.names)))
	all := m.all
	m.all = nil // modules may pass on one another's exports
	defer func() { m.all = all }()
	for _, other := range all {
		if !e.spent() {
			names = append(names, e.keys(other)...)
		}
	}
	return names
}

func (javascript) bindReceiver(e *engine, f *closure, args []*value) []*value {
	if f.node.Flags&ir.Arrow == 0 {
		e.scope.declare("this", orUnknown(f.self))
		if len(args) > len(f.node.List) {
			e.scope.declare("arguments", e.newList(args...))
		}
	}
	return args
}

func (javascript) callSuper(e *engine, self *value, parent *object, c *call) *value {
	e.runConstructor(self, parent, c)
	return self
}

func (javascript) operate(*engine, *ir.Node, *value, *value) *value { return nil }

func (javascript) subscript(*engine, *value, *value) *value { return nil }

// textOperands drops the arguments that would be spelled "[object Object]".
func (javascript) textOperands(parts []*value) []*value {
	isRecord := func(t tainted) bool {
		_, enforced := t.origin.schemas()
		return t.marks.Has(taint.Whole) && enforced != nil && enforced.isRecord
	}
	for i, part := range parts {
		if slices.ContainsFunc(part.taints, isRecord) {
			rest := *part
			rest.taints = slices.DeleteFunc(slices.Clone(part.taints), isRecord)
			parts[i] = &rest
		}
	}
	return parts
}

func (javascript) join(e *engine, list *value, c *call) *value {
	if len(c.args) == 0 {
		return e.joinItems(list, literal(","), c.node)
	}
	return e.joinItems(list, c.arg(0), c.node)
}

func (javascript) callStandard(e *engine, name string, c *call) *value {
	first := c.arg(0)
	switch name {
	case "module.createRequire()":
		return e.loadNamed(c)
	case "Object.keys", "Object.values", "Object.entries":
		return e.entries(first, lastName(name), c.node)
	case "Object.assign":
		for _, from := range c.shifted(1).args {
			if first.obj != nil {
				e.copyFields(first.obj, from)
			}
		}
		return first
	case "Object.defineProperty":
		if key, ok := c.arg(1).constant(); ok && c.arg(2).field("get").fn != nil {
			e.defineGetter(first, key, c.arg(2).field("get"))
		} else if ok {
			e.setField(first, key, c.arg(2).field("value"))
		}
		return first
	case "Object.hasOwn":
		return e.contains(first, c.arg(1), c.node)
	case "Map", "Object.fromEntries":
		return e.fromEntries(c)
	case "Promise":
		var result *value
		resolve := native(func(c *call) *value {
			result = merge(result, c.arg(0))
			return unknown
		})
		e.invoke(first, &call{node: c.node, args: []*value{resolve, unknown}})
		return orUnknown(result).inexact()
	case "RegExp":
		e.patternSink(first, c)
		return asRegex(first)
	case "Boolean":
		return negate(negate(first))
	case "os.homedir":
		return &value{kind: kindText, text: "~"}
	case "process.cwd":
		return &value{kind: kindText, text: taint.WorkingDirectory}
	}
	return nil
}

// intercept goes by names because a bundler may have copied the definitions into the scanned code.
func (javascript) intercept(e *engine, receiver, f *value, c *call) *value {
	if out := e.callBundlerHelper(receiver, c); out != nil {
		return out
	}
	if e.run.tool == nil {
		if out := e.registerJavaScript(c); out != nil {
			return out
		}
	}
	return e.schemaConstructor(receiver, f, c)
}

// callBundlerHelper handles require, and what compilers and bundlers put in the place of modules and async.
func (e *engine) callBundlerHelper(receiver *value, c *call) *value {
	switch name := strings.TrimRight(c.name, "$0123456789"); name {
	case "require", "__require":
		if receiver == nil {
			return e.loadNamed(c)
		}
	case "__importDefault", "__importStar", "__toESM", "__toCommonJS", "__name",
		"_interopRequireDefault", "_interopRequireWildcard":
		return c.arg(0)
	case "n": // webpack's way to a module's default export
		if c.node != nil && flagOf(c.node.First) == "__webpack_require__.n" {
			return native(func(*call) *value { return c.arg(0) })
		}
	case "__awaiter", "__async":
		return e.indirect(c.arg(len(c.args)-1), &call{node: c.node, args: c.args[:min(1, len(c.args))]})
	case "__exportStar", "__reExport":
		e.scope.module.all = append(e.scope.module.all, c.args...)
		return unknown
	case "__export", "__exportAll":
		target, getters := c.arg(0), c.arg(len(c.args)-1)
		for _, key := range e.keys(getters) {
			e.defineGetter(target, key, getters.field(key))
		}
		return target
	case "__commonJS", "__commonJSMin", "__esm", "__esmMin":
		return e.bundledModule(c.arg(0), strings.HasPrefix(name, "__esm"))
	}
	return nil
}

// bundledModule stands for a module that a bundler has wrapped in a function, to be run on first use.
func (e *engine) bundledModule(wrapper *value, esm bool) *value {
	if keys := e.keys(wrapper); len(keys) == 1 {
		wrapper = wrapper.field(keys[0])
	}
	var commonJS *value
	return native(func(*call) *value {
		if f := wrapper.fn; commonJS == nil && f != nil && f.node != nil {
			commonJS = e.newObject()
			commonJS.obj.set("exports", e.newObject())
			c := &call{args: []*value{commonJS.field("exports"), commonJS}}
			isWorthRunning := esm || e.hasLandmark(f) || e.run.tool != nil
			if isWorthRunning && e.loading < maxImportDepth {
				e.loading++
				e.within(e.newRun(nil, int(f.node.End-f.node.Start)), f.scope, func() { e.enter(f, c) })
				e.loading--
			}
		}
		return orUnknown(commonJS).field("exports")
	})
}

func (e *engine) defineGetter(target *value, key string, getter *value) {
	if target.obj != nil && getter.fn != nil {
		f := *getter.fn
		f.flags = ir.Getter
		target.obj.set(key, &value{kind: kindFunc, exact: true, fn: &f})
	}
}
