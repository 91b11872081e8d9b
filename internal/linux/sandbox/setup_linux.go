package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

// initName is the argv[0] that turns this binary into a sandbox's first process.
const initName = "mcpscan-sandbox"

func init() { Hook(initName, new(supervisor).carryOut) }

// carryOut does what a Sandbox asks of its first process.
func (s *supervisor) carryOut(in *Init, r request) (reply Reply, err error) {
	switch {
	case r.Setup != nil:
		reply.Descriptors, err = s.setUp(in, *r.Setup)
	case r.Start != nil:
		reply.Descriptors, err = s.start(in, *r.Start)
	case r.Socket != nil:
		return r.Socket.Create()
	case r.Signal != 0:
		err = s.signal(r.Signal)
	case r.Breaches:
		reply.breaches = s.breached()
	case r.Running:
		reply.running = anyRunning()
	case r.Remove != "":
		err = os.RemoveAll(r.Remove)
	default:
		err = plant(r.Plant)
	}
	return reply, err
}

// setUp returns the descriptors of the new root and of the seccomp listener.
func (s *supervisor) setUp(in *Init, spec Spec) ([]int, error) {
	root := os.Geteuid() == 0
	unix.Umask(0o022)
	// Under memory pressure the kernel should pick the server before all else.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	if err := BuildNetwork(spec.Address); err != nil {
		return nil, err
	}
	if spec.Address != "" {
		_ = routeIPv6() // Whoever listens finds out whether this kernel has IPv6.
	}
	// A container may refuse this. The sandbox then keeps the container's name.
	_ = unix.Sethostname([]byte("sandbox"))
	if root {
		if err := createFilesAsUser(); err != nil {
			return nil, fmt.Errorf("become user %d: %w", UID, err)
		}
	}
	if err := buildRoot(spec); err != nil {
		return nil, err
	}
	if root {
		if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(UID), syscall.Setuid(UID)); err != nil {
			return nil, fmt.Errorf("give up root: %w", err)
		}
	}
	// The server shares our user id. This keeps our memory and descriptors from it.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return nil, err
	}
	if err := plant(spec.Files); err != nil {
		return nil, err
	}
	if err := plantHosts(); err != nil {
		return nil, err
	}
	limits := map[int]uint64{
		unix.RLIMIT_DATA:  maxDataBytes,
		unix.RLIMIT_NPROC: maxTasks + spareTasks,
		unix.RLIMIT_CORE:  0,
	}
	for resource, limit := range limits {
		if err := lower(0, resource, limit); err != nil {
			return nil, fmt.Errorf("set limits: %w", err)
		}
	}
	dir, err := unix.Open("/", unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	listener, err := s.begin(in, spec.Notify)
	return append([]int{dir}, listener...), err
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

// plantHosts writes the files that name this host, so that looking itself up is no request of the server's.
func plantHosts() error {
	name, err := os.Hostname()
	if err != nil {
		return err
	}
	return plant([]decoy.File{
		{Path: "/etc/hostname", Data: []byte(name + "\n"), Mode: 0o644},
		{Path: "/etc/hosts", Data: []byte("127.0.0.1 localhost " + name + "\n"), Mode: 0o644},
	})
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
			// If this fails, the file keeps its own times and counts as used.
			_ = os.Chtimes(f.Path, decoy.PlantedAt, decoy.PlantedAt)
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
