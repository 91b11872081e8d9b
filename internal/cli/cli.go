// Package cli is the command line: flags in, one call, exit code out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/version"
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
	context.AfterFunc(ctx, stop) // a second Ctrl-C does not wait for the report

	p := &program{stdout: stdout, stderr: stderr}
	if i := slices.Index(args, "--"); i >= 0 {
		args, p.command = args[:i], args[i+1:]
	}
	app := p.app()
	if err := app.RunContext(ctx, append([]string{app.Name}, flagsFirst(app.Commands, args)...)); err != nil {
		p.warn(err.Error())
		return exitIncomplete
	}
	return p.exit
}

func (p *program) warn(text string) { _, _ = fmt.Fprintln(p.stderr, "mcpscan: "+safe.Line(text)) }

func (p *program) app() *cli.App {
	app := &cli.App{
		Name: "mcpscan", Usage: "show what an MCP server's tools really do", Version: version.String(),
		Writer: p.stdout, ErrWriter: p.stderr, DisableSliceFlagSeparator: true,
		Commands:       []*cli.Command{p.scanCommand(), p.callCommand(), p.policyCommand(), p.guardCommand(), p.explainCommand(), p.doctorCommand(), p.benchCommand(), p.completionCommand()},
		ExitErrHandler: func(*cli.Context, error) {},
		OnUsageError:   usageError,
		Action:         unknownCommand,
	}
	for commands := app.Commands; len(commands) > 0; commands = slices.Concat(commands[1:], commands[0].Subcommands) {
		c := commands[0]
		c.OnUsageError, c.HideHelpCommand = usageError, true
		if c.Action == nil {
			c.Action = unknownCommand
		}
	}
	return app
}

func usageError(c *cli.Context, err error, _ bool) error {
	return fmt.Errorf("%w; see `%s --help`", err, c.Command.HelpName)
}

func unknownCommand(c *cli.Context) error {
	var names []string
	for _, sub := range c.Command.VisibleCommands() {
		names = append(names, sub.Name)
	}
	problem := "a command is missing"
	if c.Args().Present() {
		problem = fmt.Sprintf("unknown command %q", c.Args().First())
	}
	return usageError(c, errors.New(problem+": use one of "+strings.Join(names, ", ")), false)
}

// flagsFirst moves a command's flags before its operands, where the flag package
// expects them.
func flagsFirst(commands []*cli.Command, args []string) []string {
	if len(args) == 0 {
		return args
	}
	i := slices.IndexFunc(commands, func(c *cli.Command) bool { return c.HasName(args[0]) })
	if i < 0 {
		return args
	}
	if subcommands := commands[i].Subcommands; len(subcommands) > 0 {
		return append([]string{args[0]}, flagsFirst(subcommands, args[1:])...)
	}
	flags, operands := []string{args[0]}, []string{}
	for rest := args[1:]; len(rest) > 0; rest = rest[1:] {
		if !strings.HasPrefix(rest[0], "-") || rest[0] == "-" {
			operands = append(operands, rest[0])
			continue
		}
		flags = append(flags, rest[0])
		if takesValue(commands[i], rest[0]) {
			if len(rest) == 1 {
				return flags // the parser then says that its value is missing
			}
			flags, rest = append(flags, rest[1]), rest[1:]
		}
	}
	return append(flags, operands...)
}

func takesValue(command *cli.Command, flag string) bool {
	return slices.ContainsFunc(command.Flags, func(f cli.Flag) bool {
		_, isSwitch := f.(*cli.BoolFlag)
		return !isSwitch && slices.Contains(f.Names(), strings.TrimLeft(flag, "-"))
	})
}

// operands checks how many arguments a command was given.
func operands(c *cli.Context, least, most int) error {
	switch {
	case c.NArg() < least:
		return usageError(c, fmt.Errorf("%s needs %s", c.Command.Name, c.Command.ArgsUsage), true)
	case c.NArg() > most:
		return usageError(c, fmt.Errorf("unexpected argument %q (a server's command goes after --)", c.Args().Get(most)), true)
	}
	return nil
}

// choice returns a flag's value if it is one of those allowed.
func choice(c *cli.Context, flag string, allowed ...string) (string, error) {
	if value := c.String(flag); !slices.Contains(allowed, value) {
		return "", fmt.Errorf("unknown --%s %q: use one of %s", flag, value, strings.Join(allowed, ", "))
	}
	return c.String(flag), nil
}
