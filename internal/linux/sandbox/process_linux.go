package sandbox

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Command is a program to run in a sandbox.
type Command struct {
	Argv, Env []string
	Dir       string
}

// Process is a program in a sandbox.
type Process struct {
	sandbox       *Sandbox
	stdin, stdout *os.File
	done          chan struct{}
	status        string
}

// Start runs a program, and copies its standard error to stderr.
func (s *Sandbox) Start(cmd Command, stderr io.Writer) (*Process, error) {
	files, err := s.first.Order(request{Start: &cmd})
	if err != nil {
		return nil, err
	}
	p := &Process{sandbox: s, stdin: files[0], stdout: files[1], done: make(chan struct{})}
	go p.wait(files[2], files[3], stderr)
	return p, nil
}

func (p *Process) wait(errorPipe, status *os.File, stderr io.Writer) {
	copied := make(chan struct{})
	go func() {
		_, _ = io.Copy(stderr, errorPipe)
		_ = errorPipe.Close()
		close(copied)
	}()
	text, _ := io.ReadAll(status)
	_ = status.Close()
	p.status = string(text)
	if p.status == "" {
		p.status = "its sandbox ended"
	}
	// A child that it left behind may hold the pipes open for ever.
	deadline := time.Now().Add(300 * time.Millisecond)
	_ = p.stdout.SetReadDeadline(deadline)
	_ = errorPipe.SetReadDeadline(deadline)
	<-copied
	close(p.done)
}

// Stdin is the program's standard input.
func (p *Process) Stdin() io.WriteCloser { return p.stdin }

// Stdout is the program's standard output.
func (p *Process) Stdout() io.Reader { return p.stdout }

// Done is closed once the program has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Success is the Status of a program that ended well.
const Success = "exit status 0"

// Status says how the program ended.
func (p *Process) Status() string { return p.status }

// Terminate asks every program in the sandbox to stop.
func (p *Process) Terminate() { p.sandbox.Signal(unix.SIGTERM) }

// Kill ends every program in the sandbox, and waits for that.
func (p *Process) Kill() {
	if _, err := p.sandbox.first.Order(request{Signal: unix.SIGKILL}); err != nil {
		_ = p.sandbox.first.Process.Kill()
	}
	<-p.done
	_ = p.stdin.Close()
	_ = p.stdout.Close()
}
