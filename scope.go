package mcpscan

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/files/scratch"
	"github.com/mcpscan/mcpscan/internal/gate"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/secrets/private"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/vet"
	"github.com/mcpscan/mcpscan/internal/text/document"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/version"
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

	// listed is set when the target is not the server itself, but names it as entry.
	listed bool
	// launched is set when the entry comes from the command.
	launched bool
	entry    vet.Server
	fetched  vet.Fetched
	remove   func()
}

// release removes what was fetched.
func (s *scope) release() {
	if s.remove != nil {
		s.remove()
	}
}

// locate finds the target, after fetching it if need be.
func (o *Options) locate(ctx context.Context, configured []string) (t *target.Target, err error) {
	if o.fetched.Path = o.Target; o.listed {
		var dir string
		if dir, o.remove, err = scratch.Dir(); err != nil {
			return nil, err
		}
		if o.entry.IsElsewhere() {
			o.Progress("fetching it")
		}
		if o.fetched, err = o.entry.Fetch(ctx, dir, o.Remote); err != nil {
			return nil, err
		}
	}
	var command []string
	for _, given := range [][]string{o.fetched.Command, configured, o.Command} {
		if len(given) > 0 {
			command = given
		}
	}
	if o.launched {
		command = o.fetched.Command
	}
	if t, err = target.Resolve(o.fetched.Path, command); err != nil {
		return nil, err
	}
	if len(configured) > 0 && len(o.Command) == 0 {
		if err := o.config.CheckCommand(t.Dir, configured); err != nil {
			return nil, err
		}
	}
	if o.entry.Bundle != "" || o.entry.Package != "" || o.entry.UV != nil && o.entry.Path == "" {
		t.MarkTemporary()
	} else if t.Kind != target.Saved && t.Kind != target.Wasm {
		t.Private = private.Find(t.Project, t.Repository)
	}
	o.fetched.Apply(t)
	if t.Install = o.fetched.Install; o.entry.URL != "" {
		t.NotRunnable = errors.New("a remote server's tools are never called")
	}
	return t, nil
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
	case o.Config == NoFile || o.Config == "" && (o.foreign || strings.EqualFold(filepath.Ext(o.Target), ".json")):
	case o.Config == "":
		o.config, err = config.Find(o.Target)
	default:
		o.config, err = config.Load(o.Config)
	}
	if err == nil && o.Baseline != "" {
		o.baseline, err = gate.ReadBaseline(o.Baseline)
	}
	return err
}

// open finds the target, and starts its report under its config and its policy.
func (o *Options) open(ctx context.Context) (*target.Target, *Report, error) {
	settings, listedAs := o.config.For(o.Target)
	t, err := o.locate(ctx, settings.Command)
	if err != nil {
		return nil, nil, err
	}
	dir, _ := filepath.Rel(t.Repository, t.Dir) // both are absolute
	r := &Report{Version: version.String(), Server: t.Name, Root: t.Repository, Dir: filepath.ToSlash(dir), Anchor: t.Anchor}
	if o.entry.Name != "" || o.entry.URL != "" {
		r.Server = o.entry.String()
	} else if o.entry.Variant != "" {
		r.Server += " (" + o.entry.Variant + ")"
	}
	if o.listed && o.entry.Path == "" {
		r.Fetched = true
	}
	r.Mask = t.Private.Mask()
	if names := t.Private.Unsearched; len(names) > 0 {
		r.Warnings = append(r.Warnings, "too large to search for secrets, so shown to the server as they are: "+
			report.Some(names, 5))
	}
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
	if o.identity = listedAs; t.Dir == t.Repository && t.File == "" && !t.Named && !o.listed {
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
