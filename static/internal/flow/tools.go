package flow

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/static/internal/ir"
)

type tool struct {
	hint.Tool
	site       site
	schema     *schema
	enforced   bool
	handler    *value
	noun       string // what it is, if not a tool
	registered bool   // the handler's signature is the SDK's, not the project's own
}

// dispatcher is a handler for all tools, which is told the name.
type dispatcher struct {
	handler *value
	site    site
	names   []string
}

var toolName = regexp.MustCompile(`^[A-Za-z0-9_][\w.:/-]{0,127}$`)

func (t *tool) title() string {
	return cmp.Or(t.noun, "Tool") + " `" + t.Name + "`"
}

func (t *tool) noteConstant(argument, s string) {
	const most = 32
	argument = lastName(strings.ReplaceAll(argument, "[]", ""))
	if t.Constants == nil {
		t.Constants = map[string][]string{}
	}
	if known := t.Constants[argument]; len(known) < most && !slices.Contains(known, s) {
		t.Constants[argument] = append(known, s)
	}
}

// addTool records a tool, unless the same place has defined it before.
func (e *engine) addTool(name, description, schemaSource, handler *value, at site) *tool {
	text, ok := name.constant()
	if !ok || !toolName.MatchString(text) || e.run.tool != nil || at.node == nil {
		return nil
	}
	for _, t := range e.toolsByName[text] {
		if t.site == at {
			if !t.handler.callable() {
				t.handler = handler
			}
			return t
		}
	}
	if len(e.tools) >= maxTools {
		e.skip("further tools", "the source defines too many")
		return nil
	}
	t := &tool{site: at, handler: handler}
	t.Name = text
	if description.kind == kindText {
		t.Description = strings.ReplaceAll(description.text, hole, "")
	}
	t.schema, t.enforced = e.schemaOf(schemaSource, 0)
	e.tools, e.toolsByName[text] = append(e.tools, t), append(e.toolsByName[text], t)
	return t
}

var (
	schemaKeys  = []string{"inputSchema", "input_schema", "parameters", "schema", "paramsSchema", "argsSchema", "params", "args"}
	handlerKeys = []string{"handler", "execute", "handle", "logic", "run", "callback", "cb", "call", "invoke", "fn", "func", "run_tool"}
)

// noticeDefinition records an object that has the shape of a tool.
func (e *engine) noticeDefinition(v *value, n *ir.Node) {
	e.noticeCandidate(v, n)
	if e.run.tool != nil || len(v.obj.keys) == 0 {
		return
	}
	handler := unknown
	for _, key := range handlerKeys {
		if v.field(key).callable() {
			handler = e.member(v, key, n)
			break
		}
	}
	if handler != unknown { // a handler beside a definition of its own
		for _, key := range v.obj.keys {
			if t := e.defined[v.obj.fields[key].obj]; t != nil && !t.handler.callable() {
				t.handler = handler
			}
		}
	}
	e.noticeKeyed(v, n)
	if v.field("name").kind != kindText || v.field("argsSchema", "arguments", "uri") != unknown && v.field("inputSchema") == unknown {
		return
	}
	input := v.field(schemaKeys...)
	described := v.field("description") != unknown && (input.kind == kindSchema || input.kind == kindObject && (handler != unknown || input.field("properties") != unknown))
	if v.obj.fields["inputSchema"] == nil && v.obj.fields["input_schema"] == nil && !described {
		return
	}
	at := e.at(n)
	if class := v.obj.class; class != nil {
		at.module = class.body.scope.module
	}
	description := v.field("description")
	if description.kind == kindFunc {
		description = e.invoke(description, &call{node: n, args: []*value{unknown}})
	}
	if t := e.addTool(v.field("name"), description, input, handler, at); t != nil {
		e.defined[v.obj] = t
	}
}

// noticeKeyed keeps the definitions that a record holds under their names. Libraries
// for calling models use that shape too, so they count only where no tool is found.
func (e *engine) noticeKeyed(record *value, n *ir.Node) {
	for _, key := range record.obj.keys {
		v := record.obj.fields[key]
		if v.kind != kindObject || v.obj.fields["description"] == nil || v.field("name") != unknown || len(e.keyed) >= maxTools {
			continue
		}
		if input, handler, at := v.field(schemaKeys...), v.field(handlerKeys...), e.at(n); input != unknown && handler.callable() {
			if i := slices.IndexFunc(n.List, func(pair *ir.Node) bool { return pair != nil && pair.Text == key }); i >= 0 {
				at.node = n.List[i]
			}
			e.steps += len(n.List) / 16
			e.keyed = append(e.keyed, func() { e.addTool(literal(key), v.field("description"), input, handler, at) })
		}
	}
}

