// Package usage lists the files, programs and hosts that a server's ordinary work needs,
// each with the policy entries that would cover it. A policy is written from the uses
// and checked against them, so it is quiet on the server that it was written for.
package usage

import (
	"fmt"
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/ownership"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Use is one thing that a policy must grant for an ordinary call or a phase to do what it did.
type Use struct {
	Call *evidence.Call
	// Late is set when it happened after the call's reply.
	Late bool
	// Tool is the name that its grant goes under, or empty for the server's. Prompts and
	// resources use the server's.
	Tool string
	// Recurs is set when it follows that tool's calls.
	Recurs bool
	Kind   policy.Kind
	// Target is a path or a host as the sandbox had it, and Port that of a host.
	Target string
	Port   int
	// Grants are the portable entries that cover it and its like. There are none
	// for a host that only a decoy names.
	Grants   []string
	Evidence string
	// BreaksReadOnly is set when a tool that is marked as read-only harmed a user's file by it.
	BreaksReadOnly bool

	time trace.Time
}

// IsFile reports whether it reads or writes a file.
func (u Use) IsFile() bool { return u.Kind == policy.Read || u.Kind == policy.Write }

// class names what the use has in common with others that the same grant covers.
func (u Use) class() string { return fmt.Sprint(u.Kind, u.Grants) }

// Usage is all the uses of one recorded server.
type Usage struct {
	Uses []Use
	// strays holds the times of the effects that fell in a call that they were not owed to.
	strays map[trace.Time]bool
}

// IsStray reports whether the effect at that time fell in a call that it was not owed to.
func (u Usage) IsStray(at trace.Time) bool { return u.strays[at] }

// finder finds the uses in a record.
type finder struct {
	record *evidence.Record
	trace  *trace.Trace
	owner  *ownership.Server
	// contacted holds the hosts to which more than a look-up went.
	contacted map[string]bool
}

// Of finds the uses.
func Of(r *evidence.Record, owner *ownership.Server) Usage {
	f := finder{record: r, trace: r.Trace, owner: owner, contacted: contactedHosts(r)}
	var uses []Use
	for _, run := range r.Runs {
		for i, c := range run.Calls {
			isProbing := c.Marker != "" || c.Role == trace.Probe
			isFailedStart := c.Role == trace.StartUp && !ledToListing(run.Trace, run.Calls[i:])
			if isProbing || isFailedStart || c.Role == trace.Install {
				continue
			}
			for _, u := range slices.Concat(f.fileUses(c), f.programUses(c), f.hostUses(c)) {
				if !probe.Markers.MatchString(u.Target) {
					u.Call = c
					uses = append(uses, u)
				}
			}
		}
	}
	return assign(r, uses)
}

// ledToListing reports whether the first of the calls, a start, was followed by a listing.
func ledToListing(run *trace.Run, calls []*evidence.Call) bool {
	return slices.ContainsFunc(run.Listings, func(l trace.Listing) bool {
		return l.Time >= calls[0].Start && (len(calls) == 1 || l.Time <= calls[1].Start)
	})
}

// assign gives each use to its tool or to the server, and drops those that strayed into
// a call from work that has a use of its own.
func assign(r *evidence.Record, uses []Use) Usage {
	seen := r.NewRecurrence(func(c *evidence.Call) bool { return c.Role == trace.Ordinary })
	for _, u := range uses {
		seen.Add(u.class(), u.Call, u.Late)
	}

	type key struct{ tool, class string }
	owned, claimed := map[key]bool{}, map[string]bool{}
	for i := range uses {
		u, class := &uses[i], uses[i].class()
		u.Recurs = !u.Call.IsPhase() && seen.Follows(class, u.Call.Name)
		// The calls that come before the probes are the same in every scan, so what one of
		// them does before its reply need not be seen twice.
		isRepeatable := !u.Call.Probing && seen.CameOnlyInCalls(class)
		if u.Recurs || u.Call.Quiet || isRepeatable {
			owned[key{u.Call.Name, class}] = true
			claimed[class] = true
		}
	}

	usage := Usage{strays: map[trace.Time]bool{}}
	for _, u := range uses {
		isOwn := owned[key{u.Call.Name, u.class()}]
		if isOwn && u.Call.Method == mcp.MethodCallTool {
			u.Tool = u.Call.Name
		}
		if isOwn || !claimed[u.class()] {
			usage.Uses = append(usage.Uses, u)
		} else {
			usage.strays[u.time] = true
		}
	}
	return usage
}
