// Package hardcoded finds credentials that are written into source code.
package hardcoded

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/rules"
)

// secretValue is the kind of a credential that only its variable's name gives away.
const secretValue = "secret value"

// match is a secret's place in a file.
type match struct {
	start, end int
	kind       string
	severity   rules.Severity
}

// Find returns the credentials in one source file. A finding's location spans
// exactly the value, and nothing else in it holds any part of the value.
func (finder *Finder) Find(file string, data []byte) []rules.Finding {
	matches := slices.Concat(privateKeys(data), knownFormats(data), urlPasswords(data), assignments(data))
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.start, b.start) })
	var out []rules.Finding
	at, previousEnd := cursor{data: data, line: 1, column: 1}, 0
	for _, m := range matches {
		if m.start < at.offset {
			continue
		}
		name := nameBefore(data[previousEnd:], m.start-previousEnd)
		if m.kind == urlPassword {
			name = "" // What precedes it is the user.
		}
		if words.Of(name).Has(mockWords) {
			continue
		}
		if m.severity == rules.Medium && isPublic(name) {
			m.severity = rules.Info
		}
		f := rules.Finding{Rule: rules.HardcodedSecret, Severity: m.severity, Confidence: rules.Likely, Subject: m.kind}
		f.Message = fmt.Sprintf("The source holds a credential (%s).", m.kind)
		if name != "" {
			f.Subject += " " + name
			f.Message = fmt.Sprintf("`%s` holds a credential (%s).", name, m.kind)
		}
		if m.severity == rules.Info {
			f.Message += " It appears to be of a kind that is meant to be published."
		}
		chosenByPerson := m.kind == urlPassword || m.kind == secretValue
		f.Instance = finder.identify(credential{f.Subject, string(data[m.start:m.end])}, chosenByPerson)
		f.Causes = []string{f.Instance}
		f.Location.File = file
		f.Location.Line, f.Location.Column = at.advance(m.start)
		f.Location.EndLine, f.Location.EndColumn = at.advance(m.end)
		out, previousEnd = append(out, f), m.end
	}
	return out
}

// cursor turns ascending offsets into positions in one pass.
type cursor struct {
	data                 []byte
	offset, line, column int
}

func (c *cursor) advance(to int) (line, column int) {
	passed := c.data[c.offset:to]
	if i := bytes.LastIndexByte(passed, '\n'); i >= 0 {
		c.line, c.column, passed = c.line+bytes.Count(passed, []byte("\n")), 1, passed[i+1:]
	}
	c.offset, c.column = to, c.column+utf8.RuneCount(passed)
	return c.line, c.column
}
