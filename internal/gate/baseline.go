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
type Baseline struct{ servers []earlier }

// earlier is one server of a baseline.
type earlier struct {
	report.Standing
	policy, observed *policy.Policy
	results          []result
}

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
		return nil, errors.Join(errors.New("it is not a SARIF report of mcpscan's: make one with `mcpscan scan --sarif FILE`"), err)
	} else if err != nil {
		return nil, err
	}
	b := &Baseline{}
	for _, run := range runs {
		if len(run.Properties.Servers) == 0 { // a report from before these were recorded
			incomplete := len(run.Invocations) > 0 && !run.Invocations[0].ExecutionSuccessful
			standing := report.Standing{Server: run.Properties.Server, Engine: run.Properties.Coverage.Engine, Incomplete: incomplete}
			b.servers = append(b.servers, earlier{Standing: standing, results: run.Results})
		}
		for _, raw := range run.Properties.Servers {
			e, err := parseServer(raw)
			if err != nil {
				return nil, err
			}
			e.results = slices.DeleteFunc(slices.Clone(run.Results), func(r result) bool {
				return r.Properties.Dir != e.Dir || len(run.Properties.Servers) > 1 && r.Properties.Server != e.Server
			})
			b.servers = append(b.servers, e)
		}
	}
	return b, nil
}

func parseServer(raw json.RawMessage) (e earlier, err error) {
	err = json.Unmarshal(raw, &e.Standing)
	if e.Version > report.StandingVersion {
		return e, fmt.Errorf("it has version %d, and this mcpscan reads up to %d: upgrade it", e.Version, report.StandingVersion)
	}
	if err == nil && e.Policy != nil {
		e.policy, err = policy.Parse(e.Policy)
	}
	if err == nil && e.Observed != nil {
		// What a server did is not held to the rules for what a person may write.
		err = json.Unmarshal(e.Observed, &e.observed)
	}
	return e, err
}

// of finds the baseline's record of a server, which may have been moved or renamed.
func (b *Baseline) of(r *report.Report, alone bool) *earlier {
	for _, same := range []func(earlier) bool{
		func(e earlier) bool { return e.Dir == r.Dir && e.Server == r.Server },
		func(e earlier) bool { return e.Server == r.Server },
		func(e earlier) bool { return e.Dir == r.Dir && (alone || r.Dir != ".") },
		func(e earlier) bool { return e.Dir == "" && alone && len(b.servers) == 1 },
	} {
		if i := slices.IndexFunc(b.servers, same); i >= 0 {
			return &b.servers[i]
		}
	}
	return &earlier{}
}

// ReviewDropped lists the baseline's servers that are still in the repository, and
// that none of the targets stands for any more. In strict mode the scan is incomplete.
func (b *Baseline) ReviewDropped(reports []*report.Report, targets []string, strict bool) {
	i := slices.IndexFunc(reports, func(r *report.Report) bool { return r.Root != "" })
	if b == nil || i < 0 {
		return
	}
	r := reports[i]
	for _, e := range b.servers {
		dir, err := os.Stat(filepath.Join(r.Root, e.Dir))
		if err != nil || e.Dir == "." || !filepath.IsLocal(e.Dir) || slices.ContainsFunc(targets, func(target string) bool { return liesIn(target, dir) }) {
			continue
		}
		text := "the server in `" + e.Dir + "` is no longer scanned"
		if g := (Gate{Options: Options{Strict: strict}, r: r}); !g.review(text) {
			r.Incomplete = append(r.Incomplete, text+", which has not been approved")
		}
	}
}

func liesIn(file string, dir os.FileInfo) bool {
	for ; file != filepath.Dir(file); file = filepath.Dir(file) {
		if info, err := os.Stat(file); err == nil && os.SameFile(info, dir) {
			return true
		}
	}
	return false
}
