// Package cli is the command line: flags in, one call, exit code out.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/console"
	"github.com/mcpscan/mcpscan/internal/text/safe"
)

// The exit codes.
const (
	exitClean      = 0
	exitFindings   = 1
	exitIncomplete = 2 // and bad usage
)

// program is one run of the command line.
type program struct {
	stdout, stderr io.Writer
	// command is what followed "--".
	command []string
	exit    int
}

// Main runs the command line and returns its exit code.
func Main(args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second Ctrl-C does not wait for the report.

	p := &program{stdout: stdout, stderr: stderr}
	if i := slices.Index(args, "--"); i >= 0 {
		args, p.command = args[:i], args[i+1:]
	}
	if err := console.Run(ctx, p.app(), args); err != nil {
		p.warn(err.Error())
		return exitIncomplete
	}
	return p.exit
}

func (p *program) warn(text string) { _, _ = fmt.Fprintln(p.stderr, "mcpscan: "+safe.Line(text)) }

func (p *program) app() *cli.App {
	return &cli.App{
		Name: "mcpscan", Usage: "show what an MCP server's tools really do", Version: mcpscan.Version(),
		Writer: p.stdout, ErrWriter: p.stderr,
		Commands: []*cli.Command{
			p.scanCommand(), p.callCommand(), p.initCommand(), p.policyCommand(), p.guardCommand(),
			p.explainCommand(), p.doctorCommand(), benchCommand(), p.completionCommand(), p.containedCommand(),
		},
	}
}
