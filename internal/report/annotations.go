package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

var (
	commandData     = strings.NewReplacer("%", "%25")
	commandProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// WriteAnnotations writes the workflow commands that make GitHub mark new findings
// in a pull request. Those from failFrom up are errors.
func WriteAnnotations(w io.Writer, r *Report, failFrom rules.Severity) error {
	var b strings.Builder
	for _, f := range r.Fresh() {
		if !isNote(f) {
			b.WriteString(annotation(f, failFrom))
		}
	}
	for _, why := range r.Incomplete {
		fmt.Fprintf(&b, "::error title=mcpscan%%3A incomplete scan::%s\n", annotationText(r.Server+": "+why))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func annotation(f rules.Finding, failFrom rules.Severity) string {
	level := "warning"
	if f.Severity >= failFrom {
		level = "error"
	}
	lines := []string{annotationText(f.Message)}
	for _, evidence := range f.Evidence[:min(len(f.Evidence), maxItems)] {
		lines = append(lines, annotationText(evidence))
	}
	file := commandProperty.Replace(safe.Line(f.Location.File))
	line := max(f.Location.Line, 1)
	endLine := max(f.Location.EndLine, line)
	return fmt.Sprintf("::%s file=%s,line=%d,endLine=%d,title=mcpscan%%3A %s %s::%s\n",
		level, file, line, endLine, f.Severity, f.Rule, strings.Join(lines, "%0A"))
}

// annotationText escapes a text. It leaves no line end and no marker of another command.
func annotationText(text string) string {
	return commandData.Replace(safe.Line(safe.Clip(text, maxText)))
}
