package target

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
)

// This file finds the servers of a monorepo.

var (
	manifestPatterns = append([]string{"package.json", "deno.json*", "go.mod", "requirements.txt"}, pythonManifests...)
	// notShipped names the directories whose servers are no part of a product.
	notShipped = regexp.MustCompile(`^(examples?|samples?|demos?|templates?|(__)?(fixtures?|tests?|mocks?)(__)?|` +
		`e2e|bench(marks?)?|dist|build|target|obj)$`)
	sourceFile = regexp.MustCompile(`^[\w-]+\.([cm]?[jt]s|py|go|rs|cs|java|kt)$`)
	// startsAnyServer matches what the SDKs' servers have and their clients lack.
	startsAnyServer = regexp.MustCompile(`new (McpServer|FastMCP|StdioServerTransport)\b|\bserveStdio\(|` +
		`\b(FastMCP|MCPServer|stdio_server)\(|mcp\.NewServer\(|NewMCPServer\(|\bServerHandler\b|` +
		`AddMcpServer\(|McpServer\.a?sync\(`)
)

// Members returns the directories of the servers under a directory that is none itself. It returns
// nothing if a scan of the directory would find the only one anyway.
func Members(path string) []string {
	root, err := locate(path, nil)
	if err != nil || root.File != "" || isServerItself(root.Dir) {
		return nil
	}
	var members []*Target
	for _, dir := range sourceDirs(root.Dir, 4)[1:] {
		isInMember := slices.ContainsFunc(members, func(m *Target) bool { return paths.Holds(m.Dir, dir) })
		if isInMember || !isMemberServer(root.Dir, dir) {
			continue
		}
		if member, err := Resolve(dir, nil); err == nil {
			members = append(members, member)
		}
	}
	var dirs []string
	for _, member := range members {
		usesIt := func(other *Target) bool { return slices.Contains(other.Dependencies, member.Name) }
		if isLibrary := slices.ContainsFunc(members, usesIt) && !declaresProgram(member.Dir); !isLibrary {
			relative, _ := filepath.Rel(root.Dir, member.Dir) // Both are absolute.
			dirs = append(dirs, relative)
		}
	}
	if len(dirs) == 1 && leadsTo(root.Dir, filepath.Join(root.Dir, dirs[0])) {
		return nil
	}
	return dirs
}

func hasManifest(dir string) bool {
	_, other := languageOf(dir)
	isThere := func(pattern string) bool { return len(matching(dir, pattern)) > 0 }
	return other != "" || slices.ContainsFunc(manifestPatterns, isThere)
}

// isServerItself reports whether a directory has a server in files that no project below it owns.
// The root of a workspace often has a manifest, and depends on its members.
func isServerItself(dir string) bool {
	isNodeWorkspace := len(workspacePatterns(dir)) > 0
	declaresOwnStart := declaresProgram(dir) || !isNodeWorkspace && isFile(dir, "server.json")
	return declaresOwnStart || holdsServer(dir, hasManifest(dir))
}

func declaresProgram(dir string) bool {
	scripts := tomlNode(readAt(dir, "pyproject.toml")).get("project").get("scripts")
	return len(scripts.keys())+len(nodePackage{dir, jsonNode(readAt(dir, "package.json"))}.bins()) > 0
}

// isMemberServer takes a directory without a manifest only where no project encloses it.
func isMemberServer(root, dir string) bool {
	if isNotShipped(root, dir) {
		return false
	}
	if hasManifest(dir) {
		isRustLibrary := isFile(dir, "src", "lib.rs") && !isFile(dir, "src", "main.rs") && !isDir(dir, "src", "bin")
		return !isRustLibrary && len(workspacePatterns(dir)) == 0 && holdsServer(dir, true)
	}
	isProject := func(above string) bool { return paths.Holds(root, above) && hasManifest(above) }
	return !slices.ContainsFunc(ancestors(dir), isProject) && holdsServer(dir, false)
}

func isNotShipped(root, dir string) bool {
	relative, _ := filepath.Rel(root, dir) // Both are absolute.
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(relative), "/"), notShipped.MatchString)
}

// holdsServer searches a directory's source files and, for a project, those below that are its own.
func holdsServer(root string, isProject bool) bool {
	const maxFiles, depth = 2000, 8
	dirs := []string{root}
	if isProject {
		dirs = sourceDirs(root, depth)
	}
	var others []string
	filesRead := 0
	for _, dir := range dirs {
		if dir != root && hasManifest(dir) {
			others = append(others, dir)
		}
		isAnothers := slices.ContainsFunc(others, func(other string) bool { return paths.Holds(other, dir) })
		if isAnothers || isNotShipped(root, dir) {
			continue
		}
		for _, e := range entries(dir) {
			isTest := strings.HasPrefix(e.Name(), "test_") || strings.HasSuffix(e.Name(), "_test.go")
			if !sourceFile.MatchString(e.Name()) || isTest || filesRead == maxFiles {
				continue
			}
			filesRead++
			if startsAnyServer.Match(readIn(root, filepath.Join(dir, e.Name()))) {
				return true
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
