// Package files chooses the source files of a target and reads them.
package files

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/gitignore"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// Language is the language of a source file.
type Language uint8

// The languages that are read.
const (
	None Language = iota
	JavaScript
	TypeScript
	TSX
	Python
	Go
)

const (
	maxFileSize  = 16 << 20
	maxTotalSize = 96 << 20
	maxYAMLSize  = 2 << 20 // its tokens take a hundred times that
	maxEntries   = 200_000
	maxDepth     = 40
)

// File is a source file and its text.
type File struct {
	Path     string
	Language Language
	Text     []byte
}

// LanguageOf judges by the file's name. Declaration files hold no code.
func LanguageOf(name string) Language {
	ext := filepath.Ext(name)
	switch ext {
	case ".js", ".mjs", ".cjs", ".jsx":
		return JavaScript
	case ".ts", ".mts", ".cts":
		if strings.HasSuffix(name, ".d"+ext) {
			return None
		}
		return TypeScript
	case ".tsx":
		return TSX
	case ".py":
		return Python
	case ".go":
		return Go
	}
	return None
}

// Reader reads source files below a root, within a limit on their total size.
type Reader struct {
	Root string
	// LeavesOut is the target's.
	LeavesOut func(pattern string, hides bool) bool
	Skipped   []report.Skip
	// Documents are the JSON and YAML files that Select came across.
	Documents []string
	total     int
}

// Read returns a file, or records why it could not. A file without a known
// extension is judged by its "#!" line.
func (r *Reader) Read(path string) (File, bool) {
	if actual, err := filepath.EvalSymlinks(path); err != nil || !paths.Holds(r.Root, actual) {
		r.skip(path, "it does not lead to a file inside the target")
		return File{}, false
	}
	if r.total > maxTotalSize {
		r.skip(r.Root, fmt.Sprintf("files after the first %d MB of source were not read; scan a subdirectory", maxTotalSize>>20))
		return File{}, false
	}
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		r.skip(path, strings.Replace(err.Error(), " "+path, "", 1))
		return File{}, false
	}
	file := File{Path: path, Language: LanguageOf(path), Text: text}
	if file.Language == None {
		line, _, _ := strings.Cut(string(text[:min(len(text), 128)]), "\n")
		switch {
		case !strings.HasPrefix(line, "#!"):
			return File{}, false
		case strings.Contains(line, "python"):
			file.Language = Python
		case strings.Contains(line, "node"):
			file.Language = JavaScript
		default:
			return File{}, false
		}
	}
	r.total += len(text)
	return file, true
}

// ReadDocument returns the text of one of Documents, or nil past the limits on size.
func (r *Reader) ReadDocument(path string) []byte {
	limit := int64(maxFileSize)
	if filepath.Ext(path) != ".json" {
		limit = maxYAMLSize
	}
	if r.total > maxTotalSize {
		return nil
	}
	text, err := textfile.Read(path, limit)
	if err != nil {
		r.skip(path, strings.Replace(err.Error(), " "+path, "", 1))
	}
	r.total += len(text)
	return text
}

// Name is how a path is shown to the user.
func (r *Reader) Name(path string) string {
	if rel, err := filepath.Rel(r.Root, path); err == nil && rel != "." {
		return filepath.ToSlash(rel)
	}
	return filepath.Base(path)
}

func (r *Reader) skip(path, why string) {
	if skip := (report.Skip{What: r.Name(path), Why: why}); len(r.Skipped) == 0 || r.Skipped[len(r.Skipped)-1] != skip {
		r.Skipped = append(r.Skipped, skip)
	}
}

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
		case strings.HasPrefix(name, "."):
		case e.IsDir() && slices.Contains(buildDirs, name):
			built = append(built, path)
		case e.IsDir() && slices.Contains(foreignDirs, strings.ToLower(name)):
		case w.reader.ignores(ignored, path, e.IsDir()):
		case e.IsDir():
			found = append(found, w.walk(path, ignored, depth+1)...)
		case e.Type().IsRegular() && slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(name)):
			w.reader.Documents = append(w.reader.Documents, path)
		case LanguageOf(name) == None || isTest(name) && !isToolForTests(path, names) || isCompiled(name, names):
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
	builds := names["tsconfig.json"] || names["pyproject.toml"] || names["setup.py"] || names["go.mod"]
	hasSource := len(built) > 0 && slices.ContainsFunc(found, func(path string) bool { return isSource(dir, path, builds) })
	for _, path := range built {
		switch {
		case !hasSource:
			found = append(found, w.walk(path, nil, depth+1)...)
		case depth > 0 && !names["package.json"] && !names["pyproject.toml"] && !w.reader.ignores(ignored, path, true):
			// Away from a manifest, "build" is as likely to be a module's name.
			found = append(found, w.walk(path, ignored, depth+1)...)
		}
	}
	return found
}

var (
	buildDirs   = []string{"dist", "build", "out"}
	foreignDirs = strings.Fields(`node_modules bower_components vendor vendored third_party site-packages venv __pycache__
		test tests __tests__ __mocks__ __fixtures__ testdata fixtures e2e example examples samples coverage benchmarks`)
)

// isSource tells code that a build starts from, from the launchers and
// scripts that are published beside its output.
func isSource(dir, path string, hasBuildSettings bool) bool {
	rel := filepath.ToSlash(strings.TrimPrefix(path, dir))
	first, _, _ := strings.Cut(strings.TrimPrefix(rel, "/"), "/")
	if slices.Contains([]string{"scripts", "bin", "docs"}, first) || strings.Contains(first, ".config.") {
		return false
	}
	return first == "src" || LanguageOf(path) != JavaScript && (hasBuildSettings || strings.Count(rel, "/") == 1)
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
	return ok && (language == JavaScript || language == TypeScript) && filepath.Base(filepath.Dir(path)) == "tools" && !siblings[subject+ext]
}

// isCompiled reports whether a JavaScript file lies beside its TypeScript.
func isCompiled(name string, siblings map[string]bool) bool {
	stem, ok := strings.CutSuffix(name, "js")
	return ok && (siblings[stem+"ts"] || siblings[stem+"tsx"])
}
