// Package script parses a project's JavaScript, TypeScript and Python, ties
// their imports together and hands them to the flow engine.
package script

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/static/internal/files"
	"github.com/mcpscan/mcpscan/static/internal/flow"
	"github.com/mcpscan/mcpscan/static/internal/source"
	"github.com/mcpscan/mcpscan/static/internal/syntax"
)

// Project is a set of scripts.
type Project struct {
	Reader *files.Reader
	Files  []files.File
	// Entry is the path of the file that the server starts with, if that is known.
	Entry string
	// FollowImports adds the files below the reader's root that Files import.
	FollowImports bool
	// Launcher is the directory of a package whose server lives in a dependency.
	// The packages that its files import are followed, but not those that they import.
	Launcher string

	ctx      context.Context
	sources  map[string]*flow.Source
	resolved map[[2]string]*flow.Source
	aliases  map[string][]alias // by directory
	skipped  []report.Skip
}

// Analyze finds the project's tools and their flows.
func (p *Project) Analyze(ctx context.Context) source.Result {
	if !syntax.Available {
		skip := report.Skip{What: "tools and data flow in scripts", Why: syntax.ErrUnavailable.Error()}
		return source.Result{Skipped: []report.Skip{skip}}
	}
	p.ctx, p.sources, p.resolved = ctx, map[string]*flow.Source{}, map[[2]string]*flow.Source{}
	p.aliases = map[string][]alias{}
	trees, errs := make([]*syntax.Tree, len(p.Files)), make([]error, len(p.Files))
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for i, file := range p.Files {
		group.Go(func() error {
			errs[i] = ctx.Err()
			if errs[i] == nil {
				trees[i], errs[i] = syntax.Parse(ctx, file)
			}
			return nil
		})
	}
	_ = group.Wait() // each file's error is in errs
	var sources []*flow.Source
	for i, file := range p.Files {
		if s := p.add(file, trees[i], errs[i]); s != nil {
			sources = append(sources, s)
		}
	}
	result := flow.Analyze(ctx, sources, p.resolve)
	result.Skipped = append(p.skipped, result.Skipped...)
	return result
}

func (p *Project) add(file files.File, tree *syntax.Tree, err error) *flow.Source {
	name := p.Reader.Name(file.Path)
	if err != nil {
		p.sources[file.Path] = nil
		p.skipped = append(p.skipped, report.Skip{What: name, Why: err.Error()})
		return nil
	}
	if tree.Damaged {
		const why = "it has syntax that did not parse; the rest of the file was read"
		p.skipped = append(p.skipped, report.Skip{What: "part of " + name, Why: why})
	}
	p.sources[file.Path] = &flow.Source{File: file, Name: name, Tree: tree, IsEntry: file.Path == p.Entry}
	return p.sources[file.Path]
}
