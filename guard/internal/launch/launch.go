// Package launch works out what a command needs in order to start: its program,
// its interpreter's installation and its own code.
package launch

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
	"github.com/mcpscan/mcpscan/internal/text/shell"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// Code is a command, located.
type Code struct {
	// Program is absolute, with its links left in: a venv depends on them.
	Program string
	// Project is the server's own directory, or empty if that would be the home or above.
	Project string
	// Read and Programs are what it must be granted.
	Read, Programs []string
	// Launcher names a program that fetches or picks the server and then starts it.
	Launcher string

	command   launcher.Command
	home      string
	hasScript bool
	// sites are where Python finds packages.
	sites []string
}

var (
	launchers = strings.Fields("npx pnpx bunx uvx pipx uv npm pnpm yarn poetry pdm hatch go cargo docker podman")
	// valued are the options of interpreters whose value is the next word.
	valued = strings.Fields("-r --require --import --loader --experimental-loader --env-file " +
		"--conditions -C -W -X -jar")
)

const maxSettings = 64 << 10

// Locate examines a command. For a shell's script, that includes the commands in it.
func Locate(command launcher.Command, home string) (*Code, error) {
	c, err := locate(command, home)
	if err != nil {
		return nil, err
	}
	for _, started := range launcher.Started(command) {
		part, err := locate(started, home)
		if err != nil {
			continue // It may be a function, or one of the shell's own commands.
		}
		c.read(part.Read...)
		c.Programs = slices.Concat(c.Programs, []string{part.Program}, part.Programs)
		c.Launcher = cmp.Or(c.Launcher, part.Launcher)
		if part.hasScript {
			c.Project = part.Project
		}
	}
	return c, nil
}

func locate(command launcher.Command, home string) (*Code, error) {
	c := &Code{command: command, home: home}
	found := command.LookAll(command.Argv[0])
	if len(found) == 0 {
		return nil, fmt.Errorf("the server cannot be started: %q is not found or not executable; "+
			"name its program by its full path", command.Argv[0])
	}
	c.Program = found[0]
	isShim := filepath.Base(filepath.Dir(c.Program)) == "shims"
	if name := launcher.Name(c.Program); slices.Contains(launchers, name) || isShim {
		c.Launcher = name
	}
	interpreter, script := c.Program, ""
	if line := launcher.ReadShebang(c.Program); line.Program != "" {
		script, interpreter = c.Program, line.Program
		c.Programs = append(c.Programs, interpreter)
		if name := line.ThroughEnv; name != "" && len(command.LookAll(name)) > 0 {
			interpreter = command.LookAll(name)[0]
			c.Programs = append(c.Programs, interpreter)
		}
	}
	c.read(c.Program, interpreter)
	if interprets(interpreter) {
		c.installation(interpreter)
		if script == "" {
			script = c.script(command.Argv[1:])
		}
	}
	if script == "" {
		c.setProject(c.root(resolved(c.Program)))
		return c, nil
	}
	c.read(script)
	c.hasScript = true
	script = resolved(script)
	c.setProject(c.root(script))
	if c.Project != "" {
		c.read(c.Project)
	}
	c.modules(script)
	return c, nil
}

func interprets(program string) bool {
	interpreters := strings.Fields("node nodejs bun deno python pypy ruby perl php java")
	name := strings.TrimRight(launcher.Name(program), "0123456789.")
	return slices.Contains(interpreters, name) || shell.IsPOSIX(name)
}

func resolved(file string) string {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		return target
	}
	return file
}

func exists(parts ...string) bool {
	_, err := os.Stat(filepath.Join(parts...))
	return err == nil
}

// Broad reports whether a directory is a root, the home, one that holds the home, or
// the one for everybody's temporary files.
func Broad(dir, home string) bool {
	isRoot := dir == filepath.Dir(dir)
	return isRoot || dir == resolved(os.TempDir()) || paths.Holds(dir, home)
}

func (c *Code) read(files ...string) {
	for _, file := range files {
		file = resolved(file)
		if exists(file) && !Broad(file, c.home) && !slices.Contains(c.Read, file) {
			c.Read = append(c.Read, file)
		}
	}
}

func (c *Code) setProject(dir string) {
	if !Broad(dir, c.home) {
		c.Project = dir
	}
}

// script finds the file or package that an interpreter's arguments name.
func (c *Code) script(arguments []string) string {
	for i, word := range arguments {
		switch {
		case word == "-c" || word == "-e" || word == "--eval":
			return ""
		case word == "-m" && i+1 < len(arguments):
			return c.module(arguments[i+1])
		case i > 0 && slices.Contains(valued, arguments[i-1]):
			c.read(c.command.Absolute(word))
			if arguments[i-1] == "-jar" {
				return c.command.Absolute(word)
			}
		case !strings.HasPrefix(word, "-") && word != "run":
			for _, suffix := range []string{"", ".js"} {
				if exists(c.command.Absolute(word + suffix)) {
					return c.command.Absolute(word + suffix)
				}
			}
			return ""
		}
	}
	return ""
}

// root is the nearest directory with a manifest, or else the file's own.
func (c *Code) root(file string) string {
	own := filepath.Dir(file)
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		own = file
	}
	for dir := own; !Broad(dir, c.home) && filepath.Base(dir) != "site-packages"; dir = filepath.Dir(dir) {
		// A script that lies in a Go module is no part of it.
		isGoModule := exists(dir, "go.mod") && !isScript(file)
		isPythonProject := exists(dir, "pyproject.toml") || exists(dir, "setup.py")
		if isGoModule || isPythonProject || isNodeProject(dir) {
			return dir
		}
	}
	return own
}

// isNodeProject does not count a package.json that only sets the type of a build directory.
func isNodeProject(dir string) bool {
	data, _ := textfile.Read(filepath.Join(dir, "package.json"), 1<<20)
	if len(data) == 0 {
		return false
	}
	return strings.Contains(string(data), `"name"`) || exists(dir, "node_modules")
}

func isScript(file string) bool {
	extensions := strings.Fields(".js .mjs .cjs .ts .py .rb .sh")
	return slices.Contains(extensions, filepath.Ext(file)) || exists(file, "__init__.py")
}

// modules adds where Node looks for packages, and the packages linked in there.
func (c *Code) modules(script string) {
	if filepath.Ext(script) == ".py" {
		return
	}
	for dir := script; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		modules := filepath.Join(dir, "node_modules")
		c.read(modules, filepath.Join(dir, "package.json"))
		if holdsOnlyPackages(dir) {
			c.read(dir) // Some libraries list it, to find the nearest package.json.
		}
		for _, entry := range slices.Concat(glob(modules, "*"), glob(modules, "@*/*")) {
			info, err := os.Lstat(entry)
			isLink := err == nil && info.Mode()&os.ModeSymlink != 0
			if isLink && exists(entry, "package.json") {
				c.read(entry)
			}
		}
	}
}

// holdsOnlyPackages reports whether a directory was made to install a package in.
func holdsOnlyPackages(dir string) bool {
	var names []string
	for _, entry := range glob(dir, "*") {
		names = append(names, filepath.Base(entry))
	}
	return slices.Equal(names, []string{"node_modules", "package-lock.json", "package.json"})
}
