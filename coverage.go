package mcpscan

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/built"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/rules"
)

// reportCoverage says what the scan examined, what it leaves open, and whether that is too much.
func (s *server) reportCoverage() {
	r := s.report
	r.Coverage, r.Tools = s.ran.Coverage, s.ran.Tools
	r.Coverage.FilesRead = s.read.FilesRead
	s.reportSinks()
	r.Proposed, r.Observed = s.ran.Proposed, s.ran.Observed
	r.Skipped = s.read.Skipped
	r.Incomplete = append(r.Incomplete, s.target.Unexamined...)
	for _, gap := range s.ran.Gaps {
		if gap.Serious {
			s.incomplete("not examined: " + gap.What + ": " + gap.Why)
		} else {
			s.skip(gap.What, gap.Why)
		}
	}
	s.noteOtherServers()
	s.warnOfUnknownTools()
	if s.ran.LogsToStdout {
		s.warn("the server logs to standard output, which some clients take for broken messages: log to standard error")
	}
	due := r.Coverage.ToolsListed - s.noteSkippedTools()
	if r.NotRun != "" {
		s.reportNotRun()
	} else if reached := r.Coverage.ToolsReached; float64(reached) < s.MinCoverage*float64(due) {
		s.incomplete(fmt.Sprintf("only %d of %d tools were reached, under the %.0f%% that --min-coverage asks for: "+
			"give arguments that work under `calls` in mcpscan.yaml",
			reached, due, 100*s.MinCoverage))
	}
}

// noteOtherServers names the servers that lie inside this one, if the scan is of this one alone.
func (s *server) noteOtherServers() {
	if s.isOneOfSeveral || !s.findsServers() || s.config.Lists(s.Target) {
		return
	}
	for _, dir := range target.Inner(s.Target) {
		s.skip("the server in "+filepath.ToSlash(dir), "this scan is of one server: scan that directory too")
	}
}

// locateSinks finds each dangerous line in the code that runs, so that the run can watch it.
func (s *server) locateSinks() {
	var calls []rules.Location
	for _, tool := range s.read.Hints.Tools {
		for _, sink := range tool.Sinks {
			calls = append(calls, sink.At)
		}
	}
	running := built.NewMap(s.target.Project).Running(s.target.Dir, s.target.Anchor, calls)
	for _, tool := range s.read.Hints.Tools {
		for i, sink := range tool.Sinks {
			tool.Sinks[i].Running = running[sink.At]
		}
	}
}

// reportSinks counts the dangerous lines, each at the place where people edit it.
func (s *server) reportSinks() {
	r, sources := s.report, built.NewMap(s.target.Project)
	r.Sinks = s.ran.Sinks
	for i, sink := range r.Sinks {
		r.Sinks[i].Location = sources.Original(sink.Location)
		r.Sinks[i].Stopped, r.Sinks[i].Config = s.maskPrivate(sink.Stopped), s.maskPrivate(sink.Config)
	}
	r.Coverage.SinksFound, r.Coverage.SinksRun = len(r.Sinks), len(r.SinksIn(report.SinkRun))
}

// reportNotRun says what reading alone leaves open.
func (s *server) reportNotRun() {
	if scripts := len(s.fetched.Install); scripts > 0 {
		s.skip(report.Count(scripts, "install script"), "they run only in the sandbox")
	}
	if s.RequireRun {
		s.incomplete("--require-run was given and the server was not run: " + s.report.NotRun)
	}
	if !s.fetched.IsReadWith(s.target) {
		s.incomplete("not examined: the code that it is told to load first, which only a run shows")
	}
	hints := s.read.Hints
	foundDefinitions := len(hints.Tools) > 0 || hints.OffersOnly || s.target.Kind == target.Saved
	switch {
	case s.read.FilesRead == 0:
		s.incomplete("nothing was examined: the server was not run, and it has no source that mcpscan reads")
	case !foundDefinitions:
		s.incomplete("no tool was examined: the server was not run, and reading found none")
	}
}

// noteSkippedTools notes the tools that the config skips, and counts them.
func (s *server) noteSkippedTools() (skipped int) {
	const why = "the config skips it"
	for i, tool := range s.report.Tools {
		if !tool.Phase && slices.Contains(s.gate.Settings.Skip, tool.Name) {
			s.report.Tools[i].Problem = why
			s.skip("what "+tool.Name+" does", why)
			skipped++
		}
	}
	return skipped
}

// warnOfUnknownTools warns of names in the config that are no tool's. Among several servers they may be another's.
func (s *server) warnOfUnknownTools() {
	var listed []string
	for _, tool := range s.report.Tools {
		listed = append(listed, tool.Name)
	}
	if len(listed) == 0 || s.isOneOfSeveral {
		return
	}
	named := slices.Clone(s.gate.Settings.Skip)
	for _, call := range s.gate.Settings.Calls {
		named = append(named, call.Tool)
	}
	for _, name := range slices.Compact(named) {
		if !slices.Contains(listed, name) {
			advice := words.Suggest(name, listed)
			s.warn(fmt.Sprintf("the config names the tool %q, which is not listed: %s", name, advice))
		}
	}
}
