package target

import (
	"cmp"
	"slices"
)

// Preparation says how a fresh checkout is made ready to run: by two shell commands, which may be empty, in Dir.
type Preparation struct{ Dir, Install, Build string }

// Preparation returns what the target's own package needs.
func (t *Target) Preparation() Preparation {
	return Preparation{Dir: cmp.Or(t.builtIn, t.member, t.Dir), Install: t.install, Build: t.build}
}

// WorkspaceBuild returns the command that builds all of a Node server's Project, or "" if it has none.
func (t *Target) WorkspaceBuild() string { return t.workspaceBuild }

// UsesSDK reports whether its manifest requires a library for writing MCP servers.
func (t *Target) UsesSDK() bool {
	sdks := []string{"mcp", "fastmcp", "@modelcontextprotocol/sdk", "@modelcontextprotocol/server"}
	return slices.ContainsFunc(t.Dependencies, func(name string) bool {
		return slices.Contains(sdks, name) || t.Kind == Go && containsAny(name, goSDKs...)
	})
}

// ProjectsWithSDK returns those under a directory, whether or not they show a server as Members asks.
func ProjectsWithSDK(root string) (projects []*Target) {
	for _, dir := range memberDirs(root) {
		if !hasManifest(dir) {
			continue
		}
		if t, err := Resolve(dir, nil); err == nil && t.UsesSDK() {
			projects = append(projects, t)
		}
	}
	return projects
}
