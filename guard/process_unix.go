//go:build unix

package guard

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// start puts the server in the process group of a shell that kills the whole group
// when the guard's end of a pipe closes, as it does however the guard dies.
func (p *plain) start() error {
	watchdog := exec.Command("/bin/sh", "-c", `trap '' HUP INT QUIT TERM; read -r _; kill -s KILL 0`)
	watchdog.Env, watchdog.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	line, err := watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	if err != nil {
		return fmt.Errorf("/bin/sh is needed to end it with the guard: %w", err)
	}
	p.untie = func() {
		_ = line.Close()
		_ = watchdog.Wait() // It kills itself too.
	}
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: watchdog.Process.Pid}
	if err := p.cmd.Start(); err != nil {
		p.untie()
		return err
	}
	return nil
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
