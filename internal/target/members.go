package target

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
)

// This file finds the servers of a monorepo.

var (
	manifestPatterns = append([]string{"package.json", "deno.json*", "go.mod", "requirements.txt", "Gemfile"},
		pythonManifests...)
	// notShipped matches the directories whose servers are no part of a product.
	notShipped = regexp.MustCompile(`(?i)^(examples?|samples?|demos?|templates?|(__)?(fixtures?|tests?|mocks?)(__)?|` +
		`testdata|spec|e2e|bench(marks?)?|dist|build|target|obj|.+[._-](unit|integration)?tests|.+\.test)$`)
	// notOwn matches the directories that hold other people's code, or none.
	notOwn     = regexp.MustCompile(`^(\..*|node_modules|vendor|site-packages|__pycache__)$`)
	sourceFile = regexp.MustCompile(`\.([cm]?[jt]sx?|py|go|rs|cs|java|kt|rb)$`)
	// noProductFile matches tests, declarations, and the settings of tools.
	noProductFile = regexp.MustCompile(`^(\.|test_|conftest\.)|_(test|spec)\.\w+$|\.(test|spec|eval|d|config)\.\w+$`)
	// startsAnyServer matches what the SDKs' servers have and their clients lack.
	startsAnyServer = regexp.MustCompile(strings.Join([]string{
		`(new|extends) (McpServer|FastMCP|McpAgent)\b`, `new \w+ServerTransport\b`, `\bserveStdio\(`,
		`\b(FastMCP|MCPServer)(\.from_\w+|\[.*\])?\(`, `class \w+\((\w+\.)*(FastMCP|MCPServer)\b`,
		`\b(stdio_server|SseServerTransport|StreamableHTTPSessionManager)\(`,
		`mcp\w*\.NewServer\(`, `NewMCPServer\(`, `\bServerHandler\b`, `AddMcpServer\(`, `MCP::Server\.new`,
		`McpServer\.a?sync\(`, `quarkiverse\.mcp\.server\.Tool;`, `@McpTool\b`,
	}, "|"))
	// extendsServer matches a project that makes a server from a library of its own repository.
	extendsServer = regexp.MustCompile(
		`\.(registerTool|tool|add_tool|[aA]ddTool)\(|(?i:mcp_?(server|app|handler))\w*[(<]`)
)

// Members returns the directories of the servers under a directory that is none itself. It returns
// nothing if a scan of the directory would find the only one anyway.
func Members(path string) []string {
	root, err := locate(path, nil)
	if err != nil || root.File != "" || isServerItself(root.Dir) {
		return nil
	}
	dirs := serversUnder(root.Dir)
	if len(dirs) == 1 && leadsTo(root.Dir, filepath.Join(root.Dir, dirs[0])) {
		return nil
	}
	return dirs
}

// Inner returns the servers under a directory that its own scan does not start, and that are not its libraries.
func Inner(path string) []string {
	t, err := Resolve(path, nil)
	if err != nil || t.File != "" {
		return nil
	}
	return slices.DeleteFunc(serversUnder(t.Dir), func(dir string) bool {
		dir = filepath.Join(t.Dir, dir)
		startsIt := func(l Launch) bool {
			return slices.ContainsFunc(l.Argv, func(word string) bool { return paths.Holds(dir, word) })
		}
		if paths.Holds(dir, t.Anchor) || slices.ContainsFunc(t.Launches, startsIt) {
			return true
		}
		other, err := Resolve(dir, nil)
		return err == nil && t.uses(other) && !declaresProgram(dir)
	})
}

// serversUnder returns relative paths, in order.
func serversUnder(root string) (dirs []string) {
	var members []*Target
	var otherProjects []string
	for _, dir := range memberDirs(root) {
		if slices.ContainsFunc(members, func(m *Target) bool { return paths.Holds(m.Dir, dir) }) {
			continue
		}
		if !isMemberServer(root, dir) {
			otherProjects = append(otherProjects, dir)
		} else if member, err := Resolve(dir, nil); err == nil {
			members = append(members, member)
		}
	}
	members = append(members, builtOn(members, otherProjects)...)
	for _, member := range members {
		isUsed := slices.ContainsFunc(members, func(other *Target) bool { return other.uses(member) })
		if isLibrary := isUsed && !declaresProgram(member.Dir); !isLibrary {
			relative, _ := filepath.Rel(root, member.Dir) // Both are absolute.
			dirs = append(dirs, relative)
		}
	}
	slices.Sort(dirs)
	return dirs
}

// memberDirs lists the directories under root that may be a member's.
func memberDirs(root string) []string {
	const depth = 4
	return shippedDirs(root, depth, func(string) bool { return true })[1:]
}

