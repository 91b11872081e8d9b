// Package mcp is a Model Context Protocol client for servers that cannot be
// trusted. It reads raw frames, keeps what a strict client would drop, and
// bounds everything a server can make large.
package mcp

import "encoding/json"

// The methods that run a server's own code.
const (
	MethodCallTool     = "tools/call"
	MethodGetPrompt    = "prompts/get"
	MethodReadResource = "resources/read"
	MethodComplete     = "completion/complete"
)

// Definitions is everything a server says about itself.
type Definitions struct {
	Name         string
	Version      string
	Protocol     string // the revision in use
	Instructions string
	// ServerInfo is all that the server says of itself beside its instructions, as sent.
	ServerInfo json.RawMessage `json:",omitzero"`
	Tools      []Tool
	Prompts    []Prompt
	Resources  []Resource
	// Completes is set when it offers to complete the arguments of prompts and templates.
	Completes bool `json:",omitzero"`
	// Problems names entries and lists that could not be read whole.
	Problems []string
}

// Tool is one entry of tools/list.
type Tool struct {
	Name        string
	Title       string
	Description string
	InputSchema json.RawMessage `json:",omitzero"`
	Annotations Annotations
	Raw         json.RawMessage `json:",omitzero"` // the entry as sent, unknown fields included
}

// Annotations are a tool's hints about itself. Nil means that it gave none.
type Annotations struct {
	ReadOnly    *bool
	Destructive *bool
	Idempotent  *bool
	OpenWorld   *bool
}

// Prompt is one entry of prompts/list.
type Prompt struct {
	Name        string
	Description string
	Arguments   []PromptArgument
	Raw         json.RawMessage `json:",omitzero"`
}

// PromptArgument is one named string that a prompt takes.
type PromptArgument struct {
	Name        string
	Description string
	Required    bool
}

// Resource is one entry of resources/list or resources/templates/list.
type Resource struct {
	Name        string
	Description string
	URI         string // an RFC 6570 template when Template is set
	Template    bool
	Raw         json.RawMessage `json:",omitzero"`
}

// Reply is a server's final answer to one request, after task handles and
// requests for input have been followed.
type Reply struct {
	// Raw is the "result" member, or the "error" member when RPCError is set.
	Raw      json.RawMessage `json:",omitzero"`
	RPCError bool
	// IsError is set for a JSON-RPC error and for a result with isError.
	IsError bool
	// Text joins the text content, or holds the error's message and data.
	Text string
}

// Message is something a server sent that answers no request: a notification,
// a request of its own (one embedded in an input_required result too), or a
// line of standard output that is not JSON-RPC.
type Message struct {
	Method string          // empty for a stray line
	Params json.RawMessage `json:",omitzero"`
	Stray  string
}
