package static

import (
	"bytes"
	"context"
	"slices"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/static/internal/files"
	"github.com/mcpscan/mcpscan/static/internal/openapi"
)

// operations finds the tools of a server that makes them from an OpenAPI document of its own.
func operations(ctx context.Context, reader *files.Reader, sources []files.File) (result Result) {
	if !slices.ContainsFunc(sources, usesOpenAPI) {
		return result
	}
	for _, path := range reader.Documents {
		if ctx.Err() != nil {
			break
		}
		if tools := openapi.Tools(path, reader.ReadDocument(path)); len(tools) > 0 {
			result.Hints.Tools = append(result.Hints.Tools, tools...)
			result.Skipped = append(result.Skipped, report.Skip{
				What: "data flow of the tools in " + reader.Name(path),
				Why:  "they are taken from an OpenAPI document, so they have no handlers of their own to follow",
			})
		}
	}
	return result
}

func usesOpenAPI(file files.File) bool {
	text := bytes.ToLower(file.Text)
	isMentioned := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	return slices.ContainsFunc([]string{"openapi", "swagger", "operationid"}, isMentioned)
}
