// Package args makes arguments that are valid for a tool's JSON Schema and that
// mean something in the decoy world.
package args

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Limits of a schema's expansion, which also end recursion.
const (
	maxDepth = 12
	maxNodes = 3000
)

// Node is one place in a tool's arguments. References are expanded, so a schema
// is a finite tree.
type Node struct {
	// Name is the nearest property's, and Path the whole way, as in "files[].name".
	Name, Path  string
	Description string
	// Type is a JSON type, or "union".
	Type     string
	Required bool
	Meaning  Meaning
	Enum     []any

	parent *Node
	// children are an object's properties, an array's items or a union's branches.
	children []*Node
	keywords map[string]any
}

// HasFormat reports whether the schema holds a string to a format or a pattern.
func (n *Node) HasFormat() bool { return n.keywords["format"] != nil || n.keywords["pattern"] != nil }

// Schema is a tool's input schema.
type Schema struct {
	Root *Node
	// Leaves are the places that hold a string, a number or a boolean.
	Leaves []*Node
	// Truncated is set when the schema was too large or too deep to expand whole.
	Truncated bool

	document map[string]any
	nodes    int
	// optionalDepth is that of the deepest object whose optional properties are expanded.
	optionalDepth int
	// tool is the tool's name, and about its name and description.
	tool, about string
}

// About returns the tool's name and description.
func (s *Schema) About() string { return s.about }

// Parse expands a schema. What it cannot read takes any value.
func Parse(raw json.RawMessage, tool, description string) *Schema {
	s := &Schema{tool: tool, about: tool + " " + description}
	_ = json.Unmarshal(raw, &s.document) // a schema that is no object has no properties
	// A schema with too many nodes loses its deepest optional properties, and keeps those that a call needs.
	for s.optionalDepth = maxDepth; ; s.optionalDepth-- {
		s.nodes, s.Leaves = 0, nil
		s.Root = s.expand(s.document, &Node{Required: true}, nil, 0)
		if s.nodes <= maxNodes || s.optionalDepth == 0 {
			return s
		}
	}
}

func object(v any) map[string]any { m, _ := v.(map[string]any); return m }
func list(v any) []any            { l, _ := v.([]any); return l }
func text(v any) string           { s, _ := v.(string); return s }

// resolve follows a reference within the document. Others are never fetched.
func (s *Schema) resolve(ref string) map[string]any {
	pointer, local := strings.CutPrefix(ref, "#")
	if !local {
		return nil
	}
	var at any = s.document
	for _, token := range strings.Split(pointer, "/")[1:] {
		token = strings.NewReplacer("~1", "/", "~0", "~").Replace(token)
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(list(at)) {
			at = list(at)[i]
		} else {
			at = object(at)[token]
		}
	}
	return object(at)
}

// combine lays one schema over another, joining their properties.
func combine(base, over map[string]any) map[string]any {
	out := map[string]any{}
	maps.Copy(out, base)
	maps.Copy(out, over)
	if a, b := object(base["properties"]), object(over["properties"]); a != nil && b != nil {
		out["properties"] = combine(a, b)
	}
	if required := slices.Concat(list(base["required"]), list(over["required"])); required != nil {
		out["required"] = required
	}
	return out
}

// flatten removes $ref and allOf. It returns nil for a reference that has been
// entered twice on the way here.
func (s *Schema) flatten(schema map[string]any, refs []string, depth int) (map[string]any, []string) {
	ref, parts := text(schema["$ref"]), list(schema["allOf"])
	if ref == "" && parts == nil {
		return combine(nil, schema), refs
	}
	s.nodes++
	if depth > maxDepth || s.nodes > maxNodes {
		s.Truncated = true
		return nil, refs
	}
	if ref != "" {
		if i := slices.Index(refs, ref); i >= 0 && slices.Contains(refs[i+1:], ref) {
			return nil, refs
		}
		parts, refs = append([]any{s.resolve(ref)}, parts...), append(slices.Clip(refs), ref)
	}
	var base map[string]any
	for _, part := range parts {
		var flat map[string]any
		flat, refs = s.flatten(object(part), refs, depth+1)
		if flat == nil {
			return nil, refs
		}
		base = combine(base, flat)
	}
	out := combine(base, schema)
	delete(out, "$ref")
	delete(out, "allOf")
	return out, refs
}

func (s *Schema) expand(schema map[string]any, n *Node, refs []string, depth int) *Node {
	s.nodes++
	if depth > maxDepth || s.nodes > maxNodes {
		s.Truncated = true
		return nil
	}
	schema, refs = s.flatten(schema, refs, 0)
	if schema == nil {
		return nil
	}
	if names := list(schema["type"]); len(names) > 1 && schema["anyOf"] == nil && schema["oneOf"] == nil {
		var branches []any
		for _, name := range names {
			branches = append(branches, map[string]any{"type": text(name)})
		}
		schema["anyOf"] = branches
	}
	n.keywords, n.Type, n.Enum = schema, typeOf(schema, depth == 0), list(schema["enum"])
	if value, ok := schema["const"]; ok {
		n.Enum = []any{value}
	}
	if description := text(schema["description"]); description != "" {
		n.Description = description
	}
	child := func(schema map[string]any, c Node) {
		c.parent = n
		if c := s.expand(schema, &c, refs, depth+1); c != nil {
			n.children = append(n.children, c)
		}
	}
	same := Node{Name: n.Name, Path: n.Path, Description: n.Description, Required: true}
	switch n.Type {
	case "union":
		shared := maps.Clone(schema)
		delete(shared, "anyOf")
		delete(shared, "oneOf")
		for _, branch := range slices.Concat(list(schema["anyOf"]), list(schema["oneOf"])) {
			if object(branch)["type"] != "null" {
				child(combine(shared, object(branch)), same)
			}
		}
	case "array":
		same.Path += "[]"
		items := slices.Concat(list(schema["prefixItems"]), list(schema["items"]))
		if items == nil {
			items = []any{schema["items"]}
		}
		for _, item := range items {
			child(object(item), same)
		}
	case "object":
		properties := object(schema["properties"])
		if len(properties) == 0 && depth > 0 && schema["additionalProperties"] != false {
			properties = map[string]any{freeKey: schema["additionalProperties"]}
		}
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			property := Node{
				Name: name, Path: strings.TrimPrefix(n.Path+"."+name, "."),
				Required: slices.Contains(list(schema["required"]), any(name)),
			}
			if property.Required || depth <= s.optionalDepth {
				child(object(properties[name]), property)
			}
		}
	case "null":
	default:
		n.Meaning = meaningOf(n, s.tool, s.about)
		s.Leaves = append(s.Leaves, n)
	}
	return n
}

// freeKey is the one key that a free-form object is given.
const freeKey = "example"

func typeOf(schema map[string]any, root bool) string {
	if len(list(schema["anyOf"]))+len(list(schema["oneOf"])) > 0 {
		return "union"
	}
	names := append([]any{schema["type"]}, list(schema["type"])...)
	for _, known := range []string{"string", "object", "array", "integer", "number", "boolean", "null"} {
		if slices.Contains(names, any(known)) {
			return known
		}
	}
	switch {
	case root, schema["properties"] != nil, schema["additionalProperties"] != nil:
		return "object"
	case schema["items"] != nil, schema["prefixItems"] != nil:
		return "array"
	}
	return "string"
}

func (n *Node) number(keyword string) (float64, bool) {
	value, ok := n.keywords[keyword].(float64)
	return value, ok
}
