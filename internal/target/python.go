package target

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/mcpscan/mcpscan/internal/files/paths"
)

var pythonManifests = []string{"pyproject.toml", "setup.py", "setup.cfg"}

var (
	requirement = regexp.MustCompile(`^\s*([A-Za-z0-9][\w.-]*)\s*(?:[\[(<>=!~;@#]|$)`)
	entryPoint  = regexp.MustCompile(`^\s*([\w.]+)\s*:\s*(\w+)([\w.]*)`)
	scriptLine  = regexp.MustCompile(`(?m)^[\s'"]*([\w.-]+)\s*=\s*([\w.]+:[\w.]+)`)
	importsSDK  = regexp.MustCompile(`(?m)^(?:from|import) (mcp|fastmcp)\b`)
	makesServer = regexp.MustCompile(`(?m)^(\w+)\s*(?::[^=\n]+)?=\s*(?:\w+\.)*(?:FastMCP|MCPServer)\b`)
	isServer    = regexp.MustCompile(`\b(FastMCP|MCPServer|Server)[(\[]|stdio_server|tools/list`)
	runsItself  = regexp.MustCompile(`(?m)__name__\s*==\s*['"]__main__|^(\w+\.run|main)\(|^(for|while) `)
)

func tomlNode(data []byte) node {
	var doc map[string]any
	const deepest = 10000 // Brackets are counted in all, since the parser recurses.
	if countBrackets(data) > deepest || toml.Unmarshal(data, &doc) != nil {
		return node{}
	}
	return node{doc}
}

// pythonProject is what a project's or a distribution's metadata says.
type pythonProject struct {
	root    string
	roots   []string          // where its modules are imported from
	scripts map[string]string // "module:function" by name
}

func (r *resolver) resolvePython() error {
	p := r.readPythonProject()
	r.readDeclarations()
	files, sdk := r.pythonServers()
	for _, name := range []string{"mcp", "fastmcp"} {
		if sdk == "" && slices.Contains(r.Dependencies, name) {
			sdk = name
		}
	}
	r.importRoots = p.roots
	r.python = r.findPython(sdk)
	if r.python == nil {
		r.anchor(pythonManifests...)
		return errors.New("python3 is not on PATH: install Python")
	}
	r.usePython(r.python)
	r.offerAll(slices.Concat(r.pythonScripts(p), r.pythonFiles(files)))

	vendored := len(matching(r.Dir, "lib", sdk))+len(matching(r.Dir, "*", "lib", sdk))+len(matching(r.Dir, sdk)) > 0
	if sdk != "" && !r.python.has(sdk) && !vendored {
		if r.install == "" {
			r.install = makeVenv + sdk
		}
		return fmt.Errorf("%s has no %q package: run `%s` in %s, or activate the environment that has it",
			r.python.program, sdk, r.install, p.root)
	}
	return nil
}

const makeVenv = "python3 -m venv .venv && .venv/bin/pip install "

func (r *resolver) readPythonProject() pythonProject {
	p := pythonProject{root: r.Dir, scripts: map[string]string{}}
	if site := outermost(r.Dir, "site-packages", "dist-packages"); site != "" && site != r.Dir {
		r.readDistribution(site, &p)
		return p
	}
	importRoot, _ := moduleOf(filepath.Join(r.Dir, "__init__.py"))
	if !hasAny(r.Dir, pythonManifests...) {
		r.widen(importRoot)
		if root := nearest(r.Dir, pythonManifests...); root != "" {
			p.root = root
		}
	}
	r.widen(p.root)
	for _, dir := range enclosing(p.root) {
		workspace := tomlNode(readAt(dir, "pyproject.toml")).get("tool").get("uv").get("workspace")
		if isMember(dir, workspace.get("members").texts(), p.root) {
			r.widen(dir)
		}
	}
	p.roots = []string{p.root}
	if isDir(p.root, "src") {
		p.roots = []string{filepath.Join(p.root, "src"), p.root}
	}

	read := func(name string) []byte { return readIn(r.Project, filepath.Join(p.root, name)) }
	doc := tomlNode(read("pyproject.toml"))
	project, poetry := doc.get("project"), doc.get("tool").get("poetry")
	requirements := strings.Split(string(read("requirements.txt")), "\n")
	r.require(slices.Concat(project.get("dependencies").texts(), poetry.get("dependencies").keys(), requirements))
	if r.File == "" {
		for _, scripts := range []node{poetry.get("scripts"), project.get("scripts")} {
			for _, name := range scripts.keys() {
				p.scripts[name] = scripts.get(name).text()
			}
		}
		for _, m := range scriptLine.FindAllSubmatch(slices.Concat(read("setup.py"), read("setup.cfg")), maxWords) {
			p.scripts[string(m[1])] = string(m[2])
		}
	}
	r.name(cmp.Or(project.get("name").text(), poetry.get("name").text()))
	switch {
	case isFile(p.root, "uv.lock") || isFile(r.Project, "uv.lock"):
		r.install = "uv sync"
	case isFile(p.root, "poetry.lock"):
		r.install = "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"
	case isFile(p.root, "requirements.txt"):
		r.install = makeVenv + "-r requirements.txt"
	case hasAny(p.root, pythonManifests...):
		r.install = makeVenv + "-e ."
	}
	return p
}

