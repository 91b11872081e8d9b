package files

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/gitignore"
	"github.com/mcpscan/mcpscan/internal/files/paths"
)

var (
	buildDirs   = []string{"dist", "build", "out"}
	foreignDirs = strings.Fields(`node_modules bower_components vendor vendored third_party site-packages venv
		__pycache__ test tests __tests__ __mocks__ __fixtures__ testdata fixtures e2e
		example examples samples coverage benchmarks`)
)

// Select lists the server's own source files below the root, honouring the
// ignore files from the repository's top down.
func (r *Reader) Select(ctx context.Context, repository string) ([]string, error) {
	if _, err := os.ReadDir(r.Root); err != nil {
		return nil, err
	}
	var above gitignore.Rules
	for dir := r.Root; repository != "" && dir != repository && paths.Holds(repository, dir); {
		dir = filepath.Dir(dir)
		above = append(r.readIgnores(dir), above...)
	}
	w := walker{ctx: ctx, reader: r}
	paths := w.walk(r.Root, above, 0)
	if len(paths) == 0 { // the target itself is ignored, and was asked for all the same
		w.ignoreNothing, r.Documents = true, nil
		paths = w.walk(r.Root, nil, 0)
	}
	slices.Sort(paths)
	return paths, ctx.Err()
}

type walker struct {
	ctx           context.Context
	reader        *Reader
	entries       int
	ignoreNothing bool
}

func (w *walker) walk(dir string, ignored gitignore.Rules, depth int) []string {
	entries, err := os.ReadDir(dir)
	w.entries += len(entries)
	switch {
	case w.ctx.Err() != nil:
		return nil
	case err != nil:
		w.reader.skip(dir, strings.Replace(err.Error(), " "+dir, "", 1))
		return nil
	case depth > maxDepth || w.entries > maxEntries:
		w.reader.skip(w.reader.Root, "the directory tree is too large to list in full; scan a subdirectory")
		return nil
	}
	names := map[string]bool{}
	for _, e := range entries {
		names[e.Name()] = true
	}
	if depth > 0 && (names["pyvenv.cfg"] || names["conda-meta"]) {
		return nil
	}
	if !w.ignoreNothing {
		ignored = slices.Concat(ignored, w.reader.readIgnores(dir))
	}
	var found, built []string
	for _, e := range entries {
		name := e.Name()
		path := filepath.Join(dir, name)
		switch {
		case w.ctx.Err() != nil: // a long ignore file makes each entry costly
			return nil
		case strings.HasPrefix(name, "."), slices.Contains(w.reader.ReadApart, path):
		case e.IsDir() && slices.Contains(buildDirs, name):
			built = append(built, path)
		case e.IsDir() && slices.Contains(foreignDirs, strings.ToLower(name)):
		case w.reader.ignores(ignored, path, e.IsDir()):
		case e.IsDir():
			found = append(found, w.walk(path, ignored, depth+1)...)
		case e.Type().IsRegular() && slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(name)):
			w.reader.Documents = append(w.reader.Documents, path)
		case !isServerCode(path, names):
		case e.Type().IsRegular():
			found = append(found, path)
		case e.Type()&os.ModeSymlink == 0:
			w.reader.skip(path, "not a regular file")
		default:
			if actual, err := filepath.EvalSymlinks(path); err != nil || !paths.Holds(w.reader.Root, actual) {
				w.reader.skip(path, "it is a link that leads out of the target")
			}
		}
	}
	hasAny := func(wanted ...string) bool {
		return slices.ContainsFunc(wanted, func(name string) bool { return names[name] })
	}
	hasBuildSettings := hasAny("tsconfig.json", "pyproject.toml", "setup.py", "go.mod")
	hasManifest := hasAny("package.json", "pyproject.toml")
	startsBuild := func(path string) bool { return isSource(dir, path, hasBuildSettings) }
	hasSource := len(built) > 0 && slices.ContainsFunc(found, startsBuild)
	for _, path := range built {
		switch {
		case !hasSource:
			found = append(found, w.walk(path, nil, depth+1)...)
		case depth > 0 && !hasManifest && !w.reader.ignores(ignored, path, true):
			// Away from a manifest, "build" is as likely to be a module's name.
			found = append(found, w.walk(path, ignored, depth+1)...)
		}
	}
	return found
}

// isServerCode reports whether a file is source, and neither a test nor compiled from a file beside it.
func isServerCode(path string, siblings map[string]bool) bool {
	name := filepath.Base(path)
	if isTest(name) && !isToolForTests(path, siblings) {
		return false
	}
	return LanguageOf(name) != None && !isCompiled(name, siblings)
}

// isSource tells code that a build starts from, from the launchers and
// scripts that are published beside its output.
func isSource(dir, path string, hasBuildSettings bool) bool {
	rel := filepath.ToSlash(strings.TrimPrefix(path, dir))
	first, _, _ := strings.Cut(strings.TrimPrefix(rel, "/"), "/")
	if slices.Contains([]string{"scripts", "bin", "docs"}, first) || strings.Contains(first, ".config.") {
		return false
	}
	mayBeBuilt := hasBuildSettings || strings.Count(rel, "/") == 1
	return first == "src" || LanguageOf(path) != JavaScript && mayBeBuilt
}

func isTest(name string) bool {
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	if LanguageOf(name) == Python && (strings.HasPrefix(stem, "test_") || stem == "conftest") {
		return true
	}
	return strings.HasSuffix(stem, "_test") || strings.HasSuffix(stem, ".test") || strings.HasSuffix(stem, ".spec")
}

// isToolForTests tells a script such as tools/run_unit_test.js from the test of a file beside it.
func isToolForTests(path string, siblings map[string]bool) bool {
	ext := filepath.Ext(path)
	subject, ok := strings.CutSuffix(filepath.Base(path), "_test"+ext)
	language := LanguageOf(path)
	isScript := language == JavaScript || language == TypeScript
	isAmongTools := isScript && filepath.Base(filepath.Dir(path)) == "tools"
	return ok && isAmongTools && !siblings[subject+ext]
}

// isCompiled reports whether a JavaScript file lies beside its TypeScript.
func isCompiled(name string, siblings map[string]bool) bool {
	stem, ok := strings.CutSuffix(name, "js")
	return ok && (siblings[stem+"ts"] || siblings[stem+"tsx"])
}
