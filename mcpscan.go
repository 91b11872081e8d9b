// Package mcpscan tells what an MCP server's tools really do. It reads the
// server's code, runs every tool in a sandbox among planted secrets, and reports
// what it proved.
package mcpscan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic"
	"github.com/mcpscan/mcpscan/internal/gate/merge"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static"
)

// Options say what to scan and how.
type Options struct {
	// Target is a directory or a file, or else "npm:NAME@VERSION", an archive, a
	// server.json, a client's config or a URL. The default is the working directory.
	Target string
	// Server picks one of the servers in a client's config.
	Server string
	// OwnLaunch leaves out what a client elsewhere would start in the server's place: a URL
	// beside its command, and a bundle's commands for other systems.
	OwnLaunch bool
	// Remote allows connecting to a hosted server, to read its definitions.
	Remote bool
	// Command starts the server, where its manifests do not say how.
	Command []string
	// Engine is "auto" (the default), "ebpf", "seccomp", "wasi" or "none".
	Engine string
	// Env holds NAME=VALUE pairs for the server.
	Env []string
	// Idle is the least time for which the server is watched doing nothing.
	Idle time.Duration
	// MinCoverage is the share of tools, from 0 to 1, that a complete scan reaches.
	MinCoverage float64
	// RequireRun makes a scan incomplete when the server was not run.
	RequireRun bool
	// Policy is the file of the policy that the server is held to. The default is
	// mcpscan.policy.yaml in its directory, if that is there.
	Policy string
	// Config is the config's file. The default is the mcpscan.yaml that is in the
	// target's directory, or that lists it further up.
	Config string
	// Baseline is an earlier SARIF report, whose findings are marked as known.
	Baseline string
	// Strict counts only the waivers, exclusions and policy that the baseline has.
	Strict bool
	// Shard, from 1, says which of Shards equal shares of several servers to scan.
	Shard, Shards int
	// SaveTrace is a file that takes the record of the run, and Replay such a file to judge
	// in place of a run. Both are for debugging.
	SaveTrace, Replay string
	// Progress, if set, is told what the scan is doing, from any goroutine.
	Progress func(status string)

	scope
}

// Report is the result of a scan.
type Report = report.Report

const noEngine = "none"

// Scan scans one server. It fails only when the options or the target make no
// sense: whatever else goes wrong makes the report incomplete.
func Scan(ctx context.Context, o Options) (*Report, error) {
	if err := o.only(); err != nil {
		return nil, err
	}
	reports, err := scanEach(ctx, []Options{o})
	if err != nil {
		return nil, err
	}
	for _, other := range o.others() {
		reports[0].Incomplete = append(reports[0].Incomplete, "not examined: "+other.entry.String()+", which ScanAll scans")
	}
	return reports[0], nil
}

// examination is a server that has been read and run, and not yet judged beside others.
type examination struct {
	*Options
	report *Report
	hints  hint.Hints
	tools  []mcp.Tool
}

func (o *Options) examine(ctx context.Context) (*examination, error) {
	began := time.Now()
	t, r, err := o.open(ctx)
	if err != nil {
		return nil, err
	}

	var read static.Result
	ran := &dynamic.Result{Coverage: report.Coverage{Engine: noEngine}}
	if t.Kind == target.Saved {
		ran.Listings = make([]mcp.Definitions, 1)
		if read, ran.Listings[0], err = readSaved(t.File); err != nil {
			return nil, err
		}
		r.NotRun, ran.Coverage.ToolsListed = t.NotRunnable.Error(), len(ran.Listings[0].Tools)
		ran.Proposed, ran.Observed = savedPolicy(t.Name, ran.Listings[0]), savedPolicy(t.Name, ran.Listings[0])
	} else {
		read = o.read(ctx, t, r)
		ran = cmp.Or(o.run(ctx, t, read, r), ran)
	}
	r.Skipped = read.Skipped
	r.Coverage, r.Tools, r.Timelines = ran.Coverage, ran.Tools, ran.Timelines
	r.Coverage.FilesRead, r.Proposed, r.Observed = read.FilesRead, ran.Proposed, ran.Observed
	o.account(r, t, read.Hints, ran)

	suspected := slices.Concat(read.Findings, checkTexts(read.Hints, ran, r), o.checkPolicy(r, read.Hints, began))
	both := merge.Input{
		Target: t, Hints: read.Hints, Static: suspected, Dynamic: ran.Findings,
		Defences: ran.Defences, TriedTransport: ran.TriedTransport,
	}
	if len(r.Incomplete) > 0 {
		both.Uncallable = ran.Unusable
	}
	r.Findings, r.Limits = merge.Findings(both), ran.Limits
	maskSecrets(r, ran)
	r.Duration = time.Since(began)
	return &examination{o, r, read.Hints, append(ran.Listings, definitionsIn(read.Hints))[0].Tools}, nil
}

// finish decides which findings stand, and makes the report ready for any format.
func (e *examination) finish() {
	r := e.report
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Server, f.ServerID = r.Server, e.identity
		f.Reproduce = cmp.Or(f.Reproduce, e.reproduce(*f))
		f.Definition, f.OtherDigests = definitionDigests(*f, e.hints, r)
		for k, p := range f.Parts {
			f.Parts[k].Reproduce = e.reproduce(f.With([]rules.Part{p}))
		}
	}
	e.gate.Grade(r.Findings)
	r.Finish()
	if e.foreign && len(e.hints.Comments) > 0 {
		r.Warnings, e.hints.Comments = append(r.Warnings, "an installed package's own waivers do not count"), nil
	}
	e.gate.Close(e.hints.Comments)
}

