package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/mcpscan/mcpscan/rules"
)

// WriteRule explains one rule in the terminal.
func WriteRule(w io.Writer, rule rules.Rule, style Style) error {
	p := newPrinter(style)
	p.line(p.paint(bold, rule.ID+": "+rule.Title))
	facts := []string{"OWASP " + rule.OWASP}
	for _, cwe := range rule.CWE {
		facts = append(facts, fmt.Sprintf("CWE-%d", cwe))
	}
	p.line(p.paint(severityColour(rule.Severity), rule.Severity.String()), p.paint(dim, ", "+strings.Join(facts, ", ")))
	for _, text := range []string{rule.Description, rule.Grading} {
		p.gap()
		p.wrapped("", 0, none, text)
	}
	p.heading(bold, "Fix")
	p.wrapped("  ", 2, none, rule.Fix)
	example := func(c colour, title, code string) {
		p.heading(c, title)
		for line := range strings.SplitSeq(code, "\n") {
			p.line("  ", p.paint(none, line))
		}
	}
	example(red, "Before", rule.Example.Flawed)
	example(green, "After", rule.Example.Fixed)
	return p.flush(w)
}

// RuleHelp explains one rule in Markdown, without a heading.
func RuleHelp(rule rules.Rule) string {
	var p page
	fmt.Fprintf(&p.Builder, "%s\n\n%s\n\n**Fix.** %s\n\nBefore:\n", rule.Description, rule.Grading, rule.Fix)
	p.code(rule.Example.Language, strings.Split(rule.Example.Flawed, "\n")...)
	p.WriteString("\nAfter:\n")
	p.code(rule.Example.Language, strings.Split(rule.Example.Fixed, "\n")...)
	p.WriteString("\nSee ")
	for _, cwe := range rule.CWE {
		fmt.Fprintf(&p.Builder, "[CWE-%d](https://cwe.mitre.org/data/definitions/%[1]d.html), ", cwe)
	}
	fmt.Fprintf(&p.Builder, "OWASP %s.\n", rule.OWASP)
	return p.String()
}

const rulesIntroduction = `# Rules

<!-- Generated from the rules package. Change the catalogue, not this page. -->

` + "`mcpscan explain RULE`" + ` prints any entry below.

A finding is *confirmed* when it was seen in a run, *likely* when a data flow or a
definition shows it, and *possible* when only a signature matched. Its severity can
differ from its rule's default; in SARIF its id is then ` + "`RULE/SEVERITY`" + `.

| Rule | Default severity | Meaning |
|---|---|---|
`

// WriteRulesPage writes the manual's page of rules.
func WriteRulesPage(w io.Writer) error {
	var b strings.Builder
	b.WriteString(rulesIntroduction)
	for _, rule := range rules.All() {
		fmt.Fprintf(&b, "| [%s](#%[1]s) | %s | %s |\n", rule.ID, rule.Severity, rule.Title)
	}
	for _, rule := range rules.All() {
		fmt.Fprintf(&b, "\n## %s\n\n**%s.** Default severity: %s.\n\n", rule.ID, rule.Title, rule.Severity)
		b.WriteString(RuleHelp(rule))
	}
	_, err := io.WriteString(w, b.String())
	return err
}
