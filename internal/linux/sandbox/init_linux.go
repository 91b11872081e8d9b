package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

// initName is the argv[0] that turns this binary into a sandbox's first process.
const initName = "mcpscan-sandbox"

// The hook is an init function so that it works in test binaries too.
func init() {
	if len(os.Args) != 1 || os.Args[0] != initName || os.Getpid() != 1 {
		return
	}
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// serve carries out orders until mcpscan closes the socket or dies. The kernel
// then ends the rest of the pid namespace.
func serve() error {
	runtime.LockOSThread() // set-up changes this thread's credentials
	w, err := newWire(os.NewFile(3, "control"))
	if err != nil {
		return err
	}
	// Descriptors that mcpscan's own parent left open must not reach the server.
	if err := unix.CloseRange(3, ^uint(0)>>32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return fmt.Errorf("close inherited descriptors (Linux 5.12 or later is needed): %w", err)
	}
	signal.Notify(make(chan os.Signal, 1), unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT, unix.SIGABRT)
	var children *supervisor
	for {
		var r request
		if _, err := w.Receive(&r); err != nil {
			return nil
		}
		var fds []int
		var reply response
		switch {
		case r.Setup != nil:
			children, fds, err = setUp(*r.Setup)
		case r.Start != nil:
			fds, err = children.start(*r.Start)
		case r.Socket != nil:
			fds = make([]int, 1)
			fds[0], err = unix.Socket(r.Socket.Domain, r.Socket.Type|unix.SOCK_CLOEXEC, 0)
		case r.Signal != 0:
			err = children.signal(r.Signal)
		case r.Breaches:
			reply.Breaches = children.breached()
		case r.Running:
			reply.Running = anyRunning()
		case r.Remove != "":
			err = os.RemoveAll(r.Remove)
		default:
			err = plant(r.Plant)
		}
		if err != nil {
			reply.Error, fds = err.Error(), nil
		}
		if err := w.Send(reply, fds...); err != nil {
			return err
		}
		closeAll(fds...)
	}
}

func closeAll(fds ...int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}

// setUp returns the descriptors of the new root and of the seccomp listener.
func setUp(spec Spec) (*supervisor, []int, error) {
	root := os.Geteuid() == 0
	unix.Umask(0o022)
	// Under memory pressure the kernel should pick the server before all else.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	if err := BuildNetwork(spec.Address); err != nil {
		return nil, nil, err
	}
	if spec.Address != "" {
		_ = routeIPv6() // whoever listens finds out whether this kernel has IPv6
	}
	if root {
		if err := createFilesAsUser(); err != nil {
			return nil, nil, fmt.Errorf("become user %d: %w", UID, err)
		}
	}
	if err := buildRoot(spec); err != nil {
		return nil, nil, err
	}
	if root {
		if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(UID), syscall.Setuid(UID)); err != nil {
			return nil, nil, fmt.Errorf("give up root: %w", err)
		}
	}
	// The server shares our user id. This keeps our memory and descriptors from it.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return nil, nil, err
	}
	if err := plant(spec.Files); err != nil {
		return nil, nil, err
	}
	for resource, limit := range map[int]uint64{unix.RLIMIT_DATA: maxDataBytes, unix.RLIMIT_NPROC: maxTasks + spareTasks, unix.RLIMIT_CORE: 0} {
		if err := lower(0, resource, limit); err != nil {
			return nil, nil, fmt.Errorf("set limits: %w", err)
		}
	}
	dir, err := unix.Open("/", unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	children, listener, err := newSupervisor(spec.Notify)
	return children, append([]int{dir}, listener...), err
}

// createFilesAsUser makes this thread's new files belong to UID while it keeps
// its capabilities.
func createFilesAsUser() error {
	if err := errors.Join(unix.Setfsgid(UID), unix.Setfsuid(UID)); err != nil {
		return err
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var caps [2]unix.CapUserData
	if err := unix.Capget(&header, &caps[0]); err != nil {
		return err
	}
	for i := range caps {
		caps[i].Effective = caps[i].Permitted
	}
	return unix.Capset(&header, &caps[0])
}

func plant(files []decoy.File) error {
	for _, f := range files {
		err := create(f)
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.Join(os.MkdirAll(filepath.Dir(f.Path), 0o755), create(f))
		} else if errors.Is(err, fs.ErrExist) {
			err = errors.Join(os.RemoveAll(f.Path), create(f))
		}
		if err != nil {
			return err
		}
	}
	// This comes last, since making a file changes its directory's times.
	for _, f := range files {
		if f.IsMarker() {
			_ = os.Chtimes(f.Path, decoy.PlantedAt, decoy.PlantedAt) // a file that keeps its own times counts as used
		}
	}
	return nil
}

func create(f decoy.File) error {
	switch {
	case f.Link != "":
		return os.Symlink(f.Link, f.Path)
	case f.Mode.IsDir():
		if info, err := os.Lstat(f.Path); err == nil && info.IsDir() {
			return nil
		}
		return os.Mkdir(f.Path, f.Mode.Perm())
	}
	out, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.Mode.Perm())
	if err != nil {
		return err
	}
	_, err = out.Write(f.Data)
	return errors.Join(err, out.Close())
}
