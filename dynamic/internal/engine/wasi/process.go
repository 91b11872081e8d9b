package wasi

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/sys"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
)

// process is one instance of the module.
type process struct {
	fs            *fileSystem
	stdin, stdout *pipe
	stderr        io.Writer
	// descriptors belongs to the goroutine that runs the guest.
	descriptors map[uint64]*descriptor

	killed <-chan struct{}
	cancel context.CancelFunc
	done   chan struct{}
	status string
}

// processKey finds the process in the context of a host function.
type processKey struct{}

// start runs the module until it ends or is killed, however long ctx lasts.
func start(ctx context.Context, e *wasiEngine, fs *fileSystem, cmd engine.Command) *process {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	p := &process{
		fs: fs, stdin: newPipe(), stdout: newPipe(), stderr: cmd.Stderr,
		killed: ctx.Done(), cancel: cancel, done: make(chan struct{}),
	}
	if p.stderr == nil {
		p.stderr = io.Discard
	}
	config := wazero.NewModuleConfig().WithName("").WithArgs(cmd.Argv...).
		WithSysWalltime().WithNanotime(monotonic, 1).WithRandSource(rand.Reader)

	first := e.firstPreopen()
	name := first
	if e.isGo && first != "/" {
		// Go matches a preopen's name as a bare prefix, and would send /data-old/x
		// as /data/-old/x. It also takes the name for its working directory.
		name += "/"
		config = config.WithEnv("PWD", first)
	}
	// With "/" preopened, a guest's library sends every path here instead of
	// refusing some itself.
	p.descriptors = map[uint64]*descriptor{
		0: {stream: stdin}, 1: {stream: stdout}, 2: {stream: stderr},
		3: {path: first, preopen: name}, 4: {path: "/", preopen: "/"},
	}
	for _, variable := range cmd.Env {
		if key, value, _ := strings.Cut(variable, "="); key != "" {
			config = config.WithEnv(key, value)
		}
	}
	go p.run(context.WithValue(ctx, processKey{}, p), e, config)
	return p
}

// firstPreopen returns the directory that a guest finds at descriptor 3.
func (e *wasiEngine) firstPreopen() string {
	switch {
	case slices.Contains(e.mounts, dataDir):
		return dataDir
	case len(e.mounts) > 0:
		return e.mounts[0]
	}
	return "/"
}

func (p *process) run(ctx context.Context, e *wasiEngine, config wazero.ModuleConfig) {
	module, err := e.runtime.InstantiateModule(ctx, e.module, config)
	if err == nil {
		_ = module.Close(ctx)
	}
	var exit *sys.ExitError
	switch {
	case ctx.Err() != nil && err != nil:
		p.status = "killed"
	case err == nil:
		p.status = "exit status 0"
	case errors.As(err, &exit):
		p.status = fmt.Sprintf("exit status %d", exit.ExitCode())
	default:
		p.status, _, _ = strings.Cut(err.Error(), "\n") // The rest is a stack trace.
	}
	p.fs.mu.Lock()
	for fd := range p.descriptors {
		p.close(fd)
	}
	p.fs.mu.Unlock()
	p.Terminate()
	close(p.done)
}

func (p *process) Stdin() io.WriteCloser { return p.stdin }
func (p *process) Stdout() io.Reader     { return p.stdout }
func (p *process) Done() <-chan struct{} { return p.done }
func (p *process) Status() string        { return p.status }

// Terminate stops the guest, as a signal does that nothing handles. WASI has no signals.
func (p *process) Terminate() {
	p.cancel()
	_ = p.stdin.Close()
	_ = p.stdout.Close()
}

func (p *process) Kill() {
	p.Terminate()
	<-p.done
}

func (p *process) ended() bool { return isClosed(p.done) }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
