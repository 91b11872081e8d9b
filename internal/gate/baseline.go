package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
	"github.com/mcpscan/mcpscan/rules"
)

// Baseline is what an earlier SARIF report found and accepted.
type Baseline struct{ servers []baselineServer }

// baselineServer is what a baseline has of one server.
type baselineServer struct {
	report.ServerRecord
	policy, observed *policy.Policy
	results          []result
}

// predatesCauses reports whether the record is of version 1 or before, which knew
// findings and waivers without their causes.
func (b *baselineServer) predatesCauses() bool { return b.Version < report.RecordVersion }

type result struct {
	RuleID    string
	Locations []struct {
		PhysicalLocation struct{ Region struct{ StartLine int } }
	}
	Properties struct {
		Severity                                         rules.Severity
		Confidence                                       rules.Confidence
		Server, Dir, Tool, Argument, Subject, Definition string
		OtherArguments                                   []string
		Provenance                                       rules.Provenance
		Parts                                            []report.Part
	}
}

type sarifRun struct {
	Tool        struct{ Driver struct{ Name string } }
	Results     []result
	Invocations []struct{ ExecutionSuccessful bool }
	Properties  struct {
		Server   string
		Coverage struct{ Engine string }
		Servers  []json.RawMessage
	}
}

const maxBaselineBytes = 512 << 20

// ReadBaseline reads a SARIF report of any release of mcpscan.
func ReadBaseline(file string) (*Baseline, error) {
	data, err := textfile.Read(file, maxBaselineBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the baseline: %w", err)
	}
	b, err := parseBaseline(data)
	if err != nil {
		return nil, fmt.Errorf("baseline %s: %w", file, err)
	}
	return b, nil
}

func parseBaseline(data []byte) (*Baseline, error) {
	var log struct{ Runs []sarifRun }
	err := textfile.JSON(data, &log)
	runs := slices.DeleteFunc(log.Runs, func(run sarifRun) bool { return run.Tool.Driver.Name != "mcpscan" })
	if len(runs) == 0 {
		foreign := errors.New("it is not a SARIF report of mcpscan's: make one with `mcpscan scan --sarif FILE`")
		return nil, errors.Join(foreign, err)
	}
	if err != nil {
		return nil, err
	}
	b := &Baseline{}
	for _, run := range runs {
		servers, err := run.servers()
		if err != nil {
			return nil, err
		}
		b.servers = append(b.servers, servers...)
	}
	return b, nil
}

// servers returns the run's servers, each with its own results.
func (run sarifRun) servers() ([]baselineServer, error) {
	if len(run.Properties.Servers) == 0 {
		return []baselineServer{run.unrecordedServer()}, nil
	}
	hasSeveral := len(run.Properties.Servers) > 1
	var servers []baselineServer
	for _, raw := range run.Properties.Servers {
		server, err := parseServer(raw)
		if err != nil {
			return nil, err
		}
		for _, r := range run.Results {
			ofAnother := hasSeveral && r.Properties.Server != server.Server
			if r.Properties.Dir == server.Dir && !ofAnother {
				server.results = append(server.results, r)
			}
		}
		servers = append(servers, server)
	}
	return servers, nil
}

// unrecordedServer returns the one server of a report from before servers were recorded.
func (run sarifRun) unrecordedServer() baselineServer {
	record := report.ServerRecord{
		Server:     run.Properties.Server,
		Engine:     run.Properties.Coverage.Engine,
		Incomplete: len(run.Invocations) > 0 && !run.Invocations[0].ExecutionSuccessful,
	}
	return baselineServer{ServerRecord: record, results: run.Results}
}

func parseServer(raw json.RawMessage) (baselineServer, error) {
	var server baselineServer
	err := json.Unmarshal(raw, &server.ServerRecord)
	// The version comes first, since a newer format is the likely reason for an error.
	if server.Version > report.RecordVersion {
		return server, fmt.Errorf("it has version %d, and this mcpscan reads up to %d: upgrade it",
			server.Version, report.RecordVersion)
	}
	if err == nil && server.Policy != nil {
		server.policy, err = policy.Parse(server.Policy)
	}
	if err == nil && server.Observed != nil {
		// What a server did is not held to the rules for what a person may write.
		err = json.Unmarshal(server.Observed, &server.observed)
	}
	return server, err
}

// serverOf finds the baseline's record of a server, which may have been moved or renamed.
func (b *Baseline) serverOf(r *report.Report, alone bool) *baselineServer {
	unchanged := func(s baselineServer) bool { return s.Dir == r.Dir && s.Server == r.Server }
	moved := func(s baselineServer) bool { return s.Server == r.Server }
	renamed := func(s baselineServer) bool { return s.Dir == r.Dir && (alone || r.Dir != ".") }
	onlyOne := func(s baselineServer) bool { return s.Dir == "" && alone && len(b.servers) == 1 }
	for _, matches := range []func(baselineServer) bool{unchanged, moved, renamed, onlyOne} {
		if i := slices.IndexFunc(b.servers, matches); i >= 0 {
			return &b.servers[i]
		}
	}
	return &baselineServer{}
}

// ReviewDropped lists the baseline's servers that are still in the repository, and
// that none of the targets stands for any more. In strict mode the scan is incomplete.
func (b *Baseline) ReviewDropped(reports []*report.Report, targets []string, strict bool) {
	i := slices.IndexFunc(reports, func(r *report.Report) bool { return r.Root != "" })
	if b == nil || i < 0 {
		return
	}
	r := reports[i]
	g := Gate{Options: Options{Strict: strict}, report: r}
	for _, server := range b.servers {
		if !server.isDropped(r.Root, targets) {
			continue
		}
		text := "the server in `" + server.Dir + "` is no longer scanned"
		if !g.review(text) {
			r.Incomplete = append(r.Incomplete, text+", which has not been approved")
		}
	}
}

// isDropped reports whether the server's directory is still under root, and holds no target.
func (b *baselineServer) isDropped(root string, targets []string) bool {
	if b.Dir == "." || !filepath.IsLocal(b.Dir) {
		return false
	}
	dir, err := os.Stat(filepath.Join(root, b.Dir))
	if err != nil {
		return false
	}
	return !slices.ContainsFunc(targets, func(target string) bool { return liesIn(target, dir) })
}

// liesIn compares files and not their paths, since a target may be named through a symbolic link.
func liesIn(file string, dir os.FileInfo) bool {
	for ; file != filepath.Dir(file); file = filepath.Dir(file) {
		if info, err := os.Stat(file); err == nil && os.SameFile(info, dir) {
			return true
		}
	}
	return false
}
