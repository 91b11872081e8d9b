package cli

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/dynamic"
)

func imageFlag() cli.Flag {
	return &cli.StringFlag{
		Name:        "image",
		EnvVars:     []string{"MCPSCAN_IMAGE"},
		Usage:       "the `IMAGE` of the container engine",
		DefaultText: "that of this version",
	}
}

// containerState is doctor's row. Docker and Podman are left alone where no scan would turn to them.
func containerState(c *cli.Context) (state, detail string) {
	if c.String("image") == "" && dynamic.Check(c.Context, "seccomp") == nil {
		return "not needed", "to check it all the same, name an image with --image"
	}
	runs, err := mcpscan.CheckContainer(c.Context, c.String("image"))
	if err != nil {
		return "unavailable", err.Error()
	}
	return "works", "runs any server, in " + runs
}

// containedCommand is what the container engine runs inside its container.
func (p *program) containedCommand() *cli.Command {
	return &cli.Command{
		Name:   dynamic.ContainedCommand,
		Hidden: true,
		Action: func(c *cli.Context) error {
			return dynamic.ServeContained(c.Context, mcpscan.Version(), os.Stdin, p.stdout)
		},
	}
}
