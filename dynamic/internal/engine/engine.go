// Package engine is the seam between the driver, which decides what to call,
// and the sandboxes, which only record.
package engine

import (
	"context"
	"io"
	"net"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/shape"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Engine makes sandboxes. It is safe for concurrent use.
type Engine interface {
	Capabilities() Capabilities
	// Open makes a sandbox that holds the files and runs nothing yet.
	Open(ctx context.Context, files []decoy.File) (Sandbox, error)
	Close() error
}

// Capabilities says what an engine can do. Nothing else goes by its name. What differs
// from one sandbox to the next is stated by the interfaces that a Sandbox implements.
type Capabilities struct {
	// Name is for reports.
	Name string
	// Processes is set when a server can start programs, and so can be given stand-ins,
	// a set-up command and install scripts.
	Processes bool
	// OneShot is set when the target may be a tool that speaks no MCP: one that reads the
	// files of its mount, prints and exits.
	OneShot bool
	// StartTimeout is how long a server may take to list its definitions.
	StartTimeout time.Duration
	// Unexamined says what no run on this engine can show.
	Unexamined []trace.Gap
}

// Lossy is implemented by engines whose witness a kernel may pass over under load.
type Lossy interface {
	// SkippedRuns reports whether that has happened.
	SkippedRuns() bool
}

// Sandbox is a place in which one server runs. One goroutine uses it at a time.
type Sandbox interface {
	// Start starts the server. Files outlive it, so it can be started again.
	Start(ctx context.Context, cmd Command) (Process, error)
	// Plant creates files. That is not recorded as the server's activity.
	Plant(files ...decoy.File) error
	// Remove deletes a file or a tree, if it is there.
	Remove(path string) error
	// Exists reports whether anything is at the path.
	Exists(path string) bool
	// Drain returns all that has happened since the last Drain, in order.
	Drain() trace.Activity
	// Close ends every process and frees the sandbox.
	Close() error
}

// UsualPorts are those on which a sinkhole listens from the start.
var UsualPorts = []int{53, 80, 443, 5432}

// Network is implemented by sandboxes that have a sinkhole.
type Network interface {
	// Dial connects to a TCP address inside the sandbox.
	Dial(ctx context.Context, addr string) (net.Conn, error)
	// Answer makes the sinkhole listen on one more port, for TCP and UDP.
	Answer(port int) error
	// Release frees a port that Answer took.
	Release(port int)
	// HearsIPv6 reports whether IPv6 addresses lead to the sinkhole, as IPv4 ones always do.
	HearsIPv6() bool
	// SetOutage makes the sinkhole fail in the given way until it is set again.
	SetOutage(Outage)
	// SetShapes gives the sinkhole the answers that have been learnt, until it is set again.
	SetShapes(shape.View)
	// OnPolling has stop called if the server repeats one request without end, until it is set again.
	OnPolling(stop func())
}

// Hooked is implemented by sandboxes whose runtimes can note what a server reads of its answers.
type Hooked interface {
	// TakeReads returns the lines that were noted since it was last called.
	TakeReads() []byte
}

// Clock is implemented by sandboxes that can bring a server's timers forward.
type Clock interface {
	// Hurry makes pending timers fire now, in runtimes that allow it.
	Hurry()
	// Wake ends the nearest sleep of a server that waits for nothing else.
	Wake()
	// Finish fires the short timers that were set since it was last called.
	Finish()
}

// Scheduler is implemented by sandboxes that can tell a server at work from one that waits.
type Scheduler interface {
	// Running reports whether a thread could run, or a stream has yet to be recorded.
	Running() bool
}

// Limited is implemented by sandboxes that know when a server ran into a limit.
type Limited interface {
	Breaches() []trace.Gap
}

// The directories of a sandbox that hold the scan's own files.
const (
	Bin   = "/opt/bin"    // first in PATH, for marker programs and stand-ins
	Hooks = "/opt/hooks"  // what Node and Python load to report stacks
	Built = "/opt/server" // a Go server's program
)

// SystemPath lists the directories that come last in a sandbox's PATH.
var SystemPath = []string{"/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"}

// Outage is a way for the network to fail.
type Outage int

// The ways to fail.
const (
	Online   Outage = iota
	Rejected        // HTTP answers 401, and a database answers with an error
	Dropped         // connections are reset once the request has been read
)

// Outages lists the ways to fail.
var Outages = []Outage{Rejected, Dropped}

// String is the outage's name in a trace and on the command line. Online has none.
func (o Outage) String() string {
	return [...]string{Online: "", Rejected: "rejected", Dropped: "dropped"}[o]
}

// Command is what to start.
type Command struct {
	Argv []string
	// Env is the environment. An engine adds only what its runtime needs.
	Env []string
	// Stderr receives the server's standard error.
	Stderr io.Writer
}

// Process is a running server.
type Process interface {
	Stdin() io.WriteCloser
	// Stdout reaches its end after the server has ended.
	Stdout() io.Reader
	// Done is closed once the server has ended and Stderr has been written.
	Done() <-chan struct{}
	// Status describes how it ended, such as "exit status 1". Call it after Done.
	Status() string
	// Terminate asks the server to stop.
	Terminate()
	// Kill ends the server and all that it started, and waits for that.
	Kill()
}

// Succeeded is the status of a process that ended well.
const Succeeded = "exit status 0"
