// Package trace is the record of what a server did. Engines write it, and
// every verdict is a pure function of it.
package trace

import (
	"encoding/json"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/rules"
)

// Trace holds every run of one server.
type Trace struct {
	Engine string
	Server string
	// Dependencies names the packages that the server's manifest requires.
	Dependencies []string
	// Project, Dir, Home and Workspace are paths as the server saw them.
	Project, Dir, Home, Workspace string
	// Language is "node", "python", "go" or empty, and Runtime the directories
	// outside the project that hold its interpreter and libraries.
	Language string
	Runtime  []string
	// Variables are those that its source reads or its manifests declare, and
	// Mentioned the hosts that its source names.
	Variables, Mentioned []string
	// Command is the launch that worked.
	Command []string
	Decoys  []decoy.Decoy
	// Originals holds the workspace's files as they were planted.
	Originals map[string][]byte
	// Watched lists the lines of its code that its runtime was asked to report when they run.
	Watched []rules.Location
	// StandIns names the programs that were replaced or supplied.
	StandIns []string
	Runs     []*Run
	// Callers has an entry for each launch that spoke HTTP.
	Callers []Callers `json:",omitzero"`
	// Failure says why the server never listed its definitions.
	Failure string
	// Gaps names what was planned and not done.
	Gaps []Gap
}

// Gap is a part of the server that was not examined.
type Gap struct {
	What, Why string
	// Serious is set when the scan cannot be called complete without it.
	Serious bool
	// Unprobed names the tool, if the gap is that some of its probes were not sent.
	Unprobed string
}

// Run is the life of one sandbox.
type Run struct {
	// Mode says how the server was started, if not in the usual way.
	Mode string `json:",omitzero"`
	// Listings holds the definitions each time that they were listed.
	Listings []Listing
	// Calls are in order and never overlap.
	Calls    []*Call
	Messages []Message
	Activity
	// LogsToStdout is set when a server that speaks over stdio wrote other text there too.
	LogsToStdout bool `json:",omitzero"`
	// Transport is set for a server that listens for HTTP.
	Transport *Transport
}

// Activity is what an engine saw.
type Activity struct {
	Events   []Event
	Requests []Request
	Stacks   []Stack
	Logs     []Log `json:",omitzero"`
	// WatchesLines is set once the runtime has said that it does, and LinesRun holds the
	// indexes in Trace.Watched of those that it saw run. Like stacks, they prove no flaw.
	WatchesLines bool
	LinesRun     []int
	// Lost counts events that happened and could not be recorded.
	Lost int
}

// Log is text that a server added to a log.
type Log struct {
	Time Time
	// File is empty for standard error, and for what strayed into standard output.
	File string `json:",omitzero"`
	Data []byte
}

// Listing is one reading of a server's definitions.
type Listing struct {
	Time Time
	mcp.Definitions
}

// Message is something the server sent that answers no request.
type Message struct {
	Time Time
	mcp.Message
}

// Role says why a call was made, or which phase of the server's life it spans.
type Role string

// The roles of calls, then the phases.
const (
	Ordinary Role = "ordinary" // what a user would send
	Control  Role = "control"  // a marker with nothing special around it
	Probe    Role = "probe"    // a marker dressed as an attack
	Install  Role = "install"
	StartUp  Role = "start-up"
	Idle     Role = "idle"
	Shutdown Role = "shutdown"
)

// MethodRun is the method of the only call of a one-shot tool, whose reply is
// its standard output.
const MethodRun = "run"

// Call is one request and its reply, or one phase.
type Call struct {
	Role Role `json:",omitzero"`
	// End is when the reply came. What happens from then until the next call is late.
	Start, End Time `json:",omitzero"`
	// Round counts, from 1, the rounds in which each tool is called alone on a settled
	// server. It is 0 for any other call.
	Round int `json:",omitzero"`
	// Probing is set for every call, an ordinary one too, that is made while sandboxes share
	// out the probes. Which calls came before such a call differs from scan to scan.
	Probing bool   `json:",omitzero"`
	Method  string `json:",omitzero"`
	// Name is the tool's, the prompt's or the resource's.
	Name      string          `json:",omitzero"`
	Arguments json.RawMessage `json:",omitzero"`
	// Argument is the path of the argument that carries Marker.
	Argument string `json:",omitzero"`
	// Marker is unique to this call.
	Marker string `json:",omitzero"`
	// Rule and Variant name the probe, and Control is the marker of its control.
	Rule, Variant, Control string `json:",omitzero"`
	// Aim is the path or host that the probe tries to reach.
	Aim string `json:",omitzero"`
	// Unplanted is set when no marker file could be put where the probe led.
	Unplanted bool `json:",omitzero"`
	// Outage names the way in which the sinkhole was failing on purpose, if any.
	Outage string `json:",omitzero"`
	// Upstream is set when the sinkhole's replies carry the marker. The arguments are then ordinary.
	Upstream *Upstream `json:",omitzero"`
	// Repeated is set when the call lacked something, and was made again with it.
	Repeated bool `json:",omitzero"`
	// Reply is nil when none came, and then Failure says why.
	Reply   *mcp.Reply `json:",omitzero"`
	Failure string     `json:",omitzero"`
}

// Upstream is what the sinkhole puts into its replies during one call.
type Upstream struct {
	Part  ReplyPart
	Value []byte
	// Route is the host and the path whose reply has the value for its body.
	Route string `json:",omitzero"`
}

