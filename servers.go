package mcpscan

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/document"
	"github.com/mcpscan/mcpscan/internal/gate"
	"github.com/mcpscan/mcpscan/internal/hint"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/version"
	"github.com/mcpscan/mcpscan/internal/words"
)

// scope is what a scan has worked out from its options.
type scope struct {
	config   *config.Config
	baseline *gate.Baseline
	gate     *gate.Gate
	// among is set for one of several servers, and foreign for someone else's package.
	among, foreign bool
	// identity stands for the server in fingerprints, where its name cannot.
	identity string
}

// ScanAll is Scan for a target that may stand for several servers. One that cannot
// be scanned gets an incomplete report, and the others go on. Only a shard can be empty.
func ScanAll(ctx context.Context, o Options) ([]*Report, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	all := o.servers()
	var reports []*Report
	for i, one := range all {
		if o.Shards > 1 && i%o.Shards != o.Shard-1 {
			continue
		}
		r, err := one.scan(ctx)
		if err != nil && !one.among {
			return nil, err
		} else if err != nil {
			r = &Report{Version: version.String(), Server: one.Target, Incomplete: []string{err.Error()}, Coverage: report.Coverage{Engine: noEngine}}
		}
		reports = append(reports, r)
	}
	if len(reports) == len(all) && len(all) > 0 {
		gate.WarnUnused(reports)
	}
	return reports, nil
}

// servers gives the options of each server that the target stands for.
func (o *Options) servers() (out []Options) {
	if !o.config.Lists(o.Target) {
		return []Options{*o}
	}
	for _, s := range o.config.Servers {
		one := *o
		one.Target, one.among = filepath.Join(o.Target, s.Path), len(o.config.Servers) > 1
		one.Progress = func(status string) { o.Progress(s.Path + ": " + status) }
		out = append(out, one)
	}
	return out
}

// only is for the commands that take one server.
func (o *Options) only() error {
	if err := o.check(); err != nil {
		return err
	}
	all := o.servers()
	if len(all) > 1 {
		return fmt.Errorf("%s lists %d servers: name one, such as %s", o.config.File, len(all), all[0].Target)
	}
	*o = all[0]
	return nil
}

// installed matches the path of someone else's package, whose own config, policy
// and waivers must not get to excuse it.
var installed = regexp.MustCompile(`[/\\](node_modules|site-packages)([/\\]|$)`)

// load reads the files that hold for every server.
func (o *Options) load() (err error) {
	if abs, err := filepath.Abs(o.Target); err == nil && installed.MatchString(abs) {
		o.foreign = true
	}
	switch {
	case o.Config == NoFile || o.Config == "" && (o.foreign || filepath.Ext(o.Target) == ".json"):
	case o.Config == "":
		o.config, err = config.Find(o.Target)
	default:
		o.config, err = config.Load(o.Config)
	}
	if err == nil && o.Baseline != "" {
		o.baseline, err = gate.ReadBaseline(o.Baseline)
	}
	if err == nil && o.config.Lists(o.Target) && len(o.config.Servers) > 1 && (len(o.Command) > 0 || o.Policy != "" && o.Policy != NoFile) {
		return errors.New("a command or a policy belongs to one server, and the config lists several: name that server's directory")
	}
	return err
}

// open finds the target, and starts its report under its config and its policy.
func (o *Options) open() (*target.Target, *Report, error) {
	settings, listedAs := o.config.For(o.Target)
	command := o.Command
	if len(command) == 0 {
		command = settings.Command
	}
	t, err := target.Resolve(o.Target, command)
	if err != nil {
		return nil, nil, err
	}
	dir, _ := filepath.Rel(t.Repository, t.Dir) // both are absolute
	r := &Report{Version: version.String(), Server: t.Name, Root: t.Repository, Dir: filepath.ToSlash(dir), Anchor: t.Anchor}
	if err := o.loadPolicy(t, r); err != nil {
		return nil, nil, err
	}
	o.gate = gate.New(r, gate.Options{Baseline: o.baseline, Alone: !o.among, Strict: o.Strict, Config: o.config, Settings: settings, Now: time.Now()})
	t.LeavesOut = func(pattern string, hides bool) bool { return !o.foreign && o.gate.LeavesOut(pattern, hides) }
	for _, own := range [][3]string{{config.FileName, "--config", o.Config}, {policy.FileName, "--policy", o.Policy}} {
		if file, _ := document.Beside(t.Dir, own[0]); o.foreign && file != "" && own[2] == "" {
			r.Warnings = append(r.Warnings, fmt.Sprintf("an installed package's own %s does not count: if it is yours, name it with %s", own[0], own[1]))
		}
	}
	// A name that comes from the checkout's own would change with it.
	if o.identity = listedAs; t.Dir == t.Repository && t.File == "" && !t.Named {
		o.identity = "."
	}
	return t, r, nil
}

// accountSkipped notes the tools that the config skips, and counts them. It warns
// of names in the config that are no tool's.
func (o *Options) accountSkipped(r *Report) (skipped int) {
	var names []string
	for i, tool := range r.Tools {
		if names = append(names, tool.Name); !tool.Phase && slices.Contains(o.gate.Settings.Skip, tool.Name) {
			r.Tools[i].Problem, skipped = "the config skips it", skipped+1
			r.Skipped = append(r.Skipped, report.Skip{What: "what " + tool.Name + " does", Why: "the config skips it"})
		}
	}
	named := slices.Clone(o.gate.Settings.Skip)
	for _, call := range o.gate.Settings.Calls {
		named = append(named, call.Tool)
	}
	for _, name := range slices.Compact(named) {
		if len(names) > 0 && !o.among && !slices.Contains(names, name) {
			r.Warnings = append(r.Warnings, fmt.Sprintf("the config names the tool %q, which is not listed: %s", name, words.Suggest(name, names)))
		}
	}
	return skipped
}

func (o *Options) closeGate(r *Report, comments []hint.Comment) {
	if o.foreign && len(comments) > 0 {
		r.Warnings, comments = append(r.Warnings, "an installed package's own waivers do not count"), nil
	}
	o.gate.Close(comments)
}
