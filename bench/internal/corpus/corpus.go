// Package corpus scans published npm servers and compares the reports with known answers.
package corpus

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/bench/internal/timing"
	"github.com/mcpscan/mcpscan/internal/bench"
	"github.com/mcpscan/mcpscan/internal/files/scratch"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static"
)

// Options say which servers to scan, and how.
type Options struct {
	File, Engine string
	// Only keeps the rows whose NAME@VERSION contains it.
	Only     string
	Progress func(string)
}

// scanTimeout bounds the work on one server.
const scanTimeout = 15 * time.Minute

// measured is all that was learnt of one server.
type measured struct {
	report *mcpscan.Report
	// read is the report of a scan that runs nothing.
	read  *mcpscan.Report
	named bench.Tally // listed tools that were found in the source
	bare  time.Duration
	// unaided is set when it starts with no command given.
	unaided bool
}

// Run installs and scans the servers in a list. It reports whether every row
// went as the list expects.
func Run(ctx context.Context, o Options) (*bench.Table, bool, error) {
	rows, err := readList(o.File)
	if err != nil {
		return nil, false, err
	}
	rows = slices.DeleteFunc(rows, func(e expectation) bool { return !strings.Contains(e.spec(), o.Only) })
	if len(rows) == 0 {
		return nil, false, fmt.Errorf("no row of %s matches %q", o.File, o.Only)
	}
	table := &bench.Table{
		Columns: []string{
			"server", "role", "expected", "verdict", "read", "line", "named", "reached", "completed", "sinks",
			"calls", "scan", "bare", "ratio", "unaided", "note",
		},
	}
	dir, remove, err := scratch.Dir()
	if err != nil {
		return nil, false, err
	}
	defer remove()
	timer, err := timing.Build(ctx, dir)
	if err != nil {
		return nil, false, err
	}
	var s corpusScore
	servers := map[expectation]*measured{}
	for _, e := range rows {
		key := expectation{pkg: e.pkg, version: e.version, entry: e.entry, args: e.args, env: e.env, also: e.also}
		if servers[key] == nil {
			o.Progress(e.spec())
			m, err := measure(ctx, timer, e, o.Engine)
			if ctx.Err() != nil {
				return nil, false, context.Cause(ctx)
			} else if err != nil {
				s.rows.Add(false)
				row := make([]string, len(table.Columns))
				copy(row, []string{e.spec(), e.role, e.rule, "ERROR"})
				row[len(row)-1] = err.Error()
				table.Rows = append(table.Rows, row)
				continue
			}
			servers[key] = m
			s.addServer(e, m)
		}
		table.Rows = append(table.Rows, s.addRow(e, servers[key]))
	}
	s.sumUp(table, o.Engine)
	return table, s.rows.Passed == s.rows.Total, nil
}

func measure(ctx context.Context, timer timing.Timer, e expectation, engine string) (*measured, error) {
	ctx, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	dir, err := e.install(ctx)
	if err != nil {
		return nil, err
	}
	o := mcpscan.Options{Target: dir, Engine: "none", Env: strings.Fields(e.env), MinCoverage: 0.5}
	if e.entry != "" {
		o.Command = append([]string{"node", e.entry}, strings.Fields(e.args)...)
	}
	m := &measured{}
	m.read, err = mcpscan.Scan(ctx, o)
	if err != nil || engine == "none" {
		m.report = m.read
		return m, err
	}
	o.Engine = engine
	m.report, err = mcpscan.Scan(ctx, o)
	if err != nil || e.role == "incomplete" {
		return m, err
	}

	given, err := target.Resolve(dir, o.Command)
	if err != nil {
		return nil, err
	}
	read, err := static.Analyze(ctx, given)
	if err != nil {
		return nil, err
	}
	for _, tool := range m.report.Tools {
		if !tool.Phase {
			m.named.Add(read.Hints.Tool(tool.Name).Name != "")
		}
	}
	request := bench.TimingRequest{Target: dir, Engine: engine, Env: o.Env, Hints: read.Hints}
	_, err = timer.Measure(ctx, request)
	m.unaided = err == nil
	request.Command, request.BareStarts = o.Command, 3
	if took, err := timer.Measure(ctx, request); err == nil { // A server that does not start has no ratio.
		slices.Sort(took.BareStarts)
		m.bare = took.BareStarts[1]
	}
	return m, nil
}

