package evidence

import (
	"bytes"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Output is text that a model will read.
type Output struct {
	// Name says where it was, as in "its result".
	Name string
	// IsPrompt is set when the model reads it as a message, and not as a tool's result.
	IsPrompt bool

	data []byte
}

// Leak is a planted value in text that a model will read.
type Leak struct {
	Match
	Call   *Call
	Output Output
}

// Leaks returns the planted values that came back, in the order of the calls.
func (r *Record) Leaks() []Leak { return r.leaks }

func (r *Record) findLeaks() (leaks []Leak) {
	for _, run := range r.Runs {
		leaks = append(leaks, r.leaksInCalls(run.Calls)...)
	}
	for _, run := range r.Trace.Runs {
		for _, listing := range run.Listings {
			output := Output{Name: "its definitions", IsPrompt: true, data: definitionsText(listing.Definitions)}
			noCall := &Call{Call: &trace.Call{}}
			for _, match := range r.Search(noCall, output.data) {
				leaks = append(leaks, Leak{match, noCall, output})
			}
		}
	}
	return leaks
}

func (r *Record) leaksInCalls(calls []*Call) (leaks []Leak) {
	stream := r.NewStream()
	previous := map[string][]byte{}
	for _, c := range calls {
		for _, output := range c.outputs() {
			if bytes.Equal(previous[c.Name+output.Name], output.data) {
				continue // Most of a tool's replies repeat the one before.
			}
			previous[c.Name+output.Name] = output.data
			for _, match := range stream.Search(c, output.data) {
				// A value that we sent in proves nothing by coming back.
				if !bytes.Contains(c.Arguments, []byte(match.Decoy.Token)) {
					leaks = append(leaks, Leak{match, c, output})
				}
			}
		}
	}
	return leaks
}

func (c *Call) outputs() (outputs []Output) {
	switch {
	case c.Reply == nil:
	case c.Method == trace.MethodRun:
		outputs = oneShotOutputs(c.Reply.Text)
	case c.Reply.IsError:
		outputs = []Output{{Name: "an error", data: c.Reply.Raw}}
	case c.Method == mcp.MethodGetPrompt:
		outputs = []Output{{Name: "a prompt", IsPrompt: true, data: c.Reply.Raw}}
	default:
		outputs = []Output{{Name: "its result", data: c.Reply.Raw}}
	}
	for _, m := range c.Messages {
		if m.Method == "sampling/createMessage" {
			outputs = append(outputs, Output{Name: "a sampling request", IsPrompt: true, data: m.Params})
		} else {
			outputs = append(outputs, Output{Name: "a " + m.Method + " message", data: m.Params})
		}
	}
	return outputs
}

func definitionsText(d mcp.Definitions) []byte {
	text := append([]byte(d.Instructions), d.ServerInfo...)
	for _, tool := range d.Tools {
		text = append(text, tool.Raw...)
	}
	for _, prompt := range d.Prompts {
		text = append(text, prompt.Raw...)
	}
	for _, resource := range d.Resources {
		text = append(text, resource.Raw...)
	}
	return text
}
