package args

import "slices"

// Like returns the recipe that sends an example's values. What the schema does not
// describe is sent too, and only cannot be probed.
func (r Recipe) Like(example map[string]any) Recipe {
	r = r.clone()
	r.examples = map[*Node]any{}
	r.adopt(r.schema.Root, example)
	return r
}

func (r Recipe) adopt(n *Node, value any) {
	r.wanted[n] = true
	switch fields, items := object(value), list(value); n.Type {
	case "union":
		if i := slices.IndexFunc(n.children, func(c *Node) bool { return c.fits(value) }); i >= 0 {
			r.adopt(n.children[i], value)
		}
	case "object":
		r.examples[n] = fields
		for _, c := range n.children {
			if field, ok := fields[c.Name]; ok {
				r.adopt(c, field)
			}
		}
	case "array":
		r.examples[n] = items
		for i, c := range n.children[:min(len(n.children), len(items))] {
			r.adopt(c, items[i])
		}
	default:
		r.values[n] = value
	}
}

// fits reports whether a branch of a union is the one that a value takes.
func (n *Node) fits(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return n.Type == "object" && !slices.ContainsFunc(n.children, func(c *Node) bool {
			field, has := value[c.Name]
			if !has {
				return c.Required
			}
			return len(c.Enum) > 0 && !c.fits(field)
		})
	case []any:
		return n.Type == "array"
	case nil:
		return n.Type == "null"
	}
	if len(n.Enum) > 0 {
		return slices.ContainsFunc(n.Enum, func(v any) bool { return stringOf(v) == stringOf(value) })
	}
	_, isText := value.(string)
	_, isSwitch := value.(bool)
	isScalar := len(n.children) == 0 && n.Type != "null"
	return isScalar && isText == (n.Type == "string") && isSwitch == (n.Type == "boolean")
}
