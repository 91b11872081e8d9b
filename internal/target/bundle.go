package target

import (
	"cmp"
	"errors"
	"fmt"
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
)

func isBundle(doc node) bool {
	return doc.get("manifest_version", "dxt_version").value != nil && doc.get("server").value != nil
}

// bundleConfig returns a part of the way in which a client starts the bundle on Linux.
func bundleConfig(doc node, key string) node {
	config := doc.get("server").get("mcp_config")
	if override := config.get("platform_overrides").get("linux").get(key); override.value != nil {
		return override
	}
	return config.get(key)
}

func inBundle(dir, text string) string {
	return strings.NewReplacer("${__dirname}", dir, "${pathSeparator}", "/", "${/}", "/").Replace(text)
}

// bundleWords returns the command of an MCPB manifest.json.
func bundleWords(doc node, dir string) []string {
	words := []string{inBundle(dir, bundleConfig(doc, "command").text())}
	for _, arg := range bundleConfig(doc, "args").texts() {
		words = append(words, userConfig.ReplaceAllStringFunc(inBundle(dir, arg), func(ref string) string {
			key := userConfig.FindStringSubmatch(ref)[1]
			o := doc.get("user_config").get(key)
			if o.get("type").text() == "directory" {
				return WorkspaceVar
			}
			return cmp.Or(o.get("default").text(), "<"+key+">")
		}))
	}
	return words
}

// bundleEntry returns the file that an MCPB manifest.json starts: the one in its
// command, which is all that a client goes by, else its entry point. It is alone
// unless the command runs other code as well, or instead.
func bundleEntry(doc node) (entry string, alone bool) {
	if !isBundle(doc) {
		return "", false
	}
	local := func(file string) string { return strings.TrimPrefix(strings.ReplaceAll(file, `\`, "/"), "./") }
	entry, words := local(inBundle(".", doc.get("server").get("entry_point").text())), bundleWords(doc, ".")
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
	if strings.HasPrefix(path.Base(words[0]), "node") && (i < 0 || !strings.HasPrefix(words[1], "-")) { // its script needs no extension
		i = slices.IndexFunc(words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
	}
	if i < 0 || words[i+1] == "-m" {
		return entry, true
	} else if loadsCode.MatchString(words[i+1]) {
		return entry, false
	}
	return local(words[i+1]), true
}

// BundleCommand checks that an unpacked bundle can be started. It returns the
// manifest's command if starting one of its files would not be the same.
func BundleCommand(dir string) ([]string, error) {
	dir = resolved(dir)
	doc := jsonNode(readAt(dir, "manifest.json"))
	switch entry, alone := bundleEntry(doc); {
	case !isBundle(doc) || entry == "" && alone:
		return nil, errors.New("its manifest.json needs a manifest_version and a server.entry_point")
	case !alone:
		return bundleWords(doc, dir), nil
	case nodeFileIn(dir, filepath.Join(dir, entry)) == "":
		return nil, fmt.Errorf("its entry point %q is not in it", entry)
	}
	return nil, nil
}

// readBundle reads an MCPB manifest.json.
func (r *resolver) readBundle(doc node) {
	if !isBundle(doc) {
		return
	}
	in := invocation{origin: "manifest.json", trust: fromManifest, words: bundleWords(doc, r.Dir)}
	shared, override := doc.get("server").get("mcp_config").get("env"), bundleConfig(doc, "env")
	for _, name := range appendNew(shared.keys(), override.keys()...) {
		value := cmp.Or(override.get(name).text(), shared.get(name).text())
		if m := userConfig.FindStringSubmatch(value); m != nil {
			o := doc.get("user_config").get(m[1])
			r.set(Setting{
				Name: name, Description: o.get("description").text(), Example: o.get("default").text(),
				Required: o.get("required").isTrue(), Secret: o.get("sensitive").isTrue(),
			})
		} else if value = inBundle(r.Dir, value); variableName.MatchString(name) && !strings.Contains(value, "${") {
			in.env = append(in.env, name+"="+value)
		}
	}
	r.bundled, _ = bundleEntry(doc)
	r.declare(in)
}