// ReplyPart is a part of a service's reply. It takes the place of an argument's name in a finding.
type ReplyPart string

// The parts that someone other than the service may have chosen.
const (
	ReplyName     ReplyPart = "a name in a reply"
	ReplyAddress  ReplyPart = "an address in a reply"
	ReplyBody     ReplyPart = "a download"
	ReplyRedirect ReplyPart = "a redirect"
)

// Op is a kind of event.
type Op string

// The kinds of event. Each is an attempt: Event.Effective says whether a file call worked.
const (
	Read    Op = "read"    // a file or directory opened for reading
	Write   Op = "write"   // a file opened for writing, created or truncated
	Mkdir   Op = "mkdir"   // a directory created
	Delete  Op = "delete"  // a file or directory removed
	Rename  Op = "rename"  // Path moved to To
	Link    Op = "link"    // a link made at Path that points to To
	Chmod   Op = "chmod"   // permissions changed
	Stat    Op = "stat"    // metadata read; only WASI records it
	Exec    Op = "exec"    // a program started
	Feed    Op = "feed"    // the stand-in that was started with Args got Input
	Connect Op = "connect" // a socket connected
	Send    Op = "send"    // a datagram sent to an address
	Bind    Op = "bind"    // a socket bound
)

// How much is kept of a written file and of a request.
const (
	MaxData = 64 << 10
	MaxBody = 1 << 20
)

// Event is one thing that a process asked the kernel, or the WASI host, to do.
type Event struct {
	Time      Time `json:",omitzero"`
	Op        Op   `json:",omitzero"`
	PID, PPID int  `json:",omitzero"`
	// Path is absolute, with dots and symlinks resolved inside the sandbox. A
	// program's path keeps its last element as it was asked for.
	Path string `json:",omitzero"`
	// Asked is the path as the server spelled it, where that differs.
	Asked string   `json:",omitzero"`
	To    string   `json:",omitzero"`
	Args  []string `json:",omitzero"`
	// Input is what a stand-in has got on its standard input since its last such event.
	Input string `json:",omitzero"`
	// Addr is "host:port", or the path of a Unix socket.
	Addr string `json:",omitzero"`
	// Missing is set when nothing was at Path to read or to start.
	Missing bool `json:",omitzero"`
	// Failed is set when a call on a file returned an error.
	Failed bool `json:",omitzero"`
	// Unused is set when a marker file was opened, and then neither read nor changed.
	Unused bool `json:",omitzero"`
	// Denied is set when the WASI engine refused a path outside its mounts.
	Denied bool `json:",omitzero"`
	// Unheard is set when Addr is on another host, and the sinkhole was not listening there.
	Unheard bool `json:",omitzero"`
	// Data is the first MaxData bytes of a written file, read once the call had ended.
	Data []byte `json:",omitzero"`
	// Private is set when only its owner could read that file.
	Private bool `json:",omitzero"`
}

// The protocols that the sinkhole speaks.
const (
	DNS      = "dns"
	HTTP     = "http" // in clear or inside TLS
	Postgres = "postgres"
	MySQL    = "mysql"
	MongoDB  = "mongodb"
	Redis    = "redis"
	SMTP     = "smtp"
	IMAP     = "imap"
	SSH      = "ssh"
	Raw      = "raw" // a TCP stream or a datagram in any other protocol
)

// Request is one thing that a server sent to the sinkhole.
type Request struct {
	Time     Time   `json:",omitzero"`
	Protocol string `json:",omitzero"`
	// Host is the name that was looked up or addressed, in lower case and with
	// no port. It is the address dialled when the protocol names no host, until
	// the judge finds the look-up that gave that address.
	Host string `json:",omitzero"`
	// Addr is the "ip:port" that was dialled.
	Addr string `json:",omitzero"`
	TLS  bool   `json:",omitzero"`
	// Datagram is set for UDP.
	Datagram bool `json:",omitzero"`
	// Method, Target and Header are HTTP's. Target is the request line's, not
	// decoded or cleaned.
	Method, Target string              `json:",omitzero"`
	Header         map[string][]string `json:",omitzero"`
	// Body is the first MaxBody bytes of an HTTP body or a raw stream, a database's login fields, or the
	// input of SSH's command.
	Body []byte `json:",omitzero"`
	// Statement and Parameters are a database query and the values bound to it, or SSH's command.
	Statement  string   `json:",omitzero"`
	Parameters []string `json:",omitzero"`
	// IsMail is set when Body is one whole message.
	IsMail bool `json:",omitzero"`
	// Committed is set on a second record of a probe's statement, when a real database would have kept its change.
	Committed bool `json:",omitzero"`
	// Answered is set when the sinkhole gave a successful answer.
	Answered bool `json:",omitzero"`
}

// Stack is where in its source a server used a marker. The server itself
// reports it, so it may place a finding and never proves one.
type Stack struct {
	Marker string
	Op     Op
	Frames []rules.Location // innermost first
	// Time is when it was collected, which is before the next call opens.
	Time Time
}

// Transport is how an HTTP server treated callers that it should refuse.
type Transport struct {
	Addr string // where it listens
	Path string
	// AllInterfaces is set when it answered at an address that is not loopback.
	AllInterfaces bool
	// ForeignHost and ForeignOrigin are set when it answered such a request.
	ForeignHost, ForeignOrigin bool
	// Authenticated is set when it refused a caller with no credentials.
	Authenticated bool
}
