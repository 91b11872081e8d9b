package target

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
)

const commandOrigin = "the command line"

// isScript reports whether a file of this kind is started through an interpreter.
func (k Kind) isScript() bool { return k == Node || k == Python }

// resolveCommand makes the user's command the launch.
func (r *resolver) resolveCommand(command []string) error {
	if r.Kind == Wasm {
		r.add(certain, Launch{Argv: slices.Clone(command), Origin: commandOrigin})
		return nil
	}
	env, words := r.unwrap(command)
	words = r.withoutRunner(words)
	if len(words) == 0 || words[0] == "" {
		return errors.New(`the command after "--" names no program`)
	}
	if len(words) > 1 && filepath.Base(words[0]) == "go" && words[1] == "run" {
		return r.goRun(words[2:], env)
	}
	l, err := r.program(words[0], words[1:])
	if err != nil {
		return err
	}
	file := ""
	for i, arg := range l.Argv {
		if i > 0 && kindOfExtension(arg).isScript() && isFile(r.absolute(arg)) {
			l.Argv[i] = r.useScript(arg)
			file = cmp.Or(file, fileIn(r.Dir, r.absolute(arg)))
		}
	}
	l.Env, l.Origin = append(l.Env, env...), commandOrigin
	r.addFor(file, certain, l)
	return nil
}

// unwrap takes away env, and a shell that only starts one program, so that a policy need not grant them.
func (r *resolver) unwrap(command []string) (env, words []string) {
	c := launcher.Unwrap(launcher.Command{Argv: command, Dir: r.Dir, Symbolic: true})
	setsPath := slices.ContainsFunc(c.Set, func(pair string) bool { return strings.HasPrefix(pair, "PATH=") })
	if c.Dir != r.Dir || len(c.EnvFiles) > 0 || setsPath {
		return leadingEnv(slices.Clone(command))
	}
	env, words = leadingEnv(slices.Clone(c.Argv))
	return slices.Concat(c.Set, env), words
}

func (r *resolver) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(r.Dir, path)
}

// withoutRunner turns `uv run X` and `npx X` into X, as installed. Runners
// download and write to the home, neither of which works in the sandbox.
func (r *resolver) withoutRunner(words []string) []string {
	if len(words) == 0 {
		return nil
	}
	if npx, isNPX := launcher.ParseNPX(words); isNPX && len(npx.Argv) > 0 {
		if installed := r.installedForNPX(npx.Argv[0]); installed != nil {
			return append(installed, npx.Argv[1:]...)
		}
		return words
	}
	inner, isRunner := launcher.ProjectRun(words)
	uv, isUV := launcher.ParseUV(launcher.Command{Argv: words, Dir: r.Dir, Symbolic: true})
	switch {
	case isUV && !uv.IsTool && uv.Dir == r.Dir:
		inner = uv.Argv
	case !isRunner:
		return words
	}
	switch {
	case len(inner) == 0:
		return words
	case kindOfExtension(inner[0]) == Python || inner[0] == "-m":
		return append([]string{"python"}, inner...)
	case strings.HasPrefix(inner[0], "-"):
		return words
	}
	return inner
}

// installedForNPX returns the words that start a package or program of the project, or nil if it has none such.
func (r *resolver) installedForNPX(spec string) []string {
	name, _ := launcher.SplitSpec(spec)
	dirs := []string{r.Dir, filepath.Join(r.Dir, "node_modules", name), filepath.Join(r.Project, "node_modules", name)}
	for _, dir := range dirs {
		pkg := nodePackage{dir, jsonNode(readAt(dir, "package.json"))}
		bins := node{pkg.bins()}
		if pkg.get("name").text() != name || len(bins.keys()) == 0 {
			continue
		}
		declared := bins.get(filepath.Base(name), bins.keys()[0]).text()
		if file := fileIn(r.Project, filepath.Join(dir, declared)); file != "" {
			return []string{"node", file}
		}
	}
	if bin := r.installedBin(r.Dir, name); bin != "" && !strings.Contains(name, "/") {
		return []string{bin}
	}
	return nil
}

// program finds a command's program and all that it takes to start.
func (r *resolver) program(name string, args []string) (Launch, error) {
	bare := filepath.Base(name) == name
	if bare && (name == "python" || name == "python3") {
		if r.python == nil {
			r.python = r.findPython("")
		}
		if r.python != nil {
			name, bare = r.python.program, false
		}
	}
	path := r.absolute(name)
	if bare {
		path = r.findProgram(name)
	} else if !paths.Holds(r.Project, path) {
		path = r.behindShim(path)
	}
	if path == "" || !isFile(path) {
		return Launch{}, fmt.Errorf("the command's program %q was not found on PATH or in %s: "+
			"install or build it, or give its path", name, r.Dir)
	}
	if env := pythonAt(path); env != nil {
		r.adopt(Python)
		r.python = env
		r.usePython(env)
		return r.pythonLaunch("", "", args...), nil
	}
	file := resolved(path)
	if base := filepath.Base(file); (base == "node" || base == "nodejs") && isExecutable(file) {
		r.adopt(Node)
		return Launch{Argv: append([]string{r.useNode(file)}, args...)}, nil
	}
	if r.linksOut(path) && !isSystem(file) && !r.isNeeded(file) {
		return Launch{}, fmt.Errorf("%q is a link out of the project: give the path that it leads to, if that is meant",
			name)
	}
	r.useInterpreterOf(file)
	r.useScript(file)
	env := r.useInstallationOf(file)
	if kind := kindOfExtension(file); !isExecutable(file) && kind.isScript() {
		return r.program(string(kind), append([]string{file}, args...))
	} else if !isExecutable(file) {
		return Launch{}, fmt.Errorf("%q is not executable: run `chmod +x` on it, or put its interpreter first", name)
	}
	// Programs such as sh behave according to the name that they are started by.
	dir := resolved(filepath.Dir(path))
	if dir == filepath.Dir(file) && (isSystem(dir) || paths.Holds(r.Project, dir)) {
		file = filepath.Join(dir, filepath.Base(path))
	}
	return Launch{Argv: append([]string{file}, args...), Env: env}, nil
}

