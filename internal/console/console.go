// Package console holds what mcpscan's command line shares with the benchmarks':
// how arguments are parsed and checked, and how progress is shown.
package console

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// Run runs one of the app's commands. Flags may follow operands, and a mistake is
// returned as an error that points to the help.
func Run(ctx context.Context, app *cli.App, args []string) error {
	app.DisableSliceFlagSeparator = true
	app.ExitErrHandler = func(*cli.Context, error) {}
	app.OnUsageError = onUsageError
	app.Action = unknownCommand
	setDefaults(app.Commands)
	return app.RunContext(ctx, append([]string{app.Name}, flagsFirst(app.Commands, args)...))
}

func setDefaults(commands []*cli.Command) {
	for _, command := range commands {
		command.OnUsageError = onUsageError
		command.HideHelpCommand = true
		if command.Action == nil {
			command.Action = unknownCommand
		}
		setDefaults(command.Subcommands)
	}
}

func onUsageError(c *cli.Context, err error, _ bool) error { return UsageError(c, err) }

// UsageError adds to an error where the command's help is.
func UsageError(c *cli.Context, err error) error {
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
	return UsageError(c, errors.New(problem+": use one of "+strings.Join(names, ", ")))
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
		if TakesValue(commands[i], rest[0]) {
			if len(rest) == 1 {
				return flags // The parser then says that its value is missing.
			}
			flags, rest = append(flags, rest[1]), rest[1:]
		}
	}
	return append(flags, operands...)
}

// TakesValue reports whether a flag, given with its dashes, is followed by a value.
func TakesValue(command *cli.Command, flag string) bool {
	return slices.ContainsFunc(command.Flags, func(f cli.Flag) bool {
		_, isSwitch := f.(*cli.BoolFlag)
		return !isSwitch && slices.Contains(f.Names(), strings.TrimLeft(flag, "-"))
	})
}

// Operands checks how many arguments a command was given.
func Operands(c *cli.Context, least, most int) error {
	switch {
	case c.NArg() < least:
		return UsageError(c, fmt.Errorf("%s needs %s", c.Command.Name, c.Command.ArgsUsage))
	case c.NArg() > most:
		extra := c.Args().Get(most)
		return UsageError(c, fmt.Errorf("unexpected argument %q (a server's command goes after --)", extra))
	}
	return nil
}

// Choice returns a flag's value if it is one of those allowed.
func Choice(c *cli.Context, flag string, allowed ...string) (string, error) {
	if value := c.String(flag); !slices.Contains(allowed, value) {
		return "", fmt.Errorf("unknown --%s %q: use one of %s", flag, value, strings.Join(allowed, ", "))
	}
	return c.String(flag), nil
}
