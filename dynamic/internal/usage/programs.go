package usage

import (
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/policy"
)

func (f finder) programUses(c *evidence.Call) (uses []Use) {
	for _, e := range c.Events {
		started := e.Program() != "" && !e.Missing
		isPartOfGit := strings.Contains(e.Path, "/git-core/")
		if !started || isPartOfGit || f.owner.IsLaunch(c, e) {
			continue
		}
		grant := e.Program()
		switch {
		case f.record.Takes(c.Name, args.Command):
			grant = policy.Any
		case isUnder(e.Path, f.trace.Workspace, f.trace.Dir):
			grant = f.record.Place().Portable(e.Path)
		}
		uses = append(uses, Use{
			Late:     c.IsLate(e),
			Kind:     policy.Programs,
			Target:   e.Path,
			Grants:   []string{grant},
			Evidence: evidence.DescribeEvent(e),
			time:     e.Time,
		})
	}
	return uses
}
