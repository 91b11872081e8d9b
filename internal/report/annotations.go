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
	// safe.Line leaves no line end and no marker of another command.
	data := func(text string) string { return commandData.Replace(safe.Line(safe.Clip(text, maxText))) }
	for _, f := range r.Fresh() {
		if isNote(f) {
			continue
		}
		level, at := "warning", f.Location
		if f.Severity >= failFrom {
			level = "error"
		}
		lines := []string{data(f.Message)}
		for _, evidence := range f.Evidence[:min(len(f.Evidence), maxItems)] {
			lines = append(lines, data(evidence))
		}
		fmt.Fprintf(&b, "::%s file=%s,line=%d,endLine=%d,title=mcpscan%%3A %s %s::%s\n",
			level, commandProperty.Replace(safe.Line(at.File)), max(at.Line, 1), max(at.EndLine, at.Line, 1), f.Severity, f.Rule, strings.Join(lines, "%0A"))
	}
	for _, why := range r.Incomplete {
		fmt.Fprintf(&b, "::error title=mcpscan%%3A incomplete scan::%s\n", data(r.Server+": "+why))
	}
	_, err := io.WriteString(w, b.String())
	return err
}