func (r *resolver) isNeeded(path string) bool {
	return slices.ContainsFunc(r.Runtime, func(root string) bool { return paths.Holds(root, path) })
}

// adopt gives a kind to a directory that showed none.
func (r *resolver) adopt(kind Kind) {
	if r.Kind == Unknown {
		r.Kind = kind
	}
}

// findProgram looks where an activated environment or an npm script would.
func (r *resolver) findProgram(name string) string {
	if name == "node" {
		return r.useNode("")
	}
	if r.python != nil {
		if path := filepath.Join(filepath.Dir(r.python.program), name); isExecutable(path) {
			return path
		}
	}
	if path := cmp.Or(r.installedBin(r.Dir, name), r.lookPath(name)); path != "" {
		return path
	}
	return filepath.Join(r.Dir, name)
}

// useInterpreterOf provides the interpreter that a script's first line names.
func (r *resolver) useInterpreterOf(script string) {
	interpreter := launcher.ReadShebang(script).Interpreter()
	env := pythonIn(filepath.Dir(filepath.Dir(script))) // For a long path, pip starts the script through sh.
	switch name := filepath.Base(interpreter); {
	case interpreter == "":
		return
	case name == "node", strings.Contains(script, "node_modules"):
		r.useNode("")
		return
	case isPythonName(name) && filepath.IsAbs(interpreter):
		env = pythonAt(interpreter)
		if env == nil {
			return
		}
		env.namedBy = script
		if env.venv == "" && paths.Holds(env.prefix, resolved(filepath.Dir(interpreter))) {
			r.needInterpreter(interpreter)
		}
	case isPythonName(name):
		env = cmp.Or(r.python, r.findPython(""))
	}
	if env != nil {
		r.usePython(env)
	}
}

// useScript adds the project of a file that the user named outside the target,
// and returns the path to use for it. A link inside the repository is the project's
// word and not the user's, so it is not followed.
func (r *resolver) useScript(arg string) string {
	if paths.Holds(r.Project, r.absolute(arg)) || r.linksOut(r.absolute(arg)) {
		return arg
	}
	file := resolved(r.absolute(arg))
	r.need(file)
	dir := filepath.Dir(file)
	if kind := kindOfFile(file); kind.isScript() && !isBroad(dir) && !isInstalledScript(file) {
		other := &resolver{Target: &Target{Kind: kind, Dir: dir, Project: dir, File: file}, getenv: r.getenv}
		if kind == Node {
			_ = other.resolveNode() // Whether it is ready shows when it is started.
		} else {
			other.readPythonProject()
		}
		r.need(other.Project)
		r.Runtime = appendNew(r.Runtime, other.Runtime...)
		r.Interpreters = appendNew(r.Interpreters, other.Interpreters...)
	}
	return file
}

// isInstalledScript reports whether a file lies among unrelated programs.
func isInstalledScript(file string) bool {
	dir := filepath.Dir(file)
	return filepath.Base(dir) == "bin" && nearest(dir, append([]string{"package.json"}, pythonManifests...)...) == ""
}

func (r *resolver) goRun(args, env []string) error {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return errors.New("`go run` must be followed by a package, with no build flags: " +
			"or build the server and give its path")
	}
	dir, rest := r.absolute(args[0]), args[1:]
	if strings.HasSuffix(dir, ".go") {
		dir = filepath.Dir(dir)
		for len(rest) > 0 && strings.HasSuffix(rest[0], ".go") {
			rest = rest[1:]
		}
	}
	if root := nearest(r.Dir, "go.mod"); !isDir(dir) && root != "" {
		if sub, ok := strings.CutPrefix(args[0], modulePath(root)); ok {
			dir = filepath.Join(root, sub)
		}
	}
	if !isDir(dir) || r.linksOut(dir) {
		return fmt.Errorf("the Go package %q is not a directory of the project: give one such as ./cmd/server", args[0])
	}
	dir = resolved(dir)
	r.adopt(Go)
	root := r.useModule(dir)
	p, _ := r.mainPackage(dir)
	r.addFor(p.file, certain, Launch{Argv: rest, GoPackage: dir, Env: env, Origin: commandOrigin})
	return r.goReady(root)
}

// HasInstalled reports whether npx would find a package or its program in the project at path.
func HasInstalled(path, spec string) bool {
	t, err := Resolve(path, nil)
	if err != nil {
		return false
	}
	r := &resolver{Target: t, getenv: os.Getenv}
	return r.withoutRunner([]string{"npx", spec})[0] != "npx"
}
