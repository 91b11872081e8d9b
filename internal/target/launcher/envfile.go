package launcher

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"
	"mvdan.cc/sh/v3/syntax"

	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

const maxEnvFile = 1 << 20

// searches matches the variables that say where programs and modules are looked for.
var searches = regexp.MustCompile(`^(PATH|HOME|NODE_PATH|PYTHONPATH|VIRTUAL_ENV|UV_\w+|(?i:npm_config_.*))$`)

// leavesOut reports whether a file may not set a variable. Another server may be able to
// change that file, so it has no say in where code is looked for.
func (c *Command) leavesOut(name, file string) bool {
	if searches.MatchString(name) {
		c.Notes = append(c.Notes, name+" in "+file+" is left out: set it in the client's config")
	}
	return searches.MatchString(name)
}

// loadEnvFiles sets variables as uv does: one that is set already wins, and then the last file.
func (c *Command) loadEnvFiles(files []string) {
	c.EnvFiles = append(c.EnvFiles, files...)
	if c.Symbolic {
		return
	}
	for _, file := range slices.Backward(files) {
		values, err := c.readEnvFile(file)
		if err != nil { // The error may quote a secret.
			c.Notes = append(c.Notes, file+" cannot be read to its end: the variables past that point are left out")
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if name != "" && !c.has(name) && !c.leavesOut(name, file) {
				c.Setenv(name, values[name])
			}
		}
	}
}

// readEnvFile returns a file's variables, or those that precede an error.
func (c *Command) readEnvFile(file string) (map[string]string, error) {
	text, err := textfile.Read(file, maxEnvFile)
	if err != nil {
		return nil, err
	}
	// The parser fills in references only from its own text. So each of the command's variables is
	// declared first, with a stand-in that needs no quoting.
	var declared strings.Builder
	var standIns []string
	for _, pair := range c.Environ() {
		if name, value, _ := strings.Cut(pair, "="); variableName.MatchString(name) {
			standIn := "\x00" + name + "\x00"
			declared.WriteString(name + "='" + standIn + "'\n")
			standIns = append(standIns, standIn, value)
		}
	}
	values, err := godotenv.Unmarshal(declared.String() + string(text))
	fill := strings.NewReplacer(standIns...)
	for name, value := range values {
		values[name] = fill.Replace(value)
	}
	return values, err
}

// onlyAssign reports whether statements do nothing but set variables.
func onlyAssign(statements []*syntax.Stmt) bool {
	return len(statements) > 0 && !slices.ContainsFunc(statements, func(statement *syntax.Stmt) bool {
		var assignments []*syntax.Assign
		switch command := statement.Cmd.(type) {
		case *syntax.DeclClause:
			assignments = command.Args
		case *syntax.CallExpr:
			if len(command.Args) == 0 {
				assignments = command.Assigns
			}
		}
		isActive := func(a *syntax.Assign) bool { return a.Array != nil || a.Value != nil && startsProcess(a.Value) }
		return len(assignments) == 0 || len(statement.Redirs) > 0 || slices.ContainsFunc(assignments, isActive)
	})
}

// activate does what a Python environment's script would.
func (c *Command) activate(venv string) {
	c.Setenv("VIRTUAL_ENV", venv)
	c.Prepend("PATH", filepath.Join(venv, "bin"))
}
