package outer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/mcpscan/mcpscan/internal/linux/sandbox"
)

const firstName = "mcpscan-outer"

type order struct {
	View      sandbox.View
	Argv, Env []string
	Dir       string
}

// Run runs the command to its end, and then ends all that it left behind. An error
// means that it could not be started, or that the context ended.
func Run(ctx context.Context, spec Spec) (exitCode int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	if len(spec.Argv) == 0 {
		return 0, errors.New("there is no command to run")
	}
	hosts := "127.0.0.1 localhost\n"
	for name, address := range spec.Hosts {
		hosts += address + " " + name + "\n"
	}
	o := order{
		Argv: spec.Argv, Dir: cmp.Or(spec.Dir, Home),
		Env: append(slices.Clone(spec.Env), marker+"=1", "HOME="+Home, "PATH="+os.Getenv("PATH"), "LANG=C.UTF-8"),
		View: sandbox.View{
			ReadOnly: true, Private: []string{"/tmp", "/run"}, Writable: spec.Writable,
			Files: map[string]string{"/etc/hosts": hosts, "/etc/resolv.conf": "nameserver 127.0.0.1\n"},
		},
	}
	for _, path := range append([]string{self, spec.Argv[0], spec.Dir}, spec.Show...) {
		if real, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) && filepath.Dir(real) != "/" {
			o.View.Keep = append(o.View.Keep, path, real)
		}
	}
	first := sandbox.NewFirst(firstName)
	if spec.Root {
		if os.Geteuid() != 0 {
			return 0, errors.New("only root can stay root in the namespaces")
		}
		first.UID, first.GID = 0, 0
		// Root needs /sys to make cgroups.
		o.View.Keep = append(o.View.Keep, "/sys")
		o.View.Writable = append([]string{"/sys"}, spec.Writable...)
	}
	first.Stdin, first.Stdout, first.Stderr = spec.Stdin, spec.Stdout, spec.Stderr
	if err := first.Launch(); err != nil {
		return 0, err
	}
	defer func() { _ = first.Close() }()
	defer context.AfterFunc(ctx, func() { _ = first.Process.Kill() })()
	_, err = first.Order(o)
	if err != nil {
		_ = first.Process.Kill()
		err = sandbox.Explain(err)
	}
	_ = first.Wait() // The exit code is returned below.
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return 0, fmt.Errorf("run in throwaway namespaces: %w", err)
	}
	return first.ProcessState.ExitCode(), nil
}

func init() { sandbox.Hook(firstName, carryOut) }

func carryOut(in *sandbox.Init, o order) (sandbox.Reply, error) {
	pid, err := start(o, in.Mirror)
	if err == nil {
		in.EndWith(pid)
	}
	return sandbox.Reply{}, err
}

func start(o order, mirror sandbox.Mirror) (int, error) {
	if err := sandbox.BuildNetwork(Public); err != nil {
		return 0, err
	}
	if err := mirror.Enter(o.View); err != nil {
		return 0, err
	}
	if err := os.MkdirAll(Home, 0o755); err != nil {
		return 0, err
	}
	if os.Geteuid() != 0 {
		if err := sandbox.DropPrivilege(); err != nil {
			return 0, err
		}
	}
	attr := &syscall.ProcAttr{Dir: o.Dir, Env: firstOfEach(o.Env), Files: []uintptr{0, 1, 2}}
	pid, err := syscall.ForkExec(o.Argv[0], o.Argv, attr)
	if err != nil {
		return 0, fmt.Errorf("start %s: %w", o.Argv[0], err)
	}
	return pid, nil
}

func firstOfEach(env []string) (out []string) {
	seen := map[string]bool{}
	for _, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			seen[name], out = true, append(out, entry)
		}
	}
	return out
}
