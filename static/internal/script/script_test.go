//go:build cgo

package script

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mcpscan/mcpscan/static/internal/files"
	"github.com/mcpscan/mcpscan/static/internal/syntax"
)

func FuzzAnalyze(f *testing.F) {
	f.Add(`import {exec} from "child_process"; export * from "./a";
class A extends B { x = 1; get y() { return super.y } }
s.tool("t", {a: z.string()}, async ({a, ...r}, [b = 1]) => {
	try { for (const k in r) switch (k) { case "x": exec("ls " + a) } } catch { throw a }
})`, false)
	f.Add(`import os
from . import a
@m.tool()
def t(a: list[int], *b, c: str = 'x', **d):
    match a:
        case 'x' | 'y':
            os.system(f'{c!r}' % [v for v in a if v][1:])
`, true)
	f.Fuzz(func(t *testing.T, text string, python bool) {
		file := files.File{Path: "/p/a.ts", Language: files.TypeScript, Text: []byte(text)}
		if python {
			file.Path, file.Language = "/p/a.py", files.Python
		}
		p := Project{Reader: &files.Reader{Root: "/p"}, Files: []files.File{file}}
		for _, found := range p.Analyze(t.Context()).Findings {
			if line := found.Location.Line; line < 1 || line > 1+strings.Count(text, "\n") {
				t.Errorf("finding outside the file: %+v", found)
			}
		}
	})
}

// project makes files of 100 lines, each with a tool that reaches all of its code.
func project(lines int) (out []files.File) {
	for i := range lines / 100 {
		var b strings.Builder
		b.WriteString("import { execFile } from 'child_process';\nimport { z } from 'zod';\n")
		for j := range 12 {
			fmt.Fprintf(&b, `function step%d(name: string, count: number) {
  const parts = ["log", "--max-count", String(count)];
  if (name.length > 80) {
    throw new Error("too long: " + name);
  }
  parts.push(name.trim());
  return execFile("git", parts);
}
`, j)
		}
		fmt.Fprintf(&b, "server.tool('tool%d', { name: z.string(), count: z.number() }, ({ name, count }) => [\n", i)
		for j := range 12 {
			fmt.Fprintf(&b, "step%d(name, count), ", j)
		}
		b.WriteString("]);\n")
		path := fmt.Sprintf("/p/f%d.ts", i)
		out = append(out, files.File{Path: path, Language: files.TypeScript, Text: []byte(b.String())})
	}
	return out
}

type cost struct{ seconds, bytes float64 }

func (c *cost) add(work func()) {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	start := time.Now()
	work()
	c.seconds += time.Since(start).Seconds()
	runtime.ReadMemStats(&after)
	c.bytes += float64(after.TotalAlloc - before.TotalAlloc)
}

// BenchmarkScale compares 100,000 lines with parsing them, and with a tenth of
// them. It uses one processor, so that parsing in parallel flatters nothing.
func BenchmarkScale(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	small, large := project(10_000), project(100_000)
	analyze := func(sources []files.File) func() {
		return func() {
			p := Project{Reader: &files.Reader{Root: "/p"}, Files: sources}
			if got := len(p.Analyze(b.Context()).Findings); got != len(sources) {
				b.Fatalf("got %d findings, want %d", got, len(sources))
			}
		}
	}
	var parsing, tenth, all cost
	for b.Loop() {
		parsing.add(func() {
			for _, file := range large {
				if _, err := syntax.Parse(b.Context(), file); err != nil {
					b.Fatal(err)
				}
			}
		})
		tenth.add(analyze(small))
		all.add(analyze(large))
	}
	b.ReportMetric(all.seconds/parsing.seconds, "x-parsing")
	b.ReportMetric(all.seconds/tenth.seconds, "x-time-at-10x")
	b.ReportMetric(all.bytes/tenth.bytes, "x-memory-at-10x")
}
