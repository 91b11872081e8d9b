package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

// junitCase has passed unless it has one of the three outcomes.
type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a test suite for each server. It has a failure for each new finding from
// failFrom up and an error for an incomplete scan, so it is red just when the exit code is not 0.
func WriteJUnit(w io.Writer, failFrom rules.Severity, reports ...*Report) error {
	var all struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	for _, r := range reports {
		all.Suites = append(all.Suites, r.junitSuite(failFrom))
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

func (r *Report) junitSuite(failFrom rules.Severity) junitSuite {
	suite := junitSuite{Name: junitLine(r.Server), Time: fmt.Sprintf("%.3f", r.Duration.Seconds())}
	suite.add(r.scanCase())
	for _, f := range r.Findings {
		suite.add(findingCase(f, failFrom))
	}
	if lines := r.unexamined(); len(lines) > 0 {
		suite.add(junitCase{Name: "not examined", Skipped: outcomeOf(lines...)})
	}
	return suite
}

func (s *junitSuite) add(c junitCase) {
	c.Class = s.Name
	s.Cases = append(s.Cases, c)
	s.Tests++
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

func (r *Report) scanCase() junitCase {
	c := junitCase{Name: "the scan is complete"}
	if len(r.Incomplete) > 0 {
		c.Error = outcomeOf(r.Incomplete...)
	} else if r.NotRun != "" {
		c.Skipped = outcomeOf("the server was not run: " + r.NotRun)
	}
	return c
}

func findingCase(f rules.Finding, failFrom rules.Severity) junitCase {
	// Readers keep only the first case of a name, and follow a case from run to run by its name.
	name := strings.TrimSpace(f.Rule + " " + safe.Clip(toolAndArgument(f), maxName))
	c := junitCase{Name: junitLine(name + " " + f.Fingerprint()[:8]), File: safe.Line(f.Location.File)}
	lines := []string{fmt.Sprintf("%s, %s: %s", f.Severity, f.Confidence, f.Message), "At " + place(f.Location)}
	for _, evidence := range f.Evidence[:min(len(f.Evidence), maxItems)] {
		lines = append(lines, "Evidence: "+evidence)
	}
	if rule, known := rules.Lookup(f.Rule); known {
		lines = append(lines, "Fix: "+rule.Fix)
	}
	outcome := outcomeOf(lines...)
	if f.Reproduce != "" {
		outcome.Text += "\nReproduce: " + safe.Line(f.Reproduce) // Cut short, it would do something else.
	}
	switch {
	case f.Known:
		outcome.Message = "in the baseline: " + outcome.Message
		c.Skipped = outcome
	case f.Severity < failFrom:
		c.Skipped = outcome
	default:
		c.Failure = outcome
	}
	return c
}

// outcomeOf makes the first line the message.
func outcomeOf(lines ...string) *junitOutcome {
	var shown []string
	for _, line := range lines {
		shown = append(shown, junitLine(line))
	}
	return &junitOutcome{Message: shown[0], Text: strings.Join(shown, "\n")}
}

func junitLine(text string) string { return safe.Line(safe.Clip(text, maxText)) }
