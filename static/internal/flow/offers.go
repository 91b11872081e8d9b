package flow

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/static/internal/taint"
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
	t := &tool{
		Tool: hint.Tool{Name: name}, noun: noun, site: e.at(c.node),
		handler: handler, enforced: true, registered: true,
	}
	if len(e.offers) >= maxTools {
		e.skip("further prompts and resources", "the source defines too many")
		return t
	}
	known := slices.ContainsFunc(e.offers, func(o offer) bool { return o.site == t.site && o.Name == name })
	isName := name != "" && len(name) <= 128 && !strings.Contains(name, taint.Hole)
	if !known && isName && handler.callable() {
		e.offers = append(e.offers, offer{t, call})
	}
	return t
}

func (e *engine) addPrompt(name string, handler *value, c *call) {
	if toolName.MatchString(name) {
		// Its schema is not read, so nothing is claimed with certainty about its arguments.
		e.addOffer(aPrompt, name, handler, c, e.callHandler).schema = &schema{safe: taint.Doubtful}
	}
}

// templateMarks is what matching a URI template shows: a plain variable holds no slash.
func templateMarks(template *value) taint.Marks {
	return when(!strings.Contains(template.text, "{+") && !strings.Contains(template.text, "*}"), taint.SafePath)
}

// addResourceReader handles the low-level handler, which is given any address that the caller likes.
func (e *engine) addResourceReader(handler *value, c *call) {
	e.addOffer(aResource, "resources/read", handler, c, func(t *tool) {
		uri := e.part(e.toolArguments(t, false, t.site.node), "uri", t.site.node)
		e.discloseResult(e.invoke(handler, e.language().readerCall(e, uri)), t.site)
	})
}

func (e *engine) followOffers() {
	for _, d := range e.promptDispatchers {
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
