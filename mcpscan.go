// Package mcpscan tells what an MCP server's tools really do. It reads the
// server's code, runs every tool in a sandbox among planted secrets, and reports
// what it proved.
package mcpscan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/dynamic"
	"github.com/mcpscan/mcpscan/internal/gate"
	"github.com/mcpscan/mcpscan/internal/gate/merge"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static"
)

// Report is the result of a scan. Its main fields are Findings, with the worst first;
// Incomplete, which says why the scan cannot be taken for an all-clear; Coverage and Tools,
// which say how far each tool was reached; and Skipped, which lists what was not examined.
type Report = report.Report

// Scan scans one server. It fails only when the options or the target make no
// sense: whatever else goes wrong makes the report incomplete.
func Scan(ctx context.Context, o Options) (*Report, error) {
	s, err := onlyServer(o)
	if err != nil {
		return nil, err
	}
	reports, err := scanEach(ctx, []*server{s})
	if err != nil {
		return nil, err
	}
	r := reports[0]
	for _, other := range s.alternatives() {
		r.Incomplete = append(r.Incomplete, "not examined: "+other.entry.String()+", which ScanAll scans")
	}
	return r, nil
}

// ScanAll is Scan for a target that may stand for several servers. One that cannot
// be scanned gets an incomplete report, and the others go on. Only a shard can be empty.
func ScanAll(ctx context.Context, o Options) ([]*Report, error) {
	whole, servers, err := listServers(o)
	if err != nil {
		return nil, err
	}
	if servers[0] == whole {
		servers = whole.withInnerServers()
	}
	share := shareOf(servers, o.Shard, o.Shards)
	if len(share) > 1 && (o.SaveTrace != "" || o.Replay != "") {
		return nil, errors.New("a trace belongs to one server, and the target has several: name one")
	}
	reports, err := scanEach(ctx, share)
	if err != nil {
		return nil, err
	}
	if scannedAll := o.Shards <= 1 || len(servers) == 1 && o.Shard == 1; scannedAll {
		gate.WarnUnused(reports)
	}
	if len(whole.members) > 0 {
		whole.baseline.ReviewDropped(reports, whole.members, o.Strict)
	}
	return reports, nil
}

// scanEach examines the servers one by one, and then judges them side by side.
func scanEach(ctx context.Context, servers []*server) (reports []*Report, _ error) {
	var examined []*server
	for _, s := range servers {
		defer s.removeFetched()
		if s.entry.Disabled {
			r := s.emptyReport()
			r.NotRun = "the config disables it; name it with --server to scan it"
			reports = append(reports, r)
			continue
		}
		switch err := s.examine(ctx); {
		case err == nil:
			examined = append(examined, s)
		case s.isOneOfSeveral:
			s.report = s.emptyReport()
			s.report.Incomplete = []string{err.Error()}
		default:
			return nil, err
		}
		reports = append(reports, s.report)
	}
	checkShadowing(examined)
	for _, s := range examined {
		s.finish()
	}
	return reports, nil
}

// examine finds the server, reads it, runs it, and joins what the two showed.
func (s *server) examine(ctx context.Context) error {
	began := time.Now()
	if err := s.open(ctx); err != nil {
		return err
	}
	if err := s.checkTraceOptions(); err != nil {
		return err
	}
	if s.target.Kind == target.Saved {
		if err := s.readSaved(); err != nil {
			return err
		}
	} else {
		s.readSource(ctx)
		s.run(ctx)
	}
	s.reportCoverage()

	r := s.report
	both := merge.Input{
		Target:         s.target,
		Hints:          s.read.Hints,
		Static:         slices.Concat(s.read.Findings, s.checkTexts(), s.checkPolicy(began)),
		Dynamic:        s.ran.Findings,
		Defences:       s.ran.Defences,
		Sinks:          r.Sinks,
		TriedTransport: s.ran.TriedTransport,
	}
	if len(r.Incomplete) > 0 {
		both.Uncallable = s.ran.Unusable
	}
	r.Findings, r.Limits = merge.Findings(both), s.ran.Limits
	for i := range r.Findings {
		maskFinding(&r.Findings[i], s.maskPrivate)
	}
	r.Duration = time.Since(began)
	return nil
}

// readSource reads the source, or notes in the report why it could not.
func (s *server) readSource(ctx context.Context) {
	s.Progress("reading the source")
	read, err := static.Analyze(ctx, s.target)
	if err != nil {
		s.incomplete("the source was not read: " + cmp.Or(context.Cause(ctx), err).Error())
	}
	s.read = read
}

// run runs the server and judges its trace, or notes in the report why it did not.
func (s *server) run(ctx context.Context) {
	if s.replayed != nil {
		s.warn("the server was not run: this is the verdict on the trace in " + s.Replay)
		s.locateSinks()
		s.ran = dynamic.Judge(s.replayed, s.runOptions())
		return
	}
	if s.Engine == noEngine {
		s.report.NotRun = "--engine none only reads"
		return
	}
	s.locateSinks()
	recorded, err := dynamic.Record(ctx, s.target, s.runOptions())
	switch {
	case errors.Is(err, dynamic.ErrNoEngine):
		s.report.NotRun = err.Error()
		return
	case err != nil:
		s.incomplete("the server was not run: " + cmp.Or(context.Cause(ctx), err).Error())
		return
	}
	if s.SaveTrace != "" {
		if err := recorded.Save(s.SaveTrace); err != nil {
			s.warn(fmt.Sprintf("the trace was not saved: %v", err))
		}
	}
	s.ran = dynamic.Judge(recorded, s.runOptions())
}

// finish decides which findings stand, and makes the report ready for any format.
func (s *server) finish() {
	r := s.report
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Server, f.ServerID = r.Server, s.identity
		f.Reproduce = cmp.Or(f.Reproduce, s.reproduce(*f))
		f.Definition, f.OtherDigests = s.definitionDigests(*f)
		for k, part := range f.Parts {
			f.Parts[k].Reproduce = s.reproduce(f.With([]rules.Part{part}))
		}
	}
	s.gate.Grade(r.Findings)
	r.Finish(s)
	waivers := s.read.Hints.Comments
	if s.isForeign && len(waivers) > 0 {
		s.warn("an installed package's own waivers do not count")
		waivers = nil
	}
	s.gate.Close(waivers)
	if s.Timelines {
		r.Timelines, r.OmittedCalls = s.ran.Timelines(r.Findings)
	}
}
