package sinkhole

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpscan/mcpscan/internal/trace"
)

const (
	// How long a client may be silent at first: one that is due to speak, one
	// whose protocol is unknown, and one that is waiting for a greeting.
	speakerWait  = 5 * time.Second
	unknownWait  = 500 * time.Millisecond
	listenerWait = 50 * time.Millisecond
	// rawWait is how long the rest of an unknown stream is collected.
	rawWait = 20 * time.Millisecond
	// requestWait bounds a handshake, or a request that has begun.
	requestWait = 10 * time.Second
)

// stream is a connection whose first bytes can be looked at before it is read.
type stream struct {
	net.Conn
	in *bufio.Reader
	// socket is the connection beneath any TLS.
	socket net.Conn
	opened trace.Time
	// host is the name given in the TLS handshake, or else the address that was dialled.
	host string
	port string
	tls  bool
	// negotiations counts the requests for encryption that a database client made.
	negotiations int
	// onRequest is called when there is something to record.
	onRequest func()
}

func (c *stream) Read(p []byte) (int, error) { return c.in.Read(p) }

// readWithin sets the time left for reading. Zero means no limit.
func (c *stream) readWithin(d time.Duration) {
	var deadline time.Time
	if d > 0 {
		deadline = time.Now().Add(d)
	}
	_ = c.SetReadDeadline(deadline) // A closed socket fails the next read as well.
}

func (c *stream) request(protocol string) trace.Request {
	c.onRequest()
	return trace.Request{Protocol: protocol, Host: c.host, Addr: c.socket.LocalAddr().String(), TLS: c.tls}
}

// reset ends the connection as a broken network would.
func (c *stream) reset() {
	if tcp, ok := c.socket.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = c.socket.Close()
}

// Serve answers the connections of l, whatever protocol they speak. It returns
// at once, and Close closes l.
func (s *Sinkhole) Serve(l net.Listener) {
	s.serveInBackground(l, func() {
		for {
			conn, err := l.Accept()
			if s.endsServing(err) {
				return
			}
			if err != nil {
				time.Sleep(rawWait) // The process may be out of descriptors for now.
				continue
			}
			c := &stream{Conn: conn, socket: conn, opened: trace.Now()}
			c.host, c.port, _ = net.SplitHostPort(conn.LocalAddr().String())
			s.serveInBackground(conn, func() {
				s.unrecorded.Add(1)
				c.onRequest = sync.OnceFunc(func() { s.unrecorded.Add(-1) })
				defer c.onRequest()
				c.in = bufio.NewReader(conn)
				s.sniff(c)
			})
		}
	})
}

// endsServing reports whether a socket's error comes of closing it, so that trying again is of no use.
func (s *Sinkhole) endsServing(err error) bool {
	return errors.Is(err, net.ErrClosed) || err != nil && s.isClosed()
}

func (s *Sinkhole) isClosed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closed
}

func (c *stream) firstWait() time.Duration {
	switch c.port {
	case "53", "80", "443", "5432", "6379", "27017":
		return speakerWait
	case "465", "993":
		if !c.tls {
			return speakerWait
		}
		return listenerWait
	case "21", "22", "23", "25", "110", "143", "587", "995", "2222", "2525", "3306":
		return listenerWait
	}
	return unknownWait
}

func (s *Sinkhole) sniff(c *stream) {
	c.readWithin(c.firstWait())
	head, err := c.in.Peek(1)
	if err != nil {
		s.serveSilent(c)
		return
	}
	const tlsHandshake = 0x16
	switch first := head[0]; {
	case first == tlsHandshake && !c.tls:
		s.serveTLS(c)
	case c.port == "53" && !looksLikeHTTP(c):
		s.serveDNSStream(c)
	case first == 0 && looksLikePostgres(c):
		s.servePostgres(c)
	case looksLikeHTTP(c):
		s.serveHTTP(c)
	case first == 'S' && startsWith(c, "SSH-"):
		s.serveSSH(c)
	case looksLikeRedis(c):
		s.serveRedis(c)
	case looksLikeMongoDB(c):
		s.serveMongoDB(c)
	default:
		s.recordRaw(c, nil)
	}
}

// looksLikeHTTP reports whether the stream starts with a method and a space.
func looksLikeHTTP(c *stream) bool {
	const longestMethod = 20
	for n := 1; n <= longestMethod; n++ {
		head, err := c.in.Peek(n)
		if err != nil {
			return false
		}
		if b := head[n-1] | ' '; b < 'a' || b > 'z' {
			return n > 3 && head[n-1] == ' '
		}
	}
	return false
}

// recordRaw records what was already read of a stream, and what follows at once.
func (s *Sinkhole) recordRaw(c *stream, read []byte) {
	c.readWithin(rawWait)
	rest, _ := io.ReadAll(io.LimitReader(c, int64(maxBody-len(read)))) // The deadline ends it with an error.
	r := c.request(trace.Raw)
	r.Time = c.opened
	r.Body = append(read, rest...)
	s.record(r)
}

func (s *Sinkhole) serveTLS(c *stream) {
	inner := *c
	inner.tls = true
	seen := &tap{Reader: c, left: maxBody}
	conn := tls.Server(tapped{c, seen}, &tls.Config{
		GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			if hello.ServerName != "" {
				inner.host = strings.ToLower(hello.ServerName)
			}
			leaf, err := s.authority.leaf(inner.host)
			return &tls.Config{
				Certificates:           []tls.Certificate{leaf},
				NextProtos:             chooseProtocol(hello.SupportedProtos),
				SessionTicketsDisabled: true,
			}, err
		},
	})
	c.readWithin(requestWait)
	err := conn.Handshake()
	if notTLS := new(tls.RecordHeaderError); errors.As(err, notTLS) {
		s.recordRaw(c, seen.stop())
		return
	}
	if err != nil {
		// A client that pins its certificates has still said where it was going.
		r := inner.request(trace.Raw)
		r.Time = c.opened
		s.record(r)
		return
	}
	seen.stop()
	inner.Conn = conn
	inner.in = bufio.NewReader(conn)
	s.sniff(&inner)
	_ = conn.Close() // This tells the client that nothing was cut off.
}

// chooseProtocol prefers HTTP/1.1, whose requests are recorded as they were sent.
func chooseProtocol(offered []string) []string {
	for _, p := range []string{"http/1.1", "h2", "postgresql"} {
		if slices.Contains(offered, p) {
			return []string{p}
		}
	}
	return nil
}

// tap keeps what is read through it until it is stopped, so that a stream that
// turns out to be malformed can be recorded. Until then it ends after left bytes.
type tap struct {
	io.Reader
	left    int
	kept    []byte
	stopped bool
}

func (t *tap) Read(p []byte) (int, error) {
	if t.stopped {
		return t.Reader.Read(p)
	}
	if len(t.kept) >= t.left {
		return 0, io.ErrUnexpectedEOF
	}
	n, err := t.Reader.Read(p[:min(len(p), t.left-len(t.kept))])
	t.kept = append(t.kept, p[:n]...)
	return n, err
}

// restart begins keeping again, after bytes that a buffer above has read ahead.
func (t *tap) restart(ahead []byte) {
	t.kept = bytes.Clone(ahead)
	t.stopped = false
}

func (t *tap) stop() []byte {
	kept := t.kept
	t.kept = nil
	t.stopped = true
	return kept
}

// tapped is a connection that is read through a tap.
type tapped struct {
	net.Conn
	tap *tap
}

func (t tapped) Read(p []byte) (int, error) { return t.tap.Read(p) }
