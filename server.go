package mcpscan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/dynamic"
	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/files/scratch"
	"github.com/mcpscan/mcpscan/internal/gate"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/secrets/private"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/vet"
	"github.com/mcpscan/mcpscan/internal/text/document"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static"
)

// server is the scan of one server. Its fields are filled in the order in which they stand.
type server struct {
	Options
	config   *config.Config
	baseline *gate.Baseline
	replayed *trace.Trace
	// isForeign is set for someone else's package, whose own config, policy and waivers must not excuse it.
	isForeign      bool
	isOneOfSeveral bool
	// inner holds the paths, from this server's own, of those inside it that are scanned beside it.
	inner []string
	// members holds the paths of a monorepo's servers.
	members []string
	// hasEntry is set when the target is not the server itself, but names it as entry.
	// entryIsCommand is set when that comes from Options.Command.
	hasEntry, entryIsCommand bool
	entry                    vet.Server

	fetched vet.Fetched
	// remove, if set, deletes what was fetched.
	remove func()
	target *target.Target
	// identity stands for the server in fingerprints, where its name cannot.
	identity string
	// maskPrivate hides the real secrets of the project's ignored files.
	maskPrivate func(string) string
	report      *Report
	gate        *gate.Gate

	read static.Result
	ran  *dynamic.Result
}

func (s *server) warn(text string) { s.report.Warnings = append(s.report.Warnings, text) }

func (s *server) incomplete(why string) { s.report.Incomplete = append(s.report.Incomplete, why) }

func (s *server) skip(what, why string) {
	if skip := (report.Skip{What: what, Why: why}); !slices.Contains(s.report.Skipped, skip) {
		s.report.Skipped = append(s.report.Skipped, skip)
	}
}

func (s *server) removeFetched() {
	if s.remove != nil {
		s.remove()
	}
}

// emptyReport is that of a server which was not even found.
func (s *server) emptyReport() *Report {
	r := &Report{Version: Version(), Server: s.Target, Coverage: report.Coverage{Engine: noEngine}}
	if s.hasEntry {
		r.Server = s.entry.String()
	}
	return r
}

// open finds the target, and starts its report under its config and its policy.
func (s *server) open(ctx context.Context) error {
	settings, listedAs := s.config.For(s.Target)
	if err := s.fetch(ctx); err != nil {
		return err
	}
	if err := s.resolve(settings.Command); err != nil {
		return err
	}
	s.startReport()
	if err := s.loadPolicy(); err != nil {
		return err
	}
	s.gate = gate.New(s.report, gate.Options{
		Baseline: s.baseline,
		Alone:    !s.isOneOfSeveral || len(s.inner) > 0,
		Strict:   s.Strict,
		Config:   s.config,
		Settings: settings,
		Now:      time.Now(),
	})
	t := s.target
	t.LeavesOut = func(pattern string, hides bool) bool { return !s.isForeign && s.gate.LeavesOut(pattern, hides) }
	s.warnOfOwnFile(config.FileName, "--config", s.Config)
	s.warnOfOwnFile(policy.FileName, "--policy", s.Policy)

	s.identity = cmp.Or(listedAs, s.identity)
	isWholeCheckout := t.Dir == t.Repository && t.File == ""
	if isWholeCheckout && !t.Named && !s.hasEntry {
		s.identity = "." // A name that comes from the checkout's own would change with it.
	}
	return nil
}

// fetch gets the server's code, if the target only names it.
func (s *server) fetch(ctx context.Context) error {
	if !s.hasEntry {
		s.fetched.Path = s.Target
		return nil
	}
	dir, remove, err := scratch.Dir()
	if err != nil {
		return err
	}
	s.remove = remove
	if s.entry.IsElsewhere() {
		s.Progress("fetching it")
	}
	s.fetched, err = s.entry.Fetch(ctx, dir, s.Remote)
	return err
}

