package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/linux/syscalls"
)

// First is the first process of namespaces that mirror the host's files, where a
// Sandbox shows only a few. It is this program, started again under another name.
type First struct {
	*exec.Cmd
	*Wire
	// UID and GID are the user that it runs as, inside and outside.
	UID, GID int
}

// NewFirst prepares the process that Hook turns into the named one. Its user is
// ours. For root it is the one who ran sudo, or else UID.
func NewFirst(name string) *First {
	f := &First{UID: os.Geteuid(), GID: os.Getegid(), Cmd: &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{name}, Env: []string{"GOMAXPROCS=2"}, Dir: "/",
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC},
	}}
	if f.UID == 0 {
		f.UID, _ = strconv.Atoi(os.Getenv("SUDO_UID"))
		f.GID, _ = strconv.Atoi(os.Getenv("SUDO_GID"))
		if f.UID <= 0 || f.GID <= 0 {
			f.UID, f.GID = UID, UID
		}
	}
	return f
}

// Launch starts the process. With a UID of 0 it gets no user namespace.
func (f *First) Launch() error {
	if syscalls.Arch == 0 {
		return errors.New("only amd64 and arm64 are supported")
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	f.ExtraFiles = []*os.File{os.NewFile(uintptr(pair[1]), "control")}
	defer func() {
		for _, file := range f.ExtraFiles {
			_ = file.Close()
		}
	}()
	if f.Wire, err = newWire(os.NewFile(uintptr(pair[0]), "control")); err != nil {
		return err
	}
	var mirror Mirror
	if attr := f.SysProcAttr; f.UID != 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: f.UID, HostID: f.UID, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: f.GID, HostID: f.GID, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_RAW, unix.CAP_DAC_OVERRIDE}
		if os.Geteuid() == 0 {
			attr.GidMappingsEnableSetgroups = true
			attr.Credential = &syscall.Credential{Uid: uint32(f.UID), Gid: uint32(f.GID)}
			if f.UID == UID {
				var trees []*os.File
				mirror.Mounts, trees = lendRootsFiles()
				f.ExtraFiles = append(f.ExtraFiles, trees...)
			}
		}
	}
	if err := f.Start(); err != nil {
		_ = f.Close()
		return Explain(fmt.Errorf("create namespaces: %w", err))
	}
	_ = f.Send(mirror) // a failure shows in the caller's first exchange
	return nil
}

// Hook runs serve and exits with its code, if this process is the named First. It
// is called from an init function, so that it works in test binaries too.
func Hook(name string, serve func(*Wire, Mirror) int) {
	if len(os.Args) != 1 || os.Args[0] != name || os.Getpid() != 1 {
		return
	}
	runtime.LockOSThread()
	signal.Notify(make(chan os.Signal, 1), unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT, unix.SIGABRT)
	var mirror Mirror
	w, err := newWire(os.NewFile(3, "control"))
	if err == nil {
		_, err = w.Receive(&mirror)
	}
	if err == nil {
		err = unix.CloseRange(3, ^uint(0)>>32, unix.CLOSE_RANGE_CLOEXEC)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s (Linux 5.12 or later is needed): %v\n", name, err)
		os.Exit(1)
	}
	os.Exit(serve(w, mirror))
}

// Reap collects children until the given one ends, and returns its exit code as a
// shell would.
func Reap(child int) int {
	for {
		var status unix.WaitStatus
		switch pid, err := unix.Wait4(-1, &status, unix.WALL, nil); {
		case errors.Is(err, unix.ECHILD):
			return 1
		case pid == child && status.Signaled():
			return 128 + int(status.Signal())
		case pid == child:
			return status.ExitStatus()
		}
	}
}
