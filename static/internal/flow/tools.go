package flow

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

type tool struct {
	hint.Tool
	site       site
	schema     *schema
	enforced   bool
	handler    *value
	noun       string // what it is, if not a tool
	traits     taint.Traits
	registered bool // the handler's signature is the SDK's, not the project's own
	// servedBy holds the modules that give it a handler.
	servedBy []*module
}

// dispatcher is a handler for all tools, which is told the name.
type dispatcher struct {
	handler *value
	site    site
	names   []string
}

var toolName = regexp.MustCompile(`^[A-Za-z0-9_][\w.:/-]{0,127}$`)

func (t *tool) subject() taint.Tool {
	return taint.Tool{Noun: t.noun, Name: t.Name, Description: t.Description, Texts: t.Texts, Traits: t.traits}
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
	text, isPrefixed := behindPrefix(name)
	isKnown := name.exact || isPrefixed
	isName := name.kind == kindText && isKnown && toolName.MatchString(text)
	if !isName || e.run.tool != nil || at.node == nil {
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
	t.Name, t.Prefixed = text, isPrefixed
	if description.kind == kindText {
		t.Description = strings.ReplaceAll(description.text, taint.Hole, "")
	}
	t.schema, t.enforced = e.schemaOf(schemaSource, 0)
	e.tools, e.toolsByName[text] = append(e.tools, t), append(e.toolsByName[text], t)
	return t
}

// behindPrefix returns a name without the unknown text that starts it, such as a prefix from a setting.
func behindPrefix(name *value) (_ string, isPrefixed bool) {
	if name.exact {
		return name.text, false
	}
	// A setting whose default is empty leaves no hole, but only its separator.
	rest := strings.TrimLeft(name.text, taint.Hole+"-_.:/")
	return rest, rest != name.text
}

var (
	schemaKeys  = strings.Fields("inputSchema input_schema parameters schema paramsSchema argsSchema params args")
	handlerKeys = strings.Fields("handler execute handle logic run callback cb call invoke fn func run_tool")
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
	if !hasToolShape(v, handler != unknown) {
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
	if t := e.addTool(v.field("name"), description, v.field(schemaKeys...), handler, at); t != nil {
		e.defined[v.obj] = t
	}
}

// hasToolShape reports whether an object has a name and a schema, as a tool's definition does.
func hasToolShape(v *value, hasHandler bool) bool {
	isPromptOrResource := v.field("argsSchema", "arguments", "uri") != unknown && v.field("inputSchema") == unknown
	if v.field("name").kind != kindText || isPromptOrResource {
		return false
	}
	if v.obj.fields["inputSchema"] != nil || v.obj.fields["input_schema"] != nil {
		return true
	}
	input := v.field(schemaKeys...)
	isRecordOfInputs := input.kind == kindObject && (hasHandler || input.field("properties") != unknown)
	return v.field("description") != unknown && (input.kind == kindSchema || isRecordOfInputs)
}

// noticeKeyed keeps the definitions that a record holds under their names. Libraries
// for calling models use that shape too, so they count only where no tool is found.
func (e *engine) noticeKeyed(record *value, n *ir.Node) {
	for _, key := range record.obj.keys {
		v := record.obj.fields[key]
		isNameless := v.kind == kindObject && v.obj.fields["description"] != nil && v.field("name") == unknown
		if !isNameless || len(e.keyed) >= maxTools {
			continue
		}
		input, handler := v.field(schemaKeys...), v.field(handlerKeys...)
		if input == unknown || !handler.callable() {
			continue
		}
		at := e.at(n)
		if i := slices.IndexFunc(n.List, func(pair *ir.Node) bool { return pair != nil && pair.Text == key }); i >= 0 {
			at.node = n.List[i]
		}
		e.steps += len(n.List) / 16
		e.keyed = append(e.keyed, func() { e.addTool(literal(key), v.field("description"), input, handler, at) })
	}
}

// addDispatcher adds a handler for all tools or all prompts to its list, once.
func (e *engine) addDispatcher(list *[]*dispatcher, handler *value, c *call) {
	at := e.at(c.node)
	known := slices.ContainsFunc(*list, func(d *dispatcher) bool { return d.site == at })
	if handler.callable() && !known {
		*list = append(*list, &dispatcher{handler: handler, site: at})
	}
}

// postpone keeps a function that may define tools, in case nothing is seen to call it.
func (e *engine) postpone(f *closure) {
	if e.hasLandmark(f) && !e.postponed[f.node] {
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
	e.loading--
	if r.cut {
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
			isName := func(member *ir.Node) bool { return slices.Contains(nameKeys, member.Text) }
			hasName := slices.ContainsFunc(body.node.First.List, isName)
			if !e.entered[body.node] && (hasName || e.hasLandmark(body)) {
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
