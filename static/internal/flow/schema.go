package flow

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
)

// schema is what zod, JSON Schema or a Python annotation says of a value.
type schema struct {
	safe        marks // what no value that it accepts can do
	keys        []string
	fields      map[string]*schema
	element     *schema
	description string
	alias       string
	isRecord    bool // it accepts only objects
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
	if seen[s] = true; s.description != "" {
		out = append(out, s.description)
	}
	for _, key := range s.keys {
		out = append(out, s.fields[key].texts(seen)...)
	}
	return append(out, s.element.texts(seen)...)
}

// listOf is as safe as its elements where those are numbers or fixed words.
func listOf(element *schema) *schema {
	return &schema{element: element, safe: when(element != nil && element.safe&safeAll == safeAll, safeAll)}
}

func union(a, b *schema) *schema {
	if a == nil || b == nil {
		return &schema{safe: doubtful}
	}
	out := a.extended(b)
	out.isRecord = a.isRecord && b.isRecord
	if out.safe &= b.safe; out.element == nil {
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
	if enforced = kind.kind != kindText && properties.kind != kindObject && v.field("enum", "anyOf").kind != kindList; enforced {
		properties = v
	} else {
		s.description, _ = v.field("description").constant()
		s.element, _ = e.schemaOf(v.field("items"), depth+1)
		s.safe = when(has("number integer boolean", kind.text) || v.field("enum", "const") != unknown, safeAll)
		if pattern, ok := v.field("pattern").constant(); ok {
			s.safe |= e.pattern(pattern).matching
		}
	}
	for _, key := range e.keys(properties) {
		field, _ := e.schemaOf(properties.field(key), depth+1)
		if field == nil {
			field = &schema{safe: doubtful}
		}
		s.add(key, field)
	}
	return s, enforced
}

const (
	closedTypes = "number int boolean bigint date enum nativeEnum literal uuid guid null undefined picklist"
	otherTypes  = "string any unknown url email object strictObject looseObject array record union discriminatedUnion optional nullable preprocess"
)

// schemaConstructor handles z.string() and its kin, also where a bundler has copied the library in.
func (e *engine) schemaConstructor(receiver, f *value, c *call) *value {
	name := strings.TrimSuffix(strings.Trim(c.name, "_$0123456789"), "Type")
	if e.python() || name == "" || startsUpper(name) || !has(closedTypes, name) && !has(otherTypes, name) {
		return nil
	}
	if receiver != nil {
		if f = receiver; receiver.kind == kindObject {
			f = e.member(receiver, c.name, c.node)
		}
	}
	switch {
	case f.kind == kindLibrary && (strings.HasPrefix(f.text, "zod") || strings.Contains(f.text, ".z") || strings.HasPrefix(f.text, "valibot")):
	case f.kind == kindFunc && f.fn.node != nil && f.fn.scope.module.holdsValidators():
	case f.kind <= kindNull && len(f.taints) == 0 && e.scope.module.holdsValidators():
	default:
		return nil
	}
	first, _ := e.schemaOf(c.arg(0), 0)
	switch name {
	case "object", "strictObject", "looseObject":
		if first != nil {
			first = first.extended(nil)
			first.isRecord = true
		}
		return schemaValue(first)
	case "optional", "nullable":
		return schemaValue(first)
	case "array":
		return schemaValue(listOf(c.arg(0).schema))
	case "record":
		return schemaValue(&schema{element: c.arg(len(c.args) - 1).schema})
	case "preprocess":
		return c.arg(1)
	case "union", "discriminatedUnion":
		out := &schema{safe: safeAll}
		options, _ := e.items(c.arg(len(c.args)-1), c.node)
		for _, option := range options {
			out = union(out, option.schema)
		}
		return schemaValue(out)
	}
	return schemaValue(&schema{safe: when(has(closedTypes, name), safeAll)})
}

func (e *engine) schemaMethod(s *schema, c *call) *value {
	out := *s
	switch c.name {
	case "parse", "parseAsync":
		return e.validate(s, c.arg(0), c.node)
	case "safeParse", "safeParseAsync":
		result := e.newObject()
		result.obj.open = true
		result.obj.set("data", e.validate(s, c.arg(0), c.node))
		return result
	case "describe":
		out.description = strings.ReplaceAll(c.arg(0).text, hole, "")
	case "extend", "merge", "and":
		more, _ := e.schemaOf(c.arg(0), 0)
		e.steps += len(s.keys)
		return schemaValue(s.extended(more))
	case "or":
		return schemaValue(union(s, c.arg(0).schema))
	case "array":
		return schemaValue(listOf(s))
	case "uuid", "cuid", "cuid2", "ulid", "datetime", "date", "time":
		out.safe = safeAll
	case "ip", "ipv4", "ipv6", "cidr":
		out.safe = safeAll &^ safeHost
	case "regex":
		if out.safe |= when(c.arg(0).kind != kindRegex, doubtful); c.arg(0).kind == kindRegex {
			out.safe |= e.pattern(c.arg(0).text).matching
		}
	case "refine", "superRefine", "transform", "pipe":
		out.safe, out.isRecord = out.safe|doubtful, false
	}
	return schemaValue(&out)
}

// validate notes that a value has got past a schema.
func (e *engine) validate(s *schema, v *value, n *ir.Node) *value {
	if v.kind == kindObject && v.obj.spread {
		v = merge(v, v.obj.rest)
	}
	for _, t := range v.taints {
		if t.origin.kind == fromEnvironment && len(s.keys) > 0 {
			out := e.newObject()
			for _, key := range s.keys {
				out.obj.set(key, e.variable(key, n))
			}
			return out
		}
		if t.marks&whole != 0 && (t.origin.enforced == nil || s.safe != doubtful || len(s.keys) > 0) {
			t.origin.enforced = s
		}
	}
	return v
}

// annotation reads a Python type.
func (e *engine) annotation(v *value) *schema {
	switch {
	case v.kind == kindSchema:
		return v.schema
	case v.kind == kindNull, v.kind == kindClass && v.obj.extends("Enum StrEnum IntEnum"):
		return &schema{safe: safeAll}
	case v.kind == kindClass:
		return v.obj.schema
	case v.kind == kindLibrary && has("int float bool UUID date datetime Decimal PositiveInt NonNegativeInt conint()", lastName(v.text)):
		return &schema{safe: safeAll}
	case v.kind == kindLibrary:
		return &schema{safe: when(!has("str bytes Any dict Dict list List object Path AnyUrl HttpUrl AnyHttpUrl", lastName(v.text)), doubtful)}
	}
	return nil
}

// generic reads a Python type with parameters, such as list[str].
func (e *engine) generic(name string, parameter *value) *value {
	parameters := []*value{parameter}
	if parameter.kind == kindList && len(parameter.obj.items) > 0 {
		parameters = parameter.obj.items
	}
	last := parameters[len(parameters)-1]
	switch strings.ToLower(lastName(name)) {
	case "literal":
		return schemaValue(&schema{safe: safeAll})
	case "optional":
		return schemaValue(e.annotation(last))
	case "annotated":
		return schemaValue(e.fieldSchema(parameters[0], last))
	case "union":
		return schemaValue(union(e.annotation(parameters[0]), e.annotation(last)))
	case "list", "sequence", "set":
		return schemaValue(listOf(e.annotation(last)))
	case "tuple", "dict":
		return schemaValue(&schema{element: e.annotation(last)})
	}
	return unknown
}

// fieldSchema adds what a pydantic Field says to a type.
func (e *engine) fieldSchema(annotation, field *value) *schema {
	var out schema
	if s := e.annotation(annotation); s != nil {
		out = *s
	}
	if field.kind == kindSchema {
		out.safe, out.description, out.alias = out.safe|field.schema.safe, field.schema.description, field.schema.alias
	}
	return &out
}

func (e *engine) pydanticField(c *call) *value {
	out := &schema{description: c.arg(-1, "description").text, alias: c.arg(-1, "validation_alias", "alias", "env").text}
	if pattern, ok := c.arg(-1, "pattern", "regex").constant(); ok {
		out.safe = e.pattern(pattern).matching
	}
	return schemaValue(out)
}
