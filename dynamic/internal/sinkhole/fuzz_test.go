package sinkhole

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"golang.org/x/net/dns/dnsmessage"

	"github.com/mcpscan/mcpscan/internal/trace"
)

// replayed is a client that says its piece and ignores the answers.
type replayed struct{ io.Reader }

func (replayed) Write(p []byte) (int, error)      { return len(p), nil }
func (replayed) Close() error                     { return nil }
func (replayed) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (replayed) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (replayed) SetDeadline(time.Time) error      { return nil }
func (replayed) SetReadDeadline(time.Time) error  { return nil }
func (replayed) SetWriteDeadline(time.Time) error { return nil }

func FuzzStream(f *testing.F) {
	var session []byte
	for _, m := range []pgproto3.FrontendMessage{
		&pgproto3.StartupMessage{
			ProtocolVersion: pgproto3.ProtocolVersionNumber, Parameters: map[string]string{"user": "u"},
		},
		&pgproto3.PasswordMessage{Password: "p"},
		&pgproto3.Query{String: "begin; show x"},
		&pgproto3.Parse{Query: "select a from b limit $1"},
		&pgproto3.Describe{ObjectType: 'S'},
		&pgproto3.Bind{
			Parameters: [][]byte{{0, 0, 0, 1}}, ParameterFormatCodes: []int16{1}, ResultFormatCodes: []int16{1},
		},
		&pgproto3.Execute{},
		&pgproto3.Sync{},
	} {
		session, _ = m.Encode(session)
	}
	f.Add(session, false)
	const chunked = "POST /a?b HTTP/1.1\r\nHost: a.test\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n" +
		"\r\n1\r\nx\r\n0\r\n\r\n"
	f.Add([]byte(chunked), false)
	f.Add([]byte("*2\r\n$3\r\nget\r\n$9223372036854775807\r\nx"), false)
	f.Add([]byte("\x1a\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\xdd\x07\x00\x00\x00\x00\x00\x00\x00\x05"), false)
	f.Add([]byte("\x16\x03\x01\x00\x01\x01"), false)
	f.Add([]byte("\x00\x18"+question), true)
	a, err := NewAuthority()
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, sent []byte, dns bool) {
		port := "80"
		if dns {
			port = "53"
		}
		s := New(a, token)
		conn := replayed{bytes.NewReader(sent)}
		s.sniff(&stream{Conn: conn, socket: conn, in: bufio.NewReader(conn), onRequest: func() {}, port: port})
		check(t, s.Close())
		// What speaks no protocol that we know is kept whole.
		isUnknown := len(sent) > 0 && sent[0] > 'z' && sent[0] < 0x80
		if dns || !isUnknown || len(sent) >= maxBody {
			return
		}
		if got, _ := s.Drain(); len(got) != 1 || !bytes.Equal(got[0].Body, sent) {
			t.Errorf("recorded %+v", got)
		}
	})
}

const question = "\x00\x07\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00\x01a\x04test\x00\x00\x01\x00\x01"

func FuzzDNS(f *testing.F) {
	f.Add([]byte(question))
	f.Fuzz(func(t *testing.T, packet []byte) {
		s := &Sinkhole{}
		var answer dnsmessage.Message
		data := s.resolve(packet, trace.Request{})
		if len(data) > 0 && (answer.Unpack(data) != nil || !answer.Response) {
			t.Errorf("answered %q", data)
		}
		if got, _ := s.Drain(); len(got) == 0 {
			t.Error("the packet was not recorded")
		}
	})
}

func FuzzSQL(f *testing.F) {
	f.Add(`select distinct a.b as "c", count(*), $2::int from t where x = 'y;' /* ; */ limit $1; ` +
		`insert into t values ($$z$$) returning *; show all`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, words := range splitSQL(text) {
			r := resultOf(words, token)
			isBounded := len(parameterTypes(words, nil)) <= maxParameters && len(r.columns) <= maxColumns
			rowFits := len(r.row([]int16{1}).Values) == len(r.description(nil).Fields)
			if !isBounded || !rowFits {
				t.Errorf("%q gives %+v", words, r)
			}
		}
	})
}
