package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/mcpscan/mcpscan/internal/console"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/rules"
)

func (p *program) explainCommand() *cli.Command {
	return &cli.Command{
		Name:      "explain",
		Usage:     "describe a rule and its fix, or list the rules",
		ArgsUsage: "[RULE]",
		Action:    p.explain,
	}
}

func (p *program) explain(c *cli.Context) error {
	if err := console.Operands(c, 0, 1); err != nil {
		return err
	}
	if rule, ok := rules.Lookup(c.Args().First()); ok {
		return report.WriteRule(p.stdout, rule, styleOf(p.stdout))
	}
	var ids []string
	table := tabwriter.NewWriter(p.stdout, 0, 0, 2, ' ', 0)
	for _, rule := range rules.All() {
		ids = append(ids, rule.ID)
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", rule.ID, rule.Severity, rule.Title)
	}
	if c.Args().Present() {
		return fmt.Errorf("unknown rule %q: use one of %s", c.Args().First(), strings.Join(ids, ", "))
	}
	return table.Flush()
}
