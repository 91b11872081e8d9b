package static

import (
	"regexp"
)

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
