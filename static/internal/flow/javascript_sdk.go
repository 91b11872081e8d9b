package flow

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// handlerCall passes the arguments first, unless a project's own handler names a later parameter for them.
func (javascript) handlerCall(_ *engine, t *tool, function *ir.Node, arguments *value) *call {
	args := []*value{arguments, unknown}
	takesArguments := func(p *ir.Node) bool { return has("args params input arguments parameters", parameterName(p)) }
	if i := slices.IndexFunc(function.List, takesArguments); i > 0 && !t.registered {
		args = append(slices.Repeat([]*value{unknown}, i), args...)
	}
	return &call{args: args}
}

// dispatcherCall leaves the schema unenforced, since this SDK does not check arguments against what is listed.
func (javascript) dispatcherCall(e *engine, name *value, t *tool, n *ir.Node) *call {
	request := e.request("name", name)
	request.field("params").obj.set("arguments", e.toolArguments(t, false, n))
	return &call{args: []*value{request, unknown}}
}

func (javascript) readerCall(e *engine, uri *value) *call {
	return &call{args: []*value{e.request("uri", uri), unknown}}
}

// registerJavaScript handles the SDKs' ways to add a tool, prompt or resource. It gives nil for any other call.
func (e *engine) registerJavaScript(c *call) *value {
	first, last := c.arg(0), c.arg(len(c.args)-1)
	isNamed := first.kind == kindText
	switch c.name {
	case "setRequestHandler":
		if last.callable() {
			e.setRequestHandler(last, c)
			return unknown
		}
	case "registerTool", "tool", "registerToolTask", "registerAppTool":
		if isNamed && len(c.args) > 1 {
			return e.registerTool(c)
		}
		e.untraced = e.untraced || c.name == "registerTool" && len(c.args) > 2
	case "registerPrompt", "prompt":
		if isNamed && last.callable() {
			e.addPrompt(first.text, last, c)
			return unknown
		}
	case "registerResource", "resource":
		if isNamed && len(c.args) > 2 && last.callable() {
			e.addResource(c)
			return unknown
		}
	case "ResourceTemplate":
		if c.isNew {
			template := e.newObject()
			template.obj.open = true
			template.obj.set("uriTemplate", first)
			return template
		}
	case "addTool":
		if first.kind == kindObject && e.defined[first.obj] == nil {
			input, handler := first.field(schemaKeys...), first.field(handlerKeys...)
			e.addTool(first.field("name"), first.field("description"), input, handler, e.at(c.node))
		}
	}
	return nil
}

func (e *engine) setRequestHandler(handler *value, c *call) {
	method := c.arg(0).text
	if name := c.node.List[0]; name.Op == ir.Name || name.Op == ir.Member {
		method += name.Text
	}
	is := func(schema, name string) bool {
		return strings.Contains(method, schema) || strings.Contains(method, name)
	}
	switch {
	case is("CallTool", "tools/call"), method == "":
		e.addDispatcher(&e.dispatchers, handler, c)
	case is("ListTools", "tools/list"):
		e.force(handler.fn)
	case is("GetPrompt", "prompts/get"):
		e.addDispatcher(&e.promptDispatchers, handler, c)
	case is("ReadResource", "resources/read"):
		e.addResourceReader(handler, c)
	}
}

// registerTool gives nil if the call turns out to add no tool.
func (e *engine) registerTool(c *call) *value {
	description, input := c.arg(1).field("description"), c.arg(1).field("inputSchema")
	if c.name == "tool" { // the older form takes them one by one, and either may be left out
		description, input = c.arg(1), unknown
		isSchema := func(v *value) bool { return v.kind == kindObject || v.kind == kindSchema }
		if i := slices.IndexFunc(c.args, isSchema); i > 0 {
			input = c.args[i]
		}
	}
	handler := c.arg(len(c.args) - 1)
	if handler.kind == kindObject {
		handler = handler.field("createTask")
	}
	t := e.addTool(c.arg(0), description, input, handler, e.at(c.node))
	if t == nil {
		return nil
	}
	t.registered = true
	if t.schema == nil && len(c.args) > 2 {
		t.schema, t.enforced = &schema{safe: taint.Doubtful}, true
	}
	return unknown
}

// addResource handles resource(name, address, …, read). Only a template lets the caller choose anything.
func (e *engine) addResource(c *call) {
	template, _ := c.arg(1).field("uriTemplate").constant()
	e.addOffer(aResource, c.arg(0).text, c.arg(len(c.args)-1), c, func(t *tool) {
		args := []*value{unknown, unknown, unknown}
		if strings.Contains(template, "{") {
			args[1] = e.toolArguments(t, false, t.site.node).marked(templateMarks(literal(template)), 0)
			args[0] = e.part(args[1], "uri", t.site.node).marked(taint.ParsedURL|taint.SafePath, taint.Whole)
		}
		e.discloseResult(e.invoke(t.handler, &call{node: t.site.node, args: args}), t.site)
	})
}

// request is what TypeScript's SDK gives a low-level handler.
func (e *engine) request(key string, v *value) *value {
	params, request := e.newObject(), e.newObject()
	params.obj.open, request.obj.open = true, true
	params.obj.set(key, v)
	request.obj.set("params", params)
	return request
}
