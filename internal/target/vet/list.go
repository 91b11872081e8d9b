package vet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
	"github.com/mcpscan/mcpscan/internal/text/document"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

const maxListBytes = 64 << 20

// quotedValue matches the text that a parser's error repeats, which may be a secret.
var quotedValue = regexp.MustCompile(`"[^"]*"`)

type object = map[string]any

// readList reads a client's config or a registry's server.json. It returns nothing
// for other JSON, which may be a saved list of tools.
func readList(file string) ([]Server, error) {
	data, err := textfile.Read(file, maxListBytes)
	if err != nil {
		return nil, err
	}
	servers, known, err := parseList(file, data)
	if err == nil && known && len(servers) == 0 {
		err = errors.New("it lists no server")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot scan %s: %w", file, err)
	}
	return servers, nil
}

// parseTOML names the line of an error, and leaves out the values, which may be credentials.
func parseTOML(data []byte, into any) error {
	text := document.Text(data)
	if err := textfile.CheckNoNUL(text); err != nil {
		return err
	}
	err := toml.Unmarshal(text, into)
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := at.Position()
		return fmt.Errorf("line %d: %s", line, quotedValue.ReplaceAllString(err.Error(), "a value"))
	}
	return err
}

func parseList(file string, data []byte) (servers []Server, known bool, err error) {
	var value any
	known = strings.EqualFold(filepath.Ext(file), ".toml")
	if known {
		err = parseTOML(data, &value)
	} else {
		err = textfile.JSON(data, &value)
	}
	doc, _ := value.(object)
	add := func(doc object, root string) {
		nested, _ := doc["mcp"].(object)
		lists := maps.Clone(doc)
		if nested != nil {
			lists["mcp.servers"] = nested["servers"]
		}
		for _, list := range []string{"mcpServers", "servers", "context_servers", "mcp_servers", "mcp.servers"} {
			entries, ok := lists[list].(object)
			known = known || ok
			for _, name := range slices.Sorted(maps.Keys(entries)) {
				s := clientServer(entries[name], root)
				s.Name, s.Disabled = serverName(name), isDisabled(entries[name], file, list)
				if slices.ContainsFunc(servers, func(other Server) bool { return other.Name == s.Name }) {
					s.Name += " (" + root + ")"
				}
				servers = append(servers, s)
			}
		}
	}
	root := rootOf(file)
	add(doc, root)
	for _, inner := range innerLists(file, doc) {
		add(inner, root)
	}
	projects, _ := doc["projects"].(object)
	for _, dir := range slices.Sorted(maps.Keys(projects)) {
		project, _ := projects[dir].(object)
		add(project, dir)
	}
	if inner, ok := doc["server"].(object); ok && inner["name"] != nil { // A registry wraps the entry like this.
		doc = inner
	}
	if known || doc["packages"] == nil && doc["remotes"] == nil {
		return servers, known, err
	}
	return registryServers(doc, place{root, root}), true, target.CheckRegistryEntry(doc)
}

// rootOf returns the top of a config's project. The config lies there, or in a hidden directory.
func rootOf(file string) string {
	dir := filepath.Dir(file)
	if filepath.Base(filepath.Dir(dir)) == ".devcontainer" {
		dir = filepath.Dir(dir)
	}
	if filepath.Base(dir)[0] == '.' {
		return filepath.Dir(dir)
	}
	return dir
}

// innerLists returns the further places where a file keeps servers: a dev container's settings for
// VS Code, the files that a plugin's manifest names, and the whole of a plugin's own list.
func innerLists(file string, doc object) (lists []object) {
	customizations, _ := doc["customizations"].(object)
	if vscode, isSet := customizations["vscode"].(object); isSet {
		settings, _ := vscode["settings"].(object)
		return []object{vscode, settings}
	}
	switch filepath.Base(file) {
	case ".mcp.json":
		return bareList(doc)
	case "plugin.json":
		return pluginLists(rootOf(file), doc["mcpServers"])
	}
	return nil
}

// bareList is for a file whose keys are the servers' names.
func bareList(doc object) []object {
	for _, value := range doc {
		entry, _ := value.(object)
		_, hasArguments := entry["args"].([]any)
		if hasArguments || textOf(entry, "command", "url", "type") != "" {
			return []object{{"mcpServers": doc}}
		}
	}
	return nil
}

