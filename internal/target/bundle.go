package target

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	userConfig = regexp.MustCompile(`\$\{user_config\.([^}]+)\}`)
	// scriptRunner matches the programs whose part the project's own launches play, and
	// loadsCode the flags with which they run more than one script.
	scriptRunner = regexp.MustCompile(`^(node|python[\d.]*|uv)(\.exe)?$`)
	loadsCode    = regexp.MustCompile(`^(-[repc]|--(require|import|eval|print|(experimental-)?loader))(=|$)`)
	uvLoads      = regexp.MustCompile(`^--(with|env-file|(extra-)?index)`)
)

func isBundle(doc node) bool {
	return doc.get("manifest_version", "dxt_version").value != nil && doc.get("server").value != nil
}

// Linux is the system whose command a bundle is started by, unless another is asked for.
const Linux = "linux"

// bundle is an MCPB manifest.json as a client on one system reads it.
type bundle struct {
	node
	system string
}

// config returns a part of the way in which the client starts it.
func (b bundle) config(key string) node {
	shared := b.get("server").get("mcp_config")
	override := shared.get("platform_overrides").get(b.system).get(key)
	if override.value != nil && override.value != "" {
		return override
	}
	return shared.get(key)
}

func inBundle(dir, text string) string {
	return strings.NewReplacer("${__dirname}", dir, "${pathSeparator}", "/", "${/}", "/").Replace(text)
}

// fill fills in a word's variables as for a user who accepts every default.
func (b bundle) fill(dir, word string) string {
	if b.system == "win32" {
		word = strings.ReplaceAll(word, `\`, "/")
	}
	return inBundle(dir, userConfig.ReplaceAllStringFunc(word, func(ref string) string {
		key := userConfig.FindStringSubmatch(ref)[1]
		o := b.get("user_config").get(key)
		if o.get("type").text() == "directory" {
			return WorkspaceVar
		}
		return cmp.Or(o.get("default").text(), "<"+key+">")
	}))
}

// words returns its command, with an interpreter under the name that it has here.
func (b bundle) words(dir string) []string {
	program := b.fill(dir, b.config("command").text())
	if scriptRunner.MatchString(program) {
		program = strings.TrimSuffix(program, ".exe")
	}
	if program == "py" || program == "python3" {
		program = "python"
	}
	words := []string{program}
	for _, arg := range b.config("args").texts() {
		words = append(words, b.fill(dir, arg))
	}
	return words
}

// variables returns its variables as the manifest has them.
func (b bundle) variables() map[string]string {
	values := map[string]string{}
	for _, env := range []node{b.get("server").get("mcp_config").get("env"), b.config("env")} {
		for _, name := range env.keys() {
			values[name] = env.get(name).text()
		}
	}
	return values
}

// env returns the variables that need nothing of the user, and apart from them those that load code.
func (b bundle) env(dir string) (fixed, loaders []string) {
	values := b.variables()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := b.fill(dir, values[name])
		switch {
		case !variableName.MatchString(name):
		case LoadsCode(name):
			loaders = append(loaders, name+"="+value)
		case !userConfig.MatchString(values[name]) && !strings.Contains(value, "${"):
			fixed = append(fixed, name+"="+value)
		}
	}
	return fixed, loaders
}

// OtherSystems lists the systems on which a bundle's manifest starts something that it
// does not start on Linux, nor on an earlier one of them.
func OtherSystems(manifest []byte) (systems []string) {
	doc, seen := jsonNode(manifest), map[string]bool{}
	for _, system := range []string{Linux, "darwin", "win32"} {
		b := bundle{doc, system}
		fixed, loaders := b.env(".")
		// Windows separates the paths of a list by semicolons.
		start := fmt.Sprintf("%q %q %q", b.words("."), fixed, strings.ReplaceAll(strings.Join(loaders, "\n"), ";", ":"))
		if !seen[start] && system != Linux {
			systems = append(systems, system)
		}
		seen[start] = true
	}
	return systems
}

// bundleEntry returns the file that an MCPB manifest.json starts: the one in its
// command, which is all that a client goes by, else its entry point. It is alone
// unless the command runs other code as well, or instead.
func bundleEntry(doc node) (entry string, alone bool) {
	if !isBundle(doc) {
		return "", false
	}
	local := func(file string) string { return strings.TrimPrefix(strings.ReplaceAll(file, `\`, "/"), "./") }
	entry, words := local(inBundle(".", doc.get("server").get("entry_point").text())), bundle{doc, Linux}.words(".")
	switch program := local(words[0]); {
	case program == "":
		return entry, true
	case !path.IsAbs(program) && strings.Contains(words[0], "/"):
		return program, true
	case !scriptRunner.MatchString(path.Base(program)):
		return entry, program == entry
	}
	i := slices.IndexFunc(words[1:], func(word string) bool {
		return loadsCode.MatchString(word) || word == "-m" || kindOfExtension(word) != Unknown
	})
	isNode := strings.HasPrefix(path.Base(words[0]), "node")
	if isNode && (i < 0 || !strings.HasPrefix(words[1], "-")) { // Its script needs no extension.
		i = slices.IndexFunc(words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
	}
	if i < 0 || words[i+1] == "-m" {
		return entry, true
	} else if loadsCode.MatchString(words[i+1]) {
		return entry, false
	}
	return local(words[i+1]), true
}

// BundleStart is how a client starts an unpacked bundle.
type BundleStart struct {
	Dir string
	// Command is set if starting one of its files would not be the same.
	Command []string
	// Loaders are the NAME=VALUE pairs that load code.
	Loaders []string
}

// StartBundle checks that an unpacked bundle can be started, and says how a client on the system does so.
func StartBundle(dir, system string) (BundleStart, error) {
	dir = resolved(dir)
	b := bundle{jsonNode(readAt(dir, "manifest.json")), system}
	fixed, loaders := b.env(dir)
	start, words := BundleStart{Dir: dir, Loaders: loaders}, b.words(dir)
	switch entry, alone := bundleEntry(b.node); {
	case !isBundle(b.node) || entry == "" && alone:
		return start, errors.New("its manifest.json needs a manifest_version and a server.entry_point")
	case system != Linux || !alone || givesRunnerOptions(words):
		start.Command = slices.Concat(fixed, words)
	case nodeFileIn(dir, filepath.Join(dir, entry)) == "":
		return start, fmt.Errorf("its entry point %q is not in it", entry)
	}
	return start, nil
}

// givesRunnerOptions reports whether a command has options for its interpreter, any of which may load code.
func givesRunnerOptions(words []string) bool {
	program := path.Base(words[0])
	if program == "uv" {
		return slices.ContainsFunc(words, uvLoads.MatchString)
	}
	return scriptRunner.MatchString(program) && len(words) > 1 && strings.HasPrefix(words[1], "-")
}

// readBundle reads an MCPB manifest.json.
func (r *resolver) readBundle(doc node) {
	if !isBundle(doc) {
		return
	}
	b := bundle{doc, Linux}
	values := b.variables()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if m := userConfig.FindStringSubmatch(values[name]); m != nil && !LoadsCode(name) {
			o := doc.get("user_config").get(m[1])
			r.set(Setting{
				Name: name, Description: o.get("description").text(), Example: o.get("default").text(),
				Required: o.get("required").isTrue(), Secret: o.get("sensitive").isTrue(),
			})
		}
	}
	r.bundled, _ = bundleEntry(doc)
	fixed, loaders := b.env(r.Dir)
	env := slices.Concat(fixed, loaders)
	r.declare(invocation{origin: "manifest.json", trust: fromManifest, words: b.words(r.Dir), env: env})
}
