package golang

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/mod/modfile"
	"golang.org/x/tools/go/gcexportdata"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/gotool"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
	"github.com/mcpscan/mcpscan/rules"
)

const maxFileSize = 16 << 20

// module is the selected files under one go.mod, by directory.
type module struct {
	root  string // empty when there is no go.mod
	files map[string][]string
}

// project is a module's own packages, parsed and given types as far as possible.
type project struct {
	fset      *token.FileSet
	info      *types.Info
	packages  []*unit // each after those that it imports
	sources   map[string][]byte
	selected  map[string][]string // the module's files by directory, also those that do not build here
	filesRead int
	skipped   []report.Skip
	// untyped says why some package has no complete types, and what to do.
	untyped string
}

// unit is one package that is read from source.
type unit struct {
	path    string
	names   []string
	files   []*ast.File
	types   *types.Package
	info    types.Info
	typed   bool
	started bool
}

// listing is what go list says about a package.
type listing struct {
	ImportPath, Dir, Export string
	GoFiles, IgnoredGoFiles []string
	Module                  *struct{ Main bool }
}

func relative(t *target.Target, path string) string {
	if rel, err := filepath.Rel(t.Dir, path); err == nil {
		return filepath.ToSlash(rel)
	}
	return path
}

func modules(t *target.Target, files []string) []*module {
	var out []*module
	byRoot, roots := map[string]*module{}, map[string]string{}
	for _, file := range files {
		dir := filepath.Dir(file)
		root, ok := roots[dir]
		if !ok {
			root = moduleRoot(cmp.Or(t.Project, t.Dir), dir)
			roots[dir] = root
		}
		if byRoot[root] == nil {
			byRoot[root] = &module{root, map[string][]string{}}
			out = append(out, byRoot[root])
		}
		byRoot[root].files[dir] = append(byRoot[root].files[dir], file)
	}
	return out
}

func moduleRoot(top, dir string) string {
	for ; paths.Holds(top, dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(dir, "go.mod")); err == nil && info.Mode().IsRegular() {
			return dir
		}
	}
	return ""
}

// loader is the types.Importer of a project.
type loader struct {
	*project
	ctx      context.Context
	target   *target.Target
	root     string
	own      map[string]*unit
	listings map[string]listing
	imported map[string]*types.Package
	// declared holds the dependencies that were read from source. One that is nil has none, or is being read.
	declared map[string]*types.Package
}

