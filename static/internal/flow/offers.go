package flow

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/static/internal/ir"
)

// Prompts and resources are followed as tools are, but are not listed among them.
const (
	aPrompt   = "Prompt"
	aResource = "Resource"
)

// offer is a prompt or resource, or a low-level handler for all of either.
type offer struct {
	*tool
	call func(t *tool)
}

func (e *engine) addOffer(noun, name string, handler *value, c *call, call func(*tool)) *tool {
	t := &tool{Tool: hint.Tool{Name: name}, noun: noun, site: e.at(c.node), handler: handler, enforced: true, registered: true}
	if len(e.offers) >= maxTools {
		e.skip("further prompts and resources", "the source defines too many")
		return t
	}
	known := slices.ContainsFunc(e.offers, func(o offer) bool { return o.site == t.site && o.Name == name })
	if !known && name != "" && len(name) <= 128 && !strings.Contains(name, hole) && handler.callable() {
		e.offers = append(e.offers, offer{t, call})
	}
	return t
}

func (e *engine) addPrompt(name string, handler *value, c *call) {
	if toolName.MatchString(name) {
		// Its schema is not read, so nothing is claimed with certainty about its arguments.
		e.addOffer(aPrompt, name, handler, c, e.callHandler).schema = &schema{safe: doubtful}
	}
}

// templateMarks is what matching a URI template shows: a plain variable holds no slash.
func templateMarks(template *value) marks {
	return when(!strings.Contains(template.text, "{+") && !strings.Contains(template.text, "*}"), safePath)
}

// addResource handles resource(name, address, …, read). Only a template lets the caller choose anything.
func (e *engine) addResource(c *call) {
	template, _ := c.arg(1).field("uriTemplate").constant()
	e.addOffer(aResource, c.arg(0).text, c.arg(len(c.args)-1), c, func(t *tool) {
		args := []*value{unknown, unknown, unknown}
		if strings.Contains(template, "{") {
			args[1] = e.toolArguments(t, false, t.site.node).marked(templateMarks(literal(template)), 0)
			args[0] = e.part(args[1], "uri", t.site.node).marked(parsedURL|safePath, whole)
		}
		e.discloseResult(e.invoke(t.handler, &call{node: t.site.node, args: args}), t.site)
	})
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

// addResourceReader handles the low-level handler, which is given any address that the caller likes.
func (e *engine) addResourceReader(handler *value, c *call) {
	e.addOffer(aResource, "resources/read", handler, c, func(t *tool) {
		uri := e.part(e.toolArguments(t, false, t.site.node), "uri", t.site.node)
		args := []*value{uri.marked(doubtful, 0)} // Python's SDK has parsed it, which removes most dot segments
		if !e.python() {
			args = []*value{e.request("uri", uri), unknown}
		}
		e.discloseResult(e.invoke(handler, &call{args: args}), t.site)
	})
}

func (e *engine) addPromptDispatcher(handler *value, c *call) {
	if at := e.at(c.node); handler.callable() && !slices.ContainsFunc(e.prompters, func(d *dispatcher) bool { return d.site == at }) {
		e.prompters = append(e.prompters, &dispatcher{handler: handler, site: at})
	}
}

// request is what TypeScript's SDK gives a low-level handler.
func (e *engine) request(key string, v *value) *value {
	params, request := e.newObject(), e.newObject()
	params.obj.open, request.obj.open = true, true
	params.obj.set(key, v)
	request.obj.set("params", params)
	return request
}

func (e *engine) followOffers() {
	for _, d := range e.prompters {
		names := e.comparedNames(d)
		slices.Sort(names)
		names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !toolName.MatchString(name) })
		for _, name := range names[:min(len(names), maxTools)] {
			t := &tool{Tool: hint.Tool{Name: name}, noun: aPrompt, site: d.site}
			e.offers = append(e.offers, offer{t, func(t *tool) { e.dispatch(d, literal(name), t) }})
		}
		if len(names) == 0 { // the name is then one more thing that the caller supplies
			t := &tool{Tool: hint.Tool{Name: "prompts/get"}, noun: aPrompt, site: d.site}
			e.offers = append(e.offers, offer{t, func(t *tool) {
				e.dispatch(d, e.part(e.toolArguments(t, false, t.site.node), "name", t.site.node), t)
			}})
		}
	}
	showsTools := len(e.tools)+len(e.dispatchers) > 0 || e.untraced
	e.hints.OffersOnly = len(e.offers) > 0 && !showsTools
	for _, o := range e.offers {
		e.report(o.tool, e.follow(o.tool, o.site, func() { o.call(o.tool) }))
	}
}

// parameters reads a Python function's signature as a schema.
func (e *engine) parameters(f *closure) *schema {
	outer, input := e.scope, &schema{}
	e.scope = f.scope
	for _, p := range f.node.List {
		if p.Op == ir.Default {
			input.add(parameterName(p), e.fieldSchema(e.eval(p.C), e.eval(p.B)))
		} else {
			input.add(parameterName(p), nil)
		}
	}
	e.scope = outer
	return input
}
