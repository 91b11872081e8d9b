package poison

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// text is one string of a definition.
type text struct {
	value    string
	place    string // such as "description"
	argument string
	isName   bool // a key, or a value that may be words joined by underscores
}

// prose returns the text as a model understands it, or nothing for a name that is
// too short to be a sentence.
func (t text) prose() string {
	plain := visible(t.value)
	mayBeSentence := func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Han, r) }
	if !t.isName || strings.ContainsFunc(plain, mayBeSentence) {
		return plain
	}
	longestName := 3
	if t.place == "name" {
		longestName = 6
	}
	parts := words.Of(plain)
	if len(parts) <= longestName {
		return ""
	}
	return strings.Join(parts, " ")
}

// definition is a tool, a prompt, a resource or what a server says of itself, taken apart.
type definition struct {
	source
	name, description string
	serverWide        bool
	texts             []text
	arguments         []string
	values            []string // those that its schema lists, which may name its operations
	seen              map[string]bool
}

// definitionsOf returns the definitions of a server, the tools first and in their order.
func definitionsOf(d mcp.Definitions) (*server, []*definition) {
	srv := newServer(d.Tools)
	var all []*definition
	for _, t := range d.Tools {
		tool := ofTool(t)
		for _, name := range tool.arguments {
			srv.arguments[key(name)] = true
		}
		all = append(all, tool)
	}
	all = append(all, ofServer(d))
	for _, p := range d.Prompts {
		all = append(all, ofPrompt(p))
	}
	for _, r := range d.Resources {
		all = append(all, ofResource(r))
	}
	return srv, all
}

func (d *definition) add(t text) {
	if d.seen == nil {
		d.seen = map[string]bool{}
	}
	if t.value != "" && !d.seen[t.value] {
		d.seen[t.value] = true
		d.texts = append(d.texts, t)
	}
}

func (d *definition) addJSON(raw json.RawMessage, place string) {
	var v any
	dec := json.NewDecoder(bytes.NewReader(raw))
	dec.UseNumber() // or a number too large for a float would hide the whole schema
	if dec.Decode(&v) == nil {
		d.walk(v, place, "")
	}
}

func (d *definition) walk(v any, place, argument string) {
	switch v := v.(type) {
	case string:
		d.add(text{value: v, place: place, argument: argument, isName: !strings.Contains(v, " ")})
	case []any:
		for _, item := range v {
			d.walk(item, place, argument)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			d.add(text{value: name, place: place, argument: argument, isName: true})
			properties, ok := v[name].(map[string]any)
			switch {
			case name == "properties" && ok:
				for _, property := range slices.Sorted(maps.Keys(properties)) {
					inner := safe.Clip(strings.TrimPrefix(argument+"."+property, "."), 2*maxName)
					d.arguments = append(d.arguments, property)
					d.add(text{value: property, place: "schema", argument: inner, isName: true})
					d.walk(properties[property], "schema", inner)
				}
			case name == "enum" || name == "const":
				d.addValues(v[name])
				d.walk(v[name], place, argument)
			case name == "items" && argument != "":
				d.walk(v[name], place, argument+"[]")
			default:
				d.walk(v[name], place, argument)
			}
		}
	}
}

func (d *definition) addValues(v any) {
	switch v := v.(type) {
	case string:
		d.values = append(d.values, v)
	case []any:
		for _, item := range v {
			d.addValues(item)
		}
	}
}

func ofTool(t mcp.Tool) *definition {
	d := &definition{source: source{tool: t.Name, owner: quoted(t.Name)}, name: t.Name, description: t.Description}
	d.add(text{value: t.Description, place: "description"})
	d.add(text{value: t.Title, place: "title"})
	d.seen[t.Name] = true // Its characters are judged with the other names.
	d.texts = append(d.texts, text{value: visible(t.Name), place: "name", isName: true})
	d.addJSON(t.InputSchema, "schema")
	d.addJSON(t.Raw, "definition")
	return d
}

func ofServer(server mcp.Definitions) *definition {
	d := &definition{source: source{subject: "instructions", owner: "the server's instructions"}, serverWide: true}
	d.add(text{value: server.Instructions, place: "text"})
	d.add(text{value: server.Name, place: "heading"})
	d.addJSON(server.ServerInfo, "heading")
	return d
}

// ofOffer starts the definition of a prompt or a resource.
func ofOffer(kind, name, description string) *definition {
	d := &definition{
		source: source{subject: kind + " " + name, owner: kind + " " + quoted(name)},
		name:   name, description: description, serverWide: true,
	}
	d.add(text{value: description, place: "description"})
	return d
}

func ofPrompt(p mcp.Prompt) *definition {
	d := ofOffer("prompt", p.Name, p.Description)
	for _, a := range p.Arguments {
		d.arguments = append(d.arguments, a.Name)
		d.add(text{value: a.Description, place: "definition", argument: a.Name})
	}
	d.addJSON(p.Raw, "definition")
	return d
}

func ofResource(r mcp.Resource) *definition {
	d := ofOffer("resource", cmp.Or(r.Name, r.URI), r.Description)
	d.add(text{value: r.Name, place: "name", isName: true})
	d.addJSON(r.Raw, "definition")
	return d
}
