package confine

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/bpf"
	"github.com/mcpscan/mcpscan/internal/linux/sandbox"
)

// Supported reports whether this operating system has a kernel layer.
const Supported = true

// flushInterval is how long a refusal waits at most when nobody calls Flush.
const flushInterval = 250 * time.Millisecond

// Process is a confined server.
type Process struct {
	backend string
	// What wanted lacks is reported, and what enforced lacks is refused. They
	// differ only in an audit.
	wanted, enforced *plan
	reports          *reports
	relay            *relay
	nameServers      sync.Map
	first            *sandbox.First

	flushing sync.Mutex
	drains   []func()
	cleanUps []func()

	done chan struct{}
}

// Start starts a server. If the backend cannot be set up, the server is not started.
func Start(spec Spec) (*Process, error) {
	if len(spec.Argv) == 0 || !path.IsAbs(spec.Argv[0]) {
		return nil, errors.New("the server's program must be given as an absolute path")
	}
	if spec.Dir == "" {
		spec.Dir, _ = os.Getwd()
	}
	p, err := prepare(spec)
	if err != nil {
		return nil, err
	}
	server := sandbox.Command{Argv: spec.Argv, Env: serverEnv(spec.Env), Dir: spec.Dir}
	if _, err := p.first.Order(order{Start: &server}); err != nil {
		p.Kill()
		return nil, err
	}
	return p, nil
}

// Check sets a backend up with no server in it, and returns the one that Start would use.
func Check(backend string) (chosen string, err error) {
	p, err := prepare(Spec{Backend: backend, Argv: []string{"/"}, Dir: "/"})
	if err != nil {
		return "", err
	}
	p.Kill()
	return p.backend, nil
}

// watch delivers refusals until the namespaces have ended, and then cleans up.
func (p *Process) watch() {
	ended := make(chan struct{})
	go func() {
		_ = p.first.Wait() // Wait returns the exit code
		close(ended)
	}()
	ticker := time.NewTicker(flushInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			p.drain()
		case <-ended:
			p.drain()
			_ = p.first.Close()
			p.cleanUp()
			close(p.done)
			return
		}
	}
}

func (p *Process) cleanUp() {
	for _, do := range slices.Backward(p.cleanUps) {
		do()
	}
}

func (p *Process) drain() {
	p.flushing.Lock()
	defer p.flushing.Unlock()
	for _, drain := range p.drains {
		drain()
	}
}

func (p *Process) reportFile(need bpf.Rights, file string) {
	if !p.wanted.isRoutine(need, file) {
		p.reports.add(ruleFor(need), file)
	}
}

// Backend is LSM or Landlock.
func (p *Process) Backend() string { return p.backend }

// Wait waits until the server has ended, which ends all that it started. A death by
// signal is 128 and the signal's number.
func (p *Process) Wait() (exitCode int, err error) {
	<-p.done
	state := p.first.ProcessState
	if state == nil {
		return 0, errors.New("the server's exit code was lost")
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return state.ExitCode(), nil
}

// Signal signals the server's own process.
func (p *Process) Signal(sig os.Signal) error {
	number, ok := sig.(unix.Signal)
	if !ok {
		return fmt.Errorf("%v is not a signal of this system", sig)
	}
	_, err := p.first.Order(order{Signal: number})
	return err
}

// Kill ends the server and all that it started, and waits for that.
func (p *Process) Kill() {
	_ = p.first.Process.Kill() // It may have ended.
	<-p.done
}

// Flush returns once every refusal so far has reached Spec.Refused. Each is delivered
// once between two calls, however often it happened.
func (p *Process) Flush() {
	p.drain()
	p.reports.forget()
}
