package target

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mcpscan/mcpscan/internal/files/paths"
)

// nodeWorkspace returns the directory that a package's dependencies were
// installed for: the root of its workspace, or the project whose node_modules it
// lies in.
func nodeWorkspace(dir string) string {
	if modules := outermost(dir, "node_modules"); modules != "" {
		if parent := filepath.Dir(modules); isFile(parent, "package.json") && !isBroad(parent) {
			return parent
		}
		return modules
	}
	for _, d := range enclosing(dir) {
		if isMember(d, workspacePatterns(d), dir) {
			return d
		}
	}
	return dir
}

func workspacePatterns(root string) []string {
	declared := jsonNode(readAt(root, "package.json")).get("workspaces")
	ofPNPM := yamlNode(readAt(root, "pnpm-workspace.yaml")).get("packages")
	patterns := slices.Concat(declared.texts(), declared.get("packages").texts(), ofPNPM.texts())
	return patterns[:min(len(patterns), maxDeclared)]
}

func isMember(root string, patterns []string, dir string) bool {
	rel, _ := filepath.Rel(root, dir)
	member := false
	for _, pattern := range patterns {
		pattern, excluded := strings.CutPrefix(pattern, "!")
		// Many wildcards or alternatives would make matching exponential.
		if strings.Count(pattern, "*")+strings.Count(pattern, "{") > 6 {
			continue
		}
		if ok, _ := doublestar.Match(filepath.ToSlash(filepath.Clean(pattern)), filepath.ToSlash(rel)); ok {
			member = !excluded
		}
	}
	return member
}

// onlyServer returns the one server in a workspace whose root is not a server
// itself. Several are an error, since a scan of one would speak for all: see Members.
func (r *resolver) onlyServer(root nodePackage) (nodePackage, error) {
	patterns := workspacePatterns(root.dir)
	isWorkspaceRoot := r.File == "" && root.dir == r.Dir && len(patterns) > 0
	if !isWorkspaceRoot || len(root.bins()) > 0 || root.usesSDK() {
		return nodePackage{}, nil
	}
	var servers []nodePackage
	var names []string
	for _, dir := range sourceDirs(root.dir, 3)[1:] {
		if !isFile(dir, "package.json") || !isMember(root.dir, patterns, dir) {
			continue
		}
		if pkg := (nodePackage{dir, jsonNode(readAt(dir, "package.json"))}); pkg.usesSDK() {
			rel, _ := filepath.Rel(root.dir, dir)
			servers, names = append(servers, pkg), append(names, rel)
		}
	}
	withBin := slices.DeleteFunc(slices.Clone(servers), func(p nodePackage) bool { return len(p.bins()) == 0 })
	if len(withBin) == 1 {
		servers = withBin
	}
	switch len(servers) {
	case 0:
		return nodePackage{}, nil
	case 1:
		r.readReadme(string(readAt(servers[0].dir, "README.md")))
		return servers[0], nil
	}
	r.useNode("")
	return nodePackage{}, fmt.Errorf("this workspace holds several servers: scan one of %q",
		names[:min(len(names), 10)])
}

func (pkg nodePackage) usesSDK() bool {
	return slices.ContainsFunc(pkg.get("dependencies").keys(), func(name string) bool {
		return strings.HasPrefix(name, "@modelcontextprotocol/s") || name == "fastmcp"
	})
}

// findDependencies brings into the project, or its runtime, the places that the
// package's dependencies resolve to. It reports whether they are installed.
func (r *resolver) findDependencies(pkg nodePackage) bool {
	required := pkg.get("dependencies").keys()
	// A lone script has no manifest to say that it needs an SDK.
	sdks := []string{"@modelcontextprotocol/sdk", "@modelcontextprotocol/server"}
	installed := len(required) == 0
	optional := slices.Concat(pkg.get("devDependencies").keys(), pkg.get("optionalDependencies").keys(), sdks)
	for _, name := range slices.Concat(required, optional) {
		if !filepath.IsLocal(name) {
			continue
		}
		for _, dir := range ancestors(pkg.dir) {
			modules := filepath.Join(dir, "node_modules")
			if found := resolved(filepath.Join(modules, name)); found != "" {
				installed = installed || slices.Contains(required, name)
				r.reach(modules, name, found)
				break
			}
		}
	}
	return installed
}

// reach makes a dependency readable. One that a symlink leads to must prove to be
// the package that was asked for.
func (r *resolver) reach(modules, name, found string) {
	if resolved(modules) == modules {
		r.need(modules)
	}
	isShownAlready := paths.Holds(r.Project, found) || paths.Holds(modules, found)
	if isShownAlready || jsonNode(readAt(found, "package.json")).get("name").text() != name {
		return
	}
	if installed := outermost(found, "node_modules"); installed != "" {
		r.need(installed)
	} else {
		r.needNamed(modules, found)
	}
	linked := resolved(modules)
	if filepath.Base(linked) == "node_modules" && paths.Holds(linked, found) && !paths.Holds(r.Project, modules) {
		r.need(modules)
	}
}

// installedBin finds a program that a dependency provides.
func (r *resolver) installedBin(dir, name string) string {
	for _, d := range enclosing(dir) {
		if bin := filepath.Join(d, "node_modules", ".bin", filepath.Base(name)); isFile(bin) {
			return bin
		}
	}
	return ""
}

// nameNodeCommands picks the package manager by its lock file.
func (r *resolver) nameNodeCommands(pkg nodePackage) {
	manager, _, _ := strings.Cut(pkg.get("packageManager").text(), "@")
	lock := nearest(pkg.dir, "pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock", "bun.lock", "bun.lockb",
		"package-lock.json")
	switch {
	case slices.Contains([]string{"pnpm", "yarn", "bun"}, manager):
	case lock == "" || !paths.Holds(r.Project, lock):
		manager = "npm"
	case hasAny(lock, "pnpm-lock.yaml", "pnpm-workspace.yaml"):
		manager = "pnpm"
	case hasAny(lock, "yarn.lock"):
		manager = "yarn"
	case hasAny(lock, "package-lock.json"):
		manager = "npm"
	default:
		manager = "bun"
	}
	r.install = manager + " install"
	if lock != "" && isFile(lock, ".pnp.cjs") {
		r.install = "YARN_NODE_LINKER=node-modules yarn install"
	}
	if pkg.get("scripts").get("build").text() != "" {
		r.build = manager + " run build"
	}
	if jsonNode(readAt(r.Project, "package.json")).get("scripts").get("build").text() != "" {
		r.workspaceBuild = manager + " run build"
	}
}
