package cli

import (
	"fmt"
	"os/exec"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/mcpscan/mcpscan/dynamic"
	"github.com/mcpscan/mcpscan/guard"
	"github.com/mcpscan/mcpscan/internal/console"
	"github.com/mcpscan/mcpscan/internal/text/safe"
)

func (p *program) doctorCommand() *cli.Command {
	return &cli.Command{
		Name:   "doctor",
		Usage:  "say which engines work here, and how to enable the others",
		Flags:  []cli.Flag{imageFlag()},
		Action: p.doctor,
	}
}

func (p *program) doctor(c *cli.Context) error {
	if err := console.Operands(c, 0, 0); err != nil {
		return err
	}
	table := tabwriter.NewWriter(p.stdout, 0, 0, 2, ' ', 0)
	row := func(name, state, detail string) {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", name, state, safe.Line(detail))
	}
	for _, engine := range []struct{ name, runs string }{
		{"ebpf", "any server, as root"},
		{"seccomp", "any server, without root"},
		{"wasi", ".wasm files and Go projects"},
	} {
		if err := dynamic.Check(c.Context, engine.name); err != nil {
			row(engine.name, "unavailable", err.Error())
		} else {
			row(engine.name, "works", "runs "+engine.runs)
		}
	}
	state, detail := containerState(c)
	row("container", state, detail)
	if backend, err := guard.KernelBackend(); err != nil {
		row("guard", "no kernel layer", err.Error())
	} else {
		row("guard", "works", "its kernel layer uses "+backend)
	}
	for _, runtime := range [][2]string{{"node", "Node"}, {"python3", "Python"}, {"go", "Go"}} {
		if path, err := exec.LookPath(runtime[0]); err != nil {
			row(runtime[0], "not found", "install it to run "+runtime[1]+" servers")
		} else {
			row(runtime[0], "found", path)
		}
	}
	return table.Flush()
}
