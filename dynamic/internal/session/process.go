package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/shape"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const maxFailedStarts = 3

// ErrCutShort is for a wait that Ctrl-C or the scan's own deadline ended.
var ErrCutShort = errors.New("the run ended first")

// process is one life of the server.
type process struct {
	engine.Process
	argv, env []string
	// client is nil until the process is spoken to, and endpoint unless it speaks HTTP.
	client   *mcp.Client
	endpoint *endpoint
	// died is set when it ended by itself in the middle of an exchange.
	died bool
	// lostFile is set when a file that it may hold open has been replaced.
	lostFile bool
}

func (p *process) hasExited() bool {
	select {
	case <-p.Done():
		return true
	default:
		return false
	}
}

// waitForExit waits at most for the given time.
func (p *process) waitForExit(ctx context.Context, limit time.Duration) {
	select {
	case <-p.Done():
	case <-time.After(limit):
	case <-ctx.Done():
	}
}

// whileAlive returns a context that ends after the limit, or soon after the process does.
func (p *process) whileAlive(ctx context.Context, limit time.Duration) (context.Context, func()) {
	const lastReplyDelay = 100 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, limit)
	go func() {
		select {
		case <-ctx.Done():
		case <-p.Done():
			time.AfterFunc(lastReplyDelay, cancel)
		}
	}()
	return ctx, cancel
}

// launch starts a process under the world's current plan.
func (s *Session) launch(ctx context.Context) error {
	argv, env := s.Pool.World.Command()
	s.Sync()
	s.Ports.displaced, s.refusal, s.routesTried = false, nil, nil
	command := engine.Command{Argv: s.afterSetUp(argv), Env: env, Stderr: s.inbox.newOutput()}
	started, err := s.Sandbox.Start(ctx, command)
	if err != nil {
		return err
	}
	s.process, s.state = &process{Process: started, argv: argv, env: env}, Starting
	s.starts++
	return nil
}

// Start starts the server afresh and reads its definitions.
func (s *Session) Start(ctx context.Context) error {
	s.Kill()
	s.greeted = nil
	defer s.Phase(trace.StartUp)()
	defer s.SetOutage(s.outage)
	plan := s.Pool.World.Plan()
	s.SetOutage(plan.Outage)
	s.answerFor(shape.StartUp, false, nil)
	if err := s.launch(ctx); err != nil {
		return err
	}
	limit := cmp.Or(s.StartLimit, s.Pool.StartTimeout())
	starting, cancel := s.process.whileAlive(ctx, limit)
	defer cancel()
	err := s.connect(starting)
	if err == nil {
		err = s.readDefinitions(starting)
	}
	if err != nil {
		err = s.fail(ctx, err, limit)
		return cmp.Or(s.setUpFailure(), err)
	}
	s.state, s.refusal = Serving, nil
	return nil
}

func (s *Session) clientOptions() mcp.Options {
	return mcp.Options{
		Roots:     []string{s.Pool.World.Workspace},
		OnMessage: s.inbox.receive,
		Protocol:  cmp.Or(s.Revision, s.Pool.World.Plan().Revision),
		Insist:    s.Revision != "",
	}
}

// Ready makes sure that a process serves, with all that has been added to the world.
func (s *Session) Ready(ctx context.Context) error {
	s.Sync()
	if reason := s.reasonToRestart(); reason != "" {
		s.Log.Debug("restarting the server", "why", reason)
		s.Kill()
	}
	switch s.state {
	case Serving:
		return nil
	case Broken, Closed:
		return errors.New("the server no longer starts")
	}
	err := s.Start(ctx)
	if err == nil {
		s.failedStarts = 0
		s.FinishWork(ctx, 0)
		return nil
	}
	s.failedStarts++
	if s.failedStarts == maxFailedStarts {
		s.state = Broken
		if ctx.Err() == nil {
			s.Pool.Recorder.Incomplete("some calls", "the server could not be started again: "+err.Error())
		}
	}
	return err
}

func (s *Session) reasonToRestart() string {
	if !s.Running() {
		return ""
	}
	argv, env := s.Pool.World.Command()
	switch {
	case s.process.hasExited():
		return "it has ended"
	case s.process.lostFile:
		return "one of its files was replaced"
	case s.Ports.displaced:
		return "the sinkhole held a port that it binds"
	case !slices.Equal(argv, s.process.argv), !slices.Equal(env, s.process.env):
		return "its command or its variables have changed"
	}
	return ""
}

// fail ends the process after an exchange failed, and says why that was.
func (s *Session) fail(ctx context.Context, err error, limit time.Duration) error {
	defer s.Kill()
	if errors.Is(err, mcp.ErrClosed) {
		s.process.waitForExit(ctx, 500*time.Millisecond) // The end of its output comes just before its status.
	}
	switch {
	case ctx.Err() != nil:
		return ErrCutShort
	case s.process.hasExited():
		s.process.died = true
		return fmt.Errorf("the server ended (%s)", s.process.Status())
	case s.refusal != nil:
		return s.refusal
	case errors.Is(err, context.DeadlineExceeded):
		return TimeoutError{limit}
	}
	return err
}

// Kill ends the server and all that it started, if it is running.
func (s *Session) Kill() {
	if !s.Running() {
		return
	}
	if s.state == Serving && s.process.endpoint == nil && s.inbox.sawStray() {
		s.run.LogsToStdout = true
	}
	s.process.Kill()
	if s.process.client != nil {
		_ = s.process.client.Close()
	}
	s.process, s.state = nil, Stopped
	s.drain()
}

// ShutDown closes the server's input and then signals it, as a client does.
func (s *Session) ShutDown(ctx context.Context) {
	if s.state != Serving {
		return
	}
	defer s.Phase(trace.Shutdown)()
	_ = s.process.client.Close()
	if s.process.endpoint == nil {
		s.process.waitForExit(ctx, 200*time.Millisecond)
	}
	if !s.process.hasExited() {
		s.process.Terminate()
		s.process.waitForExit(ctx, 500*time.Millisecond)
	}
	// What it started on its way out may outlive it.
	for range 20 {
		if s.drain().Empty() || ctx.Err() != nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	s.Kill()
}
