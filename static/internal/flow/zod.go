package flow

import (
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// closedTypes accept nothing that could do harm.
const closedTypes = "number int boolean bigint date enum nativeEnum literal uuid guid null undefined picklist"

// isZodType reports whether a function of this name makes a validator.
func isZodType(name string) bool {
	const otherTypes = "string any unknown url email object strictObject looseObject array record union " +
		"discriminatedUnion optional nullable preprocess"
	return has(closedTypes, name) || has(otherTypes, name)
}

// isFromValidatorLibrary reports whether a function is zod's or valibot's, perhaps in a bundler's copy.
func (e *engine) isFromValidatorLibrary(f *value) bool {
	switch {
	case f.kind == kindLibrary:
		isZod := strings.HasPrefix(f.text, "zod") || strings.Contains(f.text, ".z")
		return isZod || strings.HasPrefix(f.text, "valibot")
	case f.isSourceFunction():
		return f.fn.scope.module.holdsValidators()
	}
	return f.kind <= kindNull && len(f.taints) == 0 && e.scope.module.holdsValidators()
}

// schemaConstructor handles z.string() and its kin, also where a bundler has copied the library in.
func (e *engine) schemaConstructor(receiver, f *value, c *call) *value {
	name := strings.TrimSuffix(strings.Trim(c.name, "_$0123456789"), "Type")
	if !isZodType(name) {
		return nil
	}
	if receiver != nil && receiver.kind == kindObject {
		f = e.member(receiver, c.name, c.node)
	} else if receiver != nil {
		f = receiver
	}
	if !e.isFromValidatorLibrary(f) {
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
		out := &schema{safe: taint.SafeAll}
		options, _ := e.items(c.arg(len(c.args)-1), c.node)
		for _, option := range options {
			out = union(out, option.schema)
		}
		return schemaValue(out)
	}
	isText := has("string url email", name)
	return schemaValue(&schema{safe: when(has(closedTypes, name), taint.SafeAll), isText: isText})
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
		out.description = strings.ReplaceAll(c.arg(0).text, taint.Hole, "")
	case "extend", "merge", "and":
		more, _ := e.schemaOf(c.arg(0), 0)
		e.steps += len(s.keys)
		return schemaValue(s.extended(more))
	case "or":
		return schemaValue(union(s, c.arg(0).schema))
	case "array":
		return schemaValue(listOf(s))
	case "uuid", "cuid", "cuid2", "ulid", "datetime", "date", "time":
		out.safe = taint.SafeAll
	case "ip", "ipv4", "ipv6", "cidr":
		out.safe = taint.SafeAll &^ taint.SafeHost
	case "regex":
		if c.arg(0).kind == kindRegex {
			out.safe |= e.pattern(c.arg(0).text).matching
		} else {
			out.safe |= taint.Doubtful
		}
	case "refine", "superRefine", "transform", "pipe":
		out.safe, out.isRecord = out.safe|taint.Doubtful, false
	}
	return schemaValue(&out)
}
