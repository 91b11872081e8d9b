// Package static reads a server without running it: baseline signatures, the
// tools that its source defines, and where their arguments flow.
package static

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/secrets/hardcoded"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/baseline"
	"github.com/mcpscan/mcpscan/static/internal/files"
	"github.com/mcpscan/mcpscan/static/internal/golang"
	"github.com/mcpscan/mcpscan/static/internal/script"
	"github.com/mcpscan/mcpscan/static/internal/source"
	"github.com/mcpscan/mcpscan/static/internal/syntax"
)

// Result is what reading a target found, and what it left out.
type Result = source.Result

const (
	maxModuleSize = 512 << 20
	maxHints      = 1000
)

// Analyze reads the target. It fails only when ctx ends or the target itself
// cannot be read; lesser trouble is listed in the result's Skipped.
func Analyze(ctx context.Context, t *target.Target) (Result, error) {
	analyze := analyzeSource
	if t.Kind == target.Wasm {
		analyze = analyzeModule
	}
	result, err := analyze(ctx, t)
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	if err != nil {
		return Result{}, fmt.Errorf("cannot read the target: %w", err)
	}
	h := &result.Hints
	for _, names := range []*[]string{&h.Env, &h.Hosts, &h.Paths, &h.Programs, &h.Routes} {
		*names = distinct(*names)
	}
	return result, nil
}

// Signatures applies the baseline alone to one source file or WebAssembly module.
func Signatures(name string, data []byte) []rules.Finding {
	if baseline.IsModule(data) {
		module, _ := baseline.ParseModule(data) // what precedes any damage still counts
		return module.Signatures(name)
	}
	return baseline.Signatures([]files.File{{Path: name, Language: files.LanguageOf(name), Text: textfile.Decode(data)}})
}

func analyzeSource(ctx context.Context, t *target.Target) (Result, error) {
	reader := &files.Reader{Root: t.Dir, LeavesOut: t.LeavesOut}
	paths := []string{t.File}
	if t.File == "" {
		var err error
		if paths, err = reader.Select(ctx, t.Repository); err != nil {
			return Result{}, err
		}
	} else if _, err := os.Stat(t.File); err != nil {
		return Result{}, err
	}
	// Where several servers in one package define a tool, the entry point's comes first.
	if i := slices.Index(paths, t.Anchor); i > 0 {
		paths = slices.Concat(paths[i:i+1], paths[:i], paths[i+1:])
	}
	scripts := &script.Project{Reader: reader, FollowImports: t.File != ""}
	var sources []files.File
	var goFiles []string
	for _, path := range paths {
		if ctx.Err() != nil {
			break
		}
		if file, ok := reader.Read(path); ok && file.Language == files.Go {
			sources, goFiles = append(sources, file), append(goFiles, path)
		} else if ok {
			scripts.Files = append(scripts.Files, file)
		}
	}

	var result Result
	if len(goFiles) > 0 {
		add(&result, guarded("Go", func() Result { return golang.Analyze(ctx, t, goFiles) }))
	}
	if len(scripts.Files) > 0 {
		part := guarded("scripts", func() Result { return scripts.Analyze(ctx) })
		if len(part.Hints.Tools)+len(result.Hints.Tools) == 0 && isLauncher(scripts.Files) && t.Project != "" {
			wider := &script.Project{Reader: &files.Reader{Root: t.Project}, Files: scripts.Files, FollowImports: true, Launcher: t.Dir}
			if found := guarded("scripts", func() Result { return wider.Analyze(ctx) }); len(found.Hints.Tools) > 0 {
				part, scripts = found, wider
				part.Skipped = append(part.Skipped, wider.Reader.Skipped...)
			}
		}
		add(&result, part)
		sources = append(sources, scripts.Files...)
	}
	if len(result.Hints.Tools) == 0 {
		add(&result, guarded("OpenAPI documents", func() Result { return operations(ctx, reader, sources) }))
	}
	if len(sources) > 0 && len(result.Hints.Tools) == 0 && (syntax.Available || len(scripts.Files) == 0) {
		result.Skipped = append(result.Skipped, report.Skip{
			What: "data flow",
			Why:  "no tool definition was found in the source; the tools may be built from data, or live in a dependency or a native program",
		})
	}
	var credentials hardcoded.Finder
	for _, file := range sources {
		baseline.Hints(&result.Hints, file.Text)
		result.Hints.Comments = append(result.Hints.Comments, waiverComments(file)...)
		result.Hints.Routes = append(result.Hints.Routes, routes(file.Text)...)
		result.Findings = append(result.Findings, credentials.Find(file.Path, file.Text)...)
	}
	result.Hints.Mention = func(name string) rules.Location { return mention(sources, name) }
	result.Findings = append(result.Findings, baseline.Signatures(sources)...)
	result.Skipped = append(result.Skipped, reader.Skipped...)
	if result.FilesRead = len(sources); len(sources) == 0 {
		result.Skipped = append(result.Skipped, report.Skip{What: "source code", Why: "no Go, JavaScript, TypeScript or Python file was found"})
	}
	return result, nil
}

// guarded keeps a fault that strange code brings out in the analysis from ending the whole scan.
func guarded(language string, analyze func() Result) (result Result) {
	defer func() {
		if fault := recover(); fault != nil {
			result.Skipped = []report.Skip{{What: "tools and data flow in " + language, Why: fmt.Sprint("the analysis failed, which is a bug in mcpscan: ", fault)}}
		}
	}()
	return analyze()
}

// isLauncher reports whether there is so little code that the server is probably in a dependency.
func isLauncher(scripts []files.File) bool {
	const most = 16 << 10
	size := 0
	for _, file := range scripts {
		size += len(file.Text)
	}
	return size <= most
}

func add(to *Result, part Result) {
	to.Findings = append(to.Findings, part.Findings...)
	to.Skipped = append(to.Skipped, part.Skipped...)
	h := &to.Hints
	h.Tools = append(h.Tools, part.Hints.Tools...)
	h.OffersOnly = h.OffersOnly || part.Hints.OffersOnly
	h.Env = append(h.Env, part.Hints.Env...)
	h.Hosts = append(h.Hosts, part.Hints.Hosts...)
	h.Paths = append(h.Paths, part.Hints.Paths...)
	h.Programs = append(h.Programs, part.Hints.Programs...)
}

func analyzeModule(_ context.Context, t *target.Target) (Result, error) {
	data, err := textfile.ReadBytes(t.File, maxModuleSize)
	if err != nil {
		return Result{}, err
	}
	module, damage := baseline.ParseModule(data)
	result := Result{Findings: module.Signatures(t.File), Hints: module.Hints(), FilesRead: 1}
	if damage != nil {
		result.Skipped = append(result.Skipped, report.Skip{What: "signatures in part of the module", Why: damage.Error()})
	}
	return result, nil
}

// distinct drops repeats and keeps the order, since earlier hints are surer.
func distinct(names []string) []string {
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(names, func(name string) bool {
		drop := seen[name] || len(seen) > maxHints
		if !drop {
			seen[name] = true
		}
		return drop
	})
}
