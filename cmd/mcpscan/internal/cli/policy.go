package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/internal/console"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/text/document"
	"github.com/mcpscan/mcpscan/internal/text/safe"
)

func (p *program) policyCommand() *cli.Command {
	return &cli.Command{
		Name: "policy", Usage: "write, compare and extend what a server may do",
		Subcommands: []*cli.Command{{
			Name:      "init",
			Usage:     "run a server and write the policy that it needs",
			ArgsUsage: "[TARGET] [-- COMMAND ARG…]",
			Action:    p.policyInit,
			Flags: runFlags(
				&cli.StringFlag{
					Name:        "output",
					Usage:       "write to `FILE`, or to standard output with -",
					DefaultText: policy.FileName + " in the server's directory",
				},
				&cli.BoolFlag{Name: "keep-pins", Usage: "keep approving the earlier variants of changed definitions"},
			),
		}, {
			Name:      "diff",
			Usage:     "say how a server, or a second policy, differs from a policy",
			ArgsUsage: "[TARGET] [-- COMMAND ARG…] | OLD NEW",
			Action:    p.policyDiff,
			Flags:     runFlags(policyFlag()),
		}, {
			Name:      "allow",
			Usage:     "turn the guard's denials into overrides",
			ArgsUsage: "[EVENT…]",
			Action:    p.policyAllow,
			Flags: []cli.Flag{
				&cli.StringFlag{Name: "policy", Value: policy.FileName, Usage: "the policy `FILE` to extend"},
				&cli.StringFlag{
					Name:  "log",
					Usage: "the guard's log `FILE`; with no EVENT, all of this server's events are allowed",
				},
				&cli.StringFlag{Name: "reason", Usage: "`TEXT` that tells a reviewer why"},
				&cli.StringFlag{Name: "expires", Usage: "the last `DATE` on which it holds, as YYYY-MM-DD"},
			},
		}, {
			Name: "import", Usage: "convert an MCPGuard policy", ArgsUsage: "FILE", Action: p.policyImport,
			Flags: []cli.Flag{&cli.StringFlag{Name: "output", Usage: "write to `FILE` instead of standard output"}},
		}},
	}
}

func policyFlag() cli.Flag {
	return &cli.StringFlag{
		Name:        "policy",
		Usage:       "hold the server to the policy in `FILE`, or to none",
		DefaultText: policy.FileName + " in the server's directory",
	}
}

// observe runs the target's servers for their policies.
func (p *program) observe(c *cli.Context, policyFile string) ([]*report.Report, error) {
	ctx, o, done := p.prepareRun(c)
	o.Policy, o.OwnLaunch = policyFile, true
	reports, err := mcpscan.ScanAll(ctx, o)
	done()
	for _, r := range reports {
		if len(r.Incomplete) > 0 {
			reasons := strings.Join(r.Incomplete, "; ")
			return nil, fmt.Errorf("the scan of %s is incomplete, so it would give a wrong policy: %s",
				r.Server, reasons)
		}
		if r.Proposed == nil {
			reason := cmp.Or(r.NotRun, r.Server+" lists none")
			return nil, errors.New("a policy comes from a server that runs and lists its tools: " + reason)
		}
	}
	return reports, err
}

func isStdout(file string) bool { return file == "" || file == "-" }

// loadReplaced reads the policy that a new one is about to replace. A file that cannot
// be read is not replaced, since its overrides would be lost.
func loadReplaced(file string) (*policy.Policy, error) {
	info, err := os.Stat(file)
	holdsNothing := err == nil && (info.Size() == 0 || !info.Mode().IsRegular())
	if isStdout(file) || errors.Is(err, fs.ErrNotExist) || holdsNothing {
		return nil, writable(file)
	}
	old, err := policy.Load(file)
	if err != nil {
		return nil, fmt.Errorf("%w; mend or remove it first, so that no override is lost", err)
	}
	return old, nil
}

var notInFileName = regexp.MustCompile(`\W+`)

