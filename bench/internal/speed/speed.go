// Package speed measures what scanning costs. Its ratios are between timings of
// one run, taken in turns so that they meet the same load.
package speed

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/bench/internal/timing"
	"github.com/mcpscan/mcpscan/internal/bench"
	"github.com/mcpscan/mcpscan/internal/files/scratch"
)

//go:embed testdata
var servers embed.FS

// Options say what to measure.
type Options struct {
	// Only names parts. With none, all are measured.
	Only     []string
	Progress func(status string)
}

// run is one benchmark in progress.
type run struct {
	Options
	bench.Table
	dir   string
	timer timing.Timer
}

type part struct {
	name    string
	measure func(*run, context.Context) error
}

var parts = []part{
	{"engines", (*run).engines},
	{"wasi", (*run).wasi},
	{"provenance", (*run).provenance},
	{"tools", (*run).tools},
}

// Run measures. A part that this machine cannot run is named in the figures.
func Run(ctx context.Context, o Options) (*bench.Table, error) {
	for _, name := range o.Only {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			return nil, fmt.Errorf("unknown part %q: use engines, wasi, provenance or tools", name)
		}
	}
	dir, remove, err := scratch.Dir()
	if err != nil {
		return nil, err
	}
	defer remove()
	sources, _ := fs.Sub(servers, "testdata") // The name is valid.
	if err := os.CopyFS(dir, sources); err != nil {
		return nil, err
	}
	timer, err := timing.Build(ctx, dir)
	if err != nil {
		return nil, err
	}
	r := &run{Options: o, dir: dir, timer: timer, Table: bench.Table{Columns: []string{"what", "how", "measured"}}}
	for _, p := range parts {
		if len(o.Only) > 0 && !slices.Contains(o.Only, p.name) {
			continue
		}
		if err := p.measure(r, ctx); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			r.notMeasured(p.name, err)
		}
	}
	return &r.Table, nil
}

func (r *run) row(what, how string, took time.Duration) {
	r.Rows = append(r.Rows, []string{what, how, fmt.Sprintf("%.1f ms", took.Seconds()*1000)})
}

func (r *run) notMeasured(what string, err error) {
	r.Figure(what, "NOT MEASURED: %s", strings.Join(strings.Fields(err.Error()), " "))
}

// ratio adds a figure with the most that it should be.
func (r *run) ratio(name string, a, b time.Duration, target float64) {
	if a <= 0 || b <= 0 {
		r.Figure(name, "NOT MEASURED: a timing is missing, or lost in noise")
		return
	}
	value := float64(a) / float64(b)
	r.Figure(name, "%.2f; target at most %.2f: %s", value, target, verdict(value <= target))
}

func verdict(met bool) string { return map[bool]string{true: "met", false: "MISSED"}[met] }

func median(times []time.Duration) time.Duration {
	if len(times) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
