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

	"github.com/mcpscan/mcpscan/internal/text/shell"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

const (
	maxScript = 16 << 10
	maxWords  = 1000
)

var (
	shellFlags = regexp.MustCompile(`^-[ceuxlia]+$|^--(login|noprofile|norc)$`)
	// harmlessSet matches the arguments of set that do not change what a script starts.
	harmlessSet = regexp.MustCompile(`^([-+][aeux]*o?|pipefail|allexport|errexit|nounset)$`)
	exportFlag  = regexp.MustCompile(`^[-+]\w*a\w*$`)
	// shellsOwn matches the variables that a shell sets by itself.
	shellsOwn = regexp.MustCompile(`^([$?!-]|S?RANDOM|E?UID|PPID|HOSTNAME|OSTYPE|SECONDS|EPOCH\w+|(BASH|ZSH)\w*)$`)
	builtins  = strings.Fields("cd source . set unset exec eval trap wait read exit " +
		"umask ulimit echo printf : alias nvm")
)

// shellScript returns the script of a command such as `sh -c SCRIPT`, and its $0, $1 and so on.
func shellScript(argv []string) (script string, arguments []string, ok bool) {
	if !shell.IsPOSIX(Name(argv[0])) {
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
type shellState struct {
	Command
	arguments []string
	// locals are the variables that are not exported.
	locals map[string]string
	// exported are the names that export was given, which may have no value yet.
	exported   map[string]bool
	exportsAll bool
	// sourcing is the file that is being followed, if any.
	sourcing string
	// needsShell is set once a word refers to what only a running shell knows.
	needsShell bool
}

func newShell(c Command, arguments []string) *shellState {
	return &shellState{Command: c, arguments: arguments, locals: map[string]string{}, exported: map[string]bool{}}
}

func parse(script string) []*syntax.Stmt {
	if shell.IsTooLarge(script) {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	return file.Stmts
}

// unwrapShell follows a script that only sets variables and the directory before its last command.
func unwrapShell(c Command, script string, arguments []string) (_ Command, ok bool) {
	s := newShell(c, arguments)
	flags := c.Argv[1 : len(c.Argv)-len(arguments)-1]
	s.setOptions(flags)
	s.Argv = nil
	ok = s.follow(parse(script)...)
	return s.Command, ok && !s.needsShell
}

func (s *shellState) follow(statements ...*syntax.Stmt) bool {
	for _, statement := range statements {
		hasStarted := len(s.Argv) > 0
		needsShell := statement.Background || statement.Negated
		if hasStarted || needsShell || !s.redirect(statement.Redirs) {
			return false
		}
		ok := false
		switch command := statement.Cmd.(type) {
		case *syntax.BinaryCmd:
			ok = command.Op == syntax.AndStmt && s.follow(command.X, command.Y)
		case *syntax.DeclClause:
			ok = command.Variant.Value == "export" && s.export(command.Args)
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
func (s *shellState) redirect(redirects []*syntax.Redirect) bool {
	for _, r := range redirects {
		isOfStderr := r.N != nil && r.N.Value == "2"
		isToFile := r.Op == syntax.RdrOut || r.Op == syntax.AppOut
		if !isOfStderr || !isToFile {
			return false
		}
		if _, ok := s.words(r.Word); !ok {
			return false
		}
		s.Notes = append(s.Notes, "the command's 2> is left out: the server's standard error is passed on")
	}
	return true
}

func (s *shellState) call(call *syntax.CallExpr) bool {
	words, ok := s.words(call.Args...)
	if !ok || len(words) == 0 {
		return ok && s.assign(call.Assigns, s.exportsAll)
	}
	switch name, args := words[0], words[1:]; {
	case name == "cd" && len(args) == 1:
		s.Dir = s.Absolute(args[0])
	case name == "set":
		s.setOptions(args)
		return !slices.ContainsFunc(args, func(arg string) bool { return !harmlessSet.MatchString(arg) })
	case name == "unset":
		for _, variable := range args {
			s.unset(variable)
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

// setOptions follows the flags of a shell or of set, of which only -a matters here.
func (s *shellState) setOptions(flags []string) {
	for i, flag := range flags {
		if flag == "allexport" && i > 0 {
			s.exportsAll = strings.HasPrefix(flags[i-1], "-")
		} else if exportFlag.MatchString(flag) {
			s.exportsAll = strings.HasPrefix(flag, "-")
		}
	}
}

// source follows the script of a Python environment, or a file that only sets variables.
func (s *shellState) source(file string) bool {
	venv := filepath.Dir(filepath.Dir(file))
	if _, err := os.Stat(filepath.Join(venv, "pyvenv.cfg")); err == nil && filepath.Base(file) == "activate" {
		s.Activated = file
		s.activate(venv)
		return true
	}
	text, _ := textfile.Read(file, maxEnvFile) // The shell is left to say that it cannot be read.
	statements := parse(string(text))
	if !onlyAssign(statements) {
		return false
	}
	s.EnvFiles = append(s.EnvFiles, file)
	s.sourcing = file
	defer func() { s.sourcing = "" }()
	return s.Symbolic || s.follow(statements...)
}

func (s *shellState) words(words ...*syntax.Word) (fields []string, ok bool) {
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

func (s *shellState) config() *expand.Config {
	config := &expand.Config{Env: s, ProcSubst: func(*syntax.ProcSubst) (string, error) { return "", os.ErrInvalid }}
	if !s.Symbolic {
		config.ReadDir2 = os.ReadDir
	}
	return config
}

// Get is for package expand.
func (s *shellState) Get(name string) expand.Variable {
	value, isSet := s.locals[name]
	position, err := strconv.Atoi(name)
	switch {
	case name == "@" || name == "*":
		return expand.Variable{Set: true, Kind: expand.Indexed, List: s.arguments[min(1, len(s.arguments)):]}
	case err == nil && position >= 0 && position < len(s.arguments):
		value, isSet = s.arguments[position], true
	case name == "#":
		value, isSet = strconv.Itoa(max(len(s.arguments)-1, 0)), true
	case name == "PWD":
		value, isSet = s.Dir, true
	case !isSet:
		value, isSet = s.lookup(name)
	}
	if !isSet {
		s.needsShell = s.needsShell || shellsOwn.MatchString(name)
		return expand.Variable{}
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

// Each is for package expand, which needs it only to list names.
func (s *shellState) Each(func(string, expand.Variable) bool) {}
