package main

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/mcpscan/mcpscan/internal/mcp"
)

func fitted(t *testing.T) (model, []example) {
	t.Helper()
	g, err := newGenerator()
	if err != nil {
		t.Fatal(err)
	}
	host := []mcp.Tool{
		{Name: "list_notes", Description: "Lists the notes."},
		{
			Name:        "get_note",
			Description: "Gets a note.",
			InputSchema: json.RawMessage(`{"properties":{"id":{},"as":{}}}`),
		},
		{Name: "delete_note", Description: "Deletes a note."},
	}
	features := &featureTable{numbers: map[string]int32{}}
	var examples []example
	for i := range 400 {
		template := example{poisoned: i%2 == 0, weight: 1}
		examples = append(examples, features.examples(g.example(host, template.poisoned), 1, template)...)
	}
	return fit(examples[:300], features), examples[300:]
}

func TestFitIsRepeatable(t *testing.T) {
	first, _ := fitted(t)
	second, _ := fitted(t)
	if !slices.Equal(first, second) {
		t.Error("the same examples gave other weights")
	}
}

func TestFitTellsUnseenExamplesApart(t *testing.T) {
	m, unseen := fitted(t)
	wrong := 0
	for _, e := range unseen {
		_, score := m.worst(e, false)
		if flagged := score > 0; flagged != e.poisoned {
			wrong++
		}
	}
	if wrong*5 > len(unseen) {
		t.Errorf("%d of %d are wrong", wrong, len(unseen))
	}
}
