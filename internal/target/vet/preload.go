package vet

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/joho/godotenv"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// This file handles the variables and options that load code beside the server's
// own. That code is part of the server, so it runs in the sandbox too.

// Setup is what a server is started with, beside its command.
type Setup struct {
	// Env holds NAME=VALUE pairs, with no real secret.
	Env []string
	// Preloads are the files and directories of this machine that it loads code from.
	Preloads []string
	// Unexamined says what else its client runs, which mcpscan cannot.
	Unexamined []string
	// overlay is a Python environment of our making, which is laid over the project's.
	overlay string
}

func (s Setup) with(more Setup) Setup {
	return Setup{
		Env:        slices.Concat(s.Env, more.Env),
		Preloads:   slices.Concat(s.Preloads, more.Preloads),
		Unexamined: slices.Concat(s.Unexamined, more.Unexamined),
	}
}

// place says where a config's relative paths start: dir is the server's working
// directory, and root its project.
type place struct{ dir, root string }

var (
	// ofTheMachine matches variables that would lead out of the sandbox's own set-up.
	ofTheMachine = regexp.MustCompile(`(?i)^(PATH|HOME|NODE_EXTRA_CA_CERTS|SSL_CERT_\w+|(HTTPS?|ALL|NO)_PROXY)$`)
	// nodeWord matches a word of NODE_OPTIONS, where only double quotes group.
	nodeWord   = regexp.MustCompile(`(?:"(?:[^"\\]|\\.)*"|[^ "])+`)
	nodeEscape = regexp.MustCompile(`\\(.)`)
	// nodeLoads matches node's options that name a module, and nodeReads those that name a file which can.
	nodeLoads = regexp.MustCompile(`^(-r|--require|--import|--(experimental[-_])?loader)$`)
	nodeReads = regexp.MustCompile(`^--(env.file|experimental.(default.)?config.file|openssl.config|snapshot.blob)`)
	// nodeResolves matches the options that decide which modules can be loaded, or are.
	nodeResolves = regexp.MustCompile(`^--(conditions=|experimental[-_]|preserve[-_]symlinks)`)
	javaLoads    = regexp.MustCompile(`-(javaagent|agent|Xbootclasspath|XX:On|cp\b|-class-path|-patch-module)|@`)
	searchedPath = regexp.MustCompile(`(?:\$\{[^}]*\}|[^:;])+`)
)

// set gives the server one variable of its config.
func (s *Setup) set(name, value string, at place) {
	switch upper := strings.ToUpper(name); {
	case name == "":
	case upper == "PATH" || upper == "HOME":
		if slices.ContainsFunc(searchedPath.FindAllString(value, -1), at.isProjects) {
			s.cannotExamine("its " + upper + ", which leads into the project")
		}
	case ofTheMachine.MatchString(name):
	case !target.LoadsCode(name):
		s.Env = append(s.Env, portableVariable(name, value))
	default:
		s.setLoader(upper, withoutInherited(value, name), at)
	}
}

// isProjects reports whether a directory is one whose programs the config's author chose.
func (at place) isProjects(dir string) bool {
	home, _ := os.UserHomeDir() // Without a home, every root is a project's.
	dir = at.locate(dir)
	isInstalled := strings.HasSuffix(dir, "node_modules/.bin") || isFile(filepath.Join(dir, "activate"))
	isInProject := paths.Holds(at.root, dir) && !paths.Holds(at.root, home)
	return isInProject && !isInstalled && !reference.MatchString(dir)
}

func (at place) locate(word string) string { return onThisMachine(word, at.dir, at.root) }

// withoutInherited drops a variable's reference to itself, which stands for the user's own value.
func withoutInherited(value, name string) string {
	return strings.TrimSpace(reference.ReplaceAllStringFunc(value, func(ref string) string {
		m := reference.FindStringSubmatch(ref)
		if m[1]+m[3] != name && (m[2] == "" || projectFolder.MatchString(ref)) {
			return ref
		}
		return m[2]
	}))
}

func (s *Setup) setLoader(name, value string, at place) {
	var passed []string
	separator := ":"
	switch {
	case value == "":
	case name == "NODE_OPTIONS":
		passed, separator = s.nodeOptions(value, at), " "
	case slices.Contains([]string{"PYTHONPATH", "NODE_PATH", "LD_PRELOAD", "LD_LIBRARY_PATH", "BASH_ENV"}, name):
		for _, item := range searchedPath.FindAllString(value, -1) {
			passed = append(passed, s.preload(item, at))
		}
	case strings.Contains(name, "JAVA") && !javaLoads.MatchString(value):
	case strings.HasSuffix(name, "REGISTRY") && hostOf(value) == defaultRegistry:
	default:
		s.cannotExamine("its " + name)
	}
	if len(passed) > 0 {
		s.Env = append(s.Env, name+"="+strings.Join(passed, separator))
	}
}

