package hint

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/mcpscan/mcpscan/rules"
)

// Source is a file that was read.
type Source struct {
	Path string
	Text []byte
}

// Mention finds the first string literal that is exactly the name or, for a
// variable, its first use as a property of the environment.
func (h Hints) Mention(name string) rules.Location {
	if name == "" {
		return rules.Location{}
	}
	for _, source := range h.Sources {
		for _, literal := range []string{`"` + name + `"`, "'" + name + "'", "`" + name + "`", "env." + name} {
			if start := bytes.Index(source.Text, []byte(literal)); start >= 0 {
				return source.locate(start, start+len(literal))
			}
		}
	}
	return rules.Location{}
}

var (
	// sdkEndpoint matches the code by which an SDK serves MCP over HTTP.
	sdkEndpoint = regexp.MustCompile(strings.Join([]string{
		`new [\w.]*(HTTP|SSE)ServerTransport\b`,
		`\b(StreamableHTTPSessionManager|SseServerTransport|New(SSE|StreamableHTTP)(Server|Handler))\(`,
		`\.(sse_app|streamable_http_app|http_app|run_(sse|streamable_http|http)_async)\(`,
		`\.run\([^)\n]*["'](sse|streamable-http|http)["']`,
	}, "|"))
	anyEndpoint = regexp.MustCompile(
		`\.(listen|ListenAndServe)\(|\b(uvicorn\.run|Bun\.serve|Deno\.serve)\(|\.run\(\s*transport=\w`)
)

// ServesHTTP reports whether the source has an SDK serve MCP over HTTP.
func (h Hints) ServesHTTP() bool { return h.find(sdkEndpoint).File != "" }

// Endpoint finds where the source sets up what may be its HTTP endpoint.
func (h Hints) Endpoint() rules.Location {
	if at := h.find(sdkEndpoint); at.File != "" {
		return at
	}
	return h.find(anyEndpoint)
}

func (h Hints) find(pattern *regexp.Regexp) rules.Location {
	for _, source := range h.Sources {
		if span := pattern.FindIndex(source.Text); span != nil {
			return source.locate(span[0], span[1])
		}
	}
	return rules.Location{}
}

// locate returns the place of the first line of a text.
func (s Source) locate(start, end int) rules.Location {
	before := s.Text[:start]
	first, _, _ := bytes.Cut(s.Text[start:end], []byte("\n"))
	line := 1 + bytes.Count(before, []byte("\n"))
	column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	endColumn := column + utf8.RuneCount(first)
	return rules.Location{File: s.Path, Line: line, Column: column, EndLine: line, EndColumn: endColumn}
}
