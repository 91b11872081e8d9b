package packages

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// interpreter is what a Python says of itself.
type interpreter struct {
	// Version is like "3.13", and Site is the directory of its own packages.
	Version, Site string
}

const describeItself = `import json, sysconfig
print(json.dumps({"Version": sysconfig.get_python_version(), "Site": sysconfig.get_path("purelib")}))`

// LinkPython makes a virtual environment of this machine's python, in which the packages of the
// host's sites can be imported. Fetched wheels come first there, and then the interpreter's own packages.
func (s Store) LinkPython(ctx context.Context, python string, sites []string, venv string) (linked Linked, _ error) {
	var own interpreter
	said, err := exec.CommandContext(ctx, python, "-I", "-S", "-c", describeItself).Output()
	if err := errors.Join(err, json.Unmarshal(said, &own)); err != nil {
		return linked, fmt.Errorf("%s does not run: %w", python, err)
	}
	var layers []string
	for _, p := range wantedWheels(sites, own) {
		if dir, found := s.take(p, &linked); found {
			layers = append(layers, dir)
		}
	}
	linked.Dirs = append(linked.Dirs, venv)
	if err := makeVenv(python, venv); err != nil {
		return linked, err
	}
	site := filepath.Join(venv, "lib", "python"+own.Version, "site-packages")
	return linked, linkLayers(slices.Concat(layers, []string{own.Site}, sites), site)
}

func makeVenv(python, venv string) error {
	bin := filepath.Join(venv, "bin")
	return errors.Join(
		os.MkdirAll(bin, 0o755),
		os.Symlink(python, filepath.Join(bin, "python")),
		os.Symlink(python, filepath.Join(bin, "python3")),
		os.WriteFile(filepath.Join(venv, "pyvenv.cfg"), []byte("home = "+filepath.Dir(python)+"\n"), 0o644),
	)
}

// linkLayers fills a new directory with links to the entries of the layers. The first layer that has a
// name wins, except for a namespace package, to which each may add.
func linkLayers(layers []string, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	holders := map[string][]string{}
	for _, layer := range layers {
		entries, _ := os.ReadDir(layer) // A site need not exist.
		for _, entry := range entries {
			holders[entry.Name()] = append(holders[entry.Name()], filepath.Join(layer, entry.Name()))
		}
	}
	for name, all := range holders {
		var err error
		if len(all) > 1 && isNamespace(all[0]) {
			err = linkLayers(all, filepath.Join(dir, name))
		} else {
			err = os.Symlink(all[0], filepath.Join(dir, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isNamespace(path string) bool {
	info, err := os.Lstat(path)
	isPlainDir := err == nil && info.IsDir() && filepath.Ext(path) == ""
	return isPlainDir && !exists(filepath.Join(path, "__init__.py"))
}
