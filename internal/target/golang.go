package target

import (
	"cmp"
	"errors"
	"fmt"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"go/version"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/mcpscan/mcpscan/internal/files/paths"
)

// goSDKs are parts of the import paths of MCP libraries.
var goSDKs = []string{"modelcontextprotocol/go-sdk", "/mcp-go", "/go-mcp"}

func (r *resolver) resolveGo() error {
	root := r.useModule(r.Dir)
	r.readDeclarations()
	dirs := []string{r.Dir}
	if r.File == "" {
		dirs = sourceDirs(r.Dir, 4)
	}
	var programs []program
	for _, dir := range dirs {
		if owner := nearest(dir, "go.mod"); owner != root && !slices.Contains(r.goModules, owner) {
			continue // It is a module of its own.
		}
		if p, ok := r.mainPackage(dir); ok {
			programs = append(programs, p)
		}
	}
	r.offerAll(programs)
	if r.File == "" && root == r.Dir {
		r.name(moduleName(root))
	}
	return r.goReady(root)
}

func (r *resolver) goReady(root string) error {
	switch {
	case root == "" && len(r.goModules) == 0:
		return fmt.Errorf("there is no go.mod: run `go mod init example.test/server && go mod tidy` in %s", r.Dir)
	case r.GoRoot == "":
		return errors.New("go is not on PATH: install Go")
	}
	return nil
}

func modulePath(root string) string { return modfile.ModulePath(readAt(root, "go.mod")) }

// moduleName is the last element of a module's path, without its major version.
func moduleName(root string) string {
	prefix, _, _ := module.SplitPathVersion(modulePath(root))
	if prefix == "" {
		return ""
	}
	return path.Base(prefix)
}

func (r *resolver) mainPackage(dir string) (p program, ok bool) {
	usesSDK := false
	for _, file := range matching(dir, "*.go") {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		source := readIn(r.Project, file)
		f, err := parser.ParseFile(token.NewFileSet(), file, string(source), parser.ImportsOnly)
		if err != nil || isIgnored(string(source[:f.Package-1])) {
			continue
		}
		if f.Name.Name != "main" {
			return p, false
		}
		if p.file == "" || strings.Contains(string(source), "func main()") {
			p.file = resolved(file)
		}
		for _, spec := range f.Imports {
			usesSDK = usesSDK || containsAny(spec.Path.Value, goSDKs...)
		}
	}
	rel, _ := filepath.Rel(r.Dir, dir)
	p.Launch = Launch{GoPackage: dir, Origin: "main package " + filepath.ToSlash(rel)}
	p.names, p.penalty = []string{filepath.Base(dir)}, namePenalty(rel)
	if rel == "." {
		p.names, p.penalty = appendNew(p.names, ".", "main.go", moduleName(dir)), 0
	} else if filepath.Base(dir) == moduleName(r.Dir) {
		p.penalty -= 6
	}
	if !usesSDK {
		p.penalty += 13
	}
	return p, p.file != ""
}

// isIgnored reports whether a file's header keeps it out of ordinary builds.
func isIgnored(header string) bool {
	for line := range strings.Lines(header) {
		if expr, err := constraint.Parse(strings.TrimSpace(line)); err == nil {
			return !expr.Eval(func(tag string) bool {
				return slices.Contains([]string{"linux", "unix", runtime.GOARCH}, tag) || strings.HasPrefix(tag, "go1")
			}) && !strings.Contains(line, "wasip1")
		}
	}
	return false
}

