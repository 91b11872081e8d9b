// Package guard runs an MCP server behind a proxy that holds it to a policy. Any
// client that speaks MCP over standard input and output can start it in the
// server's place.
package guard

import (
	"context"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpscan/mcpscan/guard/internal/proxy"
	"github.com/mcpscan/mcpscan/guard/internal/screen"
)

// Options say what to run and what to hold it to.
type Options struct {
	// Policy is the policy's file.
	Policy string
	// Command starts the server. ${WORKSPACE} in it stands for the workspace.
	Command []string
	// Workspace is the current directory if it is empty, unless that is a root or
	// the home. Project is worked out from the command if it is empty.
	Workspace, Project string
	// Layers are some of "policy", "arguments" and "kernel". None means every layer
	// that the operating system has.
	Layers []string
	// Backend is the kernel layer's: "auto", "lsm" or "landlock".
	Backend string
	// Log is the file that events are added to. It has a default.
	Log string
	// Audit logs what would be denied and lets it pass.
	Audit bool

	// Stdin and Stdout are the client's side. Stderr takes the server's own, and
	// the guard's notices.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Signals are passed on to the server.
	Signals <-chan os.Signal
}

// lastWords bounds the wait for output that a server's detached children hold open.
const lastWords = 2 * time.Second

// Run relays until the server exits, and returns its exit code, which is 128 plus
// the signal's number if one ended it. When ctx ends, the server is killed. An
// error means that the server did not start, or could not be waited for.
func Run(ctx context.Context, o Options) (exitCode int, err error) {
	s, err := prepare(ctx, o)
	if err != nil {
		return 0, err
	}
	defer s.log.close()
	return s.run(ctx)
}

// pipes are a server's standard streams.
type pipes struct{ stdin, stdout, stderr *os.File }

func (p *pipes) close() {
	for _, f := range []*os.File{p.stdin, p.stdout, p.stderr} {
		_ = f.Close() // Nothing is buffered, and some are closed already.
	}
}

func (s *session) run(ctx context.Context) (_ int, err error) {
	var ours, theirs pipes
	defer ours.close()
	defer theirs.close()
	theirs.stdin, ours.stdin, err = os.Pipe()
	if err != nil {
		return 0, err
	}
	ours.stdout, theirs.stdout, err = os.Pipe()
	if err != nil {
		return 0, err
	}
	ours.stderr, theirs.stderr, err = os.Pipe()
	if err != nil {
		return 0, err
	}
	if s.screen != nil {
		defer s.secrets.Watch(s.usersDirs())()
	}
	var server process
	relay := proxy.New(proxy.Config{
		Policy: s.policy, Place: s.place, Listed: s.listed, Screen: s.screen, Audit: s.Audit,
		Log: s.log.add, Remedy: s.log.remedy, Flush: func() { server.Flush() }, Stray: s.log.pass,
	}, s.Stdout, ours.stdin)
	server, err = s.start(theirs, relay)
	if err != nil {
		return 0, err
	}
	theirs.close()

	var reading sync.WaitGroup
	output := &watched{r: refreshing{ours.stdout, s.secrets}}
	reading.Go(func() { relay.FromServer(output) })
	reading.Go(func() { s.log.copy(refreshing{ours.stderr, s.secrets}) })
	go func() {
		relay.FromClient(refreshing{s.Stdin, s.secrets})
		_ = ours.stdin.Close()
	}()
	exited, drained := make(chan struct{}), make(chan struct{})
	go func() {
		reading.Wait()
		close(drained)
	}()
	go s.forward(ctx, server, exited)
	code, err := server.Wait()
	close(exited)
	server.Flush()
	// A slow client is given all that the server wrote.
	for {
		select {
		case <-drained:
			return code, err
		case <-ctx.Done():
			return code, err
		case <-s.Signals:
			return code, err
		case <-time.After(lastWords):
			if output.waiting.Load() {
				return code, err
			}
		}
	}
}

func (s *session) forward(ctx context.Context, server process, exited <-chan struct{}) {
	for {
		select {
		case signal := <-s.Signals:
			if server.Signal(signal) != nil {
				server.Kill()
			}
		case <-ctx.Done():
			server.Kill()
			return
		case <-exited:
			return
		}
	}
}

// watched tells whether its reader has nothing left to do but wait.
type watched struct {
	r       io.Reader
	waiting atomic.Bool
}

func (w *watched) Read(p []byte) (int, error) {
	w.waiting.Store(true)
	n, err := w.r.Read(p)
	w.waiting.Store(err != nil)
	return n, err
}

// refreshing learns the secrets that were written before what it reads, which may hold them.
type refreshing struct {
	r       io.Reader
	secrets *screen.Secrets
}

func (r refreshing) Read(p []byte) (int, error) {
	n, err := r.r.Read(p)
	r.secrets.Refresh()
	return n, err
}
