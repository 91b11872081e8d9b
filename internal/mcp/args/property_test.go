package args

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// drawSchema draws a schema that some value satisfies.
func drawSchema(t *rapid.T, depth int) map[string]any {
	kinds := []string{"string", "integer", "number", "boolean", "enum", "array", "object", "anyOf"}
	kind := rapid.SampledFrom(kinds[:min(5+3*depth, len(kinds))]).Draw(t, "kind")
	schema := map[string]any{"type": kind}
	bounds := func(low, high string, from, to, gap int) {
		least := rapid.IntRange(from, to).Draw(t, low)
		if rapid.Bool().Draw(t, "has "+low) {
			schema[low] = least
		}
		if rapid.Bool().Draw(t, "has "+high) {
			schema[high] = least + gap + rapid.IntRange(0, 9).Draw(t, high)
		}
	}
	switch kind {
	case "string":
		bounds("minLength", "maxLength", 0, 60, 0)
	case "integer", "number":
		if rapid.Bool().Draw(t, "exclusive") {
			bounds("exclusiveMinimum", "exclusiveMaximum", -1000, 1000, 2)
		} else {
			bounds("minimum", "maximum", -1000, 1000, 0)
		}
	case "enum":
		return map[string]any{"enum": rapid.SliceOfNDistinct(rapid.String(), 1, 4, rapid.ID).Draw(t, "values")}
	case "array":
		bounds("minItems", "maxItems", 0, 4, 0)
		schema["items"] = drawSchema(t, depth-1)
	case "anyOf":
		return map[string]any{"anyOf": []any{drawSchema(t, depth-1), drawSchema(t, depth-1)}}
	case "object":
		return drawObject(t, depth-1)
	}
	return schema
}

func drawObject(t *rapid.T, depth int) map[string]any {
	properties, required := map[string]any{}, []string{}
	names := rapid.SampledFrom([]string{"a", "path", "url", "limit", "id", "query", "command", "a.b", "é[]"})
	for _, name := range rapid.SliceOfNDistinct(names, 0, 4, rapid.ID).Draw(t, "names") {
		properties[name] = drawSchema(t, depth)
		if rapid.Bool().Draw(t, "required") {
			required = append(required, name)
		}
	}
	return map[string]any{
		"type":                 "object",
		"properties":           properties,
		"required":             required,
		"additionalProperties": false,
	}
}

func TestAnySchemaGetsValidArguments(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		schema, _ := json.Marshal(drawObject(t, 3))
		r, valid := minimal(string(schema)), validator(schema)
		for _, r := range []Recipe{r, r.Full()} {
			if err := valid(r.JSON()); err != nil {
				t.Fatalf("%s got %s: %v", schema, r.JSON(), err)
			}
		}
		for _, leaf := range r.schema.Leaves {
			got := r.With(leaf, "marker").JSON()
			if leaf.Type == "string" && !strings.Contains(string(got), `"marker"`) {
				t.Fatalf("%s: %s is not set in %s", schema, leaf.Path, got)
			}
		}
	})
}

// FuzzReplies covers what is learnt from a server's errors and results.
func FuzzReplies(f *testing.F) {
	f.Add(`[{"code":"invalid_enum_value","options":["a","b"],"path":["unit"],` +
		`"expected":"number"}] unit must be one of: 'x', y`)
	f.Add(`Created with ID: n-1 {"items":[{"id":7,"name":"x"}]}`)
	f.Fuzz(func(t *testing.T, reply string) {
		var known Known
		known.Learn("create_note", reply)
		const schema = `{"required":["unit","noteId"],
			"properties":{"unit":{"type":"string"},"noteId":{},"n":{"type":"integer"}}}`
		r := Parse([]byte(schema), "get", "").Minimal(Context{Known: &known})
		for _, r := range append(r.Repairs(reply), r) {
			if !json.Valid(r.JSON()) {
				t.Errorf("arguments %s", r.JSON())
			}
		}
		if pairs := Renamed(`{"id":"a1"}`, reply); len(pairs)%2 != 0 {
			t.Errorf("renamed %q", pairs)
		}
	})
}
