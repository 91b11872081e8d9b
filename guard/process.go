package guard

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/mcpscan/mcpscan/guard/internal/confine"
	"github.com/mcpscan/mcpscan/guard/internal/proxy"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

// process is a running server, confined or not.
type process interface {
	Wait() (exitCode int, err error)
	Signal(os.Signal) error
	Kill()
	Flush()
}

func (s *session) start(streams pipes, relay *proxy.Proxy) (process, error) {
	if !s.confined {
		cmd := exec.Command(s.command.Argv[0], s.command.Argv[1:]...)
		cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.env, streams.stdin, streams.stdout, streams.stderr
		p := &plain{cmd: cmd}
		if err := p.start(); err != nil {
			return nil, fmt.Errorf("the server cannot be started: %w", err)
		}
		return p, nil
	}
	access := s.access
	access.Programs = slices.Concat(access.Programs, s.code.Programs)
	for _, file := range s.code.Read {
		access.Read = append(access.Read, filepath.ToSlash(file))
	}
	p, err := confine.Start(confine.Spec{
		Backend: s.Backend, Access: access, Shielded: s.shielded, Argv: s.command.Argv, Env: s.env, Dir: s.command.Dir,
		Stdin: streams.stdin, Stdout: streams.stdout, Stderr: streams.stderr, Audit: s.Audit,
		Refused: func(rule, resource string) {
			if rule == audit.FileRead || rule == audit.FileWrite || rule == audit.Program {
				resource = s.place.Portable(resource)
			}
			relay.Refused(rule, resource)
		},
	})
	if err != nil {
		const message = "the server was not started, since the kernel layer cannot be set up: %w; or %s"
		return nil, fmt.Errorf(message, err, s.withoutKernel())
	}
	s.Backend = p.Backend()
	return p, nil
}

// plain is a server with no kernel layer, tied to the guard's life.
type plain struct {
	cmd *exec.Cmd
	// untie ends all that the server left behind.
	untie func()
}

func (p *plain) Flush() {}

func (p *plain) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

func (p *plain) Kill() { _ = p.cmd.Process.Kill() } // it may have exited

func (p *plain) Wait() (int, error) {
	err := p.cmd.Wait()
	p.untie()
	if exit := (*exec.ExitError)(nil); err != nil && !errors.As(err, &exit) {
		return 0, err
	}
	return exitCode(p.cmd.ProcessState), nil
}
