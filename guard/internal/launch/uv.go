package launch

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mcpscan/mcpscan/internal/target/launcher"
)

// resolveUV returns the command that uv would start.
func (f fetcher) resolveUV(ctx context.Context, uv launcher.UV) (launcher.Command, error) {
	var notes []string
	c, err := uv.Resolve(func(wheels launcher.Wheels) (string, error) {
		tool := f.installedTool(uv)
		// As uvx does, take an installed tool unless the command asks for more than its name.
		if tool != "" && slices.Equal(wheels.Requirements, uv.Argv[:1]) {
			return tool, nil
		}
		venv, err := f.fetchWheels(ctx, wheels)
		fallback := cmp.Or(venv, tool)
		switch {
		case err != nil && fallback != "":
			notes = append(notes, fmt.Sprintf("what is installed in %s is started: %v", fallback, err))
		case err != nil && uv.IsTool:
			return "", fmt.Errorf("%w; install it with `uv tool install`, and that copy is started", err)
		case err != nil:
			return "", err
		}
		return fallback, nil
	})
	c.Notes = append(c.Notes, notes...)
	return c, err
}

// installedTool finds the environment in which `uv tool install` or pipx put the program.
func (f fetcher) installedTool(uv launcher.UV) string {
	data := cmp.Or(f.written.Getenv("XDG_DATA_HOME"), filepath.Join(f.written.Getenv("HOME"), ".local", "share"))
	tools := cmp.Or(f.written.Getenv("UV_TOOL_DIR"), filepath.Join(data, "uv", "tools"))
	venvs := slices.Concat([]string{filepath.Join(tools, uv.Argv[0])}, glob(tools, "*"), glob(data, "pipx/venvs/*"))
	for _, venv := range venvs {
		if uv.IsTool && exists(venv, "bin", uv.Argv[0]) && exists(venv, "pyvenv.cfg") {
			return venv
		}
	}
	return ""
}

// fetchWheels returns an environment with their newest versions. With an error, it is the one that was used last.
func (f fetcher) fetchWheels(ctx context.Context, wheels launcher.Wheels) (venv string, err error) {
	kept, err := openCache(slices.Concat([]string{"uv", wheels.Python}, wheels.Index, wheels.Requirements)...)
	if err != nil {
		return "", err
	}
	last, hasLast := kept.last()
	program, err := f.program("uv")
	if err != nil {
		return last, err
	}
	scratch, remove, err := kept.scratch()
	if err != nil {
		return last, err
	}
	defer remove()
	const fetching = "fetching the server's wheels with uv"
	lookUp, cancel := context.WithTimeout(ctx, lookUpTime)
	defer cancel()
	if !hasLast {
		lookUp = ctx
		f.notice(fetching)
	}
	installer := launcher.Installer{Program: program, Dir: scratch, Env: f.environment(program)}
	fresh := filepath.Join(scratch, "venv")
	locked, err := installer.Lock(lookUp, wheels, fresh)
	if err != nil {
		return last, err
	}
	version := resolved(filepath.Join(fresh, "bin", "python")) + "\n" + string(locked)
	if venv, found := kept.find(version); found {
		return venv, nil
	}
	if hasLast {
		f.notice(fetching)
	}
	if err := installer.Install(ctx, wheels, fresh, locked); err != nil {
		return last, err
	}
	return kept.keep(fresh, version)
}
