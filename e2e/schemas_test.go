package e2e

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	generator "github.com/invopop/jsonschema"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/rules"
)

// The published schemas come from the types that read and write the files.
func TestSchemasAreCurrent(t *testing.T) {
	t.Chdir(fixture.Path(".")) // The generator derives import paths from relative directories.
	for name, format := range map[string]struct {
		value   any
		version int
	}{
		"policy":  {&policy.Policy{}, policy.Version},
		"config":  {&config.Config{}, config.Version},
		"report":  {&report.Document{}, report.SchemaVersion},
		"reports": {&report.Documents{}, report.SchemaVersion},
	} {
		written := strings.HasPrefix(name, "report") // by mcpscan, which may add fields
		r := generator.Reflector{
			ExpandedStruct:            true,
			Anonymous:                 true,
			AllowAdditionalProperties: written,
			Mapper:                    namedValues,
		}
		for _, dir := range []string{"internal/config", "internal/policy", "internal/report", "rules"} {
			if err := r.AddGoComments("github.com/mcpscan/mcpscan", dir); err != nil {
				t.Fatal(err)
			}
		}
		schema := r.Reflect(format.value)
		schema.Title = "mcpscan " + name
		version, ok := schema.Properties.Get("version")
		if written {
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
	case reflect.TypeFor[map[string]string](): // YAML's numbers and switches are read as text
		return &generator.Schema{
			Type: "object",
			AdditionalProperties: &generator.Schema{
				AnyOf: []*generator.Schema{{Type: "string"}, {Type: "number"}, {Type: "boolean"}},
			},
		}
	case reflect.TypeFor[config.Duration]():
		return &generator.Schema{Type: "string", Pattern: `^([0-9.]+(ms|s|m|h))+$`}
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
	schema, err := jsonschema.NewCompiler().Compile(fixture.Path("schemas/" + name + ".schema.json"))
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
