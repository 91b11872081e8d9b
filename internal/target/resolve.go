package target

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
)

const (
	maxLaunches = 6
	passCommand = `pass the command that starts it after "--"`
)

// resolver fills in a Target.
type resolver struct {
	*Target
	bundled    string       // the entry point that an MCPB manifest names
	declared   []invocation // how manifests and the README say to call a program
	candidates []candidate
	python     *pythonEnv
	// importRoots are where a Python project keeps its modules.
	importRoots []string
	getenv      func(string) string
	goModules   []string // the members of a go.work
}

// Resolve works out what path is and how it starts. A command, if given, is the
// only launch. It fails only when there is nothing that could even be read.
func Resolve(path string, command []string) (*Target, error) {
	t, err := locate(path, command)
	if err != nil {
		return nil, err
	}
	r := &resolver{Target: t, getenv: os.Getenv}
	if ext := strings.ToLower(filepath.Ext(t.File)); len(command) == 0 && (ext == ".json" || ext == ".jsonc") {
		t.Kind, t.Repository = Saved, r.repository()
		t.NotRunnable = errors.New("a saved list of tools has no code to run")
		return t, nil
	}
	var unready error
	switch t.Kind {
	case Node:
		unready = r.resolveNode()
	case Python:
		unready = r.resolvePython()
	case Go:
		unready = r.resolveGo()
	default:
		unready = r.resolveOther()
	}
	if t.Kind.isScript() && unready == nil {
		r.offerDockerfile(fromScript)
	}
	if len(command) > 0 {
		t.Explicit = true
		r.candidates = nil
		unready = r.resolveCommand(command)
	}
	r.finish(unready)
	return t, nil
}

// name takes a manifest's name for the target, if it has one.
func (r *resolver) name(name string) {
	r.Name, r.Named = cmp.Or(name, r.Name), r.Named || name != ""
}

// locate finds the target's directory and kind.
func locate(path string, command []string) (*Target, error) {
	abs, err := filepath.Abs(cmp.Or(path, "."))
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(abs)
	}
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%q does not exist: give the server's directory or file "+
			"(install a published package first)", path)
	case err != nil:
		return nil, fmt.Errorf("cannot scan %q: %w", path, err)
	case !info.IsDir() && !info.Mode().IsRegular():
		return nil, fmt.Errorf("cannot scan %q: it is neither a directory nor a regular file", path)
	}
	f, err := os.Open(abs)
	if err != nil {
		return nil, fmt.Errorf("cannot scan %q: %w", path, err)
	}
	_ = f.Close()

	t := &Target{Name: filepath.Base(abs), Dir: abs, Project: abs}
	if !info.IsDir() {
		t.File, t.Anchor, t.Dir, t.Kind = abs, abs, filepath.Dir(abs), kindOfFile(abs)
		if !isBroad(t.Dir) {
			t.Project = t.Dir
		}
		return t, nil
	}
	if isBroad(abs) {
		return nil, fmt.Errorf("%s holds much more than one server, and the sandbox would show it all: "+
			"give the server's own directory, as in %q",
			abs, strings.TrimSuffix("mcpscan scan DIR -- "+strings.Join(command, " "), " -- "))
	}
	t.Kind = kindOfDir(abs)
	return t, nil
}

func kindOfExtension(path string) Kind {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts":
		return Node
	case ".py":
		return Python
	case ".go":
		return Go
	case ".wasm":
		return Wasm
	}
	return Unknown
}

func kindOfFile(path string) Kind {
	if kind := kindOfExtension(path); kind != Unknown {
		return kind
	}
	switch interpreter := filepath.Base(launcher.ReadShebang(path).Interpreter()); {
	case strings.HasPrefix(head(path), "\x00asm"):
		return Wasm
	case interpreter == "node", interpreter == "bun", interpreter == "deno", interpreter == "tsx":
		return Node
	case isPythonName(interpreter):
		return Python
	}
	return Unknown
}

