package flow

import (
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// annotation reads a Python type.
func (e *engine) annotation(v *value) *schema {
	const (
		closed = "int float bool UUID date datetime Decimal PositiveInt NonNegativeInt conint()"
		open   = "str bytes Any dict Dict list List object Path AnyUrl HttpUrl AnyHttpUrl"
	)
	switch {
	case v.kind == kindSchema:
		return v.schema
	case v.kind == kindNull, v.kind == kindClass && v.obj.extends("Enum StrEnum IntEnum"):
		return &schema{safe: taint.SafeAll}
	case v.kind == kindClass:
		return v.obj.schema
	case v.kind == kindLibrary && has(closed, lastName(v.text)):
		return &schema{safe: taint.SafeAll}
	case v.kind == kindLibrary:
		return &schema{safe: when(!has(open, lastName(v.text)), taint.Doubtful), isText: lastName(v.text) == "str"}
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
		return schemaValue(&schema{safe: taint.SafeAll})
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
	out := &schema{
		description: c.arg(-1, "description").text,
		alias:       c.arg(-1, "validation_alias", "alias", "env").text,
	}
	if pattern, ok := c.arg(-1, "pattern", "regex").constant(); ok {
		out.safe = e.pattern(pattern).matching
	}
	return schemaValue(out)
}

// parameters reads a Python function's signature as a schema.
func (e *engine) parameters(f *closure) *schema {
	outer, input := e.scope, &schema{}
	e.scope = f.scope
	for _, p := range f.node.List {
		if p.Op == ir.Default {
			input.add(parameterName(p), e.fieldSchema(e.eval(p.Third), e.eval(p.Second)))
		} else {
			input.add(parameterName(p), nil)
		}
	}
	e.scope = outer
	return input
}

// isValidator reports whether a member is one of pydantic's validators, which are not followed.
func isValidator(member *ir.Node) bool {
	for d := member.First; d != nil && d.Op == ir.Decorate; d = d.Second {
		if d.First != nil && d.First.First != nil && strings.HasSuffix(d.First.First.Text, "validator") {
			return true
		}
	}
	return false
}

// noteSettings records the variables that a pydantic settings class reads.
func (e *engine) noteSettings(class *value) {
	prefix, _ := class.field("model_config", "Config").field("env_prefix").constant()
	for _, key := range class.obj.schema.keys {
		name := prefix + key
		if alias := class.obj.schema.fields[key].alias; alias != "" {
			name = alias
		}
		e.hints.Env = append(e.hints.Env, strings.ToUpper(name))
	}
}
