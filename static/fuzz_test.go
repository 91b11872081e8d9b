package static_test

import (
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/static/internal/openapi"
	"github.com/mcpscan/mcpscan/static/internal/signatures"
)

// FuzzProject covers the files that steer the reading, and the comments and keys in source.
func FuzzProject(f *testing.F) {
	names := []string{".gitignore", "tsconfig.json", "package.json", "settings.yaml", "b.js"}
	for i, text := range []string{
		"/dist/\n!**/a[bc]*.ts\n{x",
		`{"extends":"./tsconfig.json","compilerOptions":{"baseUrl":"..","paths":{"@/*":["./*"]}}}`,
		`{"name":"a","main":"b.js","imports":{"#a":"./b.js"},"exports":{".":{"import":"./b.js"}}}`,
		"password: 'k8Hq2mZx9LpW4vTn'\nurl: postgres://u:p@db.test/x",
		"// mcpscan:ignore tool-poisoning@3f2a why\nconst token = `k8Hq2mZx9LpW4vTn`",
	} {
		f.Add(uint8(i), text)
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		target := tree{
			"a.ts":                       `import b from "@/b"; import c from "#a"; import d from "a"; b(c, d)`,
			names[int(which)%len(names)]: text,
		}.write(t)
		for _, found := range analyze(t, target).Findings {
			if !paths.Holds(target.Dir, found.Location.File) || found.Location.Line > 1+len(text) {
				t.Errorf("a finding at %+v", found.Location)
			}
		}
	})
}

func FuzzOpenAPI(f *testing.F) {
	f.Add(`{"openapi":"3.0.0","paths":{"/a":{"get":{"operationId":"a","summary":"b"}}}}`, false)
	f.Add("openapi: 3.0.0\npaths:\n  /a: &x\n    get:\n      operationId: a\n  /b: *x\n", true)
	f.Fuzz(func(t *testing.T, text string, yaml bool) {
		for _, tool := range openapi.Tools(map[bool]string{true: "a.yaml", false: "a.json"}[yaml], []byte(text)) {
			if line := tool.Definition.Line; line < 1 || line > 1+strings.Count(text, "\n")+strings.Count(text, "\r") {
				t.Errorf("a tool outside the file: %+v", tool)
			}
		}
	})
}

func FuzzModule(f *testing.F) {
	f.Add([]byte("\x02\x07\x01\x01a\x01b\x00\x00\x0b\x09\x01\x00\x41\x00\x0b\x03abc"))
	f.Fuzz(func(t *testing.T, sections []byte) {
		m, _ := signatures.ParseModule(append([]byte("\x00asm\x01\x00\x00\x00"), sections...))
		for _, host := range m.Hints().Hosts {
			if len(host) > len(sections) {
				t.Errorf("the host %q is not in the module", host)
			}
		}
	})
}
