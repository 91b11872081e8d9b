package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/mcpscan/mcpscan/cmd/mcpscan/internal/micro"
	"github.com/mcpscan/mcpscan/internal/bench"
)

func benchCommand() *cli.Command {
	commands := []*cli.Command{microBenchmark().Command()}
	for _, name := range []string{"corpus", "definitions", "guard", "speed"} {
		commands = append(commands, sourceOnlyBenchmark(name))
	}
	return &cli.Command{Name: "bench", Usage: "measure mcpscan's own error rates", Subcommands: commands}
}

func microBenchmark() bench.Benchmark {
	return bench.Benchmark{
		Name:  "micro",
		Usage: "count false negatives and positives on tools that leak a secret or do not",
		Flags: []cli.Flag{
			&cli.Uint64Flag{Name: "seed", Value: 1, Usage: "`NUMBER` that chooses the secrets"},
			&cli.UintFlag{
				Name:  "clean",
				Value: 1_000_000,
				Usage: "`NUMBER` of clean outputs to search for false matches",
			},
		},
		HasSARIF: true,
		Run: func(c *cli.Context, progress func(string)) (*bench.Table, error) {
			o := micro.Options{Seed: c.Uint64("seed"), Clean: int(c.Uint("clean")), Progress: progress}
			return micro.Run(c.Context, o)
		},
	}
}

// sourceOnlyBenchmark says how to run a benchmark that is not part of this program.
func sourceOnlyBenchmark(name string) *cli.Command {
	return &cli.Command{
		Name: name, Hidden: true, SkipFlagParsing: true,
		Action: func(*cli.Context) error {
			const message = "this benchmark is not in the program: run `go run ./bench %s` in a checkout of mcpscan"
			return fmt.Errorf(message, name)
		},
	}
}