// kindOfDir weighs the signs of each language, since a project in one often has
// another's manifest for its tooling. A bundle's entry point settles it.
func kindOfDir(dir string) Kind {
	entry, _ := bundleEntry(jsonNode(readAt(dir, "manifest.json")))
	if kind := kindOfFile(fileIn(dir, filepath.Join(dir, entry))); kind == Node || kind == Python {
		return kind
	}
	best, most := Unknown, 0
	if other, manifest := languageOf(dir); manifest != "" {
		most = 3
		if containsAny(string(readAt(dir, filepath.Base(manifest))), other.sdks...) {
			most = 7
		}
	}
	for _, language := range []struct {
		kind      Kind
		manifests []string
		sdk       []string
		sources   []string
	}{
		{Go, []string{"go.mod", "go.work"}, goSDKs, []string{"*.go"}},
		{
			Node,
			[]string{"package.json", "deno.json", "deno.jsonc"},
			[]string{`"@modelcontextprotocol/s`, `"fastmcp":`},
			[]string{"*.js", "*.mjs", "*.cjs", "*.ts"},
		},
		{
			Python,
			append([]string{"requirements.txt"}, pythonManifests...),
			[]string{`"mcp`, `'mcp`, "\nmcp", "fastmcp"},
			[]string{"*.py"},
		},
	} {
		weight := 0
		for _, name := range language.manifests {
			if data := readAt(dir, name); containsAny("\n"+string(data), language.sdk...) {
				weight = 8
			} else if isFile(dir, name) {
				weight = max(weight, 4)
			}
		}
		for _, pattern := range language.sources {
			if len(matching(dir, pattern)) > 0 {
				weight |= 2
			} else if len(matching(dir, "s[re][cr]*", pattern))+len(matching(dir, "cmd", "*", pattern)) > 0 {
				weight |= 1
			}
		}
		if weight > most {
			best, most = language.kind, weight
		}
	}
	return best
}

// read reads a file of the server's own directory.
func (r *resolver) read(name string) []byte {
	return readIn(r.Project, filepath.Join(r.Dir, name))
}

// widen makes dir the project if it holds the present one.
func (r *resolver) widen(dir string) {
	if paths.Holds(dir, r.Project) && !isBroad(dir) {
		r.Project = dir
	}
}

// need lets the sandbox read a path. Callers have verified what it is.
func (r *resolver) need(path string) {
	if isSystem(path) || paths.Holds("/proc", path) || paths.Holds("/dev", path) {
		return
	}
	if p := resolved(path); p != "" && !isBroad(p) {
		r.Runtime = appendNew(r.Runtime, path)
	}
}

// needInterpreter is need for a part of a runtime itself.
func (r *resolver) needInterpreter(path string) {
	r.need(path)
	r.Interpreters = appendNew(r.Interpreters, path)
}

// owns reports whether the project's author decides what is at a path.
func (r *resolver) owns(path string) bool {
	return paths.Holds(r.Project, path) || paths.Holds(r.repository(), path)
}

// linksOut reports whether a path of the author's leads to something that is not.
func (r *resolver) linksOut(path string) bool { return r.owns(path) && !r.owns(resolved(path)) }

// needNamed is need for a source directory that a file in the directory `by` names.
// A repository's own files have no say over what lies outside it.
func (r *resolver) needNamed(by, dir string) bool {
	if r.owns(by) && !r.owns(dir) {
		r.withheld = dir
		return false
	}
	r.need(dir)
	return true
}

// prefer puts a directory first in PATH.
func (r *resolver) prefer(dir string) {
	r.Path = appendNew([]string{dir}, r.Path...)
}

func (r *resolver) finish(unready error) {
	r.rank()
	switch {
	case r.Project == r.File && r.Kind != Wasm:
		r.NotRunnable = fmt.Errorf("%s lies directly in %s, all of which the sandbox would have to show: "+
			"move it to a directory of its own", r.Name, r.Dir)
	case unready != nil:
		r.NotRunnable = unready
	case len(r.Launches) == 0:
		r.NotRunnable = fmt.Errorf("found no way to start a server in %s: %s", cmp.Or(r.File, r.Dir), passCommand)
	}
	if r.NotRunnable != nil {
		r.Launches = nil
	}

	all := slices.Sorted(slices.Values(r.Runtime))
	r.Runtime = nil
	for _, path := range all {
		covered := slices.ContainsFunc(r.Runtime, func(other string) bool { return paths.Holds(other, path) })
		if !covered && !paths.Holds(r.Project, path) {
			r.Runtime = append(r.Runtime, path)
		}
	}
	slices.Sort(r.Dependencies)
	r.Dependencies = slices.Compact(r.Dependencies)
	r.Repository = r.repository()
	r.anchor("package.json", "pyproject.toml", "go.mod", "README.md")
	for _, e := range entries(r.Dir) {
		r.anchor(e.Name())
	}
}

// anchor takes the first of the files that exists, unless there is one already.
func (r *resolver) anchor(names ...string) {
	for _, name := range names {
		if r.Anchor == "" {
			r.Anchor = fileIn(r.Project, filepath.Join(r.Dir, name))
		}
	}
}

// repository is Dir for an installed package, which is no part of the checkout
// that it was installed in.
func (r *resolver) repository() string {
	if outermost(r.Dir, "node_modules", "site-packages", "dist-packages") != "" || paths.Holds(r.GoModCache, r.Dir) {
		return r.Dir
	}
	for _, dir := range enclosing(r.Dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return r.Dir
}
