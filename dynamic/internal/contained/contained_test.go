package contained

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/target"
)

func TestAnotherBuildOfTheSameVersionIsRefused(t *testing.T) {
	for shape, accepted := range map[string]bool{shapeOfOrder(): true, "another": false} {
		var wire bytes.Buffer
		encoder := gob.NewEncoder(&wire)
		err := cmp.Or(encoder.Encode("devel"), encoder.Encode(shape), encoder.Encode(order{MayAsk: true}))
		if err != nil {
			t.Fatal(err)
		}
		if o, err := readOrder(gob.NewDecoder(&wire), "devel"); o.MayAsk != accepted || (err == nil) != accepted {
			t.Errorf("shape %s: got %+v, %v", shape, o, err)
		}
	}
	var fields strings.Builder
	describe(&fields, reflect.TypeFor[order](), map[reflect.Type]bool{})
	if !strings.Contains(fields.String(), "hint.Sink Running") {
		t.Errorf("the shape lacks the fields deep inside a job:\n%s", &fields)
	}
}

func TestOnlyScriptsOfAnEnvironmentStartWithPython(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{
		"script":    "#!/host/venv/bin/python\n",
		"long-path": "#!/bin/sh\n'''exec' /host/venv/bin/python \"$0\"\n",
		"native":    "\x7fELF python",
		"shell":     "#!/bin/sh\necho\n",
	})
	a := adapter{Target: &target.Target{}, shown: []string{dir}}
	a.Python.Program = filepath.Join(dir, "python")
	for name, wantsPython := range map[string]bool{"script": true, "long-path": true, "native": false, "shell": false} {
		launch := target.Launch{Argv: []string{filepath.Join(dir, name)}}
		if err := a.translate(&launch); err != nil || strings.HasPrefix(launch.Argv[0], pythonDir) != wantsPython {
			t.Errorf("%s starts as %q: %v", name, launch.Argv, err)
		}
	}
}