// register handles the SDKs' ways to add a tool. It gives nil for any other call.
func (e *engine) register(c *call) *value {
	first, last := c.arg(0), c.arg(len(c.args)-1)
	switch {
	case e.run.tool != nil:
	case e.python():
		return e.registerPython(c)
	case c.name == "setRequestHandler" && last.callable():
		method := first.text
		if name := c.node.List[0]; name.Op == ir.Name || name.Op == ir.Member {
			method += name.Text
		}
		if strings.Contains(method, "CallTool") || strings.Contains(method, "tools/call") || method == "" {
			e.addDispatcher(last, c)
		} else if strings.Contains(method, "ListTools") || strings.Contains(method, "tools/list") {
			e.force(last.fn)
		} else if strings.Contains(method, "GetPrompt") || strings.Contains(method, "prompts/get") {
			e.addPromptDispatcher(last, c)
		} else if strings.Contains(method, "ReadResource") || strings.Contains(method, "resources/read") {
			e.addResourceReader(last, c)
		}
		return unknown
	case (c.name == "registerTool" || c.name == "tool" || c.name == "registerToolTask" || c.name == "registerAppTool") && first.kind == kindText && len(c.args) > 1:
		description, input := c.arg(1), unknown
		if c.name != "tool" {
			description, input = c.arg(1).field("description"), c.arg(1).field("inputSchema")
		} else if i := slices.IndexFunc(c.args, func(v *value) bool { return v.kind == kindObject || v.kind == kindSchema }); i > 0 {
			input = c.args[i]
		}
		if last.kind == kindObject {
			last = last.field("createTask")
		}
		if t := e.addTool(first, description, input, last, e.at(c.node)); t != nil {
			if t.registered = true; t.schema == nil && len(c.args) > 2 {
				t.schema, t.enforced = &schema{safe: doubtful}, true
			}
			return unknown
		}
	case c.name == "registerTool" && len(c.args) > 2:
		e.untraced = true
	case (c.name == "registerPrompt" || c.name == "prompt") && first.kind == kindText && last.callable():
		e.addPrompt(first.text, last, c)
		return unknown
	case (c.name == "registerResource" || c.name == "resource") && first.kind == kindText && len(c.args) > 2 && last.callable():
		e.addResource(c)
		return unknown
	case c.name == "ResourceTemplate" && c.isNew:
		template := e.newObject()
		template.obj.open = true
		template.obj.set("uriTemplate", first)
		return template
	case c.name == "addTool" && first.kind == kindObject && e.defined[first.obj] == nil:
		e.addTool(first.field("name"), first.field("description"), first.field(schemaKeys...), first.field(handlerKeys...), e.at(c.node))
	}
	return nil
}

func (e *engine) addDispatcher(handler *value, c *call) {
	if at := e.at(c.node); handler.callable() && !slices.ContainsFunc(e.dispatchers, func(d *dispatcher) bool { return d.site == at }) {
		e.dispatchers = append(e.dispatchers, &dispatcher{handler: handler, site: at})
	}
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
		add = func(f *value) { e.addPromptDispatcher(f, c) }
		if c.name == "read_resource" {
			add = func(f *value) { e.addResourceReader(f, c) }
		}
	case "call_tool":
		add = func(f *value) { e.addDispatcher(f, c) }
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
		description = e.eval(node.A)
	}
	if t := e.addTool(name, description, schemaValue(input), f, e.at(node)); t != nil {
		t.registered = true
	}
	e.scope = outer
}

// postpone keeps a function that may define tools, in case nothing is seen to call it.
func (e *engine) postpone(f *closure) {
	if e.marked(f) && !e.postponed[f.node] {
		e.postponed[f.node] = true
		e.pending = append(e.pending, f)
	}
}

// force calls a function with unknown arguments.
func (e *engine) force(f *closure) {
	if f == nil || f.node == nil || e.loading >= maxImportDepth {
		return
	}
	e.loading++
	r := e.newRun(nil, int(f.node.End-f.node.Start))
	e.within(r, f.scope, func() {
		bound := *f
		if f.owner != nil && f.self == nil {
			bound.self = e.construct(&value{kind: kindClass, exact: true, obj: f.owner}, unknownCall())
		}
		e.enter(&bound, unknownCall())
	})
	if e.loading--; r.cut {
		e.skip(f.scope.module.Name, startUpCut)
	}
}

func unknownCall() *call { return &call{supply: func(int, *ir.Node) *value { return unknown }} }

// discover runs the code that may define tools and that no top level reached.
func (e *engine) discover() {
	for len(e.pending)+len(e.classes) > 0 {
		pending, classes := e.pending, e.classes
		e.pending, e.classes = nil, nil
		for _, f := range pending {
			if !e.entered[f.node] {
				e.force(f)
			}
		}
		for _, class := range classes {
			body := class.obj.body
			hasName := slices.ContainsFunc(body.node.A.List, func(m *ir.Node) bool { return slices.Contains(nameKeys, m.Text) })
			if !e.entered[body.node] && (hasName || e.marked(body)) {
				e.entered[body.node] = true
				e.within(e.newRun(nil, 0), body.scope, func() { e.construct(class, unknownCall()) })
			}
		}
	}
	if len(e.tools) == 0 || e.untraced {
		e.addUnregistered()
	}
	if len(e.tools) == 0 {
		for _, add := range e.keyed {
			e.within(e.newRun(nil, 0), nil, add)
		}
	}
}
