package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/document"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// foreign is a policy of MCPGuard's.
type foreign struct {
	Server string
	Tools  map[string]foreignTool
}

type foreignTool struct {
	Filesystem  struct{ Read, Write []string }
	Network     struct{ Allow []string }
	Env         struct{ Read, Deny []string }  `json:"env_vars"`
	Syscalls    struct{ Allow, Deny []string } `json:"syscalls"`
	Executables []string                       `json:"allowed_executables"`
	// Capabilities may hold all of the above.
	Capabilities *foreignTool
}

func (t *foreignTool) merge(patch foreignTool) {
	if patch.Capabilities != nil {
		t.merge(*patch.Capabilities)
	}
	t.Filesystem.Read = append(t.Filesystem.Read, patch.Filesystem.Read...)
	t.Filesystem.Write = append(t.Filesystem.Write, patch.Filesystem.Write...)
	t.Env.Read = append(t.Env.Read, patch.Env.Read...)
	t.Env.Deny = append(t.Env.Deny, patch.Env.Deny...)
	t.Network.Allow = append(t.Network.Allow, patch.Network.Allow...)
	t.Syscalls.Deny = append(t.Syscalls.Deny, patch.Syscalls.Deny...)
	t.Executables = append(t.Executables, patch.Executables...)
}

func isForeign(data []byte) bool {
	var f foreign
	return textfile.JSON(data, &f) == nil && f.Server != "" && f.Tools != nil
}

func readForeign(file string, into any) error {
	data, err := textfile.Read(file, document.MaxBytes)
	if err != nil {
		return err
	}
	if err := textfile.JSON(data, into); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// Import converts a policy of MCPGuard's, with the overrides that lie beside its
// directory. The notes say what could not be carried over exactly.
func Import(file string) (*Policy, error) {
	var base foreign
	if err := readForeign(file, &base); err != nil {
		return nil, err
	}
	if base.Server == "" || len(base.Tools) == 0 {
		return nil, fmt.Errorf(`%s is not an MCPGuard policy: it needs "server" and "tools"`, file)
	}
	tools := map[string]*foreignTool{}
	add := func(name string, patch foreignTool) {
		if tools[name] == nil {
			tools[name] = &foreignTool{}
		}
		tools[name].merge(patch)
	}
	for name, tool := range base.Tools {
		add(name, tool)
	}
	abs, err := filepath.Abs(file)
	isDefault := err == nil && filepath.Base(filepath.Dir(abs)) == "defaults"
	if isDefault && filepath.IsLocal(base.Server) {
		if err := readForeignOverrides(filepath.Join(abs, "..", "..", "overrides", base.Server), add); err != nil {
			return nil, err
		}
	}
	p := &Policy{
		Version: Version,
		Name:    base.Server,
		Runtime: []string{"node", "python", "go"},
		Tools:   map[string]Tool{},
	}
	p.Note("nothing is pinned, since MCPGuard pins nothing: any definition of these tools passes")
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		p.Tools[name] = Tool{Grants: p.convert(*tools[name])}
	}
	return p, nil
}

func readForeignOverrides(stem string, add func(string, foreignTool)) error {
	var whole foreign
	if err := readForeign(stem+".json", &whole); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for name, tool := range whole.Tools {
		add(name, tool)
	}
	entries, err := os.ReadDir(stem)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			var patch foreignTool
			if err := readForeign(filepath.Join(stem, entry.Name()), &patch); err != nil {
				return err
			}
			add(name, patch)
		}
	}
	return nil
}

func (p *Policy) convert(t foreignTool) (g Grants) {
	grant := func(kind Kind, entry string) {
		if err := kind.check(entry); err != nil {
			p.Note("left out: " + err.Error())
		} else {
			g.Grant(kind, entry)
		}
	}
	for _, glob := range t.Filesystem.Read {
		grant(Read, p.convertGlob(glob))
	}
	for _, glob := range t.Filesystem.Write {
		grant(Write, p.convertGlob(glob))
	}
	if !slices.Contains(t.Syscalls.Deny, "connect") {
		for _, host := range t.Network.Allow {
			grant(Hosts, host)
			h, err := parseHost(host)
			isDomain := h.Name != "" && h.Name != "localhost" && !strings.HasPrefix(h.Name, "*")
			if err == nil && isDomain {
				grant(Hosts, "*."+host)
			}
			if err == nil && h.Port == 0 {
				p.Note("a host without a port is reached on 80 and 443 only")
			}
		}
	}
	if !slices.Contains(t.Syscalls.Deny, "execve") {
		for _, program := range t.Executables {
			grant(Programs, program)
		}
	}
	for _, name := range t.Env.Read {
		overlaps := func(denied string) bool {
			narrower, _ := path.Match(name, denied) // A bad pattern matches nothing.
			return narrower
		}
		switch denied := (Access{Env: t.Env.Deny}); {
		case denied.Passes(name):
		case slices.ContainsFunc(t.Env.Deny, overlaps):
			p.Note(fmt.Sprintf("left out: the variables %s, since some of them are denied: "+
				"list the ones that are needed", name))
		default:
			grant(Env, name)
		}
	}
	return g
}

// convertGlob gives the directory above a glob's first wildcard.
func (p *Policy) convertGlob(glob string) string {
	file := glob
	if i := strings.IndexAny(glob, "*?["); i >= 0 {
		file = glob[:strings.LastIndex(glob[:i], "/")+1]
		if rest := glob[len(file):]; strings.Trim(rest, "*/") != "" || !strings.Contains(rest, "**") && rest != "*" {
			p.Note(fmt.Sprintf("the pattern %q became its whole directory", glob))
		}
	}
	switch {
	case strings.HasPrefix(file, "/"):
		return file
	case file == ".":
		return Workspace + "/"
	case file == "~" || strings.HasPrefix(file, "~/"):
		return Home + file[1:]
	}
	return Workspace + "/" + strings.TrimPrefix(file, "./")
}
