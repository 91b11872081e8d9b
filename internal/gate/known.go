package gate

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

// This file decides which findings are old: those whose every part the baseline has.

// mark returns the finding with Known set if it is old. If only something less grave
// is new about it, that is a finding of its own.
func (e *earlier) mark(f rules.Finding) []rules.Finding {
	var old, fresh []rules.Part
	var names []string
	for _, p := range f.Split() {
		if f.Known || e.knows(f, p) {
			old = append(old, p)
		} else {
			fresh, names = append(fresh, p), append(names, p.Name())
		}
	}
	if len(old) == 0 || len(fresh) == 0 {
		f.Known = len(fresh) == 0
		return []rules.Finding{f}
	}
	addition := f.With(fresh)
	if addition.Severity == f.Severity {
		f.Message += " New since the baseline: " + report.Some(slices.Compact(names), 5) + "."
		return []rules.Finding{f}
	}
	f = f.With(old)
	f.Known = true
	if addition.Fingerprint() == f.Fingerprint() {
		addition.Instance += " added"
	}
	return []rules.Finding{f, addition}
}

// knows reports whether the baseline has the part, as bad as it is now.
func (e *earlier) knows(f rules.Finding, p rules.Part) bool {
	if e.Version < report.StandingVersion && e.excused(f, p) {
		return true
	}
	return slices.ContainsFunc(e.results, func(r result) bool {
		rule, _, _ := strings.Cut(r.RuleID, "/")
		if e.Version < report.StandingVersion {
			// Version 1 graded and named some poisoned texts otherwise.
			sameText := isSameText(rule, r.Properties.Definition, f) && r.Properties.Tool == clip(f.Tool)
			return sameText || rule == f.Rule && e.knewWithoutCauses(r, f, p)
		}
		covers := func(had report.Part) bool { return r.covers(had, report.Stored(p)) }
		return rule == f.Rule && r.isAbout(f) && r.isOf(f) && slices.ContainsFunc(r.Properties.Parts, covers)
	})
}

func (r result) covers(had, now report.Part) bool {
	// Reading cannot name a file as the run does.
	ran := r.Properties.Confidence == rules.Confirmed
	onlyReadNow := ran && (now.Cause == "" || now.Cause == rules.WholeEnvironment && rules.ShowsEnvironment(len(r.Properties.Parts)))
	sameCause := had.Cause == now.Cause || had.Cause == "" || had.Cause == rules.WholeEnvironment || onlyReadNow
	return had.Argument == now.Argument && sameCause && had.Severity >= now.Severity
}

// orderRules are the two names under which an order in a definition is reported.
var orderRules = []string{rules.ToolPoisoning, rules.ToolShadowing}

// isSameText reports whether a stored rule and digest name the definition that the finding is about.
func isSameText(rule, digest string, f rules.Finding) bool {
	sameRule := rule == f.Rule || slices.Contains(orderRules, rule) && slices.Contains(orderRules, f.Rule)
	return sameRule && digest != "" && f.IsAboutText(digest)
}

func clip(text string) string { return safe.Clip(text, 1000) } // as SARIF has them

// isAbout reports whether the result has the finding's subject and text.
func (r result) isAbout(f rules.Finding) bool {
	return r.Properties.Subject == clip(f.Subject) && f.IsAboutText(r.Properties.Definition)
}

// isOf reports whether the result is of the finding's tool. Work that is put off for
// long may be traced to its tool in one scan, and only to the server in another.
func (r result) isOf(f rules.Finding) bool {
	eitherIsServer := r.Properties.Tool == "" || f.Tool == ""
	return r.Properties.Tool == clip(f.Tool) || eitherIsServer && mayOutliveCall(f)
}

func mayOutliveCall(f rules.Finding) bool {
	return f.Rule == rules.SecretExfiltration || f.Rule == rules.CapabilityViolation
}

// knewWithoutCauses is knows for a baseline of version 1 or before. The scans that
// wrote those recorded no causes and graded some things otherwise, and code that has
// not changed must not turn red for that.
func (e *earlier) knewWithoutCauses(r result, f rules.Finding, p rules.Part) bool {
	had := r.Properties
	if had.Subject != clip(f.Subject) && f.Subject != "" || e.Version > 0 && !f.IsAboutText(had.Definition) {
		return false
	}
	if !r.isOf(f) {
		// They blamed deferred work on the tool that came next.
		wasListed := e.observed != nil && len(e.observed.Pins[f.Tool]) > 0
		sameSource := f.Provenance == nil || had.Provenance.Source == clip(f.Provenance.Source)
		return mayOutliveCall(f) && wasListed && sameSource && had.Severity >= p.Severity
	}
	// They let a confirmed finding stand for every flow of its rule and tool.
	if had.Confidence == rules.Confirmed && f.Confidence == rules.Likely && len(f.Flow) > 0 {
		return true
	}
	// They lowered a flow whose probes failed. If one now succeeds, the line must be the same.
	lowered := had.Confidence == rules.Likely && had.Severity == rules.Low && had.Argument != ""
	sameLine := len(r.Locations) > 0 && r.Locations[0].PhysicalLocation.Region.StartLine == p.Location.Line
	asGrave := had.Severity >= p.Severity || lowered && (f.Confidence == rules.Likely || sameLine)
	// Reports from before version 1 name one argument only.
	sameArgument := had.Argument == p.Argument || slices.Contains(had.OtherArguments, p.Argument) || e.Version == 0 && had.Argument == f.Argument
	// They named only the gravest arguments.
	return asGrave && sameArgument || had.Severity > p.Severity && f.Severity > p.Severity
}

// excused reports whether a scan of version 1 saw the very thing done, and took it for
// the server's own business.
func (e *earlier) excused(f rules.Finding, p rules.Part) bool {
	if f.Rule != rules.CapabilityViolation || e.observed == nil || p.Cause == "" {
		return false
	}
	grants := e.observed.Tools[f.Tool].Grants
	grants.Add(e.observed.Server)
	return slices.ContainsFunc(slices.Concat(grants.Read, grants.Write, grants.Programs), func(seen string) bool {
		seen = strings.TrimSuffix(seen, "/")
		return seen == p.Cause || policy.Guarded(seen) && strings.HasPrefix(p.Cause, seen+"/")
	})
}
