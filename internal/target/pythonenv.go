package target

import (
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
)

// pythonEnv is an interpreter and the packages that it sees.
type pythonEnv struct {
	// program is left unresolved in a virtual environment, which Python finds by
	// the path that it was started as.
	program string
	venv    string
	prefix  string // of the base interpreter
	sites   []string
	// userSite is the user's own packages. The sandbox's home is another one.
	userSite string
	// namedBy is the link or script that led to it, which may be the project's own.
	namedBy string
}

// pythonAt describes an interpreter, or returns nil unless it verifiably is one:
// the path may be a symlink of the project's making.
func pythonAt(path string) *pythonEnv {
	file := resolved(path)
	if path == "" || !isExecutable(file) || !isPythonName(filepath.Base(file)) {
		return nil
	}
	env := &pythonEnv{program: file, prefix: filepath.Dir(filepath.Dir(file)), namedBy: path}
	if venv := resolved(filepath.Dir(filepath.Dir(path))); isFile(venv, "pyvenv.cfg") {
		env.venv, env.sites = venv, sitesOf(venv)
		env.program = filepath.Join(venv, filepath.Base(filepath.Dir(path)), filepath.Base(path))
		config := string(readAt(venv, "pyvenv.cfg"))
		if m := venvHome.FindStringSubmatch(config); m != nil && paths.Holds(venv, file) {
			env.prefix = resolved(filepath.Dir(strings.TrimSpace(m[1]))) // The interpreter was copied.
		}
		if !isPythonPrefix(env.prefix) {
			return nil
		}
		if systemSites.MatchString(config) {
			env.sites = append(env.sites, sitesOf(env.prefix)...)
		}
		return env
	}
	if !isPythonPrefix(env.prefix) {
		return nil
	}
	env.sites = sitesOf(env.prefix)
	if site := resolved(filepath.Join(userBase(), "lib", filepath.Base(file), "site-packages")); site != "" {
		env.userSite, env.sites = site, append(env.sites, site)
	}
	return env
}

// userBase is where `pip install --user` puts packages. Under sudo it is that of the user who ran sudo.
func userBase() string {
	if base := os.Getenv("PYTHONUSERBASE"); base != "" {
		return base
	}
	if caller, err := user.LookupId(os.Getenv("SUDO_UID")); err == nil && os.Geteuid() == 0 {
		return filepath.Join(caller.HomeDir, ".local")
	}
	return filepath.Join(homeDir(), ".local")
}

var (
	venvHome    = regexp.MustCompile(`(?m)^home\s*=\s*(.+)$`)
	systemSites = regexp.MustCompile(`(?mi)^include-system-site-packages\s*=\s*true`)
	quotedPath  = regexp.MustCompile(`['"](/[^'"\n]+)['"]`)
)

func standardLibraries(prefix string) []string {
	var found []string
	for _, lib := range []string{"lib", "lib64"} {
		for _, dir := range matching(filepath.Join(prefix, lib), "p*y*3*") {
			if isFile(dir, "os.py") && paths.Holds(resolved(prefix), resolved(dir)) {
				found = append(found, dir)
			}
		}
	}
	return found
}

func isPythonPrefix(dir string) bool { return filepath.IsAbs(dir) && len(standardLibraries(dir)) > 0 }

func sitesOf(prefix string) []string {
	var sites []string
	for _, lib := range []string{"lib", "lib64", "local/lib"} {
		sites = append(sites, matching(filepath.Join(prefix, lib), "p*y*3*", "*-packages")...)
	}
	return sites[:min(len(sites), maxWords)]
}

func pythonIn(prefix string) *pythonEnv {
	for _, name := range []string{"python", "python3"} {
		if env := pythonAt(filepath.Join(prefix, "bin", name)); env != nil && prefix != "" {
			return env
		}
	}
	return nil
}

// has reports whether a distribution is installed.
func (e *pythonEnv) has(name string) bool {
	return slices.ContainsFunc(e.sites, func(site string) bool {
		return isDir(site, name) || len(matching(site, name+"-*.dist-info")) > 0
	})
}

