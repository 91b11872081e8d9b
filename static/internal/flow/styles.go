package flow

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/static/internal/ir"
)

// A project's own style of definition is weaker evidence than a registration,
// so it needs all four parts: a name, a description, a schema and a handler.
var (
	nameKeys        = strings.Fields("toolName name method getToolName getName")
	descriptionKeys = strings.Fields("description getDescription")
	settingsKeys    = strings.Fields("config definition metadata getConfig getDefinition getToolDefinition")
	inputKeys       = strings.Fields(`inputSchema input_schema getInputSchema argsShape inputShape
		parameters getParameters paramsSchema schema getSchema`)
	actionKeys = slices.Concat(handlerKeys, []string{"exec", "default"})
)

// candidate is a module, instance or record that may define a tool.
type candidate struct {
	value *value
	site  site
}

type definition struct {
	name, description, input, handler *value
	site                              site
}

// noticeCandidate keeps an object to be judged once the registrations are known.
func (e *engine) noticeCandidate(v *value, n *ir.Node) {
	if e.run.tool != nil || len(e.candidates) >= 4*maxTools || !e.language().hasOwnStyles {
		return
	}
	hasInput := v.field(inputKeys...) != unknown || v.field(settingsKeys...) != unknown
	if !v.field(actionKeys...).callable() || v.field(nameKeys...) == unknown || !hasInput {
		return
	}
	at := e.at(n)
	if class := v.obj.class; class != nil {
		at.module = class.body.scope.module
	}
	e.candidates = append(e.candidates, candidate{v, at})
}

// addUnregistered adds the definitions whose way to the server could not be traced.
func (e *engine) addUnregistered() {
	for _, d := range append(e.moduleDefinitions(), e.candidateDefinitions()...) {
		if len(e.toolsByName[d.name.text]) == 0 {
			add := func() { e.addTool(d.name, d.description, d.input, d.handler, d.site) }
			e.within(e.newRun(nil, 0), d.site.module.scope, add)
		}
	}
}

func (e *engine) candidateDefinitions() (out []definition) {
	for _, c := range e.candidates {
		if d, ok := e.define(c); ok && e.defined[c.value.obj] == nil {
			out = append(out, d)
		}
	}
	return out
}

// moduleDefinitions reads the files that each export one tool, as a server that lists a directory expects.
func (e *engine) moduleDefinitions() []definition {
	var found []definition
	var modules []*module
	used := map[*Source]bool{}
	for _, source := range e.sources {
		if m := e.modules[source]; m.language.hasOwnStyles {
			if d, ok := e.define(candidate{m.value, site{module: m}}); ok {
				found, modules = append(found, d), append(modules, m)
				for _, imported := range m.imports {
					used[imported] = true
				}
			}
		}
	}
	// A directory whose definitions all serve other tools holds their parts, and is not listed.
	listed := map[string]bool{}
	for _, m := range modules {
		if !used[m.Source] {
			listed[filepath.Dir(m.Path)] = true
		}
	}
	var out []definition
	for i, m := range modules {
		if listed[filepath.Dir(m.Path)] {
			out = append(out, found[i])
		}
	}
	return out
}

func (e *engine) define(c candidate) (d definition, ok bool) {
	e.within(e.newRun(nil, 0), c.site.module.scope, func() {
		v := c.value
		d = definition{site: c.site, handler: unknown}
		for _, key := range actionKeys {
			if f := e.member(v, key, nil); f.isSourceFunction() {
				d.handler = f
				break
			}
		}
		if d.handler == unknown || isSomethingElse(c) {
			return
		}
		if d.site.node == nil {
			d.site = site{d.handler.fn.scope.module, d.handler.fn.node}
		}
		holders := []*value{v, e.property([]*value{v}, settingsKeys, isObject)}
		if v.obj.class != nil {
			holders = append(holders, &value{kind: kindClass, exact: true, obj: v.obj.class})
		}
		d.name = e.property(holders, nameKeys, isPlainName)
		d.description = e.property(holders, descriptionKeys, isText)
		d.input = e.property(holders, inputKeys, isInput)
		isRoute := e.property(holders, []string{"path", "url", "uri", "uriTemplate"}, isText) != unknown
		isComplete := d.name != unknown && d.description != unknown && d.input != unknown
		ok = isComplete && !isRoute
	})
	return d, ok
}

// property gives the first fitting value under the keys, be it a field, a getter or a method without parameters.
func (e *engine) property(holders []*value, keys []string, fits func(*value) bool) *value {
	for _, key := range keys {
		for _, holder := range holders {
			v := e.member(holder, key, nil)
			if v.isSourceFunction() && len(v.fn.node.List) == 0 {
				v = e.invoke(v, &call{node: v.fn.node})
			}
			if fits(v) {
				return v
			}
		}
	}
	return unknown
}

func isObject(v *value) bool { return v.kind == kindObject }

func isText(v *value) bool { return v.kind == kindText }

func isPlainName(v *value) bool {
	text, ok := v.constant()
	return ok && toolName.MatchString(text) && !has("GET POST PUT PATCH DELETE HEAD OPTIONS", text)
}

// isInput accepts a validator, a JSON Schema or a record of validators, but not a table of a command's options.
func isInput(v *value) bool {
	if v.kind != kindObject {
		return v.kind == kindSchema
	}
	return len(v.obj.keys) == 0 || v.field("type").text == "object" ||
		slices.ContainsFunc(v.obj.keys, func(key string) bool { return v.obj.fields[key].kind == kindSchema })
}

// isSomethingElse reports whether its class, or else its directory, calls it a command, prompt, resource or route.
func isSomethingElse(c candidate) bool {
	var names []string
	for class := c.value.obj.class; class != nil; class = class.class {
		names = append(append(names, class.body.node.Text), class.bases...)
	}
	if slices.ContainsFunc(names, func(name string) bool { return words.Of(name).Has("tool") }) {
		return false
	}
	namesOtherKind := func(name string) bool { return words.Of(name).Ends("command prompt resource route") }
	if slices.ContainsFunc(names, namesOtherKind) {
		return true
	}
	dirs := strings.Split(filepath.ToSlash(filepath.Dir(c.site.module.Name)), "/")
	holdsOtherKind := func(dir string) bool { return has("cli commands prompts resources routes", dir) }
	return !slices.Contains(dirs, "tools") && slices.ContainsFunc(dirs, holdsOtherKind)
}
