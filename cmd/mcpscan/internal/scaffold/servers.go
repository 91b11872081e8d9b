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
	// unlisted holds the paths of the servers, if it takes a new config to list them.
	unlisted []string
	// leftOut are the projects inside a server's directory that may be servers too.
	leftOut []*target.Target
}

func findServers(repo repository) (found, error) {
	f := found{target: repo.relative(repo.dir)}
	settings, err := config.Find(repo.dir)
	if err != nil {
		return f, err
	}
	if settings.Lists(repo.dir) {
		f.servers, err = listedServers(settings)
		return f, err
	}
	whole, err := target.Resolve(repo.dir, nil)
	if err != nil {
		return f, err
	}
	below := target.ServersBelow(repo.dir)
	// A config that lists no servers is that of the one in its own directory.
	if settings != nil || whole.UsesSDK() {
		f.servers = []*target.Target{whole}
		f.leftOut = slices.DeleteFunc(below, func(t *target.Target) bool { return t.Dir == whole.Preparation().Dir })
		return f, nil
	}
	if len(below) == 0 && whole.Kind == target.Unknown {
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

func listedServers(settings *config.Config) (servers []*target.Target, _ error) {
	for _, listed := range settings.Servers {
		server, err := target.Resolve(filepath.Join(settings.Dir(), listed.Path), nil)
		if err != nil {
			return nil, err
		}
		servers = append(servers, server)
	}
	return servers, nil
}
