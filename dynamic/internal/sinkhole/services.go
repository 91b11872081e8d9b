package sinkhole

import (
	"bufio"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// maxConversation bounds what one connection to a service may send. Their libraries keep much of it.
const maxConversation = 16 << 20

var errUnavailable = errors.New("access denied")

// serveSilent serves a client that has sent nothing.
func (s *Sinkhole) serveSilent(c *stream) {
	greet := s.greeterAt(c.port)
	if greet == nil {
		s.recordRaw(c, nil)
		return
	}
	// It may never speak, and has still said where it was going.
	opening := c.request(trace.Raw)
	opening.Time = c.opened
	s.record(opening)
	greet(c)
}

// greeterAt returns what serves a port whose clients wait to be greeted, or nil.
func (s *Sinkhole) greeterAt(port string) func(*stream) {
	switch port {
	case "22", "2222":
		return s.serveSSH
	case "3306":
		return s.serveMySQL
	case "25", "465", "587", "2525":
		return s.serveSMTP
	case "143", "993":
		return s.serveIMAP
	}
	return nil
}

// conversation is a connection to a service that a library speaks for. All that comes in is
// recorded as it arrives, since a library passes over what it does not understand. A service
// records besides what has to be decoded first, such as a password or a statement.
type conversation struct {
	*stream
	sinkhole *Sinkhole
	protocol string
	incoming io.Reader
	// isUpgraded is set once the library has put TLS over the connection.
	isUpgraded atomic.Bool
	// ended is closed by end.
	ended chan struct{}
	end   func()
}

// converse runs a service on the stream.
func (s *Sinkhole) converse(c *stream, protocol string, serve func(*conversation)) {
	const chunkSize = 64 << 10
	talk := &conversation{stream: c, sinkhole: s, protocol: protocol, ended: make(chan struct{})}
	talk.end = sync.OnceFunc(func() { close(talk.ended) })
	recorded := io.TeeReader(io.LimitReader(c, maxConversation), transcript{talk: talk})
	talk.incoming = bufio.NewReaderSize(recorded, chunkSize)
	// A library may panic on what a hostile client sends, which must end only that connection.
	defer func() { _ = recover() }()
	c.readWithin(0)
	serve(talk)
}

// transcript records what is written to it: the bytes from before an upgrade to TLS, or those inside it.
type transcript struct {
	talk      *conversation
	insideTLS bool
}

func (t transcript) Write(p []byte) (int, error) {
	if t.talk.isUpgraded.Load() == t.insideTLS {
		t.talk.record(trace.Request{Body: slices.Clone(p)})
	}
	return len(p), nil
}

func (t *conversation) Read(p []byte) (int, error) { return t.incoming.Read(p) }

// Close tells whoever waits that the library is done.
func (t *conversation) Close() error {
	defer t.end()
	return t.stream.Close()
}

// serveWith hands the connection to a server that takes only listeners, and waits for its end.
func (t *conversation) serveWith(serve func(net.Listener) error) {
	_ = serve(&oneConn{conn: t, addr: t.LocalAddr()}) // It returns once it has taken the connection.
	<-t.ended
}

func (t *conversation) record(sent trace.Request) {
	r := t.request(t.protocol)
	r.Body, r.Statement, r.Parameters = sent.Body, sent.Statement, sent.Parameters
	r.IsMail, r.Committed = sent.IsMail, sent.Committed
	r.Answered = t.sinkhole.currentOutage() == engine.Online
	t.sinkhole.record(r)
}

// refusal returns an error while the network is to fail, and drops the connection if that is the way.
func (t *conversation) refusal() error {
	outage := t.sinkhole.currentOutage()
	if outage == engine.Dropped {
		t.reset()
	}
	if outage != engine.Online {
		return errUnavailable
	}
	return nil
}

// admit records what was sent, and returns an error if it is to fail.
func (t *conversation) admit(sent trace.Request) error {
	t.record(sent)
	return t.refusal()
}

// admitLogin is admit for a user's name and password.
func (t *conversation) admitLogin(user, password string) error {
	return t.admit(trace.Request{Body: []byte("user=" + user + "\npassword=" + password + "\n")})
}

// tlsConfig is for a client that asks for encryption in the middle of a conversation.
func (t *conversation) tlsConfig() *tls.Config {
	return &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if hello.ServerName != "" {
			t.host = strings.ToLower(hello.ServerName)
		}
		t.isUpgraded.Store(true)
		leaf, err := t.sinkhole.authority.leaf(t.host)
		return &leaf, err
	}}
}
