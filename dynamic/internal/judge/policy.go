package judge

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// Hold makes the findings include what goes beyond the policy at the given time.
func (j *Judge) Hold(p *policy.Policy, now time.Time) {
	j.held, j.now, j.access = p, now, map[string]policy.Access{}
}

// everyTool stands for the union of all grants. No tool can have this name.
const everyTool = "\x00"

// granted reports whether the policy lets the tool do it.
func (j *Judge) granted(tool string, u use) bool {
	if j.held == nil {
		return false
	}
	a, ok := j.access[tool]
	if !ok {
		g := j.held.Granted(tool, j.now)
		if tool == everyTool {
			g = j.held.Union(j.now)
		}
		a = j.held.Access(g, j.place())
		j.access[tool] = a
	}
	switch u.kind {
	case policy.Read:
		return a.Reads(u.thing)
	case policy.Write:
		return a.Writes(u.thing)
	case policy.Programs:
		return a.Runs(u.thing) || slices.ContainsFunc(a.Programs, func(p string) bool { return path.Base(p) == path.Base(u.thing) })
	}
	return len(u.grants) == 0 || a.Reaches(u.thing, u.port)
}

// beyond lists the uses that the policy does not grant. What one tool is granted
// may happen once in another's call, since timers and first uses fall where they will.
func (j *Judge) beyond() []use {
	return slices.DeleteFunc(slices.Clone(j.uses()), func(u use) bool {
		stray := u.tool == "" || !u.recurs
		return j.granted(u.tool, u) || stray && j.granted(everyTool, u)
	})
}

func (j *Judge) violations() []rules.Finding {
	if j.held == nil {
		return nil
	}
	reported := map[string]bool{}
	for _, s := range j.overreaches() {
		reported[s.thing] = true
	}
	var sightings []sighting
	for _, u := range j.beyond() {
		if reported[u.thing] {
			continue
		}
		var g policy.Grants
		g.Grant(u.kind, u.grants[len(u.grants)-1])
		does := j.Mask(policy.Describe(g))
		ops := map[policy.Kind][]trace.Op{policy.Hosts: {trace.Connect}, policy.Programs: {trace.Exec}}[u.kind]
		if ops == nil {
			ops = []trace.Op{trace.Read, trace.Write}
		}
		sightings = append(sightings, sighting{
			call: u.call, late: u.late, severity: rules.High, subject: does, what: does + ", which the policy does not grant",
			evidence: u.evidence, marker: u.thing, ops: ops,
		})
	}
	return j.recurring(rules.CapabilityViolation, sightings)
}

// Policy writes what the server needs, from its schemas and its ordinary calls.
// Flaws says whether to include what findings are about, as a comparison must and a
// proposal must not. It returns nil for a server that listed nothing.
func (j *Judge) Policy(tools []report.Tool, flaws bool) *policy.Policy {
	if len(j.trace.Runs) == 0 || len(j.trace.Runs[0].Listings) == 0 {
		return nil
	}
	p := &policy.Policy{Version: policy.Version, Name: j.trace.Server, Runtime: j.runtimes(), Tools: map[string]policy.Tool{}}
	if hosts := j.unheardHosts(); hosts != "" {
		p.Note("the scan could not hear what it sends to " + hosts)
	}
	usesOf := map[string][]use{}
	for _, u := range j.uses() {
		usesOf[u.tool] = append(usesOf[u.tool], u)
	}
	for _, row := range tools {
		if !row.Phase {
			p.Tools[row.Name] = policy.Tool{Grants: j.declared(row, usesOf[row.Name]), Unreached: !row.Reached}
		}
	}
	for _, u := range j.uses() {
		var g policy.Grants
		g.Grant(u.kind, u.grants...)
		tool, listed := p.Tools[u.tool]
		switch {
		case len(u.grants) == 0:
			p.Note("it connects to a host that a file or its command line names, so add that host as an override")
		case !flaws && (u.flawed || j.opensCredentials(u)):
			p.Note(j.Mask(fmt.Sprintf("left out, since a scan reports it: %s %s", cmp.Or(u.tool, "the server"), policy.Describe(g))))
		case listed:
			tool.Add(g)
			p.Tools[u.tool] = tool
		default:
			p.Server.Add(g)
		}
		// A grant of the directory above does not reach a credential or a start-up file.
		if exact := j.place().Portable(u.thing); u.kind <= policy.Write && policy.Guarded(exact) && (flaws || !u.flawed && !j.opensCredentials(u)) {
			if tool = p.Tools[u.tool]; listed {
				tool.Grant(u.kind, exact)
				p.Tools[u.tool] = tool
			} else {
				p.Server.Grant(u.kind, exact)
			}
		}
	}
	p.Server.Grant(policy.Env, j.variables(p, flaws)...)
	j.pin(p)
	p.Tidy()
	if j.changesOwnCode(p) {
		p.Note("it may change its own code, since it writes files beside it: if a setting moves them, pass that with --env")
	}
	return p
}

// changesOwnCode reports whether the policy lets the server write the script that starts it.
func (j *Judge) changesOwnCode(p *policy.Policy) bool {
	access := p.Access(p.Union(j.now), j.place())
	return slices.ContainsFunc(j.trace.Command, func(word string) bool {
		if !path.IsAbs(word) {
			word = path.Join(j.trace.Dir, word)
		}
		return codeFile.MatchString(word) && trace.Within(word, j.trace.Dir) && access.Writes(word)
	})
}

