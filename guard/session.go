package guard

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/guard/internal/launch"
	"github.com/mcpscan/mcpscan/guard/internal/screen"
	"github.com/mcpscan/mcpscan/internal/audit"
	"github.com/mcpscan/mcpscan/internal/confine"
	"github.com/mcpscan/mcpscan/internal/policy"
)

// session is Options with every default filled in and every path made absolute.
type session struct {
	Options
	policy *policy.Policy
	place  policy.Place
	code   *launch.Code
	dir    string
	argv   []string
	// access is what any tool may do, and shielded what none may.
	access   policy.Access
	shielded []string
	// The layers: listed is the policy's, screen the arguments' and confined the kernel's.
	listed, confined bool
	screen           *screen.Screen
	log              *journal
}

var allLayers = []string{audit.Policy, audit.Arguments, audit.Kernel}

func prepare(o Options) (s *session, err error) {
	s = &session{Options: o}
	s.Backend = cmp.Or(s.Backend, confine.Auto)
	if s.Stderr == nil {
		s.Stderr = io.Discard
	}
	if len(o.Command) == 0 || o.Command[0] == "" {
		return nil, errors.New("the server's command is missing: give it after --")
	}
	if o.Policy == "" {
		return nil, errors.New("--policy is missing: `mcpscan policy init` writes one")
	}
	if err := s.chooseLayers(); err != nil {
		return nil, err
	}
	if s.policy, err = policy.Load(o.Policy); err != nil {
		return nil, err
	}
	if err := s.locate(); err != nil {
		return nil, err
	}
	if s.confined && s.code.Launcher != "" {
		return nil, fmt.Errorf("%s fetches or picks a program and then starts it, which the kernel layer does not allow: install the server and name its own program "+
			"(such as `node DIR/index.js` or `VENV/bin/python -m MODULE`), or %s", s.code.Launcher, s.withoutKernel())
	}
	s.access = s.policy.Access(s.policy.Union(time.Now()), s.place)
	secrets := screen.NewSecrets(os.Environ(), screen.CredentialFiles(s.access, s.place, s.confined && !s.Audit))
	if s.log, err = openJournal(s, secrets); err != nil {
		return nil, err
	}
	s.shielded = []string{screen.Resolve(s.Policy)}
	if info, err := os.Stat(s.log.name); err == nil && info.Mode().IsRegular() {
		s.shielded = append(s.shielded, screen.Resolve(s.log.name))
	}
	if self, err := os.Executable(); err == nil && screen.Resolve(self) != screen.Resolve(s.code.Program) {
		s.shielded = append(s.shielded, screen.Resolve(self))
	}
	if slices.Contains(s.Layers, audit.Arguments) {
		s.screen = &screen.Screen{Policy: s.policy, Place: s.place, Dir: s.dir, Shielded: s.shielded, Secrets: secrets}
	}
	if !confine.Supported {
		s.log.notice("files and hosts are not enforced on " + runtime.GOOS + ": only messages and the environment are checked")
	}
	return s, nil
}

func (s *session) chooseLayers() error {
	if len(s.Layers) == 0 {
		if s.Layers = allLayers; !confine.Supported {
			s.Layers = allLayers[:2]
		}
	}
	for _, layer := range s.Layers {
		if !slices.Contains(allLayers, layer) {
			return fmt.Errorf("unknown layer %q: --layers takes some of %s", layer, strings.Join(allLayers, ","))
		}
	}
	s.listed, s.confined = slices.Contains(s.Layers, audit.Policy), slices.Contains(s.Layers, audit.Kernel)
	if s.confined && !confine.Supported {
		return fmt.Errorf("%s has no kernel layer: %s", runtime.GOOS, s.withoutKernel())
	}
	return nil
}

func (s *session) withoutKernel() string {
	layers := slices.DeleteFunc(slices.Clone(s.Layers), func(layer string) bool { return layer == audit.Kernel })
	return "use --layers " + cmp.Or(strings.Join(layers, ","), "policy,arguments") + ", which does not enforce files and hosts"
}

func (s *session) absolute(file string) string {
	if filepath.IsAbs(file) {
		return filepath.Clean(file)
	}
	return filepath.Join(s.dir, file)
}

// directory makes a flag's value absolute. A client's config has no shell to expand ~.
func (s *session) directory(flag, dir string) (string, error) {
	if (dir == "~" || strings.HasPrefix(dir, "~/")) && s.place.Home != "" {
		dir = s.place.Home + dir[1:]
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("--%s %s is not a directory", flag, dir)
	}
	return screen.Resolve(s.absolute(dir)), nil
}

// locate gives the policy's variables their values, and finds the server's code.
func (s *session) locate() (err error) {
	if s.dir, err = os.Getwd(); err != nil {
		return fmt.Errorf("the current directory cannot be read: %w", err)
	}
	s.dir = screen.Resolve(s.dir)
	s.Policy, s.place = s.absolute(s.Policy), policy.Place{Getenv: os.Getenv, Resolve: screen.Resolve}
	if home, err := os.UserHomeDir(); err == nil {
		s.place.Home = screen.Resolve(s.absolute(home))
	}
	grants := s.policy.Union(time.Now())
	uses := func(variable string) bool {
		return slices.ContainsFunc(slices.Concat(grants.Read, grants.Write, grants.Programs, s.Command), func(text string) bool { return strings.Contains(text, variable) })
	}
	switch {
	case s.Workspace != "":
		if s.place.Workspace, err = s.directory("workspace", s.Workspace); err != nil {
			return err
		}
	case !launch.Broad(s.dir, s.place.Home):
		s.place.Workspace = s.dir
	case uses(policy.Workspace):
		return fmt.Errorf("%s needs a value, and the current directory %s holds too much to be the default: pass --workspace DIR", policy.Workspace, s.dir)
	}
	for _, word := range s.Command {
		s.argv = append(s.argv, strings.ReplaceAll(word, policy.Workspace, s.place.Workspace))
	}
	if s.code, err = launch.Locate(s.argv, s.dir, s.place.Home); err != nil {
		return err
	}
	s.argv[0], s.place.Project = s.code.Program, s.code.Project
	if s.Project != "" {
		s.place.Project, err = s.directory("project", s.Project)
		s.code.Read = append(s.code.Read, s.place.Project)
	}
	return err
}

func (s *session) environment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return s.listed && !s.Audit && !s.access.Passes(name)
	})
}
