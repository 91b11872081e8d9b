package args

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
)

const (
	// maxItems bounds an array that a schema wants filled.
	maxItems = 256
	// bytesPerNode is how much text uses up as much of a budget as a node does.
	bytesPerNode = 64
)

// Context is what is known beyond a tool's schema.
type Context struct {
	Workspace string
	// Hosts are names that the server's source mentions.
	Hosts []string
	// Format is the extension of the files that the server is for, if it is for one kind.
	Format string
	// Known holds what earlier replies gave. It may be nil.
	Known *Known
}

// Recipe is one choice of arguments. Its methods return changed copies.
type Recipe struct {
	schema    *Schema
	workspace string
	hosts     []string
	format    string
	known     *Known
	values    map[*Node]any
	// wanted holds the optional places and the branches that are taken.
	wanted map[*Node]bool
	// examples holds the objects and arrays of the example that it follows, if any.
	examples map[*Node]any
}

// Minimal is the recipe that gives only what the schema requires, and short waits.
func (s *Schema) Minimal(c Context) Recipe {
	r := Recipe{schema: s, workspace: c.Workspace, hosts: c.Hosts, format: c.Format, known: c.Known}
	for _, leaf := range s.Leaves {
		if leaf.isWait() && leaf.parent == s.Root && leaf.keywords["default"] != nil {
			r = r.With(leaf, r.Value(leaf))
		}
	}
	return r
}

func (r Recipe) clone() Recipe {
	values, wanted := map[*Node]any{}, map[*Node]bool{}
	maps.Copy(values, r.values)
	maps.Copy(wanted, r.wanted)
	r.values, r.wanted = values, wanted
	return r
}

// With gives a leaf a value, adding whatever must enclose it.
func (r Recipe) With(leaf *Node, value any) Recipe {
	r = r.clone()
	r.values[leaf] = value
	for n := leaf; n.parent != nil; n = n.parent {
		if n.parent.Type == "union" {
			for _, branch := range n.parent.children {
				delete(r.wanted, branch)
			}
		}
		r.wanted[n] = true
	}
	return r
}

// WithCommand gives a command to a leaf as the tool takes it: as the items of the leaf's list, as
// a program whose arguments go into a list beside it, or else as one line.
func (r Recipe) WithCommand(leaf *Node, words []string, line string) Recipe {
	if leaf.parent.Type == "array" {
		return r.withItems(leaf, words)
	}
	i := slices.IndexFunc(r.schema.Leaves, func(other *Node) bool {
		return other.Meaning == Options && other.parent.Type == "array"
	})
	if i < 0 {
		return r.With(leaf, line)
	}
	return r.With(leaf, words[0]).withItems(r.schema.Leaves[i], words[1:])
}

func (r Recipe) withItems(item *Node, items []string) Recipe {
	r = r.With(item, Plain)
	r.values[item.parent] = items
	return r
}

// Full adds every optional argument.
func (r Recipe) Full() Recipe {
	r = r.clone()
	for _, leaf := range r.schema.Leaves {
		for n := leaf; n.parent != nil; n = n.parent {
			if n.parent.Type != "union" {
				r.wanted[n] = true
			}
		}
	}
	return r
}

// OtherSources returns a recipe for each path or address that is not sent, in place of the optional ones
// beside it that are. A tool that takes a file or a URL looks at only one of them.
func (r Recipe) OtherSources() (recipes []Recipe) {
	isOptionalSource := func(n *Node) bool { return !n.Required && (n.Meaning == File || n.Meaning == URL) }
	for _, leaf := range r.schema.Leaves {
		if !isOptionalSource(leaf) || r.Sends(leaf) {
			continue
		}
		other, replaces := r.With(leaf, r.Value(leaf)), false
		for _, sibling := range leaf.parent.children {
			if isOptionalSource(sibling) && r.Sends(sibling) {
				other.wanted[sibling], replaces = false, true
			}
		}
		if replaces {
			recipes = append(recipes, other)
		}
	}
	return recipes
}

