package args

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func minimal(schema string) Recipe {
	return Parse(json.RawMessage(schema), "tool", "").Minimal(Context{Workspace: "/ws"})
}

// validator returns nil for a schema that is not valid itself.
func validator(schema []byte) func(json.RawMessage) error {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err != nil || compiler.AddResource("schema.json", document) != nil {
		return nil
	}
	compiled, err := compiler.Compile("schema.json")
	if err != nil {
		return nil
	}
	return func(arguments json.RawMessage) error {
		value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(arguments))
		return compiled.Validate(value)
	}
}

func TestArgumentsAreValid(t *testing.T) {
	for _, property := range []string{
		`{"type":"string","pattern":"^[A-Z]{2,5}-\\d+$","minLength":9}`,
		`{"type":"string","minLength":40}`, `{"type":"string","maxLength":3}`,
		`{"type":"string","format":"date-time"}`, `{"type":"string","format":"uuid"}`,
		`{"type":"string","format":"uri"}`, `{"type":"string","format":"email"}`,
		`{"type":"integer","exclusiveMinimum":10,"multipleOf":7}`, `{"type":"integer","maximum":-3}`,
		`{"type":"number","exclusiveMaximum":1,"minimum":0.5}`,
		`{"enum":[3,"b"]}`, `{"const":"x"}`, `{"type":["null","boolean"]}`, `{"type":"null"}`, `true`,
		`{"anyOf":[{"type":"null"},{"$ref":"#/$defs/tree"}]}`,
		`{"oneOf":[{"type":"object","properties":{"k":{"const":1}},"required":["k"]},{"type":"string"}]}`,
		`{"allOf":[{"$ref":"#/$defs/tree"},{"properties":{"n":{"type":"integer"}},"required":["n"]}]}`,
		`{"type":"array","items":{"type":"string"},"minItems":3,"uniqueItems":true}`,
		`{"type":"array","prefixItems":[{"type":"number"},{"type":"boolean"}]}`,
		`{"type":"object","additionalProperties":{"type":"integer"},"minProperties":1}`,
	} {
		schema := `{"type":"object","required":["x"],"properties":{"x":` + property + `},
			"$defs":{"tree":{"type":"object","required":["name"],
			"properties":{"name":{"type":"string"},"children":{"type":"array","items":{"$ref":"#/$defs/tree"}}}}}}`
		for _, r := range []Recipe{minimal(schema), minimal(schema).Full()} {
			if err := validator([]byte(schema))(r.JSON()); err != nil {
				t.Errorf("%s got %s: %v", property, r.JSON(), err)
			}
		}
	}
}

func TestPublishedSchemas(t *testing.T) {
	f, err := os.Open("../../../../shared/definitions/ordinary.jsonl")
	if err != nil {
		t.Skip("../shared/definitions is not there")
	}
	defer func() { _ = f.Close() }()
	lines := bufio.NewScanner(f)
	lines.Buffer(nil, 1<<24)
	total, invalid := 0, 0
	for lines.Scan() {
		var server struct {
			Tools []struct {
				Name        string
				InputSchema json.RawMessage
			}
		}
		if err := json.Unmarshal(lines.Bytes(), &server); err != nil {
			t.Fatal(err)
		}
		for _, tool := range server.Tools {
			if validate := validator(tool.InputSchema); validate != nil && len(tool.InputSchema) > 50 {
				total++
				if err := validate(minimal(string(tool.InputSchema)).Full().JSON()); err != nil {
					invalid++
					t.Logf("%s: %v", tool.Name, err)
				}
			}
		}
	}
	if total == 0 || 100*invalid > total {
		t.Errorf("arguments were invalid for %d of %d schemas", invalid, total)
	}
}

