package hint

import (
	"bytes"
	"unicode/utf8"

	"github.com/mcpscan/mcpscan/rules"
)

// Source is a file that was read.
type Source struct {
	Path string
	Text []byte
}

// Mention finds the first string literal that is exactly the name or, for a
// variable, its first use as a property of the environment.
func (h Hints) Mention(name string) rules.Location {
	if name == "" {
		return rules.Location{}
	}
	for _, source := range h.Sources {
		for _, literal := range []string{`"` + name + `"`, "'" + name + "'", "`" + name + "`", "env." + name} {
			before, _, found := bytes.Cut(source.Text, []byte(literal))
			if !found {
				continue
			}
			line := 1 + bytes.Count(before, []byte("\n"))
			column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
			end := column + utf8.RuneCountInString(literal)
			return rules.Location{File: source.Path, Line: line, Column: column, EndLine: line, EndColumn: end}
		}
	}
	return rules.Location{}
}