// pluginLists reads the files that a manifest names, and the one that counts by default.
func pluginLists(root string, declared any) (lists []object) {
	named, _ := declared.([]any)
	seen := map[string]bool{}
	for _, item := range append(named, declared, ".mcp.json") {
		name, isName := item.(string)
		file := filepath.Join(root, name)
		isAbsentDefault := name == ".mcp.json" && !isFile(file)
		if !isName || seen[file] || isAbsentDefault {
			continue
		}
		seen[file] = true
		doc, err := readOwnList(root, name)
		if err != nil {
			// An entry that is no object is reported as not scanned.
			doc = object{"mcpServers": object{name: nil}}
		}
		lists = append(append(lists, doc), bareList(doc)...)
	}
	return lists
}

// readOwnList refuses a name or a link that leads out of the plugin, such as to the user's own config.
func readOwnList(root, name string) (doc object, _ error) {
	inside, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	defer func() { _ = inside.Close() }()
	if _, err := inside.Stat(filepath.Clean(name)); err != nil {
		return nil, err
	}
	data, err := textfile.Read(filepath.Join(root, name), maxListBytes)
	if err == nil {
		err = textfile.JSON(data, &doc)
	}
	return doc, err
}

// serverName hides a credential in a name that is an address.
func serverName(key string) string {
	if strings.ContainsAny(key, "@=") {
		return hidden(key)
	}
	return cmp.Or(key, "(no name)")
}

func textOf(doc object, keys ...string) string {
	for _, key := range keys {
		if text, ok := doc[key].(string); ok && text != "" {
			return text
		}
	}
	return ""
}

func objects(value any) (out []object) {
	list, _ := value.([]any)
	for _, item := range list {
		entry, _ := item.(object)
		out = append(out, entry)
	}
	return out
}

// registryServers lists the npm and PyPI packages of a server.json. Its other packages and
// its remotes are the same server, so they count only where there is none.
func registryServers(doc object, at place) (servers []Server) {
	var others []Server
	for _, pkg := range objects(doc["packages"]) {
		s := Server{Package: textOf(pkg, "identifier", "name")}
		kind, version := textOf(pkg, "registryType", "registry_type", "registry_name"), textOf(pkg, "version")
		switch kind {
		case "npm":
			s.Package = strings.TrimSuffix(s.Package+"@"+version, "@")
			s.Problem = checkSpec(s.Package)
		case "pypi":
			s = pypiServer(s.Package, version)
		default:
			const problem = "it is a package of type %q, and only npm's and PyPI's are fetched: " +
				"install it and scan its directory"
			others = append(others, Server{Name: serverName(s.Package), Problem: fmt.Errorf(problem, kind)})
			continue
		}
		s.Args = portableArgs(target.RegistryArguments(pkg))
		for _, v := range slices.Concat(objects(pkg["environmentVariables"]), objects(pkg["environment_variables"])) {
			name, value := textOf(v, "name"), textOf(v, "value")
			required := v["isRequired"] == true || v["is_required"] == true
			switch {
			case target.LoadsCode(name):
				s.set(name, cmp.Or(value, textOf(v, "default")), at)
			case required || value != "":
				s.set(name, cmp.Or(value, textOf(v, "default"), decoy.Invented), at)
			}
		}
		s.takeRuntimeArguments(target.RuntimeArguments(pkg), at)
		if !slices.ContainsFunc(servers, func(other Server) bool { return other.String() == s.String() }) {
			servers = append(servers, s)
		}
	}
	for _, remote := range objects(doc["remotes"]) {
		others = append(others, remoteServer(textOf(remote, "url"), nil))
	}
	if len(servers) == 0 {
		return others
	}
	return servers
}

// takeRuntimeArguments reads the options that a registry's entry gives to npx or uvx.
func (s *Server) takeRuntimeArguments(options []string, at place) {
	if s.Distribution != "" {
		if len(options) > 0 {
			s.cannotExamine("its runtimeArguments")
		}
		return
	}
	npx, _ := launcher.ParseNPX(slices.Concat([]string{"npx"}, options, []string{s.Package}))
	runner := fetchedServer(npx, at)
	s.Setup, s.Problem = s.with(runner.Setup), cmp.Or(s.Problem, runner.Problem)
	if runner.Problem == nil && !strings.HasPrefix(s.Package+"@", runner.Package+"@") {
		s.cannotExamine("its runtimeArguments")
	}
}
