// Package sinkhole plays the whole internet to a sandboxed server. It answers DNS, HTTP,
// TLS, databases and mail on sockets that it is given, records what was sent, and plants
// a token in what it returns. It never dials or listens. Only the mail protocols repeat
// anything of a request, so a marker that comes back otherwise was put there for a probe.
package sinkhole

import (
	"cmp"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/shape"
	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const (
	// PublicAddr is the sandbox's own address, and its name server's.
	PublicAddr = "11.22.33.44"
	// LoopbackName and the names under it resolve to 127.0.0.1.
	LoopbackName = "inside.decoy.test"
)

const (
	maxBody    = trace.MaxBody
	maxSockets = 512
	// These two bound what is held between calls of Drain.
	maxRequests = 20000
	maxHeld     = 64 << 20
)

// Sinkhole answers one sandbox. It is safe for concurrent use.
type Sinkhole struct {
	shapes    atomic.Pointer[shape.View]
	authority *Authority
	content   string
	answers   answers
	replies   []config.Reply
	outage    atomic.Int64
	// tampered counts the answers that have carried the current probe.
	tampered atomic.Int64
	workers  sync.WaitGroup
	// unrecorded counts the connections of which nothing has been recorded yet.
	unrecorded atomic.Int64

	mu       sync.Mutex
	closed   bool
	sockets  map[io.Closer]struct{}
	requests []trace.Request
	held     int
	lost     int
	polling  polling
	// passwords are those among the server's settings.
	passwords []string
}

// New returns a sinkhole that plants content in the documents and rows it serves.
func New(a *Authority, content string) *Sinkhole {
	return &Sinkhole{authority: a, content: content, answers: newAnswers(content), sockets: map[io.Closer]struct{}{}}
}

// SetOutage makes HTTP and database requests fail in the given way. Names still
// resolve, and requests are still recorded.
func (s *Sinkhole) SetOutage(o engine.Outage) { s.outage.Store(int64(o)) }

func (s *Sinkhole) currentOutage() engine.Outage { return engine.Outage(s.outage.Load()) }

// Busy reports whether a connection is open whose first request is still to be recorded.
func (s *Sinkhole) Busy() bool { return s.unrecorded.Load() > 0 }

// Drain returns the requests recorded since the last Drain, in order, and how
// many more there was no room for. A request is recorded before it is answered.
func (s *Sinkhole) Drain() (requests []trace.Request, lost int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests = s.requests
	lost = s.lost
	s.requests = nil
	s.held = 0
	s.lost = 0
	slices.SortStableFunc(requests, func(a, b trace.Request) int { return cmp.Compare(a.Time, b.Time) })
	return requests, lost
}

// Close closes every socket and waits for their last requests to be recorded.
func (s *Sinkhole) Close() error {
	s.mu.Lock()
	s.closed = true
	for socket := range s.sockets {
		_ = socket.Close() // Its worker may have closed it already.
	}
	s.mu.Unlock()
	s.workers.Wait()
	return nil
}

// serveInBackground runs serve, and closes the socket after it or on Close.
func (s *Sinkhole) serveInBackground(socket io.Closer, serve func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || len(s.sockets) >= maxSockets {
		if !s.closed {
			s.lost++
		}
		_ = socket.Close()
		return
	}
	s.sockets[socket] = struct{}{}
	s.workers.Go(func() {
		serve()
		_ = socket.Close()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.sockets, socket)
	})
}

// sizeOf is roughly the memory that a request holds.
func sizeOf(r trace.Request) int {
	const perString = 16
	size := len(r.Host) + len(r.Method) + len(r.Target) + len(r.Body) + len(r.Statement)
	for _, p := range r.Parameters {
		size += len(p) + perString
	}
	for name, values := range r.Header {
		for _, v := range values {
			size += len(name) + len(v) + perString
		}
	}
	return size
}

func (s *Sinkhole) record(r trace.Request) {
	if r.Time == 0 {
		r.Time = trace.Now()
	}
	size := sizeOf(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.requests) >= maxRequests || s.held+size > maxHeld {
		s.lost++
		return
	}
	s.polling.count(r)
	s.held += size
	s.requests = append(s.requests, r)
}
