package settings

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tailscale/hujson"

	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// This file lists the values of JSON, YAML and TOML with their places.

const (
	// maxNesting bounds the brackets of a YAML or TOML file, whose parsers recurse.
	maxNesting  = 2000
	maxYAMLSize = 128 << 10
)

// fieldsOf reads a file by its format. One that does not parse is read by its lines, and so are comments.
func fieldsOf(name, text string) []field {
	parse := jsonFields
	switch strings.ToLower(filepath.Ext(name)) {
	case ".yaml", ".yml":
		parse = yamlFields
	case ".toml":
		parse = tomlFields
	case ".csv", ".tsv":
		return slices.Concat(tableFields(text, ','), tableFields(text, ';'), tableFields(text, '\t'))
	}
	fields, err := parse(text)
	isOneValue := len(fields) == 1 && fields[0].keys == nil
	if err != nil || isOneValue {
		return lineFields(name, text)
	}
	return append(fields, lineFields("", commentsOf(text, fields))...)
}

// commentsOf blanks out all of a text but its comments, and so keeps their places.
func commentsOf(text string, fields []field) string {
	outside := []byte(text)
	for _, f := range fields {
		copy(outside[f.start:f.end], strings.Repeat(" ", f.end-f.start))
	}
	kept := []byte(strings.Repeat("\n", len(text)))
	for _, at := range comment.FindAllIndex(outside, -1) {
		copy(kept[at[0]:], outside[at[0]:at[1]])
	}
	return string(kept)
}

func under(keys []string, key string) []string { return append(slices.Clip(keys), key) }

// unquoted makes the field of a literal that may be in quotes.
func unquoted(text string, start, end int, keys []string, value string) field {
	for _, quote := range []string{`"""`, `'''`, `"`, `'`} {
		literal := text[start:end]
		if len(literal) >= 2*len(quote) && strings.HasPrefix(literal, quote) && strings.HasSuffix(literal, quote) {
			return field{start + len(quote), end - len(quote), keys, value}
		}
	}
	return field{start, end, keys, value}
}

func jsonFields(text string) (fields []field, err error) {
	var record map[string]any
	// This also refuses a depth that the next parser could not stand.
	if err := textfile.JSON([]byte(text), &record); err != nil && textfile.JSON([]byte(text), new([]any)) != nil {
		return nil, err
	}
	root, err := hujson.Parse([]byte(text + "\n"))
	var walk func(v hujson.Value, keys []string)
	walk = func(v hujson.Value, keys []string) {
		switch value := v.Value.(type) {
		case *hujson.Object:
			for _, member := range value.Members {
				walk(member.Value, under(keys, member.Name.Value.(hujson.Literal).String()))
			}
		case *hujson.Array:
			for _, element := range value.Elements {
				walk(element, keys)
			}
		case hujson.Literal:
			fields = append(fields, unquoted(text, v.StartOffset, v.EndOffset, keys, value.String()))
		}
	}
	walk(root, nil)
	return fields, err
}

var (
	errTooDeep = errors.New("too large or too deeply nested")
	// nestedOnALine matches the marks with which YAML nests without a bracket or a new line.
	nestedOnALine = regexp.MustCompile(`[-?] +[-?]|[?!&]\S* `)
)

func isTooDeep(text string) bool {
	brackets := strings.Count(text, "[") + strings.Count(text, "{")
	return brackets+len(nestedOnALine.FindAllStringIndex(text, maxNesting)) >= maxNesting
}

func tomlFields(text string) (fields []field, err error) {
	if isTooDeep(text) {
		return nil, errTooDeep
	}
	var p unstable.Parser
	p.Reset([]byte(text))
	keysOf := func(node *unstable.Node, keys []string) []string {
		for parts := node.Key(); parts.Next(); {
			keys = under(keys, string(parts.Node().Data))
		}
		return keys
	}
	var walk func(node *unstable.Node, keys []string)
	walk = func(node *unstable.Node, keys []string) {
		switch node.Kind {
		case unstable.KeyValue:
			walk(node.Value(), keysOf(node, keys))
		case unstable.Array, unstable.InlineTable:
			for children := node.Children(); children.Next(); {
				walk(children.Node(), keys)
			}
		case unstable.String, unstable.Integer:
			start := int(node.Raw.Offset)
			fields = append(fields, unquoted(text, start, start+int(node.Raw.Length), keys, string(node.Data)))
		default:
		}
	}
	var table []string
	for p.NextExpression() {
		if node := p.Expression(); node.Kind == unstable.Table || node.Kind == unstable.ArrayTable {
			table = keysOf(node, nil)
		} else {
			walk(node, table)
		}
	}
	return fields, p.Error()
}

// yamlReader finds each value by its spelling, since the parser's columns and offsets drift.
type yamlReader struct {
	text string
	// at is where the last key or value ended.
	at     int
	fields []field
	err    error
}

func yamlFields(text string) ([]field, error) {
	if isTooDeep(text) || len(text) > maxYAMLSize {
		return nil, errTooDeep
	}
	file, err := parser.ParseBytes([]byte(text), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, err
	}
	r := &yamlReader{text: text}
	for _, document := range file.Docs {
		r.walk(document.Body, nil)
	}
	return r.fields, r.err
}

func (r *yamlReader) walk(node ast.Node, keys []string) {
	switch node := node.(type) {
	case *ast.MappingNode:
		for _, pair := range node.Values {
			r.walk(pair, keys)
		}
	case *ast.MappingValueNode:
		r.pass(node.Key.GetToken().Origin)
		r.walk(node.Value, under(keys, node.Key.GetToken().Value))
	case *ast.SequenceNode:
		for _, item := range node.Values {
			r.walk(item, keys)
		}
	case *ast.AnchorNode:
		r.pass(node.Name.GetToken().Value)
		r.walk(node.Value, keys)
	case *ast.TagNode:
		r.pass(node.Start.Value)
		r.walk(node.Value, keys)
	case *ast.LiteralNode:
		r.pass(node.Start.Value)
		start, end := r.pass(node.Value.Value)
		r.fields = append(r.fields, field{start, end, keys, strings.TrimSpace(node.Value.Value)})
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode:
		start, end := r.pass(node.GetToken().Origin)
		r.fields = append(r.fields, unquoted(r.text, start, end, keys, node.GetToken().Value))
	}
}

// pass moves over the words of a spelling, and any comments before it, and returns where it lies.
func (r *yamlReader) pass(spelling string) (start, end int) {
	start = r.at
	for i, word := range strings.Fields(spelling) {
		offset := strings.Index(r.text[r.at:], word)
		for i == 0 && offset > 0 {
			skipped := yamlComment.FindStringIndex(r.text[r.at : r.at+offset])
			if skipped == nil {
				break
			}
			line, _, _ := strings.Cut(r.text[r.at+skipped[1]:], "\n")
			r.at += skipped[1] + len(line)
			offset = strings.Index(r.text[r.at:], word)
		}
		if offset < 0 {
			r.err = errors.New("a value is not spelt as it was parsed")
			return r.at, r.at
		}
		if i == 0 {
			start = r.at + offset
		}
		r.at += offset + len(word)
	}
	return start, r.at
}
