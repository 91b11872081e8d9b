package bench

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mcpscan/mcpscan/internal/console"
)

// Benchmark is a command that measures something and prints a table.
type Benchmark struct {
	Name, Usage, ArgsUsage   string
	Flags                    []cli.Flag
	MinOperands, MaxOperands int
	// HasSARIF is set if the table that Run returns can be written as SARIF.
	HasSARIF bool
	Run      func(c *cli.Context, progress func(status string)) (*Table, error)
}

// Command returns the benchmark as a command with a --format flag.
func (b Benchmark) Command() *cli.Command {
	usage := "`FORMAT` of the result: " + strings.Join(b.formats(), ", ")
	format := &cli.StringFlag{Name: "format", Value: "text", Usage: usage}
	return &cli.Command{
		Name: b.Name, Usage: b.Usage, ArgsUsage: b.ArgsUsage,
		Flags:  append(slices.Clone(b.Flags), format),
		Action: b.action,
	}
}

func (b Benchmark) formats() []string {
	if b.HasSARIF {
		return []string{"text", "json", "sarif"}
	}
	return []string{"text", "json"}
}

func (b Benchmark) action(c *cli.Context) error {
	if err := console.Operands(c, b.MinOperands, b.MaxOperands); err != nil {
		return err
	}
	format, err := console.Choice(c, "format", b.formats()...)
	if err != nil {
		return err
	}
	progress := console.NewProgress(c.App.ErrWriter)
	table, err := b.Run(c, progress.Show)
	progress.Clear()
	if err != nil {
		return err
	}
	switch format {
	case "sarif":
		return table.WriteSARIF(c.App.Writer)
	case "json":
		return table.WriteJSON(c.App.Writer)
	default:
		return table.WriteText(c.App.Writer)
	}
}
