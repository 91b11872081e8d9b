package flow

import (
	"maps"
	"slices"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// schema is what zod, JSON Schema or a Python annotation says of a value.
type schema struct {
	safe        taint.Marks // what no value that it accepts can do
	keys        []string
	fields      map[string]*schema
	element     *schema
	description string
	alias       string
	isRecord    bool // it accepts only objects
	isText      bool // it accepts only strings
}

func schemaValue(s *schema) *value {
	if s == nil {
		return unknown
	}
	return &value{kind: kindSchema, exact: true, schema: s}
}

func (s *schema) at(key string) *schema {
	switch {
	case s == nil:
		return nil
	case s.fields[key] != nil:
		return s.fields[key]
	case s.element != nil:
		return s.element
	case s.safe != 0:
		return s
	}
	return nil
}

func (s *schema) add(key string, field *schema) {
	if s.fields == nil {
		s.fields = map[string]*schema{}
	}
	if s.fields[key] == nil {
		s.keys = append(s.keys, key)
	}
	if field == nil {
		field = &schema{}
	}
	s.fields[key] = field
}

func (s *schema) extended(with *schema) *schema {
	out := *s
	out.keys, out.fields = slices.Clone(s.keys), maps.Clone(s.fields)
	if with != nil {
		for _, key := range with.keys {
			out.add(key, with.fields[key])
		}
	}
	return &out
}

func (s *schema) member(key string) *value {
	if key == "shape" {
		return schemaValue(s)
	}
	return schemaValue(s.fields[key])
}

// texts lists the descriptions in a schema.
func (s *schema) texts(seen map[*schema]bool) (out []string) {
	if s == nil || seen[s] || len(seen) > 2000 {
		return nil
	}
	seen[s] = true
	if s.description != "" {
		out = append(out, s.description)
	}
	for _, key := range s.keys {
		out = append(out, s.fields[key].texts(seen)...)
	}
	return append(out, s.element.texts(seen)...)
}

// listOf is as safe as its elements where those are numbers or fixed words.
func listOf(element *schema) *schema {
	return &schema{element: element, safe: when(element != nil && element.safe.HasAll(taint.SafeAll), taint.SafeAll)}
}

func (s *schema) isScalar() bool { return s.isText || s.safe.HasAll(taint.SafeAll) }

func union(a, b *schema) *schema {
	if a == nil || b == nil {
		return &schema{safe: taint.Doubtful}
	}
	out := a.extended(b)
	out.isRecord = a.isRecord && b.isRecord
	out.isText = a.isScalar() && b.isScalar()
	out.safe &= b.safe
	if out.element == nil {
		out.element = b.element
	}
	return out
}

// schemaOf reads a validator, a record of validators or a JSON Schema. Only the last is not enforced.
func (e *engine) schemaOf(v *value, depth int) (s *schema, enforced bool) {
	e.steps++
	switch {
	case v.kind == kindSchema:
		return v.schema, true
	case v.kind != kindObject || depth > 8 || e.spent():
		return nil, false
	}
	s = &schema{}
	kind, properties := v.field("type"), v.field("properties")
	isJSONSchema := kind.kind == kindText || properties.kind == kindObject || v.field("enum", "anyOf").kind == kindList
	if !isJSONSchema {
		properties = v
	} else {
		s.isText = kind.text == "string"
		s.description, _ = v.field("description").constant()
		s.element, _ = e.schemaOf(v.field("items"), depth+1)
		s.safe = when(has("number integer boolean", kind.text) || v.field("enum", "const") != unknown, taint.SafeAll)
		if pattern, ok := v.field("pattern").constant(); ok {
			s.safe |= e.pattern(pattern).matching
		}
	}
	for _, key := range e.keys(properties) {
		field, _ := e.schemaOf(properties.field(key), depth+1)
		if field == nil {
			field = &schema{safe: taint.Doubtful}
		}
		s.add(key, field)
	}
	return s, !isJSONSchema
}

// validate notes that a value has got past a schema.
func (e *engine) validate(s *schema, v *value, n *ir.Node) *value {
	if v.kind == kindObject && v.obj.spread {
		v = merge(v, v.obj.rest)
	}
	for _, t := range v.taints {
		if t.origin.kind == taint.FromEnvironment && len(s.keys) > 0 {
			out := e.newObject()
			for _, key := range s.keys {
				out.obj.set(key, e.variable(key, n))
			}
			return out
		}
		saysNothing := s.safe == taint.Doubtful && len(s.keys) == 0
		if t.marks.Has(taint.Whole) && (t.origin.enforced == nil || !saysNothing) {
			t.origin.enforced = s
		}
	}
	return v
}
