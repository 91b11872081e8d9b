package built

import (
	"path/filepath"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/rules"
)

func TestSourceMaps(t *testing.T) {
	outer, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	root := filepath.Join(outer, "project")
	write := func(name, text string) string {
		fixture.Write(t, root, map[string]string{name: text})
		return filepath.Join(root, name)
	}
	original := write("src/a.ts", "")
	script := write("dist/a.js", "first();\nsecond();\n//# sourceMappingURL=a.js.map\n")
	write("../outside.ts", "")
	from := rules.Location{File: script, Line: 2, Column: 1}
	for mapping, want := range map[string]rules.Location{
		`"sources":["../src/a.ts"],"mappings":"AAAA;AAIE"`:      {File: original, Line: 5, Column: 3},
		`"sources":["../src/gone.ts"],"mappings":"AAAA;AAIE"`:   from,
		`"sources":["../../outside.ts"],"mappings":"AAAA;AAIE"`: from,
		`"sources":[],"mappings":"AAAA;AGIE"`:                   from,
	} {
		write("dist/a.js.map", `{"version":3,`+mapping+`}`)
		if got := NewMap(root).Original(from); got != want {
			t.Errorf("%s leads to %+v, want %+v", mapping, got, want)
		}
	}
}

// FuzzSourceMap holds that no map leads out of the project.
func FuzzSourceMap(f *testing.F) {
	f.Add(`{"version":3,"sources":["../a.js","a.js"],"mappings":"AAAA;ACIE"}`, 2)
	f.Add(`{"version":3,"sourceRoot":"..","sections":[{"offset":{"line":0,"column":0},`+
		`"map":{"version":3,"sources":["a.js"],"mappings":"AAAA"}}]}`, 1)
	f.Add(`{"version":3,"sections":[{"offset":{"line":0,"column":0}}]}`, 1)
	outer, err := filepath.EvalSymlinks(f.TempDir())
	if err != nil {
		f.Fatal(err)
	}
	fixture.Write(f, outer, map[string]string{"a.js": "", "project/a.js": "//# sourceMappingURL=a.js.map\n"})
	root := filepath.Join(outer, "project")
	f.Fuzz(func(t *testing.T, text string, line int) {
		fixture.Write(t, root, map[string]string{"a.js.map": text})
		script := rules.Location{File: filepath.Join(root, "a.js"), Line: line, Column: 1}
		got := NewMap(root).Original(script)
		if filepath.Dir(got.File) != root {
			t.Errorf("it leads to %+v", got)
		}
	})
}
