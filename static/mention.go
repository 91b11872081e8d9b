package static

import (
	"bytes"
	"unicode/utf8"

	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/files"
)

// mention finds the first string literal that is exactly the name.
func mention(sources []files.File, name string) rules.Location {
	for _, file := range sources {
		for _, quote := range []string{`"`, "'", "`"} {
			literal := quote + name + quote
			at := bytes.Index(file.Text, []byte(literal))
			if at < 0 || name == "" {
				continue
			}
			before := file.Text[:at]
			line, column := 1+bytes.Count(before, []byte("\n")), 1+utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
			return rules.Location{File: file.Path, Line: line, Column: column, EndLine: line, EndColumn: column + utf8.RuneCountInString(literal)}
		}
	}
	return rules.Location{}
}
