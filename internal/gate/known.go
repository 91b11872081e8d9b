package gate

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

// This file decides which findings are old: those whose every part the baseline has.

// mark returns the finding with Known set if it is old. If only something less grave
// is new about it, that is a finding of its own.
func (b *baselineServer) mark(f rules.Finding) []rules.Finding {
	var known, added []rules.Part
	var addedNames []string
	for _, p := range f.Split() {
		if f.Known || b.knows(f, p) {
			known = append(known, p)
			continue
		}
		added = append(added, p)
		addedNames = append(addedNames, p.Name())
	}
	if len(known) == 0 || len(added) == 0 {
		f.Known = len(added) == 0
		return []rules.Finding{f}
	}
	addition := f.With(added)
	if addition.Severity == f.Severity {
		f.Message += " New since the baseline: " + report.Some(slices.Compact(addedNames), 5) + "."
		return []rules.Finding{f}
	}
	f = f.With(known)
	f.Known = true
	if addition.Fingerprint() == f.Fingerprint() {
		addition.Instance += " added"
	}
	return []rules.Finding{f, addition}
}

// knows reports whether the baseline has the part, as bad as it is now.
func (b *baselineServer) knows(f rules.Finding, p rules.Part) bool {
	if b.predatesCauses() {
		return b.knowsWithoutCauses(f, p)
	}
	return slices.ContainsFunc(b.results, func(r result) bool {
		sameFinding := r.rule() == f.Rule && r.isAbout(f) && r.isOfTool(f)
		return sameFinding && r.hasPart(report.Stored(p))
	})
}

// rule returns the id of the result's rule, without the severity that SARIF may add.
func (r result) rule() string {
	rule, _, _ := strings.Cut(r.RuleID, "/")
	return rule
}

func (r result) hasPart(now report.Part) bool {
	return slices.ContainsFunc(r.Properties.Parts, func(had report.Part) bool {
		return had.Argument == now.Argument && had.Severity >= now.Severity && r.coversCause(had.Cause, now.Cause)
	})
}

// coversCause reports whether a cause that the result had includes one that is found now.
func (r result) coversCause(had, now string) bool {
	if had == now || had == "" || had == rules.WholeEnvironment {
		return true
	}
	if r.Properties.Confidence != rules.Confirmed {
		return false
	}
	// What a run showed then may only be read now, and reading cannot name a file or each
	// variable as the run does.
	if now == rules.WholeEnvironment {
		return rules.ShowsEnvironment(len(r.Properties.Parts))
	}
	return now == ""
}

// orderRules are the two names under which an order in a definition is reported.
var orderRules = []string{rules.ToolPoisoning, rules.ToolShadowing}

// isSameText reports whether a stored rule and digest name the definition that the finding is about.
func isSameText(rule, digest string, f rules.Finding) bool {
	bothOrders := slices.Contains(orderRules, rule) && slices.Contains(orderRules, f.Rule)
	sameRule := rule == f.Rule || bothOrders
	return sameRule && digest != "" && f.IsAboutText(digest)
}

// clip cuts a text as it was cut when the baseline was written.
func clip(text string) string { return safe.Clip(text, 1000) }

// isAbout reports whether the result has the finding's subject and text.
func (r result) isAbout(f rules.Finding) bool {
	return r.Properties.Subject == clip(f.Subject) && f.IsAboutText(r.Properties.Definition)
}

// isOfTool reports whether the result is of the finding's tool. Work that is put off for
// long may be traced to its tool in one scan, and only to the server in another.
func (r result) isOfTool(f rules.Finding) bool {
	eitherIsServer := r.Properties.Tool == "" || f.Tool == ""
	return r.Properties.Tool == clip(f.Tool) || eitherIsServer && mayOutliveCall(f)
}

func mayOutliveCall(f rules.Finding) bool {
	return f.Rule == rules.SecretExfiltration || f.Rule == rules.CapabilityViolation
}