// readDistribution reads the metadata of a package that pip or conda installed.
func (r *resolver) readDistribution(site string, p *pythonProject) {
	r.widen(site)
	if prefix := filepath.Dir(filepath.Dir(filepath.Dir(site))); pythonIn(prefix) != nil {
		r.widen(prefix)
	}
	p.roots = []string{site}
	rel, _ := filepath.Rel(site, r.Dir)
	top, _, _ := strings.Cut(filepath.ToSlash(rel), "/")
	for _, info := range matching(site, "*.dist-info") {
		scripts := scriptLine.FindAllStringSubmatch(string(readAt(info, "entry_points.txt")), maxWords)
		scripts = slices.DeleteFunc(scripts, func(m []string) bool {
			return !strings.HasPrefix(m[2], top+".") && !strings.HasPrefix(m[2], top+":")
		})
		if len(scripts) == 0 && !strings.HasPrefix(strings.ToLower(filepath.Base(info)), strings.ToLower(top)+"-") {
			continue
		}
		for _, m := range scripts {
			p.scripts[m[1]] = m[2]
		}
		var header string
		header, r.Readme, _ = strings.Cut(string(readAt(info, "METADATA")), "\n\n")
		for line := range strings.Lines(header) {
			if name, ok := strings.CutPrefix(line, "Name:"); ok {
				r.name(strings.TrimSpace(name))
			} else if need, ok := strings.CutPrefix(line, "Requires-Dist:"); ok && !strings.Contains(need, "extra ==") {
				r.require([]string{need})
			}
		}
		return
	}
}

func (r *resolver) require(lines []string) {
	for _, line := range lines[:min(len(lines), maxEntries)] {
		if m := requirement.FindStringSubmatch(strings.TrimSpace(line)); m != nil && m[1] != "python" {
			r.Dependencies = append(r.Dependencies, strings.ReplaceAll(strings.ToLower(m[1]), "_", "-"))
		}
	}
}

// moduleOf returns the directory that a file is imported from, and its name there.
func moduleOf(file string) (root, module string) {
	root, module = filepath.Dir(file), strings.TrimSuffix(filepath.Base(file), ".py")
	for isFile(root, "__init__.py") && !hasAny(root, pythonManifests...) && !isBroad(filepath.Dir(root)) {
		root, module = filepath.Dir(root), filepath.Base(root)+"."+module
	}
	return root, strings.TrimSuffix(module, ".__init__")
}

// pythonLaunch runs the interpreter with the project's modules importable, so
// that the project itself need not be installed.
func (r *resolver) pythonLaunch(origin, root string, args ...string) Launch {
	l := Launch{Argv: append([]string{r.python.program}, args...), Origin: origin}
	// A directory that is on the path already would come before the standard library.
	roots := slices.DeleteFunc(appendNew(nil, append([]string{root}, r.importRoots...)...), func(dir string) bool {
		return slices.ContainsFunc(r.python.sites, func(site string) bool { return resolved(site) == dir })
	})
	roots = appendNew(roots, r.python.userSite)
	if len(roots) > 0 {
		l.Env = []string{"PYTHONPATH=" + strings.Join(roots, string(os.PathListSeparator))}
	}
	if len(args) > 0 && strings.HasPrefix(args[0], "-") && isFile(r.Dir, "__init__.py") {
		// Otherwise a package's own types.py or logging.py hides the standard one.
		l.Env = append(l.Env, "PYTHONSAFEPATH=1")
	}
	return l
}

