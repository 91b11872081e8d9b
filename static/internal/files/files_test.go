package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// project writes the files, each with the same text.
func project(t *testing.T, names, text string) *Reader {
	t.Helper()
	tree := fstest.MapFS{}
	for name := range strings.FieldsSeq(names) {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(root, tree); err != nil {
		t.Fatal(err)
	}
	return &Reader{Root: root}
}

func TestSelect(t *testing.T) {
	for names, want := range map[string]string{
		"a.ts a.js a.d.ts a.test.ts test_a.py a_test.go .hidden.js": "a.ts",
		"src/a.js dist/a.js node_modules/b/b.js":                    "src/a.js",
		"bin/start.js dist/a.js":                                    "bin/start.js dist/a.js",
		"app/a.py app/build/b.py":                                   "app/a.py app/build/b.py",
		"a.py env/pyvenv.cfg env/b.py":                              "a.py",
		"tools/a.js tools/a_test.js tools/run_test.js":              "tools/a.js tools/run_test.js",
	} {
		reader := project(t, names, "")
		paths, err := reader.Select(t.Context(), "")
		for i, path := range paths {
			paths[i] = reader.Name(path)
		}
		if got := strings.Join(paths, " "); got != want || err != nil {
			t.Errorf("of %s: got %q and %v, want %q", names, got, err, want)
		}
	}
}

func TestReadJudgesAScriptByItsFirstLine(t *testing.T) {
	for text, want := range map[string]Language{
		"#!/usr/bin/env node\n": JavaScript,
		"#!/usr/bin/python3\n":  Python,
		"#!/bin/sh\nnode":       None,
	} {
		reader := project(t, "serve", text)
		if file, ok := reader.Read(filepath.Join(reader.Root, "serve")); file.Language != want || ok != (want != None) {
			t.Errorf("%q: got language %d, want %d", text, file.Language, want)
		}
	}
}

func TestReadStaysInsideTheRoot(t *testing.T) {
	reader, other := project(t, "a.js", ""), project(t, "b.js", "")
	if _, ok := reader.Read(filepath.Join(other.Root, "b.js")); ok || len(reader.Skipped) != 1 {
		t.Errorf("read %t, skipped %v", ok, reader.Skipped)
	}
}

func TestLocateCountsCharacters(t *testing.T) {
	const text = "a\né = ñu"
	at := File{Text: []byte(text)}.Locate(strings.Index(text, "ñu"), "ñu")
	if at.Line != 2 || at.Column != 5 || at.EndColumn != 7 {
		t.Errorf("got %+v", at)
	}
}
