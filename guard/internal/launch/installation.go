package launch

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target/launcher"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// glob matches a pattern under a directory whose own name may hold any character.
func glob(dir, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are well formed.
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}

func lines(file string) []string {
	data, _ := textfile.Read(file, maxSettings) // A file that is not there names nothing.
	return strings.Split(string(data), "\n")
}

// installation adds an interpreter's libraries, wherever nvm, conda, pyenv or a
// venv put them.
func (c *Code) installation(interpreter string) {
	prefix := func(program string) string { return filepath.Dir(filepath.Dir(program)) }
	prefixes := []string{prefix(resolved(interpreter))}
	if venv := prefix(interpreter); exists(venv, "pyvenv.cfg") {
		c.read(venv)
		prefixes = append(prefixes, venv)
		for _, line := range lines(filepath.Join(venv, "pyvenv.cfg")) {
			if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "home" {
				prefixes = append(prefixes, filepath.Dir(strings.TrimSpace(value)))
			}
		}
	}
	search := "NODE_PATH"
	if name := launcher.Name(interpreter); strings.HasPrefix(name, "python") || strings.HasPrefix(name, "pypy") {
		search = "PYTHONPATH"
		for _, site := range glob(filepath.Join(c.home, ".local"), "lib/python*/site-packages") {
			c.site(site)
		}
	}
	for _, dir := range filepath.SplitList(c.command.Getenv(search)) {
		if dir != "" {
			c.read(c.command.Absolute(dir))
		}
	}
	for _, dir := range prefixes {
		for _, part := range strings.Fields("lib lib64 ssl share/zoneinfo") {
			c.read(filepath.Join(dir, part))
		}
		if search == "PYTHONPATH" {
			for _, site := range glob(dir, "lib/python*/site-packages") {
				c.site(site)
			}
		}
	}
}

// site adds a directory of Python packages and the editable installs that it names.
func (c *Code) site(dir string) {
	c.read(dir)
	c.sites = append(c.sites, dir)
	for _, file := range glob(dir, "*.pth") {
		for _, line := range lines(file) {
			line = strings.TrimSpace(line)
			if filepath.IsAbs(line) {
				c.read(line)
				c.sites = append(c.sites, line)
			}
		}
	}
}

// module finds the package or file that "python -m" runs.
func (c *Code) module(name string) string {
	name, _, _ = strings.Cut(name, ".")
	searched := filepath.SplitList(c.command.Getenv("PYTHONPATH"))
	for _, dir := range slices.Concat([]string{c.command.Dir}, searched, c.sites) {
		for _, suffix := range []string{"", ".py"} {
			if file := c.command.Absolute(filepath.Join(dir, name+suffix)); exists(file) {
				return file
			}
		}
	}
	return ""
}
