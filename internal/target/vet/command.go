package vet

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
)

// This file works out what the command of a config's entry starts.

var (
	assignment    = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	projectFolder = regexp.MustCompile(`\$\{(workspace(Folder|Root|Path)|(local|container)WorkspaceFolder|` +
		`extensionPath|CLAUDE_(PROJECT_DIR|PLUGIN_ROOT)(:-[^}]*)?)\}`)
	// pluginFolder is those of them that hold a plugin's own files, and not its user's.
	pluginFolder = regexp.MustCompile(`\$\{(extensionPath|CLAUDE_PLUGIN_ROOT(:-[^}]*)?)\}`)
	homeFolder   = regexp.MustCompile(`^(~|\$\{(userHome|HOME|env:HOME)\}|\$HOME)([/\\]|$)`)
	script       = regexp.MustCompile(`(?i)\.([cm]?[jt]s|py|wasm)$`)
)

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// onThisMachine gives the absolute path that a word of a config stands for.
func onThisMachine(word, dir, root string) string {
	word = projectFolder.ReplaceAllLiteralString(word, root)
	if home, err := os.UserHomeDir(); err == nil {
		word = homeFolder.ReplaceAllLiteralString(word, home+"/")
	}
	if filepath.IsAbs(word) {
		return filepath.Clean(word)
	}
	return filepath.Join(dir, word)
}

// localServer works out what a command would start.
func localServer(words []string, at place) Server {
	if len(words) > 2 && launcher.Name(words[0]) == "cmd" && strings.EqualFold(words[1], "/c") {
		words = words[2:]
	}
	guarded := slices.Index(words, "--") + 1
	// A project's own program may bear any name.
	isOwn := strings.Contains(words[0], "/") && at.isProjects(path.Dir(words[0])) && isFile(at.locate(words[0]))
	written := launcher.Command{Argv: words, Dir: at.dir, Symbolic: true}
	inner := launcher.Unwrap(written)
	npx, isNPX := launcher.ParseNPX(words)
	_, isUV := launcher.ParseUV(written)
	hasInnerCommand := guarded > 1 && guarded < len(words)
	switch name, rest := launcher.Name(words[0]), words[1:]; {
	case isOwn:
	case !slices.Equal(inner.Argv, words):
		return wrappedServer(inner, at)
	case assignment.MatchString(words[0]) && len(rest) > 0:
		s := localServer(rest, at)
		variable, value, _ := strings.Cut(words[0], "=")
		s.set(variable, value, at)
		return s
	case name == "mcpscan" && hasInnerCommand && rest[0] == "guard":
		return localServer(words[guarded:], at)
	case isNPX:
		return fetchedServer(npx, at)
	case isUV:
		return uvServer(words, at)
	case name == "docker" || name == "podman":
		return Server{Problem: errors.New("it runs in a container, which mcpscan cannot start: scan its source")}
	}
	return programServer(words, at)
}

// wrappedServer is for what env or a shell starts.
func wrappedServer(c launcher.Command, at place) Server {
	at.dir = at.locate(c.Dir)
	s := localServer(c.Argv, at)
	for _, file := range c.EnvFiles {
		s.readEnvFile(file, at)
	}
	for _, pair := range c.Set {
		if name, value, _ := strings.Cut(pair, "="); name != "VIRTUAL_ENV" {
			s.set(name, value, at)
		}
	}
	if c.Activated != "" {
		s.useEnvironment(c, at)
	}
	return s
}

// programServer is for a program of this machine, which may be given a script.
func programServer(words []string, at place) (s Server) {
	program, args := hidden(words[0]), words[1:]
	if strings.ContainsAny(program, `/\`) {
		program = at.locate(program)
	}
	s.Command = []string{program}
	if filepath.IsAbs(program) && script.MatchString(program) {
		s.Path = program
	}
	if name := launcher.Name(program); name == "node" || name == "tsx" {
		args = s.takeNodeOptions(args, at)
	}
	args, _ = decoy.Conceal(args)
	if i := slices.IndexFunc(args, script.MatchString); i >= 0 && s.Path == "" && !strings.HasPrefix(args[i], "-") {
		s.Path = at.locate(args[i])
		s.Command = slices.Concat(s.Command, portableArgs(args[:i]), []string{s.Path})
		args = args[i+1:]
	}
	s.Command = append(s.Command, portableArgs(args)...)
	if s.Path != "" && !isFile(s.Path) {
		s.Problem = fmt.Errorf("its script %s is not on this machine", s.Path)
	} else if s.Path == "" && at.dir != at.root {
		s.Path = at.dir
	}
	return s
}

// takeNodeOptions moves the options that precede node's script to the command, and returns the rest.
func (s *Server) takeNodeOptions(args []string, at place) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		option, rest, loads := s.nodeOption(args, at)
		if loads {
			s.Command = append(s.Command, option)
		} else if option != "" {
			s.Command = append(s.Command, portableArgs([]string{option})...)
		}
		args = rest
	}
	return args
}

// fetchedServer is for a command of npx.
func fetchedServer(npx launcher.NPX, at place) (s Server) {
	args := npx.Argv
	if len(npx.Packages) > 0 {
		s.Package = npx.Packages[0]
	}
	if len(npx.Packages) > 1 {
		s.cannotExamine("a second --package")
	}
	for _, option := range npx.Options {
		switch flag, value := option.Flag, option.Value; {
		case flag == "--registry":
			const problem = "it names a registry of its own: make that npm's registry, and scan npm:NAME"
			return Server{Problem: errors.New(problem)}
		case flag == "--node-options":
			s.set("NODE_OPTIONS", value, at)
		case flag == "-c", target.LoadsCode("npm_config_" + strings.TrimLeft(flag, "-")):
			s.cannotExamine("npm's " + flag)
		}
	}
	switch {
	case len(args) == 0:
		s.Problem = errors.New("its command names no package")
	case s.Package != "":
		s.Command, s.Problem = portableArgs(args), checkSpec(s.Package)
	case (args[0] == "tsx" || args[0] == "ts-node") && slices.ContainsFunc(args, script.MatchString):
		local := programServer(args, at)
		local.Setup = local.with(s.Setup)
		return local
	default:
		s.Package, s.Problem = args[0], checkSpec(args[0])
		s.Args = portableArgs(args[1:])
	}
	return s
}