func load(ctx context.Context, t *target.Target, m *module) *project {
	info := &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Implicits:    map[ast.Node]types.Object{},
		Instances:    map[*ast.Ident]types.Instance{},
		Scopes:       map[ast.Node]*types.Scope{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		FileVersions: map[*ast.File]string{},
	}
	l := &loader{
		project:  &project{fset: token.NewFileSet(), sources: map[string][]byte{}, info: info, selected: m.files},
		ctx:      ctx,
		target:   t,
		root:     m.root,
		own:      map[string]*unit{},
		listings: map[string]listing{},
		imported: map[string]*types.Package{},
		declared: map[string]*types.Package{},
	}
	dirs := slices.Sorted(maps.Keys(m.files))
	if err := l.list(dirs); err != nil {
		l.untyped = err.Error()
	}
	// Without go's answer, a directory's selected files are taken for one package.
	covered := map[string]bool{}
	for _, pkg := range l.listings {
		isInModule := pkg.Module != nil && pkg.Module.Main && !inSDK(pkg.ImportPath)
		if len(pkg.GoFiles) > 0 && (m.files[pkg.Dir] != nil || isInModule) {
			u := &unit{path: pkg.ImportPath}
			for _, name := range pkg.GoFiles {
				u.names = append(u.names, filepath.Join(pkg.Dir, name))
			}
			l.own[u.path], covered[pkg.Dir] = u, true
		}
	}
	// The manifest only names the packages, so one that cannot be read does no harm.
	manifest, _ := textfile.Read(filepath.Join(cmp.Or(m.root, os.DevNull), "go.mod"), maxFileSize)
	for _, dir := range dirs {
		if !covered[dir] {
			rel, _ := filepath.Rel(cmp.Or(m.root, t.Dir), dir)
			path := filepath.ToSlash(filepath.Join(modfile.ModulePath(manifest), rel))
			l.own[path] = &unit{path: path, names: m.files[dir]}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(l.own)) {
		l.check(l.own[path])
	}
	for _, files := range m.files {
		l.filesRead += len(files)
	}
	return l.project
}

func inSDK(path string) bool {
	holdsPath := func(module string) bool { return strings.HasPrefix(path, module+"/") }
	return slices.ContainsFunc(strings.Fields(sdkModules), holdsPath)
}

func (l *loader) list(dirs []string) error {
	if l.root == "" {
		return fmt.Errorf("there is no go.mod: scan the directory that holds it, "+
			"or run `go mod init` and `go mod tidy` in %s", l.target.Dir)
	}
	args := []string{"list", "-e", "-json=ImportPath,Dir,Export,GoFiles,IgnoredGoFiles,Module", "-deps", "-export"}
	for _, dir := range dirs {
		// A name with "..." in it would be taken for a pattern.
		if rel, err := filepath.Rel(l.root, dir); err == nil && !strings.Contains(rel, "...") {
			args = append(args, "./"+filepath.ToSlash(rel))
		}
	}
	out, err := gotool.Output(l.ctx, l.target, l.root, args...)
	if err != nil {
		return err
	}
	for dec := json.NewDecoder(bytes.NewReader(out)); dec.More(); {
		var pkg listing
		if err := dec.Decode(&pkg); err != nil {
			return fmt.Errorf("the answer of go list cannot be read: %w", err)
		}
		l.listings[pkg.ImportPath] = pkg
	}
	return nil
}

func (l *loader) check(u *unit) {
	if u.started || l.ctx.Err() != nil {
		return
	}
	u.started = true
	var problem error
	for _, name := range u.names {
		file, err := l.parse(name)
		if err != nil {
			l.skipped = append(l.skipped, report.Skip{What: relative(l.target, name), Why: safe.Clip(err.Error(), 300)})
			problem = cmp.Or(problem, err)
		}
		if file != nil {
			u.files = append(u.files, file)
		}
	}
	config := types.Config{Importer: l, Error: func(err error) { problem = cmp.Or(problem, err) }}
	// The maps are shared between packages, and the order of initialisation is not.
	u.info = *l.info
	u.types, _ = config.Check(u.path, l.fset, u.files, &u.info) // config.Error has seen every error
	if problem == nil && len(l.declared) > 0 && !l.hasAllTypes(u.files) {
		problem = errors.New("it uses a type that only cgo can give")
	}
	u.typed = problem == nil && !slices.ContainsFunc(u.types.Imports(), func(p *types.Package) bool {
		return l.own[p.Path()] != nil && !l.own[p.Path()].typed
	})
	l.imported[u.path], l.packages = u.types, append(l.packages, u)
	if problem != nil && l.untyped == "" {
		l.untyped = fmt.Sprintf("package %s does not compile: run `go build ./...` in %s (%s)",
			u.path, l.root, safe.Clip(problem.Error(), 300))
	}
}

func (l *loader) parse(name string) (*ast.File, error) {
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil {
		return nil, err
	}
	if !paths.Holds(cmp.Or(l.target.Project, l.target.Dir), resolved) {
		return nil, errors.New("it lies outside the project")
	}
	text, err := textfile.Read(resolved, maxFileSize)
	if err != nil {
		return nil, err
	}
	l.sources[name] = text
	return parser.ParseFile(l.fset, name, text, parser.SkipObjectResolution)
}

var errNoTypes = errors.New("no export data")

// Import is find, and notes what the user can do about a package that is not found.
func (l *loader) Import(path string) (*types.Package, error) {
	pkg, err := l.find(path)
	if errors.Is(err, errNoTypes) && l.untyped == "" {
		l.untyped = fmt.Sprintf("package %s is missing or does not compile: "+
			"run `go mod download` and `go build ./...` in %s", safe.Clip(path, 200), l.root)
	}
	return pkg, err
}

// find reads the project's packages from source, and others from export data if they have any.
func (l *loader) find(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if u := l.own[path]; u != nil {
		l.check(u)
		if u.types == nil {
			return nil, errors.New("import cycle")
		}
		return u.types, nil
	}
	if pkg := l.imported[path]; pkg != nil && pkg.Complete() {
		return pkg, nil
	}
	export := l.listings[path].Export
	if export == "" {
		return l.findDeclared(path)
	}
	data, err := os.ReadFile(export)
	if err != nil {
		return nil, err
	}
	var r io.Reader = bytes.NewReader(data)
	if bytes.HasPrefix(data, []byte("!<arch>")) {
		r, err = gcexportdata.NewReader(r) //nolint:staticcheck // Go before 1.28 exports only archives
		if err != nil {
			return nil, err
		}
	}
	return gcexportdata.Read(r, l.fset, l.imported, path)
}

// locate gives a span in code points, ignoring //line directives.
func (p *project) locate(from, to token.Pos) rules.Location {
	var at rules.Location
	at.File, at.Line, at.Column = p.position(from)
	if to.IsValid() {
		_, at.EndLine, at.EndColumn = p.position(to)
	}
	return at
}

func (p *project) position(pos token.Pos) (file string, line, column int) {
	at := p.fset.PositionFor(pos, false)
	text := p.sources[at.Filename]
	if !at.IsValid() || at.Offset > len(text) {
		return "", 0, 0
	}
	return at.Filename, at.Line, 1 + utf8.RuneCount(text[at.Offset-at.Column+1:at.Offset])
}
