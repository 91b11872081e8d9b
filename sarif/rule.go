package sarif

import (
	"fmt"
	"strings"

	"github.com/owenrumney/go-sarif/v2/sarif"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/rules"
)

// securitySeverities holds a score inside each of GitHub's bands. Info has none,
// so that a note is not counted as a vulnerability.
var securitySeverities = map[rules.Severity]string{
	rules.Low: "3.0", rules.Medium: "5.5", rules.High: "8.0", rules.Critical: "9.5",
}

func level(s rules.Severity) string {
	switch {
	case s >= rules.High:
		return "error"
	case s == rules.Medium:
		return "warning"
	}
	return "note"
}

// ruleOf returns a finding's rule at the finding's severity, and its id in SARIF.
// GitHub reads severity from the rule, so each severity needs an id of its own.
func ruleOf(f rules.Finding) (rule rules.Rule, id string) {
	rule, known := rules.Lookup(f.Rule)
	if !known {
		rule = rules.Rule{ID: f.Rule, Title: f.Rule, Description: "This rule is not in mcpscan's catalogue."}
	}
	id = rule.ID
	if rule.Severity != f.Severity {
		id += "/" + f.Severity.String()
	}
	rule.Severity = f.Severity
	return rule, id
}

func newDescriptor(id string, rule rules.Rule) *sarif.ReportingDescriptor {
	tags := []string{"mcp"}
	properties := sarif.Properties{}
	if score, ok := securitySeverities[rule.Severity]; ok {
		properties["security-severity"] = score
		tags = append(tags, "security")
	} else {
		properties["problem.severity"] = "recommendation"
	}
	for _, cwe := range rule.CWE {
		tags = append(tags, fmt.Sprintf("external/cwe/cwe-%03d", cwe))
	}
	help := sarif.NewMultiformatMessageString(rule.Description)
	if rule.Fix != "" {
		tags = append(tags, "external/owasp/"+rule.OWASP)
		help.Text = new(rule.Description + " " + rule.Grading + "\n\nFix: " + rule.Fix)
		help.Markdown = new(report.RuleHelp(rule))
	}
	properties["tags"] = tags

	return &sarif.ReportingDescriptor{
		ID:                   id,
		Name:                 new(pascalCase(id)),
		ShortDescription:     sarif.NewMultiformatMessageString(rule.Title),
		FullDescription:      sarif.NewMultiformatMessageString(rule.Description),
		Help:                 help,
		DefaultConfiguration: &sarif.ReportingConfiguration{Level: level(rule.Severity)},
		Properties:           properties,
	}
}

func pascalCase(id string) string {
	var name strings.Builder
	for _, word := range strings.FieldsFunc(id, func(r rune) bool { return r == '-' || r == '/' }) {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return name.String()
}
