package vet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/mcpscan/mcpscan/internal/decoy"
)

// entry is a server as any of the clients writes it. Keys that run something, such
// as headersHelper, and those that name a file of secrets are not read.
type entry struct {
	// Command is a string or, in Zed's older files, an object with a path.
	Command                 any
	Path, Cwd               string
	Args                    []any
	Env                     map[string]any
	EnvVars                 []any `json:"env_vars"`
	URL, ServerURL, HTTPURL string
	Headers                 map[string]any
	HTTPHeaders             map[string]any `json:"http_headers"`
	Disabled                bool
	Enabled                 *bool
}

func plain(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// clientServer reads one entry. Root is where its relative paths start.
func clientServer(value any, root string) Server {
	var e entry
	err := into(value, &e)
	program, _ := e.Command.(string)
	if nested, ok := e.Command.(object); ok && err == nil {
		err = into(nested, &e)
		program = e.Path
	}
	var s Server
	switch address := cmp.Or(e.HTTPURL, e.ServerURL, e.URL); {
	case err != nil:
		s.Problem = err
	case program == "" && address != "":
		headers := map[string]any{}
		maps.Copy(headers, e.Headers)
		maps.Copy(headers, e.HTTPHeaders)
		s = remoteServer(address, headers)
	case program == "":
		s.Problem = errors.New("its entry has neither a command nor a URL")
	default:
		words := []string{program}
		if split, err := shellquote.Split(program); len(e.Args) == 0 && err == nil && len(split) > 1 && !isFile(program) && !strings.Contains(program, `\`) {
			words = split // some clients take the whole line
		}
		for _, arg := range e.Args {
			words = append(words, plain(arg))
		}
		s = localServer(words, onThisMachine(cmp.Or(e.Cwd, "."), root, root), root)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		if name != "" && !ofTheMachine.MatchString(name) {
			s.Env = append(s.Env, portableVariable(name, plain(e.Env[name])))
		}
	}
	for _, v := range e.EnvVars {
		table, _ := v.(object)
		if name, _ := v.(string); cmp.Or(name, textOf(table, "name")) != "" {
			s.Env = append(s.Env, cmp.Or(name, textOf(table, "name"))+"="+decoy.Invented)
		}
	}
	s.Disabled = e.Disabled || e.Enabled != nil && !*e.Enabled
	return s
}

var (
	// ofTheMachine matches variables that would lead out of the sandbox's own set-up.
	ofTheMachine  = regexp.MustCompile(`(?i)^(PATH|HOME|NODE_(OPTIONS|PATH|EXTRA_CA_CERTS)|PYTHONPATH|SSL_CERT_\w+|(HTTPS?|ALL|NO)_PROXY)$`)
	projectFolder = regexp.MustCompile(`\$\{(workspaceFolder|workspaceRoot|CLAUDE_PROJECT_DIR(:-[^}]*)?)\}`)
	homeFolder    = regexp.MustCompile(`^(~|\$\{(userHome|HOME|env:HOME)\}|\$HOME)([/\\]|$)`)
	script        = regexp.MustCompile(`(?i)\.([cm]?[jt]s|py|wasm)$`)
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

func programName(word string) string {
	name := strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/")))
	return strings.TrimSuffix(strings.TrimSuffix(name, ".cmd"), ".exe")
}

// localServer works out what a command would start.
func localServer(words []string, dir, root string) Server {
	if len(words) > 2 && programName(words[0]) == "cmd" && strings.EqualFold(words[1], "/c") {
		words = words[2:]
	}
	guarded := slices.Index(words, "--") + 1
	switch name, rest := programName(words[0]), words[1:]; {
	case name == "mcpscan" && guarded > 1 && guarded < len(words) && rest[0] == "guard":
		return localServer(words[guarded:], dir, root)
	case name == "npx" || name == "bunx" || name == "pnpx":
		return fetchedServer(rest, dir, root)
	case len(rest) > 0 && (rest[0] == "dlx" || name == "npm" && rest[0] == "exec"):
		return fetchedServer(rest[1:], dir, root)
	case name == "uvx" || name == "pipx":
		return Server{Problem: errors.New("it comes from PyPI, which mcpscan does not fetch from: install it and scan its directory")}
	case name == "docker" || name == "podman":
		return Server{Problem: errors.New("it runs in a container, which mcpscan cannot start: scan its source")}
	case name == "uv":
		words = slices.Concat([]string{"uv"}, rest)
		if i := slices.IndexFunc(words, func(w string) bool { return w == "--directory" || w == "--project" }); i > 0 && i+1 < len(words) {
			dir = onThisMachine(words[i+1], dir, root)
			words = slices.Delete(words, i, i+2)
		}
		return Server{Path: dir, Command: portableArgs(words)}
	}
	var s Server
	own := 1 // how many words name the program and its script
	if strings.ContainsAny(words[0], `/\`) {
		if words[0] = onThisMachine(words[0], dir, root); script.MatchString(words[0]) {
			s.Path = words[0]
		}
	}
	if i := slices.IndexFunc(words[1:], script.MatchString) + 1; i > 0 && s.Path == "" && !strings.HasPrefix(words[i], "-") {
		words[i], own = onThisMachine(words[i], dir, root), i+1
		s.Path = words[i]
	}
	if s.Path != "" && !isFile(s.Path) {
		s.Problem = fmt.Errorf("its script %s is not on this machine", s.Path)
	} else if s.Path == "" && dir != root {
		s.Path = dir
	}
	s.Command = slices.Concat(words[:1], portableArgs(words[1:max(own-1, 1)]), words[max(own-1, 1):own], portableArgs(words[own:]))
	return s
}

// fetchedServer reads the arguments of npx.
func fetchedServer(args []string, dir, root string) (s Server) {
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		switch flag, value, joined := strings.Cut(args[0], "="); {
		case flag == "--registry":
			return Server{Problem: errors.New("it names a registry of its own: make that npm's registry, and scan npm:NAME")}
		case (flag == "-p" || flag == "--package") && joined:
			s.Package = value
		case (flag == "-p" || flag == "--package") && len(args) > 1:
			s.Package, args = args[1], args[1:]
		}
	}
	switch {
	case len(args) == 0:
		s.Problem = errors.New("its command names no package")
	case s.Package != "":
		s.Command, s.Problem = portableArgs(args), checkSpec(s.Package)
	case (args[0] == "tsx" || args[0] == "ts-node") && slices.ContainsFunc(args, script.MatchString):
		return localServer(args, dir, root)
	default:
		s.Package, s.Problem = args[0], checkSpec(args[0])
		s.Args = portableArgs(slices.DeleteFunc(args[1:], func(arg string) bool { return arg == "--" }))
	}
	return s
}
