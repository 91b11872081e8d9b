package shape

import (
	"encoding/json"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

// parseQuery returns nil for a text that is no GraphQL operation.
func parseQuery(query string) *ast.QueryDocument {
	const maxTokens = 20000
	if !strings.Contains(query, "{") {
		return nil
	}
	document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: query}, maxTokens)
	if err != nil || len(document.Operations) == 0 {
		return nil
	}
	return document
}

// firstField names what a GraphQL query asks for first.
func firstField(query string) string {
	document := parseQuery(query)
	if document == nil {
		return ""
	}
	for _, selection := range document.Operations[0].SelectionSet {
		if field, isField := selection.(*ast.Field); isField {
			return document.Operations[0].Name + " " + field.Name
		}
	}
	return ""
}

// selectedBy returns the answer to the GraphQL query in a request's body, or nil if it holds none.
func (d *draft) selectedBy(body []byte) any {
	var sent struct{ Query, OperationName string }
	_ = json.Unmarshal(body, &sent) // Any other body holds no query.
	document := parseQuery(sent.Query)
	if document == nil {
		return nil
	}
	operation := document.Operations.ForName(sent.OperationName)
	if operation == nil {
		operation = document.Operations[0]
	}
	data := object{}
	s := selector{draft: d, fragments: document.Fragments}
	s.fill(data, operation.SelectionSet, 0)
	return object{"data": data}
}

// selector writes the values that a query selects.
type selector struct {
	draft     *draft
	fragments ast.FragmentDefinitionList
	// steps is bounded, since fragments that use one another multiply.
	steps int
}

func (s *selector) fill(into object, selections ast.SelectionSet, depth int) {
	for _, selection := range selections {
		s.steps++
		if s.steps > maxEdits || depth > maxDepth {
			return
		}
		switch selection := selection.(type) {
		case *ast.Field:
			if isPlain(selection.Alias) {
				into[selection.Alias] = s.value(selection, depth)
			}
		case *ast.InlineFragment:
			s.fill(into, selection.SelectionSet, depth)
		case *ast.FragmentSpread:
			if fragment := s.fragments.ForName(selection.Name); fragment != nil {
				s.fill(into, fragment.SelectionSet, depth)
			}
		}
	}
}

// value goes by names, since a query does not say which of its fields are lists.
func (s *selector) value(field *ast.Field, depth int) any {
	name := field.Name
	switch {
	case isBetterAbsent(name) && isPlural(name):
		return []any{}
	case isBetterAbsent(name) && kindByName(name) != aBoolean:
		return nil
	case len(field.SelectionSet) == 0:
		return s.draft.scalar(name, kindByName(name))
	}
	fields := object{}
	s.fill(fields, field.SelectionSet, depth+1)
	isConnection := fields["nodes"] != nil || fields["edges"] != nil || fields["items"] != nil
	if isPlural(name) && !isConnection {
		return []any{fields}
	}
	return fields
}
