package scaffold

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/target"
)

// found is what a job is to scan.
type found struct {
	// target is the job's TARGET.
	target  string
	servers []*target.Target
	// unlisted holds the paths of the servers, if a scan would not find them without a config.
	unlisted []string
	// leftOut are other projects that use an SDK, and so may be servers too.
	leftOut []*target.Target
}

func findServers(repo repository) (found, error) {
	f := found{target: repo.relative(repo.dir)}
	settings, err := config.Find(repo.dir)
	if err != nil {
		return f, err
	}
	if settings.Lists(repo.dir) {
		var listed []string
		for _, server := range settings.Servers {
			listed = append(listed, server.Path)
		}
		f.servers, err = resolveAll(settings.Dir(), listed)
		return f, err
	}
	whole, err := target.Resolve(repo.dir, nil)
	if err != nil {
		return f, err
	}
	below := target.ProjectsWithSDK(repo.dir)
	if members := target.Members(repo.dir); len(members) > 0 {
		f.servers, err = resolveAll(repo.dir, members)
		f.leftOut = without(below, f.servers)
		return f, err
	}
	// A config that lists no servers is that of the one in its own directory.
	if settings != nil || whole.UsesSDK() {
		f.servers, err = resolveAll(repo.dir, append([]string{"."}, target.Inner(repo.dir)...))
		f.leftOut = without(below, f.servers)
		return f, err
	}
	showsNoServer := whole.Kind == target.Unknown && whole.Language == "" && len(whole.Launches) == 0
	if len(below) == 0 && showsNoServer {
		return f, fmt.Errorf("found no MCP server in %s: name its directory, as in `mcpscan init DIR`", repo.dir)
	} else if len(below) == 0 {
		below = []*target.Target{whole} // It may speak the protocol without an SDK.
	}
	f.servers = below
	if len(below) == 1 {
		f.target = repo.relative(below[0].Dir)
		return f, nil
	}
	for _, server := range below {
		rel, _ := filepath.Rel(repo.dir, server.Dir) // The one holds the other.
		f.unlisted = append(f.unlisted, filepath.ToSlash(rel))
	}
	return f, nil
}

// without returns the projects in which none of the servers is built.
func without(projects, servers []*target.Target) []*target.Target {
	return slices.DeleteFunc(projects, func(project *target.Target) bool {
		return slices.ContainsFunc(servers, func(server *target.Target) bool {
			return server.Dir == project.Dir || server.Preparation().Dir == project.Dir
		})
	})
}

func resolveAll(dir string, paths []string) (servers []*target.Target, _ error) {
	for _, path := range paths {
		server, err := target.Resolve(filepath.Join(dir, path), nil)
		if err != nil {
			return nil, err
		}
		servers = append(servers, server)
	}
	return servers, nil
}
