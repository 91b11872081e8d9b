package launcher

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	maxScript = 16 << 10
	maxWords  = 1000
)

var (
	shellFlags = regexp.MustCompile(`^-[ceuxlia]+$|^--(login|noprofile|norc)$`)
	// harmlessSet matches the arguments of set that do not change what a script starts.
	harmlessSet = regexp.MustCompile(`^([-+][aeux]*o?|pipefail|allexport|errexit|nounset)$`)
	builtins    = strings.Fields("cd source . set unset exec eval trap wait read exit " +
		"umask ulimit echo printf : alias nvm")
)

// shellScript returns the script of a command such as `sh -c SCRIPT`, and its $0, $1 and so on.
func shellScript(argv []string) (script string, arguments []string, ok bool) {
	if !slices.Contains([]string{"sh", "bash", "dash", "zsh", "ash", "ksh"}, Name(argv[0])) {
		return "", nil, false
	}
	for i, word := range argv[1:] {
		if !shellFlags.MatchString(word) {
			return word, argv[i+2:], ok && len(word) <= maxScript
		}
		ok = ok || !strings.HasPrefix(word, "--") && strings.Contains(word, "c")
	}
	return "", nil, false
}

// shell follows a script's effect on a command.
type shell struct {
	Command
	arguments []string
	// locals are the variables that are not exported.
	locals     map[string]string
	exportsAll bool
}

func parse(script string) []*syntax.Stmt {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	return file.Stmts
}

// unwrapShell follows a script that only sets variables and the directory before its last command.
func unwrapShell(c Command, script string, arguments []string) (_ Command, ok bool) {
	s := &shell{Command: c, arguments: arguments, locals: map[string]string{}}
	s.Argv = nil
	ok = s.follow(parse(script)...)
	return s.Command, ok
}

func (s *shell) follow(statements ...*syntax.Stmt) bool {
	for _, statement := range statements {
		hasStarted := len(s.Argv) > 0
		if hasStarted || statement.Background || statement.Negated || !s.redirect(statement.Redirs) {
			return false
		}
		ok := false
		switch command := statement.Cmd.(type) {
		case *syntax.BinaryCmd:
			ok = command.Op == syntax.AndStmt && s.follow(command.X, command.Y)
		case *syntax.DeclClause:
			ok = command.Variant.Value == "export" && s.assign(command.Args, true)
		case *syntax.CallExpr:
			ok = s.call(command)
		}
		if !ok {
			return false
		}
	}
	return true
}

// redirect allows only standard error to be sent to a file.
func (s *shell) redirect(redirects []*syntax.Redirect) bool {
	for _, r := range redirects {
		if r.N == nil || r.N.Value != "2" || r.Op != syntax.RdrOut && r.Op != syntax.AppOut {
			return false
		}
		if _, ok := s.words(r.Word); !ok {
			return false
		}
		s.Notes = append(s.Notes, "the command's 2> is left out: the server's standard error is passed on")
	}
	return true
}

func (s *shell) call(call *syntax.CallExpr) bool {
	words, ok := s.words(call.Args...)
	if !ok || len(words) == 0 {
		return ok && s.assign(call.Assigns, s.exportsAll)
	}
	switch name, args := words[0], words[1:]; {
	case name == "cd" && len(args) == 1:
		s.Dir = s.Absolute(args[0])
	case name == "set":
		s.exportsAll = s.exportsAll || slices.Contains(args, "-a") || slices.Contains(args, "allexport")
		return !slices.ContainsFunc(args, func(arg string) bool { return !harmlessSet.MatchString(arg) })
	case name == "unset":
		for _, variable := range args {
			s.unsetenv(variable)
		}
	case (name == "source" || name == ".") && len(args) == 1:
		return s.source(s.Absolute(args[0]))
	case name == "exec" && len(args) > 0 && !strings.HasPrefix(args[0], "-"):
		s.Argv = args
		return s.assign(call.Assigns, true)
	case slices.Contains(builtins, name):
		return false
	default:
		s.Argv = words
		return s.assign(call.Assigns, true)
	}
	return true
}

func (s *shell) assign(assignments []*syntax.Assign, export bool) bool {
	for _, a := range assignments {
		if a.Name == nil || a.Array != nil || a.Index != nil || a.Append {
			return false
		}
		name := a.Name.Value
		value, err := expand.Literal(s.config(), a.Value)
		if err != nil {
			return false
		}
		if a.Naked {
			value = s.Get(name).Str
		}
		isExported := len(without(s.Environ(), name)) < len(s.Environ())
		if s.locals[name] = value; export || isExported || s.Symbolic && name == "PATH" {
			s.Setenv(name, value)
		}
	}
	return true
}

// source follows the script of a Python environment, or a file that only sets variables.
func (s *shell) source(file string) bool {
	venv := filepath.Dir(filepath.Dir(file))
	if _, err := os.Stat(filepath.Join(venv, "pyvenv.cfg")); err == nil && filepath.Base(file) == "activate" {
		s.Activated = file
		s.activate(venv)
		return true
	}
	if !onlyAssigns(file) {
		return false
	}
	s.LoadEnvFile(file)
	return true
}

func (s *shell) words(words ...*syntax.Word) (fields []string, ok bool) {
	for field, err := range expand.FieldsSeq(s.config(), words...) {
		if err != nil || len(fields) == maxWords {
			return nil, false
		}
		fields = append(fields, field)
	}
	return fields, !slices.ContainsFunc(words, startsProcess)
}

func startsProcess(word *syntax.Word) (found bool) {
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			found = true
		}
		return !found
	})
	return found
}

func (s *shell) config() *expand.Config {
	config := &expand.Config{Env: s, ProcSubst: func(*syntax.ProcSubst) (string, error) { return "", os.ErrInvalid }}
	if !s.Symbolic {
		config.ReadDir2 = os.ReadDir
	}
	return config
}

// Get is for package expand.
func (s *shell) Get(name string) expand.Variable {
	value, isSet := s.locals[name]
	position, err := strconv.Atoi(name)
	switch {
	case name == "@" || name == "*":
		return expand.Variable{Set: true, Kind: expand.Indexed, List: s.arguments[min(1, len(s.arguments)):]}
	case err == nil && position >= 0 && position < len(s.arguments):
		value, isSet = s.arguments[position], true
	case name == "PWD":
		value, isSet = s.Dir, true
	case !isSet:
		value, isSet = s.lookup(name)
	}
	if !isSet {
		return expand.Variable{}
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

// Each is for package expand, which needs it only to list names.
func (s *shell) Each(func(string, expand.Variable) bool) {}

// Started lists the commands in the script of a shell that Unwrap has left, as far as its words show them.
func Started(c Command) (commands []Command) {
	script, arguments, isShell := shellScript(c.Argv)
	if !isShell {
		return nil
	}
	s := &shell{Command: c, arguments: arguments, locals: map[string]string{}}
	visit := func(node syntax.Node) bool {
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
		if len(argv) == 2 && argv[0] == "cd" {
			s.Dir = s.Absolute(argv[1])
		} else if len(argv) > 0 && !slices.Contains(builtins, argv[0]) {
			s.Argv = argv
			commands = append(commands, s.Command)
		}
		return true
	}
	for _, statement := range parse(script) {
		syntax.Walk(statement, visit)
	}
	return commands
}
