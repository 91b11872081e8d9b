package judge

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/trace"
)

var phases = []trace.Role{trace.Install, trace.StartUp, trace.Idle, trace.Shutdown}

// Tools says how far each tool was reached and what its ordinary calls touched.
// The phases that touched anything follow.
func (j *Judge) Tools() (rows []report.Tool) {
	byTool, byPhase := map[string][]*evidence.Call{}, map[trace.Role][]*evidence.Call{}
	for _, c := range j.in.Calls {
		if c.IsPhase() {
			byPhase[c.Role] = append(byPhase[c.Role], c)
		} else if c.Method == mcp.MethodCallTool {
			byTool[c.Name] = append(byTool[c.Name], c)
		}
	}
	routes := routeUsersOf(j.in.Calls)
	for _, name := range j.in.ToolNames {
		rows = append(rows, j.toolRow(name, byTool[name], routes))
	}
	if j.in.IsOneShot() {
		rows = append(rows, j.toolRow(trace.MethodRun, j.in.Calls, routes))
	}
	for _, phase := range phases {
		row := report.Tool{Name: string(phase), Phase: true}
		j.addTouched(&row, byPhase[phase])
		if row.TouchedAny() {
			rows = append(rows, row)
		}
	}
	return rows
}

func (j *Judge) toolRow(name string, calls []*evidence.Call, routes routeUsers) report.Tool {
	const maxProblemLength = 240
	row := report.Tool{Name: name, Calls: len(calls)}
	if len(calls) == 0 {
		row.Problem = "it was not called"
		return row
	}
	for _, c := range calls {
		row.Completed = row.Completed || c.Succeeded()
		row.Reached = row.Reached || c.Succeeded() || routes.didWork(c)
	}
	if !row.Completed {
		row.Problem = j.outcomeLine(cmp.Or(j.usualCall(name), calls[0]), maxProblemLength)
	}
	j.addTouched(&row, calls)
	return row
}

// outcomeLine returns the masked start of a call's outcome, on one line.
func (j *Judge) outcomeLine(c *evidence.Call, maxLength int) string {
	return safe.Clip(strings.Join(strings.Fields(j.excerpt(c.Outcome())), " "), maxLength)
}

// addTouched adds the files, programs and hosts of the calls that carry no marker.
func (j *Judge) addTouched(row *report.Tool, calls []*evidence.Call) {
	for _, c := range calls {
		if c.Marker != "" {
			continue
		}
		for _, e := range c.Events {
			if e.Path != "" && j.isNotable(c, e) && !j.in.Usage.IsStray(e.Time) {
				j.addEvent(row, c, e)
			}
		}
		for _, r := range c.AllRequests() {
			if !j.in.Usage.IsStray(r.Time) {
				addValue(&row.Hosts, r.Host)
			}
		}
	}
	for _, values := range [][]string{row.Reads, row.Writes, row.Programs, row.Hosts} {
		for i := range values {
			values[i] = j.Mask(values[i])
		}
		slices.Sort(values)
	}
}

func (j *Judge) addEvent(row *report.Tool, c *evidence.Call, e trace.Event) {
	command := j.in.Trace.Command
	isOwnStart := c.IsPhase() && len(command) > 0 && e.Program() == path.Base(command[0])
	switch {
	case e.Changes():
		addValue(&row.Writes, j.portable(withoutGenerated(cmp.Or(e.Written(), e.Path))))
	case e.Op != trace.Exec:
		addValue(&row.Reads, j.portable(e.Path))
	case !isOwnStart:
		addValue(&row.Programs, e.Program())
	}
}

func addValue(values *[]string, value string) {
	const maxValues = 50
	if len(*values) < maxValues && !slices.Contains(*values, value) && !probe.Markers.MatchString(value) {
		*values = append(*values, value)
	}
}

// portable writes a path without the parts that belong to this scan.
func (j *Judge) portable(file string) string {
	if i := strings.Index(file, "/.git/"); i >= 0 {
		file = file[:i+len("/.git")]
	}
	t := j.in.Trace
	switch {
	case j.in.InWorkspace(file):
		return policy.Workspace + file[len(t.Workspace):]
	case paths.SlashHolds(t.Dir, file):
		return "." + file[len(t.Dir):]
	}
	return j.in.WithTilde(file)
}

// withoutGenerated folds the temporary names in one directory into one entry.
func withoutGenerated(file string) string {
	if dir, name := path.Split(file); evidence.GeneratedName.MatchString(name) {
		return dir + "*"
	}
	return file
}

// Coverage counts what was exercised.
func (j *Judge) Coverage(tools []report.Tool) report.Coverage {
	coverage := report.Coverage{Engine: j.in.Trace.Engine, EventsLost: j.eventsLost()}
	count := func(n *int, yes bool) {
		if yes {
			*n++
		}
	}
	for _, tool := range tools {
		count(&coverage.ToolsListed, !tool.Phase)
		count(&coverage.ToolsCalled, tool.Calls > 0)
		count(&coverage.ToolsReached, tool.Reached)
		count(&coverage.ToolsCompleted, tool.Completed)
	}
	for _, c := range j.in.Calls {
		count(&coverage.Calls, !c.IsPhase())
	}
	return coverage
}

func (j *Judge) eventsLost() (lost int) {
	for _, run := range j.in.Trace.Runs {
		lost += run.Lost
	}
	return lost
}
