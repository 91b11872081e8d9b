package confine

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/linux/sandbox"
)

const firstName = "mcpscan-guard"

// ownAddress makes resolvers believe that the namespace has IPv4.
const ownAddress = "192.0.0.8"

// order is one request to the namespaces' first process. One field is set.
type order struct {
	Setup *setup
	// Hold comes with the LSM programs' links, which then outlive the guard for as
	// long as the server does.
	Hold   bool
	Start  *sandbox.Command
	Socket *sandbox.SocketKind
	Signal unix.Signal
}

type setup struct {
	View     sandbox.View
	Landlock map[string]uint64
	Filter   sandbox.Filter
}

func init() { sandbox.Hook(firstName, new(first).carryOut) }

// first is the state of the first process.
type first struct {
	// server is the server's process id, once it is started.
	server int
}

func (f *first) carryOut(in *sandbox.Init, o order) (reply sandbox.Reply, err error) {
	switch {
	case o.Setup != nil:
		reply.Descriptors, err = o.Setup.apply(in)
	case o.Hold:
		err = checkLSMIsCalled()
	case o.Start != nil:
		err = f.start(in, *o.Start)
	case o.Socket != nil:
		return o.Socket.Create()
	case o.Signal != 0:
		err = unix.Kill(f.server, o.Signal)
	}
	return reply, err
}

// checkLSMIsCalled tries what the LSM programs refuse, since they attach even where the
// kernel never calls them.
func checkLSMIsCalled() error {
	if _, err := unix.Socket(unix.AF_UNSPEC, unix.SOCK_STREAM, 0); !errors.Is(err, unix.EACCES) {
		return errors.New("`bpf` is not in the kernel's `lsm=` boot parameter")
	}
	return nil
}

// apply returns the new root, a raw socket that sees UDP, and the seccomp listener.
func (s setup) apply(in *sandbox.Init) ([]int, error) {
	if err := sandbox.BuildNetwork(ownAddress); err != nil {
		return nil, err
	}
	if err := in.Mirror.Enter(s.View); err != nil {
		return nil, err
	}
	// The server shares our user id. This keeps our memory and descriptors from it.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return nil, err
	}
	if err := unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}); err != nil {
		return nil, err
	}
	root, err := unix.Open("/", unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	raw, err := unix.Socket(unix.AF_INET, unix.SOCK_RAW|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.IPPROTO_UDP)
	if err != nil {
		return nil, fmt.Errorf("watch UDP: %w", err)
	}
	var listener []int
	err = in.Confined(func() (err error) {
		if s.Landlock != nil {
			if err := restrict(s.Landlock); err != nil {
				return err
			}
		}
		listener, err = s.Filter.Install(sandbox.Notify)
		return err
	})
	return append([]int{root, raw}, listener...), err
}

func (f *first) start(in *sandbox.Init, cmd sandbox.Command) error {
	attr := &syscall.ProcAttr{
		Dir: cmd.Dir, Env: cmd.Env, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setsid: true},
	}
	err := in.Confined(func() (err error) {
		f.server, err = syscall.ForkExec(cmd.Argv[0], cmd.Argv, attr)
		return err
	})
	if err != nil {
		return fmt.Errorf("start %s in %s as user %d: %w", cmd.Argv[0], cmd.Dir, os.Geteuid(), err)
	}
	in.EndWith(f.server)
	// Only the server may keep its input and output open.
	return errors.Join(unix.Dup3(2, 0, 0), unix.Dup3(2, 1, 0))
}
