package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/console"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/rules"
)

// runFlags are those of every command that runs a server.
func runFlags(more ...cli.Flag) []cli.Flag {
	return append([]cli.Flag{
		&cli.StringFlag{
			Name:  "engine",
			Value: "auto",
			Usage: "`ENGINE` to run the server on: auto, ebpf, seccomp, container, wasi, or none to only read",
		},
		imageFlag(),
		&cli.StringSliceFlag{
			Name:      "env",
			Usage:     "set `NAME=VALUE` for the server (repeatable); the value ${DECOY} makes one up",
			KeepSpace: true,
		},
		&cli.StringFlag{
			Name:        "config",
			Usage:       "read the config from `FILE`, or none",
			DefaultText: config.FileName + " in the server's directory",
		},
		&cli.StringFlag{Name: "server", Usage: "of a client's config, take only the server `NAME`"},
		&cli.BoolFlag{
			Name:  "remote",
			Usage: "connect to hosted servers to read their definitions; their tools are never called",
		},
		&cli.DurationFlag{Name: "timeout", Value: 15 * time.Minute, Usage: "stop after `DURATION`"},
		&cli.DurationFlag{Name: "start-timeout", Usage: "give the server `DURATION` to start", DefaultText: "30s"},
		&cli.DurationFlag{Name: "call-timeout", Usage: "give each call `DURATION` to answer", DefaultText: "10s"},
		&cli.BoolFlag{Name: "debug", Usage: "log to standard error what the run tries, and why"},
	}, more...)
}

const gateDefault = rules.High

func failOnFlag() cli.Flag {
	return &cli.StringFlag{
		Name:  "fail-on",
		Value: gateDefault.String(),
		Usage: "exit 1 from `SEVERITY` up: low, medium, high, critical or never",
	}
}

// gate returns the severity from which findings fail.
func gate(c *cli.Context) (rules.Severity, error) {
	name, err := console.Choice(c, "fail-on", "low", "medium", "high", "critical", "never")
	least := rules.Critical + 1
	if err == nil && name != "never" {
		err = least.UnmarshalText([]byte(name))
	}
	return least, err
}

// prepareRun prepares a run under the command's flags. Call done when it has ended.
func (p *program) prepareRun(c *cli.Context) (ctx context.Context, o mcpscan.Options, done func()) {
	limit := c.Duration("timeout")
	ctx, cancel := context.WithTimeoutCause(c.Context, limit, fmt.Errorf("--timeout %s ran out", limit))
	status := console.NewProgress(p.stderr)
	o = mcpscan.Options{
		Target:   c.Args().First(),
		Server:   c.String("server"),
		Remote:   c.Bool("remote"),
		Command:  p.command,
		Engine:   c.String("engine"),
		Image:    c.String("image"),
		Env:      c.StringSlice("env"),
		Policy:   c.String("policy"),
		Config:   c.String("config"),
		Progress: status.Show,
	}
	o.StartTimeout, o.CallTimeout = c.Duration("start-timeout"), c.Duration("call-timeout")
	if c.Bool("debug") {
		o.Debug, o.Progress = p.stderr, nil // A status line would run into the log.
	}
	return ctx, o, func() { cancel(); status.Clear() }
}

func (p *program) scanCommand() *cli.Command {
	return &cli.Command{
		Name:      "scan",
		Usage:     "read a server, run its tools in a sandbox and report",
		ArgsUsage: "[TARGET] [-- COMMAND ARG…]",
		Flags: runFlags(append(outputFlags(),
			failOnFlag(), policyFlag(),
			&cli.StringFlag{Name: "baseline", Usage: "fail only on what the earlier SARIF `FILE` lacks"},
			&cli.BoolFlag{Name: "strict", Usage: "count only the waivers, exclusions and policy that the baseline has"},
			&cli.StringFlag{Name: "shard", Usage: "of several servers, scan share `K/N`"},
			&cli.Float64Flag{
				Name:  "min-coverage",
				Value: 0.5,
				Usage: "`SHARE` of tools, from 0 to 1, that a complete scan reaches",
			},
			&cli.BoolFlag{Name: "require-run", Usage: "exit 2 if the server was not run"},
			&cli.DurationFlag{
				Name:        "idle",
				Usage:       "watch the idle server for at least `DURATION`",
				DefaultText: "2s; Node's timers are fired instead",
			},
			&cli.StringFlag{Name: "save-trace", Usage: "write the record of the run to `FILE`, for debugging"},
			&cli.StringFlag{Name: "replay", Usage: "judge the trace in `FILE` instead of running the server"},
		)...),
		Action: p.scan,
	}
}