// Fixed settles every value, so that later replies no longer change the recipe.
func (r Recipe) Fixed() Recipe {
	r = r.clone()
	for _, leaf := range r.schema.Leaves {
		r.values[leaf] = r.Value(leaf)
	}
	return r
}

// Value is what the leaf holds when it is sent.
func (r Recipe) Value(leaf *Node) any {
	if value, ok := r.values[leaf]; ok {
		return value
	}
	return r.candidates(leaf)[0]
}

// Text is Value as a string.
func (r Recipe) Text(leaf *Node) string { return stringOf(r.Value(leaf)) }

// Sends reports whether the arguments hold the node.
func (r Recipe) Sends(n *Node) bool {
	switch {
	case n.parent == nil:
		return true
	case n.parent.Type == "union" && r.branch(n.parent) != n, !n.Required && !r.wanted[n]:
		return false
	}
	return r.Sends(n.parent)
}

func (r Recipe) branch(union *Node) *Node {
	if len(union.children) == 0 {
		return nil
	}
	return union.children[max(slices.IndexFunc(union.children, func(c *Node) bool { return r.wanted[c] }), 0)]
}

// JSON returns the arguments.
func (r Recipe) JSON() json.RawMessage {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	budget := 4 * maxNodes
	if root := object(r.build(r.schema.Root, &budget)); root == nil || enc.Encode(root) != nil {
		return json.RawMessage("{}")
	}
	return bytes.TrimSpace(buf.Bytes())
}

func (r Recipe) build(n *Node, budget *int) any {
	*budget--
	if n == nil || *budget < 0 {
		return nil
	}
	switch n.Type {
	case "null":
		return nil
	case "union":
		return r.build(r.branch(n), budget)
	case "object":
		out := map[string]any{}
		maps.Copy(out, object(r.examples[n]))
		least, _ := n.number("minProperties")
		for _, c := range n.children {
			if c.Required || r.wanted[c] || float64(len(out)) < least {
				out[c.Name] = r.build(c, budget)
			}
		}
		return out
	case "array":
		if items, isGiven := r.values[n]; isGiven {
			return items
		}
		out := []any{}
		given, isGiven := r.examples[n]
		for i, c := range n.children {
			if !isGiven || i < len(list(given)) || r.wanted[c] {
				out = append(out, r.build(c, budget))
			}
		}
		out = append(out, list(given)[min(len(out), len(list(given))):]...)
		if most, bounded := n.number("maxItems"); bounded && most == 0 && !slices.ContainsFunc(n.children, r.isSet) {
			return out[:0]
		}
		return r.fill(n, out, budget)
	}
	value := r.Value(n)
	*budget -= len(stringOf(value)) / bytesPerNode
	return value
}

// isSet reports whether a leaf at or under the node has been given a value.
func (r Recipe) isSet(n *Node) bool {
	_, ok := r.values[n]
	return ok && r.wanted[n] || slices.ContainsFunc(n.children, r.isSet)
}

// fill adds items to an array until it has as many as it must.
func (r Recipe) fill(n *Node, items []any, budget *int) []any {
	least, _ := n.number("minItems")
	if len(n.children) == 0 || float64(len(items)) >= least {
		return items
	}
	last, before := n.children[len(n.children)-1], *budget
	item := r.build(last, budget)
	cost := before - *budget
	var choices []any
	if n.keywords["uniqueItems"] == true && len(last.children) == 0 {
		choices = r.candidates(last)
	}
	for ; float64(len(items)) < min(least, maxItems) && *budget > 0; *budget -= cost {
		if choices != nil {
			item = another(last, choices, items)
		}
		items = append(items, item)
	}
	return items
}

// another returns a value for the leaf that is not among those used.
func another(leaf *Node, choices, used []any) any {
	for _, v := range choices {
		if !slices.ContainsFunc(used, func(u any) bool { return reflect.DeepEqual(u, v) }) {
			return v
		}
	}
	if leaf.Type == "string" {
		return Plain + strconv.Itoa(len(used))
	}
	return leaf.clamp(float64(len(used) + 1))
}

func stringOf(v any) string {
	if f, ok := v.(float64); ok {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return fmt.Sprint(v)
}
