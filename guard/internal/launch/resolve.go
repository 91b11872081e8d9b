package launch

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
)

// This file turns a launcher's command into the server's own, which alone is confined.

// maxLaunchers bounds how many launchers may start one another.
const maxLaunchers = 4

// Resolve returns the command that a launcher would end up starting. It may fetch a
// package, and runs none of its code. It tells notice before it makes the user wait.
func Resolve(ctx context.Context, written launcher.Command, notice func(string)) (c launcher.Command, err error) {
	c = written
	for range maxLaunchers {
		c = launcher.Unwrap(c)
		f := fetcher{written: written, launcher: c, notice: notice}
		if npx, ok := launcher.ParseNPX(c.Argv); ok {
			c, err = f.resolveNPX(ctx, npx)
		} else if uv, ok := launcher.ParseUV(c); ok {
			c, err = f.resolveUV(ctx, uv)
		} else if inner, ok := inProjectsEnvironment(c); ok {
			c = inner
		} else {
			break
		}
		if err != nil {
			return c, fmt.Errorf("the server cannot be started through %s: %w", launcher.Name(f.launcher.Argv[0]), err)
		}
	}
	return withoutShims(c), nil
}

// inProjectsEnvironment follows `poetry run` and its kin, for an environment that lies in the project.
func inProjectsEnvironment(c launcher.Command) (_ launcher.Command, ok bool) {
	argv, isRunner := launcher.ProjectRun(c.Argv)
	if !isRunner {
		return c, false
	}
	run := launcher.UV{Command: c, Project: c.Dir}
	run.Argv = argv
	if venv, _ := run.ProjectEnvironment(); venv == "" { // The command is then refused as a launcher's.
		return c, false
	}
	inner, err := run.Resolve(nil)
	return inner, err == nil
}

// lookPath finds a program, and for a version manager's shim the one that it would start.
func lookPath(c *launcher.Command, program string) (file string, wasShim bool) {
	for _, found := range c.LookAll(program) {
		file = target.BehindShim(found, c.Dir, c.Getenv)
		if file != "" {
			return file, wasShim || file != found
		}
		wasShim = true
	}
	if wasShim && filepath.Base(program) != program { // The manager is set to the system's version.
		file, _ = lookPath(c, filepath.Base(program))
	}
	return file, wasShim
}

// withoutShims has the command, and what it starts by name, find its runtime past the shims.
func withoutShims(c launcher.Command) launcher.Command {
	file, wasShim := lookPath(&c, c.Argv[0])
	if wasShim && file != "" {
		c.Argv = slices.Concat([]string{file}, c.Argv[1:])
		c.Prepend("PATH", filepath.Dir(file))
	}
	names := []string{launcher.ReadShebang(file).ThroughEnv}
	for _, started := range launcher.Started(c) {
		names = append(names, started.Argv[0])
	}
	for _, name := range names {
		if file, wasShim := lookPath(&c, name); name != "" && wasShim && file != "" {
			c.Prepend("PATH", filepath.Dir(file))
		}
	}
	return c
}

// fetcher runs npm or uv, unconfined. So nothing that the server could have changed
// has a say in which program that is, or in what it loads.
type fetcher struct {
	// written is the command as the guard got it, and launcher the same inside its wrappers.
	written, launcher launcher.Command
	notice            func(text string)
	npm               npmSettings
}

// program finds npm or uv beside a launcher that the command names by its path, or else on the guard's own PATH.
func (f fetcher) program(name string) (string, error) {
	names := []string{name}
	isWritten := func(word string) bool { return strings.Contains(word, f.launcher.Argv[0]) }
	if filepath.IsAbs(f.launcher.Argv[0]) && slices.ContainsFunc(f.written.Argv, isWritten) {
		names = slices.Insert(names, 0, filepath.Join(filepath.Dir(f.launcher.Argv[0]), name))
	}
	for _, name := range names {
		if file, _ := lookPath(&f.written, name); file != "" {
			return file, nil
		}
	}
	return "", fmt.Errorf("%s is not on PATH: install it, or install the server and name its own program", name)
}

var indexSetting = regexp.MustCompile(`^((?i:npm_config_.*(registry|_auth\w*|userconfig|offline))|` +
	`NPM_TOKEN|UV_\w*INDEX\w*|UV_PYTHON)=`)

// environment is the guard's own, with what the command says of registries.
func (f fetcher) environment(program string) []string {
	c := f.written
	c.Prepend("PATH", filepath.Dir(program))
	env := c.Environ()
	for _, pair := range f.launcher.Set {
		if indexSetting.MatchString(pair) {
			env = append(env, pair)
		}
	}
	return env
}
