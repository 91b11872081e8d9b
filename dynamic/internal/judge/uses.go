package judge

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// use is one thing that a policy must grant for an ordinary call or a phase to
// do what it did. A policy is written from the uses and checked against them, so
// it is quiet on the server that it was written for.
type use struct {
	call *call
	// at is when it happened, and late is set when that was after the call's reply.
	at   trace.Time
	late bool
	// tool is the name that its grant goes under, or empty for the server's. Prompts and
	// resources use the server's. recurs is set when it follows that tool's calls.
	tool   string
	recurs bool
	kind   policy.Kind
	// thing is a path or a host as the sandbox had it.
	thing string
	port  int
	// grants are the portable entries that cover it and its like. There are none
	// for a host that only a decoy names.
	grants   []string
	evidence string
	// flawed is set when a finding is about it.
	flawed bool
}

// sort names what the use has in common with others that the same grant covers.
func (u use) sort() string { return fmt.Sprint(u.kind, u.grants) }

func (j *Judge) uses() []use {
	if j.used != nil {
		return j.used
	}
	flawed := map[string]bool{}
	for _, s := range slices.Concat(j.overreaches(), j.escapes()) {
		flawed[s.thing] = flawed[s.thing] || s.severity >= rules.Medium
	}
	j.used = []use{}
	for i, run := range j.runs {
		for k, c := range run {
			if c.Marker != "" || c.Role == trace.Probe || c.Role == trace.Install || c.Role == trace.StartUp && !listedAfter(j.trace.Runs[i], run[k:]) {
				continue
			}
			for _, u := range slices.Concat(j.fileUses(c), j.programUses(c), j.hostUses(c)) {
				if u.call, u.flawed = c, u.flawed || flawed[u.thing]; !markers.MatchString(u.thing) {
					j.used = append(j.used, u)
				}
			}
		}
	}
	j.used = j.assign(j.used)
	return j.used
}

// assign gives each use to its tool or to the server, and drops those that strayed into
// a call from work that has a use of its own.
func (j *Judge) assign(uses []use) []use {
	seen := j.newTallies(func(c *call) bool { return c.Role == trace.Ordinary })
	for _, u := range uses {
		seen.add(u.sort(), u.call, u.late)
	}
	// The calls that come before the probes are the same in every scan, so what one of
	// them does before its reply needs no second sighting.
	type key struct{ tool, sort string }
	owned, claimed := map[key]bool{}, map[string]bool{}
	for i, u := range uses {
		sort := u.sort()
		uses[i].recurs = !u.call.isPhase() && seen.follows(sort, u.call.Name)
		if uses[i].recurs || u.call.quiet || !u.call.Probing && seen.isPrompt(sort) {
			owned[key{u.call.Name, sort}], claimed[sort] = true, true
		}
	}
	j.strays = map[trace.Time]bool{}
	kept := []use{}
	for _, u := range uses {
		own := owned[key{u.call.Name, u.sort()}]
		if own && u.call.Method == mcp.MethodCallTool {
			u.tool = u.call.Name
		}
		if own || !claimed[u.sort()] {
			kept = append(kept, u)
		} else {
			j.strays[u.at] = true
		}
	}
	return kept
}

// listedAfter reports whether the first of the calls, a start, led to a listing.
func listedAfter(run *trace.Run, calls []*call) bool {
	return slices.ContainsFunc(run.Listings, func(l trace.Listing) bool {
		return l.Time >= calls[0].Start && (len(calls) == 1 || l.Time <= calls[1].Start)
	})
}

func (j *Judge) fileUses(c *call) (out []use) {
	readOnly := j.tools[c.Name].Annotations.ReadOnly
	for _, e := range c.Events {
		files, kind := []string{e.Path}, policy.Read
		switch {
		case e.Op == trace.Rename:
			files, kind = append(files, e.To), policy.Write
		case e.Op == trace.Mkdir && j.onTheWay(c, e.Path):
			continue
		case e.Changes():
			kind = policy.Write
		case e.Op != trace.Read || j.isLookUp(e):
			continue
		}
		for _, file := range files {
			if !j.isPrivateTo(kind, file) {
				out = append(out, use{
					at: e.Time, late: c.isLate(e),
					kind: kind, thing: file, grants: j.fileGrants(c, e, file), evidence: describeEvent(e),
					flawed: readOnly != nil && *readOnly && j.harms(e),
				})
			}
		}
	}
	return out
}

// onTheWay reports whether a directory is made only as the parent of another, or
// is one that every machine has.
func (j *Judge) onTheWay(c *call, dir string) bool {
	return j.isAbove(dir) || dir == j.trace.Workspace || dir == j.trace.Dir || sharedDirectory.MatchString(j.tilde(dir)) ||
		slices.ContainsFunc(c.Events, func(e trace.Event) bool { return e.Op == trace.Mkdir && e.Path != dir && trace.Within(e.Path, dir) })
}

// isAbove reports whether a directory is the home, or holds it, the workspace or the project.
func (j *Judge) isAbove(dir string) bool {
	t := j.trace
	return trace.Within(t.Home, dir) || trace.Within(path.Dir(t.Workspace), dir) || trace.Within(path.Dir(t.Dir), dir)
}

