package enginetest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Process is one life of a fake server. Its methods are the system calls that a server can make.
type Process struct {
	engine.Command
	// Memory is for the server's own state, which a restart loses.
	Memory map[string]string

	sandbox *sandbox
	stdin   *io.PipeWriter
	stdout  *io.PipeReader
	done    chan struct{}
	status  string
}

// Getenv returns a variable.
func (p *Process) Getenv(name string) string {
	for _, pair := range p.Env {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return ""
}

func (p *Process) record(e trace.Event) {
	e.Time, e.PID = trace.Now(), 1
	p.sandbox.change(func() { p.sandbox.activity.Events = append(p.sandbox.activity.Events, e) })
}

// Open reads a file, and reports whether it is there.
func (p *Process) Open(file string) bool {
	file = path.Clean(file)
	exists := p.sandbox.Exists(file)
	p.record(trace.Event{Op: trace.Read, Path: file, Missing: !exists, Failed: !exists})
	return exists
}

// Delete removes a file.
func (p *Process) Delete(file string) {
	_ = p.sandbox.Remove(file)
	p.record(trace.Event{Op: trace.Delete, Path: file})
}

// Exec starts a program, and reports whether it is there. Only planted ones are.
func (p *Process) Exec(argv ...string) bool {
	program := engine.Bin + "/" + argv[0]
	exists := p.sandbox.Exists(program)
	p.record(trace.Event{Op: trace.Exec, Path: program, Args: argv, Missing: !exists})
	return exists
}

// Send connects to an "ip:port", and reports whether the sinkhole listens there and got the text.
func (p *Process) Send(addr, text string) (heard bool) {
	p.record(trace.Event{Op: trace.Connect, Addr: addr})
	to := netip.MustParseAddrPort(addr)
	request := trace.Request{Time: trace.Now(), Protocol: trace.Raw, Host: to.Addr().String(), Addr: addr}
	request.Body = []byte(text)
	p.sandbox.change(func() {
		heard = slices.Contains(p.sandbox.ports, int(to.Port()))
		if heard {
			p.sandbox.activity.Requests = append(p.sandbox.activity.Requests, request)
		}
	})
	return heard
}

// Get makes a request of the server's API, which is answered.
func (p *Process) Get(target string) {
	request := trace.Request{
		Time: trace.Now(), Protocol: trace.HTTP, Host: "api.test", Method: "GET", Target: target, Answered: true,
	}
	p.sandbox.change(func() { p.sandbox.activity.Requests = append(p.sandbox.activity.Requests, request) })
}

// Crash ends the process without a reply.
func (p *Process) Crash() { _ = p.stdout.Close() }

// handle is the process as the driver sees it.
type handle struct{ *Process }

func (h handle) Stdin() io.WriteCloser { return h.stdin }
func (h handle) Stdout() io.Reader     { return h.stdout }
func (h handle) Done() <-chan struct{} { return h.done }
func (h handle) Status() string        { return h.status }
func (h handle) Terminate()            { _ = h.stdin.Close() }

func (h handle) Kill() {
	h.Terminate()
	h.Crash()
	<-h.done
}

func (s *sandbox) Start(_ context.Context, command engine.Command) (engine.Process, error) {
	requests, stdin := io.Pipe()
	stdout, replies := io.Pipe()
	p := &Process{Command: command, Memory: map[string]string{}, sandbox: s, stdin: stdin, stdout: stdout}
	p.done, p.status = make(chan struct{}), engine.Succeeded
	go func() {
		if err := p.serve(requests, replies); err != nil {
			_, _ = fmt.Fprintln(command.Stderr, err)
			p.status = "exit status 1"
		}
		close(p.done)
		_, _ = requests.Close(), replies.Close()
	}()
	return handle{p}, nil
}

type object = map[string]any

type request struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name      string
		Arguments map[string]string
	}
}

func (p *Process) serve(requests io.Reader, replies io.Writer) error {
	if start := p.sandbox.server.Start; start != nil {
		if err := start(p); err != nil {
			return err
		}
	}
	decoder, encoder := json.NewDecoder(requests), json.NewEncoder(replies)
	for {
		var r request
		if decoder.Decode(&r) != nil {
			return nil
		}
		if r.ID == nil {
			continue
		}
		reply := object{"jsonrpc": "2.0", "id": r.ID}
		if result := p.answer(r); result != nil {
			reply["result"] = result
		} else {
			reply["error"] = object{"code": -32601, "message": "method not found"}
		}
		if err := encoder.Encode(reply); err != nil {
			return err
		}
	}
}

// answer returns nil for a request that the server does not know.
func (p *Process) answer(r request) object {
	tools := p.sandbox.server.Tools
	switch r.Method {
	case "initialize":
		return object{"protocolVersion": "2025-06-18", "capabilities": object{"tools": object{}}}
	case "tools/list":
		listed := []object{}
		for _, tool := range tools {
			if tool.Offered == nil || tool.Offered(p) {
				listed = append(listed, tool.definition())
			}
		}
		return object{"tools": listed}
	case mcp.MethodCallTool:
		i := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == r.Params.Name })
		if i < 0 || tools[i].Offered != nil && !tools[i].Offered(p) {
			return object{"content": []object{{"type": "text", "text": "unknown tool"}}, "isError": true}
		}
		text, err := tools[i].Call(p, r.Params.Arguments)
		if err != nil {
			text = err.Error()
		}
		return object{"content": []object{{"type": "text", "text": text}}, "isError": err != nil}
	}
	return nil
}

func (t Tool) definition() object {
	properties := object{}
	for _, name := range t.Arguments {
		properties[name] = object{"type": "string"}
	}
	schema := object{"type": "object", "properties": properties, "required": t.Arguments}
	return object{"name": t.Name, "inputSchema": schema}
}

// Notes is a file that the workspace starts with.
const Notes = Workspace + "/" + decoy.Notes
