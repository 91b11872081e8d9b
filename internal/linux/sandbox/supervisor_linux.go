package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// supervisor is the part of the first process that starts, reaps and limits programs.
type supervisor struct {
	mu     sync.Mutex
	pid    int
	status *os.File // receives how pid ended
	cause  string   // why the watchdog ended it

	breaches []Breach
}

// begin installs the seccomp filter, whose listener it returns, and starts to watch programs.
func (s *supervisor) begin(in *Init, notify map[uint32]uint8) (listener []int, err error) {
	err = in.Confined(func() (err error) {
		listener, err = watching(notify).Install(Refuse)
		return err
	})
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, unix.SIGCHLD)
	go func() {
		for range exits {
			s.reap()
		}
	}()
	go s.watch()
	return listener, err
}

// start returns the far ends of the program's three streams and of its status.
func (s *supervisor) start(in *Init, cmd Command) ([]int, error) {
	var near, far []int
	for i := range 4 {
		var ends [2]int
		if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
			closeAll(append(near, far...)...)
			return nil, err
		}
		if i == 0 {
			ends[0], ends[1] = ends[1], ends[0]
		}
		_ = unix.SetNonblock(ends[0], true) // This lets mcpscan set deadlines.
		near, far = append(near, ends[1]), append(far, ends[0])
	}
	defer closeAll(near[:3]...)

	s.mu.Lock()
	defer s.mu.Unlock()
	err := in.Confined(func() (err error) {
		s.pid, err = syscall.ForkExec(cmd.Argv[0], cmd.Argv, &syscall.ProcAttr{
			Dir: cmd.Dir, Env: cmd.Env, Sys: &syscall.SysProcAttr{Setsid: true},
			Files: []uintptr{uintptr(near[0]), uintptr(near[1]), uintptr(near[2])},
		})
		return err
	})
	if err != nil {
		closeAll(append(far, near[3])...)
		return nil, fmt.Errorf("start %s: %w", cmd.Argv[0], err)
	}
	// Our own limit is higher, so that a program at its limit leaves us our threads.
	_ = lower(s.pid, unix.RLIMIT_NPROC, maxTasks) // It may have ended already.
	s.status, s.cause = os.NewFile(uintptr(near[3]), "status"), ""
	return far, nil
}

// reap collects the children that have ended, and reports whether any is left.
func (s *supervisor) reap() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG|unix.WALL, nil)
		if pid <= 0 {
			return !errors.Is(err, unix.ECHILD)
		}
		if pid != s.pid {
			continue
		}
		text := fmt.Sprintf("exit status %d", status.ExitStatus())
		if s.cause != "" {
			text = s.cause
		} else if status.Signaled() {
			text = "signal: " + status.Signal().String()
		}
		_, _ = s.status.WriteString(text)
		_ = s.status.Close()
		s.pid = 0
	}
}

// signal signals every program. After SIGKILL it waits until all are gone.
func (s *supervisor) signal(sig unix.Signal) error {
	if err := unix.Kill(-1, sig); err != nil && !errors.Is(err, unix.ESRCH) {
		return err
	}
	for sig == unix.SIGKILL && s.reap() {
		time.Sleep(time.Millisecond)
		_ = unix.Kill(-1, sig)
	}
	return nil
}
