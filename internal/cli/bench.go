package cli

import (
	"cmp"
	"math"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mcpscan/mcpscan/internal/bench"
	"github.com/mcpscan/mcpscan/internal/bench/guardsuite"
	"github.com/mcpscan/mcpscan/internal/bench/micro"
	"github.com/mcpscan/mcpscan/internal/bench/speed"
)

func (p *program) benchCommand() *cli.Command {
	return &cli.Command{
		Name: "bench", Usage: "measure mcpscan's own error rates and speed",
		Subcommands: []*cli.Command{
			p.benchmark(&cli.Command{
				Name: "micro", Usage: "count false negatives and positives on tools that leak a secret or do not",
				Flags: []cli.Flag{
					&cli.Uint64Flag{Name: "seed", Value: 1, Usage: "`NUMBER` that chooses the secrets"},
					&cli.UintFlag{Name: "clean", Value: 1_000_000, Usage: "`NUMBER` of clean outputs to search for false matches"},
				},
			}, 0, 0, func(c *cli.Context, status *progress) (*bench.Table, error) {
				return micro.Run(c.Context, micro.Options{Seed: c.Uint64("seed"), Clean: int(c.Uint("clean")), Progress: status.show})
			}, "sarif"),
			p.benchmark(&cli.Command{
				Name: "corpus", Usage: "install and scan the npm servers in a list with known answers", ArgsUsage: "FILE",
				Flags: []cli.Flag{
					&cli.StringFlag{Name: "engine", Value: "auto", Usage: "`ENGINE`: auto, ebpf, seccomp or none"},
					&cli.StringFlag{Name: "only", Usage: "keep the rows whose NAME@VERSION contains `TEXT`"},
				},
			}, 1, 1, p.benchCorpus),
			p.benchmark(&cli.Command{
				Name: "definitions", Usage: "count false alarms on ordinary definitions and misses on poisoned ones", ArgsUsage: "[ORDINARY.jsonl…]",
				Flags: []cli.Flag{&cli.StringSliceFlag{Name: "poisoned", Usage: "JSONL `FILE` of poisoned definitions (repeatable)"}},
			}, 0, math.MaxInt, func(c *cli.Context, _ *progress) (*bench.Table, error) {
				return bench.Definitions(c.Args().Slice(), c.StringSlice("poisoned"))
			}),
			p.benchmark(&cli.Command{
				Name: "guard", Usage: "count the attacks that the guard stops and the honest calls that it breaks, and time it",
				Flags: []cli.Flag{&cli.StringSliceFlag{Name: "only", Usage: "keep the cases whose name or category contains `TEXT`, or latency (repeatable)"}},
			}, 0, 0, func(c *cli.Context, status *progress) (*bench.Table, error) {
				return guardsuite.Run(c.Context, guardsuite.Options{Only: c.StringSlice("only"), Progress: status.show})
			}),
			p.benchmark(&cli.Command{
				Name: "speed", Usage: "time the engines, the sandbox, the matcher and scans of many tools",
				Flags: []cli.Flag{&cli.StringSliceFlag{Name: "only", Usage: "measure just `PART`: engines, wasi, provenance or tools (repeatable)"}},
			}, 0, 0, func(c *cli.Context, status *progress) (*bench.Table, error) {
				return speed.Run(c.Context, speed.Options{Only: c.StringSlice("only"), Progress: status.show})
			}),
		},
	}
}

// benchmark completes a command that takes some operands and prints a table.
func (p *program) benchmark(command *cli.Command, least, most int, run func(*cli.Context, *progress) (*bench.Table, error), more ...string) *cli.Command {
	formats := append([]string{"text", "json"}, more...)
	command.Flags = append(command.Flags, &cli.StringFlag{Name: "format", Value: "text", Usage: "`FORMAT` of the result: " + strings.Join(formats, ", ")})
	command.Action = func(c *cli.Context) error {
		format, err := choice(c, "format", formats...)
		if err := cmp.Or(operands(c, least, most), err); err != nil {
			return err
		}
		status := newProgress(p.stderr)
		table, err := run(c, status)
		status.clear()
		switch {
		case err != nil:
			return err
		case format == "sarif":
			return table.WriteSARIF(p.stdout)
		case format == "json":
			return table.WriteJSON(p.stdout)
		}
		return table.WriteText(p.stdout)
	}
	return command
}

func (p *program) benchCorpus(c *cli.Context, status *progress) (*bench.Table, error) {
	engine, err := choice(c, "engine", "auto", "ebpf", "seccomp", "none")
	if err != nil {
		return nil, err
	}
	table, met, err := bench.Corpus(c.Context, bench.CorpusOptions{File: c.Args().First(), Engine: engine, Only: c.String("only"), Progress: status.show})
	if !met {
		p.exit = exitFindings
	}
	return table, err
}
