package launcher

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file says what a command that runs as it is written will start and load, as far as its words show.

// Started lists the commands in the script of a shell that Unwrap has left.
func Started(c Command) []Command {
	commands, _ := survey(c)
	return commands
}

// Loaded lists the files of variables that a command reads by itself once it has started.
func Loaded(c Command) []string { return loaded(c, maxNesting) }

// maxNesting bounds how deep shells may start shells.
const maxNesting = 3

func loaded(c Command, depth int) []string {
	commands, files := survey(c)
	for args := c.Argv; len(args) > 0; {
		const flags = "--env-file --env-file-if-exists"
		var o Option
		o, args = nextOption(args, flags)
		if o.Value != "" && slices.Contains(strings.Fields(flags), o.Flag) {
			files = append(files, c.Absolute(o.Value))
		}
	}
	if depth == 0 {
		return files
	}
	for _, started := range commands {
		started.EnvFiles = nil
		started = Unwrap(started)
		files = slices.Concat(files, started.EnvFiles, loaded(started, depth-1))
	}
	return files
}

// survey lists the commands in a shell's script, and the files that it sources.
func survey(c Command) (commands []Command, sourced []string) {
	script, arguments, isShell := shellScript(c.Argv)
	if !isShell {
		return nil, nil
	}
	s := newShell(c, arguments)
	visit := func(node syntax.Node) bool {
		if declared, isDeclaration := node.(*syntax.DeclClause); isDeclaration {
			s.remember(declared.Args)
		}
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			return true
		}
		var argv []string
		for _, word := range call.Args {
			fields, _ := s.words(word) // What a substitution gives is not known.
			argv = append(argv, fields...)
		}
		if len(argv) > 1 && argv[0] == "exec" {
			argv = argv[1:]
		}
		switch {
		case len(argv) == 0:
			s.remember(call.Assigns)
		case len(argv) == 2 && argv[0] == "cd":
			s.Dir = s.Absolute(argv[1])
		case len(argv) > 1 && (argv[0] == "." || argv[0] == "source"):
			sourced = append(sourced, s.Absolute(argv[1]))
		case !slices.Contains(builtins, argv[0]):
			s.Argv = argv
			commands = append(commands, s.Command)
		}
		return true
	}
	for _, statement := range parse(script) {
		syntax.Walk(statement, visit)
	}
	return commands, sourced
}

// remember keeps the values that later words may refer to.
func (s *shellState) remember(assignments []*syntax.Assign) {
	for _, a := range assignments {
		if value, ok := s.value(a); ok && !a.Naked {
			s.locals[a.Name.Value] = value
		}
	}
}
