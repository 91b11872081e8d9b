package mcpscan

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/gate"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/vet"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// installed matches the path of someone else's package.
var installed = regexp.MustCompile(`[/\\](node_modules|site-packages)([/\\]|$)`)

// listServers checks the options, and returns the target as a whole and each server that it stands for.
func listServers(o Options) (whole *server, servers []*server, _ error) {
	entries, err := vet.Servers(o.Target)
	if err != nil {
		return nil, nil, err
	}
	whole = &server{Options: o.withDefaults()}
	if entry, isEntry := vet.AsEntry(o.Command, o.Target); isEntry && len(entries) == 0 {
		entries, whole.entryIsCommand = []vet.Server{entry}, true
	}
	absolute, _ := filepath.Abs(whole.Target) // Without a working directory, finding the target fails too.
	whole.isForeign = len(entries) > 0 || installed.MatchString(absolute)
	if err := whole.check(); err != nil {
		return nil, nil, err
	}
	if err := whole.loadFiles(); err != nil {
		return nil, nil, err
	}

	switch {
	case len(entries) > 0:
		servers, err = whole.entryServers(entries)
	case o.Server != "":
		err = errors.New("--server picks a server of a client's config, and the target is none")
	case whole.config.Lists(whole.Target):
		servers = whole.configuredServers()
	default:
		servers = whole.foundServers()
	}
	if len(servers) > 1 && (len(o.Command) > 0 || whole.hasOwnPolicy()) {
		err = errors.New("a command or a policy belongs to one server, and the target has several: name one")
	}
	for _, s := range servers {
		s.isOneOfSeveral = len(servers) > 1
	}
	return whole, servers, err
}

func (s *server) hasOwnPolicy() bool { return s.Policy != "" && s.Policy != NoFile }

// onlyServer is listServers for the commands that take one server.
func onlyServer(o Options) (*server, error) {
	whole, servers, err := listServers(o)
	switch {
	case err != nil:
		return nil, err
	case len(servers) == 1:
		return servers[0], nil
	case servers[0].hasEntry:
		return nil, fmt.Errorf("%s lists %d servers: name one with --server, such as %q",
			whole.Target, len(servers), servers[0].entry.String())
	}
	return nil, fmt.Errorf("%s holds %d servers: name one, such as %s", whole.Target, len(servers), servers[0].Target)
}

// loadFiles reads the files that hold for every server.
func (s *server) loadFiles() (err error) {
	hasNoOwnConfig := s.isForeign || strings.EqualFold(filepath.Ext(s.Target), ".json")
	switch {
	case s.Config == NoFile, s.Config == "" && hasNoOwnConfig:
	case s.Config == "":
		s.config, err = config.Find(s.Target)
	default:
		s.config, err = config.Load(s.Config)
	}
	if err == nil && s.Baseline != "" {
		s.baseline, err = gate.ReadBaseline(s.Baseline)
	}
	if err == nil && s.Replay != "" {
		s.replayed, err = trace.Load(s.Replay)
	}
	return err
}

// named returns a copy that tells its progress under a name, if it has one.
func (s *server) named(name string) *server {
	one := *s
	if name != "" {
		one.Progress = func(status string) { s.Progress(name + ": " + status) }
	}
	return &one
}

// entryServers returns the servers of a client's config or a package, or the one that the options pick.
func (s *server) entryServers(entries []vet.Server) (servers []*server, _ error) {
	var names []string
	for _, entry := range entries {
		names = append(names, entry.String())
		if s.Server == "" || s.Server == entry.String() {
			one := s.named(entry.String())
			one.entry, one.hasEntry = entry, true
			one.entry.Disabled = entry.Disabled && s.Server == ""
			servers = append(servers, one)
		}
	}
	switch {
	case len(servers) == 0:
		return nil, fmt.Errorf("there is no server %q: %s", s.Server, words.Suggest(s.Server, names))
	case !slices.ContainsFunc(servers, func(one *server) bool { return !one.entry.Disabled }):
		return nil, fmt.Errorf("every server of %s is disabled: name one with --server", s.Target)
	}
	return servers, nil
}

// configuredServers returns the servers that a monorepo's config lists.
func (s *server) configuredServers() []*server {
	var listed []string
	for _, entry := range s.config.Servers {
		listed = append(listed, entry.Path)
	}
	return s.memberServers(listed)
}

// foundServers returns the servers under a monorepo's root, or else the target itself.
func (s *server) foundServers() []*server {
	if !s.findsServers() {
		return []*server{s}
	}
	found := target.Members(s.Target)
	if len(found) == 0 {
		return []*server{s}
	}
	return s.unlistedServers(found)
}

// findsServers reports whether it is left to the scan to say which servers the target has.
func (s *server) findsServers() bool {
	settings, _ := s.config.For(s.Target)
	isToldHowToStart := len(s.Command) > 0 || len(settings.Command) > 0
	return !isToldHowToStart && !s.isForeign && s.replayed == nil
}

// unlistedServers is memberServers for those that no config lists.
func (s *server) unlistedServers(found []string) []*server {
	s.config.ShareWaivers(len(found))
	servers := s.memberServers(found)
	for i, one := range servers {
		hasSameName := func(other string) bool {
			return other != found[i] && filepath.Base(other) == filepath.Base(found[i])
		}
		if slices.ContainsFunc(found, hasSameName) {
			one.identity = filepath.ToSlash(found[i])
		}
	}
	return servers
}

// withInnerServers returns a server that is the whole target, and then those that lie inside it.
func (s *server) withInnerServers() []*server {
	isForOneServer := s.hasOwnPolicy() || s.SaveTrace != "" || s.OwnLaunch
	if isForOneServer || !s.findsServers() {
		return []*server{s}
	}
	inner := target.Inner(s.Target)
	if len(inner) == 0 {
		return []*server{s}
	}
	servers := s.unlistedServers(append([]string{"."}, inner...))
	servers[0].inner = inner
	for _, one := range servers {
		one.isOneOfSeveral = true
	}
	return servers
}

// memberServers returns a server for each path under the target, and notes where they are.
func (s *server) memberServers(paths []string) (servers []*server) {
	for _, path := range paths {
		one := s.named(path)
		one.Target = filepath.Join(s.Target, path)
		servers = append(servers, one)
	}
	for _, one := range servers {
		absolute, _ := filepath.Abs(one.Target) // Without a working directory, finding the target fails too.
		s.members = append(s.members, absolute)
	}
	return servers
}

// alternatives returns all that a client may start in this server's place.
func (s *server) alternatives() (others []*server) {
	if s.OwnLaunch || s.entry.Disabled || len(s.Command) > 0 {
		return nil
	}
	for _, entry := range s.entry.Others {
		other := *s
		entry.Name = s.entry.Name
		other.entry, other.isOneOfSeveral = entry, true
		others = append(others, &other)
	}
	return others
}

// shareOf returns one shard of the servers, each followed by its alternatives.
func shareOf(servers []*server, shard, shards int) (share []*server) {
	for i, s := range servers {
		if shards == 0 || i%shards == shard-1 {
			share = append(share, s)
			share = append(share, s.alternatives()...)
		}
	}
	return share
}