// useModule brings in all that building a package in dir reads, and returns the
// root of its module.
func (r *resolver) useModule(dir string) string {
	r.install = "go mod download"
	r.findGo()
	root := nearest(dir, "go.mod")
	include := func(dir string) {
		r.widen(dir)
		r.need(dir)
	}
	if work := nearest(dir, "go.work"); work != "" && !paths.Holds(r.GoModCache, dir) {
		if f, err := modfile.ParseWork("go.work", readAt(work, "go.work"), nil); err == nil {
			include(work)
			for _, use := range f.Use[:min(len(f.Use), maxDeclared)] {
				r.goModules = appendNew(r.goModules, r.needModule(work, use.Path, ""))
			}
			r.needReplacements(work, f.Replace)
			if f.Go != nil {
				r.needToolchain(f.Go.Version)
			}
		}
	}
	if root != "" {
		include(root)
	}
	for _, m := range appendNew(slices.Clone(r.goModules), root) {
		data := readAt(m, "go.mod")
		f, err := modfile.Parse("go.mod", data, nil)
		if err != nil {
			continue // The build says what is wrong with it.
		}
		for _, need := range f.Require {
			if !need.Indirect && (m == root || root == "") {
				r.Dependencies = append(r.Dependencies, need.Mod.Path)
			}
		}
		r.needReplacements(m, f.Replace)
		if f.Go != nil {
			r.needToolchain(f.Go.Version)
		}
	}
	// Unlike an interpreter, these are listed even under /usr.
	for _, dir := range []string{r.GoRoot, r.GoModCache} {
		if dir != "" && isDir(dir) && !isBroad(dir) {
			r.Runtime = appendNew(r.Runtime, dir)
		}
	}
	return root
}

func (r *resolver) needReplacements(base string, replacements []*modfile.Replace) {
	for _, replace := range replacements[:min(len(replacements), maxDeclared)] {
		if replace.New.Version == "" {
			r.needModule(base, replace.New.Path, replace.Old.Path)
		}
	}
}

// needModule adds a directory that a project names, if it really is a module, and
// the one called name when that is set.
func (r *resolver) needModule(base, dir, name string) string {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(base, dir)
	}
	dir = resolved(dir)
	if dir == "" {
		return ""
	}
	declared := modulePath(dir)
	isWanted := declared != "" && (name == "" || declared == name)
	if !isWanted || !r.needNamed(base, dir) {
		return ""
	}
	return dir
}

// findGo finds what `go env` would print.
func (r *resolver) findGo() {
	roots := []string{goEnv("GOROOT")}
	if program := resolved(cmp.Or(r.lookPath("go"), "/usr/local/go/bin/go")); program != "" {
		roots = append(roots, filepath.Dir(filepath.Dir(program)))
	}
	for _, root := range roots {
		if r.GoRoot == "" && isGoRoot(root) {
			r.GoRoot = resolved(root)
		}
	}
	gopath := append(filepath.SplitList(goEnv("GOPATH")), filepath.Join(homeDir(), "go"))[0]
	cache := cmp.Or(goEnv("GOMODCACHE"), filepath.Join(gopath, "pkg", "mod"))
	r.GoModCache = cmp.Or(resolved(cache), cache)
}

func isGoRoot(dir string) bool {
	return filepath.IsAbs(dir) && isDir(dir, "src", "runtime") && hasAny(dir, "bin/go", "bin/go.exe")
}

func goEnv(name string) string {
	if value := os.Getenv(name); value != "" {
		return value
	}
	config, _ := os.UserConfigDir()
	file := resolved(cmp.Or(os.Getenv("GOENV"), filepath.Join(config, "go", "env")))
	for line := range strings.Lines(string(readIn(file, file))) {
		if value, ok := strings.CutPrefix(line, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// needToolchain switches to a toolchain that go has downloaded before, when the
// installed one is too old: builds here are offline.
func (r *resolver) needToolchain(wanted string) {
	suffices := func(root string) bool {
		have, _, _ := strings.Cut(string(readAt(root, "VERSION")), "\n")
		return !version.IsValid(have) || version.Compare(have, "go"+wanted) >= 0
	}
	pattern := "toolchain@*." + runtime.GOOS + "-" + runtime.GOARCH
	for _, root := range matching(filepath.Join(r.GoModCache, "golang.org"), pattern) {
		isTooOld := r.GoRoot != "" && !suffices(r.GoRoot)
		if isTooOld && isGoRoot(root) && suffices(root) {
			r.GoRoot = root
		}
	}
}
