// Package launch works out what a command needs in order to start: its program,
// its interpreter's installation and its own code.
package launch

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/textfile"
	"github.com/mcpscan/mcpscan/internal/trace"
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

	dir, home string
	// sites are where Python finds packages.
	sites []string
}

var (
	launchers = strings.Fields("npx pnpx bunx uvx pipx uv npm pnpm yarn poetry pdm hatch go cargo docker podman")
	manifests = strings.Fields("package.json pyproject.toml setup.py go.mod")
	// valued are the options of interpreters whose value is the next word.
	valued = strings.Fields("-r --require --import --loader --experimental-loader --env-file --conditions -C -W -X -jar")
)

const maxSettings = 64 << 10

// Locate examines a command that starts in dir.
func Locate(command []string, dir, home string) (*Code, error) {
	c := &Code{dir: dir, home: home}
	program, err := exec.LookPath(command[0])
	if err != nil {
		return nil, fmt.Errorf("the server cannot be started: %w; name its program by its full path", err)
	}
	c.Program = c.absolute(program)
	if name := baseName(c.Program); slices.Contains(launchers, name) || filepath.Base(filepath.Dir(c.Program)) == "shims" {
		c.Launcher = name
	}
	interpreter, script := c.Program, ""
	if line := shebang(c.Program); len(line) > 0 {
		script, interpreter = c.Program, line[0]
		c.Programs = append(c.Programs, interpreter)
		if i := slices.IndexFunc(line[1:], func(word string) bool { return word[0] != '-' && !strings.Contains(word, "=") }); baseName(interpreter) == "env" && i >= 0 {
			if found, err := exec.LookPath(line[1+i]); err == nil {
				interpreter = c.absolute(found)
				c.Programs = append(c.Programs, interpreter)
			}
		}
	}
	c.read(c.Program, interpreter)
	if interprets(interpreter) {
		c.installation(interpreter)
		if script == "" {
			script = c.script(command[1:])
		}
	}
	if script == "" {
		c.setProject(c.root(resolved(c.Program)))
		return c, nil
	}
	c.read(script)
	script = resolved(script)
	if c.setProject(c.root(script)); c.Project != "" {
		c.read(c.Project)
	}
	c.modules(script)
	return c, nil
}

func baseName(program string) string {
	name := strings.ToLower(filepath.Base(program))
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

func interprets(program string) bool {
	return slices.Contains(strings.Fields("node nodejs bun deno python pypy ruby perl php java sh bash dash"), strings.TrimRight(baseName(program), "0123456789."))
}

func (c *Code) absolute(file string) string {
	if filepath.IsAbs(file) {
		return filepath.Clean(file)
	}
	return filepath.Join(c.dir, file)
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
	return dir == filepath.Dir(dir) || dir == resolved(os.TempDir()) || home != "" && trace.Within(filepath.ToSlash(home), filepath.ToSlash(dir))
}

func (c *Code) read(files ...string) {
	for _, file := range files {
		if file = resolved(file); exists(file) && !Broad(file, c.home) && !slices.Contains(c.Read, file) {
			c.Read = append(c.Read, file)
		}
	}
}

func (c *Code) setProject(dir string) {
	if !Broad(dir, c.home) {
		c.Project = dir
	}
}

func shebang(file string) []string {
	f, err := os.Open(file)
	if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }()
	line, _ := bufio.NewReader(io.LimitReader(f, 512)).ReadString('\n') // a program need not have lines
	if rest, ok := strings.CutPrefix(line, "#!"); ok {
		return strings.Fields(rest)
	}
	return nil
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
			if c.read(c.absolute(word)); arguments[i-1] == "-jar" {
				return c.absolute(word)
			}
		case !strings.HasPrefix(word, "-") && word != "run":
			for _, suffix := range []string{"", ".js"} {
				if exists(c.absolute(word + suffix)) {
					return c.absolute(word + suffix)
				}
			}
			return ""
		}
	}
	return ""
}

// root is the nearest directory with a manifest, or else the file's own. A
// package.json that only sets the type of a build directory does not count.
func (c *Code) root(file string) string {
	own := filepath.Dir(file)
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		own = file
	}
	for dir := own; !Broad(dir, c.home) && filepath.Base(dir) != "site-packages"; dir = filepath.Dir(dir) {
		for _, name := range manifests {
			if name != "package.json" && exists(dir, name) && (name != "go.mod" || !isScript(file)) {
				return dir
			}
			if data, _ := textfile.Read(filepath.Join(dir, name), 1<<20); name == "package.json" && (strings.Contains(string(data), `"name"`) || len(data) > 0 && exists(dir, "node_modules")) {
				return dir
			}
		}
	}
	return own
}

func isScript(file string) bool {
	return slices.Contains(strings.Fields(".js .mjs .cjs .ts .py .rb .sh"), filepath.Ext(file)) || exists(file, "__init__.py")
}

// modules adds where Node looks for packages, and the packages linked in there.
func (c *Code) modules(script string) {
	if filepath.Ext(script) == ".py" {
		return
	}
	for dir := script; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		modules := filepath.Join(dir, "node_modules")
		c.read(modules, filepath.Join(dir, "package.json"))
		for _, entry := range slices.Concat(glob(modules, "*"), glob(modules, "@*/*")) {
			if info, err := os.Lstat(entry); err == nil && info.Mode()&os.ModeSymlink != 0 && exists(entry, "package.json") {
				c.read(entry)
			}
		}
	}
}
