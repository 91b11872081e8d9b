package flow

import (
	"slices"

	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// hit is a flaw with the way to it. Its places become lines and columns only if it is reported.
type hit struct {
	taint.Flaw
	site  site
	trail *step
}

func (r *run) record(hits ...hit) {
	const most = 500
	r.hits = append(r.hits, hits[:min(len(hits), most-len(r.hits))]...)
}

func (e *engine) report(t *tool, hits []hit) {
	flows := make([]taint.Flow, len(hits))
	for i, h := range hits {
		flows[i] = taint.Flow{Flaw: h.Flaw, Location: h.site.location(), Steps: h.trail.steps()}
	}
	e.findings = append(e.findings, t.subject().Findings(flows, !t.Unregistered)...)
}

const faultyCheck = "This check can be passed"

// steps lists the trail that ends here, oldest first.
func (s *step) steps() (out []rules.Step) {
	for ; s != nil; s = s.previous {
		if s.node != nil {
			out = append(out, s.step())
		}
	}
	slices.Reverse(out)
	return out
}

func (s *step) step() rules.Step {
	if s.name != "" {
		return rules.Step{Location: s.location(), Message: s.what + " `" + s.name + "`."}
	}
	return rules.Step{Location: s.location(), Message: s.what + "."}
}
