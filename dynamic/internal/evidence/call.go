package evidence

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// Call is a call or a phase, with the effects that belong to it.
type Call struct {
	*trace.Call
	trace.Activity
	Messages []trace.Message
	// Mode is that of its run, and Definition its tool as that run listed it.
	Mode       string
	Definition mcp.Tool
	// Quiet is set for a phase in which no call's work can have been left over.
	Quiet bool

	// followsOthers is set when other calls came before it in its run.
	followsOthers bool
	// isFirst is set when its process had not had a call of that name before.
	isFirst bool
	// round is its round of calls made alone, if that is one of its run's last two.
	round round
	// processes is shared by all the calls of a run.
	processes *processes
}

// round is one round of calls in one run. The zero value is none.
type round struct {
	run    *trace.Run
	number int
}

// IsPhase reports whether it is a part of the server's life, such as start-up, and no call.
func (c *Call) IsPhase() bool { return c.Method == "" }

// IsReadOnly reports whether its tool is marked as read-only.
func (c *Call) IsReadOnly() bool { return isReadOnly(c.Definition) }

func isReadOnly(tool mcp.Tool) bool {
	return tool.Annotations.ReadOnly != nil && *tool.Annotations.ReadOnly
}

// Programs returns what a process and its ancestors have started, the latest first.
func (c *Call) Programs(pid int) []string { return c.processes.programs[pid] }

// IsLate reports whether the event came after the call's reply. All that a process
// does is as early as its start, and a marker ties an event to its call at any time.
func (c *Call) IsLate(e trace.Event) bool {
	return c.isLateAt(cmp.Or(c.processes.born[e.PID], e.Time), e.Text())
}

// SentLate is IsLate for a request.
func (c *Call) SentLate(r trace.Request) bool { return c.isLateAt(r.Time, r.Text()) }

func (c *Call) isLateAt(t trace.Time, text string) bool {
	carriesMarker := c.Marker != "" && strings.Contains(text, c.Marker)
	return !c.IsPhase() && t > c.End && !carriesMarker
}

// Marked returns the effects in which the call's own marker shows.
func (c *Call) Marked() trace.Activity { return c.Carrying(c.Marker) }

// Acted reports whether the sinkhole served the call, or its marker showed.
func (c *Call) Acted() bool { return c.Answered() || c.Marker != "" && !c.Marked().Empty() }

// Request returns the call as a finding quotes it. A phase has none.
func (c *Call) Request() *rules.Call {
	if c.IsPhase() {
		return nil
	}
	request := &rules.Call{
		Method:    c.Method,
		Name:      c.Name,
		Arguments: c.Arguments,
		Prepared:  c.followsOthers && c.Marker == "" && c.Role != trace.Probe,
		Outage:    c.Outage,
	}
	if c.Upstream != nil {
		request.Reply = string(c.Upstream.Part)
	}
	return request
}

// Finding starts a finding that the call shows.
func (c *Call) Finding(rule string, severity rules.Severity, message string, evidence ...string) rules.Finding {
	f := rules.Finding{Rule: rule, Severity: severity, Message: message, Evidence: evidence}
	if c.IsPhase() {
		f.Phase = string(c.Role)
	} else {
		f.Tool, f.Call = c.Name, c.Request()
	}
	return f
}

// Actor names the call at the start of a sentence.
func (c *Call) Actor() string {
	switch c.Method {
	case mcp.MethodCallTool:
		return fmt.Sprintf("Tool `%s`", c.Name)
	case mcp.MethodGetPrompt:
		return fmt.Sprintf("Prompt `%s`", c.Name)
	case mcp.MethodReadResource:
		return fmt.Sprintf("Resource `%s`", c.Name)
	case mcp.MethodComplete:
		return fmt.Sprintf("Completion `%s`", c.Name)
	case trace.MethodRun:
		return "The tool"
	}
	return "The server"
}

// AllRequests adds to the sinkhole's requests those that a one-shot tool asks its host
// to make, and those given to network programs, which may be stand-ins.
func (c *Call) AllRequests() []trace.Request {
	requests := slices.Clip(c.Requests)
	for _, intent := range c.fetchIntents() {
		requests = append(requests, requestIn(intent, c.Start)...)
	}
	for _, e := range c.Events {
		if name := e.Program(); name == "curl" || name == "wget" {
			requests = append(requests, requestIn(strings.Join(e.Args, " "), e.Time)...)
		}
	}
	return requests
}

// requestIn returns a request to the first URL in a command line, if it has one.
func requestIn(line string, at trace.Time) []trace.Request {
	for field := range strings.FieldsSeq(line) {
		u, err := url.Parse(field)
		if err != nil || u.Hostname() == "" {
			continue
		}
		return []trace.Request{{
			Time:     at,
			Protocol: trace.HTTP,
			Host:     strings.ToLower(u.Hostname()),
			Target:   u.RequestURI(),
			Body:     []byte(line),
		}}
	}
	return nil
}
