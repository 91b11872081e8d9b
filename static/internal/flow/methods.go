package flow

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// builtinMethod calls a method that the scanned code does not define.
func (e *engine) builtinMethod(v *value, c *call) *value {
	switch c.name {
	case "then":
		if c.arg(0).callable() {
			return e.invoke(c.arg(0), &call{node: c.node, args: []*value{v}})
		}
		return v
	case "catch", "finally":
		e.callUnknown(c)
		return v
	case "model_json_schema", "schema", "model_validate", "parse_obj":
		if v.kind == kindClass && len(c.args) == 0 {
			return schemaValue(v.obj.schema)
		} else if v.kind == kindClass {
			return e.validate(v.obj.schema, c.arg(0), c.node)
		}
	case "parse", "parseAsync", "safeParse", "safeParseAsync":
		if v.kind == kindUnknown { // a schema that could not be worked out may forbid anything
			return e.schemaMethod(&schema{safe: taint.Doubtful}, c)
		}
	}
	e.noticeSyntax(c.name, c)
	models := []func(*value, *call) *value{
		e.outsideMethod, e.checkMethod, e.collectionMethod, e.callbackMethod, e.textMethod,
	}
	for _, method := range models {
		if out := method(v, c); out != nil {
			return out
		}
	}
	e.sqlSink(c)
	return e.callUnknown(c)
}

func (e *engine) textMethod(v *value, c *call) *value {
	if v.isPath && has(pathMethods, c.name) {
		return e.pathSink(v, c)
	}
	// Text has a replace too, which takes two arguments.
	if v.isPath && has(movingMethods, c.name) && len(c.args) < 2 {
		e.pathSink(c.arg(0, "target"), c)
		return e.pathSink(v, c)
	}
	text := func(f func(string) string) *value {
		out := *e.textOf(v)
		out.text = f(out.text)
		return &out
	}
	switch c.name {
	case "toLowerCase", "lower", "casefold":
		return text(strings.ToLower)
	case "toUpperCase", "upper":
		return text(strings.ToUpper)
	case "trim", "strip":
		return text(strings.TrimSpace)
	case "toString", "decode", "encode", "normalize", "as_posix", "geturl",
		"trimEnd", "trimStart", "rstrip", "padEnd", "padStart":
		return e.textOf(v).marked(when(has("base64 base64url hex", c.arg(0).text), taint.SafeAll), taint.Whole)
	case "title", "capitalize", "swapcase", "ljust", "rjust", "zfill", "removesuffix", "repeat":
		return e.textOf(v).marked(0, taint.Whole).inexact()
	case "read", "text":
		isNotContent := func(t tainted) bool { return t.origin.kind != taint.FromPrivateFile }
		return &value{taints: slices.DeleteFunc(slices.Clone(v.taints), isNotContent)}
	case "expanduser", "absolute", "model_dump", "dict", "with_suffix", "valueOf", "get_secret_value", "toJSON":
		return v
	case "lstrip", "removeprefix":
		if c.arg(0).text == "-" {
			return v.marked(taint.SafeOption, 0)
		}
		return e.textOf(v).marked(0, taint.Whole).inexact()
	case "slice", "substring", "substr":
		return e.withoutSecrets(v).inexact()
	case "split", "splitlines", "rsplit", "partition", "rpartition":
		return e.split(v, c)
	case "replace", "replaceAll":
		return e.replace(v, c.arg(0), c.arg(1), c)
	case "sub":
		return e.replace(c.arg(1), v, c.arg(0), c)
	case "format":
		if v.kind == kindText {
			return e.format(v, c, braceField)
		}
	case "resolve", "joinpath":
		if v.isPath && c.name == "resolve" {
			return v.marked(taint.Normalised, 0)
		} else if v.isPath {
			return e.joinPaths(c.node, taint.Anchorable, append([]*value{v}, c.args...)...)
		}
	case "concat":
		return e.concat(append([]*value{v}, c.args...)...)
	case "join":
		return e.language().join(e, v, c)
	}
	return nil
}

func (e *engine) split(v *value, c *call) *value {
	e.mindMention(v, c.arg(0))
	e.mind(v, when(len(c.args) == 0, taint.MindsLineBreaks))
	text, isConstant := v.constant()
	separator, isConstantSeparator := c.arg(0).constant()
	if isConstant && isConstantSeparator && c.name == "split" {
		out := e.newList()
		for _, piece := range strings.SplitN(text, separator, 256) {
			out.obj.push(literal(piece))
		}
		return out
	}
	add := taint.Fragment
	if has("/ '", separator) { // the first half of cleaning by splitting and joining
		add |= taint.Doubtful
	}
	pieces := e.openList(&value{taints: e.withoutSecrets(v).marked(add, taint.Whole).taints})
	if c.name == "split" && len(c.args) == 1 && isSlash(c.arg(0)) {
		pieces.obj.last = basename(e.withoutSecrets(v))
	}
	return pieces
}

// isSlash reports whether a separator is the slash, alone or with the backslash.
func isSlash(v *value) bool {
	if v.kind == kindRegex {
		return v.exact && has(`\/ [\\/] [/\\] [\\\/] [\/\\]`, v.text)
	}
	text, isConstant := v.constant()
	return isConstant && text == "/"
}

func basename(path *value) *value {
	name := path.changed(func(t *tainted) {
		t.marks = t.marks&^(taint.Whole|taint.Joined) | taint.SafePath | taint.Fragment
		t.before = ""
	})
	return &value{taints: name.taints}
}

func (e *engine) joinItems(list, separator *value, n *ir.Node) *value {
	items, complete := e.items(list, n)
	var parts []*value
	for i, item := range items {
		if i > 0 {
			parts = append(parts, separator)
		}
		parts = append(parts, item)
	}
	out := e.withStep(e.concat(parts...), n, "It is joined into a string", "").marked(0, taint.Fragment)
	if !complete {
		return out.inexact()
	}
	return out
}

var (
	percentField = regexp.MustCompile(`%(?:\((\w+)\))?[-\d.]*[srdif]`)
	braceField   = regexp.MustCompile(`\{(\w*)[^{}]*\}`)
)

// format fills the fields of one of Python's format strings.
func (e *engine) format(template *value, c *call, field *regexp.Regexp) *value {
	if len(template.taints) > 0 {
		return e.concat(append([]*value{template}, c.args...)...)
	}
	var parts []*value
	s, from := template.text, 0
	for i, m := range field.FindAllStringSubmatchIndex(s, 64) {
		v := c.arg(i)
		if name := s[max(m[2], 0):max(m[3], 0)]; name != "" {
			if position, err := strconv.Atoi(name); err == nil {
				v = c.arg(position)
			} else {
				v = merge(c.arg(-1, name), c.arg(0).field(name))
			}
		}
		if s[m[0]] == '%' && !strings.Contains("sr", s[m[1]-1:m[1]]) {
			v = unknown
		}
		parts, from = append(parts, literal(s[from:m[0]]), v), m[1]
	}
	return e.withStep(e.concat(append(parts, literal(s[from:]))...), c.node, "It becomes part of a string", "")
}
