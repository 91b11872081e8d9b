package flow

import (
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

func (python) intercept(e *engine, _, _ *value, c *call) *value {
	if e.run.tool != nil {
		return nil
	}
	return e.registerPython(c)
}

// handlerCall gives each parameter of a registered function the argument of its name.
func (python) handlerCall(e *engine, t *tool, _ *ir.Node, arguments *value) *call {
	if !t.registered {
		return &call{args: []*value{arguments, unknown}}
	}
	return &call{supply: func(_ int, p *ir.Node) *value {
		name := parameterName(p)
		isContext := p.Third != nil && p.Third.Text == "Context"
		if isContext || has("self cls ctx", name) {
			return unknown
		}
		return e.part(arguments, name, p)
	}}
}

// dispatcherCall enforces the schema, since this SDK checks arguments against what is listed.
func (python) dispatcherCall(e *engine, name *value, t *tool, n *ir.Node) *call {
	return &call{args: []*value{name, e.toolArguments(t, true, n)}}
}

// readerCall doubts the address, since this SDK has parsed it, which removes most dot segments.
func (python) readerCall(_ *engine, uri *value) *call {
	return &call{args: []*value{uri.marked(taint.Doubtful, 0)}}
}

// callPythonSDK gives the fields of a model such as Tool(name=…), and nil for any other call.
func (e *engine) callPythonSDK(name string, c *call) *value {
	class := lastName(name)
	onlyKeywords := c.keywords != nil && len(c.args) == 0
	isModel := startsUpper(class) && !strings.HasSuffix(class, "Client")
	isOfSDK := strings.HasPrefix(name, "mcp") || strings.HasPrefix(name, "fastmcp") || strings.HasSuffix(class, "Dict")
	if onlyKeywords && isModel && isOfSDK {
		e.noticeDefinition(c.keywords, c.node)
		if !has("FastMCP Server MCPServer", class) {
			return c.keywords
		}
	}
	e.noticeServing(name, c)
	return nil
}

func (e *engine) registerPython(c *call) *value {
	var add func(f *value)
	switch c.name {
	case "tool", "add_tool", "from_function":
		add = func(f *value) { e.addPythonTool(f, c) }
	case "prompt":
		add = func(f *value) {
			if name := c.arg(0, "name"); name.kind == kindText {
				e.addPrompt(name.text, f, c)
			} else if f.fn != nil && f.fn.node != nil {
				e.addPrompt(f.fn.node.Text, f, c)
			}
		}
	case "resource":
		if !strings.Contains(c.arg(0, "uri").text, ":") {
			return nil // such as boto3.resource("s3")
		}
		add = func(f *value) { e.addPythonResource(f, c) }
	case "get_prompt", "read_resource":
		if len(c.args) > 0 || c.keywords != nil {
			return nil // a client's call
		}
		add = func(f *value) { e.addDispatcher(&e.promptDispatchers, f, c) }
		if c.name == "read_resource" {
			add = func(f *value) { e.addResourceReader(f, c) }
		}
	case "call_tool":
		add = func(f *value) { e.addDispatcher(&e.dispatchers, f, c) }
	case "list_tools":
		add = func(f *value) { e.force(f.fn) }
	default:
		return nil
	}
	if f := c.arg(0, "fn"); f.kind == kindFunc {
		add(f)
		return f
	}
	return native(func(applied *call) *value {
		add(applied.arg(0))
		return applied.arg(0)
	})
}

func (e *engine) addPythonTool(f *value, c *call) {
	if f.fn == nil || f.fn.node == nil {
		return
	}
	node, name, description := f.fn.node, c.arg(-1, "name"), c.arg(-1, "description")
	if c.arg(0).kind == kindText {
		name = c.arg(0)
	} else if name.kind != kindText {
		name = literal(node.Text)
	}
	outer, input := e.scope, e.parameters(f.fn)
	e.scope = f.fn.scope
	if description.kind != kindText {
		description = e.eval(node.First)
	}
	if t := e.addTool(name, description, schemaValue(input), f, e.at(node)); t != nil {
		t.registered = true
	}
	e.scope = outer
}

func (e *engine) addPythonResource(f *value, c *call) {
	if f.fn != nil && f.fn.node != nil {
		t := e.addOffer(aResource, f.fn.node.Text, f, c, e.callHandler)
		t.schema = e.parameters(f.fn)
		for _, field := range t.schema.fields {
			field.safe |= templateMarks(c.arg(0, "uri"))
		}
	}
}

// noticeServing handles FastMCP, which makes its own transport.
func (e *engine) noticeServing(name string, c *call) {
	if !strings.Contains(name, "FastMCP") {
		return
	}
	e.serving.everywhere = e.serving.everywhere || c.arg(-1, "host").text == "0.0.0.0"
	guard := c.arg(-1, "auth", "token_verifier", "transport_security", "middleware")
	e.serving.guarded = e.serving.guarded || guard != unknown
	servesHTTP := strings.HasSuffix(name, ".run") && has("sse http streamable-http", c.arg(0, "transport").text)
	if servesHTTP && e.serving.everywhere && !e.serving.guarded {
		e.exposed(e.at(c.node), "The source serves MCP on every interface without authentication. "+
			"Anyone who can reach the machine can call its tools.")
	}
}
