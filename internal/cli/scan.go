package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/atomicfile"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/sarif"
)

// runFlags are those of every command that runs a server.
func runFlags(more ...cli.Flag) []cli.Flag {
	return append([]cli.Flag{
		&cli.StringFlag{Name: "engine", Value: "auto", Usage: "`ENGINE` to run the server on: auto, ebpf, seccomp, wasi, or none to only read"},
		&cli.StringSliceFlag{Name: "env", Usage: "set `NAME=VALUE` for the server (repeatable); the value ${DECOY} makes one up", KeepSpace: true},
		&cli.DurationFlag{Name: "timeout", Value: 15 * time.Minute, Usage: "stop after `DURATION`"},
	}, more...)
}

const gateDefault = rules.High

func failOnFlag() cli.Flag {
	return &cli.StringFlag{Name: "fail-on", Value: gateDefault.String(), Usage: "exit 1 from `SEVERITY` up: low, medium, high, critical or never"}
}

// gate returns the severity from which findings fail.
func gate(c *cli.Context) (rules.Severity, error) {
	name, err := choice(c, "fail-on", "low", "medium", "high", "critical", "never")
	least := rules.Critical + 1
	if err == nil && name != "never" {
		err = least.UnmarshalText([]byte(name))
	}
	return least, err
}

// running prepares a run under the command's flags. Call done when it has ended.
func (p *program) running(c *cli.Context) (ctx context.Context, o mcpscan.Options, done func()) {
	limit := c.Duration("timeout")
	ctx, cancel := context.WithTimeoutCause(c.Context, limit, fmt.Errorf("--timeout %s ran out", limit))
	status := newProgress(p.stderr)
	o = mcpscan.Options{Target: c.Args().First(), Command: p.command, Engine: c.String("engine"), Env: c.StringSlice("env"), Policy: c.String("policy"), Progress: status.show}
	return ctx, o, func() { cancel(); status.clear() }
}

func (p *program) scanCommand() *cli.Command {
	return &cli.Command{
		Name: "scan", Usage: "read a server, run its tools in a sandbox and report", ArgsUsage: "[TARGET] [-- COMMAND ARG…]",
		Flags: runFlags(
			&cli.StringFlag{Name: "format", Value: "text", Usage: "`FORMAT` of the report: text, sarif, json or markdown"},
			&cli.StringFlag{Name: "output", Usage: "write the report to `FILE` instead of standard output"},
			&cli.StringFlag{Name: "sarif", Usage: "also write SARIF to `FILE`"},
			failOnFlag(), policyFlag(),
			&cli.Float64Flag{Name: "min-coverage", Value: 0.5, Usage: "`SHARE` of tools, from 0 to 1, that a complete scan reaches"},
			&cli.BoolFlag{Name: "require-run", Usage: "exit 2 if the server was not run"},
			&cli.DurationFlag{Name: "idle", Usage: "watch the idle server for at least `DURATION`", DefaultText: "2s; Node's timers are fired instead"},
		),
		Action: p.scan,
	}
}

func (p *program) scan(c *cli.Context) error {
	format, formatErr := choice(c, "format", "text", "sarif", "json", "markdown")
	least, gateErr := gate(c)
	if err := cmp.Or(operands(c, 0, 1), formatErr, gateErr, writable(c.String("output")), writable(c.String("sarif"))); err != nil {
		return err
	}
	ctx, o, done := p.running(c)
	o.MinCoverage, o.RequireRun, o.Idle = c.Float64("min-coverage"), c.Bool("require-run"), c.Duration("idle")
	r, err := mcpscan.Scan(ctx, o)
	done()
	if err != nil {
		return err
	}
	if worst, found := r.Worst(); found && worst >= least {
		p.exit = exitFindings
	} else if len(r.Incomplete) > 0 {
		p.exit = exitIncomplete
	}
	err = p.emit(c.String("output"), func(w io.Writer) error { return writeReport(w, r, format) })
	if file := c.String("sarif"); file != "" {
		err = errors.Join(err, p.emit(file, func(w io.Writer) error { return sarif.Write(w, r) }))
	}
	if format != "text" || c.String("output") != "" {
		for _, reason := range r.Incomplete {
			p.warn("incomplete: " + reason)
		}
	}
	return err
}

func writeReport(w io.Writer, r *report.Report, format string) error {
	switch format {
	case "sarif":
		return sarif.Write(w, r)
	case "json":
		return report.WriteJSON(w, r)
	case "markdown":
		return report.WriteMarkdown(w, r)
	}
	return report.WriteText(w, r, styleOf(w))
}

// writable refuses an output file before the scan, so that none is run in vain.
func writable(file string) error {
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		return fmt.Errorf("cannot write %s: it is a directory", file)
	}
	if info, err := os.Stat(filepath.Dir(file)); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write %s: there is no directory %s", file, filepath.Dir(file))
	}
	return nil
}

// emit writes to the file, or to standard output when none is named or it cannot
// be written.
func (p *program) emit(file string, write func(io.Writer) error) error {
	if file == "" || file == "-" {
		return write(p.stdout)
	}
	var buf bytes.Buffer
	if err := write(&buf); err != nil {
		return err
	}
	err := atomicfile.Write(file, buf.Bytes())
	if err != nil {
		_, _ = buf.WriteTo(p.stdout)
	}
	return err
}

func (p *program) callCommand() *cli.Command {
	return &cli.Command{
		Name: "call", Usage: "make one call in the sandbox and show all that it did", ArgsUsage: "TARGET TOOL [JSON] [-- COMMAND ARG…]",
		Flags: runFlags(
			&cli.StringFlag{Name: "format", Value: "text", Usage: "`FORMAT` of the result: text or json"},
			failOnFlag(), policyFlag(),
			&cli.BoolFlag{Name: "prepare", Usage: "make a scan's ordinary calls first, for a tool that needs earlier ones"},
			&cli.StringFlag{Name: "outage", Usage: "make the network fail in this `WAY`: rejected or dropped"},
		),
		Action: p.call,
	}
}

func (p *program) call(c *cli.Context) error {
	format, formatErr := choice(c, "format", "text", "json")
	least, gateErr := gate(c)
	if err := cmp.Or(operands(c, 2, 3), formatErr, gateErr); err != nil {
		return err
	}
	ctx, o, done := p.running(c)
	made, err := mcpscan.Call(ctx, o, mcpscan.Request{
		Name: c.Args().Get(1), Arguments: []byte(cmp.Or(c.Args().Get(2), "{}")), Prepare: c.Bool("prepare"), Outage: c.String("outage"),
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
