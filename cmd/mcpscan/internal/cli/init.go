package cli

import (
	"cmp"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/cmd/mcpscan/internal/scaffold"
	"github.com/mcpscan/mcpscan/internal/console"
)

var systems = []string{"auto", scaffold.GitHub, scaffold.GitLab}

func (p *program) initCommand() *cli.Command {
	release := mcpscan.Published()
	return &cli.Command{
		Name:      "init",
		Usage:     "write the CI job that makes mcpscan a repository's merge gate",
		ArgsUsage: "[DIR]",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "ci", Value: "auto", Usage: "the `SYSTEM` to write for: auto, github or gitlab"},
			&cli.StringFlag{Name: "action", Value: release.Action, Usage: "the Action for GitHub, as `OWNER/NAME@REF`"},
			&cli.StringFlag{Name: "image", Value: release.Image, Usage: "mcpscan's `IMAGE` for GitLab"},
			&cli.BoolFlag{Name: "print", Usage: "show the files instead of writing them"},
		},
		Action: p.initGate,
	}
}

func (p *program) initGate(c *cli.Context) error {
	system, systemErr := console.Choice(c, "ci", systems...)
	if err := cmp.Or(console.Operands(c, 0, 1), systemErr); err != nil {
		return err
	}
	o := scaffold.Options{Dir: cmp.Or(c.Args().First(), "."), Action: c.String("action"), Image: c.String("image")}
	if system != "auto" {
		o.System = system
	}
	plan, err := scaffold.Make(o)
	if err != nil {
		return err
	}
	if c.Bool("print") {
		for _, file := range plan.Files {
			_, _ = fmt.Fprintf(p.stdout, "# %s\n%s", file.Path, file.Text)
		}
	} else if err := p.writePlan(plan); err != nil {
		return err
	}
	for _, note := range plan.Notes {
		p.warn(note)
	}
	return nil
}

func (p *program) writePlan(plan *scaffold.Plan) error {
	if err := plan.Write(); err != nil {
		return err
	}
	for _, file := range plan.Files {
		p.warn("wrote " + file.Path + ": review it, then commit it")
	}
	return nil
}
