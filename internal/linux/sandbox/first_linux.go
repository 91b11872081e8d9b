package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/linux/syscalls"
)

// First is the first process of new namespaces, seen from outside. It is this program,
// started again under another name, which Hook turns into an Init.
type First struct {
	*exec.Cmd
	// UID and GID are the user that it runs as, inside and outside.
	UID, GID int

	// timeout bounds one exchange, if it is set.
	timeout time.Duration
	// mu is held for an exchange.
	mu   sync.Mutex
	wire *wire
}

// NewFirst prepares the named process, for namespaces that mirror the host's files. Its
// user is ours. For root it is the one who ran sudo, or else UID.
func NewFirst(name string) *First {
	f := &First{Cmd: firstCommand(name), UID: os.Geteuid(), GID: os.Getegid()}
	if f.UID == 0 {
		f.UID, _ = strconv.Atoi(os.Getenv("SUDO_UID"))
		f.GID, _ = strconv.Atoi(os.Getenv("SUDO_GID"))
		if f.UID <= 0 || f.GID <= 0 {
			f.UID, f.GID = UID, UID
		}
	}
	return f
}

func firstCommand(name string) *exec.Cmd {
	const namespaces = unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC
	return &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{name}, Env: []string{"GOMAXPROCS=2"}, Dir: "/",
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Cloneflags: namespaces},
	}
}

// Launch starts the process. With a UID of 0 it gets no user namespace.
func (f *First) Launch() error {
	if f.UID == 0 {
		return f.spawn(Mirror{}, nil)
	}
	attr := f.SysProcAttr
	attr.Cloneflags |= unix.CLONE_NEWUSER
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: f.UID, HostID: f.UID, Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: f.GID, HostID: f.GID, Size: 1}}
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_RAW, unix.CAP_DAC_OVERRIDE}
	var mirror Mirror
	var trees []*os.File
	if os.Geteuid() == 0 {
		attr.GidMappingsEnableSetgroups = true
		attr.Credential = &syscall.Credential{Uid: uint32(f.UID), Gid: uint32(f.GID)}
		if f.UID == UID {
			mirror.Mounts, trees = idMappedMounts()
		}
	}
	return f.spawn(mirror, trees)
}

// spawn starts the process with its control socket and the mirror's trees, which it closes.
func (f *First) spawn(mirror Mirror, trees []*os.File) error {
	defer closeFiles(trees...)
	if syscalls.Arch == 0 {
		return errors.New("the native sandbox supports only amd64 and arm64")
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	theirs := os.NewFile(uintptr(pair[1]), "control")
	defer closeFiles(theirs)
	f.wire, err = newWire(os.NewFile(uintptr(pair[0]), "control"))
	if err != nil {
		return err
	}
	f.ExtraFiles = append([]*os.File{theirs}, trees...)
	if err := f.Start(); err != nil {
		_ = f.Close()
		return Explain(fmt.Errorf("create namespaces: %w", err))
	}
	_ = f.wire.send(mirror) // A failure shows in the first order.
	return nil
}

// Order has the process carry out one order, and returns the descriptors in its reply.
// The process keeps those that come with the order for as long as it lives.
func (f *First) Order(order any, fds ...int) ([]*os.File, error) {
	_, files, err := f.exchange(order, fds...)
	return files, err
}

func (f *First) exchange(order any, fds ...int) (response, []*os.File, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.timeout > 0 {
		_ = f.wire.conn.SetDeadline(time.Now().Add(f.timeout))
	}
	var reply response
	if err := f.wire.send(order, fds...); err != nil {
		return reply, nil, fmt.Errorf("the sandbox is gone: %w", err)
	}
	files, err := f.wire.receive(&reply)
	if err != nil {
		return reply, nil, fmt.Errorf("the sandbox is gone: %w", err)
	}
	if reply.Error != "" {
		return reply, nil, errors.New(reply.Error)
	}
	return reply, files, nil
}

// Close closes the control socket, which ends the namespaces. It lets an answer that
// is on its way be read first.
func (f *First) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.wire.conn.Close()
}

func closeFiles(files ...*os.File) {
	for _, file := range files {
		if file != nil {
			_ = file.Close()
		}
	}
}