func (p *program) policyInit(c *cli.Context) error {
	file := c.String("output")
	_, err := loadReplaced(file)
	if err := cmp.Or(console.Operands(c, 0, 1), err); err != nil {
		return err
	}
	reports, err := p.observe(c, mcpscan.NoFile)
	if len(reports) > 1 && file != "" {
		return errors.New("--output takes one policy, and the target has several servers: " +
			"leave it out, or name one server")
	}
	for _, r := range reports {
		own := filepath.Join(r.Root, r.Dir, policyName(r))
		if r.Fetched { // It has no directory here.
			own = strings.Trim(notInFileName.ReplaceAllString(r.Server, "-"), "-") + ".policy.yaml"
		}
		err = errors.Join(err, p.savePolicy(cmp.Or(file, own), r.Proposed, c.Bool("keep-pins")))
		if worst, found := r.Worst(); found && worst >= gateDefault {
			p.warn("a scan finds flaws in " + r.Server + ", and the policy does not excuse them: run `mcpscan scan`")
		}
	}
	return err
}

// policyName is that of the policy in the server's directory, which may end in .yml.
func policyName(r *report.Report) string {
	file, _ := document.Beside(filepath.Join(r.Root, r.Dir), policy.FileName) // A link is replaced.
	return filepath.Base(cmp.Or(file, policy.FileName))
}

func (p *program) savePolicy(file string, next *policy.Policy, keepPins bool) error {
	old, err := loadReplaced(file)
	if err != nil {
		return err
	} else if old != nil {
		next.InheritFrom(old, keepPins)
	}
	write := func(w io.Writer) error {
		_, err := w.Write(next.Marshal())
		return err
	}
	if err := p.emit(file, write); err != nil || isStdout(file) {
		return err
	}
	p.warn(fmt.Sprintf("wrote %s for %s: review it, then commit it", file, report.Count(len(next.Tools), "tool")))
	if old != nil {
		for _, change := range policy.Diff(old, next, time.Now()) {
			p.warn(change.Text)
		}
	}
	wasReached := func(name string) bool { return !next.Tools[name].Unreached }
	if unreached := slices.DeleteFunc(slices.Sorted(maps.Keys(next.Tools)), wasReached); len(unreached) > 0 {
		p.warn("not reached, so they may need more: " + report.Some(unreached, 8))
	}
	for _, note := range next.Notes {
		p.warn(note)
	}
	return nil
}

func (p *program) policyDiff(c *cli.Context) error {
	if err := console.Operands(c, 0, 2); err != nil {
		return err
	}
	if c.NArg() == 2 {
		old, oldErr := policy.Load(c.Args().First())
		next, nextErr := policy.Load(c.Args().Get(1))
		if err := cmp.Or(oldErr, nextErr); err != nil {
			return err
		}
		return p.showDiff("", old, next)
	}
	if ext := filepath.Ext(c.Args().First()); ext == ".yaml" || ext == ".yml" {
		return fmt.Errorf("%s is no server: compare it with a second policy, or name a server and pass it as --policy",
			c.Args().First())
	}
	reports, err := p.observe(c, c.String("policy"))
	for _, r := range reports {
		if r.Policy == nil {
			return fmt.Errorf("%s has no policy to compare with: name one with --policy, "+
				"or write one with `mcpscan policy init`", r.Server)
		}
		r.Observed.InheritFrom(r.Policy, false)
		prefix := ""
		if len(reports) > 1 {
			prefix = r.Server + ": "
		}
		err = errors.Join(err, p.showDiff(prefix, r.Policy, r.Observed))
	}
	return err
}

func (p *program) showDiff(prefix string, old, next *policy.Policy) (err error) {
	changes := policy.Diff(old, next, time.Now())
	for _, change := range changes {
		_, err = fmt.Fprintln(p.stdout, safe.Line(prefix+change.Text))
		p.exit = exitFindings
	}
	if len(changes) == 0 {
		_, err = fmt.Fprintln(p.stdout, safe.Line(prefix+"no difference"))
	}
	return err
}

func (p *program) policyImport(c *cli.Context) error {
	if err := console.Operands(c, 1, 1); err != nil {
		return err
	}
	imported, err := policy.Import(c.Args().First())
	if err != nil {
		return err
	}
	return p.savePolicy(c.String("output"), imported, false)
}
