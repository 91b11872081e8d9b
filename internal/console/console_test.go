package console

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
)

// run returns what a small command was given, or its error.
func run(t *testing.T, line string) (result string) {
	scan := &cli.Command{
		Name: "scan", ArgsUsage: "TARGET",
		Flags: []cli.Flag{&cli.StringFlag{Name: "format", Value: "text"}, &cli.BoolFlag{Name: "strict"}},
		Action: func(c *cli.Context) error {
			format, err := Choice(c, "format", "text", "json")
			result = fmt.Sprint(c.Args().Slice(), " ", format, " ", c.Bool("strict"))
			return cmp.Or(Operands(c, 1, 1), err)
		},
	}
	app := &cli.App{Name: "app", HelpName: "app", Writer: io.Discard, Commands: []*cli.Command{scan}}
	if err := Run(t.Context(), app, strings.Fields(line)); err != nil {
		return err.Error()
	}
	return result
}

func TestArguments(t *testing.T) {
	for line, want := range map[string]string{
		"scan a --format json": "[a] json false",
		"scan --strict a":      "[a] text true",
		"scan a --format":      "needs an argument",
		"scan a --format xml":  `unknown --format "xml": use one of text, json`,
		"scan":                 "scan needs TARGET; see `app scan --help`",
		"scan a b":             `unexpected argument "b"`,
		"sacn":                 `unknown command "sacn": use one of scan`,
	} {
		if got := run(t, line); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestALogGetsOneLineForEachStage(t *testing.T) {
	var log strings.Builder
	progress := NewProgress(&log)
	for _, status := range []string{"calling a", "calling b", "probing \x1b[2J"} {
		progress.Show(status)
	}
	progress.Clear()
	if want := "mcpscan: calling a\nmcpscan: probing \\x1b[2J\n"; log.String() != want {
		t.Errorf("got %q, want %q", log.String(), want)
	}
}