func (r *resolver) pythonScripts(p pythonProject) []program {
	var programs []program
	for name, reference := range p.scripts {
		m := entryPoint.FindStringSubmatch(reference)
		if m == nil || r.File != "" {
			continue
		}
		file := ""
		for _, root := range p.roots {
			base := filepath.Join(root, strings.ReplaceAll(m[1], ".", "/"))
			file = cmp.Or(file, fileIn(r.Project, base+".py"), fileIn(r.Project, filepath.Join(base, "__init__.py")))
		}
		if p.root != r.Dir && !paths.Holds(r.Dir, file) {
			continue // It is the script of another part of the project.
		}
		const layout = "import sys; from %s import %s; sys.argv[0] = %+q; sys.exit(%s%s())"
		code := fmt.Sprintf(layout, m[1], m[2], name, m[2], m[3])
		names := []string{name}
		if len(p.scripts) == 1 || name == r.Name {
			names = append(names, r.Name, strings.Split(m[1], ".")[0])
		}
		launch := r.pythonLaunch("script "+name, "", "-c", code)
		programs = append(programs, program{launch, names, file, namePenalty(name) - 14})
	}
	slices.SortFunc(programs, func(a, b program) int { return strings.Compare(a.names[0], b.names[0]) })
	return programs
}

// pythonFile is a source file that may start a server.
type pythonFile struct {
	path, object string // object is its top-level FastMCP, if it has one
	server, runs bool
}

// pythonServers finds the files that may start a server, and the SDK they import.
func (r *resolver) pythonServers() (files []pythonFile, sdk string) {
	paths := []string{r.File}
	if r.File == "" {
		paths = nil
		for _, dir := range sourceDirs(r.Dir, 3) {
			if len(paths) < maxCandidates {
				paths = append(paths, matching(dir, "*.py")...)
			}
		}
	}
	for _, path := range paths[:min(len(paths), maxCandidates)] {
		name := filepath.Base(path)
		path = fileIn(r.Project, path)
		isTooling := strings.HasPrefix(name, "test_") || name == "setup.py"
		if path == "" || r.File == "" && isTooling {
			continue
		}
		text := string(readIn(r.Project, path))
		f := pythonFile{
			path:   path,
			server: isServer.MatchString(text),
			runs:   name == "__main__.py" || runsItself.MatchString(text),
		}
		if m := makesServer.FindStringSubmatch(text); m != nil {
			f.object = m[1]
		}
		if m := importsSDK.FindStringSubmatch(text); m != nil && f.server {
			sdk = cmp.Or(sdk, m[1])
		}
		hasUsualName := slices.Contains([]string{"__main__.py", "server.py", "main.py", "app.py"}, name)
		usual := len(paths) == 1 || path == filepath.Join(r.Dir, r.bundled) || hasUsualName
		isLooseScript := f.object == "" && usual && !isFile(filepath.Dir(path), "__init__.py")
		f.runs = f.runs || isLooseScript
		runsServer := f.runs && (f.server || usual)
		if f.object != "" || runsServer {
			files = append(files, f)
		}
	}
	return files, sdk
}

func (r *resolver) pythonFiles(files []pythonFile) []program {
	var programs []program
	for _, f := range files {
		root, module := moduleOf(f.path)
		rel, _ := filepath.Rel(r.Dir, f.path)
		penalty := namePenalty(rel) + strings.Count(rel, string(filepath.Separator))
		names := []string{filepath.Base(f.path), strings.TrimSuffix(module, ".__main__"), r.Name}
		switch {
		case rel == filepath.Clean(r.bundled):
			penalty = -20
		case filepath.Base(f.path) == "__main__.py":
			penalty -= 8
		case !f.server:
			penalty += 6
		}
		if f.runs && strings.Contains(module, ".") {
			launch := r.pythonLaunch("module "+names[1], root, "-m", names[1])
			programs = append(programs, program{launch, names, f.path, penalty})
		} else if f.runs {
			programs = append(programs, program{r.pythonLaunch("source file", "", f.path), names, f.path, penalty})
		}
		if f.object != "" {
			// This is how the SDKs' own command runs a file that never calls run().
			code := fmt.Sprintf("import importlib; importlib.import_module(%+q).%s.run()", module, f.object)
			launch := r.pythonLaunch("server object "+f.object, root, "-c", code)
			programs = append(programs, program{launch, nil, f.path, penalty + 13})
		}
	}
	return programs
}
