package launcher

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/joho/godotenv"
	"mvdan.cc/sh/v3/syntax"

	"github.com/mcpscan/mcpscan/internal/textfile"
)

const maxEnvFile = 1 << 20

// searches matches the variables that say where programs and modules are looked for.
var searches = regexp.MustCompile(`^(PATH|HOME|NODE_PATH|PYTHONPATH|VIRTUAL_ENV|UV_\w+|(?i:npm_config_.*))$`)

// LoadEnvFile sets the variables of a file. The server may be able to change that
// file, so it has no say in where code is looked for.
func (c *Command) LoadEnvFile(file string) {
	c.EnvFiles = append(c.EnvFiles, file)
	if c.Symbolic {
		return
	}
	text, _ := textfile.Read(file, maxEnvFile) // A file that is not there sets nothing.
	values, _ := godotenv.UnmarshalBytes(text) // What precedes an error is still returned.
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if value := values[name]; searches.MatchString(name) {
			c.Notes = append(c.Notes, name+" in "+file+" is left out: set it in the client's config")
		} else {
			c.Setenv(name, value)
		}
	}
}

// onlyAssigns reports whether a shell would do nothing with a file but set variables.
func onlyAssigns(file string) bool {
	text, err := textfile.Read(file, maxScript)
	statements := parse(string(text))
	return err == nil && len(statements) > 0 && !slices.ContainsFunc(statements, func(statement *syntax.Stmt) bool {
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
