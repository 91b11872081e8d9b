package target

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// node is part of a decoded manifest. Its methods return zero values for what is
// absent or of another type, so that one odd field spoils nothing else.
type node struct{ value any }

func jsonNode(data []byte) node {
	var n node
	_ = textfile.JSON(data, &n.value) // An unreadable manifest declares nothing.
	return n
}

// yamlNode refuses what would make the parser slow: size, depth and aliases.
func yamlNode(data []byte) node {
	var n node
	if len(data) < 64<<10 && countBrackets(data) < 1000 && !yamlAnchor.Match(data) {
		_ = yaml.Unmarshal(data, &n.value)
	}
	return n
}

// countBrackets bounds how deep a document can nest.
func countBrackets(data []byte) int {
	return bytes.Count(data, []byte("[")) + bytes.Count(data, []byte("{"))
}

var yamlAnchor = regexp.MustCompile(`(?m)(^|[:,\[{?-])\s*(![^\s]*\s+)?&[^\s&]`)

// get returns the first of the keys that is present.
func (n node) get(keys ...string) node {
	m, _ := n.value.(map[string]any)
	for _, key := range keys {
		if v, ok := m[key]; ok {
			return node{v}
		}
	}
	return node{}
}

func (n node) keys() []string {
	m, _ := n.value.(map[string]any)
	keys := slices.Sorted(maps.Keys(m))
	return keys[:min(len(keys), maxEntries)]
}

func (n node) items() []node {
	list, _ := n.value.([]any)
	nodes := make([]node, min(len(list), maxEntries))
	for i := range nodes {
		nodes[i] = node{list[i]}
	}
	return nodes
}

func (n node) first() node {
	if items := n.items(); len(items) > 0 {
		return items[0]
	}
	return node{}
}

func (n node) text() string {
	switch n.value.(type) {
	case nil, map[string]any, []any:
		return ""
	}
	return fmt.Sprint(n.value)
}

func (n node) texts() []string {
	var texts []string
	for _, item := range n.items() {
		texts = append(texts, item.text())
	}
	return texts
}

func (n node) isTrue() bool { return n.value == true }

// readDeclarations reads what the project says about starting it, in any language.
func (r *resolver) readDeclarations() {
	r.checkManifests()
	r.readRegistryEntry(jsonNode(r.read("server.json")))
	r.readBundle(jsonNode(r.read("manifest.json")))
	r.readSmithery(yamlNode(r.read("smithery.yaml")))
	for _, name := range envExamples {
		r.readEnvExample(string(r.read(name)))
	}
	for _, name := range []string{"README.md", "readme.md", "Readme.md", "README.rst", "README"} {
		if r.Readme == "" {
			r.Readme = string(r.read(name))
		}
	}
	r.readReadme(strings.ReplaceAll(r.Readme, "\r\n", "\n"))
	r.readManual()
}

func (r *resolver) readManual() {
	const maxPages, maxBytes = 60, 512 << 10
	pages, size := matching(filepath.Join(r.Dir, "docs"), "*.md"), 0
	for _, file := range pages[:min(len(pages), maxPages)] {
		if text := readIn(r.Project, file); size+len(text) <= maxBytes {
			size += len(text)
			r.Manual = append(r.Manual, Page{Name: filepath.Base(file), Text: string(text)})
		}
	}
}

func (r *resolver) declare(in invocation) {
	same := func(other invocation) bool {
		return in.trust == other.trust && slices.Equal(in.words, other.words) && slices.Equal(in.args, other.args)
	}
	isWithinLimits := len(r.declared) < maxDeclared && len(in.words)+len(in.args) <= maxWords
	if isWithinLimits && !slices.ContainsFunc(r.declared, same) {
		r.declared = append(r.declared, in)
	}
}

