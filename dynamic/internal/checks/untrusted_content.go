package checks

import (
	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/rules"
)

func untrustedContent() Check { return Check{Rule: rules.UntrustedContent, Observe: observeContent} }

// observeContent gives one finding for each tool. It has no parts, since which content
// came back is the caller's choice.
func observeContent(in *Input) (verdict Verdict) {
	rule := leakRule{
		id:     rules.UntrustedContent,
		covers: func(leak evidence.Leak) bool { return leak.Decoy.Class == decoy.Content },
		grade:  gradeContent,
		noun:   func(rules.Severity, int) string { return "outside content" },
	}
	for _, findings := range rule.findingsByTool(in) {
		verdict.Findings = append(verdict.Findings, findings[0])
	}
	return verdict
}

func gradeContent(leak evidence.Leak) rules.Severity {
	if leak.Output.IsPrompt {
		return rules.Medium
	}
	return rules.Info
}
