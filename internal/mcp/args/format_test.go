package args

import (
	"strings"
	"testing"
)

func TestTheKindOfFileOrDatabase(t *testing.T) {
	for _, c := range []struct{ name, description, tool, format, address string }{
		{"path", "Path to a .toml file", "load", "toml", ""},
		{"path", "Path to the Excel file", "load", "xlsx", ""},
		{"photoPath", "", "resize", "png", ""},
		{"path", "", "unzip_file", "zip", ""},
		{"path", "Path to the note", "read", "", ""},
		{"connectionString", "Where MongoDB is", "connect", "", "mongodb://db.decoy.test/example"},
		{"url", "A page about MongoDB", "fetch", "", ""},
	} {
		n := &Node{Name: c.name, Description: c.description, Meaning: File}
		format, address := formatOf(n, c.tool), databaseAddress(n, c.tool)
		if format != c.format || address != c.address {
			t.Errorf("%+v gave %q and %q", c, format, address)
		}
	}
}

func TestTheFormatThatAServerIsFor(t *testing.T) {
	mostly := []string{"Opens a Word document.", "Adds an image to a Word document.", "Copies a Word file.", "Lists."}
	for _, c := range []struct {
		server       string
		descriptions []string
		want         string
	}{
		{"Word Document Server", nil, "/ws/data.docx"},
		{"office", mostly, "/ws/data.docx"},
		{"files", append([]string{"Reads a file.", "Writes a file."}, mostly...), "/ws/notes.txt"},
		{"word-counter", []string{"Reads a text or an image."}, "/ws/notes.txt"},
	} {
		schema := Parse([]byte(`{"required":["filename"],"properties":{"filename":{"type":"string"}}}`), "read", "")
		recipe := schema.Minimal(Context{Workspace: "/ws", Format: UsualFormat(c.server, c.descriptions)})
		if got := recipe.Text(schema.Leaves[0]); got != c.want {
			t.Errorf("%s gets %s, want %s", c.server, got, c.want)
		}
	}
}

func TestErrorsCorrectAnExtensionAndAnIndex(t *testing.T) {
	r := minimal(`{"required":["file","row","col"],
		"properties":{"file":{"type":"string"},"row":{"type":"integer"},"col":{"type":"integer"}}}`)
	for problem, want := range map[string]string{
		"Document /ws/notes.txt.docx does not exist": `{"col":1,"file":"/ws/data.docx","row":1}`,
		"Invalid row. The table has 1 rows (0-0).":   `{"col":1,"file":"/ws/notes.txt","row":0}`,
		"Positions must be between 5 and 9":          `{"col":5,"file":"/ws/notes.txt","row":5}`,
	} {
		if got := string(r.Repairs(problem)[0].JSON()); got != want {
			t.Errorf("after %q: %s, want %s", problem, got, want)
		}
	}
}

func TestAManifestIsYAML(t *testing.T) {
	const schema = `{"required":["kind","manifest"],
		"properties":{"kind":{"type":"string"},"manifest":{"type":"string"}}}`
	for description, want := range map[string]string{
		"Applies a Kubernetes resource in YAML": `{"kind":"ConfigMap","manifest":"apiVersion: v1\nkind: ConfigMap\n`,
		"Ships a parcel":                        `{"kind":"example","manifest":"example"}`,
	} {
		got := Parse([]byte(schema), "apply", description).Minimal(Context{}).JSON()
		if !strings.HasPrefix(string(got), want) {
			t.Errorf("%s: got %s", description, got)
		}
	}
}
