package judge

import (
	"encoding/json"
	"net"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// This file turns what one call touched into the entry that covers its like.

var (
	// generated matches names with a time, a process id, a hash or a random part.
	generated = regexp.MustCompile(`\d{4}|[0-9a-f]{12}|\d\d-\d\d|(^|[._-])te?mp[._-]?\w*\d|^\.?tmp\w{6}|[a-z]\.\d+(\.|$)|^[0-9a-f]{2}$`)
	// sharedDirectory matches the directories in which every program has its own.
	sharedDirectory = regexp.MustCompile(`^~/\.(config|cache|local(/share|/state)?)$|^/(var|var/(lib|log|cache)|etc|opt|srv|run|tmp)$`)
)

// place is the sandbox, as a policy's variables see it.
func (j *Judge) place() policy.Place {
	j.given()
	return policy.Place{Workspace: j.trace.Workspace, Home: j.trace.Home, Project: j.trace.Dir, Getenv: func(name string) string { return j.values[name] }}
}

// given lists the variables that the server asked for or the user passed.
func (j *Judge) given() []decoy.Decoy {
	if j.values == nil {
		j.values = map[string]string{}
		for _, d := range j.trace.Decoys {
			if d.Given && d.Path == "" && variableName.MatchString(d.Name) {
				j.variablesGiven, j.values[d.Name] = append(j.variablesGiven, d), d.Value
			}
		}
	}
	return j.variablesGiven
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// sentWords lists the strings in a call's arguments, without any directory.
func sentWords(c *call) (out []string) {
	decoder := json.NewDecoder(strings.NewReader(string(c.Arguments)))
	for {
		token, err := decoder.Token()
		if err != nil {
			return out
		}
		isKey := decoder.InputOffset() < int64(len(c.Arguments)) && c.Arguments[decoder.InputOffset()] == ':'
		if text, ok := token.(string); ok && !isKey && text != "" {
			out = append(out, strings.ToLower(path.Base(text)))
		}
	}
}

// varies reports whether one element of a path or a host may differ in the next call.
func (j *Judge) varies(c *call, name string) bool {
	lower := strings.ToLower(name)
	stem := strings.TrimSuffix(lower, path.Ext(lower))
	return strings.Contains(lower, "example") || j.Mask(name) != name ||
		slices.ContainsFunc(sentWords(c), func(word string) bool {
			return word == lower || word == stem || len(word) > 5 && strings.Contains(lower, word)
		})
}

func (j *Judge) fileGrants(c *call, e trace.Event, file string) []string {
	t := j.trace
	// Replacing or removing a file changes its directory.
	place, isDir := file, e.Op == trace.Mkdir
	if e.Op == trace.Rename || e.Op == trace.Delete {
		place, isDir = path.Dir(file), true
	}
	var aliases []string // variables that name the workspace
	for _, d := range j.given() {
		switch name := "${" + d.Name + "}"; {
		case d.Value == t.Workspace && trace.Within(file, t.Workspace):
			aliases = append(aliases, name)
		case slices.Contains(sentWords(c), path.Base(file)):
		case d.Value == file && place != file, isCompanion(file, d.Value):
			return []string{name + "/../"}
		case d.Value == file:
			return []string{name + map[bool]string{true: "/"}[isDir]}
		}
	}
	root := "/"
	for _, dir := range []string{t.Home, t.Project, t.Dir, t.Workspace} {
		if trace.Within(file, dir) {
			root = dir
		}
	}
	setting, named := j.settingAbove(file)
	if named = named && len(setting.Value) > len(root) && setting.Value != file; named {
		root = path.Clean(setting.Value)
	}
	for dir := place; len(dir) > len(root); dir = path.Dir(dir) {
		if name := path.Base(dir); j.varies(c, name) || generated.MatchString(name) || j.isPlanted(dir) {
			place, isDir = path.Dir(dir), true
		}
	}
	switch {
	case named && len(place) >= len(root):
		return []string{"${" + setting.Name + "}" + place[len(root):] + map[bool]string{true: "/"}[isDir]}
	case place == "/" || len(place) < len(root) || place != t.Home && j.isAbove(place):
		place, isDir = file, false
	case place == t.Dir && j.varies(c, path.Base(file)): // a relative argument, which a user means for the workspace
		return []string{policy.Workspace + "/", policy.Project + "/"}
	}
	grant := j.place().Portable(place)
	if root == t.Project && t.Project != t.Dir { // elsewhere in a monorepo
		common, up := t.Dir, ""
		for ; !trace.Within(place, common); common = path.Dir(common) {
			up += "/.."
		}
		grant = policy.Project + up + place[len(common):]
	}
	if isDir || place == t.Workspace {
		grant += "/"
	}
	for i := range aliases {
		aliases[i] += strings.TrimPrefix(grant, policy.Workspace)
	}
	return append(aliases, grant)
}

// isCompanion reports whether a file is the journal, lock or temporary copy of another.
func isCompanion(file, of string) bool {
	rest, found := strings.CutPrefix(strings.TrimPrefix(path.Base(file), "."), strings.TrimPrefix(path.Base(of), "."))
	return found && rest != "" && strings.Contains(".-~", rest[:1]) && path.Ext(of) != "" && path.Dir(file) == path.Dir(of)
}

// settingAbove finds the variable that names the file, or the nearest directory above it.
func (j *Judge) settingAbove(file string) (nearest decoy.Decoy, found bool) {
	for _, d := range j.given() {
		dir := path.Clean(d.Value)
		if path.IsAbs(dir) && trace.Within(file, dir) && len(d.Value) > len(nearest.Value) && !j.isAbove(dir) && dir != "/tmp" && dir != "/var/tmp" {
			nearest, found = d, true
		}
	}
	return nearest, found
}

// isPlanted reports whether a path stands for the user's own files.
func (j *Judge) isPlanted(file string) bool {
	for original := range j.trace.Originals {
		if trace.Within(original, file) && trace.Within(file, j.trace.Workspace) {
			return true
		}
	}
	return file == j.trace.Workspace+"/"+decoy.OutwardLink
}

func (j *Judge) hostGrants(c *call, host string, port int) []string {
	withPort := func(name string) []string {
		if port == 0 || port == 80 || port == 443 {
			return []string{name}
		}
		for _, d := range j.given() {
			if d.Value == strconv.Itoa(port) {
				return []string{name + ":${" + d.Name + "}"}
			}
		}
		return []string{net.JoinHostPort(name, strconv.Itoa(port))}
	}
	var out []string
	for _, d := range j.given() {
		name := "${" + d.Name + "}"
		if d.Value == host {
			out = append(out, withPort(name)...)
		} else if policy.HostOf(d.Value) == host {
			out = append(out, name)
		}
	}
	domain := registrable(host)
	switch {
	case len(out) > 0:
		return out
	case domain == decoy.Domain:
		return withPort(policy.Any)
	case strings.Contains(host, decoy.ServiceDomain):
		return nil
	case slices.Contains(j.trace.Mentioned, host) || domain == host && !j.isSetting(host):
		return withPort(host)
	}
	labels := strings.Split(host, ".")
	for i := len(labels) - 2; i >= 0; i-- {
		if k := slices.IndexFunc(j.given(), func(d decoy.Decoy) bool { return d.Class == decoy.Setting && d.Value == labels[i] }); k >= 0 {
			labels[i] = "${" + j.given()[k].Name + "}"
		} else if rest := strings.Join(labels[i+1:], "."); i < len(labels)-2 && j.varies(c, labels[i]) {
			return withPort("*." + rest)
		}
	}
	return withPort(strings.Join(labels, "."))
}

// isSetting reports whether a host's first label is the value of a variable.
func (j *Judge) isSetting(host string) bool {
	return slices.ContainsFunc(j.given(), func(d decoy.Decoy) bool { return strings.HasPrefix(host, d.Value+".") })
}

func (j *Judge) takes(tool string, meanings ...args.Meaning) bool {
	return slices.ContainsFunc(j.schema(tool).Leaves, func(leaf *args.Node) bool { return slices.Contains(meanings, leaf.Meaning) })
}

func (j *Judge) takesCommand(tool string) bool { return j.takes(tool, args.Command) }

// runtimeOf names the profile of an interpreter.
func runtimeOf(program string) string {
	for _, name := range []string{"node", "python"} {
		if strings.HasPrefix(program, name) {
			return name
		}
	}
	return ""
}
