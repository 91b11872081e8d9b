package target

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// nodePackage is a directory with its package.json, which may be absent.
type nodePackage struct {
	dir string
	node
}

func (r *resolver) resolveNode() error {
	dir := r.Dir
	if r.File != "" || !isFile(dir, "package.json") {
		dir = cmp.Or(nearest(dir, "package.json"), dir)
	}
	r.widen(dir)
	r.widen(nodeWorkspace(dir))
	manifest := readIn(r.Project, filepath.Join(dir, "package.json"))
	pkg := nodePackage{dir, jsonNode(manifest)}
	if dir == r.Dir || r.File != "" {
		r.name(pkg.get("name").text())
	}
	r.readDeclarations()
	if member, err := r.onlyServer(pkg); err != nil {
		r.nameNodeCommands(pkg)
		return err
	} else if member.dir != "" {
		pkg, r.member = member, member.dir
	}
	r.Dependencies = pkg.get("dependencies").keys()
	// A bundle's entry point often has its dependencies compiled in.
	installed := r.findDependencies(pkg) || r.bundled != "" && r.nodeFile(filepath.Join(pkg.dir, r.bundled)) != ""
	r.nameNodeCommands(pkg)

	interpreter := r.useNode("")
	unbuilt := r.offerNode(pkg, interpreter)
	switch {
	case interpreter == "" && !r.hasProgram():
		return errors.New("node is not on PATH: install Node.js")
	case len(manifest) > 0 && pkg.value == nil && r.File == "":
		file, cause := filepath.Join(dir, "package.json"), textfile.JSON(manifest, new(struct{}))
		return fmt.Errorf("%s is not a JSON object (%v): repair it, or %s", file, cause, passCommand)
	case !installed && unbuilt != "" && r.build != "":
		return fmt.Errorf("its dependencies are not installed and it is not built: run `%s` and `%s` in %s",
			r.install, r.build, pkg.dir)
	case !installed:
		return fmt.Errorf("its dependencies are not installed: run `%s` in %s", r.install, pkg.dir)
	case unbuilt != "" && len(r.candidates) == 0 && r.build != "":
		return fmt.Errorf("%q is not built yet: run `%s` in %s", unbuilt, r.build, pkg.dir)
	case unbuilt != "" && len(r.candidates) == 0:
		return fmt.Errorf("package.json names %q, which is not in the project, "+
			"and has no build script: build it, or %s", unbuilt, passCommand)
	}
	return nil
}

// hasProgram reports whether some launch has found its interpreter.
func (r *resolver) hasProgram() bool {
	return slices.ContainsFunc(r.candidates, func(c candidate) bool { return c.Argv[0] != "" })
}

// offerNode adds the package's launches. It returns an entry point that is
// declared and missing, if there is one.
func (r *resolver) offerNode(pkg nodePackage, interpreter string) (unbuilt string) {
	var programs []program
	name := pkg.get("name").text()
	entry := func(file, origin string, penalty int, names ...string) {
		if file == "" {
			return
		}
		found := r.nodeFile(filepath.Join(pkg.dir, file))
		if found == "" {
			unbuilt = cmp.Or(unbuilt, file)
			return
		}
		names = append(names, filepath.Base(found))
		if i := slices.IndexFunc(programs, func(p program) bool { return p.file == found }); i >= 0 {
			programs[i].names = append(programs[i].names, names...)
			programs[i].penalty = min(programs[i].penalty, penalty)
			return
		}
		launch := r.nodeLaunch(pkg.dir, interpreter, found, origin)
		programs = append(programs, program{launch, names, found, penalty})
	}

	if r.File != "" {
		rel, _ := filepath.Rel(pkg.dir, r.File)
		entry(rel, "the file", 0)
		r.offerAll(programs)
		return ""
	}
	if pkg.dir == r.Dir || !paths.Holds(pkg.dir, r.Dir) {
		entry(r.bundled, "manifest.json", 0)
		bins := pkg.bins()
		for _, bin := range (node{bins}).keys() {
			if file := (node{bins[bin]}).text(); len(bins) == 1 || bin == path.Base(name) {
				entry(file, "package.json bin", namePenalty(bin)-2, bin, name)
			} else {
				entry(file, "package.json bin", namePenalty(bin), bin)
			}
		}
		named := slices.ContainsFunc(programs, func(p program) bool {
			return containsAny(strings.Join(p.names, " "), "mcp")
		})
		unbuilt = cmp.Or(unbuilt, r.offerScripts(pkg, interpreter, named, len(programs) > 0))
		// Beside a bin, main is nearly always the library.
		if len(bins) == 0 {
			entry(pkg.get("main", "module").text(), "package.json main", 12, name)
		}
	}
	if len(programs) == 0 && (unbuilt == "" || r.build == "") {
		programs = r.usualNodeFiles(pkg, interpreter)
	}
	r.offerAll(programs)
	return unbuilt
}

