package mcpscan

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mcpscan/mcpscan/internal/gate"
	"github.com/mcpscan/mcpscan/internal/poison"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target/vet"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/version"
)

// ScanAll is Scan for a target that may stand for several servers. One that cannot
// be scanned gets an incomplete report, and the others go on. Only a shard can be empty.
func ScanAll(ctx context.Context, o Options) ([]*Report, error) {
	all, err := o.servers()
	if err != nil {
		return nil, err
	}
	var share []Options
	for i, one := range all {
		if o.Shards == 0 || i%o.Shards == o.Shard-1 {
			share = append(append(share, one), one.others()...)
		}
	}
	reports, err := scanEach(ctx, share)
	if isWhole := o.Shards <= 1 || len(all) == 1 && o.Shard == 1; isWhole && err == nil {
		gate.WarnUnused(reports)
	}
	if o.config.Lists(o.Target) {
		var targets []string
		for _, s := range o.config.Servers {
			targets = append(targets, filepath.Join(o.config.Dir(), s.Path))
		}
		o.baseline.ReviewDropped(reports, targets, o.Strict)
	}
	return reports, err
}

// others gives the options for all that a client may start in this server's place.
func (o *Options) others() (out []Options) {
	if o.OwnLaunch || o.entry.Disabled || len(o.Command) > 0 {
		return nil
	}
	for _, entry := range o.entry.Others {
		other := *o
		entry.Name = o.entry.Name
		other.entry, other.among = entry, true
		out = append(out, other)
	}
	return out
}

func scanEach(ctx context.Context, all []Options) (reports []*Report, _ error) {
	var examined []*examination
	for i := range all {
		o := &all[i]
		defer o.release()
		if o.entry.Disabled {
			reports = append(reports, o.unscanned())
			reports[i].NotRun = "the config disables it; name it with --server to scan it"
			continue
		}
		e, err := o.examine(ctx)
		if err != nil && !o.among {
			return nil, err
		} else if err != nil {
			reports = append(reports, o.unscanned())
			reports[i].Incomplete = []string{err.Error()}
			continue
		}
		examined, reports = append(examined, e), append(reports, e.report)
	}
	shadowing(examined)
	for _, e := range examined {
		e.finish()
	}
	return reports, nil
}

func (o *Options) unscanned() *Report {
	r := &Report{Version: version.String(), Server: o.Target, Coverage: report.Coverage{Engine: noEngine}}
	if o.listed {
		r.Server = o.entry.String()
	}
	return r
}

// shadowing compares the servers of a client's config, which one model sees together.
func shadowing(all []*examination) {
	all = slices.DeleteFunc(slices.Clone(all), func(e *examination) bool { return e.entry.Name == "" || e.entry.Variant != "" })
	neighbours := make([]poison.Neighbour, len(all))
	for i, e := range all {
		neighbours[i] = poison.Neighbour{Name: e.report.Server, Tools: e.tools}
	}
	for i, findings := range poison.Across(neighbours) {
		for _, f := range findings {
			f.Location = all[i].hints.Definition(f.Tool)
			all[i].report.Findings = append(all[i].report.Findings, f)
		}
	}
}

// servers checks the options, and gives those of each server that the target stands for.
func (o *Options) servers() (out []Options, _ error) {
	entries, err := vet.Servers(o.Target)
	if err != nil {
		return nil, err
	}
	if entry, isEntry := vet.AsEntry(o.Command, o.Target); isEntry && len(entries) == 0 {
		entries, o.launched = []vet.Server{entry}, true
	}
	o.foreign = len(entries) > 0
	if err := o.check(); err != nil {
		return nil, err
	}
	progress := o.Progress
	add := func(name string, one Options) {
		if name != "" {
			one.Progress = func(status string) { progress(name + ": " + status) }
		}
		out = append(out, one)
	}
	var names []string
	for _, entry := range entries {
		if names = append(names, entry.String()); o.Server == "" || o.Server == entry.String() {
			one := *o
			one.entry, one.listed = entry, true
			one.entry.Disabled = entry.Disabled && o.Server == ""
			add(entry.String(), one)
		}
	}
	switch {
	case o.Server != "" && len(entries) == 0:
		return nil, errors.New("--server picks a server of a client's config, and the target is none")
	case o.Server != "" && len(out) == 0:
		return nil, fmt.Errorf("there is no server %q: %s", o.Server, words.Suggest(o.Server, names))
	case len(entries) > 0 && !slices.ContainsFunc(out, func(one Options) bool { return !one.entry.Disabled }):
		return nil, fmt.Errorf("every server of %s is disabled: name one with --server", o.Target)
	case len(entries) > 0:
	case !o.config.Lists(o.Target):
		return []Options{*o}, nil
	default:
		for _, s := range o.config.Servers {
			one := *o
			one.Target = filepath.Join(o.Target, s.Path)
			add(s.Path, one)
		}
	}
	if len(out) > 1 && (len(o.Command) > 0 || o.Policy != "" && o.Policy != NoFile) {
		return nil, errors.New("a command or a policy belongs to one server, and the target has several: name one")
	}
	for i := range out {
		out[i].among = len(out) > 1
	}
	return out, nil
}

// only is for the commands that take one server.
func (o *Options) only() error {
	all, err := o.servers()
	switch {
	case err != nil:
		return err
	case len(all) > 1 && all[0].listed:
		return fmt.Errorf("%s lists %d servers: name one with --server, such as %q", o.Target, len(all), all[0].entry.String())
	case len(all) > 1:
		return fmt.Errorf("%s lists %d servers: name one, such as %s", o.config.File, len(all), all[0].Target)
	}
	*o = all[0]
	return nil
}
