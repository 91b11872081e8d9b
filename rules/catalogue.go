// Package rules is the catalogue of what mcpscan reports, and the type of a finding.
package rules

import (
	"slices"
	"strings"
)

// Rule describes one kind of flaw. The manual, explain and SARIF's help all
// come from it.
type Rule struct {
	ID    string
	Title string
	// Description says what the flaw is, and Grading when it is more or less severe.
	Description, Grading string
	Fix                  string
	// Severity is the default. A finding may have another.
	Severity Severity
	CWE      []int
	// OWASP is an id in the OWASP MCP Top 10, such as "MCP05:2025".
	OWASP string
	// RunsCode is set when the flaw lets a caller run anything, so that whatever else the
	// same argument can do follows from it.
	RunsCode bool
	Example  Example
}

// Example is a few lines with the flaw, and the same lines without it.
type Example struct {
	// Language is the name that Markdown knows it by.
	Language      string
	Flawed, Fixed string
}

// All returns every rule, in the order of the manual.
func All() []Rule {
	return slices.Concat(injectionRules, interpreterRules, accessRules, behaviourRules, sourceRules)
}

// Lookup finds a rule by its id. Given RULE/SEVERITY, as in SARIF, it returns
// the rule with that severity.
func Lookup(id string) (Rule, bool) {
	id, severity, graded := strings.Cut(id, "/")
	for _, rule := range All() {
		if rule.ID != id {
			continue
		}
		if !graded {
			return rule, true
		}
		if err := rule.Severity.UnmarshalText([]byte(severity)); err != nil {
			return Rule{}, false
		}
		return rule, true
	}
	return Rule{}, false
}

// RunsCode reports whether the rule with that id has RunsCode set.
func RunsCode(id string) bool {
	rule, _ := Lookup(id)
	return rule.RunsCode
}

// The OWASP MCP Top 10 entries that rules map to.
const (
	owaspSecrets   = "MCP01:2025"
	owaspScope     = "MCP02:2025"
	owaspPoisoning = "MCP03:2025"
	owaspInjection = "MCP05:2025"
	owaspIntent    = "MCP06:2025"
	owaspAuth      = "MCP07:2025"
)