func (pkg nodePackage) bins() map[string]any {
	if file := pkg.get("bin").text(); file != "" {
		return map[string]any{path.Base(pkg.get("name").text()): file}
	}
	bins, _ := pkg.get("bin").value.(map[string]any)
	return bins
}

// nodeFile resolves a path as node would, within the project.
func (r *resolver) nodeFile(path string) string { return nodeFileIn(r.Project, path) }

func nodeFileIn(root, path string) string {
	return cmp.Or(fileIn(root, path), fileIn(root, path+".js"), fileIn(root, filepath.Join(path, "index.js")))
}

// startsItself reports whether a file is a native program or a shell script.
func startsItself(file string) bool {
	return strings.HasPrefix(head(file), "\x7fELF") || strings.HasSuffix(launcher.ReadShebang(file).Interpreter(), "sh")
}

// nodeLaunch starts a file: a bin may also be a native program or a shell script.
func (r *resolver) nodeLaunch(dir, interpreter, file, origin string) Launch {
	if kindOfFile(file) != Node && startsItself(file) {
		return Launch{Argv: []string{file}, Origin: origin}
	}
	shebang := filepath.Base(launcher.ReadShebang(file).Interpreter())
	ways := [][]string{otherJavaScriptRuntime(dir, file, shebang)}
	if strings.HasSuffix(filepath.Ext(file), "ts") {
		if tsx := r.installedBin(dir, "tsx"); tsx != "" && ways[0] == nil {
			return Launch{Argv: []string{tsx, file}, Origin: origin}
		}
		ways = append(ways, []string{"tsx", file})
	}
	for _, words := range slices.DeleteFunc(ways, func(words []string) bool { return words == nil }) {
		if l, canStart := r.launchOf(words); canStart {
			l.Origin = origin
			return l
		}
	}
	return Launch{Argv: []string{interpreter, file}, Origin: origin}
}

// usualNodeFiles finds the server of a package that declares none.
func (r *resolver) usualNodeFiles(pkg nodePackage, interpreter string) []program {
	dir := r.Dir
	if paths.Holds(dir, pkg.dir) {
		dir = pkg.dir
	}
	var programs []program
	for depth, sub := range []string{".", "dist", "build", "src", "server", "bin"} {
		for _, file := range matching(filepath.Join(dir, sub), "*.*[jt]s") {
			stem := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
			file = fileIn(r.Project, file)
			isCandidate := file != "" && kindOfFile(file) == Node && !strings.Contains(stem, ".")
			if !isCandidate || len(programs) > maxWords {
				continue
			}
			penalty := namePenalty(stem) + depth
			if !containsAny(string(readIn(r.Project, file)), "ServerTransport", "serveStdio", "FastMCP", "tools/list") {
				hasUsualName := slices.Contains([]string{"server", "index", "main", "cli"}, stem)
				if !hasUsualName && len(matching(dir, "*.*[jt]s")) != 1 {
					continue
				}
				penalty += 10
			}
			launch := r.nodeLaunch(dir, interpreter, file, "source file")
			programs = append(programs, program{launch, []string{filepath.Base(file), r.Name}, file, penalty})
		}
	}
	return programs
}

