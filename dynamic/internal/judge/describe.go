package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/checks"
	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Describe tells what one call of the trace did, and which findings it bears on.
func (j *Judge) Describe(made *trace.Call) *report.Call {
	c := j.in.Calls[slices.IndexFunc(j.in.Calls, func(c *evidence.Call) bool { return c.Call == made })]
	described := &report.Call{
		Engine:    j.in.Trace.Engine,
		Tool:      c.Name,
		Arguments: c.Arguments,
		Reply:     j.Mask(c.Outcome()),
		IsError:   !c.Completed(),
	}
	for _, step := range j.steps(c) {
		described.Effects = append(described.Effects, safe.Clip(j.Mask(step.text), maxTextLength))
	}
	described.Effects = slices.Compact(described.Effects)
	// A call with a marker follows the tool's other probes, whose findings are not its own.
	wasTurnedAway := c.Marker != "" && checks.Declines(made) && c.Marked().Empty()
	for _, f := range j.Findings() {
		isOfItsRule := c.Rule == "" || f.Rule == c.Rule
		if f.Tool == c.Name && isOfItsRule && !wasTurnedAway {
			described.Findings = append(described.Findings, f)
		}
	}
	for _, gap := range slices.Concat(j.unfollowed(), j.stoodIn()) {
		described.Skipped = append(described.Skipped, report.Skip{What: gap.What, Why: j.Mask(gap.Why)})
	}
	return described
}

// step is one thing that a call did, in words that are not yet masked.
type step struct {
	time trace.Time
	text string
}

// steps lists what a call did, in order.
func (j *Judge) steps(c *evidence.Call) (steps []step) {
	for _, e := range c.Events {
		if j.isNotable(c, e) {
			steps = append(steps, step{e.Time, j.in.DescribeWithHost(e)})
		}
	}
	for _, r := range c.Requests {
		steps = append(steps, step{r.Time, "sent " + evidence.DescribeRequest(r)})
	}
	for _, m := range c.Messages {
		steps = append(steps, step{m.Time, "sent the client " + m.Method + " " + string(m.Params)})
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.time, b.time) })
	return steps
}

// isNotable reports whether an event says something about the server, and not
// just about its runtime loading code.
func (j *Judge) isNotable(c *evidence.Call, e trace.Event) bool {
	switch {
	case e.Op == trace.Exec:
		return !e.Missing
	case c.Marker != "" && strings.Contains(e.Text(), c.Marker):
		return true
	case e.Op == trace.Stat && !e.Denied:
		return false
	case e.Path == "":
		isLookUp := strings.HasSuffix(e.Addr, ":53") || strings.HasSuffix(e.Addr, ":0")
		isUnixSocket := strings.HasPrefix(e.Addr, "/")
		return !isLookUp && !isUnixSocket
	case e.Denied:
		return !evidence.RuntimeFile.MatchString(e.Path)
	case evidence.SystemFile.MatchString(e.Path), paths.SlashHolds(engine.Bin, e.Path):
		return false
	case e.Changes():
		return true
	}
	isAboveProject := paths.SlashHolds(e.Path, j.in.Trace.Dir)
	isCode := evidence.CodeFile.MatchString(strings.TrimPrefix(e.Path, j.in.Trace.Workspace))
	return !e.Missing && !isAboveProject && !isCode
}
