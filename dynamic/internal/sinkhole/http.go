package sinkhole

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/issuer"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// maxDiscarded bounds the part of a body that is read and not kept.
const maxDiscarded = 256 << 20

// serveHTTP reads requests itself: net/http's server would answer malformed ones
// without showing them.
func (s *Sinkhole) serveHTTP(c *stream) {
	if startsWith(c, "PRI ") && startsWith(c, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n") {
		s.serveHTTP2(c)
		return
	}
	seen := &tap{Reader: c, left: maxBody}
	in := bufio.NewReader(seen)
	for {
		ahead, _ := in.Peek(in.Buffered())
		seen.restart(ahead)
		c.readWithin(0)
		if _, err := in.Peek(1); err != nil {
			return
		}
		c.opened = trace.Now()
		c.readWithin(speakerWait)
		req, err := http.ReadRequest(in)
		head := seen.stop()
		if err != nil {
			s.recordRaw(c, head)
			return
		}
		if strings.EqualFold(req.Header.Get("Expect"), "100-continue") {
			_, _ = io.WriteString(c, "HTTP/1.1 100 Continue\r\n\r\n") // A failure shows in the next read.
		}
		c.readWithin(requestWait)
		body, whole := readBody(req.Body)
		answer, ok := s.answerHTTP(c, req, body)
		if !ok {
			c.reset()
			return
		}
		keepsAlive := !req.Close && req.ProtoAtLeast(1, 1) && req.Method != http.MethodConnect
		last := !keepsAlive || !whole
		if _, err := c.Write(answer.wire(req.Method, last)); err != nil || last {
			return
		}
	}
}

// startsWith waits for as many bytes as the prefix has.
func startsWith(c *stream, prefix string) bool {
	head, _ := c.in.Peek(len(prefix))
	return string(head) == prefix
}

func (s *Sinkhole) serveHTTP2(c *stream) {
	c.readWithin(0)
	handler := func(w http.ResponseWriter, req *http.Request) {
		// A streaming call never ends its body until it has an answer.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(unknownWait))
		body, _ := readBody(req.Body)
		answer, ok := s.answerHTTP(c, req, body)
		if !ok {
			c.reset()
			return
		}
		answer.setHeader(w.Header())
		w.WriteHeader(answer.status)
		_, _ = w.Write(answer.body) // The client may be gone.
	}
	ended := make(chan struct{})
	server := &http.Server{
		Handler:           http.HandlerFunc(handler),
		ErrorLog:          log.New(io.Discard, "", 0),
		ReadHeaderTimeout: requestWait,
		HTTP2:             &http.HTTP2Config{MaxConcurrentStreams: 16},
		Protocols:         new(http.Protocols),
	}
	server.Protocols.SetUnencryptedHTTP2(true) // Any TLS is beneath the stream.
	conn := &watched{c, sync.OnceFunc(func() { close(ended) })}
	_ = server.Serve(&oneConn{conn: conn, addr: c.LocalAddr()}) // It returns once it has taken conn.
	<-ended
}

// oneConn is a listener that yields a connection that was already accepted.
type oneConn struct {
	conn net.Conn
	addr net.Addr
}

func (l *oneConn) Accept() (net.Conn, error) {
	if l.conn == nil {
		return nil, net.ErrClosed
	}
	conn := l.conn
	l.conn = nil
	return conn, nil
}

func (l *oneConn) Addr() net.Addr { return l.addr }
func (l *oneConn) Close() error   { return nil }

// watched is a connection that says when it is closed.
type watched struct {
	net.Conn
	closed func()
}

func (w *watched) Close() error {
	defer w.closed()
	return w.Conn.Close()
}

// readBody returns the start of a body, and whether its end was reached.
func readBody(r io.Reader) (start []byte, whole bool) {
	start, err := io.ReadAll(io.LimitReader(r, maxBody))
	if len(start) == 0 {
		start = nil
	}
	if err != nil {
		return start, false
	}
	_, err = io.CopyN(io.Discard, r, maxDiscarded)
	return start, err == io.EOF
}

// answerHTTP records a request and chooses its answer. There is none when the
// connection is to be dropped.
func (s *Sinkhole) answerHTTP(c *stream, req *http.Request, body []byte) (response, bool) {
	outage := s.currentOutage()
	r := c.request(trace.HTTP)
	if name := (&url.URL{Host: req.Host}).Hostname(); name != "" {
		r.Host = strings.TrimSuffix(strings.ToLower(name), ".")
	}
	r.Method = req.Method
	r.Target = req.RequestURI
	r.Header = req.Header
	r.Body = body
	r.Answered = outage == engine.Online
	s.record(r)
	if outage == engine.Rejected {
		return s.answers.rejected, true
	}
	if answer, ok := s.configuredAnswer(r.Host, req); ok {
		return s.tamper(answer, r, req), outage != engine.Dropped
	}
	if document, ok := issuer.Answer(req, body, r.TLS); ok {
		return jsonResponse(http.StatusOK, document), outage != engine.Dropped
	}
	return s.tamper(s.learntAnswer(r, req), r, req), outage != engine.Dropped
}

type response struct {
	status      int
	contentType string
	location    string
	headers     map[string]string
	body        []byte
}

func (r response) setHeader(h http.Header) {
	h.Set("Content-Type", r.contentType)
	for name, value := range r.headers {
		h.Set(name, value)
	}
	h.Set("Content-Length", strconv.Itoa(len(r.body)))
	h.Set("Cache-Control", "no-store")
	if r.location != "" {
		h.Set("Location", r.location)
	}
}

// wire returns the response as HTTP/1.1, to be sent in one write.
func (r response) wire(method string, last bool) []byte {
	h := http.Header{"Date": {time.Now().UTC().Format(http.TimeFormat)}}
	r.setHeader(h)
	if last {
		h.Set("Connection", "close")
	}
	var out bytes.Buffer
	fmt.Fprintf(&out, "HTTP/1.1 %d %s\r\n", r.status, http.StatusText(r.status))
	_ = h.Write(&out) // Writing to a buffer does not fail.
	out.WriteString("\r\n")
	if method != http.MethodHead {
		out.Write(r.body)
	}
	return out.Bytes()
}