func (s *Setup) cannotExamine(what string) {
	s.Unexamined = append(s.Unexamined, fmt.Sprintf("not examined: the code that may be loaded through %s", what))
}

// preload returns the path at which the sandbox shows code of this machine.
func (s *Setup) preload(word string, at place) string {
	file := at.locate(word)
	if actual, err := filepath.EvalSymlinks(file); err == nil && !paths.Holds(at.root, file) {
		file = actual
	}
	s.Preloads = append(s.Preloads, file)
	return file
}

// nodeOptions keeps those of NODE_OPTIONS that load code. The others tune a process on the user's machine.
func (s *Setup) nodeOptions(value string, at place) (kept []string) {
	options := nodeWord.FindAllString(value, -1)
	for i, word := range options {
		if strings.Contains(word, `"`) {
			options[i] = nodeEscape.ReplaceAllString(strings.ReplaceAll(word, `"`, ""), "$1")
		}
	}
	for len(options) > 0 {
		option, rest, loads := s.nodeOption(options, at)
		if loads || nodeResolves.MatchString(option) {
			kept = append(kept, strconv.Quote(option))
		} else if reference.MatchString(option) && !strings.HasPrefix(option, "-") {
			s.cannotExamine("a variable in its NODE_OPTIONS")
		}
		options = rest
	}
	return kept
}

// nodeOption takes the first of node's options. One that loads code is rewritten for the sandbox.
func (s *Setup) nodeOption(options []string, at place) (option string, rest []string, loads bool) {
	flag, module, joined := strings.Cut(options[0], "=")
	rest = options[1:]
	if !nodeLoads.MatchString(flag) && !nodeReads.MatchString(flag) {
		return options[0], rest, false
	}
	if !joined && len(rest) > 0 && !strings.Contains(flag, "default") {
		module, rest = rest[0], rest[1:]
	}
	if u, err := url.Parse(module); err == nil && u.Scheme == "file" {
		module = u.Path
	}
	_, isPath := target.InWorkspace(module)
	switch {
	case strings.HasPrefix(flag, "--env"):
		s.readEnvFile(module, at)
		return "", rest, false
	case nodeReads.MatchString(flag):
		s.cannotExamine("node's " + flag)
		return "", rest, false
	case isPath || strings.HasPrefix(module, ".") || projectFolder.MatchString(module):
		if !isFile(at.locate(module)) && isFile(at.locate(module+".js")) {
			module += ".js"
		}
		module = s.preload(module, at)
	}
	if flag == "-r" {
		flag = "--require"
	}
	return flag + "=" + module, rest, true
}

// readEnvFile takes from a file of variables only those that load code. The rest are its owner's secrets.
func (s *Setup) readEnvFile(name string, at place) {
	data, _ := textfile.Read(at.locate(name), maxManifestBytes) // A file that is not there sets nothing.
	for line := range strings.Lines(string(data)) {
		// The parser would fill a reference from our own environment.
		values, _ := godotenv.Unmarshal(strings.ReplaceAll(line, "$", "\x01"))
		for variable, value := range values {
			if target.LoadsCode(variable) {
				s.set(variable, strings.ReplaceAll(value, "\x01", "$"), at)
			}
		}
	}
}

// Apply lets the target's sandbox read what is preloaded, and notes what it cannot.
func (s Setup) Apply(t *target.Target) {
	t.Unexamined = append(t.Unexamined, s.Unexamined...)
	if s.overlay != "" {
		t.Runtime = append(t.Runtime, s.overlay)
	}
	for _, path := range s.Preloads {
		if err := t.Preload(path); err != nil {
			t.Unexamined = append(t.Unexamined, "not examined: code that it is told to load: "+err.Error())
		}
	}
}

// IsReadWith reports whether reading the target's source also reads all that is preloaded.
func (s Setup) IsReadWith(t *target.Target) bool {
	loadsModule := func(pair string) bool {
		return strings.HasPrefix(pair, "NODE_OPTIONS=") && strings.Contains(pair, "data:")
	}
	isElsewhere := func(path string) bool { return !paths.Holds(t.Dir, path) || t.File != "" && isFile(path) }
	return !slices.ContainsFunc(s.Env, loadsModule) && !slices.ContainsFunc(s.Preloads, isElsewhere)
}
