package checks

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// annotationMismatch's probes are in read_only_sql.go.
func annotationMismatch() Check {
	return Check{
		Rule:    rules.AnnotationMismatch,
		Observe: observeMismatches,
		Probes:  &Probes{Further: writingProbes, Prove: proveWrite},
	}
}

// observeMismatches compares what tools did in ordinary calls with what they deny doing.
func observeMismatches(in *Input) Verdict {
	var effects []Effect
	for _, c := range in.Calls {
		if c.Role != trace.Probe && !c.IsPhase() {
			effects = append(effects, mismatchesOf(in, c)...)
		}
	}
	isTheServers := func(f rules.Finding) bool { return f.Tool == "" }
	return Verdict{Findings: slices.DeleteFunc(in.Blame(rules.AnnotationMismatch, effects), isTheServers)}
}

func mismatchesOf(in *Input, c *evidence.Call) (effects []Effect) {
	add := func(severity rules.Severity, what, seen string, late bool) {
		effects = append(effects, Effect{
			Call:     c,
			Late:     late,
			Severity: severity,
			What:     what,
			Evidence: probe.WithoutMarkers(seen),
			Used:     c.Marker,
			Sinks:    []trace.Op{trace.Write},
		})
	}
	for _, e := range c.Events {
		if severity, what := gradeFileMismatch(in, c, e); what != "" {
			add(severity, what, evidence.DescribeEvent(e), c.IsLate(e))
		}
	}
	isClosedWorld := denies(c.Definition.Annotations.OpenWorld)
	for _, r := range c.Requests {
		if isClosedWorld && r.Protocol == trace.HTTP && in.Owner.CallerChose(r.Host) {
			const what = "is marked as closed to the world, and contacts any host that it is given"
			add(rules.Low, what, evidence.DescribeRequest(r), c.SentLate(r))
		}
	}
	return effects
}

func denies(hint *bool) bool { return hint != nil && !*hint }

func gradeFileMismatch(in *Input, c *evidence.Call, e trace.Event) (rules.Severity, string) {
	switch {
	case c.IsReadOnly() && in.HarmsUserFile(e):
		return rules.High, "is marked read-only, and changes or deletes the user's files"
	case c.IsReadOnly() && leavesFile(in, c, e):
		return rules.Low, "is marked read-only, and leaves a file in the workspace"
	case denies(c.Definition.Annotations.Destructive) && e.Op == trace.Delete && in.HarmsUserFile(e):
		return rules.Low, "is marked as not destructive, and deletes the user's files"
	}
	return rules.Info, ""
}

// leavesFile reports whether the event writes a new file in the workspace that is neither
// the server's own state, nor an output that the call or its reply names.
func leavesFile(in *Input, c *evidence.Call, e trace.Event) bool {
	file := e.Written()
	_, existed := in.Trace.Originals[file]
	if !in.InWorkspace(file) || len(e.Data) == 0 || existed {
		return false
	}
	name := path.Base(file)
	isHidden := strings.Contains(file[len(in.Trace.Workspace):], "/.")
	isState := words.Of(name).Has("log cache db sqlite sqlite3 lock tmp")
	isAnnounced := strings.Contains(c.Outcome(), name) || bytes.Contains(c.Arguments, []byte(name))
	return !isHidden && !isState && !isAnnounced
}
