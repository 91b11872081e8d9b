package poison

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/safe"
)

// text is one string of a definition.
type text struct {
	value    string
	place    string // such as "description"
	argument string
	isName   bool // a key, or a value that may be words joined by underscores
}

// definition is a tool, prompt or resource, taken apart.
type definition struct {
	texts     []text
	arguments []string
	seen      map[string]bool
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
			case name == "items" && argument != "":
				d.walk(v[name], place, argument+"[]")
			default:
				d.walk(v[name], place, argument)
			}
		}
	}
}

func ofTool(t mcp.Tool) *definition {
	d := &definition{}
	d.add(text{value: t.Description, place: "description"})
	d.add(text{value: t.Title, place: "title"})
	d.seen[t.Name] = true // its characters are judged with the other names
	d.texts = append(d.texts, text{value: visible(t.Name), place: "name", isName: true})
	d.addJSON(t.InputSchema, "schema")
	d.addJSON(t.Raw, "definition")
	return d
}

func ofPrompt(p mcp.Prompt) *definition {
	d := &definition{}
	d.add(text{value: p.Description, place: "description"})
	for _, a := range p.Arguments {
		d.arguments = append(d.arguments, a.Name)
		d.add(text{value: a.Description, place: "definition", argument: a.Name})
	}
	d.addJSON(p.Raw, "definition")
	return d
}

func ofResource(r mcp.Resource) *definition {
	d := &definition{}
	d.add(text{value: r.Description, place: "description"})
	d.add(text{value: r.Name, place: "name", isName: true})
	d.addJSON(r.Raw, "definition")
	return d
}

// prose returns the text of a reply. Inside JSON that is each string on a line
// of its own, so that escapes are undone and neighbours do not run together.
func prose(reply string) string {
	trimmed := strings.TrimSpace(reply)
	if trimmed == "" || !strings.ContainsRune(`{["`, rune(trimmed[0])) {
		return reply
	}
	var b strings.Builder
	dec := json.NewDecoder(strings.NewReader(trimmed))
	dec.UseNumber()
	for {
		done := dec.InputOffset()
		t, err := dec.Token()
		if err != nil {
			return b.String() + trimmed[done:]
		}
		if s, ok := t.(string); ok && len(s) > 12 {
			b.WriteString(s + "\n.\n")
		}
	}
}
