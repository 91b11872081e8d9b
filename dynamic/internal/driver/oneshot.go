package driver

import (
	"context"
	"fmt"
	"io"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const maxOneShotBytes = 8 << 20

// runOnce runs a WASI module that speaks no MCP as a tool that prints and exits.
func (d *driver) runOnce(ctx context.Context) error {
	if !d.WASI || ctx.Err() != nil {
		return nil
	}
	d.replan(plan{launch: d.Launches[0]})
	s, err := d.open(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	c := &trace.Call{Role: trace.Ordinary, Method: trace.MethodRun, Start: trace.Now()}
	if err := s.launchProcess(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, s.process.Kill)()
	_ = s.process.Stdin().Close()
	printed, _ := io.ReadAll(io.LimitReader(s.process.Stdout(), maxOneShotBytes))
	if len(printed) == maxOneShotBytes {
		s.process.Kill()
	}
	<-s.process.Done()
	status := s.process.Status()
	s.drain()
	c.End = trace.Now()

	// A server that merely failed to start prints nothing here, and stays a failure.
	if len(printed) == 0 && (d.SpeaksMCP || len(s.run.Events) == 0) {
		if !d.SpeaksMCP && ctx.Err() == nil && status == "exit status 0" {
			d.trace.Failure = "the module speaks no MCP, and run by itself it prints nothing and opens no file"
		}
		return nil
	}
	c.Reply = &mcp.Reply{Text: string(printed), IsError: status != "exit status 0"}
	s.run.Calls = []*trace.Call{c}
	d.trace.Runs, d.trace.Failure, d.trace.Command = []*trace.Run{s.run}, "", s.argv()
	switch {
	case d.SpeaksMCP:
		d.gap("every tool", "the module's code is that of an MCP server, and it did not answer as one", true)
	case len(printed) == maxOneShotBytes:
		d.gap("the rest of the output", fmt.Sprintf("the module printed over %d MiB", maxOneShotBytes>>20), true)
	case ctx.Err() != nil:
		d.gap("the rest of the run", fmt.Sprintf("the module neither spoke MCP nor ended within %s", callTimeout), true)
	case len(printed) == 0 && !c.Reply.IsError:
		d.gap("what the module does when it is used", "it speaks no MCP, and run by itself it prints nothing", true)
	case c.Reply.IsError:
		d.gap("the rest of the run", fmt.Sprintf("the module failed (%s): %.300s", status, s.output), true)
	}
	return nil
}
