// Package taint is what the Go and script evaluators share: the marks that a
// followed value carries, the kinds of sink, and the grading of a value at a sink.
//
// An evaluator works out what reaches a call and what has happened to it on the
// way. Whether that is a flaw, how grave it is and how it is worded are decided
// here, so that the same code gets the same finding in every language.
package taint

import (
	"slices"
	"strings"
)

// A shape is text that is partly known. These characters stand for the rest.
const (
	// Hole stands for any unknown text.
	Hole = "\x00"
	// Input stands for text that the tool's caller chose, where an evaluator tells that apart.
	Input = "\x01"
	// WorkingDirectory is the shape of the current directory, which is no root to stay under.
	WorkingDirectory = Hole + "."
)

// MaxShape is the length from which an evaluator may have cut out the middle of a shape.
const MaxShape = 240

// Marks say what has happened to a followed value.
type Marks uint64

// The marks.
const (
	SafeShell   Marks = 1 << iota // it holds no shell syntax
	SafeOption                    // it does not start with a dash
	SafeCode                      // it cannot become code
	SafeSQL                       // it cannot change a statement
	SafePath                      // it stays inside its directory
	SafeHost                      // it names no host but those allowed
	SafeSegment                   // it stays within its part of a URL
	SafeSecret                    // it is not, or no longer, a credential

	NoDots              // it has no ".." segment
	NotAbsolute         // it is not an absolute path
	AcceptsAbsolute     // the code lets an absolute path by, and checks only others
	SingleQuotesEscaped // it cannot end the single quotes that it is put in
	Backslashed         // its single quotes are escaped in a way that a shell does not honour
	ShellQuoted         // it is quoted as one word of a command line
	QuotedWithText      // it was quoted together with the text before it
	QuotedTwice         // it was quoted or escaped, and then quoted again
	PatternEscaped      // it is plain text in a regular expression

	BrokenShell      // it passed a check that lets some shell syntax through
	BrokenPath       // it passed a check that does not keep it in its directory
	BrokenHost       // it passed a check on part of a host's name
	LiteralHostCheck // it passed a check on how a private host is spelled
	Doubtful         // it passed through something that may or may not have made it safe

	Rewritten       // it went through a table of replacements that was not read
	MayBeLauncher   // it is on a list of programs of which one starts others
	MindsLineBreaks // the tool looks for line breaks in it
	MindsQuotes     // the tool looks for double quotes in it
	MindsOptions    // the tool looks for an option or a subcommand in it
	MindsType       // the tool tests its type
	MindsSelect     // the tool looks for SELECT in it
	MindsOpenings   // the tool looks for WITH, EXPLAIN or PRAGMA in it
	MindsWrites     // the tool looks for DELETE in it
	MindsCapitals   // the tool looks in it for a word in capitals, as the end of a here-document is
	MindsCatalogue  // the tool looks it up among the database's tables or columns

	Whole      // it is the value itself, so a field of it is a field of its origin
	Fragment   // it is a part, so a check on it says little about the rest
	Joined     // it is put below a fixed directory
	Anchorable // an absolute path would replace the root it was joined to
	Normalised // its dot segments have been resolved
	Relative   // it is the way from another path to this one
	ParsedURL  // it is a parsed URL
	HostPart   // it is a URL's host
	ParentPart // it is a path's directory

	// SafeAll is for an argument that can do no harm at any sink.
	SafeAll = SafeShell | SafeOption | SafeCode | SafeSQL | SafePath | SafeHost | SafeSegment
	// Broken is any of the checks that can be passed.
	Broken = BrokenShell | BrokenPath | BrokenHost | LiteralHostCheck
	// LocalPath is for a path that stays inside its directory for want of a way out.
	LocalPath = NoDots | NotAbsolute
)

// Has reports whether any of the given marks is set.
func (m Marks) Has(some Marks) bool { return m&some != 0 }

// HasAll reports whether each of the given marks is set.
func (m Marks) HasAll(all Marks) bool { return m&all == all }

// isUnjudged reports whether a check was seen on the way, and no fault was found with it.
func (m Marks) isUnjudged() bool { return m.Has(Doubtful) && !m.Has(Broken) }

func (m Marks) isSafePath() bool { return m.Has(SafePath) || m.HasAll(LocalPath) }

// Source says where a followed value comes from.
type Source uint8

// The sources. Those from FromEnvironment on give credentials.
const (
	FromArgument     Source = iota
	FromToolName            // the name that a handler of all tools is told
	FromNamedFile           // the content of a file that an argument names
	FromReply               // what an upstream answered
	FromReplyAddress        // an address in that answer
	FromArchive             // the name of an entry
	FromArchiveLink         // what an entry holds or links to
	FromEnvironment         // all of it, or a variable that the caller chooses
	FromVariable
	FromPrivateFile
)

// IsSecret reports whether the source gives a credential.
func (s Source) IsSecret() bool { return s >= FromEnvironment }

// IsOutsideName reports whether a followed value from this source is a name that a third party chose.
func (s Source) IsOutsideName() bool { return s >= FromReply && s <= FromArchiveLink }

var quotesToHoles = strings.NewReplacer(`"`, Hole, "'", Hole)

// QuotedForShell gives the shape of text that has been quoted as one word, where quotes are plain characters.
func QuotedForShell(shape string) string { return quotesToHoles.Replace(shape) }

// NamesPrivateHost reports whether a constant or pattern is one that a list of forbidden hosts would hold.
func NamesPrivateHost(text string) bool {
	text = strings.ReplaceAll(text, `\`, "")
	spellings := []string{"localhost", "127.", "169.254", "192.168", "::1"}
	return slices.ContainsFunc(spellings, func(spelling string) bool { return strings.Contains(text, spelling) })
}

// Forbidding is what a check shows by finding that text does not contain the needle.
func Forbidding(needle string) Marks {
	isLongList := len(needle) > 3 && strings.Contains(needle, "$") && strings.Contains(needle, ";")
	switch {
	case strings.Contains(needle, ".."):
		return NoDots
	case needle == "/":
		return SafePath
	case needle == "$" || needle == "$(" || isLongList:
		return Doubtful | BrokenShell // a list that thinks of substitution may be complete
	case len(needle) <= 2 && strings.ContainsAny(needle, ";|&`"):
		return BrokenShell
	case NamesPrivateHost(needle):
		return LiteralHostCheck
	}
	return 0
}
