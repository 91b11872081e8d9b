package static

import (
	"bytes"
	"regexp"

	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/files"
)

// mention finds the first string literal that is exactly the name or, for a
// variable, its first use as a property of the environment.
func mention(sources []files.File, name string) rules.Location {
	for _, file := range sources {
		for _, literal := range []string{`"` + name + `"`, "'" + name + "'", "`" + name + "`", "env." + name} {
			at := bytes.Index(file.Text, []byte(literal))
			if at < 0 || name == "" {
				continue
			}
			return file.Locate(at, literal)
		}
	}
	return rules.Location{}
}

var route = regexp.MustCompile(`["'\x60](/[\w/.-]{0,60}\b(?:mcp|sse|rpc|stream)\b[\w/-]{0,30})["'\x60]`)

// routes finds string literals that look like the path of an MCP endpoint.
func routes(text []byte) []string {
	const most = 1 << 20 // a bundle's literals are mostly its libraries'
	var out []string
	if len(text) <= most {
		for _, m := range route.FindAllSubmatch(text, 8) {
			out = append(out, string(m[1]))
		}
	}
	return out
}
