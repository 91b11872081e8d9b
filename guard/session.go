package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/guard/internal/confine"
	"github.com/mcpscan/mcpscan/guard/internal/launch"
	"github.com/mcpscan/mcpscan/guard/internal/screen"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
)

// session is Options with every default filled in and every path made absolute.
type session struct {
	Options
	policy *policy.Policy
	place  policy.Place
	code   *launch.Code
	dir    string
	// written is the command as it was given, and command the server's own.
	written []string
	command launcher.Command
	// named are the workspaces that come from the command.
	named []string
	// env is what the server gets, and withheld names the rest.
	env, withheld []string
	secrets       *screen.Secrets
	// access is what any tool may do, and shielded what none may.
	access   policy.Access
	shielded []string
	// The layers: listed is the policy's, screen the arguments' and confined the kernel's.
	listed, confined bool
	screen           *screen.Screen
	log              *journal
}

var allLayers = []string{audit.Policy, audit.Arguments, audit.Kernel}

func prepare(ctx context.Context, o Options) (s *session, err error) {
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
	s.policy, err = policy.Load(o.Policy)
	if err != nil {
		return nil, err
	}
	if err := s.locate(ctx); err != nil {
		return nil, err
	}
	if s.confined && s.code.Launcher != "" {
		return nil, fmt.Errorf("%s builds or picks a program and then starts it, "+
			"which the kernel layer does not allow: install the server and name its own program "+
			"(such as `node DIR/index.js` or `VENV/bin/python -m MODULE`), or %s", s.code.Launcher, s.withoutKernel())
	}
	s.access = s.policy.Access(s.policy.Union(time.Now()), s.place)
	s.freezeStartUpFiles()
	s.env, s.withheld = s.filterEnvironment()
	variables := slices.Concat(os.Environ(), s.command.Set, launcher.Unwrap(s.command).Set)
	s.secrets = screen.NewSecrets(variables, screen.CredentialFiles(s.access, s.place, s.confined && !s.Audit))
	s.log, err = openJournal(s, s.secrets)
	if err != nil {
		return nil, err
	}
	s.shielded = []string{screen.Resolve(s.Policy)}
	s.shield(s.log.name)
	if self, err := os.Executable(); err == nil && screen.Resolve(self) != screen.Resolve(s.code.Program) {
		s.shield(self)
	}
	if slices.Contains(s.Layers, audit.Arguments) {
		s.screen = &screen.Screen{
			Policy: s.policy, Place: s.place, Dir: s.command.Dir, Shielded: s.shielded, Secrets: s.secrets,
		}
	}
	s.announce()
	return s, nil
}

// shield keeps the server from a regular file. The log may be a device, and a program that was
// mounted by itself and then replaced has "/" for its path.
func (s *session) shield(file string) {
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
		s.shielded = append(s.shielded, screen.Resolve(file))
	}
}

// announce says where the guard departs from what the client's config asks for.
func (s *session) announce() {
	if !confine.Supported {
		s.log.notice("files and hosts are not enforced on " + runtime.GOOS +
			": only messages and the environment are checked")
	}
	for _, note := range s.command.Notes {
		s.log.notice(s.secrets.Redact(note))
	}
	if named := s.namedPaths(); len(named) > 0 {
		s.log.notice("the command's own paths count as the workspace: " + strings.Join(named, ", "))
	}
	if len(s.withheld) > 0 {
		s.log.notice("withheld from the server: " + strings.Join(s.withheld, ", ") + ". If it needs one, " + howToPass)
	}
}

// usersDirs are where the server may find the user's .env files.
func (s *session) usersDirs() []string {
	system := (&policy.Policy{Runtime: s.policy.Runtime}).Access(policy.Grants{}, s.place).Read
	dirs := slices.Concat([]string{s.place.Workspace}, s.place.MoreWorkspaces, []string{s.place.Project})
	dirs = slices.Concat(dirs, s.access.Write, s.access.Read)
	isNoUsers := func(dir string) bool { return dir == "" || dir == "/" || slices.Contains(system, dir) }
	return slices.DeleteFunc(dirs, isNoUsers)
}

func (s *session) chooseLayers() error {
	if len(s.Layers) == 0 {
		s.Layers = allLayers
		if !confine.Supported {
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
	others := cmp.Or(strings.Join(layers, ","), "policy,arguments")
	return "use --layers " + others + ", which does not enforce files and hosts"
}

func (s *session) absolute(file string) string {
	if filepath.IsAbs(file) {
		return filepath.Clean(file)
	}
	return filepath.Join(s.dir, file)
}

// expandHome does what a shell would, which a client's config lacks.
func (s *session) expandHome(file string) string {
	if (file == "~" || strings.HasPrefix(file, "~/")) && s.place.Home != "" {
		return s.place.Home + file[1:]
	}
	return file
}

// directory makes a flag's value absolute.
func (s *session) directory(flag, dir string) (string, error) {
	dir = s.expandHome(dir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("--%s %s is not a directory", flag, dir)
	}
	return screen.Resolve(s.absolute(dir)), nil
}

// locate gives the policy's variables their values, and finds the server's code.
func (s *session) locate(ctx context.Context) (err error) {
	s.dir, err = os.Getwd()
	if err != nil {
		return fmt.Errorf("the current directory cannot be read: %w", err)
	}
	s.dir = screen.Resolve(s.dir)
	s.Policy, s.place = s.absolute(s.Policy), policy.Place{Getenv: s.command.Getenv, Resolve: screen.Resolve}
	if home, err := os.UserHomeDir(); err == nil {
		s.place.Home = screen.Resolve(s.absolute(home))
	}
	if err := s.chooseWorkspace(); err != nil {
		return err
	}
	for _, word := range s.Command {
		s.written = append(s.written, strings.ReplaceAll(word, policy.Workspace, s.place.Workspace))
	}
	s.command = launcher.Command{Argv: s.written, Dir: s.dir, Inherited: os.Environ()}
	// Without the kernel layer a launcher can do its own work.
	if s.confined {
		early := &journal{stderr: s.Stderr}
		s.command, err = launch.Resolve(ctx, s.command, early.notice)
		if err != nil {
			return err
		}
	}
	s.code, err = launch.Locate(s.command, s.place.Home)
	if err != nil {
		return err
	}
	s.command.Argv = slices.Concat([]string{s.code.Program}, s.command.Argv[1:])
	s.command.Dir, s.place.Project = screen.Resolve(s.command.Dir), s.code.Project
	if s.Project != "" {
		s.place.Project, err = s.directory("project", s.Project)
		if err != nil {
			return err
		}
		s.code.Read = append(s.code.Read, s.place.Project)
	}
	return s.addNamedWorkspaces()
}
