package gate

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/rules"
)

// This file compares findings with a baseline of version 1 or before. The scans that
// wrote those recorded no causes and graded some things otherwise, and code that has
// not changed must not turn red for that.

func (b *baselineServer) knowsWithoutCauses(f rules.Finding, p rules.Part) bool {
	if b.sawAsHarmless(f, p) || b.neverStartedItSo(f) {
		return true
	}
	return slices.ContainsFunc(b.results, func(r result) bool {
		// Version 1 graded and named some poisoned texts otherwise.
		if isSameText(r.rule(), r.Properties.Definition, f) && r.Properties.Tool == clip(f.Tool) {
			return true
		}
		return r.rule() == f.Rule && b.matchesWithoutCauses(r, f, p)
	})
}

func (b *baselineServer) matchesWithoutCauses(r result, f rules.Finding, p rules.Part) bool {
	had := r.Properties
	otherSubject := f.Subject != "" && had.Subject != clip(f.Subject)
	otherText := b.Version > 0 && !f.IsAboutText(had.Definition)
	if otherSubject || otherText {
		return false
	}
	if !r.isOfTool(f) {
		return b.blamedAnotherTool(r, f, p)
	}
	// Those scans let a confirmed finding stand for every flow of its rule and tool.
	isFlow := f.Confidence == rules.Likely && len(f.Flow) > 0
	if had.Confidence == rules.Confirmed && isFlow {
		return true
	}
	// They named only the gravest arguments.
	if had.Severity > p.Severity && f.Severity > p.Severity {
		return true
	}
	// Reports from before version 1 name one argument only.
	sameLead := b.Version == 0 && had.Argument == f.Argument
	sameArgument := had.Argument == p.Argument || slices.Contains(had.OtherArguments, p.Argument) || sameLead
	return sameArgument && r.wasAsGrave(f, p)
}

// blamedAnotherTool reports whether the result is the finding's deferred work, which
// those scans put down to the tool that came next.
func (b *baselineServer) blamedAnotherTool(r result, f rules.Finding, p rules.Part) bool {
	if !mayOutliveCall(f) {
		return false
	}
	wasListed := b.observed != nil && len(b.observed.Pins[f.Tool]) > 0
	sameSource := f.Provenance == nil || r.Properties.Provenance.Source == clip(f.Provenance.Source)
	return wasListed && sameSource && r.Properties.Severity >= p.Severity
}

func (r result) wasAsGrave(f rules.Finding, p rules.Part) bool {
	had := r.Properties
	if had.Severity >= p.Severity {
		return true
	}
	// Those scans lowered a flow whose probes failed. If one now succeeds, the line must be the same.
	wasLowered := had.Confidence == rules.Likely && had.Severity == rules.Low && had.Argument != ""
	sameLine := len(r.Locations) > 0 && r.Locations[0].PhysicalLocation.Region.StartLine == p.Location.Line
	return wasLowered && (f.Confidence == rules.Likely || sameLine)
}

// sawAsHarmless reports whether a scan of version 1 saw the very thing done, and took it
// for the server's own business.
func (b *baselineServer) sawAsHarmless(f rules.Finding, p rules.Part) bool {
	if f.Rule != rules.CapabilityViolation || b.observed == nil || p.Cause == "" {
		return false
	}
	grants := b.observed.Tools[f.Tool].Grants
	grants.Add(b.observed.Server)
	return slices.ContainsFunc(slices.Concat(grants.Read, grants.Write, grants.Programs), func(seen string) bool {
		seen = strings.TrimSuffix(seen, "/")
		inGuardedDirectory := policy.Guarded(seen) && paths.SlashHolds(seen, p.Cause)
		return seen == p.Cause || inGuardedDirectory
	})
}

// neverStartedItSo reports whether the finding needs a mode, which scans of version 1 did not try.
// They did read the source, so a flow that they lack is new all the same.
func (b *baselineServer) neverStartedItSo(f rules.Finding) bool {
	wasScanned := b.Server != ""
	if f.Mode == "" || !wasScanned {
		return false
	}
	wasRead := slices.ContainsFunc(b.results, func(r result) bool { return r.rule() == f.Rule && r.isOfTool(f) })
	return len(f.Flow) == 0 || wasRead
}
