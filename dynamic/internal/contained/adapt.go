package contained

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/contained/packages"
	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/target"
)

const (
	// pythonDir is the environment that stands in for the host's.
	pythonDir = "/mcpscan/python"
	// nodeDir is the last place in which Node looks for a package, wherever the search starts.
	nodeDir = "/node_modules"
	// maxHeadBytes is how much of a program is read to see what it is.
	maxHeadBytes = 4096
)

// adapter turns a target that was resolved on the host into one that starts with the image's programs.
type adapter struct {
	*target.Target
	// shown are the host's paths that are here too.
	shown []string
}

// adapt changes the target, and says which packages it could lay over the project's.
func adapt(ctx context.Context, t *target.Target, store packages.Store) (packages.Linked, error) {
	a := adapter{Target: t, shown: shownPaths(t)}
	t.Runtime = slices.DeleteFunc(slices.Clone(a.shown), func(path string) bool { return path == t.Project })
	t.Path = slices.DeleteFunc(t.Path, func(dir string) bool { return !a.isShown(dir) })

	linked, err := store.LinkNode(a.shown, nodeDir)
	if err != nil {
		return linked, err
	}
	if t.Python.Program != "" {
		wheels, err := a.usePython(ctx, store)
		if err != nil {
			return linked, err
		}
		linked.Dirs = append(linked.Dirs, wheels.Dirs...)
		linked.Lacking = append(linked.Lacking, wheels.Lacking...)
	}
	t.Runtime = append(t.Runtime, linked.Dirs...)
	for i := range t.HTTPPrograms {
		_ = a.translate(&t.HTTPPrograms[i]) // The report says so if that mode does not start.
	}
	for i := range t.Launches {
		if err := a.translate(&t.Launches[i]); err != nil {
			return linked, err
		}
	}
	return linked, nil
}

func (a adapter) isShown(path string) bool {
	return slices.ContainsFunc(a.shown, func(dir string) bool { return paths.Holds(dir, path) })
}

func (a adapter) usePython(ctx context.Context, store packages.Store) (packages.Linked, error) {
	python, err := a.imageProgram("python3")
	if err != nil {
		return packages.Linked{}, err
	}
	a.Path = append([]string{pythonDir + "/bin"}, a.Path...)
	return store.LinkPython(ctx, python, a.Python.Sites, pythonDir)
}

// translate has a launch start with the image's program in place of the host's.
func (a adapter) translate(l *target.Launch) error {
	if l.GoPackage != "" {
		return a.useGo()
	}
	for i, pair := range l.Env {
		if dirs, ok := strings.CutPrefix(pair, "PYTHONPATH="); ok {
			l.Env[i] = "PYTHONPATH=" + a.withoutSites(dirs)
		}
	}
	const python = pythonDir + "/bin/python"
	switch program := l.Argv[0]; {
	case program == a.Python.Program:
		l.Argv[0] = python
	case a.isShown(program) && filepath.Dir(program) == filepath.Dir(a.Python.Program) && isPythonScript(program):
		l.Argv = append([]string{python}, l.Argv...) // The script's first line names the host's Python.
	case !a.isShown(program):
		own, err := a.imageProgram(filepath.Base(program))
		l.Argv[0] = own
		return err
	}
	return nil
}

// isPythonScript tells an environment's scripts from its native programs. A script whose interpreter
// has a long path starts with sh, and names Python on its second line.
func isPythonScript(program string) bool {
	file, err := os.Open(program)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	head, _ := io.ReadAll(io.LimitReader(file, maxHeadBytes)) // What cannot be read is no script.
	return bytes.HasPrefix(head, []byte("#!")) && bytes.Contains(head, []byte("python"))
}

// withoutSites takes the host's packages out of a search path, where they would hide the fetched ones.
func (a adapter) withoutSites(dirs string) string {
	isSite := func(dir string) bool { return slices.Contains(a.Python.Sites, dir) }
	return strings.Join(slices.DeleteFunc(strings.Split(dirs, ":"), isSite), ":")
}

func (a adapter) useGo() error {
	program, err := a.imageProgram("go")
	if err != nil {
		return err
	}
	a.GoRoot = filepath.Dir(filepath.Dir(program))
	if !slices.Contains(a.Runtime, a.GoRoot) {
		a.Runtime = append(a.Runtime, a.GoRoot)
	}
	return nil
}

// imageProgram finds one of the image's programs, and lets the sandbox have its installation.
func (a adapter) imageProgram(name string) (string, error) {
	program, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("the image has no %s: name one that has with --image", name)
	}
	file, err := filepath.EvalSymlinks(program)
	if err != nil {
		return "", err
	}
	prefix := filepath.Dir(filepath.Dir(file))
	if !paths.Holds("/usr", prefix) {
		a.Runtime = append(a.Runtime, prefix)
		a.Path = append(a.Path, filepath.Dir(file))
	}
	// Programs such as sh behave according to the name that they are started by.
	named := filepath.Join(filepath.Dir(file), name)
	if _, err := os.Stat(named); err == nil {
		return named, nil
	}
	return file, nil
}