// resolve works out what the server is and how it starts.
func (s *server) resolve(configured []string) error {
	command := s.fetched.Command
	switch {
	case s.entryIsCommand:
	case len(s.Command) > 0:
		command = s.Command
	case len(configured) > 0:
		command = configured
	}
	t, err := target.Resolve(s.fetched.Path, command)
	if err != nil {
		return err
	}
	if len(configured) > 0 && len(s.Command) == 0 {
		if err := s.config.CheckCommand(t.Dir, configured); err != nil {
			return err
		}
	}
	isFromWheels := s.entry.Distribution != "" || s.entry.UV != nil && s.entry.Path == ""
	if s.entry.Bundle != "" || s.entry.Package != "" || isFromWheels {
		t.MarkTemporary()
	} else if t.Kind != target.Saved && t.Kind != target.Wasm {
		t.Private = private.Find(t.Project, t.Repository)
	}
	s.fetched.Apply(t)
	t.Install = s.fetched.Install
	for _, dir := range s.inner {
		t.ReadApart = append(t.ReadApart, filepath.Join(t.Dir, dir))
	}
	if s.entry.URL != "" {
		t.NotRunnable = errors.New("a remote server's tools are never called")
	}
	s.target, s.maskPrivate = t, t.Private.Mask()
	return nil
}

func (s *server) startReport() {
	t := s.target
	dir, _ := filepath.Rel(t.Repository, t.Dir) // Both are absolute.
	s.report = &Report{
		Version: Version(),
		Server:  t.Name,
		Root:    t.Repository,
		Dir:     filepath.ToSlash(dir),
		Anchor:  t.Anchor,
		Fetched: s.hasEntry && s.entry.Path == "",
	}
	s.ran = &dynamic.Result{Coverage: report.Coverage{Engine: noEngine}}
	if s.entry.Name != "" || s.entry.URL != "" {
		s.report.Server = s.entry.String()
	} else if s.entry.Variant != "" {
		s.report.Server += " (" + s.entry.Variant + ")"
	}
	if names := t.Private.Unsearched; len(names) > 0 {
		s.warn("too large to search for secrets, so shown to the server as they are: " + report.Some(names, 5))
	}
}

// warnOfOwnFile says that an installed package's config or policy is passed over, unless the flag was given.
func (s *server) warnOfOwnFile(name, flag, given string) {
	if !s.isForeign || given != "" {
		return
	}
	if file, _ := document.Beside(s.target.Dir, name); file != "" {
		s.warn(fmt.Sprintf("an installed package's own %s does not count: if it is yours, name it with %s", name, flag))
	}
}

// checkTraceOptions refuses a trace that cannot be this server's.
func (s *server) checkTraceOptions() error {
	usesTrace := s.SaveTrace != "" || s.Replay != ""
	switch {
	case usesTrace && s.target.Kind == target.Saved:
		return errors.New("saved definitions are not run, so they have no trace")
	case s.replayed != nil && s.replayed.Server != s.target.Name:
		return fmt.Errorf("%s is a trace of %q, and the target is %q: name that server's directory, "+
			"as in `mcpscan scan DIR --replay FILE`", s.Replay, s.replayed.Server, s.target.Name)
	}
	return nil
}

func (s *server) runOptions() dynamic.Options {
	o := dynamic.Options{
		Engine:   s.Engine,
		Image:    imageNamed(s.Image),
		Env:      slices.Concat(s.fetched.Env, s.Env),
		Hints:    s.read.Hints,
		Idle:     s.Idle,
		Settings: s.gate.Settings,
		Policy:   s.report.Policy,
		Progress: s.Progress,
	}
	o.Settings.StartTimeout = cmp.Or(config.Duration(s.StartTimeout), o.Settings.StartTimeout)
	o.Settings.CallTimeout = cmp.Or(config.Duration(s.CallTimeout), o.Settings.CallTimeout)
	if s.Debug != nil {
		o.Log = slog.New(slog.NewTextHandler(s.Debug, &slog.HandlerOptions{Level: slog.LevelDebug}))
		if s.isOneOfSeveral {
			o.Log = o.Log.With("server", s.report.Server)
		}
	}
	return o
}

// Mask hides the project's real secrets and the run's decoys.
func (s *server) Mask(text string) string { return s.ran.Mask(s.maskPrivate(text)) }

// maskFinding passes each of the finding's texts through the mask.
func maskFinding(f *rules.Finding, mask func(string) string) {
	maskLines := func(lines []string) {
		for i, line := range lines {
			lines[i] = mask(line)
		}
	}
	f.Message, f.Subject = mask(f.Message), mask(f.Subject)
	maskLines(f.Evidence)
	for i, part := range f.Parts {
		f.Parts[i].Message = mask(part.Message)
		maskLines(part.Evidence)
	}
	for i, step := range f.Flow {
		f.Flow[i].Message = mask(step.Message)
	}
}