func (p *program) scan(c *cli.Context) error {
	least, gateErr := gate(c)
	traceErr := writable(c.String("save-trace"))
	k, n, shardErr := shard(c.String("shard"))
	if err := cmp.Or(console.Operands(c, 0, 1), checkOutput(c), traceErr, gateErr, shardErr); err != nil {
		return err
	}
	ctx, o, done := p.prepareRun(c)
	o.MinCoverage, o.RequireRun, o.Idle = c.Float64("min-coverage"), c.Bool("require-run"), c.Duration("idle")
	o.Baseline, o.Strict, o.Shard, o.Shards = c.String("baseline"), c.Bool("strict"), k, n
	o.SaveTrace, o.Replay = c.String("save-trace"), c.String("replay")
	o.Timelines = c.String("format") == "html" || c.String("html") != ""
	reports, err := mcpscan.ScanAll(ctx, o)
	done()
	if err != nil {
		return err
	} else if len(reports) == 0 {
		p.warn("no server falls to shard " + c.String("shard"))
	}
	for _, r := range reports {
		if worst, found := r.Worst(); found && worst >= least {
			p.exit = exitFindings
		} else if len(r.Incomplete) > 0 && p.exit == exitClean {
			p.exit = exitIncomplete
		}
	}
	return p.output(c, reports, least)
}

func shard(text string) (k, n int, err error) {
	if text == "" {
		return 0, 0, nil
	}
	_, err = fmt.Sscanf(text, "%d/%d", &k, &n)
	if err != nil || text != fmt.Sprintf("%d/%d", k, n) || n < 1 {
		return 0, 0, fmt.Errorf("--shard %q is not K/N, such as 2/4", text)
	}
	return k, n, nil
}

func (p *program) callCommand() *cli.Command {
	return &cli.Command{
		Name:      "call",
		Usage:     "make one call in the sandbox and show all that it did",
		ArgsUsage: "TARGET TOOL [JSON] [-- COMMAND ARG…]",
		Flags: runFlags(
			&cli.StringFlag{Name: "format", Value: "text", Usage: "`FORMAT` of the result: text or json"},
			failOnFlag(), policyFlag(),
			&cli.BoolFlag{
				Name:  "prepare",
				Usage: "make a scan's ordinary calls first, for a tool that needs earlier ones",
			},
			&cli.StringFlag{Name: "outage", Usage: "make the network fail in this `WAY`: rejected or dropped"},
		),
		Action: p.call,
	}
}

func (p *program) call(c *cli.Context) error {
	format, formatErr := console.Choice(c, "format", "text", "json")
	least, gateErr := gate(c)
	if err := cmp.Or(console.Operands(c, 2, 3), formatErr, gateErr); err != nil {
		return err
	}
	name := c.Args().Get(1)
	if strings.HasPrefix(name, `"`) {
		_ = json.Unmarshal([]byte(name), &name) // What is no JSON string is the name as it stands.
	}
	ctx, o, done := p.prepareRun(c)
	made, err := mcpscan.Call(ctx, o, mcpscan.Request{
		Name:      name,
		Arguments: []byte(cmp.Or(c.Args().Get(2), "{}")),
		Prepare:   c.Bool("prepare"),
		Outage:    c.String("outage"),
	})
	done()
	if err != nil {
		return err
	}
	if len(made.Findings) > 0 && made.Findings[0].Severity >= least {
		p.exit = exitFindings
	}
	if format == "json" {
		return report.WriteCallJSON(p.stdout, made)
	}
	return report.WriteCallText(p.stdout, made, styleOf(p.stdout))
}
