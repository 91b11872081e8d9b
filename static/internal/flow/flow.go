// Package flow finds a script server's tools and follows their arguments to
// the calls where they can do harm, and credentials to the tools' results.
//
// It works by running the code on descriptions of values. First it runs each
// file's top level, which builds the tables, classes and registrations that the
// real server would have. Then it calls each tool's handler with arguments that
// are marked, taking both sides of every branch that it cannot decide and
// remembering what each side's condition has shown.
//
// The evaluator is the same for JavaScript and Python. What differs is behind the
// language type, and what a value at a sink means is package taint's to say.
package flow

import (
	"context"
	"hash/maphash"
	"slices"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/files"
	"github.com/mcpscan/mcpscan/static/internal/ir"
	"github.com/mcpscan/mcpscan/static/internal/source"
	"github.com/mcpscan/mcpscan/static/internal/syntax"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// Source is a parsed file.
type Source struct {
	files.File
	Name string // as shown to the user
	Tree *syntax.Tree
	// IsEntry is set for the file that the server starts with.
	IsEntry bool
}

// Resolver finds the file that an import names. It gives nil for a library.
type Resolver func(from *Source, specifier string) *Source

// Limits on work. A step is about one node evaluated.
const (
	maxCallDepth   = 20
	maxIdleDepth   = 3
	maxNesting     = 200
	maxImportDepth = 100
	maxTools       = 5000
	stepsPerRun    = 150_000
	stepsPerByte   = 2
	stepsOverall   = 20_000_000
)

type engine struct {
	ctx     context.Context
	resolve Resolver
	modules map[*Source]*module
	sources []*Source // in the order of opening
	state

	steps, allowance int
	nesting, loading int
	comparing        *ir.Node

	seed   maphash.Seed
	costly map[*ir.Node]bool
	shared map[memoKey]sharedCall

	entered           map[*ir.Node]bool
	postponed         map[*ir.Node]bool
	pending           []*closure
	classes           []*value
	tools             []*tool
	offers            []offer
	keyed             []func() // add the definitions that only a record's key names
	candidates        []candidate
	untraced          bool // a tool was registered under a name that is not known
	toolsByName       map[string][]*tool
	defined           map[*object]*tool
	dispatchers       []*dispatcher
	promptDispatchers []*dispatcher

	traits           taint.Traits
	resolvesEntities bool
	filtersAddresses bool
	serving          struct{ everywhere, guarded bool }
	patterns         map[string]pattern
	names            map[string]words.List
	secrets          map[taint.Secret]*origin
	variables        map[string]bool // those that are among the hints

	hints    hint.Hints
	findings []rules.Finding
	skipped  []report.Skip
}

// state is where the engine is in the code that it runs.
type state struct {
	run        *run
	scope      *scope
	frame      *frame
	facts      *facts
	journal    []write
	branches   int
	tries      int
	collecting *value
}

// run is one call of a tool, or one stretch of start-up code.
type run struct {
	tool        *tool
	soft, limit int // the steps at which it stops entering side functions, and stops
	cut         bool
	calls       map[*ir.Node]int
	memos       map[memoKey]memo
	names       []string // what the tool's name was compared with
	resolves    bool
	// checksSignature is set once the tool has compared digests, so that what it loads may be its own.
	checksSignature bool
	lastReturn      site
	hits            []hit
	// sinks holds the calls that have been added to the tool's.
	sinks map[*ir.Node]bool
	// minded holds what the tool has in mind about each value, wherever it tests that.
	minded       map[*origin]taint.Marks
	outsideNames map[taint.Source]*origin
}

func (r *run) noteSink(kind taint.Kind, call site) {
	if r.sinks == nil {
		r.sinks = map[*ir.Node]bool{}
	}
	r.sinks[call.node] = true
	r.tool.AddSink(kind.OfLine(), call.location())
}

func (r *run) readsArguments() {
	if r.tool != nil {
		r.tool.ReadsArguments = true
	}
}

// Analyze follows the tools that the sources define.
func Analyze(ctx context.Context, sources []*Source, resolve Resolver) source.Result {
	e := &engine{
		ctx: ctx, resolve: resolve, allowance: stepsOverall,
		modules: map[*Source]*module{}, entered: map[*ir.Node]bool{}, postponed: map[*ir.Node]bool{},
		seed: maphash.MakeSeed(), costly: map[*ir.Node]bool{}, shared: map[memoKey]sharedCall{},
		toolsByName: map[string][]*tool{}, defined: map[*object]*tool{},
		patterns: map[string]pattern{}, names: map[string]words.List{},
		secrets: map[taint.Secret]*origin{}, variables: map[string]bool{},
	}
	e.run = &run{}
	for _, s := range sources {
		e.allowance += stepsPerByte * len(s.Text)
		e.traits.Read(s.Text)
	}
	for _, s := range sources {
		e.open(s)
	}
	e.discover()
	e.followTools()
	e.markUnloaded()
	e.followOffers()
	e.checkTransports()
	return source.Result{Findings: e.findings, Hints: e.hints, Skipped: e.skipped}
}

func (e *engine) newRun(t *tool, size int) *run {
	return &run{
		tool: t, soft: e.steps + stepsPerRun/3 + size/2, limit: e.steps + stepsPerRun + stepsPerByte*size,
		calls: map[*ir.Node]int{}, memos: map[memoKey]memo{},
		minded: map[*origin]taint.Marks{}, outsideNames: map[taint.Source]*origin{},
	}
}

// within does some work in a run of its own, which costs the current run nothing.
func (e *engine) within(r *run, s *scope, work func()) {
	outer, start, nesting := e.state, e.steps, e.nesting
	e.state, e.nesting = state{run: r, scope: s, frame: &frame{}}, 0
	work()
	e.state, e.nesting = outer, nesting
	e.run.soft += e.steps - start
	e.run.limit += e.steps - start
}

// spent counts a step, and reports whether the run must end.
func (e *engine) spent() bool {
	e.steps++
	if e.steps%1024 == 0 && e.ctx.Err() != nil {
		e.allowance = 0
	}
	if e.steps > e.run.limit || e.steps > e.allowance {
		e.run.cut = true
		return true
	}
	return false
}

func (e *engine) skip(what, why string) {
	const most = 50
	if skip := (report.Skip{What: what, Why: why}); len(e.skipped) < most && !slices.Contains(e.skipped, skip) {
		e.skipped = append(e.skipped, skip)
	} else if len(e.skipped) == most {
		e.skipped = append(e.skipped, report.Skip{What: "further files and tools", Why: "they met the same limits"})
	}
}
