package checks

import (
	"fmt"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/rules"
)

func secretExposure() Check { return Check{Rule: rules.SecretExposure, Observe: observeExposures} }

// observeExposures gives one finding for each tool, with a part for each secret.
func observeExposures(in *Input) (verdict Verdict) {
	rule := leakRule{
		id:     rules.SecretExposure,
		covers: func(leak evidence.Leak) bool { return leak.Decoy.Class != decoy.Content },
		grade:  gradeExposure,
		noun:   nameCredentials,
	}
	for _, findings := range rule.findingsByTool(in) {
		var parts []rules.Part
		for _, f := range findings {
			f.Causes = []string{f.Provenance.Source}
			parts = append(parts, f.Split()...)
			if f.Severity >= rules.Medium {
				verdict.Leaked = append(verdict.Leaked, f.Provenance.Source)
			}
		}
		verdict.Findings = append(verdict.Findings, findings[0].With(parts))
	}
	return verdict
}

func gradeExposure(leak evidence.Leak) rules.Severity {
	if leak.Decoy.Class == decoy.Publishable {
		return rules.Info
	}
	return rules.High
}

func nameCredentials(severity rules.Severity, count int) string {
	switch {
	case severity == rules.Info:
		return "a publishable key"
	case count > 1:
		return fmt.Sprintf("%d credentials", count)
	}
	return "a credential"
}