// readRegistryEntry reads server.json, in its present and its snake_case spelling.
func (r *resolver) readRegistryEntry(doc node) {
	for _, pkg := range doc.get("packages").items() {
		transport := pkg.get("transport").get("type").text()
		stdio := transport == "" || transport == "stdio"
		for _, v := range pkg.get("environmentVariables", "environment_variables").items() {
			r.set(Setting{
				Name:        v.get("name").text(),
				Description: v.get("description").text(),
				Example:     cmp.Or(v.get("value", "default", "placeholder").text(), v.get("choices").first().text()),
				Format:      v.get("format").text(),
				Required:    stdio && v.get("isRequired", "is_required").isTrue(),
				Secret:      v.get("isSecret", "is_secret").isTrue(),
			})
		}
		if pkg.get("registryType", "registry_type").text() == "oci" && r.Kind != Go {
			continue
		}
		in := invocation{origin: "server.json", trust: fromManifest, args: RegistryArguments(pkg.value)}
		if !stdio {
			in.trust -= notStdio
		}
		// An entry with no arguments is often just incomplete, so it outranks nothing.
		if len(in.args) > 0 {
			r.declare(in)
		}
	}
}

// RegistryArguments returns what a decoded package of a server.json is started with.
func RegistryArguments(pkg any) (args []string) {
	for _, arg := range (node{pkg}).get("packageArguments", "package_arguments").items() {
		args = append(args, registryArgument(arg)...)
	}
	return args
}

// RuntimeArguments returns what a decoded package of a server.json gives the program that fetches it.
func RuntimeArguments(pkg any) (args []string) {
	for _, arg := range (node{pkg}).get("runtimeArguments", "runtime_arguments").items() {
		args = append(args, registryArgument(arg)...)
	}
	return args
}

func registryArgument(arg node) []string {
	value, name := arg.get("value").text(), arg.get("name").text()
	if value == "" && !arg.get("isRequired", "is_required").isTrue() {
		return nil
	}
	if value == "" {
		value = cmp.Or(arg.get("default").text(), valueFor(name+" "+arg.get("valueHint", "value_hint").text()))
		if value == anyValue && arg.get("format").text() == "filepath" {
			value = WorkspaceVar
		}
	}
	if arg.get("type").text() != "named" || name == "" {
		return []string{value}
	}
	if !strings.HasPrefix(name, "-") {
		name = "--" + name
	}
	return []string{name, value}
}

var (
	smitheryCommand = regexp.MustCompile(`\bcommand["']?\s*:\s*["']([^"']+)`)
	smitheryArgs    = regexp.MustCompile(`\bargs["']?\s*:\s*\[([^\]]*)\]`)
	smitheryArg     = regexp.MustCompile("[\"'`]([^\"'`]*)[\"'`]|config\\.(\\w+)")
	smitheryEnv     = regexp.MustCompile(`\b([A-Z][A-Z0-9_]+)["']?\s*[:=]\s*(?:String\()?config\.(\w+)`)
)

// readSmithery picks the literals out of smithery.yaml's command function, which
// is JavaScript and so is never run.
func (r *resolver) readSmithery(doc node) {
	start := doc.get("startCommand")
	source, schema := start.get("commandFunction").text(), start.get("configSchema")
	for _, m := range smitheryEnv.FindAllStringSubmatch(source, maxSettings) {
		option := schema.get("properties").get(m[2])
		r.set(Setting{
			Name: m[1], Description: option.get("description").text(),
			Example:  cmp.Or(option.get("default").text(), option.get("enum").first().text()),
			Format:   option.get("format", "type").text(),
			Required: slices.Contains(schema.get("required").texts(), m[2]),
		})
	}
	command := smitheryCommand.FindStringSubmatch(source)
	if command == nil {
		return
	}
	words := []string{command[1]}
	if list := smitheryArgs.FindStringSubmatch(source); list != nil {
		for _, m := range smitheryArg.FindAllStringSubmatch(list[1], maxWords) {
			if m[2] != "" {
				m[1] = cmp.Or(schema.get("properties").get(m[2]).get("default").text(), "<"+m[2]+">")
			}
			words = append(words, m[1])
		}
	}
	r.declare(invocation{words: words, origin: "smithery.yaml", trust: fromSmithery})
}
