package policy

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// maxInlined bounds the references that one definition has replaced by their
// targets. Beyond it they stay references, and their targets stay in the digest.
const maxInlined = 2000

// canonicaliser writes a definition in the one form that all its spellings share.
// Nothing that a model could read is dropped.
type canonicaliser struct {
	at        Place
	variables []string
	used      map[string]bool
	budget    int
	// root is the schema that references start from, and followed those inlined.
	root     any
	followed map[string]bool
}

func (c *canonicaliser) definition(v any) any {
	object, ok := v.(map[string]any)
	if !ok {
		return c.data(v)
	}
	out := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if key != "inputSchema" && key != "outputSchema" {
			out[key] = c.data(object[key])
			continue
		}
		c.root, c.followed = object[key], map[string]bool{}
		schema := c.schema(c.root, []string{"#"})
		if top, ok := schema.(map[string]any); ok {
			c.keepUnused(top)
		}
		out[key] = schema
	}
	return out
}

// keepUnused puts back the definitions that no reference took elsewhere.
func (c *canonicaliser) keepUnused(top map[string]any) {
	for _, section := range []string{"$defs", "definitions"} {
		entries, ok := top[section].(map[string]any)
		if !ok {
			continue
		}
		maps.DeleteFunc(entries, func(name string, _ any) bool { return c.followed["#/"+section+"/"+name] })
		if len(entries) == 0 {
			delete(top, section)
		}
	}
}

// data writes a value that is no schema, with variables in place of their values.
func (c *canonicaliser) data(v any) any {
	switch v := v.(type) {
	case string:
		for _, name := range c.variables {
			if value := c.at.value(name); len(value) > 1 && strings.Contains(v, value) {
				v, c.used[name] = strings.ReplaceAll(v, value, "${"+name+"}"), true
			}
		}
		return v
	case []any:
		return mapSlice(v, c.data)
	case map[string]any:
		return mapValues(v, c.data)
	}
	return v
}

// schema inlines references. Open lists the ones being inlined, outermost first.
func (c *canonicaliser) schema(v any, open []string) any {
	inner := func(v any) any { return c.schema(v, open) }
	if list, ok := v.([]any); ok {
		return mapSlice(list, inner)
	}
	object, ok := v.(map[string]any)
	if !ok {
		return c.data(v)
	}
	out := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		value := object[key]
		named, isObject := value.(map[string]any)
		text, _ := value.(string)
		holdsDefinitions := key == "$defs" || key == "definitions"
		switch {
		case key == "$schema" && isDialect(text):
		case isObject && holdsDefinitions && len(open) == 1:
			out[key] = c.data(named)
		case isObject && slices.Contains([]string{"properties", "patternProperties", "dependentSchemas"}, key):
			out[key] = mapValues(named, inner)
		case slices.Contains([]string{"const", "default", "enum", "examples"}, key):
			out[key] = c.data(value)
		default:
			out[key] = inner(value)
		}
	}
	if names, ok := out["required"].([]any); ok {
		slices.SortFunc(names, func(a, b any) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	if ref, ok := object["$ref"].(string); ok {
		c.inline(out, ref, open)
	}
	return out
}

func (c *canonicaliser) inline(into map[string]any, ref string, open []string) {
	if i := slices.Index(open, ref); i >= 0 {
		into["$ref"] = len(open) - i // A cycle is named by its length.
		return
	}
	target, ok := pointer(c.root, ref).(map[string]any)
	c.budget--
	if !ok || c.budget < 0 || len(open) > 64 {
		return
	}
	inlined, _ := c.schema(target, append(slices.Clip(open), ref)).(map[string]any) // An object stays one.
	delete(into, "$ref")
	c.followed[ref] = true
	isDefinition := strings.Count(ref, "/") == 2 && !strings.HasPrefix(ref, "#/properties/")
	for key, value := range inlined {
		if own, shadowed := into[key]; !shadowed {
			into[key] = value
		} else if isDefinition && fmt.Sprint(own) != fmt.Sprint(value) {
			into["$ref "+key] = value // It stands nowhere else once the definition is dropped.
		}
	}
}

// isDialect tells a draft's address from text that merely stands in its place.
func isDialect(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host == "json-schema.org" && len(text) < 60
}

func pointer(root any, ref string) any {
	rest, local := strings.CutPrefix(ref, "#/")
	if !local {
		return nil
	}
	for step := range strings.SplitSeq(rest, "/") {
		switch v := root.(type) {
		case map[string]any:
			root = v[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(v) {
				return nil
			}
			root = v[i]
		default:
			return nil
		}
	}
	return root
}

func mapSlice(list []any, f func(any) any) []any {
	out := make([]any, len(list))
	for i, item := range list {
		out[i] = f(item)
	}
	return out
}

func mapValues(object map[string]any, f func(any) any) map[string]any {
	out := make(map[string]any, len(object))
	for _, key := range slices.Sorted(maps.Keys(object)) { // The order is fixed, since f spends a budget.
		out[key] = f(object[key])
	}
	return out
}
