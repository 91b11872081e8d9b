package screen

import (
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
	"github.com/mcpscan/mcpscan/internal/text/shell"
)

// command judges a command line that the tool exists to run: its programs must be
// granted, and it may name no credential.
func (c *call) command(line string) {
	script := shell.Parse(line)
	if script.Broken {
		// Some other shell may understand it, so any word may be a program.
		for _, word := range shell.Words(line) {
			script.Commands = append(script.Commands, shell.Command{Words: []string{word}})
		}
	}
	for _, command := range script.Commands {
		c.add(c.starts(command))
		for _, word := range command.Words {
			c.add(c.operand(word, false))
		}
	}
	for _, file := range slices.Concat(script.Reads, script.Values) {
		c.add(c.operand(file, false))
	}
	for _, file := range script.Writes {
		c.add(c.operand(file, true))
	}
}

// starts refuses a command whose program is not granted, or is not known until it runs.
func (t *Tool) starts(command shell.Command) Violation {
	name := command.Name()
	switch {
	case t.runsAnything():
	case command.Computed:
		return Violation{audit.Program, policy.Any}
	case !shell.IsBuiltin(name):
		program := t.program(name)
		if program != "" && !t.access.Runs(program) && !t.access.Runs(Resolve(program)) {
			return Violation{audit.Program, t.Place.Portable(program)}
		}
	}
	return Violation{}
}

func (t *Tool) runsAnything() bool { return slices.Contains(t.grants.Programs, policy.Any) }

func (t *Tool) runsShell() bool {
	isShell := func(program string) bool { return shell.IsShell(path.Base(program)) }
	// An override that allows every program is for a hook, which gets no argument of the tool's.
	own, listed := t.Policy.Tools[t.name]
	isOwnGrant := !listed || own.Unreached || slices.Contains(own.Programs, policy.Any)
	takesCommands := t.runsAnything() && isOwnGrant
	return takesCommands || slices.ContainsFunc(t.grants.Programs, isShell)
}

// program returns the absolute path of what a command's first word starts, if anything.
func (t *Tool) program(word string) string {
	candidates := []string{word}
	if rest, ok := strings.CutPrefix(word, "~/"); ok {
		candidates = []string{filepath.Join(t.Place.Home, rest)}
	} else if strings.Contains(word, "/") && !filepath.IsAbs(word) {
		candidates = []string{filepath.Join(t.Dir, word), filepath.Join(t.Place.Workspace, word)}
	}
	for _, candidate := range candidates {
		if program, err := exec.LookPath(candidate); err == nil && filepath.IsAbs(program) {
			return program
		}
	}
	return ""
}

// operand refuses a word of a command line that names a credential or, to be written,
// a file that makes something run later.
func (t *Tool) operand(word string, write bool) Violation {
	rule := audit.FileRead
	if write {
		rule = audit.FileWrite
	}
	word = word[strings.LastIndexAny(word, "=@")+1:]
	for _, file := range spellings(word[:min(len(word), maxPath)], t.Place.Home) {
		if !filepath.IsAbs(file) {
			file = t.Dir + "/" + file
		}
		file = filepath.ToSlash(Resolve(file))
		if t.guarded(file, write) && !t.allows(file, write) {
			return Violation{rule, t.Place.Portable(file)}
		}
	}
	return Violation{}
}
