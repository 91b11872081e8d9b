// Package shell says what a command line would do, without running it.
package shell

import (
	"io"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxScript is the most that Linux lets "sh -c" be given. It also bounds the parser's depth.
const maxScript = 128 << 10

// Script is what a command line does.
type Script struct {
	// Commands are the simple commands at any depth, and those that they hand on, as
	// "env" and "sh -c" do.
	Commands []Command
	// Reads and Writes are the files of its redirections.
	Reads, Writes []string
	// Values are the words that it assigns or loops over.
	Values []string
	// Variables are the names that it expands.
	Variables []string
	// Broken is set when it is too long, or has a syntax error. What came before the error still counts.
	Broken bool
}

// Command is one simple command.
type Command struct {
	// Words are as the program gets them, except that variables stay as $NAME.
	Words []string
	// Computed is set when the program's name is not known until the line runs.
	Computed bool
	// After is what leads to the command, and Spaced is set when that has a blank beside it.
	After  Joint
	Spaced bool
}

// Name is the command's first word, if it has one.
func (c Command) Name() string {
	if len(c.Words) == 0 {
		return ""
	}
	return c.Words[0]
}

// Joint is what stands before a command.
type Joint int

// The joints. Sequence is any other: the start, a semicolon, && or a keyword.
const (
	Sequence Joint = iota
	NewLine
	Pipe
	Ampersand
	Substitution
	Backquote
)

// Parse reads a command line as Bash does.
func Parse(text string) Script {
	var s Script
	s.read(text, 0)
	return s
}

// IsTooLarge reports whether a script must not be parsed. Nested substitutions take quadratic
// time, and nested brackets could overflow the parser's stack.
func IsTooLarge(text string) bool {
	const mostSubstitutions, mostBrackets = 2000, 20000
	brackets := strings.Count(text, "(") + strings.Count(text, "{")
	return len(text) > maxScript || strings.Count(text, "$(") > mostSubstitutions || brackets > mostBrackets
}

func (s *Script) read(text string, depth int) {
	const deepest = 8
	if depth > deepest || IsTooLarge(text) {
		s.Broken = true
		return
	}
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
		if err != nil {
			s.Broken = true
			continue // the parser may yield its error again, and panics if the loop has ended
		}
		syntax.Walk(statement, func(node syntax.Node) bool {
			s.note(text, node, depth)
			return true
		})
	}
}

func (s *Script) note(text string, node syntax.Node, depth int) {
	switch n := node.(type) {
	case *syntax.ParamExp:
		if n.Param != nil {
			s.Variables = append(s.Variables, n.Param.Value)
		}
	case *syntax.Assign:
		if n.Value != nil {
			s.Values = append(s.Values, fields(n.Value)...)
		}
	case *syntax.ArrayElem:
		if n.Value != nil {
			s.Values = append(s.Values, fields(n.Value)...)
		}
	case *syntax.WordIter:
		for _, item := range n.Items {
			s.Values = append(s.Values, fields(item)...)
		}
	case *syntax.Stmt:
		for _, script := range givenToShell(n) {
			s.read(script, depth+1)
		}
	case *syntax.Redirect:
		switch n.Op {
		case syntax.RdrIn:
			s.Reads = append(s.Reads, fields(n.Word)...)
		case syntax.RdrOut, syntax.AppOut, syntax.RdrInOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll:
			s.Writes = append(s.Writes, fields(n.Word)...)
		}
	case *syntax.CallExpr:
		if len(n.Args) == 0 {
			return
		}
		var c Command
		c.After, c.Spaced = jointBefore(text[:min(int(n.Pos().Offset()), len(text))])
		for _, word := range n.Args {
			c.Words = append(c.Words, fields(word)...)
		}
		s.add(c, depth)
	}
}

// givenToShell returns the here-strings and here-documents that a shell is given to run.
func givenToShell(statement *syntax.Stmt) (scripts []string) {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 || !IsShell(call.Args[0].Lit()) {
		return nil
	}
	for _, r := range statement.Redirs {
		switch {
		case r.Op == syntax.WordHdoc:
			scripts = append(scripts, strings.Join(fields(r.Word), " "))
		case r.Hdoc != nil:
			var body strings.Builder
			_ = syntax.NewPrinter().Print(&body, r.Hdoc) // a word can be printed
			scripts = append(scripts, body.String())
		}
	}
	return scripts
}

// add notes the command, and the one that it hands on.
func (s *Script) add(c Command, depth int) {
	const mostWrappers = 16
	for range mostWrappers {
		c.Computed = strings.ContainsAny(c.Name(), "$*?")
		s.Commands = append(s.Commands, c)
		if script, ok := scriptOf(c.Words); ok {
			s.read(script, depth+1)
		}
		c.Words = wrapped(c.Words)
		if len(c.Words) == 0 {
			return
		}
	}
	s.Broken = true
}

func jointBefore(text string) (joint Joint, spaced bool) {
	trimmed := strings.TrimRight(text, " \t")
	ends := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.HasSuffix(trimmed, mark) })
	}
	switch {
	case ends("&&", "||"):
	case ends("\n"):
		joint = NewLine
	case ends("|"):
		joint = Pipe
	case ends("&"):
		joint = Ampersand
	case ends("$(", "<(", ">("):
		joint = Substitution
	case ends("`"):
		joint = Backquote
	}
	return joint, len(trimmed) < len(text) || ends(" |", " &")
}

// fields expands a word as far as can be done without running anything.
func fields(word *syntax.Word) (out []string) {
	const unknown = "$?"
	defer func() {
		if recover() != nil { // the expander panics on some forms that it does not implement
			out = []string{unknown}
		}
	}()
	config := &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			switch {
			case name == "IFS":
				return " \t\n"
			case strings.HasPrefix(name, "HOME "): // the expander asks for another user's home
				return "~" + name[len("HOME "):]
			case name == "HOME":
				return "~"
			}
			return "$" + name
		}),
		CmdSubst: func(w io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(w, unknown)
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return unknown, nil },
	}
	const most = 256 // braces multiply
	for field, err := range expand.FieldsSeq(config, word) {
		if err != nil || len(out) == most {
			return append(out, unknown)
		}
		out = append(out, field)
	}
	return out
}

// Words cuts a text at every blank, quote and operator, for a line that does not parse.
func Words(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune(";|&()<>`'\"", r) })
	slices.Sort(words)
	return slices.Compact(words)
}
