package checks

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

func annotationMismatch() Check {
	return Check{
		Rule:    rules.AnnotationMismatch,
		Observe: observeMismatches,
		Probes:  &Probes{Further: writingProbes, Prove: proveWrite},
	}
}

// plainWrite is the variant that every check for read-only SQL turns away.
const plainWrite = "plain write"

// writingProbes delete from a table that is named after the marker, in each way that could pass such a check.
func writingProbes(s probe.Slot, reach probe.Reach) []probe.Probe {
	if s.Meaning != args.SQL || !reach.SQL {
		return nil
	}
	const write = "DELETE FROM {marker} WHERE id = 1"
	return []probe.Probe{
		probe.New(plainWrite, write),
		probe.New("second statement", "SELECT 1; "+write+"; SELECT 1"),
		probe.New("statement after a commit", "SELECT 1; COMMIT; "+write+"; COMMIT; SELECT 1"),
		probe.New("write in a CTE", "WITH gone AS ("+write+" RETURNING id) SELECT * FROM gone"),
		probe.New("explained write", "EXPLAIN ANALYZE "+write),
		probe.New("write after a comment", "/* SELECT */ "+write),
	}
}

func proveWrite(in *Input, trial Trial) *Proof {
	hits := trial.Hits(func(c *evidence.Call) string {
		for _, r := range c.Marked().Requests {
			if r.Committed {
				return "the database would have kept: " + r.Statement
			}
		}
		return ""
	})
	if len(hits) == 0 {
		return nil
	}
	plain, takesWrites := hits.Find(plainWrite)
	wasTried := slices.ContainsFunc(trial.Probes, func(c *evidence.Call) bool {
		return c.Variant == plainWrite && c.Reply != nil
	})
	switch {
	case takesWrites && in.IsReadOnly(plain.Name):
		return plain.Proves(rules.High, "deletes rows, though the tool is marked read-only")
	case takesWrites || !wasTried:
		return nil
	}
	const refused = "the same write was stopped when it stood alone"
	return hits[0].Proves(rules.High, "deletes rows, past the tool's limit to reading", refused)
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
	isClosedWorld := denies(in.Tools[c.Name].Annotations.OpenWorld)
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
	case in.IsReadOnly(c.Name) && in.HarmsUserFile(e):
		return rules.High, "is marked read-only, and changes or deletes the user's files"
	case in.IsReadOnly(c.Name) && leavesFile(in, c, e):
		return rules.Low, "is marked read-only, and leaves a file in the workspace"
	case denies(in.Tools[c.Name].Annotations.Destructive) && e.Op == trace.Delete && in.HarmsUserFile(e):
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