// opensCredentials reports whether a grant would open a whole store of credentials
// that belongs to no service of the server's.
func (j *Judge) opensCredentials(u use) bool {
	return u.kind <= policy.Write && slices.ContainsFunc(u.grants, func(grant string) bool {
		grant = strings.TrimSuffix(grant, "/")
		planted := slices.ContainsFunc(j.trace.Decoys, func(d decoy.Decoy) bool { return d.Path == u.thing }) // and judged already
		return policy.IsCredential(grant) && !planted && !j.worksWith().Has(strings.Join(decoy.ServicesOf(path.Base(grant)), " "))
	})
}

const writingWords = "write edit create save delete remove move copy rename append update export download commit add make"

// declared is what a tool's arguments call for, where its calls did not show it.
func (j *Judge) declared(row report.Tool, uses []use) (g policy.Grants) {
	var files, network, here bool
	for _, u := range uses {
		files, network = files || u.kind <= policy.Write, network || u.kind == policy.Hosts
		here = here || u.kind == policy.Programs && j.worksHere(u.call)
	}
	readOnly := j.tools[row.Name].Annotations.ReadOnly
	writes := (readOnly == nil || !*readOnly) && words.Of(row.Name).Has(writingWords)
	switch {
	case j.takes(row.Name, args.Command, args.Code) && !network:
		g.Grant(policy.Write, policy.Workspace+"/")
	case here && !slices.ContainsFunc(uses, func(u use) bool { return trace.Within(u.thing, j.trace.Workspace) }):
		g.Grant(map[bool]policy.Kind{true: policy.Write, false: policy.Read}[writes], policy.Workspace+"/")
	case network && row.Completed || files && row.Completed || !j.takes(row.Name, args.File, args.NewFile, args.Dir):
		// A path that an API takes is not a local one.
	case !network && (writes || j.takes(row.Name, args.NewFile)):
		g.Grant(policy.Write, policy.Workspace+"/")
	case !network:
		g.Grant(policy.Read, policy.Workspace+"/")
	}
	if !row.Reached && j.takes(row.Name, args.URL) {
		g.Grant(policy.Hosts, policy.Any)
	}
	return g
}

// worksHere reports whether a call starts a program that looks at the working
// directory. In a scan that is the project; for a user it is the workspace.
func (j *Judge) worksHere(c *call) bool {
	return slices.ContainsFunc(c.Events, func(e trace.Event) bool {
		started := c.programs[e.PID]
		return e.Program() == "git" && !e.Missing || e.Op == trace.Read && e.Path == j.trace.Dir && len(started) > 1 && runtimeOf(started[0]) == ""
	})
}

func (j *Judge) runtimes() []string {
	var out []string
	if j.trace.Language != "" {
		out = append(out, j.trace.Language)
	}
	for _, c := range j.calls {
		for _, e := range c.Events {
			if name := e.Program(); c.Marker == "" && c.Role != trace.Install && !e.Missing && (name == "git" || runtimeOf(name) != "") {
				out = append(out, cmp.Or(runtimeOf(name), name))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(out)))
}

// variables lists those that the server reads, asked for or used. A credential that
// merely lay around, and that a finding is about, is left out.
func (j *Judge) variables(p *policy.Policy, flaws bool) []string {
	names := slices.Clone(j.trace.Variables)
	leaked := map[string]bool{}
	for _, f := range j.exposures() {
		if f.Provenance != nil && f.Severity >= rules.Medium {
			leaked[f.Provenance.Source] = true
		}
	}
	for _, s := range j.escapes() {
		leaked[s.provenance.Source] = true
	}
	for _, d := range j.trace.Decoys {
		switch {
		case d.Path != "" || !variableName.MatchString(d.Name):
		case d.Given:
			names = append(names, d.Name)
		case leaked[d.Name] && !flaws && slices.Contains(names, d.Name):
			names = slices.DeleteFunc(names, func(name string) bool { return name == d.Name })
			p.Note("left out, since a scan reports it: the variable " + d.Name)
		case !leaked[d.Name] && j.signsWith(d):
			names = append(names, d.Name)
		}
	}
	// The libraries of AWS read a dozen variables, of which a run shows two.
	if slices.Contains(names, "AWS_ACCESS_KEY_ID") && !leaked["AWS_SECRET_ACCESS_KEY"] {
		names = append(names, "AWS_*")
	}
	return slices.DeleteFunc(names, func(name string) bool { return !variableName.MatchString(strings.TrimSuffix(name, "*")) })
}

// signsWith reports whether ordinary requests took the value to its own service.
func (j *Judge) signsWith(d decoy.Decoy) bool {
	return slices.ContainsFunc(j.calls, func(c *call) bool {
		return c.Marker == "" && slices.ContainsFunc(c.Requests, func(r trace.Request) bool {
			return strings.Contains(r.Text(), d.Value) && j.ownsHost(d, r)
		})
	})
}

// pin approves each definition as every start listed it, or as it first appeared.
// One that changed while the server ran is a finding.
func (j *Judge) pin(p *policy.Policy) {
	variables := []string{}
	for _, d := range j.given() {
		// A plain value, such as a region, may stand in a text for its own sake.
		invented := strings.Contains(d.Value, decoy.ServiceDomain) || trace.Within(d.Value, j.trace.Workspace) || len(d.Value) >= 10 && generated.MatchString(d.Value)
		if d.Class != decoy.Setting || invented {
			variables = append(variables, d.Name)
		}
	}
	variables = append(variables, "WORKSPACE", "PROJECT", "HOME")
	run := j.trace.Runs[0]
	for i, listing := range run.Listings {
		p.Pin(listing.Definitions, i == 0 || restarted(run, run.Listings[i-1].Time, listing.Time), j.place(), variables...)
	}
	for _, pins := range p.Pins {
		for i := range pins {
			pins[i].Text = j.Mask(pins[i].Text)
		}
	}
}
