// Package launcher reads commands as people write them in a client's config, and works out what
// they would start. It runs no code of a server's or a package's.
package launcher

import (
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Command is a program with its arguments, its directory and its variables.
type Command struct {
	Argv []string
	Dir  string
	// Inherited are the variables that it is started with, and Set those that its own words set.
	// Both hold NAME=VALUE pairs.
	Inherited, Set []string
	// Symbolic leaves each reference to an inherited variable as ${NAME}, and takes no value from a file.
	Symbolic bool

	// EnvFiles are the files of variables or settings that it loads.
	// Activated is the script of a Python environment.
	EnvFiles  []string
	Activated string
	// Notes say what of its words has no effect.
	Notes []string
}

// Name gives a program's name without its directory or Windows' extension.
func Name(program string) string {
	name := strings.ToLower(path.Base(strings.ReplaceAll(program, `\`, "/")))
	return strings.TrimSuffix(strings.TrimSuffix(name, ".cmd"), ".exe")
}

func without(pairs []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(pairs), func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

// Getenv returns a variable's value.
func (c *Command) Getenv(name string) string {
	value, _ := c.lookup(name)
	return value
}

func (c *Command) lookup(name string) (string, bool) {
	for _, pair := range slices.Backward(c.Environ()) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value, true
		}
	}
	if c.Symbolic && variableName.MatchString(name) && name != "IFS" {
		return "${" + name + "}", true
	}
	return "", false
}

func (c *Command) has(name string) bool {
	return slices.ContainsFunc(c.Environ(), func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

// Environ returns all its variables.
func (c *Command) Environ() []string { return slices.Concat(c.Inherited, c.Set) }

// Setenv sets a variable as the command's own words would.
func (c *Command) Setenv(name, value string) {
	c.unsetenv(name)
	c.Set = append(c.Set, name+"="+value)
}

func (c *Command) unsetenv(name string) {
	c.Inherited, c.Set = without(c.Inherited, name), without(c.Set, name)
}

// Prepend puts a directory first in a variable such as PATH.
func (c *Command) Prepend(name, dir string) {
	if rest := c.Getenv(name); rest != "" {
		dir += string(filepath.ListSeparator) + rest
	}
	c.Setenv(name, dir)
}

// Absolute gives the path that a word stands for in the command's directory.
func (c *Command) Absolute(file string) string {
	if filepath.IsAbs(file) || c.Symbolic && strings.HasPrefix(file, "${") {
		return filepath.Clean(file)
	}
	return filepath.Join(c.Dir, file)
}

// DefaultPath is searched for a command that has no PATH.
const DefaultPath = "/usr/local/bin:/usr/bin:/bin"

// LookAll lists the programs that a word could start, in the order of the command's PATH.
func (c *Command) LookAll(program string) (found []string) {
	candidates := []string{c.Absolute(program)}
	if filepath.Base(program) == program {
		candidates = nil
		search, isSet := c.lookup("PATH")
		if !isSet {
			search = DefaultPath
		}
		for _, dir := range filepath.SplitList(search) {
			if filepath.IsAbs(dir) {
				candidates = append(candidates, filepath.Join(dir, program))
			}
		}
	}
	for _, candidate := range candidates {
		if file, err := exec.LookPath(candidate); err == nil {
			found = append(found, file)
		}
	}
	return found
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	assignment   = regexp.MustCompile(`^[A-Za-z_][\w.-]*=`)
)

// maxWrappers bounds how deep wrappers may nest.
const maxWrappers = 16

// Unwrap takes away each env and each shell that only sets things up and then starts one program.
func Unwrap(c Command) Command {
	for range maxWrappers {
		inner, ok := unwrapOne(c)
		if !ok || len(inner.Argv) == 0 || inner.Argv[0] == "" {
			break
		}
		c = inner
	}
	return c
}

func unwrapOne(c Command) (_ Command, ok bool) {
	if len(c.Argv) < 2 || !isSystems(c.Argv[0]) {
		return c, false
	}
	if script, arguments, isShell := shellScript(c.Argv); isShell {
		return unwrapShell(c, script, arguments)
	}
	if Name(c.Argv[0]) == "env" {
		return unwrapEnv(c)
	}
	return c, false
}

// isSystems tells a shell or env from a project's own program of that name.
func isSystems(program string) bool {
	dirs := []string{"/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin", "/run/current-system/sw/bin"}
	return !strings.ContainsAny(program, `/\`) || slices.Contains(dirs, path.Dir(program))
}

// ProjectRun returns the command that `poetry run` or one of its kin starts in a project's environment.
func ProjectRun(argv []string) (inner []string, ok bool) {
	if len(argv) < 3 || argv[1] != "run" {
		return nil, false
	}
	return argv[2:], slices.Contains([]string{"poetry", "pdm", "pipenv", "rye"}, Name(argv[0]))
}
