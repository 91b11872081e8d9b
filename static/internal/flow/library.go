package flow

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// library stands for something that is defined outside the scanned code.
func (e *engine) library(name string, n *ir.Node) *value {
	if alias, ok := aliases[name]; ok {
		name = alias
	}
	switch {
	case len(name) > 120:
		return unknown
	case name == "path.sep" || name == "os.sep" || name == "os.path.sep":
		return literal("/")
	case has(environments, name):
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

func (e *engine) callLibrary(name string, c *call) *value {
	if strings.HasPrefix(name, "path.") || strings.HasPrefix(name, "fs.") { // they throw when a path is an object
		c.args = e.language().textOperands(slices.Clone(c.args))
	}
	e.noticeSyntax(lastName(name), c)
	e.noticeInput(name, c)
	e.logSink(name, c)
	if out := e.callReader(name, c); out != nil {
		return out
	}
	if kind, ok := sinks[name]; ok {
		return e.sink(name, kind, c)
	}
	if program, ok := programWrappers[strings.TrimSuffix(name, "."+lastName(name))]; ok {
		return e.subcommandSink(program, lastName(name), c)
	}
	if effect, ok := effects[name]; ok {
		return e.effect(name, effect, c)
	}
	if out := e.language().callStandard(e, name, c); out != nil {
		return out
	}
	if out := e.checkFunction(name, c); out != nil {
		return out
	}
	return e.callUnlisted(name, c)
}

// callUnlisted handles a library function of which only the name is known.
func (e *engine) callUnlisted(name string, c *call) *value {
	c.name = lastName(name)
	e.sqlSink(c)
	e.noticeEnvironmentSchema(c)
	out := e.library(name+"()", c.node)
	if e.run.tool != nil {
		e.judgeByName(c.name, c, unknown, false)
	}
	switch result := e.callUnknown(c); {
	case has("McpError ToolError ErrorData UserError", c.name):
		return e.concat(c.args...)
	case e.run.tool == nil && len(c.args) == 1 && looksLikeDefinition(c.arg(0)):
		return c.arg(0) // such as a framework's defineTool
	case result.kind > kindRegex || len(result.taints) > 0:
		return result
	}
	return out
}

func looksLikeDefinition(v *value) bool {
	return v.field("name").kind == kindText || v.field(handlerKeys...).callable() || v.kind == kindSchema
}

func startsUpper(s string) bool { return s != "" && s[0] >= 'A' && s[0] <= 'Z' }

// loadNamed imports the module that a call names. It gives nil if the name is not known.
func (e *engine) loadNamed(c *call) *value {
	if specifier, ok := c.arg(0).constant(); ok {
		return e.load(specifier, c.node)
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

func (e *engine) effect(name string, effect effectKind, c *call) *value {
	first := c.arg(0)
	switch effect {
	case effectSame:
		if len(c.args) == 0 {
			return e.openList()
		}
		return first
	case effectText:
		if first.outside != nil && len(first.taints) == 0 {
			return first
		}
		return e.asText(name, first)
	case effectDecode:
		return first.marked(0, taint.SafeSegment|taint.SafePath|taint.SafeShell)
	case effectEncode:
		// encodeURIComponent leaves quotes and parentheses alone, which is not enough to run a command.
		return e.textOf(first).marked(taint.SafeSegment|taint.SafePath|taint.SafeShell, taint.Whole).inexact()
	case effectBase64:
		return e.textOf(first).marked(taint.SafeAll, taint.Whole).inexact()
	case effectQuoteShell:
		return e.textOf(first).changed(func(t *tainted) {
			t.marks, t.before = t.marks.AfterQuoting(t.before)&^taint.Whole, taint.QuotedForShell(t.before)
		}).inexact()
	case effectQuoteSQL:
		return e.textOf(first).marked(taint.SafeSQL, taint.Whole).inexact()
	case effectQuotePattern:
		return e.textOf(first).marked(taint.SafeAll, taint.Whole).inexact()
	case effectBasename:
		return basename(first)
	case effectFragment:
		return &value{taints: first.marked(taint.Fragment|taint.SafePath, taint.Whole).taints}
	case effectJoin:
		return e.joinPaths(c.node, taint.Normalised, c.args...)
	case effectJoinAnchor:
		out := *e.joinPaths(c.node, taint.Anchorable, c.args...)
		out.isPath = strings.HasSuffix(name, "Path")
		return &out
	case effectResolve:
		if strings.HasPrefix(name, "fs.") {
			return first.marked(taint.Normalised, taint.Whole).inexact()
		}
		resolved := e.joinPaths(c.node, taint.Anchorable|taint.Normalised, c.args...)
		if resolved.exact && !strings.HasPrefix(resolved.text, "/") { // the working directory comes before it
			return resolved.inexact()
		}
		return resolved
	case effectRelative:
		return &value{taints: joinTaints(first.taints, c.arg(1).marked(taint.Relative, taint.Whole).taints)}
	case effectParseURL:
		if strings.HasSuffix(name, "urljoin") {
			first = e.concat(first, literal("/"), c.arg(1))
		} else if len(c.args) > 1 && c.arg(1).kind != kindBool && len(c.arg(1).taints) == 0 {
			first = e.concat(c.arg(1), literal("/"), first)
		}
		return e.textOf(first).changed(doubtPassword).marked(taint.ParsedURL, taint.Whole).inexact()
	case effectLookup:
		e.run.resolves = true
		return e.callUnknown(c)
	case effectGetenv:
		return merge(e.index(e.environment(c.node), c.arg(0, "key"), c.node), c.arg(1, "default"))
	}
	panic("no model for the effect of " + name)
}

// asText models a function that returns text which holds all of its argument.
func (e *engine) asText(function string, v *value) *value {
	switch function {
	case "JSON.parse", "json.loads":
		return &value{taints: v.taints}
	case "JSON.stringify", "json.dumps", "builtins.repr":
		// Double quotes leave $(…) alive in a shell, but do make a literal in code.
		return e.concat(literal(`"`), v, literal(`"`)).marked(taint.SafeCode, 0).inexact()
	case "path.dirname", "os.path.dirname":
		return e.textOf(v).marked(taint.ParentPart, taint.Whole).inexact()
	case "shlex.split":
		return e.openList(v.marked(taint.Fragment, taint.Whole))
	case "String", "builtins.str":
		out := *e.textOf(v)
		out.isPath = false
		return &out
	}
	return e.textOf(v).inexact()
}

// isRoot reports whether the first part of a path is a directory that the rest is meant to stay in.
func isRoot(first *value) bool {
	isChosen := slices.ContainsFunc(first.taints, func(t tainted) bool { return !t.marks.Has(taint.Joined) })
	return !isChosen && first.text != taint.WorkingDirectory && first.text != "~"
}

// joinPaths marks what is put below a fixed directory as joined to it.
func (e *engine) joinPaths(n *ir.Node, how taint.Marks, parts ...*value) *value {
	var pieces []*value
	rooted := false
	for i, part := range parts {
		part = e.textOf(part).changed(func(t *tainted) {
			// Nothing climbs above "/", so a path that was normalised there stays below the next root.
			wasClamped := t.marks.Has(taint.Normalised) && (t.before == "/" || t.before == "//")
			clamped := rooted && how == taint.Normalised && wasClamped
			t.marks |= how&taint.Normalised | when(clamped, taint.SafePath)
		})
		if rooted {
			part = e.withStep(part.marked(taint.Joined|how, 0), n, "It is joined to a directory", "")
		}
		if i == 0 {
			rooted = isRoot(part)
		} else {
			pieces = append(pieces, literal("/"))
		}
		pieces = append(pieces, part)
	}
	out := e.concat(pieces...)
	out.isPath, out.exact = e.language().hasPathObjects, out.exact && len(parts) > 0
	return out
}
