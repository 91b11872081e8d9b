// Package golang finds the tools that Go source defines, and where their
// arguments flow.
//
// Tools and hints come from syntax, with whatever types could be worked out, so
// that they are found in a checkout that does not build. Data flow needs every
// type: it interprets each handler's SSA form, following calls within the project.
package golang

import (
	"context"
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/static/internal/source"
)

// Analyze reads the given Go files of the target, whose paths are absolute.
// What it could not examine is in the result's Skipped.
func Analyze(ctx context.Context, t *target.Target, files []string) source.Result {
	var result source.Result
	for _, m := range modules(t, files) {
		if ctx.Err() == nil {
			examine(ctx, t, load(ctx, t, m), &result)
		}
	}
	return result
}

func examine(ctx context.Context, t *target.Target, p *project, result *source.Result) {
	result.FilesRead += p.filesRead
	result.Skipped = append(result.Skipped, p.skipped...)
	skip := func(what, why string) {
		result.Skipped = append(result.Skipped, report.Skip{What: what, Why: why})
	}
	// x/tools panics on code that it does not expect, and the code is not ours.
	defer func() {
		if r := recover(); r != nil {
			skip("data flow in Go", "the analysis failed: "+safe.Clip(fmt.Sprint(r), 200))
		}
	}()
	built := startBuilding(ctx, p, t.Name)
	x := newIndex(p)
	x.hints(&result.Hints)
	tools, unnamed := x.tools()
	for _, at := range unnamed {
		skip(fmt.Sprintf("the tool defined at %s:%d", relative(t, at.File), at.Line), "its name is not a constant")
	}
	// A prompt or resource without a handler is a mention, such as an entry in a result.
	tools = slices.DeleteFunc(tools, func(t *tool) bool { return t.kind != "Tool" && len(t.handlers) == 0 })
	x.markUnregistered(tools)
	showsTools := len(unnamed) > 0 || slices.ContainsFunc(tools, func(t *tool) bool { return t.kind == "Tool" })
	result.Hints.OffersOnly = result.Hints.OffersOnly || len(tools) > 0 && !showsTools
	listedAt := map[*tool]int{}
	for _, tool := range tools {
		if tool.kind == "Tool" {
			listedAt[tool] = len(result.Hints.Tools)
			result.Hints.Tools = append(result.Hints.Tools, tool.Tool)
		}
	}
	if p.untyped != "" {
		skip("data flow in Go", p.untyped)
	}
	if len(tools) == 0 || !slices.ContainsFunc(p.packages, func(pkg *unit) bool { return pkg.typed }) {
		return
	}
	prog := built()
	prog.setUp(tools)
	for _, tool := range tools {
		r := prog.follow(tool)
		if r.problem != "" && p.untyped == "" {
			skip("data flow in "+strings.ToLower(tool.noun())+" "+safe.Clip(tool.Name, 80), r.problem)
		}
		if i, isListed := listedAt[tool]; isListed {
			result.Hints.Tools[i].Sinks, result.Hints.Tools[i].Requests = tool.Sinks, tool.Requests
			if len(r.constants) > 0 {
				result.Hints.Tools[i].Constants = r.constants
			}
		}
		result.Findings = append(result.Findings, r.findings()...)
	}
}

func listed(list, word string) bool {
	for member := range strings.FieldsSeq(list) {
		if member == word {
			return true
		}
	}
	return false
}

func isSDK(path string) bool {
	for module := range strings.FieldsSeq(sdkModules) {
		if rest, ok := strings.CutPrefix(path, module+"/"); ok && (rest == "mcp" || rest == "server") {
			return true
		}
	}
	return false
}

// isOtherSDK reports whether a package is a dependency that is named as SDKs are. Its functions are
// unknown, but its types tend to follow the protocol's schema.
func (p *project) isOtherSDK(pkg *types.Package) bool {
	isOwn := func(u *unit) bool { return u.path == pkg.Path() }
	return pkg != nil && pkg.Name() == "mcp" && !slices.ContainsFunc(p.packages, isOwn)
}

var majorVersion = regexp.MustCompile(`/v\d+\b`)

func unversioned(path string) string {
	if !strings.Contains(path, "/v") {
		return path
	}
	return majorVersion.ReplaceAllString(path, "")
}
