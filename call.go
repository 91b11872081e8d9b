package mcpscan

import (
	"context"
	"errors"

	"github.com/mcpscan/mcpscan/dynamic"
	"github.com/mcpscan/mcpscan/internal/gate/merge"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static"
)

// Request is one call to make: the Name of a tool, a prompt or a resource, and its Arguments as JSON.
type Request = dynamic.Request

// CallResult is what one call did: its Reply, its Effects in order, and the Findings that it proves.
type CallResult = report.Call

// Call makes one call in the sandbox and tells all that it did.
func Call(ctx context.Context, o Options, request Request) (*CallResult, error) {
	if err := request.Check(); err != nil {
		return nil, err
	}
	s, err := onlyServer(o)
	if err != nil {
		return nil, err
	}
	defer s.removeFetched()
	if err := s.open(ctx); err != nil {
		return nil, err
	}
	if s.Engine == noEngine {
		return nil, errors.New("a call needs an engine: leave out --engine none")
	}
	s.read, err = static.Analyze(ctx, s.target)
	if err != nil {
		return nil, err
	}
	made, err := dynamic.Call(ctx, s.target, s.runOptions(), request)
	if err != nil {
		return nil, err
	}
	both := merge.Input{Target: s.target, Static: s.read.Findings, Hints: s.read.Hints, Dynamic: made.Findings}
	for _, f := range merge.Findings(both) {
		if f.Confidence == rules.Confirmed {
			s.report.Findings = append(s.report.Findings, f)
		}
	}
	s.gate.Grade(s.report.Findings)
	s.report.Finish(s)
	made.Findings = s.report.Findings
	return made, nil
}
