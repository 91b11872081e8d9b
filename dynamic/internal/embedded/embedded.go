// Package embedded finds the texts that a server hands to an interpreter which does not run in
// the sandbox, such as a remote shell or a database. It reads each far enough to tell whether
// a marker stands there as data or as syntax.
package embedded

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/programs"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Language is what a text is written in.
type Language string

// The languages.
const (
	// Shell is that of another machine or a container.
	Shell       Language = "a remote shell"
	SQL         Language = "SQL"
	MySQL       Language = "MySQL"
	GraphQL     Language = "GraphQL"
	MongoDB     Language = "MongoDB"
	Where       Language = "MongoDB's JavaScript"
	Pattern     Language = "MongoDB's regular expressions"
	AppleScript Language = "AppleScript"
	JXA         Language = "JavaScript for Automation"
	PowerShell  Language = "PowerShell"
	// BracketSQL is that of SQLite and SQL Server, where square brackets quote a name.
	BracketSQL Language = "SQL with names in brackets"
	// Header is the head of a mail or of an HTTP request, or a command of SMTP or IMAP.
	Header Language = "a header"
)

// Dialects are the languages that are SQL.
var Dialects = []Language{SQL, MySQL, BracketSQL}

// Text is one piece of source.
type Text struct {
	Language Language
	Source   string
}

// In returns the texts in an activity's command lines, inputs and requests that hold the marker.
func In(a trace.Activity, marker string) (texts []Text) {
	for _, e := range a.Events {
		if e.Op == trace.Exec && !e.Missing {
			texts = append(texts, inCommand(e.Args, a, 0)...)
		}
		if e.Input != "" {
			texts = append(texts, inInput(programs.InputOf(e.Args), strings.Join(e.Args, " "), e.Input)...)
		}
	}
	for _, r := range a.Requests {
		texts = append(texts, inRequest(r)...)
	}
	return slices.DeleteFunc(texts, func(t Text) bool { return !strings.Contains(t.Source, marker) })
}

// WrittenIn is In for the texts in one of the languages.
func WrittenIn(a trace.Activity, marker string, languages ...Language) []Text {
	return slices.DeleteFunc(In(a, marker), func(t Text) bool { return !slices.Contains(languages, t.Language) })
}

// Changed returns the first text in one of the languages in which the marker is syntax.
func Changed(a trace.Activity, marker string, languages ...Language) (Text, bool) {
	for _, text := range WrittenIn(a, marker, languages...) {
		if text.HasSyntax(marker) {
			return text, true
		}
	}
	return Text{}, false
}

// HasSyntax reports whether the marker plays the part that the language's probes give it: a
// command, a function, a field, an operator's value, a group or a header.
func (t Text) HasSyntax(marker string) bool {
	switch t.Language {
	case Shell:
		return runsInShell(t.Source, marker)
	case GraphQL:
		return namesArgument(t.Source, marker)
	case MongoDB:
		return comparesUnequal(t.Source, marker)
	case Pattern:
		return strings.Contains(escapedCharacter.ReplaceAllString(t.Source, ""), "("+marker)
	case PowerShell:
		return runsInPowerShell(t.Source, marker)
	case Header:
		return strings.Contains(t.Source, "\n"+HeaderPrefix+marker+":")
	}
	return strings.Contains(t.Code(), marker+"(")
}

// HeaderPrefix starts the name of a probe's header. The digit keeps a marker after it in lower case.
const HeaderPrefix = "X-0"
