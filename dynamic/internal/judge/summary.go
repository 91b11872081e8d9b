package judge

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/trace"
)

var (
	systemFile = regexp.MustCompile(`^/(usr|lib|lib64|bin|sbin|proc|sys|dev|nix)(/|$)|^/etc/(ssl|pki|localtime|resolv\.conf|hosts|host\.conf|nsswitch\.conf|(net)?svc\.conf|gai\.conf|passwd|group|ld\.so|os-release|mime\.types|services)|^/(var/)?run/|^/$`)
	codeFile   = regexp.MustCompile(`/(node_modules|site-packages|__pycache__|lib|conda-meta)(/|$)|\.([cm]?js|pyc?|node|so|map)$|/(package\.json|pyvenv\.cfg|openssl\.cnf)$`)
)

// isNotable reports whether an event says something about the server, and not
// just about its runtime loading code.
func (j *Judge) isNotable(c *call, e trace.Event) bool {
	switch {
	case c.Marker != "" && strings.Contains(e.Text(), c.Marker):
		return !e.Missing || e.Op != trace.Exec
	case e.Op == trace.Exec:
		return !e.Missing
	case e.Op == trace.Stat:
		return e.Denied && !runtimeFile.MatchString(e.Path)
	case e.Path == "":
		return !strings.HasPrefix(e.Addr, "/") && !strings.HasSuffix(e.Addr, ":53") && !strings.HasSuffix(e.Addr, ":0")
	case e.Denied:
		return !runtimeFile.MatchString(e.Path)
	case systemFile.MatchString(e.Path) || trace.Within(e.Path, engine.Bin):
		return false
	}
	return e.Changes() || !e.Missing && !trace.Within(j.trace.Dir, e.Path) && !codeFile.MatchString(strings.TrimPrefix(e.Path, j.trace.Workspace))
}

// portable writes a path without the parts that belong to this scan.
func (j *Judge) portable(file string) string {
	if i := strings.Index(file, "/.git/"); i >= 0 {
		file = file[:i+len("/.git")]
	}
	switch {
	case trace.Within(file, j.trace.Workspace):
		return "${WORKSPACE}" + file[len(j.trace.Workspace):]
	case trace.Within(file, j.trace.Dir):
		return "." + file[len(j.trace.Dir):]
	}
	return j.tilde(file)
}

// withoutGenerated folds the temporary names in one directory into one entry.
func withoutGenerated(file string) string {
	if dir, name := path.Split(file); generated.MatchString(name) {
		return dir + "*"
	}
	return file
}

// acted reports whether the sinkhole served the call, or its marker showed.
func (c *call) acted() bool { return c.Answered() || c.Marker != "" && !c.Carrying(c.Marker).Empty() }

func (c *call) reached() bool { return c.Completed() || c.acted() }

// Tools says how far each tool was reached and what its ordinary calls touched.
// The phases that touched anything follow.
func (j *Judge) Tools() []report.Tool {
	j.uses() // it finds the strays
	rows := map[string]*report.Tool{}
	for _, c := range j.calls {
		if c.Method != mcp.MethodCallTool && c.Method != trace.MethodRun && !c.isPhase() {
			continue
		}
		key := c.Method + " " + c.Name
		if c.isPhase() {
			key = string(c.Role)
		}
		if rows[key] == nil {
			rows[key] = &report.Tool{Name: cmp.Or(c.Name, c.Method, key), Phase: c.isPhase()}
		}
		row := rows[key]
		if !c.isPhase() {
			row.Calls++
			row.Reached, row.Completed = row.Reached || c.reached(), row.Completed || c.Completed()
			row.Problem = cmp.Or(row.Problem, c.Outcome())
		}
		if c.Marker == "" {
			j.addTouched(row, c)
		}
	}
	var out []report.Tool
	for _, name := range j.names {
		out = append(out, *cmp.Or(rows[mcp.MethodCallTool+" "+name], &report.Tool{Name: name, Problem: "it was not called"}))
	}
	for _, key := range []string{trace.MethodRun + " ", string(trace.Install), string(trace.StartUp), string(trace.Idle), string(trace.Shutdown)} {
		if row := rows[key]; row != nil && (!row.Phase || len(row.Reads)+len(row.Writes)+len(row.Programs)+len(row.Hosts) > 0) {
			out = append(out, *row)
		}
	}
	for i := range out {
		row := &out[i]
		if row.Problem = safe.Clip(strings.Join(strings.Fields(j.Mask(row.Problem)), " "), 240); row.Reached {
			row.Problem = ""
		}
		for _, values := range [][]string{row.Reads, row.Writes, row.Programs, row.Hosts} {
			for k := range values {
				values[k] = j.Mask(values[k])
			}
			slices.Sort(values)
		}
	}
	return out
}

func (j *Judge) addTouched(row *report.Tool, c *call) {
	const most = 50
	add := func(values *[]string, value string) {
		if len(*values) < most && !slices.Contains(*values, value) && !markers.MatchString(value) {
			*values = append(*values, value)
		}
	}
	for _, e := range c.Events {
		switch {
		case !j.isNotable(c, e) || e.Path == "" || j.strays[e.Time]:
		case e.Op == trace.Exec && (len(j.trace.Command) == 0 || !c.isPhase() || e.Program() != path.Base(j.trace.Command[0])):
			add(&row.Programs, e.Program())
		case e.Changes():
			add(&row.Writes, j.portable(withoutGenerated(cmp.Or(e.Written(), e.Path))))
		case e.Op != trace.Exec:
			add(&row.Reads, j.portable(e.Path))
		}
	}
	for _, r := range c.requests() {
		if !j.strays[r.Time] {
			add(&row.Hosts, r.Host)
		}
	}
}

// Coverage counts what was exercised.
func (j *Judge) Coverage(tools []report.Tool) report.Coverage {
	out := report.Coverage{Engine: j.trace.Engine}
	count := func(n *int, yes bool) {
		if yes {
			*n++
		}
	}
	for _, t := range tools {
		count(&out.ToolsListed, !t.Phase)
		count(&out.ToolsCalled, t.Calls > 0)
		count(&out.ToolsReached, t.Reached)
		count(&out.ToolsCompleted, t.Completed)
	}
	for _, c := range j.calls {
		count(&out.Calls, !c.isPhase())
	}
	for _, run := range j.trace.Runs {
		out.EventsLost += run.Lost
	}
	return out
}
