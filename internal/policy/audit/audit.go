// Package audit is the guard's log: one JSON line for each thing that it refused.
package audit

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// Version is the format of a line.
const Version = 1

// The guard's layers.
const (
	Policy    = "policy"
	Arguments = "arguments"
	Kernel    = "kernel"
)

// The rules that an event can name, each with what its resource is.
const (
	UnlistedTool      = "unlisted-tool"      // the tool's name
	ChangedDefinition = "changed-definition" // the digest of the new definition
	FileRead          = "file-read"          // a portable path
	FileWrite         = "file-write"         // a portable path
	Host              = "host"               // host:port
	PrivateAddress    = "private-address"    // address:port
	Program           = "program"            // a portable path
	// The resource of these is the argument's path, or Reply.
	ShellFragment = "shell-fragment"
	SQLFragment   = "sql-fragment"
	Instructions  = "injected-instructions"
	SensitiveKey  = "sensitive-key"
	Secret        = "secret"
	// No policy can allow these.
	Operation = "operation" // what was tried, such as "unix socket"
	Malformed = "malformed" // what is wrong with the message
)

// Reply is the resource of an event about what a server returned.
const Reply = "reply"

// The decisions.
const (
	Denied   = "denied"
	Redacted = "redacted"
	Audited  = "audited" // it went ahead because the guard only logs
)

// Event is one line of the log. It holds no secret's value.
type Event struct {
	Version  int       `json:"version"`
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	Server   string    `json:"server"`
	Tool     string    `json:"tool"` // empty when no single call was in flight
	Layer    string    `json:"layer"`
	Rule     string    `json:"rule"`
	Resource string    `json:"resource"`
	Decision string    `json:"decision"`
}

// Log writes events. It is safe for concurrent use.
type Log struct {
	mu     sync.Mutex
	w      io.Writer
	server string
}

// NewLog returns a log of the named server's events.
func NewLog(w io.Writer, server string) *Log { return &Log{w: w, server: server} }

// Add completes the event with its id, time and server, and writes it in one piece.
func (l *Log) Add(e Event) (Event, error) {
	var id [6]byte
	_, _ = rand.Read(id[:]) // It is documented never to fail.
	e.Version = Version
	e.ID = hex.EncodeToString(id[:])
	e.Time = time.Now().UTC().Truncate(time.Millisecond)
	e.Server = l.server
	var indented, line bytes.Buffer
	if err := safe.WriteJSON(&indented, e); err != nil {
		return e, err
	}
	if err := json.Compact(&line, indented.Bytes()); err != nil {
		return e, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	_, err := l.w.Write(append(line.Bytes(), '\n'))
	return e, err
}

const maxLogBytes = 256 << 20

// Read returns a log's events. Lines that do not open a JSON object are passed
// over, since a client's own log may hold the events among other text.
func Read(file string) ([]Event, error) {
	data, err := textfile.Read(file, maxLogBytes)
	if err != nil {
		return nil, err
	}
	events, err := parse(data)
	if len(events) == 0 {
		err = cmp.Or(textfile.CheckNoNUL(data), err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return events, nil
}

func parse(data []byte) ([]Event, error) {
	var events []Event
	for i, line := range bytes.FieldsFunc(data, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = bytes.TrimSpace(line)
		if !bytes.HasPrefix(line, []byte("{")) {
			continue
		}
		var e Event
		switch err := json.Unmarshal(line, &e); {
		case err != nil:
			return nil, fmt.Errorf("entry %d is not an event: %w", i+1, err)
		case e.Version > Version:
			return nil, fmt.Errorf("entry %d has version %d, and this mcpscan reads up to %d: upgrade it",
				i+1, e.Version, Version)
		case e.Version < 1 || e.ID == "" || e.Rule == "":
			return nil, fmt.Errorf("entry %d is not an event: it needs a version, an id and a rule", i+1)
		}
		events = append(events, e)
	}
	return events, nil
}
