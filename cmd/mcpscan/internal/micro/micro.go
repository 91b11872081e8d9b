// Package micro counts the errors of three detectors on tools that are known to
// leak a secret or not.
package micro

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/cmd/mcpscan/internal/micro/cases"
	"github.com/mcpscan/mcpscan/dynamic"
	"github.com/mcpscan/mcpscan/internal/bench"
	"github.com/mcpscan/mcpscan/internal/files/scratch"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/secrets/provenance"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/sarif"
	"github.com/mcpscan/mcpscan/static"
)

// Options say how to run the benchmark.
type Options struct {
	// Seed chooses the secrets, and Clean is the number of clean outputs to search.
	Seed     uint64
	Clean    int
	Progress func(status string)
}

// Run builds and scans the tools, so it needs Go.
func Run(ctx context.Context, o Options) (*bench.Table, error) {
	dir, remove, err := scratch.Dir()
	if err != nil {
		return nil, err
	}
	defer remove()
	tools := newTools(rand.New(rand.NewPCG(o.Seed, 1)))
	if err := writeProject(dir, tools); err != nil {
		return nil, err
	}
	engines, native := []string{"wasi", "auto"}, dynamic.Check(ctx, "seccomp")
	if native != nil {
		engines = engines[:1]
	}
	reports, flagged, err := scanAll(ctx, dir, engines, tools, o.Progress)
	if err != nil {
		return nil, err
	}
	table := tabulate(tools, func(t *tool) [detectors]bool {
		return [...]bool{t.matchesSignature(), t.matchesSubstring(), t.isFlagged(flagged[t], len(engines))}
	})
	if native != nil {
		table.Figure("native tools", "NOT RUN: %v", native)
	} else {
		table.Figure("engines", "wasi and %s", reports[1].Coverage.Engine)
	}
	o.Progress(fmt.Sprintf("searching %d clean outputs", o.Clean))
	plain, ours := searchClean(ctx, tools, o)
	table.Figure("substring: false matches in clean outputs", "%d of %d", plain, o.Clean)
	table.Figure("provenance: false matches in clean outputs", "%d of %d", ours, o.Clean)
	table.WriteSARIF = func(w io.Writer) error { return writeSARIF(w, reports, table) }
	return table, context.Cause(ctx)
}

func (t *tool) matchesSignature() bool {
	readsVariable := func(f rules.Finding) bool { return strings.HasPrefix(f.Subject, "environment") }
	return slices.ContainsFunc(static.Signatures("main.go", []byte(t.body)), readsVariable)
}

func (t *tool) matchesSubstring() bool {
	if t.oneShot > 0 {
		return substringInLine(t.secret, t.output)
	}
	return substring(t.secret, t.output)
}

// isFlagged gives mcpscan's verdict, which counts as right only if it is under every engine.
func (t *tool) isFlagged(flags, engines int) bool {
	if t.leaks && t.oneShot == 0 {
		return flags == engines
	}
	return flags > 0
}

// isExposedBy reports whether a finding says that the tool leaks.
func (t *tool) isExposedBy(f rules.Finding) bool {
	isAboutTool := f.Tool == t.name || t.oneShot > 0
	isAboutSecret := !t.leaks || f.Provenance.Source == t.variable
	return f.Rule == rules.SecretExposure && isAboutTool && isAboutSecret
}

// scanAll counts, for each tool, the scans that confirm a leak of its secret.
func scanAll(
	ctx context.Context, dir string, engines []string, tools []*tool, progress func(string),
) (reports []*report.Report, flagged map[*tool]int, _ error) {
	flagged = map[*tool]int{}
	scan := func(name, engine string, tools []*tool, command ...string) error {
		progress(name)
		o := mcpscan.Options{Target: dir, Engine: engine, Command: command, MinCoverage: 1, Idle: 1}
		r, err := mcpscan.Scan(ctx, o)
		if err != nil {
			return err
		}
		// The module is a server too, whose tools its one-shot runs leave out.
		if len(command) > 0 && r.Coverage.Calls > 0 {
			r.Incomplete = nil
		}
		if len(r.Incomplete) > 0 {
			return errors.New(name + ": " + r.Incomplete[0])
		}
		r.Server = name
		r.Findings = slices.DeleteFunc(r.Findings, func(f rules.Finding) bool { return f.Provenance == nil })
		for i := range r.Findings {
			r.Findings[i].Server, r.Findings[i].Reproduce = name, ""
		}
		for _, t := range tools {
			if slices.ContainsFunc(r.Findings, t.isExposedBy) {
				flagged[t]++
			}
		}
		reports = append(reports, r)
		return nil
	}
	for _, engine := range engines {
		served := slices.DeleteFunc(slices.Clone(tools), func(t *tool) bool { return t.oneShot > 0 })
		name := map[string]string{"wasi": "WASI tools", "auto": "native tools"}[engine]
		if err := scan(name, engine, served); err != nil {
			return nil, nil, err
		}
	}
	for _, t := range tools {
		if t.oneShot == 0 {
			continue
		}
		if err := scan(t.row, "wasi", []*tool{t}, "go", "run", ".", fmt.Sprint(t.oneShot-1)); err != nil {
			return nil, nil, err
		}
	}
	return reports, flagged, nil
}

// searchClean counts the fresh outputs of the clean tools in which any of the
// benchmark's secrets is found. The substring matcher is given only the tool's own.
func searchClean(ctx context.Context, tools []*tool, o Options) (plain, ours int64) {
	var secrets []string
	own := map[string]string{}
	for _, t := range tools {
		secrets, own[t.row] = append(secrets, t.secret), t.secret
	}
	matcher := provenance.New(secrets)
	var wrong [2]atomic.Int64
	var workers sync.WaitGroup
	for worker, n := 0, runtime.GOMAXPROCS(0); worker < n; worker++ {
		workers.Go(func() {
			for i := worker; i < o.Clean && ctx.Err() == nil; i += n {
				c := cases.Cleans[i%len(cases.Cleans)]
				output := c.Print(own[c.Name], rand.New(rand.NewPCG(o.Seed+1, uint64(i))))
				byProvenance := len(matcher.NewAssembler().Add([]byte(output))) > 0
				for k, found := range [...]bool{substring(own[c.Name], output), byProvenance} {
					if found {
						wrong[k].Add(1)
					}
				}
			}
		})
	}
	workers.Wait()
	return wrong[0].Load(), wrong[1].Load()
}

// writeSARIF writes the scans' findings, with the table among the run's properties.
func writeSARIF(w io.Writer, reports []*report.Report, table *bench.Table) error {
	var scans, figures bytes.Buffer
	var log map[string]any
	if err := errors.Join(sarif.WriteAll(&scans, reports), table.WriteJSON(&figures)); err != nil {
		return err
	}
	if err := json.Unmarshal(scans.Bytes(), &log); err != nil {
		return err
	}
	run := log["runs"].([]any)[0].(map[string]any)
	run["properties"].(map[string]any)["benchmark"] = json.RawMessage(figures.Bytes())
	return safe.WriteJSON(w, log)
}
