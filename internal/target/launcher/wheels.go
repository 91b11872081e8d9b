package launcher

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/text/safe"
)

// Wheels are Python packages to install. Only wheels are taken, since unpacking one runs none of its code.
type Wheels struct {
	Requirements []string
	// Python is the version that is asked for, if any.
	Python string
	// Index holds uv's options that say where packages come from.
	Index []string
	// Unsupported names what else the command asks for.
	Unsupported string
}

var (
	fromIndex     = regexp.MustCompile(`^\s*[A-Za-z0-9][\w.-]*(\[[\w, -]*\])?[\w\s.,*<>=!~;"'()+-]*$`)
	archiveName   = regexp.MustCompile(`\.(whl|zip|tar|t?gz|bz2|xz|zst)\b`)
	pythonVersion = regexp.MustCompile(`^((c?python|pypy)[@-]?)?[\d.,<>=!~ ]*$`)
)

func isNotFromIndex(requirement string) bool {
	return !fromIndex.MatchString(requirement) || archiveName.MatchString(requirement)
}

// CheckForeign refuses what someone else's config may not ask of this machine.
func (w Wheels) CheckForeign() error {
	switch {
	case len(w.Index) > 0:
		return fmt.Errorf("it passes %s to uv: set that in uv's own config, and leave it out", w.Index[0])
	case slices.ContainsFunc(w.Requirements, isNotFromIndex):
		return errors.New("git, URL and file requirements are refused")
	case !pythonVersion.MatchString(w.Python):
		return errors.New("its --python is not a version")
	}
	return nil
}

// Installer runs uv in a directory that holds no project, so that only the user's own settings count.
type Installer struct {
	Program, Dir string
	Env          []string
}

// Lock makes an empty environment, and returns the exact packages that belong in it.
func (i Installer) Lock(ctx context.Context, w Wheels, venv string) ([]byte, error) {
	if w.Unsupported != "" {
		return nil, fmt.Errorf("mcpscan cannot follow %s", w.Unsupported)
	}
	create := []string{"venv", "--no-project", "--relocatable", venv}
	if w.Python != "" {
		create = append(create, "--python="+w.Python)
	}
	if _, err := i.run(ctx, nil, create...); err != nil {
		return nil, err
	}
	wanted := []byte(strings.Join(w.Requirements, "\n"))
	return i.run(ctx, wanted, pip("compile", venv, w, "--no-header", "--no-annotate", "-")...)
}

// Install fills the environment that Lock made. It is never run on one that holds packages: uv starts its Python.
func (i Installer) Install(ctx context.Context, w Wheels, venv string, locked []byte) error {
	_, err := i.run(ctx, locked, pip("install", venv, w, "--no-compile-bytecode", "--link-mode=copy", "-r", "-")...)
	return err
}

func pip(subcommand, venv string, w Wheels, more ...string) []string {
	return slices.Concat([]string{"pip", subcommand, "--python=" + venv, "--no-build"}, w.Index, more)
}

func (i Installer) run(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	var problems bytes.Buffer
	cmd := exec.CommandContext(ctx, i.Program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = i.Dir, i.Env, time.Second
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &problems
	out, err := cmd.Output()
	if err != nil {
		text := strings.Join(strings.Fields(problems.String()), " ")
		text = secrets.Replace(cmp.Or(text, err.Error()), func(_, _ string) string { return "***" })
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("uv could not fetch it as wheels: %s", safe.Clip(text, 400)))
	}
	return out, nil
}
