package built

import (
	"path/filepath"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/rules"
)

const typeScript = `import { execSync } from "node:child_process";

interface Options {
  name: string;
  force?: boolean;
}

export function first(options: Options): string {
  return execSync(options.name).toString();
}

export function second(
  options: Options,
): string {
  return execSync(options.name).toString();
}
`

// commonJS is that file as tsc writes it.
const commonJS = `"use strict";
exports.first = first;
exports.second = second;
const node_child_process_1 = require("node:child_process");
function first(options) {
    return (0, node_child_process_1.execSync)(options.name).toString();
}
function second(options) {
    return (0, node_child_process_1.execSync)(options.name).toString();
}
`

func project(t *testing.T, files map[string]string) (root string, at func(string, int, int) rules.Location) {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	fixture.Write(t, root, files)
	return root, func(name string, line, column int) rules.Location {
		return rules.Location{File: filepath.Join(root, name), Line: line, Column: column}
	}
}

func TestLinesAreFoundWithoutASourceMap(t *testing.T) {
	for name, c := range map[string]struct{ settings, source, script string }{
		"the usual directories": {`{}`, "src/tools/run.ts", "dist/tools/run.js"},
		"a named root":          {`{"compilerOptions": {"rootDir": "code"}, /* */}`, "code/run.ts", "build/cjs/run.js"},
		"the project as root":   {`{}`, "run.mts", "out/run.mjs"},
		"side by side":          {`{}`, "lib/run.ts", "lib/run.js"},
	} {
		root, at := project(t, map[string]string{"tsconfig.json": c.settings, c.source: typeScript, c.script: commonJS})
		m := NewMap(root)
		for built, original := range map[int]int{6: 9, 9: 15} {
			call := at(c.source, original, 10)
			if got := m.Original(at(c.script, built, 12)); got != call {
				t.Errorf("%s: line %d leads to %+v", name, built, got)
			}
			if got := m.Running(root, "", []rules.Location{call})[call]; got != at(c.script, built, 37) {
				t.Errorf("%s: line %d runs at %+v", name, original, got)
			}
		}
	}
}

func TestUnrelatedFileOfTheSameNameIsNoSource(t *testing.T) {
	root, at := project(t, map[string]string{
		"tsconfig.json": "{}", "src/run.ts": "export const answer = 42;\n", "dist/run.js": commonJS,
	})
	m, inScript, inSource := NewMap(root), at("dist/run.js", 6, 12), at("src/run.ts", 1, 1)
	if got := m.Original(inScript); got != inScript {
		t.Errorf("got %+v", got)
	}
	if got := m.Running(root, "", []rules.Location{inSource}); len(got) != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestComparingStopsAtItsBudget(t *testing.T) {
	root, at := project(t, map[string]string{"tsconfig.json": "{}", "src/run.ts": typeScript, "dist/run.js": commonJS})
	m, inScript := NewMap(root), at("dist/run.js", 6, 12)
	m.compared = maxCompared
	if got := m.Original(inScript); got != inScript {
		t.Errorf("got %+v", got)
	}
}