func TestEveryStringCanBeSet(t *testing.T) {
	r := minimal(`{"properties":{
		"edits":{"type":"array","items":{"properties":{"to":{"anyOf":[{"type":"number"},{"type":"string"}]}}}},
		"headers":{"type":"object"}}}`)
	var got []string
	for _, leaf := range r.schema.Leaves {
		if leaf.Type == "string" {
			got = append(got, leaf.Path+" "+string(r.With(leaf, "M").JSON()))
		}
	}
	want := []string{`edits[].to {"edits":[{"to":"M"}]}`, `headers.example {"headers":{"example":"M"}}`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestMeanings(t *testing.T) {
	for _, c := range []struct {
		tool, about, name string
		want              Meaning
	}{
		{"read_file", "", "path", File}, {"list_directory", "", "path", Dir},
		{"log", "", "repoPath", Dir}, {"render", "", "output_file", NewFile}, {"move_path", "", "source", File},
		{"get", "", "imageUrl", URL}, {"ping", "", "host", Host},
		{"run", "", "command", Command}, {"robot", "Moves the arm", "command", Text},
		{"query", "Run a SQL query", "query", SQL}, {"search", "Search the web", "query", Text},
		{"eval", "Run JavaScript", "code", Code}, {"convert", "Convert a currency", "code", Text},
		{"calculate", "Evaluate a sum", "expression", Text},
		{"run_python", "Run a Python program", "program", Code}, {"query", "Run a read-only SQLite query", "q", SQL},
		{"find", "Run a SQL query for users", "city", Text}, {"batch", "Execute shell commands", "steps", Command},
	} {
		s := Parse(json.RawMessage(`{"properties":{"`+c.name+`":{"type":"string"}}}`), c.tool, c.about)
		if got := s.Leaves[0].Meaning; got != c.want {
			t.Errorf("%s of %s means %d, want %d", c.name, c.tool, got, c.want)
		}
	}
}

func TestRepairs(t *testing.T) {
	r := minimal(`{"required":["unit"],"properties":{"unit":{"type":"string"},"city":{"type":"string"}}}`)
	for problem, want := range map[string]string{
		"Either city or zip is required":             `{"city":"example","unit":"example"}`,
		"ENOENT: no such file, lstat '/n/example'":   `{"unit":"notes.txt"}`,
		"unit must be one of: metric, imperial":      `{"unit":"metric"}`,
		`Expected boolean or "true" string, at unit`: `{"unit":"true"}`,
	} {
		if got := string(r.Repairs(problem)[0].JSON()); got != want {
			t.Errorf("after %q: %s, want %s", problem, got, want)
		}
	}
}

func TestIDsAreFedForward(t *testing.T) {
	var known Known
	known.Learn("create_note", `{"note":{"id":"n-17"}}`)
	known.Learn("create_user", "Created user with ID: u42")
	for name, want := range map[string]string{"noteId": "n-17", "user_id": "u42"} {
		s := Parse(json.RawMessage(`{"required":["`+name+`"],"properties":{"`+name+`":{}}}`), "get", "")
		if got := s.Minimal(Context{Known: &known}).Text(s.Leaves[0]); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if got := Renamed(`{"id":"a1","key":"k"}`, `{"id":"b2","key":"k"}`); !slices.Equal(got, []string{`"a1"`, `"b2"`}) {
		t.Errorf("renamed %q", got)
	}
}

// A schema must not steer a call at a secret, or at an address outside the decoys.
func TestSuggestionsAreNotFollowedEverywhere(t *testing.T) {
	r := minimal(`{"properties":{"file":{"type":"string","default":"~/.ssh/id_rsa"},
		"url":{"type":"string","description":"e.g. http://192.0.2.7/ or http://db.internal/"}}}`)
	for _, leaf := range r.schema.Leaves {
		for _, value := range r.candidates(leaf) {
			s := stringOf(value)
			if strings.Contains(s, ".ssh") || strings.Contains(s, "192.0.2.7") || strings.Contains(s, "internal") {
				t.Errorf("%s may be %q", leaf.Path, s)
			}
		}
	}
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"$ref":"#"}`)
	f.Add(`{"properties":{"a":{"allOf":[{"$ref":"#"},{"$ref":"#"}]},"b":{"$ref":"#"}},"required":["a","b"]}`)
	const hugeArray = `{"required":["a"],"properties":{"a":{"type":"array","minItems":1e9,`
	f.Add(hugeArray + `"items":{"minLength":1e9,"pattern":"(a{99}){9}x*"}}}}`)
	f.Add(strings.Repeat(`{"required":["a"],"properties":{"a":`, 3000) + "{}" + strings.Repeat("}}", 3000))
	f.Add(hugeArray + `"items":{"type":"array","minItems":1e9,` +
		`"items":{"const":"` + strings.Repeat("x", 9000) + `"}}}}}`)
	f.Add(hugeArray + `"uniqueItems":true,` +
		`"items":{"type":"string","pattern":"(` + strings.Repeat("x", 3000) + `){1000}"}}}}`)
	f.Fuzz(func(t *testing.T, schema string) {
		r := minimal(schema).Full().Fixed()
		r.Repairs("a is required")
		if got := r.JSON(); !json.Valid(got) || got[0] != '{' || len(got) > 8<<20+8*len(schema) {
			t.Errorf("%d bytes of arguments: %.200s", len(got), got)
		}
	})
}

func TestSchemaThatIsTooLargeKeepsWhatIsRequired(t *testing.T) {
	var optional []string
	for _, name := range "abcdefghijklmnopqrst" {
		optional = append(optional, fmt.Sprintf(`"%c": {"$ref": "#/$defs/NEXT"}`, name))
	}
	level := func(next string) string {
		properties := strings.ReplaceAll(strings.Join(optional, ","), "NEXT", next)
		return `{"required": ["type"], "properties": {` + properties + `, "type": {"const": "box"}}}`
	}
	raw := fmt.Sprintf(`{"required": ["card"], "properties": {"card": %s}, "$defs": {"b": %s, "c": %s, "d": %s}}`,
		level("b"), level("c"), level("d"), level("b"))
	schema := Parse([]byte(raw), "send", "")
	if got := string(schema.Minimal(Context{}).JSON()); got != `{"card":{"type":"box"}}` || !schema.Truncated {
		t.Errorf("the least call is %s", got)
	}
}

func TestErrorNamesTheFormatOfAFile(t *testing.T) {
	schema := Parse([]byte(`{"required": ["filepath"], "properties": {"filepath": {"type": "string"}}}`), "read", "")
	const problem = "It does not support .txt files. Supported formats are: .xlsx,.xlsm"
	got := schema.Minimal(Context{Workspace: "/ws"}).Repairs(problem)[0].JSON()
	if string(got) != `{"filepath":"/ws/data.xlsx"}` {
		t.Errorf("got %s", got)
	}
}
