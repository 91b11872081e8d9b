package vet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/mcpscan/mcpscan/internal/decoy"
	"github.com/mcpscan/mcpscan/internal/document"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/textfile"
)

const maxListBytes = 64 << 20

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

func parseList(file string, data []byte) (servers []Server, known bool, err error) {
	var value any
	if known = strings.EqualFold(filepath.Ext(file), ".toml"); known {
		if err = toml.Unmarshal(document.Text(data), &value); err != nil {
			if at, ok := errors.AsType[*toml.DecodeError](err); ok {
				line, _ := at.Position()
				err = fmt.Errorf("line %d: %w", line, err)
			}
		}
	} else {
		err = textfile.JSON(data, &value)
	}
	doc, _ := value.(object)
	if inner, ok := doc["server"].(object); ok && inner["name"] != nil { // as a registry returns it
		doc = inner
	}
	if doc["packages"] != nil || doc["remotes"] != nil {
		return registryServers(doc), true, nil
	}
	add := func(doc object, root string) {
		nested, _ := doc["mcp"].(object)
		for _, list := range []any{doc["mcpServers"], doc["servers"], doc["context_servers"], doc["mcp_servers"], nested["servers"]} {
			entries, ok := list.(object)
			known = known || ok
			for _, name := range slices.Sorted(maps.Keys(entries)) {
				s := clientServer(entries[name], root)
				if s.Name = cmp.Or(name, "(no name)"); slices.ContainsFunc(servers, func(other Server) bool { return other.Name == s.Name }) {
					s.Name += " (" + root + ")"
				}
				servers = append(servers, s)
			}
		}
	}
	// A project's config lies at its top, or in a hidden directory there.
	root := filepath.Dir(file)
	if filepath.Base(root)[0] == '.' {
		root = filepath.Dir(root)
	}
	add(doc, root)
	projects, _ := doc["projects"].(object)
	for _, dir := range slices.Sorted(maps.Keys(projects)) {
		project, _ := projects[dir].(object)
		add(project, dir)
	}
	return servers, known, err
}

// into decodes part of a document.
func into(value, v any) error {
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, v)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("its %s must not be a JSON %s", cmp.Or(mismatch.Field, "entry"), mismatch.Value)
	}
	return err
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

// registryServers lists the npm packages of a server.json. Its other packages and
// its remotes are the same server, so they count only where there is none.
func registryServers(doc object) (servers []Server) {
	var others []Server
	for _, pkg := range objects(doc["packages"]) {
		s := Server{Package: textOf(pkg, "identifier", "name")}
		if kind := textOf(pkg, "registryType", "registry_type", "registry_name"); kind != "npm" {
			others = append(others, Server{Name: s.Package, Problem: fmt.Errorf("it is a package of type %q, and only npm's are fetched: install it and scan its directory", kind)})
			continue
		}
		if version := textOf(pkg, "version"); version != "" {
			s.Package += "@" + version
		}
		s.Problem, s.Args = checkSpec(s.Package), portableArgs(target.RegistryArguments(pkg))
		for _, v := range slices.Concat(objects(pkg["environmentVariables"]), objects(pkg["environment_variables"])) {
			name, value := textOf(v, "name"), textOf(v, "value")
			if required := v["isRequired"] == true || v["is_required"] == true; name != "" && (required || value != "") {
				s.Env = append(s.Env, portableVariable(name, cmp.Or(value, textOf(v, "default"), decoy.Invented)))
			}
		}
		if !slices.ContainsFunc(servers, func(other Server) bool { return other.Package == s.Package }) {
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