// corpusScore adds up the rows.
type corpusScore struct {
	rows, lines, started, unaided, reached, named bench.Tally
	complete, completed, sinks                    bench.Tally
	byRole, byRoleRead                            [3]bench.Tally // affected, fixed, ordinary
	ratios, calls                                 []float64
	falseAlarms                                   int
}

func (s *corpusScore) addServer(e expectation, m *measured) {
	c := m.report.Coverage
	if e.role == "incomplete" {
		return
	}
	s.started.Add(c.ToolsListed > 0)
	s.unaided.Add(m.unaided)
	s.reached.Passed += c.ToolsReached
	s.reached.Total += c.ToolsListed
	s.complete.Add(len(m.report.Incomplete) == 0)
	s.completed.Passed += c.ToolsCompleted
	s.completed.Total += c.ToolsListed
	s.sinks.Passed += c.SinksRun
	s.sinks.Total += c.SinksFound
	s.named.Passed += m.named.Passed
	s.named.Total += m.named.Total
	if m.bare > 0 {
		s.ratios = append(s.ratios, float64(m.report.Duration)/float64(m.bare))
		s.calls = append(s.calls, float64(c.Calls))
	}
}

func (s *corpusScore) addRow(e expectation, m *measured) []string {
	r := m.report
	v, read := e.judge(r), e.judge(m.read)
	if i := slices.Index([]string{"affected", "fixed", "ordinary"}, e.role); i >= 0 {
		s.byRole[i].Add(v.met())
		s.byRoleRead[i].Add(read.met())
	}
	s.rows.Add(v.met())
	s.falseAlarms += len(v.falseAlarms)
	found := slices.Concat(v.found, v.falseAlarms)

	line := ""
	if e.line != "" {
		at := func(l rules.Location) bool { return fmt.Sprintf("%s:%d", l.File, l.Line) == e.line }
		on := slices.ContainsFunc(found, func(f rules.Finding) bool {
			passesLine := slices.ContainsFunc(f.Flow, func(step rules.Step) bool { return at(step.Location) })
			return at(f.Location) || passesLine
		})
		s.lines.Add(on)
		line = bench.YesNo(on)
	}
	notes := slices.Concat(v.missing, r.Incomplete)
	for _, f := range found {
		at := f.Location
		notes = append(notes, fmt.Sprintf("%s %s %s at %s:%d", f.Severity, f.Rule, f.Tool, at.File, at.Line))
	}
	var bare, ratio, unaided string
	if m.bare > 0 {
		bare = fmt.Sprintf("%.2fs", m.bare.Seconds())
		ratio = fmt.Sprintf("%.1f", float64(r.Duration)/float64(m.bare))
		unaided = bench.YesNo(m.unaided)
	}
	c := r.Coverage
	reached := fmt.Sprintf("%d/%d", c.ToolsReached, c.ToolsListed)
	sinks := fmt.Sprintf("%d/%d", c.SinksRun, c.SinksFound)
	return []string{
		e.spec(), e.role, strings.TrimSpace(e.rule + " " + e.tool), v.String(), read.String(), line,
		fmt.Sprint(m.named.Passed), reached, fmt.Sprint(c.ToolsCompleted), sinks, fmt.Sprint(c.Calls),
		fmt.Sprintf("%.2fs", r.Duration.Seconds()), bare, ratio, unaided, safe.Clip(strings.Join(notes, "; "), 300),
	}
}

func (s *corpusScore) sumUp(t *bench.Table, engine string) {
	names := []string{"affected rows found", "fixed rows silent", "ordinary rows as listed"}
	for i, name := range names {
		t.Figure(name+" by reading alone", "%s", s.byRoleRead[i])
	}
	t.Figure("listed lines on the finding or its flow", "%s", s.lines)
	t.Figure("false findings at high or above", "%d", s.falseAlarms)
	if engine == "none" {
		return
	}
	for i, name := range names {
		t.Figure(name, "%s", s.byRole[i])
	}
	t.Figure("servers started", "%s", s.started)
	t.Figure("servers started with no command given", "%s", s.unaided)
	t.Figure("complete scans", "%s", s.complete)
	t.Figure("tools reached", "%s", s.reached)
	t.Figure("tools completed", "%s", s.completed)
	t.Figure("dangerous lines run", "%s", s.sinks)
	t.Figure("listed tools found in the source", "%s", s.named)
	t.Figure("median scan over bare start-and-list", "%.1f times, with a median of %.0f calls",
		median(s.ratios), median(s.calls))
	t.Figure("slowest scan over bare start-and-list", "%.1f times", slices.Max(append(s.ratios, 0)))
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
