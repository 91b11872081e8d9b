package args

import "testing"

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
