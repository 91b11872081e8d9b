package confine

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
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
	Socket *[3]int
	Signal unix.Signal
}

type setup struct {
	View     sandbox.View
	Landlock map[string]uint64
	Filter   sandbox.Filter
}

type outcome struct{ Error string }

func init() { sandbox.Hook(firstName, serveOrders) }

// first is the state of the first process.
type first struct {
	// confined runs functions on the thread that the server inherits its limits from.
	confined chan func()
	server   atomic.Int64
	held     []*os.File
	// busy keeps the end of the server from cutting off an answer.
	busy sync.Mutex
}

func serveOrders(w *sandbox.Wire, mirror sandbox.Mirror) int {
	f := &first{confined: make(chan func())}
	go func() {
		runtime.LockOSThread()
		for do := range f.confined {
			do()
		}
	}()
	for {
		var o order
		files, err := w.Receive(&o)
		if err != nil {
			f.exit(1) // the guard is gone
		}
		f.busy.Lock()
		f.held = append(f.held, files...)
		var fds []int
		switch {
		case o.Setup != nil:
			fds, err = f.setUp(*o.Setup, mirror)
		case o.Hold:
			// The programs attach even where the kernel never calls them.
			if _, refusal := unix.Socket(unix.AF_UNSPEC, unix.SOCK_STREAM, 0); !errors.Is(refusal, unix.EACCES) {
				err = errors.New("`bpf` is not in the kernel's `lsm=` boot parameter")
			}
		case o.Start != nil:
			err = f.start(*o.Start)
		case o.Socket != nil:
			fds = make([]int, 1)
			fds[0], err = unix.Socket(o.Socket[0], o.Socket[1]|unix.SOCK_CLOEXEC, o.Socket[2])
		case o.Signal != 0:
			err = unix.Kill(int(f.server.Load()), o.Signal)
		}
		var reply outcome
		if err != nil {
			reply.Error, fds = err.Error(), nil
		}
		_ = w.Send(reply, fds...) // the next Receive fails too
		f.busy.Unlock()
		for _, fd := range fds {
			_ = unix.Close(fd)
		}
		if o.Start != nil && err == nil {
			go func() { f.exit(sandbox.Reap(int(f.server.Load()))) }()
		}
	}
}

// exit kills what is left before our descriptors, and so the LSM programs, go.
func (f *first) exit(code int) {
	_ = unix.Kill(-1, unix.SIGKILL) // as pid 1, this reaches only our own namespace
	f.busy.Lock()
	os.Exit(code)
}

func (f *first) run(do func() error) error {
	done := make(chan error)
	f.confined <- func() { done <- do() }
	return <-done
}

// setUp returns the new root, a raw socket that sees UDP, and the seccomp listener.
func (f *first) setUp(s setup, mirror sandbox.Mirror) ([]int, error) {
	if err := sandbox.BuildNetwork(ownAddress); err != nil {
		return nil, err
	}
	if err := mirror.Enter(s.View); err != nil {
		return nil, err
	}
	// The server shares our user id. This keeps our memory and descriptors from it.
	if err := errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})); err != nil {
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
	err = f.run(func() (err error) {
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

func (f *first) start(cmd sandbox.Command) error {
	err := f.run(func() error {
		pid, err := syscall.ForkExec(cmd.Argv[0], cmd.Argv, &syscall.ProcAttr{Dir: cmd.Dir, Env: cmd.Env, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setsid: true}})
		f.server.Store(int64(pid))
		return err
	})
	if err != nil {
		return fmt.Errorf("start %s in %s as user %d: %w", cmd.Argv[0], cmd.Dir, os.Geteuid(), err)
	}
	// Only the server may keep its input and output open.
	return errors.Join(unix.Dup3(2, 0, 0), unix.Dup3(2, 1, 0))
}
