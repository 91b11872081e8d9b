// Package static reads a server without running it: signatures, the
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
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/callers"
	"github.com/mcpscan/mcpscan/static/internal/files"
	"github.com/mcpscan/mcpscan/static/internal/golang"
	"github.com/mcpscan/mcpscan/static/internal/script"
	"github.com/mcpscan/mcpscan/static/internal/signatures"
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

// Signatures seeks the signatures alone, in one source file or WebAssembly module.
func Signatures(name string, data []byte) []rules.Finding {
	if signatures.IsModule(data) {
		module, _ := signatures.ParseModule(data) // what precedes any damage still counts
		return module.Signatures(name)
	}
	file := files.File{Path: name, Language: files.LanguageOf(name), Text: textfile.Decode(data)}
	return signatures.Find([]files.File{file})
}

func analyzeSource(ctx context.Context, t *target.Target) (Result, error) {
	reader := &files.Reader{Root: t.Dir, LeavesOut: t.LeavesOut, ReadApart: t.ReadApart}
	selected, err := sourcePaths(ctx, t, reader)
	if err != nil {
		return Result{}, err
	}
	paths := files.WithoutTwins(selected, t.Anchor)
	isPartial := t.File != "" || len(paths) < len(selected)
	var sources, scripts []files.File
	var goFiles []string
	for _, path := range paths {
		if ctx.Err() != nil {
			break
		}
		if file, ok := reader.Read(path); ok && file.Language == files.Go {
			sources, goFiles = append(sources, file), append(goFiles, path)
		} else if ok {
			scripts = append(scripts, file)
		}
	}

	var result Result
	if len(goFiles) > 0 {
		add(&result, recovering("Go", func() Result { return golang.Analyze(ctx, t, goFiles) }))
	}
	if len(scripts) > 0 {
		project := &script.Project{Reader: reader, Files: scripts, Entry: t.Anchor, FollowImports: isPartial}
		sources = append(sources, addScripts(ctx, t, project, &result)...)
	}
	if len(result.Hints.Tools) == 0 {
		add(&result, recovering("OpenAPI documents", func() Result { return operations(ctx, reader, sources) }))
	}
	allParsed := syntax.Available || len(scripts) == 0
	if len(sources) > 0 && len(result.Hints.Tools) == 0 && allParsed {
		result.Skipped = append(result.Skipped, report.Skip{
			What: "data flow",
			Why: "no tool definition was found in the source; " +
				"the tools may be built from data, or live in a dependency or a native program",
		})
	}
	searchText(sources, &result)
	result.Skipped = append(result.Skipped, reader.Skipped...)
	result.FilesRead = len(sources)
	if t.Language != "" {
		why := "mcpscan does not read that language, so only the run examines its tools"
		result.Skipped = append(result.Skipped, report.Skip{What: "its source in " + t.Language, Why: why})
	} else if len(sources) == 0 {
		const why = "no Go, JavaScript, TypeScript or Python file was found, and other languages are only run"
		result.Skipped = append(result.Skipped, report.Skip{What: "source code", Why: why})
	}
	return result, nil
}

// sourcePaths lists the files to start from.
func sourcePaths(ctx context.Context, t *target.Target, reader *files.Reader) ([]string, error) {
	if t.File != "" {
		_, err := os.Stat(t.File)
		return []string{t.File}, err
	}
	paths, err := reader.Select(ctx, t.Repository)
	// Where several servers in one package define a tool, the entry point's comes first.
	if i := slices.Index(paths, t.Anchor); i > 0 {
		paths = slices.Concat(paths[i:i+1], paths[:i], paths[i+1:])
	}
	return paths, err
}

// addScripts adds what the scripts show to the result, and returns every file that it read.
// If they only launch a dependency, that is read too.
func addScripts(ctx context.Context, t *target.Target, project *script.Project, result *Result) []files.File {
	part := recovering("scripts", func() Result { return project.Analyze(ctx) })
	hasTools := len(part.Hints.Tools)+len(result.Hints.Tools) > 0
	if !hasTools && isLauncher(project.Files) && t.Project != "" {
		wider := &script.Project{
			Reader: &files.Reader{Root: t.Project}, Files: project.Files, FollowImports: true, Launcher: t.Dir,
		}
		if found := recovering("scripts", func() Result { return wider.Analyze(ctx) }); len(found.Hints.Tools) > 0 {
			part, project = found, wider
			part.Skipped = append(part.Skipped, wider.Reader.Skipped...)
		}
	}
	add(result, part)
	return project.Files
}

// searchText adds what the files show without being parsed.
func searchText(sources []files.File, result *Result) {
	var credentials hardcoded.Finder
	for _, file := range sources {
		signatures.Hints(&result.Hints, file.Text)
		result.Hints.Comments = append(result.Hints.Comments, waiverComments(file)...)
		result.Hints.Routes = append(result.Hints.Routes, routes(file.Text)...)
		result.Findings = append(result.Findings, credentials.Find(file.Path, file.Text)...)
	}
	for _, file := range sources {
		result.Hints.Sources = append(result.Hints.Sources, hint.Source{Path: file.Path, Text: file.Text})
	}
	result.Findings = slices.Concat(result.Findings, signatures.Find(sources), callers.Find(sources))
}

// recovering keeps a fault that strange code brings out in the analysis from ending the whole scan.
func recovering(language string, analyze func() Result) (result Result) {
	defer func() {
		if fault := recover(); fault != nil {
			why := fmt.Sprint("the analysis failed, which is a bug in mcpscan: ", fault)
			result.Skipped = []report.Skip{{What: "tools and data flow in " + language, Why: why}}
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
	module, damage := signatures.ParseModule(data)
	result := Result{Findings: module.Signatures(t.File), Hints: module.Hints(), FilesRead: 1}
	if damage != nil {
		skip := report.Skip{What: "signatures in part of the module", Why: damage.Error()}
		result.Skipped = append(result.Skipped, skip)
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