// offerScripts adds the package's scripts that start a server. named says that a
// bin is plainly the MCP server.
func (r *resolver) offerScripts(pkg nodePackage, interpreter string, named, hasBin bool) (unbuilt string) {
	scripts := pkg.get("scripts")
	for _, name := range scripts.keys() {
		score := fromScript
		hasUsualName := slices.Contains([]string{"start", "serve", "mcp", "start:mcp", "mcp:start"}, name)
		switch {
		case containsAny(name, "test", "build", "inspect", "watch", "debug", "dev"):
			continue
		case containsAny(name, "http", "sse") && !strings.Contains(name, "stdio"):
			if l, file, _ := r.scriptLaunch(pkg, interpreter, scripts.get(name).text()); file != "" {
				l.Origin = "package.json script"
				r.noteHTTPProgram(l, name)
			}
			continue
		case strings.Contains(name, "stdio") && !named:
			score = fromSmithery
		case name == "start" && !hasBin, name == "mcp" && !named:
			score = noArguments + 1
		case !hasUsualName && !strings.Contains(name, "stdio"):
			continue
		}
		l, file, missing := r.scriptLaunch(pkg, interpreter, scripts.get(name).text())
		unbuilt = cmp.Or(unbuilt, missing)
		if file == "" {
			continue
		}
		l.Origin = "package.json script " + name
		if servesHTTP(slices.Concat(l.Argv[1:], l.Env)) {
			score -= notStdio
		}
		r.addFor(file, score, l)
	}
	return unbuilt
}

// scriptLaunch understands a script whose last command runs one of the project's
// files. Earlier commands, such as a build, are left out.
func (r *resolver) scriptLaunch(pkg nodePackage, interpreter, script string) (l Launch, file, missing string) {
	steps := strings.Split(script, "&&")
	last := steps[len(steps)-1]
	words, err := shellquote.Split(last)
	if err != nil || strings.ContainsAny(last, "|;&<>$`") {
		return l, "", ""
	}
	l.Env, words = leadingEnv(words)
	if len(words) > 0 && words[0] == "npx" {
		words = words[1:]
	}
	if len(words) < 2 {
		return l, "", ""
	}
	if words[0] != "node" {
		interpreter = r.installedBin(pkg.dir, words[0])
	}
	if interpreter == "" && slices.Contains([]string{"bun", "deno", "tsx"}, words[0]) {
		if global, isInstalled := r.launchOf(words[:1]); isInstalled {
			interpreter, l.Env = global.Argv[0], append(l.Env, global.Env...)
		}
	}
	l.Argv = []string{interpreter}
	for _, word := range words[1:] {
		namesScript := word == "." || kindOfExtension(word) == Node
		if file == "" && !strings.HasPrefix(word, "-") && namesScript {
			if word == "." {
				word = cmp.Or(pkg.get("main").text(), "index.js")
			}
			found := r.nodeFile(filepath.Join(pkg.dir, word))
			if found == "" {
				return l, "", word
			}
			// A file after one of these options is a hook, not the program.
			word = found
			if !slices.Contains([]string{"-r", "--require", "--import", "--loader"}, l.Argv[len(l.Argv)-1]) {
				file = found
			}
		}
		if !strings.HasPrefix(word, "--env-file=") && word != "--watch" {
			l.Argv = append(l.Argv, word)
		}
	}
	if interpreter == "" {
		return l, "", ""
	}
	return l, file, ""
}

// leadingEnv splits the NAME=VALUE words off the start of a command.
func leadingEnv(words []string) (env, rest []string) {
	for i, word := range words {
		if name, _, ok := strings.Cut(word, "="); ok && variableName.MatchString(name) {
			env = append(env, word)
		} else if i > 0 || filepath.Base(word) != "env" && word != "cross-env" {
			return env, words[i:]
		}
	}
	return env, nil
}
