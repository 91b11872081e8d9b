// Command bench measures mcpscan's error rates and speed. Run it in a checkout, as
// `go run ./bench NAME`. It is apart from mcpscan so that the shipped program holds no
// attack fixtures and no way to run a server unconfined.
package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/mcpscan/mcpscan/bench/internal/corpus"
	"github.com/mcpscan/mcpscan/bench/internal/definitions"
	"github.com/mcpscan/mcpscan/bench/internal/guardsuite"
	"github.com/mcpscan/mcpscan/bench/internal/speed"
	"github.com/mcpscan/mcpscan/internal/bench"
	"github.com/mcpscan/mcpscan/internal/console"
	"github.com/mcpscan/mcpscan/internal/files/scratch"
	"github.com/mcpscan/mcpscan/internal/text/safe"
)

// errRowsFailed is for a corpus with a row that did not go as its list expects.
var errRowsFailed = errors.New("not every row went as the list expects")

func main() {
	err := run(os.Args[1:])
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "bench: "+safe.Line(err.Error()))
	if errors.Is(err, errRowsFailed) {
		os.Exit(1)
	}
	os.Exit(2)
}

func run(args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the program at once.

	rowsMet := true
	app := &cli.App{
		Name: "bench", HelpName: "go run ./bench", Usage: "measure mcpscan's own error rates and speed",
		Writer: os.Stdout, ErrWriter: os.Stderr,
		Commands: []*cli.Command{
			corpusBenchmark(&rowsMet).Command(),
			definitionsBenchmark().Command(),
			guardBenchmark().Command(),
			speedBenchmark().Command(),
		},
	}
	if err := console.Run(ctx, app, args); err != nil {
		return err
	}
	if !rowsMet {
		return errRowsFailed
	}
	return nil
}

func corpusBenchmark(rowsMet *bool) bench.Benchmark {
	return bench.Benchmark{
		Name:      "corpus",
		Usage:     "install and scan the npm servers in a list with known answers",
		ArgsUsage: "FILE", MinOperands: 1, MaxOperands: 1,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "engine", Value: "auto", Usage: "`ENGINE`: auto, ebpf, seccomp or none"},
			&cli.StringFlag{Name: "only", Usage: "keep the rows whose NAME@VERSION contains `TEXT`"},
		},
		Run: func(c *cli.Context, progress func(string)) (*bench.Table, error) {
			engine, err := console.Choice(c, "engine", "auto", "ebpf", "seccomp", "none")
			if err != nil {
				return nil, err
			}
			o := corpus.Options{File: c.Args().First(), Engine: engine, Only: c.String("only"), Progress: progress}
			table, met, err := corpus.Run(c.Context, o)
			*rowsMet = met
			return table, err
		},
	}
}

func definitionsBenchmark() bench.Benchmark {
	return bench.Benchmark{
		Name:      "definitions",
		Usage:     "count false alarms on ordinary definitions and misses on poisoned ones",
		ArgsUsage: "[ORDINARY.jsonl…]", MaxOperands: math.MaxInt,
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "poisoned", Usage: "JSONL `FILE` of poisoned definitions (repeatable)"},
		},
		Run: func(c *cli.Context, _ func(string)) (*bench.Table, error) {
			return definitions.Run(c.Args().Slice(), c.StringSlice("poisoned"))
		},
	}
}

func guardBenchmark() bench.Benchmark {
	const only = "keep the cases whose name or category contains `TEXT`, or latency (repeatable)"
	return bench.Benchmark{
		Name:  "guard",
		Usage: "count the attacks that the guard stops and the honest calls that it breaks, and time it",
		Flags: []cli.Flag{&cli.StringSliceFlag{Name: "only", Usage: only}},
		Run:   runGuardSuite,
	}
}

// runGuardSuite builds mcpscan from the checkout and measures its guard.
func runGuardSuite(c *cli.Context, progress func(string)) (*bench.Table, error) {
	dir, remove, err := scratch.Dir()
	if err != nil {
		return nil, err
	}
	defer remove()
	progress("building mcpscan")
	const mainPackage = "github.com/mcpscan/mcpscan/cmd/mcpscan"
	program := filepath.Join(dir, "mcpscan")
	build := exec.CommandContext(c.Context, "go", "build", "-buildvcs=false", "-o", program, mainPackage)
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build mcpscan, which needs Go and a checkout: %w: %s", err, out)
	}
	o := guardsuite.Options{Program: program, Only: c.StringSlice("only"), Progress: progress}
	return guardsuite.Run(c.Context, o)
}

func speedBenchmark() bench.Benchmark {
	const only = "measure just `PART`: engines, wasi, provenance or tools (repeatable)"
	return bench.Benchmark{
		Name:  "speed",
		Usage: "time the engines, the sandbox, the matcher and scans of many tools",
		Flags: []cli.Flag{&cli.StringSliceFlag{Name: "only", Usage: only}},
		Run: func(c *cli.Context, progress func(string)) (*bench.Table, error) {
			return speed.Run(c.Context, speed.Options{Only: c.StringSlice("only"), Progress: progress})
		},
	}
}