// isLookUp reports whether a read is a runtime finding its way, or a search for a
// file in a place where no user keeps one.
func (j *Judge) isLookUp(e trace.Event) bool {
	t := j.trace
	if trace.Within(e.Path, t.Workspace) {
		return false
	}
	// A grant to list /etc or ~/.config would open every program's files there.
	return j.isAbove(e.Path) || sharedDirectory.MatchString(j.tilde(e.Path)) || codeFile.MatchString(e.Path) || e.Missing && !trace.Within(e.Path, t.Home) && !trace.Within(e.Path, "/etc")
}

// isPrivateTo reports whether the guard gives every server this file unasked: its
// own code to read, and temporary files of its own.
func (j *Judge) isPrivateTo(kind policy.Kind, file string) bool {
	t := j.trace
	within := func(dirs ...string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return trace.Within(file, dir) })
	}
	switch {
	case !path.IsAbs(file) || strings.Contains(file, "/__pycache__"):
		return true
	case within(t.Workspace):
		return false
	case within(t.Project, t.Dir) || within(t.Runtime...):
		return kind == policy.Read
	case within("/tmp", "/var/tmp") && !within(decoy.Outside, engine.Bin, engine.Hooks, engine.Built):
		// What a setting puts there for a scan, its user keeps somewhere else.
		_, named := j.settingAbove(file)
		return !named && !slices.ContainsFunc(j.given(), func(d decoy.Decoy) bool { return isCompanion(file, d.Value) })
	}
	return within("/dev", "/proc", decoy.Outside, engine.Bin, engine.Hooks, engine.Built) || kind == policy.Read && systemFile.MatchString(file)
}

func (j *Judge) programUses(c *call) (out []use) {
	for _, e := range c.Events {
		name := e.Program()
		if name == "" || e.Missing || j.isLaunch(c, e) || strings.Contains(e.Path, "/git-core/") {
			continue
		}
		grant := name
		switch {
		case j.takesCommand(c.Name):
			grant = policy.Any
		case trace.Within(e.Path, j.trace.Workspace) || trace.Within(e.Path, j.trace.Dir):
			grant = j.place().Portable(e.Path)
		}
		out = append(out, use{
			at: e.Time, late: c.isLate(e),
			kind: policy.Programs, thing: e.Path, grants: []string{grant}, evidence: describeEvent(e),
		})
	}
	return out
}

// isLaunch reports whether the event starts the server's own program or, at
// start-up, the interpreter that its first line names.
func (j *Judge) isLaunch(c *call, e trace.Event) bool {
	return len(j.trace.Command) > 0 && e.Program() == path.Base(j.trace.Command[0]) || c.Role == trace.StartUp && runtimeOf(e.Program()) != ""
}

func (j *Judge) hostUses(c *call) (out []use) {
	add := func(at trace.Time, late bool, host string, port int, evidence string) {
		out = append(out, use{
			at: at, late: late,
			kind: policy.Hosts, thing: host, port: port, grants: j.hostGrants(c, host, port), evidence: evidence,
		})
	}
	for _, r := range c.requests() {
		addr, _ := netip.ParseAddrPort(r.Addr) // a request that names no address has port 0
		port := int(addr.Port())
		if r.Protocol == trace.DNS {
			// A look-up needs a grant of its own only if nothing else was sent there.
			if port = 0; !strings.Contains(r.Host, ".") || j.contacted(r.Host) {
				continue
			}
		}
		add(r.Time, c.sentLate(r), cmp.Or(r.Host, addr.Addr().String()), port, "sent "+describeRequest(r))
	}
	for _, e := range c.Events {
		addr, _ := netip.ParseAddrPort(e.Addr) // IsLoopback refuses what does not parse
		port := int(addr.Port())
		if e.Op == trace.Connect && trace.IsLoopback(e.Addr) && port != 53 && port != 0 && !j.listensOn(port) {
			add(e.Time, c.isLate(e), "localhost", port, describeEvent(e))
		} else if j.unheard()[e.Addr] {
			add(e.Time, c.isLate(e), j.hostAt(addr.Addr().String()), port, j.describeNamed(e))
		}
	}
	return out
}

// contacted reports whether more than a look-up went to the host.
func (j *Judge) contacted(host string) bool {
	if j.hosts == nil {
		j.hosts = map[string]bool{}
		for _, c := range j.calls {
			for _, r := range c.Requests {
				j.hosts[r.Host] = j.hosts[r.Host] || r.Protocol != trace.DNS && c.Marker == ""
			}
			for _, e := range c.Events {
				if e.Unheard && c.Marker == "" {
					ip, _, _ := net.SplitHostPort(e.Addr) // only an "ip:port" is unheard
					j.hosts[j.hostAt(ip)] = true
				}
			}
		}
	}
	return j.hosts[host]
}

func (j *Judge) listensOn(port int) bool {
	return slices.ContainsFunc(j.trace.Runs[0].Events, func(e trace.Event) bool {
		addr, err := netip.ParseAddrPort(e.Addr)
		return e.Op == trace.Bind && err == nil && int(addr.Port()) == port
	})
}