// builtOn returns the projects that leave it to one of the libraries to create their server.
func builtOn(libraries []*Target, dirs []string) (servers []*Target) {
	libraries = slices.DeleteFunc(slices.Clone(libraries), func(t *Target) bool { return declaresProgram(t.Dir) })
	if len(libraries) == 0 {
		return nil
	}
	for _, dir := range dirs {
		if !mayBeStarted(dir) || !holdsSource(dir, true, extendsServer) {
			continue
		}
		project, err := Resolve(dir, nil)
		if err == nil && slices.ContainsFunc(libraries, project.uses) {
			servers = append(servers, project)
		}
	}
	return servers
}

func mayBeStarted(dir string) bool {
	start := jsonNode(readAt(dir, "package.json")).get("scripts").get("start")
	return declaresProgram(dir) || start.text() != ""
}

func (t *Target) uses(library *Target) bool {
	return t != library && slices.Contains(t.Dependencies, cmp.Or(library.artifact, library.Name))
}

// shippedDirs lists root and the directories under it that may hold a product's code, shallowest first.
// It takes only those that are wanted, and follows no symlink.
func shippedDirs(root string, depth int, isWanted func(dir string) bool) []string {
	const maxDirs = 20000
	all, level := []string{root}, []string{root}
	for range depth {
		start := len(all)
		for _, parent := range level {
			for _, e := range entries(parent) {
				dir := filepath.Join(parent, e.Name())
				if !e.IsDir() || len(all) == maxDirs {
					continue
				}
				if isShipped(dir) && isWanted(dir) {
					all = append(all, dir)
				}
			}
		}
		level = all[start:]
	}
	return all
}

func isShipped(dir string) bool {
	name := filepath.Base(dir)
	// The directories of a Java package are named after a domain, such as com/example.
	isJavaPackage := strings.Contains(filepath.ToSlash(dir), "/src/main/")
	switch {
	case notOwn.MatchString(name), isFile(dir, "pyvenv.cfg"):
		return false
	case name == "docs":
		return isProgramProject(dir)
	}
	return isJavaPackage || !notShipped.MatchString(name)
}

// isProgramProject tells a project from a folder of pages, whose snippets are no servers.
func isProgramProject(dir string) bool {
	return declaresProgram(dir) || hasAny(dir, "go.mod", "Cargo.toml", "server.json")
}

func hasManifest(dir string) bool {
	return slices.ContainsFunc(entries(dir), func(e fs.DirEntry) bool { return isManifest(e.Name()) })
}

func isManifest(name string) bool {
	matches := func(pattern string) bool {
		isMatch, _ := filepath.Match(pattern, name) // The patterns are valid.
		return isMatch
	}
	isOfLanguage := func(l language) bool { return slices.ContainsFunc(l.manifests, matches) }
	return slices.ContainsFunc(manifestPatterns, matches) || slices.ContainsFunc(languages, isOfLanguage)
}

// isServerItself reports whether a directory has a server in files that no project below it owns.
// The root of a workspace often has a manifest, and depends on its members.
func isServerItself(dir string) bool {
	isNodeWorkspace := len(workspacePatterns(dir)) > 0
	declaresOwnStart := declaresProgram(dir) || !isNodeWorkspace && isFile(dir, "server.json")
	return declaresOwnStart || holdsSource(dir, hasManifest(dir), startsAnyServer)
}

func declaresProgram(dir string) bool {
	scripts := tomlNode(readAt(dir, "pyproject.toml")).get("project").get("scripts")
	return len(scripts.keys())+len(nodePackage{dir, jsonNode(readAt(dir, "package.json"))}.bins()) > 0
}

// isMemberServer takes a directory without a manifest only where no project encloses it.
func isMemberServer(root, dir string) bool {
	if hasManifest(dir) {
		isRustLibrary := isFile(dir, "src", "lib.rs") && !isFile(dir, "src", "main.rs") && !isDir(dir, "src", "bin")
		return !isRustLibrary && len(workspacePatterns(dir)) == 0 && holdsSource(dir, true, startsAnyServer)
	}
	isProject := func(above string) bool { return paths.Holds(root, above) && hasManifest(above) }
	return !slices.ContainsFunc(ancestors(dir), isProject) && holdsSource(dir, false, startsAnyServer)
}

// holdsSource searches a directory's source files and, for a project, those below that are its own.
func holdsSource(root string, isProject bool, pattern *regexp.Regexp) bool {
	const maxFiles, depth = 2000, 14
	dirs := []string{root}
	if isProject {
		dirs = shippedDirs(root, depth, func(dir string) bool { return !hasManifest(dir) })
	}
	filesRead := 0
	for _, dir := range dirs {
		for _, e := range entries(dir) {
			if !sourceFile.MatchString(e.Name()) || noProductFile.MatchString(e.Name()) {
				continue
			}
			if pattern.Match(readIn(root, filepath.Join(dir, e.Name()))) {
				return true
			}
			filesRead++
			if filesRead == maxFiles {
				return false
			}
		}
	}
	return false
}

// leadsTo reports whether a scan of the root starts the member.
func leadsTo(root, member string) bool {
	t, err := Resolve(root, nil)
	return err == nil && len(t.Launches) > 0 && paths.Holds(member, t.Anchor)
}
