package target

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/mcpscan/mcpscan/internal/files/paths"
)

var pythonName = regexp.MustCompile(`^(python|pypy)[\d.]*t?(\.exe)?$`)

func isPythonName(name string) bool { return pythonName.MatchString(name) }

// lookPath finds a program on PATH. A version manager's shim needs the user's
// home and so cannot work in the sandbox: it stands for what it would start.
func (r *resolver) lookPath(name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path := filepath.Join(dir, name)
		if !filepath.IsAbs(dir) || !isExecutable(path) {
			continue
		}
		path = r.behindShim(path)
		if path != "" {
			return path
		}
	}
	return ""
}

// BehindShim is behindShim for a command that starts in dir with its own variables.
func BehindShim(path, dir string, getenv func(string) string) string {
	return (&resolver{Target: &Target{Dir: dir, Project: dir}, getenv: getenv}).behindShim(path)
}

// behindShim returns path itself when it is no shim, and "" for a shim that
// leads to no installed version.
func (r *resolver) behindShim(path string) string {
	root, name := filepath.Dir(filepath.Dir(path)), filepath.Base(path)
	volta := filepath.Base(resolved(path)) == "volta-shim"
	if filepath.Base(filepath.Dir(path)) != "shims" && !volta {
		return path
	}
	tools := []string{"python"}
	switch name {
	case "node", "npm", "npx":
		tools = []string{"node", "nodejs"}
	case "go":
		tools = []string{"go", "golang"}
	default:
		if !isPythonName(name) {
			tools = []string{name, "python", "node", "nodejs"}
		}
	}
	installs := matching(root, "versions", "*") // This is the layout of pyenv, nodenv and goenv.
	for _, tool := range tools {
		// This is the layout of asdf and mise.
		installs = append(installs, matching(filepath.Join(root, "installs", tool), "*")...)
		// This is Volta's layout.
		installs = append(installs, matching(filepath.Join(root, "tools", "image", tool), "*")...)
	}
	version := func(dir string) string { return "v" + strings.TrimPrefix(filepath.Base(dir), "v") }
	slices.SortStableFunc(installs, func(a, b string) int { return semver.Compare(version(b), version(a)) })

	// A wanted version only selects among the installed ones. It is never a path.
	for _, wanted := range append(r.wantedVersions(root, tools), "") {
		if wanted == "system" {
			return ""
		}
		for _, dir := range installs {
			if wanted != "" && !strings.HasPrefix(version(dir)+".", "v"+strings.TrimPrefix(wanted, "v")+".") {
				continue
			}
			for _, program := range []string{filepath.Join(dir, "bin", name), filepath.Join(dir, "go", "bin", name)} {
				if isExecutable(program) {
					return program
				}
			}
		}
	}
	return ""
}

// wantedVersions lists the versions that a manager would try, in its order.
func (r *resolver) wantedVersions(root string, tools []string) []string {
	tool := tools[0]
	manager := strings.ToUpper(strings.TrimPrefix(filepath.Base(root), "."))
	wanted := strings.FieldsFunc(r.getenv(manager+"_VERSION"), func(c rune) bool { return c == ':' })
	names := regexp.QuoteMeta(tool) + `|` + regexp.QuoteMeta(tools[len(tools)-1])
	named := regexp.MustCompile(`(?m)^\s*(?:` + names + `)[\s="\[]+([\w.-]+)`)
	for _, dir := range append(ancestors(r.Dir), homeDir()) {
		wanted = append(wanted, strings.Fields(string(readAt(dir, "."+tool+"-version")))...)
		for _, name := range []string{".tool-versions", "mise.toml", ".mise.toml", ".config/mise/config.toml"} {
			if m := named.FindSubmatch(readAt(dir, name)); m != nil {
				wanted = append(wanted, string(m[1]))
			}
		}
	}
	wanted = append(wanted[:min(len(wanted), maxWords)], strings.Fields(string(readAt(root, "version")))...)
	return appendNew(wanted,
		jsonNode(r.read("package.json")).get("volta").get(tool).text(),
		jsonNode(readAt(root, "tools/user/platform.json")).get(tool).get("runtime").text())
}

// useNode returns the real path of a node, by default the one on PATH, and lets
// the sandbox have it. It returns "" when there is none.
func (r *resolver) useNode(path string) string {
	if path == "" {
		path = r.lookPath("node")
	}
	if path == "" {
		// nvm joins PATH only in interactive shells.
		nvm := matching(cmp.Or(os.Getenv("NVM_DIR"), filepath.Join(homeDir(), ".nvm")), "versions", "node", "v*")
		if len(nvm) == 0 {
			return ""
		}
		newest := slices.MaxFunc(nvm, func(a, b string) int {
			return semver.Compare(filepath.Base(a), filepath.Base(b))
		})
		path = filepath.Join(newest, "bin", "node")
	}
	path = resolved(path)
	if !isExecutable(path) {
		return ""
	}
	prefix := filepath.Dir(filepath.Dir(path))
	if isDir(prefix, "include", "node") || isDir(prefix, "lib", "node_modules") {
		r.needPrefix(prefix)
	}
	r.needInterpreter(path)
	r.prefer(filepath.Dir(path))
	return path
}

// needPrefix adds a verified installation, with the shared libraries of the
// package managers that keep those apart.
func (r *resolver) needPrefix(prefix string) {
	r.needInterpreter(prefix)
	if paths.Holds("/nix/store", prefix) {
		r.needInterpreter("/nix/store")
	}
	if cellar := outermost(prefix, "Cellar"); cellar != "" && isFile(filepath.Dir(cellar), "bin", "brew") {
		for _, dir := range []string{"Cellar", "lib", "opt"} {
			r.needInterpreter(filepath.Join(filepath.Dir(cellar), dir))
		}
	}
}
