package vet

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
)

// This file handles the entries that start through uv or a Python environment.

func uvServer(words []string, at place) (s Server) {
	words = slices.Clone(words)
	for i, word := range words {
		if homeFolder.MatchString(word) || strings.HasPrefix(word, "${") && projectFolder.MatchString(word) {
			words[i] = at.locate(word)
		}
	}
	uv, _ := launcher.ParseUV(launcher.Command{Argv: words, Dir: at.dir, Symbolic: true})
	at.dir = uv.Dir
	for _, file := range uv.EnvFiles {
		s.readEnvFile(file, at)
	}
	// The first words may name the server's script, and the rest its user's files.
	own := 1 + max(0, slices.IndexFunc(uv.Argv, script.MatchString))
	uv.Argv = slices.Concat(uv.Argv[:own], portableArgs(uv.Argv)[own:])
	for i, word := range uv.Argv[:own] {
		if file := at.locate(word); script.MatchString(word) && isFile(file) {
			uv.Argv[i], s.Path = file, file
		} else {
			uv.Argv[i] = portableArgs(uv.Argv)[i]
		}
	}
	isProject := isFile(filepath.Join(uv.Project, "pyproject.toml"))
	if uv.Project != "" && (isProject || s.Path == "") {
		s.Path = uv.Project
	}
	if len(uv.Requirements) > 0 || uv.Unsupported != "" {
		s.UV, s.Problem = &uv, uv.CheckForeign()
	} else {
		s.Command = slices.Concat([]string{"uv", "run"}, uv.Argv)
	}
	return s
}

var errNoUV = errors.New("it comes from PyPI, and uv is not on PATH: install uv, " +
	"or install the server and scan its directory")

// installWheels makes an environment under dir that holds them.
func installWheels(ctx context.Context, wheels launcher.Wheels, dir string) (venv string, _ error) {
	program, err := exec.LookPath("uv")
	if err != nil {
		return "", errNoUV
	}
	venv = filepath.Join(dir, "venv")
	installer := launcher.Installer{Program: program, Dir: dir}
	locked, err := installer.Lock(ctx, wheels, venv)
	if err != nil {
		return "", err
	}
	return venv, installer.Install(ctx, wheels, venv, locked)
}

// fetchWheels installs what uv would.
func (f *Fetched) fetchWheels(ctx context.Context, uv launcher.UV, dir string) error {
	var venv string
	c, err := uv.Resolve(func(wheels launcher.Wheels) (_ string, err error) {
		venv, err = installWheels(ctx, wheels, dir)
		return venv, err
	})
	if err != nil {
		return err
	}
	f.Command = c.Argv
	if isOverlay := !paths.Holds(venv, c.Argv[0]); isOverlay && !uv.IsTool {
		f.Env, f.overlay = append(f.Env, "PYTHONPATH="+launcher.Site(venv)), venv
	}
	if f.Path == "" {
		f.Path = codeOf(venv, uv.Argv[0])
	}
	return nil
}

// codeOf finds the package or the module that an environment's program starts.
func codeOf(venv, program string) string {
	return moduleIn(venv, launcher.EntryModule(filepath.Join(venv, "bin", program)))
}

func moduleIn(venv, name string) string {
	module := filepath.Join(launcher.Site(venv), name)
	switch {
	case name == "":
		return venv
	case isFile(module + ".py"):
		return module + ".py"
	}
	return module
}

// useEnvironment has a server start in the Python environment that its shell activates.
func (s *Server) useEnvironment(c launcher.Command, at place) {
	bin := filepath.Dir(c.Activated)
	if len(s.Command) > 0 && isFile(filepath.Join(bin, s.Command[0])) {
		s.Command[0] = filepath.Join(bin, s.Command[0])
	}
	if at.isProjects(filepath.Dir(bin)) {
		s.cannotExamine("the project's own activate script")
	}
}
