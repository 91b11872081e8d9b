// Package programs says what common programs do with their words and their standard input: which are
// interpreters, and which start another. Reading and the run both go by it.
package programs

import (
	"path"
	"slices"
	"strings"
)

// Kind says what a program is for.
type Kind uint8

// The kinds. All but an interpreter start the command that follows their own words.
const (
	Unknown     Kind = iota
	Interpreter      // it runs a text
	Wrapper          // the command runs on the same machine
	Container        // the command runs in a container or a virtual machine
	Remote           // the words are joined, and a shell on another machine runs them
)

// Language is what an interpreter reads.
type Language uint8

// The languages.
const (
	None Language = iota
	Shell
	SQL
	MySQL
	BracketSQL // that of SQLite and SQL Server, where square brackets quote a name
	AppleScript
	PowerShell
	Mail
)

// IsSQL reports whether the language is a dialect of SQL.
func (l Language) IsSQL() bool { return l == SQL || l == MySQL || l == BracketSQL }

// Role is what a word means to a program.
type Role string

// The roles.
const (
	Verb        Role = "verb"    // the subcommand that starts a command
	NamesInput  Role = "input"   // the text comes from standard input, whatever follows
	OpensInput  Role = "opens"   // standard input is read, or passed on
	ClosesInput Role = "closes"  // the program has other work than its input
	TakesValue  Role = "valued"  // the next word is its value
	TakesLine   Role = "line"    // the next word is a command line
	Switch      Role = "switch"  // it changes none of that
	Operand     Role = "operand" // any other word
)

// Rule gives a role to the words that match one of its patterns. These are a shell's, parted by spaces.
type Rule struct {
	Role     Role
	Patterns string
}

// Program is a row of the table.
type Program struct {
	// Names are parted by spaces.
	Names    string
	Kind     Kind
	Language Language
	// StatementOptions are those with which a database's client takes a statement.
	StatementOptions string
	// Operands is how many stand before the command, or the most with which an interpreter reads its input.
	Operands int
	// IsClosed is set when it uses its input only if a word asks for that.
	IsClosed bool
	rules    []Rule
}

// Named returns what is known of a program, given by name or by path.
func Named(program string) Program { return byName[strings.TrimSuffix(path.Base(program), ".exe")] }

var byName = func() map[string]Program {
	programs := map[string]Program{}
	for _, p := range All() {
		for name := range strings.FieldsSeq(p.Names) {
			programs[name] = p
		}
	}
	return programs
}()

// Rules returns the program's rules, of which the first that matches a word counts.
func (p Program) Rules() []Rule { return append(slices.Clip(p.rules), Rule{Switch, "-*"}) }

// NeedsVerb reports whether the program starts a command only under one of its subcommands.
func (p Program) NeedsVerb() bool {
	return slices.ContainsFunc(p.rules, func(r Rule) bool { return r.Role == Verb })
}

// RoleOf says what a word means to the program.
func (p Program) RoleOf(word string) Role {
	word = strings.ReplaceAll(word, "/", "_") // A shell's star matches a slash too.
	for _, rule := range p.Rules() {
		for pattern := range strings.FieldsSeq(rule.Patterns) {
			if matches, _ := path.Match(pattern, word); matches { // A test holds the patterns to be valid.
				return rule.Role
			}
		}
	}
	return Operand
}