// read reads the source, or notes in the report why it could not.
func (o *Options) read(ctx context.Context, t *target.Target, r *Report) static.Result {
	o.Progress("reading the source")
	read, err := static.Analyze(ctx, t)
	if err != nil {
		r.Incomplete = append(r.Incomplete, "the source was not read: "+cmp.Or(context.Cause(ctx), err).Error())
	}
	return read
}

// run runs the server, or returns nil and notes in the report why it did not.
func (o *Options) run(ctx context.Context, t *target.Target, read static.Result, r *Report) *dynamic.Result {
	if o.Engine == noEngine {
		r.NotRun = "--engine none only reads"
		return nil
	}
	if o.Replay != "" {
		recorded, err := trace.Load(o.Replay)
		if err != nil {
			r.Incomplete = append(r.Incomplete, err.Error())
			return nil
		}
		return dynamic.Judge(recorded, o.dynamic(read, r))
	}
	ran, err := dynamic.Run(ctx, t, o.dynamic(read, r))
	if errors.Is(err, dynamic.ErrNoEngine) {
		r.NotRun = err.Error()
	} else if err != nil {
		r.Incomplete = append(r.Incomplete, "the server was not run: "+cmp.Or(context.Cause(ctx), err).Error())
	}
	return ran
}

// account says what the scan leaves open, and whether that is too much.
func (o *Options) account(r *Report, t *target.Target, hints hint.Hints, ran *dynamic.Result) {
	r.Incomplete = append(r.Incomplete, t.Unexamined...)
	for _, gap := range ran.Gaps {
		if gap.Serious {
			r.Incomplete = append(r.Incomplete, "not examined: "+gap.What+": "+gap.Why)
		} else {
			r.Skipped = append(r.Skipped, report.Skip{What: gap.What, Why: gap.Why})
		}
	}
	if r.NotRun != "" && len(o.fetched.Install) > 0 {
		r.Skipped = append(r.Skipped, report.Skip{What: report.Count(len(o.fetched.Install), "install script"), Why: "they run only in the sandbox"})
	}
	due := r.Coverage.ToolsListed - o.accountSkipped(r)
	if c := r.Coverage; r.NotRun == "" && float64(c.ToolsReached) < o.MinCoverage*float64(due) {
		r.Incomplete = append(r.Incomplete, fmt.Sprintf("only %d of %d tools were reached, under the %.0f%% that --min-coverage asks for", c.ToolsReached, due, 100*o.MinCoverage))
	}
	if r.NotRun != "" && o.RequireRun {
		r.Incomplete = append(r.Incomplete, "--require-run was given and the server was not run: "+r.NotRun)
	}
	if r.NotRun != "" && !o.fetched.IsReadWith(t) {
		r.Incomplete = append(r.Incomplete, "not examined: the code that it is told to load first, which only a run shows")
	}
	foundDefinitions := len(hints.Tools) > 0 || hints.OffersOnly || t.Kind == target.Saved
	switch {
	case r.NotRun == "":
	case r.Coverage.FilesRead == 0:
		r.Incomplete = append(r.Incomplete, "nothing was examined: the server was not run, and it has no source that mcpscan reads")
	case !foundDefinitions:
		r.Incomplete = append(r.Incomplete, "no tool was examined: the server was not run, and reading found none")
	}
}

// check checks the options, fills in their defaults and reads the files that they name.
func (o *Options) check() error {
	o.Target, o.Engine = cmp.Or(o.Target, "."), cmp.Or(o.Engine, "auto")
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	if engines := []string{"auto", "ebpf", "seccomp", "wasi", noEngine}; !slices.Contains(engines, o.Engine) {
		return fmt.Errorf("unknown engine %q: use one of %s", o.Engine, strings.Join(engines, ", "))
	}
	for _, pair := range o.Env {
		if name, _, ok := strings.Cut(pair, "="); !ok || name == "" {
			return fmt.Errorf("--env %q has no value: write it as NAME=VALUE", pair)
		}
	}
	if !(o.MinCoverage >= 0 && o.MinCoverage <= 1) {
		return fmt.Errorf("--min-coverage %v is not a share from 0 to 1", o.MinCoverage)
	}
	if o.Idle < 0 {
		return fmt.Errorf("--idle %s is negative", o.Idle)
	}
	if o.Shards != 0 && (o.Shard < 1 || o.Shard > o.Shards) {
		return fmt.Errorf("there is no shard %d of %d: count from 1", o.Shard, o.Shards)
	}
	if o.Strict && o.Baseline == "" {
		return errors.New("--strict needs a --baseline, which says what was accepted before")
	}
	return o.load()
}

func (o *Options) dynamic(read static.Result, r *Report) dynamic.Options {
	return dynamic.Options{Engine: o.Engine, Env: slices.Concat(o.fetched.Env, o.Env), Hints: read.Hints, Idle: o.Idle, Progress: o.Progress, Policy: r.Policy, Settings: o.gate.Settings, SaveTrace: o.SaveTrace}
}
