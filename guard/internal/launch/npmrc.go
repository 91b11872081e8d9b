package launch

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target/launcher"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// This file works out where npx would fetch from, and whether it would.

// sourceKey matches the settings of npm that say where packages come from. None of them runs anything.
var sourceKey = regexp.MustCompile(`^((@[^:]+:)?registry|//.+:(_auth|_authToken|_password|username|certfile|keyfile)|` +
	`(https-|no)?proxy|ca(\[\]|file)?|strict-ssl|(prefer-)?offline|before|min-release-age)$`)

// npmSettings are those of a command and of its project. npm finds the user's by itself.
type npmSettings struct {
	// flags come from the command, and lines from the project's .npmrc.
	flags, lines []string
	// files are where they are read from at the next start.
	files     []string
	noInstall bool
}

func readNPMSettings(c launcher.Command, options []launcher.Option) (s npmSettings) {
	project := npmProject(c.Dir)
	s.noInstall = cmp.Or(c.Getenv("npm_config_yes"), c.Getenv("NPM_CONFIG_YES")) == "false"
	for _, o := range options {
		switch key := strings.TrimPrefix(o.Flag, "--"); {
		case key == "no", key == "no-install", key == "no-yes", key == "-n":
			s.noInstall = true
		case key == "yes", key == "-y":
			s.noInstall = o.Value == "false"
		case key == "prefix":
			project = c.Absolute(o.Value)
		case key == "userconfig", key == "globalconfig":
			s.flags = append(s.flags, o.Flag+"="+c.Absolute(o.Value))
			s.files = append(s.files, c.Absolute(o.Value))
		case sourceKey.MatchString(key):
			s.flags = append(s.flags, o.Flag+"="+cmp.Or(o.Value, "true"))
		}
	}
	file := filepath.Join(project, ".npmrc")
	s.files = append(s.files, file, filepath.Join(c.Dir, ".npmrc"))
	text, _ := textfile.Read(file, maxSettings) // Most projects have none.
	for _, line := range strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if key, _ := splitSetting(line); sourceKey.MatchString(key) {
			s.lines = append(s.lines, line)
		}
	}
	return s
}

func splitSetting(line string) (key, value string) {
	const around = " \t\"'"
	key, value, _ = strings.Cut(strings.TrimPrefix(line, "--"), "=")
	return strings.Trim(key, around), strings.Trim(value, around)
}

// npmProject is the nearest package, or the root of the workspaces that it is one of.
func npmProject(start string) string {
	project := ""
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if project == "" && (exists(dir, "package.json") || exists(dir, "node_modules")) {
			project = dir
		} else if project != "" && hasWorkspace(dir, project) {
			return dir
		}
	}
	return cmp.Or(project, start)
}

func hasWorkspace(root, member string) bool {
	var manifest struct{ Workspaces any }
	data, _ := textfile.Read(filepath.Join(root, "package.json"), 1<<20)
	_ = textfile.JSON(data, &manifest) // One that cannot be read declares nothing.
	if record, isRecord := manifest.Workspaces.(map[string]any); isRecord {
		manifest.Workspaces = record["packages"]
	}
	patterns, _ := manifest.Workspaces.([]any)
	return slices.ContainsFunc(patterns, func(entry any) bool {
		pattern, _ := entry.(string)
		above, _, isDeep := strings.Cut(filepath.Join(root, pattern), "**")
		matches, _ := filepath.Match(above, member) // A bad pattern matches nothing.
		return matches || isDeep && strings.HasPrefix(member, above)
	})
}

// sources lists the settings that decide whose package a name stands for.
func (s npmSettings) sources() (found []string) {
	for _, line := range slices.Concat(s.flags, s.lines) {
		if key, value := splitSetting(line); strings.HasSuffix(key, "registry") || strings.HasSuffix(key, "config") {
			found = append(found, key+"="+value)
		}
	}
	return found
}

// allowsCopy reports whether what npx has installed in root is from the registry that these settings name.
func (s npmSettings) allowsCopy(root, name string) bool {
	var lock struct {
		Packages map[string]struct{ Resolved string }
	}
	data, _ := textfile.Read(filepath.Join(root, "package-lock.json"), 64<<20)
	_ = textfile.JSON(data, &lock) // Its source is then not known.
	scope, _, _ := strings.Cut(name, "/")
	for _, key := range []string{scope + ":registry=", "registry="} {
		for _, source := range s.sources() {
			if registry, ok := strings.CutPrefix(source, key); ok {
				origin := lock.Packages["node_modules/"+name].Resolved
				return strings.HasPrefix(origin, strings.TrimSuffix(registry, "/")+"/")
			}
		}
	}
	return true
}

// lend makes the project's settings count for npm in dir. They may hold a token, so remove must be called.
func (s npmSettings) lend(dir string) (remove func(), err error) {
	file := filepath.Join(dir, ".npmrc")
	err = os.WriteFile(file, []byte(strings.Join(s.lines, "\n")), 0o600)
	return func() { _ = os.Remove(file) }, err // Only the user can read it.
}
