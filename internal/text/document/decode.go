package document

import (
	"encoding"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/mcpscan/mcpscan/internal/text/words"
)

// decoder fills values from the syntax tree. The library's own would read a digest
// such as 12e345 as a number, and knows no lines once it has finished.
type decoder struct {
	lines   Lines
	anchors map[string]ast.Node
	nodes   int
}

// scalar returns a single value as it was written.
func scalar(n ast.Node) (string, bool) {
	switch n := n.(type) {
	case *ast.StringNode:
		return n.Value, true
	case *ast.LiteralNode:
		return n.Value.Value, true
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode, *ast.NullNode:
		return n.GetToken().Value, true
	case *ast.MappingKeyNode:
		return scalar(n.Value)
	}
	return "", false
}

// resolve follows anchors, aliases and tags to the value itself.
func (d *decoder) resolve(n ast.Node, path string) (ast.Node, error) {
	for range maxDepth {
		switch node := n.(type) {
		case *ast.AnchorNode:
			n, d.anchors[node.Name.GetToken().Value] = node.Value, node.Value
		case *ast.TagNode:
			n = node.Value
		case *ast.AliasNode:
			n = d.anchors[node.Value.GetToken().Value]
			if n == nil {
				return nil, d.lines.Errorf(path, "no anchor has that name%s", quoteAdvice)
			}
		default:
			return n, nil
		}
	}
	return nil, d.lines.Errorf(path, "an alias leads to itself")
}

func (d *decoder) decode(n ast.Node, into reflect.Value, path string, depth int) error {
	if _, known := d.lines[path]; !known {
		d.lines[path] = lineOf(n)
	}
	d.nodes++
	if d.nodes > maxNodes || depth > maxDepth {
		return fmt.Errorf("line %d: its aliases or its nesting make it too large", lineOf(n))
	}
	n, err := d.resolve(n, path)
	if err != nil {
		return err
	}
	if _, isNull := n.(*ast.NullNode); isNull || n == nil {
		if into.Kind() == reflect.Int {
			return d.lines.Errorf(path, "its value is missing") // Zero would mean something.
		}
		return nil
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	text, single := scalar(n)
	if u, ok := into.Addr().Interface().(encoding.TextUnmarshaler); ok && single {
		if err := u.UnmarshalText([]byte(strings.ToLower(strings.TrimSpace(text)))); err != nil {
			return d.lines.Errorf(path, "%v", err)
		}
		return nil
	}
	switch into.Kind() {
	case reflect.Struct, reflect.Map:
		return d.mapping(n, into, path, depth)
	case reflect.Slice:
		list, ok := n.(*ast.SequenceNode)
		if !ok {
			return d.lines.Errorf(path, "expected a list, such as [one, two]")
		}
		into.Set(reflect.MakeSlice(into.Type(), len(list.Values), len(list.Values)))
		for i, item := range list.Values {
			if err := d.decode(item, into.Index(i), fmt.Sprintf("%s[%d]", path, i), depth+1); err != nil {
				return err
			}
		}
	case reflect.Interface:
		return d.anything(n, into, path, depth)
	case reflect.Int:
		number, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
		if err != nil {
			return d.lines.Errorf(path, "expected a whole number")
		}
		into.SetInt(int64(number))
	case reflect.Bool:
		text = strings.ToLower(text)
		if !slices.Contains([]string{"true", "false", "yes", "no"}, text) {
			return d.lines.Errorf(path, "expected true or false")
		}
		into.SetBool(text == "true" || text == "yes")
	default:
		if !single {
			return d.lines.Errorf(path, "expected a single value; put quotes around one that holds a colon or braces")
		}
		into.SetString(text)
	}
	return nil
}

// anything decodes free data into the types that encoding/json would.
func (d *decoder) anything(n ast.Node, into reflect.Value, path string, depth int) error {
	var value reflect.Value
	switch n := n.(type) {
	case *ast.IntegerNode, *ast.BoolNode:
		into.Set(reflect.ValueOf(n.(ast.ScalarNode).GetValue()))
		return nil
	case *ast.FloatNode:
		if !math.IsInf(n.Value, 0) {
			into.Set(reflect.ValueOf(n.Value))
			return nil
		}
		value = reflect.ValueOf(new(string))
	case *ast.MappingNode:
		value = reflect.ValueOf(new(map[string]any))
	case *ast.SequenceNode:
		value = reflect.ValueOf(new([]any))
	default:
		value = reflect.ValueOf(new(string))
	}
	err := d.decode(n, value.Elem(), path, depth)
	into.Set(value.Elem())
	return err
}

func (d *decoder) mapping(n ast.Node, into reflect.Value, path string, depth int) error {
	m, ok := n.(*ast.MappingNode)
	if !ok {
		return d.lines.Errorf(path, "expected keys and values")
	}
	var fields map[string]reflect.Value
	if into.Kind() == reflect.Struct {
		fields = fieldsOf(into)
	} else if into.IsNil() {
		into.Set(reflect.MakeMap(into.Type()))
	}
	// What is merged in comes first, so that the mapping's own keys replace it.
	for _, entry := range m.Values {
		if entry.Key.IsMergeKey() {
			if err := d.decode(entry.Value, into, path, depth+1); err != nil {
				return err
			}
		}
	}
	for _, entry := range m.Values {
		key, single := scalar(entry.Key)
		if entry.Key.IsMergeKey() || key == "$schema" && path == "" {
			continue
		} else if !single {
			return fmt.Errorf("line %d: a key must be plain text%s", lineOf(entry.Key), quoteAdvice)
		}
		inner := strings.TrimPrefix(path+"."+key, ".")
		d.lines[inner] = lineOf(entry.Key)
		value, known := fields[key]
		if fields == nil {
			value = reflect.New(into.Type().Elem()).Elem()
		} else if !known {
			advice := words.Suggest(key, slices.Sorted(maps.Keys(fields)))
			return fmt.Errorf("line %d: unknown key %q: %s", lineOf(entry.Key), key, advice)
		}
		if err := d.decode(entry.Value, value, inner, depth+1); err != nil {
			return err
		}
		if fields == nil {
			into.SetMapIndex(reflect.ValueOf(key), value)
		}
	}
	return nil
}

func fieldsOf(v reflect.Value) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for _, f := range reflect.VisibleFields(v.Type()) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = v.FieldByIndex(f.Index)
		}
	}
	return fields
}
