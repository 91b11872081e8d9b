package session

import (
	"context"
	"fmt"
	"io"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const maxOneShotBytes = 8 << 20

// RunOnce runs the target as a tool that prints and exits, and makes that the trace's
// only call. It returns no call for a target that did nothing.
func (s *Session) RunOnce(ctx context.Context) (*trace.Call, error) {
	c := &trace.Call{Role: trace.Ordinary, Method: trace.MethodRun, Start: trace.Now()}
	if err := s.launch(ctx); err != nil {
		return nil, err
	}
	limit := s.Pool.CallTimeout()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	printed := s.process.readToEnd(ctx)
	status, timedOut := s.process.Status(), ctx.Err() != nil
	s.drain()
	c.End = trace.Now()

	recorder, isServer := s.Pool.Recorder, s.Pool.SpeaksMCP
	// A server that merely failed to start prints nothing here, and stays a failure.
	if printed == "" && (isServer || len(s.run.Events) == 0) {
		if !isServer && !timedOut && status == engine.Succeeded {
			recorder.FailedToStart("the module speaks no MCP, and run by itself it prints nothing and opens no file")
		}
		return nil, nil
	}
	c.Reply = &mcp.Reply{Text: printed, IsError: status != engine.Succeeded}
	s.run.Calls = []*trace.Call{c}
	recorder.KeepOnly(s.run)
	recorder.Started(s.process.argv)

	const rest = "the rest of the run"
	switch {
	case isServer:
		recorder.Incomplete("every tool", "the module's code is that of an MCP server, and it did not answer as one")
	case len(printed) == maxOneShotBytes:
		why := fmt.Sprintf("the module printed over %d MiB", maxOneShotBytes>>20)
		recorder.Incomplete("the rest of the output", why)
	case timedOut:
		recorder.Incomplete(rest, fmt.Sprintf("the module neither spoke MCP nor ended within %s", limit))
	case c.Reply.IsError:
		recorder.Incomplete(rest, fmt.Sprintf("the module failed (%s): %.300s", status, s.Printed()))
	case printed == "":
		const why = "it speaks no MCP, and run by itself it prints nothing"
		recorder.Incomplete("what the module does when it is used", why)
	}
	return c, nil
}

// readToEnd gives the process no input, and returns its output once it has ended or been ended.
func (p *process) readToEnd(ctx context.Context) string {
	defer context.AfterFunc(ctx, p.Kill)()
	_ = p.Stdin().Close()
	printed, _ := io.ReadAll(io.LimitReader(p.Stdout(), maxOneShotBytes))
	if len(printed) == maxOneShotBytes {
		p.Kill()
	}
	<-p.Done()
	return string(printed)
}
