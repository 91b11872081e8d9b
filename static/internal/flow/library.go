package flow

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/ir"
)

// library stands for something that is defined outside the scanned code.
func (e *engine) library(name string, n *ir.Node) *value {
	if alias, ok := e.rules.Aliases[name]; ok {
		name = alias
	}
	switch {
	case len(name) > 120:
		return unknown
	case name == "path.sep" || name == "os.sep" || name == "os.path.sep":
		return literal("/")
	case has(e.rules.Environments, name):
		return e.environment(n)
	}
	return &value{kind: kindLibrary, exact: true, text: name}
}

func (e *engine) libraryMember(v *value, key string, n *ir.Node) *value {
	if key == "default" {
		return v
	}
	return e.library(strings.TrimPrefix(v.text+"."+key, "."), n)
}

// intercept handles the calls that are known by their name alone, because a
// bundler may have copied their definitions into the scanned code.
func (e *engine) intercept(receiver, f *value, c *call) *value {
	switch name := strings.TrimRight(c.name, "$0123456789"); name {
	case "require", "__require":
		if specifier, ok := c.arg(0).constant(); ok && receiver == nil {
			return e.load(specifier, c.node)
		}
	case "__importDefault", "__importStar", "__toESM", "__toCommonJS", "_interopRequireDefault", "_interopRequireWildcard", "__name":
		return c.arg(0)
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
	if out := e.register(c); out != nil {
		return out
	}
	return e.schemaConstructor(receiver, f, c)
}

func (e *engine) defineGetter(target *value, key string, getter *value) {
	if target.obj != nil && getter.fn != nil {
		f := *getter.fn
		f.flags = ir.Getter
		target.obj.set(key, &value{kind: kindFunc, exact: true, fn: &f})
	}
}

func (e *engine) callLibrary(name string, c *call) *value {
	if strings.HasPrefix(name, "path.") || strings.HasPrefix(name, "fs.") { // they throw when a path is an object
		c.args = e.spelled(slices.Clone(c.args))
	}
	if kind, ok := e.rules.Sinks[name]; ok {
		return e.sink(name, kind, c)
	}
	if program, ok := e.rules.Wrappers[strings.TrimSuffix(name, "."+lastName(name))]; ok {
		return e.subcommandSink(program, lastName(name), c)
	}
	if effect, ok := e.rules.Effects[name]; ok {
		return e.effect(name, effect, c)
	}
	if out := e.language(name, c); out != nil {
		return out
	}
	if c.name = lastName(name); c.keywords != nil && len(c.args) == 0 && e.python() && startsUpper(c.name) && !strings.HasSuffix(c.name, "Client") {
		if strings.HasPrefix(name, "mcp") || strings.HasPrefix(name, "fastmcp") || strings.HasSuffix(c.name, "Dict") {
			e.noticeDefinition(c.keywords, c.node)
			if !has("FastMCP Server MCPServer", c.name) {
				return c.keywords
			}
		}
	}
	e.sqlSink(c)
	e.noticeServing(name, c)
	e.noticeEnvironmentSchema(c)
	out := e.library(name+"()", c.node)
	if e.run.tool != nil {
		e.judgeByName(c.name, c, unknown, false)
	}
	switch result := e.callUnknown(c); {
	case has("McpError ToolError ErrorData UserError", c.name):
		return e.concat(c.args...)
	case e.run.tool == nil && len(c.args) == 1 && (c.arg(0).field("name").kind == kindText || c.arg(0).field(handlerKeys...).callable() || c.arg(0).kind == kindSchema):
		return c.arg(0) // such as a framework's defineTool
	case result.kind > kindRegex || len(result.taints) > 0:
		return result
	}
	return out
}

func startsUpper(s string) bool { return s != "" && s[0] >= 'A' && s[0] <= 'Z' }

// language covers the functions of the languages themselves that move values about.
func (e *engine) language(name string, c *call) *value {
	first := c.arg(0)
	switch name {
	case "module.createRequire()", "importlib.import_module":
		if specifier, ok := first.constant(); ok {
			return e.load(specifier, c.node)
		}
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
	case "Map", "Object.fromEntries", "builtins.dict":
		return e.fromEntries(c)
	case "Promise":
		var result *value
		resolve := native(func(c *call) *value { result = merge(result, c.arg(0)); return unknown })
		e.invoke(first, &call{node: c.node, args: []*value{resolve, unknown}})
		return orUnknown(result).inexact()
	case "RegExp", "re.compile":
		return asRegex(first)
	case "re.match", "re.fullmatch", "re.search", "re.sub":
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
	case "Boolean", "builtins.bool":
		return negate(negate(first))
	case "functools.partial":
		return e.partial(first, c.shifted(1))
	case "asyncio.to_thread", "anyio.to_thread.run_sync":
		return e.invoke(first, c.shifted(1))
	case "pydantic.Field", "dataclasses.field":
		return e.pydanticField(c)
	case "os.homedir", "pathlib.Path.home":
		return &value{kind: kindText, text: "~", isPath: e.python()}
	case "process.cwd", "os.getcwd", "pathlib.Path.cwd":
		return &value{kind: kindText, text: workingDirectory, isPath: e.python()}
	}
	if out := e.checkFunction(name, c); out != nil {
		return out
	}
	if strings.HasSuffix(name, ".run_in_executor") {
		return e.invoke(c.arg(1), c.shifted(2))
	}
	return nil
}

func (e *engine) fromEntries(c *call) *value {
	out := e.newObject()
	out.obj.open = true
	if c.keywords != nil {
		e.copyFields(out.obj, c.keywords)
	}
	if from := c.arg(0); from.kind != kindList {
		e.copyFields(out.obj, from)
		return out
	}
	for _, entry := range c.arg(0).obj.items {
		if key, ok := e.item(entry, 0, c.node).constant(); ok {
			out.obj.set(key, e.item(entry, 1, c.node))
		} else {
			out.obj.rest = merge(out.obj.rest, e.item(entry, 1, c.node))
		}
	}
	return out
}

func (e *engine) effect(name string, effect rules.Effect, c *call) *value {
	first := c.arg(0)
	switch effect {
	case rules.EffectSame:
		if len(c.args) == 0 {
			return e.openList()
		}
		return first
	case rules.EffectText:
		switch name {
		case "JSON.parse", "json.loads":
			return &value{taints: first.taints}
		case "JSON.stringify", "json.dumps", "builtins.repr":
			// Double quotes leave $(…) alive in a shell, but do make a literal in code.
			return e.concat(literal(`"`), first, literal(`"`)).marked(safeCode, 0).inexact()
		case "path.dirname", "os.path.dirname":
			return e.textOf(first).marked(parentPart, whole).inexact()
		case "shlex.split":
			return e.openList(first.marked(fragment, whole))
		case "String", "builtins.str":
			out := *e.textOf(first)
			out.isPath = false
			return &out
		}
		return e.textOf(first).inexact()
	case rules.EffectDecode:
		return first.marked(0, safeSegment|safePath|safeShell)
	case rules.EffectEncode:
		// encodeURIComponent leaves quotes and parentheses alone, which is not enough to run a command.
		return e.textOf(first).marked(safeSegment|safePath|safeShell, whole).inexact()
	case rules.EffectArmour:
		return e.textOf(first).marked(safeAll, whole).inexact()
	case rules.EffectQuoteShell:
		return e.textOf(first).changed(func(t *taint) {
			// Quotes within what is quoted are plain characters.
			t.marks, t.before = t.marks&^whole|shellQuoted, strings.ReplaceAll(strings.ReplaceAll(t.before, `"`, hole), "'", hole)
		}).inexact()
	case rules.EffectQuoteSQL:
		return e.textOf(first).marked(safeSQL, whole).inexact()
	case rules.EffectBasename:
		return basename(first)
	case rules.EffectFragment:
		return &value{taints: first.marked(fragment|safePath, whole).taints}
	case rules.EffectJoin:
		return e.joinPaths(c.node, normalised, c.args...)
	case rules.EffectJoinAnchor:
		out := *e.joinPaths(c.node, anchorable, c.args...)
		out.isPath = strings.HasSuffix(name, "Path")
		return &out
	case rules.EffectResolve:
		if strings.HasPrefix(name, "fs.") {
			return first.marked(normalised, whole).inexact()
		}
		resolved := e.joinPaths(c.node, anchorable|normalised, c.args...)
		if resolved.exact && !strings.HasPrefix(resolved.text, "/") { // the working directory comes before it
			return resolved.inexact()
		}
		return resolved
	case rules.EffectRelative:
		return &value{taints: joinTaints(first.taints, c.arg(1).marked(relative, whole).taints)}
	case rules.EffectParseURL:
		if strings.HasSuffix(name, "urljoin") {
			first = e.concat(first, literal("/"), c.arg(1))
		} else if len(c.args) > 1 && c.arg(1).kind != kindBool && len(c.arg(1).taints) == 0 {
			first = e.concat(c.arg(1), literal("/"), first)
		}
		return e.textOf(first).changed(doubtPassword).marked(parsedURL, whole).inexact()
	case rules.EffectLookup:
		e.run.resolves = true
		return e.callUnknown(c)
	case rules.EffectGetenv:
		return merge(e.index(e.environment(c.node), c.arg(0, "key"), c.node), c.arg(1, "default"))
	}
	return unknown
}

// workingDirectory is the shape of the current directory, which is no root to stay under.
const workingDirectory = hole + "."

// joinPaths marks what is put below a fixed directory as joined to it.
func (e *engine) joinPaths(n *ir.Node, how marks, parts ...*value) *value {
	var pieces []*value
	rooted := false
	for i, part := range parts {
		part = e.textOf(part).changed(func(t *taint) {
			// Nothing climbs above "/", so a path that was normalised there stays below the next root.
			clamped := rooted && how == normalised && t.marks&normalised != 0 && (t.before == "/" || t.before == "//")
			t.marks |= how&normalised | when(clamped, safePath)
		})
		if rooted {
			part = e.hop(part.marked(joined|how, 0), n, "It is joined to a directory", "")
		}
		if i == 0 {
			rooted = !slices.ContainsFunc(part.taints, func(t taint) bool { return t.marks&joined == 0 }) && part.text != workingDirectory && part.text != "~"
		} else {
			pieces = append(pieces, literal("/"))
		}
		pieces = append(pieces, part)
	}
	out := e.concat(pieces...)
	out.isPath, out.exact = e.python(), out.exact && len(parts) > 0
	return out
}
