package cli

import (
	"context"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/mcpscan/mcpscan/guard"
	"github.com/mcpscan/mcpscan/internal/console"
)

func (p *program) guardCommand() *cli.Command {
	return &cli.Command{
		Name:      "guard",
		Usage:     "run a server behind a proxy that holds it to a policy",
		ArgsUsage: "-- COMMAND...",
		Action:    p.guard,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "policy", Usage: "the policy's `FILE`"},
			&cli.StringFlag{
				Name:        "workspace",
				Usage:       "the `DIR` that ${WORKSPACE} stands for",
				DefaultText: "the current one, unless it is / or the home",
			},
			&cli.StringFlag{
				Name:        "project",
				Usage:       "the server's own `DIR`, which it may read",
				DefaultText: "worked out from the command",
			},
			&cli.StringFlag{
				Name:        "layers",
				Usage:       "a `LIST` from policy,arguments,kernel",
				DefaultText: "all that this system has",
			},
			&cli.StringFlag{
				Name:  "backend",
				Usage: "the kernel layer's `NAME`: auto, lsm or landlock",
				Value: guard.BackendAuto,
			},
			&cli.StringFlag{
				Name:        "log",
				Usage:       "add events to `FILE`",
				DefaultText: "~/.local/state/mcpscan/NAME.jsonl",
			},
			&cli.BoolFlag{Name: "audit", Usage: "log what would be denied, and let it pass"},
			&cli.BoolFlag{Name: "check", Usage: "test the set-up and print the entry for a client's config"},
		},
	}
}

func (p *program) guard(c *cli.Context) error {
	if err := console.Operands(c, 0, 0); err != nil {
		return err
	}
	backend, err := console.Choice(c, "backend", guard.BackendAuto, guard.BackendLSM, guard.BackendLandlock)
	if err != nil {
		return err
	}
	o := guard.Options{
		Policy: c.String("policy"), Command: p.command, Workspace: c.String("workspace"), Project: c.String("project"),
		Backend: backend,
		Log:     c.String("log"),
		Audit:   c.Bool("audit"),
		Stdin:   os.Stdin,
		Stdout:  p.stdout,
		Stderr:  p.stderr,
	}
	if c.IsSet("layers") {
		o.Layers = strings.Split(strings.ReplaceAll(c.String("layers"), " ", ""), ",")
	}
	if c.Bool("check") {
		ok, err := guard.Check(c.Context, o)
		if !ok {
			p.exit = exitFindings
		}
		return err
	}
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer signal.Stop(signals)
	o.Signals = signals
	// The server decides what a signal means.
	p.exit, err = guard.Run(context.WithoutCancel(c.Context), o)
	return err
}
