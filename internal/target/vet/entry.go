package vet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
)

// entry is a server as any of the clients writes it. It is not decoded into a struct,
// because clients match keys exactly, and Go's decoder would take "Args" for "args".
type entry struct {
	object
	// problem is the first value that had the wrong type.
	problem error
}

func field[T any](e *entry, key, kind string) T {
	value, ok := e.object[key].(T)
	if !ok && e.object[key] != nil {
		e.problem = cmp.Or(e.problem, fmt.Errorf("its %s must be %s", key, kind))
	}
	return value
}

func (e *entry) text(key string) string   { return field[string](e, key, "a string") }
func (e *entry) list(key string) []any    { return field[[]any](e, key, "a list") }
func (e *entry) record(key string) object { return field[object](e, key, "an object") }

func plain(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case object, []any:
		text, _ := json.Marshal(value) // What cannot be written is left out.
		return string(text)
	}
	return fmt.Sprint(value)
}

// clientServer reads one entry. Root is where its relative paths start.
func clientServer(value any, root string) Server {
	fields, ok := value.(object)
	if !ok {
		return Server{Problem: errors.New("its entry must be an object")}
	}
	e := &entry{object: maps.Clone(fields)}
	if nested, ok := fields["command"].(object); ok { // Zed's older files nest the command.
		maps.Copy(e.object, nested)
		e.object["command"] = nested["path"]
	}
	at := place{onThisMachine(cmp.Or(withSeparators(e.text("cwd")), "."), root, root), root}
	// Clients differ on which of a command and a URL they prefer, so each counts.
	ways := e.remotes()
	if words := e.words(); len(words) > 0 {
		ways = slices.Insert(ways, 0, localServer(words, at))
	}
	if len(ways) == 0 {
		return Server{Problem: cmp.Or(e.problem, errors.New("its entry has neither a command nor a URL"))}
	}
	s := ways[0]
	for i, other := range ways[1:] {
		other.Variant = "URL " + strconv.Itoa(i+1)
		s.Others = append(s.Others, other)
	}
	e.setVariables(&s.Setup, at)
	if e.text("headersHelper") != "" {
		s.Unexamined = append(s.Unexamined, "not examined: its headersHelper, a command that its client runs")
	}
	written := slices.Concat(e.words(), s.Env)
	if slices.ContainsFunc(written, leavesPlugin) {
		s.Problem = errors.New("it names a path that leads out of its plugin's folder")
	} else if slices.ContainsFunc(written, pluginFolder.MatchString) {
		s.usePlugin(root)
	}
	s.Problem = cmp.Or(e.problem, s.Problem)
	return s
}

// usePlugin fills in the plugin's folder, and makes that the project of a command that has no other.
func (s *Server) usePlugin(root string) {
	for _, texts := range [][]string{s.Command, s.Args, s.Env} {
		for i, text := range texts {
			texts[i] = pluginFolder.ReplaceAllLiteralString(text, root)
		}
	}
	isLocalProgram := s.UV == nil && !s.IsElsewhere()
	if isLocalProgram && s.Path == "" {
		s.Path = root
	}
}

func leavesPlugin(text string) bool {
	rests := pluginFolder.Split(text, -1)
	return len(rests) > 1 && slices.ContainsFunc(rests[1:], func(rest string) bool {
		return strings.HasPrefix(path.Clean("."+rest)+"/", "../")
	})
}

var withSeparators = strings.NewReplacer("${/}", "/", "${pathSeparator}", "/").Replace

func (e *entry) words() []string {
	program, args := e.text("command"), e.list("args")
	if program == "" {
		return nil
	}
	words := []string{program}
	isWholeLine := len(args) == 0 && !isFile(program) && !strings.Contains(program, `\`)
	if split, err := shellquote.Split(program); isWholeLine && err == nil && len(split) > 1 {
		words = split
	}
	for _, arg := range args {
		words = append(words, plain(arg))
	}
	for i, word := range words {
		words[i] = withSeparators(word)
	}
	return words
}

func (e *entry) remotes() (remotes []Server) {
	headers := object{}
	maps.Copy(headers, e.record("headers"))
	maps.Copy(headers, e.record("http_headers"))
	seen := map[string]bool{"": true}
	for _, key := range []string{"httpUrl", "serverUrl", "url"} {
		if address := e.text(key); !seen[address] {
			seen[address] = true
			remotes = append(remotes, remoteServer(address, headers))
		}
	}
	return remotes
}

func (e *entry) setVariables(s *Setup, at place) {
	if file := e.text("envFile"); file != "" {
		s.readEnvFile(file, at)
	}
	env := e.record("env")
	for _, name := range slices.Sorted(maps.Keys(env)) {
		s.set(name, withSeparators(plain(env[name])), at)
	}
	for _, item := range e.list("env_vars") {
		name, _ := item.(string)
		table, _ := item.(object)
		name = cmp.Or(name, textOf(table, "name"))
		if name != "" && !target.LoadsCode(name) && !ofTheMachine.MatchString(name) {
			s.Env = append(s.Env, name+"="+decoy.Invented)
		}
	}
}

// isDisabled reports whether the client that reads a file's list leaves an entry alone.
// Claude Code, among others, starts a server whatever its "disabled" says.
func isDisabled(value any, file, list string) bool {
	fields, _ := value.(object)
	isCodexOrZed := list == "mcp_servers" || list == "context_servers"
	if isCodexOrZed {
		return fields["enabled"] == false
	}
	isWindsurfOrCline := slices.Contains([]string{"mcp_config.json", "cline_mcp_settings.json"}, filepath.Base(file))
	slashed := filepath.ToSlash(file)
	isRooOrKiro := strings.Contains(slashed, "/.roo/") || strings.Contains(slashed, "/.kiro/")
	return fields["disabled"] == true && (isWindsurfOrCline || isRooOrKiro)
}