// findPython chooses the environment that the project was installed in. sdk is a
// package that it needs, if one is known.
func (r *resolver) findPython(sdk string) *pythonEnv {
	var prefixes []string
	if site := outermost(r.Dir, "site-packages", "dist-packages"); site != "" {
		prefixes = append(prefixes, filepath.Dir(filepath.Dir(filepath.Dir(site))))
	}
	repository := r.repository()
	for _, dir := range enclosing(r.Dir) {
		if paths.Holds(r.Project, dir) || paths.Holds(repository, dir) {
			for _, name := range []string{".venv", "venv", "env"} {
				prefixes = append(prefixes, filepath.Join(dir, name))
			}
		}
	}
	var found []*pythonEnv
	for _, prefix := range append(prefixes, os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")) {
		found = append(found, pythonIn(prefix))
	}
	found = append(found, pythonAt(r.lookPath("python3")), pythonAt(r.lookPath("python")))
	found = slices.DeleteFunc(found, func(e *pythonEnv) bool { return e == nil })
	if len(found) == 0 {
		return nil
	}
	return found[max(0, slices.IndexFunc(found, func(e *pythonEnv) bool { return sdk == "" || e.has(sdk) }))]
}

// usePython lets the sandbox have an environment.
func (r *resolver) usePython(e *pythonEnv) {
	r.Python = Environment{Program: e.program, Sites: e.sites}
	r.needPrefix(e.prefix)
	if isBroad(e.prefix) {
		for _, part := range slices.Concat(standardLibraries(e.prefix), matching(e.prefix, "lib", "libpython3*")) {
			r.needInterpreter(part)
		}
	}
	r.needInterpreter(resolved(e.program))
	if e.venv != "" {
		r.need(e.venv)
		r.needLinks(e.program)
	}
	if e.userSite != "" {
		r.need(e.userSite)
	}
	r.prefer(filepath.Dir(e.program))
	for _, site := range e.sites {
		r.needEditable(site, e.namedBy)
	}
}

// needLinks adds the other names by which a virtual environment's symlink reaches
// its interpreter, such as uv's directory for a minor version.
func (r *resolver) needLinks(link string) {
	prefix := filepath.Dir(filepath.Dir(resolved(link)))
	for range 8 {
		next, err := os.Readlink(link)
		if err != nil {
			return
		}
		if !filepath.IsAbs(next) {
			next = filepath.Join(filepath.Dir(link), next)
		}
		link = filepath.Clean(next)
		alias := filepath.Dir(filepath.Dir(link))
		if resolved(alias) == prefix && isPythonPrefix(prefix) && !isBroad(prefix) {
			r.needInterpreter(alias)
		} else if paths.Holds(prefix, resolved(link)) && isFile(link) && isPythonName(filepath.Base(link)) {
			r.needInterpreter(link)
		}
	}
}

// needEditable adds the source trees of editable installs. The files that name
// them can be the project's own, so each must prove to be a package. An environment
// that the project chose has no more say than those files.
func (r *resolver) needEditable(site, namedBy string) {
	chooser := site
	if r.owns(namedBy) {
		chooser = namedBy
	}
	var paths []string
	for _, file := range slices.Concat(matching(site, "*.pth"), matching(site, "__editable__*finder.py")) {
		text := string(readAt(site, filepath.Base(file)))
		for _, m := range quotedPath.FindAllStringSubmatch(text, maxWords) {
			paths = append(paths, m[1])
		}
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if filepath.IsAbs(line) && len(paths) < maxSettings {
				paths = append(paths, line)
			}
		}
	}
	for _, path := range paths[:min(len(paths), maxSettings)] {
		dir := resolved(path)
		parent := filepath.Dir(dir)
		source := filepath.Base(dir) == "src" || isFile(dir, "__init__.py")
		if dir == "" {
			continue
		}
		isInProject := source && !isBroad(parent) && nearest(parent, pythonManifests...) != ""
		if hasAny(dir, pythonManifests...) || isInProject {
			r.needNamed(chooser, dir)
		}
	}
}
