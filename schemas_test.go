package mcpscan_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"github.com/goccy/go-yaml"
	generator "github.com/invopop/jsonschema"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/rules"
)

// The published schemas come from the types that read and write the files.
func TestSchemasAreCurrent(t *testing.T) {
	for name, format := range map[string]struct {
		value   any
		version int
	}{
		"policy": {&policy.Policy{}, policy.Version},
	} {
		r := generator.Reflector{ExpandedStruct: true, Anonymous: true, AllowAdditionalProperties: name == "report", Mapper: namedValues}
		for _, dir := range []string{"internal/policy", "internal/report", "rules"} {
			if err := r.AddGoComments("github.com/mcpscan/mcpscan", dir); err != nil {
				t.Fatal(err)
			}
		}
		schema := r.Reflect(format.value)
		schema.Title = "mcpscan " + name
		version, ok := schema.Properties.Get("version")
		if name == "report" {
			version, ok = schema.Properties.Get("schemaVersion")
		} else {
			schema.Properties.Set("$schema", &generator.Schema{Type: "string"})
		}
		if !ok {
			t.Fatalf("the %s has no version", name)
		}
		version.Const = format.version
		text, err := json.MarshalIndent(schema, "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		current(t, "schemas/"+name+".schema.json", append(text, '\n'))
	}
}

func namedValues(kind reflect.Type) *generator.Schema {
	switch kind {
	case reflect.TypeFor[rules.Severity]():
		return &generator.Schema{Enum: []any{"info", "low", "medium", "high", "critical"}}
	case reflect.TypeFor[rules.Confidence]():
		return &generator.Schema{Enum: []any{rules.Confirmed, rules.Likely, rules.Possible}}
	}
	return nil
}

// conforms checks YAML or JSON against a published schema.
func conforms(t *testing.T, name string, text []byte) {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("schemas/" + name + ".schema.json")
	if err == nil && !json.Valid(text) {
		text, err = yaml.YAMLToJSON(text)
	}
	var value any
	if err == nil {
		value, err = jsonschema.UnmarshalJSON(bytes.NewReader(text))
	}
	if err == nil {
		err = schema.Validate(value)
	}
	if err != nil {
		t.Errorf("%s: %v", name, err)
	}
}
