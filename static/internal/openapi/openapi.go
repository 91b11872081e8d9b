// Package openapi lists the operations of an OpenAPI document, for servers that
// make a tool of each.
package openapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"

	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/rules"
)

const maxOperations = 5000

var (
	methods = strings.Fields("get put post delete options head patch trace")
	version = regexp.MustCompile(`\b(?:openapi|swagger)["']?\s*:\s*["']?[23]\.`)
	idField = regexp.MustCompile(`"operationId"\s*:\s*("(?:[^"\\]|\\.)*")`)
)

type operation struct{ OperationID, Summary, Description string }

func (o operation) tool(path string, line, column int) hint.Tool {
	tool := hint.Tool{
		Name:        o.OperationID,
		Description: strings.TrimSpace(cmp.Or(o.Summary, o.Description)),
		Prefixed:    true,
		Definition:  rules.Location{File: path, Line: line, Column: column},
	}
	if o.Summary != "" && o.Description != "" {
		tool.Texts = []string{o.Description}
	}
	return tool
}

// Tools returns a tool for each operation that has an operationId, and none for any other kind of file.
func Tools(path string, text []byte) []hint.Tool {
	if !bytes.Contains(text, []byte("operationId")) || !version.Match(text) {
		return nil
	}
	read := fromYAML
	if filepath.Ext(path) == ".json" {
		read = fromJSON
	}
	tools := read(path, text)
	return tools[:min(len(tools), maxOperations)]
}

func fromJSON(path string, text []byte) (out []hint.Tool) {
	var document struct {
		Paths map[string]map[string]operation
	}
	_ = json.Unmarshal(text, &document) // a path's other members are no operations, and the rest is still decoded
	operations := map[string]operation{}
	for _, item := range document.Paths {
		for _, method := range methods {
			operations[item[method].OperationID] = item[method]
		}
	}
	line, column, from := 1, 1, 0
	for _, m := range idField.FindAllSubmatchIndex(text, 4*maxOperations) {
		passed := text[from:m[0]]
		if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
			line, column, passed = line+bytes.Count(passed, []byte("\n")), 1, passed[last+1:]
		}
		column, from = column+utf8.RuneCount(passed), m[0]
		var id string
		if json.Unmarshal(text[m[2]:m[3]], &id) == nil && operations[id].OperationID != "" {
			out = append(out, operations[id].tool(path, line, column))
			delete(operations, id)
		}
	}
	return out
}

// fromYAML reads block mappings from tokens. Building the tree would let
// aliases and nesting cost far more than the document's size.
func fromYAML(path string, text []byte) (out []hint.Tool) {
	var keys []*token.Token // those that enclose the token in hand
	var current operation
	var at *token.Position
	finish := func() {
		if current.OperationID != "" {
			out = append(out, current.tool(path, at.Line, at.Column))
		}
		current = operation{}
	}
	for _, key := range lexer.Tokenize(string(text)) {
		if key.NextType() != token.MappingValueType {
			continue
		}
		for len(keys) > 0 && keys[len(keys)-1].Position.Column >= key.Position.Column {
			keys = keys[:len(keys)-1]
		}
		const fieldDepth = 4 // "paths", the path, the method and the field
		keys = append(keys, key)
		if len(keys) < fieldDepth {
			finish()
		}
		value := key.Next.Next
		isOfOperation := len(keys) == fieldDepth && keys[0].Value == "paths" && slices.Contains(methods, keys[2].Value)
		if !isOfOperation || value == nil {
			continue
		}
		if (value.Type == token.LiteralType || value.Type == token.FoldedType) && value.Next != nil {
			value = value.Next
		}
		switch {
		case value.NextType() == token.MappingValueType: // the next key, so this one has no value
		case key.Value == "operationId":
			current.OperationID, at = value.Value, key.Position
		case key.Value == "summary":
			current.Summary = value.Value
		case key.Value == "description":
			current.Description = value.Value
		}
	}
	finish()
	return out
}
